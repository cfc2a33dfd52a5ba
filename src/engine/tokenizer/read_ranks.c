/* A tiktoken rank file: on each line a token in base64, a space and its rank. */
#include "engine/tokenizer/base64.h"
#include "engine/tokenizer/bpe_build.h"
#include "engine/tokenizer/engine.h"

static const uint8_t *skip_blanks(const uint8_t *at, const uint8_t *end)
{
    while (at < end && (*at == ' ' || *at == '\t')) {
        at++;
    }
    return at;
}

static bool ends_line(const uint8_t *at, const uint8_t *end)
{
    return at == end || *at == '\n' || *at == '\r';
}

/* Returns where the line ends, or NULL if it holds no token and rank. */
static const uint8_t *read_line(const uint8_t *at, const uint8_t *end, im_vocabulary *tokens)
{
    const uint8_t *token_end = at + im_base64_decode(im_bytes_between(at, end), &tokens->text);
    const uint8_t *digits = skip_blanks(token_end, end);
    const uint8_t *after = digits;
    uint32_t rank = 0;
    for (; after < end && *after >= '0' && *after <= '9' && rank < IM_NO_ID; after++) {
        rank = 10 * rank + (*after - '0');
    }
    const uint8_t *line_end = skip_blanks(after, end);
    if (digits == token_end || after == digits || rank >= IM_NO_ID || !ends_line(line_end, end)) {
        return NULL;
    }
    im_vocabulary_end_entry(tokens, rank);
    return line_end;
}

static bool read_lines(im_bytes contents, im_vocabulary *tokens, im_loading *loading)
{
    const uint8_t *end = contents.data + contents.size;
    size_t line = 1;
    im_scratch_room(&tokens->text, contents.size / 4 * 3);
    for (const uint8_t *at = contents.data; (at = skip_blanks(at, end)) < end;) {
        if (ends_line(at, end)) {
            line += *at++ == '\n';
            continue;
        }
        at = read_line(at, end, tokens);
        if (!at) {
            return im_damaged(loading, "line %zu is not a token in base64 and a rank below %d",
                              line, IM_NO_ID);
        }
    }
    return true;
}

static bool check_ranks(const im_vocabulary *tokens, im_loading *loading)
{
    bool *seen = im_alloc(tokens->id_limit, sizeof *seen);
    bool ok = true;
    for (size_t i = 0; ok && i < tokens->count; i++) {
        uint32_t rank = tokens->entries[i].id;
        ok = !seen[rank] || im_damaged(loading, "two tokens have rank %u", rank);
        seen[rank] = true;
    }
    free(seen);
    return ok;
}

bool im_tokenizer_read_ranks(im_bytes contents, const im_encoding *encoding,
                             im_tokenizer *tokenizer, im_loading *loading)
{
    im_vocabulary tokens = {0};
    bool ok = read_lines(contents, &tokens, loading) && check_ranks(&tokens, loading)
           && (encoding->ranks == 0 || tokens.count == encoding->ranks
               || im_damaged(loading, "it has %zu tokens, but %s has %zu", tokens.count,
                             encoding->name, encoding->ranks));
    if (ok) {
        tokenizer->vocabulary_size = IM_MAX(tokens.id_limit, encoding->vocabulary_size);
        im_splitter_add_scan(&tokenizer->splitter, encoding->pattern);
        im_pieces_init(&tokenizer->pieces, tokens.count, tokenizer->tier);
        ok = im_bpe_build_from_ranks(&tokens, tokenizer->tier, &tokenizer->pieces, loading);
    }
    tokenizer->detokenizer.tokens = tokens;
    tokenizer->detokenizer.description = json_pack("{ss}", "type", "Fuse");
    return ok;
}
