/* Makes a splitter's steps from their descriptions. */
#include "engine/tokenizer/splitter.h"

#include "base/str.h"
#include "engine/tokenizer/normalizer.h"
#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/utf8.h"

static im_split_step *add_step(im_splitter *splitter, im_split_kind kind)
{
    im_split_step *step = IM_PUSH(splitter->steps, splitter->count);
    step->kind = kind;
    return step;
}

static uint8_t *add_scanner(im_splitter *splitter, im_scanner scanner)
{
    im_split_step *step = add_step(splitter, IM_SPLIT_SCAN);
    step->scanner = scanner;
    step->cuts = im_scratch_alloc(sizeof *step->cuts);
    return scanner.classes;
}

static uint8_t *add_classes(im_splitter *splitter)
{
    return add_scanner(splitter, (im_scanner){NULL, im_unicode_table(), splitter->tier});
}

void im_splitter_add_scan(im_splitter *splitter, const im_split_pattern *pattern)
{
    add_scanner(splitter, (im_scanner){pattern, im_pattern_classes(), splitter->tier});
}

uint8_t *im_splitter_add_words(im_splitter *splitter)
{
    return add_step(splitter, IM_SPLIT_WORDS)->scanner.classes = im_unicode_table();
}

static bool read_behavior(const json_t *description, const char *fallback,
                          im_match_behavior *behavior, im_loading *loading)
{
    static const char *const names[] = {"Isolated", "Removed", "Contiguous", "MergedWithPrevious",
                                        "MergedWithNext"};
    const char *name = im_json_text(description, "behavior", fallback);
    for (size_t i = 0; i < IM_COUNT(names); i++) {
        if (im_str_equal(name, names[i])) {
            *behavior = (im_match_behavior)i;
            return true;
        }
    }
    return name ? im_lacks(loading, "the split behavior %s", name)
                : im_damaged(loading, "a Split has no behavior");
}

static bool read_character(const json_t *description, const char *key, uint32_t *code,
                           im_loading *loading)
{
    im_bytes text = im_json_bytes(json_object_get(description, key));
    return (text.size && im_utf8_decode(text, code) == text.size)
        || im_damaged(loading, "a pre-tokenizer's \"%s\" is not one character", key);
}

static bool read_split(const json_t *description, im_splitter *splitter, im_loading *loading)
{
    const json_t *pattern = json_object_get(description, "pattern");
    const im_split_pattern *known =
        im_pattern_find(im_json_bytes(json_object_get(pattern, "Regex")));
    bool invert = im_json_flag(description, "invert");
    im_match_behavior behavior = IM_MATCH_ISOLATED;
    if (!read_behavior(description, NULL, &behavior, loading)) {
        return false;
    }
    /* The known patterns leave no gaps. */
    if (known && (behavior == IM_MATCH_ISOLATED || (behavior == IM_MATCH_REMOVED && invert))) {
        im_splitter_add_scan(splitter, known);
        return true;
    }
    im_split_step *step = add_step(splitter, IM_SPLIT_REGEX);
    step->behavior = behavior;
    step->invert = invert;
    return im_regex_open(pattern, &step->regex, loading);
}

static bool read_punctuation(const json_t *description, im_splitter *splitter, im_loading *loading)
{
    static const uint8_t cuts[] = {[IM_MATCH_ISOLATED] = IM_CUT_SINGLY,
                                   [IM_MATCH_REMOVED] = IM_CUT_DROP,
                                   [IM_MATCH_CONTIGUOUS] = IM_CUT_APART};
    im_match_behavior behavior = IM_MATCH_ISOLATED;
    if (!read_behavior(description, "Isolated", &behavior, loading)) {
        return false;
    }
    if (behavior >= IM_COUNT(cuts)) {
        return im_lacks(loading, "Punctuation that is merged with its neighbours");
    }
    im_unicode_paint(add_classes(splitter), &im_unicode_punctuation, cuts[behavior]);
    return true;
}

/* The model does the work; the steps that are added here only cut text small enough to be cached.
 */
static bool read_metaspace(const json_t *description, im_splitter *splitter, im_loading *loading)
{
    const char *scheme = im_json_text(description, "prepend_scheme", "always");
    bool is_alone = splitter->count == 0;
    bool never = im_str_equal(scheme, "never");
    im_metaspace *metaspace = &splitter->metaspace;
    *metaspace = (im_metaspace){.used = true,
                                .prefixes = im_str_equal(scheme, "always"),
                                .splits = !json_is_false(json_object_get(description, "split"))};
    splitter->marks_first = is_alone && im_str_equal(scheme, "first");
    if (!never && json_is_false(json_object_get(description, "add_prefix_space"))) {
        return im_damaged(loading, "Metaspace's add_prefix_space contradicts its prepend_scheme");
    }
    if (!never && !metaspace->prefixes && !splitter->marks_first) {
        return im_lacks(loading, "Metaspace's prepend_scheme \"%s\" in this place", scheme);
    }
    if (splitter->marks_first) {
        add_step(splitter, IM_SPLIT_LEADING_SPACE);
    }
    if (is_alone && metaspace->splits) {
        add_classes(splitter)[' '] = IM_CUT_BEFORE;
    }
    return read_character(description, "replacement", &metaspace->mark, loading);
}

static void add_byte_level(const json_t *description, im_splitter *splitter)
{
    splitter->byte_level = true;
    if (im_json_flag(description, "add_prefix_space")) {
        add_step(splitter, IM_SPLIT_LEADING_SPACE);
    }
    if (!json_is_false(json_object_get(description, "use_regex"))) {
        im_splitter_add_scan(splitter, &im_pattern_gpt2);
    }
}

/* False if the type is none of those that cut by fixed classes. */
static bool add_class_step(const char *type, const json_t *description, im_splitter *splitter)
{
    if (im_str_equal(type, "Digits")) {
        bool singly = im_json_flag(description, "individual_digits");
        im_unicode_paint(add_classes(splitter), &im_unicode_numeric,
                         singly ? IM_CUT_SINGLY : IM_CUT_APART);
        return true;
    }
    bool bert = im_str_equal(type, "BertPreTokenizer");
    bool words = im_str_equal(type, "Whitespace");
    if (!bert && !words && !im_str_equal(type, "WhitespaceSplit")) {
        return false;
    }
    uint8_t *classes = add_classes(splitter);
    im_unicode_paint(classes, &im_unicode_space, IM_CUT_DROP);
    if (bert) {
        im_unicode_paint(classes, &im_unicode_punctuation, IM_CUT_SINGLY);
    } else if (words) {
        im_unicode_paint(classes, &im_unicode_word, IM_CUT_APART);
    }
    return true;
}

static bool read_step(const char *type, const json_t *description, im_splitter *splitter,
                      im_loading *loading)
{
    if (im_str_equal(type, "ByteLevel")) {
        add_byte_level(description, splitter);
        return true;
    }
    if (im_str_equal(type, "Split")) {
        return read_split(description, splitter, loading);
    }
    if (im_str_equal(type, "Metaspace")) {
        return read_metaspace(description, splitter, loading);
    }
    if (im_str_equal(type, "Punctuation")) {
        return read_punctuation(description, splitter, loading);
    }
    if (im_str_equal(type, "CharDelimiterSplit")) {
        uint32_t delimiter = 0;
        bool ok = read_character(description, "delimiter", &delimiter, loading);
        add_classes(splitter)[delimiter] = IM_CUT_DROP;
        return ok;
    }
    return add_class_step(type, description, splitter)
        || im_lacks(loading, "the pre-tokenizer %s", type);
}

bool im_splitter_read(const json_t *description, im_splitter *splitter, im_loading *loading)
{
    const char *type = im_json_text(description, "type", NULL);
    if (!type) {
        return !description || json_is_null(description)
            || im_damaged(loading, "a pre-tokenizer has no type");
    }
    if (splitter->byte_level || splitter->metaspace.used) {
        return im_lacks(loading, "the pre-tokenizer %s after %s", type,
                        splitter->byte_level ? "ByteLevel" : "Metaspace");
    }
    if (splitter->count >= IM_MOST_STEPS) {
        return im_lacks(loading, "room for over %d pre-tokenizers", IM_MOST_STEPS);
    }
    if (!im_str_equal(type, "Sequence")) {
        return read_step(type, description, splitter, loading);
    }
    const json_t *parts = json_object_get(description, "pretokenizers");
    bool ok = json_is_array(parts) || im_damaged(loading, "a Sequence has no \"pretokenizers\"");
    for (size_t i = 0; ok && i < json_array_size(parts); i++) {
        ok = im_splitter_read(json_array_get(parts, i), splitter, loading);
    }
    return ok;
}

void im_splitter_free(im_splitter *splitter)
{
    for (size_t i = 0; i < splitter->count; i++) {
        free(splitter->steps[i].scanner.classes);
        free(splitter->steps[i].cuts);
        im_regex_close(splitter->steps[i].regex);
        im_scratch_free(&splitter->steps[i].buffer);
    }
    free(splitter->steps);
}
