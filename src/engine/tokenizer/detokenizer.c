/* Each step of a decoder makes a list of strings from the list before it. An im_vocabulary without
 * ids serves as the list. */
#include "engine/tokenizer/detokenizer.h"

#include "base/str.h"
#include "engine/tokenizer/regex.h"
#include "engine/tokenizer/spellings.h"
#include "engine/tokenizer/utf8.h"

#include <ctype.h>

enum {
    MOST_GROWTH = 32 /* of the text, over all steps */
};

typedef struct {
    const json_t *description;
    const im_vocabulary *in;
    im_vocabulary *out;
    size_t limit; /* of the text's size */
    im_loading *loading;
} step;

static im_bytes literal(const char *text)
{
    return (im_bytes){(const uint8_t *)text, strlen(text)};
}

static bool starts_with(im_bytes text, im_bytes start)
{
    return start.size <= text.size && memcmp(text.data, start.data, start.size) == 0;
}

static im_bytes after(im_bytes text, size_t size)
{
    return (im_bytes){text.data + size, text.size - size};
}

static void add_replaced(im_bytes text, im_bytes old, im_bytes new, im_scratch *out)
{
    while (text.size) {
        bool found = old.size && starts_with(text, old);
        im_scratch_add(out, found ? new.data : text.data, found ? new.size : 1);
        text = after(text, found ? old.size : 1);
    }
}

/* Rank files have this as their only step, and their tokens may end within a character. */
static bool fuse(const step *s)
{
    im_utf8_repair((im_bytes){s->in->text.data, s->in->listed}, &s->out->text);
    im_vocabulary_end_entry(s->out, 0);
    return true;
}

/* A token that spells no bytes, as an added one may not, stands for itself. */
static bool unspell(const step *s)
{
    im_vocabulary bytes = {0};
    im_spellings spellings = im_spellings_list();
    for (size_t i = 0; i < s->in->count; i++) {
        im_bytes token = im_vocabulary_token(s->in, i);
        if (!im_spellings_read(&spellings, token, &bytes.text)) {
            im_scratch_add(&bytes.text, token.data, token.size);
        }
        im_vocabulary_end_entry(&bytes, 0);
    }
    fuse(&(step){.in = &bytes, .out = s->out});
    im_vocabulary_free(&bytes);
    return true;
}

static bool read_byte_token(im_bytes token, uint8_t *byte)
{
    const char *text = (const char *)token.data;
    bool is = token.size == 6 && starts_with(token, literal("<0x")) && isxdigit(token.data[3])
           && isxdigit(token.data[4]) && text[5] == '>';
    *byte = is ? (uint8_t)strtoul(text + 3, NULL, 16) : 0;
    return is;
}

/* A run of bytes with any fault becomes U+FFFD for each of them. */
static void end_byte_run(im_scratch *run, im_vocabulary *out)
{
    bool valid = im_utf8_valid(im_scratch_bytes(run));
    if (valid && run->size) {
        im_vocabulary_add(out, im_scratch_bytes(run), 0);
    }
    for (size_t i = 0; !valid && i < run->size; i++) {
        im_vocabulary_add(out, literal("\xEF\xBF\xBD"), 0);
    }
    run->size = 0;
}

static bool join_bytes(const step *s)
{
    im_scratch run = {0};
    for (size_t i = 0; i < s->in->count; i++) {
        uint8_t byte = 0;
        if (read_byte_token(im_vocabulary_token(s->in, i), &byte)) {
            im_scratch_add(&run, &byte, 1);
        } else {
            end_byte_run(&run, s->out);
            im_vocabulary_add(s->out, im_vocabulary_token(s->in, i), 0);
        }
    }
    end_byte_run(&run, s->out);
    im_scratch_free(&run);
    return true;
}

static bool restore_spaces(const step *s)
{
    im_bytes mark = im_json_bytes(json_object_get(s->description, "replacement"));
    bool prefixed = !im_str_equal(im_json_text(s->description, "prepend_scheme", NULL), "never");
    for (size_t i = 0; i < s->in->count; i++) {
        add_replaced(im_vocabulary_token(s->in, i), mark, literal(i == 0 && prefixed ? "" : " "),
                     &s->out->text);
        im_vocabulary_end_entry(s->out, 0);
    }
    return true;
}

/* The reference closes these up within each token, in this order. */
static void close_up(im_scratch *word, im_scratch *spare)
{
    static const char *const edits[][2] = {
        {" .", "."},   {" ?", "?"},     {" !", "!"},     {" ,", ","},
        {" ' ", "'"},  {" n't", "n't"}, {" 'm", "'m"},   {" do not", " don't"},
        {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"},
    };
    for (size_t i = 0; i < IM_COUNT(edits); i++) {
        spare->size = 0;
        add_replaced(im_scratch_bytes(word), literal(edits[i][0]), literal(edits[i][1]), spare);
        word->size = 0;
        im_scratch_add(word, spare->data, spare->size);
    }
}

static bool join_words(const step *s)
{
    const json_t *prefix = json_object_get(s->description, "prefix");
    im_scratch word = {0};
    im_scratch spare = {0};
    for (size_t i = 0; i < s->in->count; i++) {
        im_bytes token = im_vocabulary_token(s->in, i);
        bool continues = i && prefix && starts_with(token, im_json_bytes(prefix));
        token = after(token, continues ? json_string_length(prefix) : 0);
        word.size = 0;
        im_scratch_add(&word, " ", i && !continues);
        im_scratch_add(&word, token.data, token.size);
        if (im_json_flag(s->description, "cleanup")) {
            close_up(&word, &spare);
        }
        im_vocabulary_add(s->out, im_scratch_bytes(&word), 0);
    }
    im_scratch_free(&word);
    im_scratch_free(&spare);
    return true;
}

static bool replace(const step *s)
{
    im_bytes content = im_json_bytes(json_object_get(s->description, "content"));
    im_regex *regex = NULL;
    bool ok = im_regex_open(json_object_get(s->description, "pattern"), &regex, s->loading);
    for (size_t i = 0; ok && i < s->in->count; i++) {
        ok = im_regex_replace(regex, im_vocabulary_token(s->in, i), content, s->limit,
                              &s->out->text, s->loading->err);
        im_vocabulary_end_entry(s->out, 0);
    }
    im_regex_close(regex);
    return ok;
}

static bool strip(const step *s)
{
    im_bytes mark = im_json_bytes(json_object_get(s->description, "content"));
    for (size_t i = 0; i < s->in->count; i++) {
        im_bytes token = im_vocabulary_token(s->in, i);
        int64_t start = mark.size ? im_json_int(s->description, "start", 0) : 0;
        int64_t stop = mark.size ? im_json_int(s->description, "stop", 0) : 0;
        while (start-- > 0 && starts_with(token, mark)) {
            token = after(token, mark.size);
        }
        while (stop-- > 0 && token.size >= mark.size
               && starts_with(after(token, token.size - mark.size), mark)) {
            token.size -= mark.size;
        }
        im_vocabulary_add(s->out, token, 0);
    }
    return true;
}

static bool run_step(const char *type, const step *s)
{
    static const struct {
        const char *type;
        bool (*run)(const step *s);
    } kinds[] = {
        {"ByteLevel", unspell}, {"ByteFallback", join_bytes}, {"Metaspace", restore_spaces},
        {"Fuse", fuse},         {"WordPiece", join_words},    {"Replace", replace},
        {"Strip", strip},
    };
    for (size_t i = 0; i < IM_COUNT(kinds); i++) {
        if (im_str_equal(type, kinds[i].type)) {
            return kinds[i].run(s);
        }
    }
    return type ? im_lacks(s->loading, "the decoder %s", type)
                : im_damaged(s->loading, "a decoder has no type");
}

static bool apply(const json_t *description, im_vocabulary *list, size_t limit, im_loading *loading)
{
    const char *type = im_json_text(description, "type", NULL);
    if (im_str_equal(type, "Sequence")) {
        const json_t *parts = json_object_get(description, "decoders");
        bool ok = json_is_array(parts) || im_damaged(loading, "a Sequence has no \"decoders\"");
        for (size_t i = 0; ok && i < json_array_size(parts); i++) {
            ok = apply(json_array_get(parts, i), list, limit, loading);
        }
        return ok;
    }
    im_vocabulary out = {0};
    step s = {description, list, &out, limit, loading};
    bool ok = (!description || json_is_null(description) ? join_words(&s) : run_step(type, &s))
           && (out.listed <= limit
               || im_damaged(loading, "its decoder makes text over %d times as long", MOST_GROWTH));
    im_vocabulary_free(list);
    *list = out;
    return ok;
}

static void index_tokens(im_detokenizer *d, const im_vocabulary *tokens, bool shown)
{
    for (size_t i = 0; i < tokens->count; i++) {
        d->by_id[tokens->entries[i].id] = shown ? im_vocabulary_token(tokens, i) : (im_bytes){0};
    }
}

bool im_detokenizer_run(im_detokenizer *d, const im_added_tokens *added, const uint32_t *ids,
                        size_t count, im_buffer *text, im_loading *loading)
{
    if (!d->by_id) {
        d->id_limit = IM_MAX(d->tokens.id_limit, added->id_limit);
        d->by_id = im_alloc(d->id_limit, sizeof *d->by_id);
        index_tokens(d, &d->tokens, true);
        index_tokens(d, &added->plain, true);
        index_tokens(d, &added->special, false);
    }
    im_vocabulary list = {0};
    for (size_t i = 0; i < count; i++) {
        if (ids[i] < d->id_limit && d->by_id[ids[i]].data) {
            im_vocabulary_add(&list, d->by_id[ids[i]], 0);
        }
    }
    size_t limit = IM_MIN(MOST_GROWTH * (list.listed + list.count) + 1024, INT32_MAX);
    bool ok = list.count == 0 || apply(d->description, &list, limit, loading);
    if (ok && list.listed) {
        im_buffer_add(text, list.text.data, list.listed);
    }
    im_vocabulary_free(&list);
    return ok;
}

void im_detokenizer_free(im_detokenizer *d)
{
    im_vocabulary_free(&d->tokens);
    json_decref(d->description);
    free(d->by_id);
}
