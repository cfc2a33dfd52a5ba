#include "engine/tokenizer/engine.h"

#include "base/file.h"
#include "base/textfile.h"
#include "engine/tokenizer/tokenizer.h"
#include "engine/tokenizer/utf8.h"

/* Offsets into texts and files have 32 bits. */
enum {
    MOST_TEXT_BYTES = 256 << 20,
    MOST_FILE_BYTES = 256 << 20,
};

/* Whether a file starts with a byte order mark, or is in UTF-16 or UTF-32. */
static bool needs_decoding(im_bytes contents)
{
    return contents.size >= 2
        && (contents.data[0] >= 0xEF || contents.data[0] == 0 || contents.data[1] == 0);
}

bool im_tokenizer_load(im_bytes contents, const im_encoding *encoding, im_simd tier,
                       im_tokenizer **tokenizer, im_loading *loading)
{
    im_buffer decoded = {0};
    bool ok = contents.size <= MOST_FILE_BYTES
           || im_fail(loading->err, "is over 256 MB, which no tokenizer is; check the path");
    if (ok && needs_decoding(contents)) {
        ok = im_textfile_decode(contents, &decoded, NULL, loading->err);
        contents = (im_bytes){(const uint8_t *)im_buffer_text(&decoded), decoded.size};
    }
    *tokenizer = im_alloc(1, sizeof **tokenizer);
    (*tokenizer)->tier = tier;
    (*tokenizer)->splitter.tier = tier;
    ok = ok
      && (encoding ? im_tokenizer_read_ranks(contents, encoding, *tokenizer, loading)
                   : im_tokenizer_read_json(contents, *tokenizer, loading));
    if (!ok) {
        im_tokenizer_close(*tokenizer);
        *tokenizer = NULL;
    }
    im_buffer_free(&decoded);
    return ok;
}

bool im_tokenizer_open(const char *path, const char *encoding, im_tokenizer **tokenizer,
                       bool *unsupported, im_error *err)
{
    const im_encoding *known = im_encoding_find(encoding);
    im_loading loading = {err, false};
    im_file file = {0};
    *tokenizer = NULL;
    bool ok =
        (!encoding || known
         || im_fail(err, "%s is no tiktoken encoding; name one such as cl100k_base", encoding))
        && im_file_map(path, &file, err)
        && (im_tokenizer_load(file.bytes, known, im_simd_best(), tokenizer, &loading)
            || im_error_context(err, "%s", path));
    im_file_unmap(&file);
    if (unsupported) {
        *unsupported = loading.unsupported;
    }
    return ok;
}

void im_tokenizer_close(im_tokenizer *tokenizer)
{
    if (tokenizer) {
        im_scratch_free(&tokenizer->repaired);
        im_added_free(&tokenizer->added);
        im_normalizer_free(&tokenizer->normalizer);
        im_splitter_free(&tokenizer->splitter);
        im_pieces_free(&tokenizer->pieces);
        im_scratch_free(&tokenizer->ids_before);
        im_scratch_free(&tokenizer->ids_after);
        im_detokenizer_free(&tokenizer->detokenizer);
        free(tokenizer);
    }
}

typedef bool text_encoder(im_tokenizer *tokenizer, im_bytes text, bool is_first, im_error *err);

static bool encode_around(const im_added_set *set, text_encoder *encode_between,
                          im_tokenizer *tokenizer, im_bytes text, bool is_first, im_error *err)
{
    for (im_added_walk walk = {.text = text};; is_first = false) {
        im_bytes between = {0};
        uint32_t id = im_added_next(set, &walk, &between);
        if (!encode_between(tokenizer, between, is_first, err)) {
            return false;
        }
        if (id == IM_NO_ID) {
            return true;
        }
        im_pieces_flush(&tokenizer->pieces);
        im_scratch_add_id(&tokenizer->pieces.ids, id);
    }
}

static bool split(im_tokenizer *tokenizer, im_bytes text, bool is_first, im_error *err)
{
    return im_splitter_run(&tokenizer->splitter, text, is_first, &tokenizer->pieces, err);
}

static bool normalize_and_split(im_tokenizer *tokenizer, im_bytes text, bool is_first,
                                im_error *err)
{
    return im_normalizer_apply(&tokenizer->normalizer, &text, err)
        && encode_around(&tokenizer->added.normalized, split, tokenizer, text, is_first, err);
}

static bool add_text_ids(im_tokenizer *tokenizer, im_bytes text, im_error *err)
{
    if (text.size == 0) {
        return true;
    }
    if (!im_utf8_valid(text)) {
        tokenizer->repaired.size = 0;
        im_utf8_repair(text, &tokenizer->repaired);
        text = im_scratch_bytes(&tokenizer->repaired);
    }
    /* Enough for nearly any text, and pages that stay untouched cost nothing. */
    im_scratch_room(&tokenizer->pieces.ids, text.size * sizeof(uint32_t));
    bool ok = encode_around(&tokenizer->added.raw, normalize_and_split, tokenizer, text, true, err);
    im_pieces_flush(&tokenizer->pieces);
    return ok;
}

bool im_tokenizer_encode(im_tokenizer *tokenizer, im_bytes text, im_encode_options options,
                         im_token_ids *out, im_error *err)
{
    size_t before = options.no_template ? 0 : tokenizer->ids_before.size;
    size_t after = options.no_template ? 0 : tokenizer->ids_after.size;
    size_t fixed = (before + after) / sizeof(uint32_t);
    *out = (im_token_ids){0};
    if (options.max_length && options.max_length < fixed) {
        return im_fail(err,
                       "the tokenizer adds %zu special tokens, more than a length of %zu "
                       "holds; use a greater length",
                       fixed, options.max_length);
    }
    if (text.size > MOST_TEXT_BYTES) {
        return im_fail(err, "the text is over 256 MB; cut it into smaller ones");
    }
    im_scratch *ids = &tokenizer->pieces.ids;
    ids->size = 0;
    im_scratch_room(ids, before);
    im_scratch_add(ids, tokenizer->ids_before.data, before);
    if (!add_text_ids(tokenizer, text, err)) {
        return false;
    }
    if (options.max_length && options.max_length < (ids->size + after) / sizeof(uint32_t)) {
        ids->size = options.max_length * sizeof(uint32_t) - after;
    }
    im_scratch_add(ids, tokenizer->ids_after.data, after);
    *out = (im_token_ids){(const uint32_t *)ids->data, ids->size / sizeof(uint32_t)};
    return true;
}

bool im_tokenizer_decode(im_tokenizer *tokenizer, im_token_ids ids, im_buffer *text, im_error *err)
{
    return im_detokenizer_run(&tokenizer->detokenizer, &tokenizer->added, ids.ids, ids.count, text,
                              &(im_loading){err, false});
}

size_t im_tokenizer_vocabulary_size(const im_tokenizer *tokenizer)
{
    return tokenizer->vocabulary_size;
}

size_t im_tokenizer_template_size(const im_tokenizer *tokenizer)
{
    return (tokenizer->ids_before.size + tokenizer->ids_after.size) / sizeof(uint32_t);
}
