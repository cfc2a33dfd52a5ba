/* Assembles a tokenizer from a tokenizer.json. */
#include "engine/tokenizer/engine.h"

#include "base/str.h"
#include "engine/tokenizer/bpe_characters.h"
#include "engine/tokenizer/document.h"

static bool is_set(const json_t *object, const char *key)
{
    return json_string_length(json_object_get(object, key)) > 0;
}

static bool open_character_bpe(im_bpe_description description, const json_t *model,
                               im_tokenizer *tokenizer, im_loading *loading)
{
    const json_t *unknown = json_object_get(model, "unk_token");
    im_bpe_fallback fallback = {IM_NO_ID, im_json_flag(model, "fuse_unk"),
                                im_json_flag(model, "byte_fallback")};
    if (json_is_string(unknown)) {
        fallback.unknown_id = im_vocabulary_find(description.tokens, im_json_bytes(unknown));
        if (fallback.unknown_id == IM_NO_ID) {
            return im_damaged(loading, "its unk_token is not in the vocabulary");
        }
    }
    return im_bpe_characters_open(description, fallback, &tokenizer->splitter,
                                  &tokenizer->pieces.model, loading);
}

static bool open_bpe(const im_tokenizer_document *document, const json_t *model,
                     im_tokenizer *tokenizer, im_loading *loading)
{
    static const char *const affixes[] = {"continuing_subword_prefix", "end_of_word_suffix"};
    if (!json_object_get(model, "merges")) {
        return im_damaged(loading, "its BPE model has no merges");
    }
    if (im_json_number(model, "dropout", 0) != 0) {
        return im_lacks(loading, "BPE with dropout");
    }
    for (size_t i = 0; i < IM_COUNT(affixes); i++) {
        if (is_set(model, affixes[i])) {
            return im_lacks(loading, "BPE with %s", affixes[i]);
        }
    }
    im_bpe_description description = {
        .tokens = &document->tokens,
        .merges = &document->merges,
        .ignore_merges = im_json_flag(model, "ignore_merges"),
        .replaces_unknown = json_is_string(json_object_get(model, "unk_token"))
                         || im_json_flag(model, "byte_fallback"),
    };
    return tokenizer->splitter.byte_level
             ? im_bpe_build_from_merges(description, tokenizer->tier, &tokenizer->pieces, loading)
             : open_character_bpe(description, model, tokenizer, loading);
}

static bool open_wordpiece(const im_tokenizer_document *document, const json_t *model,
                           im_tokenizer *tokenizer, im_loading *loading)
{
    const im_vocabulary *tokens = &document->tokens;
    const json_t *prefix = json_object_get(model, "continuing_subword_prefix");
    int64_t longest = im_json_int(model, "max_input_chars_per_word", -1);
    im_wordpiece_settings settings = {
        im_vocabulary_find(tokens, im_json_bytes(json_object_get(model, "unk_token"))),
        im_json_bytes(prefix), (size_t)longest};
    if (!json_is_string(prefix) || longest < 0 || settings.unknown_id == IM_NO_ID) {
        return im_damaged(loading, "its WordPiece model lacks continuing_subword_prefix, "
                                   "max_input_chars_per_word or an unk_token in the vocabulary");
    }
    /* Then any token that the cache can hold is the longest match for itself. */
    if (tokens->distinct == tokens->count && settings.longest_word >= IM_PIECE_KEY_BYTES) {
        im_pieces_foresee(&tokenizer->pieces, tokens);
    }
    return im_wordpiece_open(tokens, settings, &tokenizer->pieces.model, loading);
}

static bool open_unigram(const im_tokenizer_document *document, const json_t *model,
                         im_tokenizer *tokenizer, im_loading *loading)
{
    if (!json_is_integer(json_object_get(model, "unk_id"))) {
        return im_lacks(loading, "Unigram without an unk_id");
    }
    uint64_t unknown = (uint64_t)im_json_int(model, "unk_id", 0);
    if (unknown >= document->tokens.count) {
        return im_damaged(loading, "its unk_id is not in the vocabulary");
    }
    im_unigram_settings settings = {(uint32_t)unknown, tokenizer->splitter.metaspace,
                                    im_json_flag(model, "byte_fallback")};
    return im_unigram_open(&document->tokens, (const double *)document->scores.data, settings,
                           &tokenizer->pieces.model, loading);
}

/* Older files leave the type out. */
static const char *model_type(const im_tokenizer_document *document, const json_t *model)
{
    const char *evident = document->has_scores                                ? "Unigram"
                        : json_object_get(model, "merges")                    ? "BPE"
                        : json_object_get(model, "continuing_subword_prefix") ? "WordPiece"
                                                                              : "WordLevel";
    return im_json_text(model, "type", evident);
}

static bool open_model(const im_tokenizer_document *document, const json_t *model,
                       im_tokenizer *tokenizer, im_loading *loading)
{
    const char *type = model_type(document, model);
    bool bpe = im_str_equal(type, "BPE");
    bool unigram = im_str_equal(type, "Unigram");
    if (!bpe && !unigram && !im_str_equal(type, "WordPiece")) {
        return im_lacks(loading, "the model %s", type);
    }
    if (unigram != document->has_scores) {
        return im_damaged(loading, "its vocab is not of the form that %s has", type);
    }
    if (!bpe && tokenizer->splitter.byte_level) {
        return im_lacks(loading, "%s with a ByteLevel pre-tokenizer", type);
    }
    if (!bpe && !unigram && tokenizer->splitter.metaspace.used) {
        return im_lacks(loading, "%s with a Metaspace pre-tokenizer", type);
    }
    im_pieces_init(&tokenizer->pieces, document->tokens.count, tokenizer->tier);
    return bpe     ? open_bpe(document, model, tokenizer, loading)
         : unigram ? open_unigram(document, model, tokenizer, loading)
                   : open_wordpiece(document, model, tokenizer, loading);
}

static bool add_template_id(const json_t *id, im_scratch *ids, im_tokenizer *tokenizer,
                            im_loading *loading)
{
    uint64_t value = json_is_integer(id) ? (uint64_t)json_integer_value(id) : UINT64_MAX;
    if (value >= INT32_MAX) {
        return im_damaged(loading, "a special token of its post_processor has no valid id");
    }
    im_scratch_add_id(ids, (uint32_t)value);
    tokenizer->vocabulary_size = IM_MAX(tokenizer->vocabulary_size, value + 1);
    return tokenizer->ids_before.size + tokenizer->ids_after.size < sizeof(uint32_t) << 16
        || im_lacks(loading, "room for so long a template");
}

static bool read_template(const json_t *processor, im_tokenizer *tokenizer, im_loading *loading)
{
    const json_t *items = json_object_get(processor, "single");
    size_t texts = 0;
    bool ok = json_is_array(items) || im_damaged(loading, "its template has no \"single\"");
    for (size_t i = 0; ok && i < json_array_size(items); i++) {
        const json_t *item = json_array_get(items, i);
        if (im_str_equal(im_json_text(json_object_get(item, "Sequence"), "id", NULL), "A")) {
            texts++;
            continue;
        }
        const char *name = im_json_text(json_object_get(item, "SpecialToken"), "id", "");
        const json_t *token = json_object_get(json_object_get(processor, "special_tokens"), name);
        const json_t *ids = json_object_get(token, "ids");
        ok =
            json_is_array(ids) || im_damaged(loading, "item %zu of its template is unknown", i + 1);
        for (size_t k = 0; ok && k < json_array_size(ids); k++) {
            im_scratch *side = texts ? &tokenizer->ids_after : &tokenizer->ids_before;
            ok = add_template_id(json_array_get(ids, k), side, tokenizer, loading);
        }
    }
    return ok && (texts == 1 || im_lacks(loading, "templates that hold the text %zu times", texts));
}

static bool read_processor(const json_t *processor, size_t *templates, im_tokenizer *tokenizer,
                           im_loading *loading)
{
    const char *type = im_json_text(processor, "type", NULL);
    if (!processor || json_is_null(processor) || im_str_equal(type, "ByteLevel")) {
        return true;
    }
    if (im_str_equal(type, "Sequence")) {
        const json_t *parts = json_object_get(processor, "processors");
        bool ok = json_is_array(parts) || im_damaged(loading, "a Sequence has no \"processors\"");
        for (size_t i = 0; ok && i < json_array_size(parts); i++) {
            ok = read_processor(json_array_get(parts, i), templates, tokenizer, loading);
        }
        return ok;
    }
    if (++*templates > 1) {
        return im_lacks(loading, "a post_processor with several templates");
    }
    if (im_str_equal(type, "BertProcessing") || im_str_equal(type, "RobertaProcessing")) {
        return add_template_id(json_array_get(json_object_get(processor, "cls"), 1),
                               &tokenizer->ids_before, tokenizer, loading)
            && add_template_id(json_array_get(json_object_get(processor, "sep"), 1),
                               &tokenizer->ids_after, tokenizer, loading);
    }
    if (im_str_equal(type, "TemplateProcessing")) {
        return read_template(processor, tokenizer, loading);
    }
    return type ? im_lacks(loading, "the post-processor %s", type)
                : im_damaged(loading, "a post-processor has no type");
}

static bool read_text_steps(const json_t *root, im_tokenizer *tokenizer, im_loading *loading)
{
    /* Whether a piece is the first would depend on where each character came from. */
    return im_normalizer_read(json_object_get(root, "normalizer"), &tokenizer->normalizer, loading)
        && im_splitter_read(json_object_get(root, "pre_tokenizer"), &tokenizer->splitter, loading)
        && (!tokenizer->splitter.marks_first || !tokenizer->normalizer.count
            || im_lacks(loading, "Metaspace's prepend_scheme \"first\" after a normalizer"));
}

static bool assemble(im_tokenizer_document *document, im_tokenizer *tokenizer, im_loading *loading)
{
    const json_t *root = document->root;
    const json_t *model = json_object_get(root, "model");
    im_vocabulary *tokens = &document->tokens;
    if (!json_object_get(model, "vocab")) {
        return im_fail(loading->err, "has no model with a vocab; name a tokenizer.json, not "
                                     "vocab.json or tokenizer_config.json");
    }
    im_vocabulary_index(tokens);
    size_t templates = 0;
    bool ok =
        read_text_steps(root, tokenizer, loading)
        && read_processor(json_object_get(root, "post_processor"), &templates, tokenizer, loading)
        && im_added_read(json_object_get(root, "added_tokens"), tokens,
                         document->has_scores ? tokens->count : tokens->distinct,
                         &tokenizer->normalizer, &tokenizer->added, loading)
        && open_model(document, model, tokenizer, loading);
    size_t id_limit = IM_MAX(tokens->id_limit, tokenizer->added.id_limit);
    tokenizer->vocabulary_size = IM_MAX(tokenizer->vocabulary_size, id_limit);
    return ok;
}

bool im_tokenizer_read_json(im_bytes contents, im_tokenizer *tokenizer, im_loading *loading)
{
    im_tokenizer_document document = {0};
    bool ok = im_tokenizer_document_parse(contents, &document, loading)
           && assemble(&document, tokenizer, loading);
    tokenizer->detokenizer.description = json_incref(json_object_get(document.root, "decoder"));
    tokenizer->detokenizer.tokens = document.tokens;
    document.tokens = (im_vocabulary){0};
    im_tokenizer_document_free(&document);
    return ok;
}
