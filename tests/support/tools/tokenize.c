/* Drives the native tokenizer for tests and benchmarks.
 *
 *   tokenize encode NAME [TIER [TEMPLATE [MAX_LENGTH]]] < texts > ids
 *       A text is its size and its bytes; its ids are their number and themselves; all numbers have
 *       32 bits. The vocabulary's size comes first.
 *   tokenize decode NAME < ids > texts   the reverse, without the vocabulary's size
 *   tokenize locate NAME               prints the path and the encoding
 *   tokenize fetch URL SHA256          prints the path
 *
 * It exits with 3 for a tokenizer that is not supported, 4 for a tier that is not, and else 2. */
#include "base/file.h"
#include "base/str.h"
#include "engine/tokenizer/engine.h"
#include "engine/tokenizer/locate.h"
#include "engine/tokenizer/tokenizer.h"

#include <stdio.h>

static size_t number_at(char **args, size_t index, size_t fallback)
{
    for (size_t i = 0; i <= index; i++) {
        if (!args[i]) {
            return fallback;
        }
    }
    return strtoul(args[index], NULL, 10);
}

static bool encode_texts(im_tokenizer *tokenizer, im_encode_options options, im_error *err)
{
    uint32_t size = (uint32_t)im_tokenizer_vocabulary_size(tokenizer);
    bool ok = fwrite(&size, sizeof size, 1, stdout) == 1;
    while (ok && fread(&size, sizeof size, 1, stdin) == 1) {
        uint8_t *text = im_alloc(size, 1);
        im_token_ids out = {0};
        ok = fread(text, 1, size, stdin) == size
          && im_tokenizer_encode(tokenizer, (im_bytes){text, size}, options, &out, err)
          && fwrite(&(uint32_t){(uint32_t)out.count}, sizeof size, 1, stdout) == 1
          && fwrite(out.ids, sizeof *out.ids, out.count, stdout) == out.count;
        free(text);
    }
    return ok;
}

static int encode(const im_tokenizer_file *where, char **args, im_error *err)
{
    im_simd tier = (im_simd)number_at(args, 0, im_simd_best());
    im_encode_options options = {!number_at(args, 1, 1), number_at(args, 2, 0)};
    if (!im_simd_supported(tier)) {
        return 4;
    }
    im_loading loading = {err, false};
    im_tokenizer *tokenizer = NULL;
    im_file file = {0};
    bool ok = im_file_map(where->path, &file, err)
           && im_tokenizer_load(file.bytes, im_encoding_find(where->encoding), tier, &tokenizer,
                                &loading)
           && encode_texts(tokenizer, options, err);
    im_tokenizer_close(tokenizer);
    im_file_unmap(&file);
    return ok ? 0 : 2 + loading.unsupported;
}

static bool decode(const im_tokenizer_file *where, im_error *err)
{
    im_tokenizer *tokenizer = NULL;
    bool ok = im_tokenizer_open(where->path, where->encoding, &tokenizer, NULL, err);
    for (uint32_t count = 0; ok && fread(&count, sizeof count, 1, stdin) == 1;) {
        uint32_t *ids = im_alloc(count, sizeof *ids);
        im_buffer text = {0};
        ok = fread(ids, sizeof *ids, count, stdin) == count
          && im_tokenizer_decode(tokenizer, (im_token_ids){ids, count}, &text, err)
          && fwrite(&(uint32_t){(uint32_t)text.size}, sizeof count, 1, stdout) == 1
          && fwrite(im_buffer_text(&text), 1, text.size, stdout) == text.size;
        im_buffer_free(&text);
        free(ids);
    }
    im_tokenizer_close(tokenizer);
    return ok;
}

static int run(const char *command, const char *name, char **args, im_error *err)
{
    im_tokenizer_file where = {0};
    bool found = im_str_equal(command, "fetch")
                   ? args[0] && im_tokenizer_fetch_ranks(name, args[0], &where.path, err)
                   : im_tokenizer_locate(name, &where, err);
    int status = found ? 0 : 2;
    if (found && im_str_equal(command, "encode")) {
        status = encode(&where, args, err);
    } else if (found && im_str_equal(command, "decode")) {
        status = decode(&where, err) ? 0 : 2;
    } else if (found) {
        printf("%s\n%s\n", where.path, where.encoding ? where.encoding : "");
    }
    free(where.path);
    return status;
}

int main(int argc, char **argv)
{
    im_error err = {"see tests/support/tools/tokenize.c for the arguments"};
    int status = argc > 2 ? run(argv[1], argv[2], argv + 3, &err) : 2;
    if (status) {
        fprintf(stderr, "%s\n", err.message);
    }
    return status;
}
