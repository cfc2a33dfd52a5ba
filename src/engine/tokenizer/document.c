#include "engine/tokenizer/document.h"

#include "engine/tokenizer/utf8.h"

#include <math.h>

typedef struct {
    const uint8_t *at, *end;
    im_tokenizer_document *document;
    im_scratch key;
    bool too_large;
} parser;

/* Each function below steps over what it reads, or returns false near the fault. */
typedef bool item_reader(parser *p, json_t *parent);

/* The next byte after white space; NUL at the end. */
static inline int peek(parser *p)
{
    const uint8_t *at = p->at;
    while (at < p->end && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t')) {
        at++;
    }
    p->at = at;
    return at < p->end ? *at : 0;
}

static inline bool take(parser *p, int c)
{
    bool found = peek(p) == c;
    p->at += found;
    return found;
}

static bool take_here(parser *p, int c)
{
    bool found = p->at < p->end && *p->at == c;
    p->at += found;
    return found;
}

static bool read_hex(parser *p, uint32_t *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++, p->at++) {
        int c = p->at < p->end ? *p->at : 0;
        bool is_digit = c >= '0' && c <= '9';
        if (!is_digit && ((c | 0x20) < 'a' || (c | 0x20) > 'f')) {
            return false;
        }
        *unit = *unit << 4 | (uint32_t)(is_digit ? c - '0' : (c | 0x20) - 'a' + 10);
    }
    return true;
}

static bool read_escape(parser *p, uint32_t *code)
{
    static const char names[] = "\"\\/bfnrt";
    if (!take_here(p, 'u')) {
        const char *name = p->at < p->end ? memchr(names, *p->at++, sizeof names - 1) : NULL;
        *code = name ? (uint32_t)"\"\\/\b\f\n\r\t"[name - names] : 0;
        return name;
    }
    uint32_t low = 0;
    if (!read_hex(p, code) || *code >> 10 == 0xDC00 >> 10) {
        return false;
    }
    if (*code >> 10 != 0xD800 >> 10) {
        return true;
    }
    bool ok =
        take_here(p, '\\') && take_here(p, 'u') && read_hex(p, &low) && low >> 10 == 0xDC00 >> 10;
    *code = 0x10000 + ((*code & 0x3FF) << 10 | (low & 0x3FF));
    return ok;
}

static bool read_string(parser *p, im_scratch *out)
{
    if (!take(p, '"')) {
        return false;
    }
    while (p->at < p->end) {
        uint8_t *room = im_scratch_room(out, 16);
        if (p->end - p->at > 16) {
            im_lanes bytes = im_lanes_load(p->at);
            size_t plain =
                im_lanes_first((im_lanes)((bytes == '"') | (bytes == '\\') | (bytes < ' ')));
            memcpy(room, &bytes, sizeof bytes);
            room += plain;
            p->at += plain;
        }
        uint32_t c = *p->at++;
        if (c == '"' || c < ' ') {
            im_scratch_end_at(out, room);
            return c == '"';
        }
        if (c != '\\') {
            *room++ = (uint8_t)c;
        } else if (read_escape(p, &c)) {
            room = im_utf8_put(room, c);
        } else {
            return false;
        }
        im_scratch_end_at(out, room);
    }
    return false;
}

/* Adds digits to the number for as long as it fits. Returns how many did, and counts the rest. */
static int64_t read_digits(parser *p, uint64_t *number, int64_t *left_out)
{
    int64_t taken = 0;
    for (; p->at < p->end && *p->at >= '0' && *p->at <= '9'; p->at++) {
        uint64_t next = 0;
        if (*left_out || __builtin_mul_overflow(*number, 10, &next)
            || __builtin_add_overflow(next, *p->at - '0', &next)) {
            ++*left_out;
        } else {
            *number = next;
            taken++;
        }
    }
    return taken;
}

static double power_of_ten(int64_t exponent)
{
    static const double exact[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                   1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                   1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23};
    return exponent < (int64_t)IM_COUNT(exact) ? exact[exponent] : pow(10, (double)exponent);
}

/* The reference rounds the digits to a double and then scales that, so for about a quarter of real
 * scores it is one place off from strtod. Near ties must fall as they do there. */
static bool read_score(parser *p, double *score)
{
    bool negative = take(p, '-');
    uint64_t digits = 0;
    int64_t exponent = 0;
    bool ok = read_digits(p, &digits, &exponent) > 0;
    if (take_here(p, '.')) {
        int64_t ignored = 0;
        int64_t decimals = read_digits(p, &digits, &ignored);
        exponent -= decimals;
        ok = ok && decimals + ignored > 0;
    }
    if (take_here(p, 'e') || take_here(p, 'E')) {
        bool shrinks = !take_here(p, '+') && take_here(p, '-');
        uint64_t written = 0;
        int64_t ignored = 0;
        ok = ok && read_digits(p, &written, &ignored) > 0;
        exponent += (int64_t)IM_MIN(written, INT32_MAX) * (shrinks ? -1 : 1);
    }
    double size = exponent < 0 ? (double)digits / power_of_ten(-exponent)
                               : (double)digits * power_of_ten(exponent);
    *score = negative ? -size : size;
    return ok;
}

IM_ALWAYS_INLINE bool read_items(parser *p, const char brackets[2], item_reader *read_item,
                                 json_t *parent)
{
    if (!take(p, brackets[0])) {
        return false;
    }
    if (take(p, brackets[1])) {
        return true;
    }
    do {
        if (!read_item(p, parent)) {
            return false;
        }
    } while (take(p, ','));
    return take(p, brackets[1]);
}

static bool end_entry(parser *p, im_vocabulary *list, uint64_t id)
{
    p->too_large = id >= IM_NO_ID;
    if (!p->too_large) {
        im_vocabulary_end_entry(list, (uint32_t)id);
    }
    return !p->too_large;
}

static bool read_token_and_id(parser *p, json_t *parent __attribute__((unused)))
{
    im_vocabulary *tokens = &p->document->tokens;
    uint64_t id = 0;
    int64_t ignored = 0;
    return read_string(p, &tokens->text) && take(p, ':') && peek(p) && read_digits(p, &id, &ignored)
        && end_entry(p, tokens, id);
}

static bool read_token_and_score(parser *p, json_t *parent __attribute__((unused)))
{
    im_vocabulary *tokens = &p->document->tokens;
    double score = 0;
    bool ok = take(p, '[') && read_string(p, &tokens->text) && take(p, ',') && read_score(p, &score)
           && take(p, ']') && end_entry(p, tokens, tokens->count);
    im_scratch_add(&p->document->scores, &score, sizeof score);
    return ok;
}

/* Older files have "left right", and may keep the first line of merges.txt. */
static bool read_joined_merge(parser *p, im_vocabulary *merges)
{
    size_t rank = merges->count / 2;
    if (!read_string(p, &merges->text)) {
        return false;
    }
    uint8_t *left = merges->text.data + merges->listed;
    size_t size = merges->text.size - merges->listed;
    if (size >= 8 && memcmp(left, "#version", 8) == 0) {
        merges->text.size = merges->listed;
        return true;
    }
    uint8_t *space = memchr(left, ' ', size);
    size_t right_size = space ? (size_t)(left + size - space) - 1 : 0;
    if (!space || memchr(space + 1, ' ', right_size)) {
        return false;
    }
    memmove(space, space + 1, right_size);
    im_scratch_end_at(&merges->text, space);
    bool ok = end_entry(p, merges, rank);
    merges->text.size += right_size;
    return ok && end_entry(p, merges, rank);
}

static bool read_merge(parser *p, json_t *parent __attribute__((unused)))
{
    im_vocabulary *merges = &p->document->merges;
    size_t rank = merges->count / 2;
    if (!take(p, '[')) {
        return read_joined_merge(p, merges);
    }
    return read_string(p, &merges->text) && end_entry(p, merges, rank) && take(p, ',')
        && read_string(p, &merges->text) && end_entry(p, merges, rank) && take(p, ']');
}

/* Reads a key that the object does not have yet. */
static bool read_key(parser *p, const json_t *parent)
{
    p->key.size = 0;
    return read_string(p, &p->key) && take(p, ':')
        && !json_object_getn(parent, (const char *)p->key.data, p->key.size);
}

static bool key_is(parser *p, const char *name)
{
    return im_bytes_same(im_scratch_bytes(&p->key),
                         (im_bytes){(const uint8_t *)name, strlen(name)});
}

static bool set_member(const parser *p, json_t *parent, json_t *value)
{
    return json_object_setn_new(parent, (const char *)p->key.data, p->key.size, value) == 0;
}

static bool read_small_member(parser *p, json_t *parent)
{
    json_error_t error;
    json_t *value = json_loadb((const char *)p->at, (size_t)(p->end - p->at),
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK | JSON_ALLOW_NUL, &error);
    p->at += IM_MIN(IM_MAX(error.position, 0), p->end - p->at);
    return set_member(p, parent, value);
}

static bool read_model_member(parser *p, json_t *model)
{
    if (!read_key(p, model)) {
        return false;
    }
    if (key_is(p, "merges")) {
        return set_member(p, model, json_true()) && read_items(p, "[]", read_merge, NULL);
    }
    if (!key_is(p, "vocab")) {
        return read_small_member(p, model);
    }
    p->document->has_scores = peek(p) == '[';
    return set_member(p, model, json_true())
        && (p->document->has_scores ? read_items(p, "[]", read_token_and_score, NULL)
                                    : read_items(p, "{}", read_token_and_id, NULL));
}

static bool read_root_member(parser *p, json_t *root)
{
    if (!read_key(p, root)) {
        return false;
    }
    if (!key_is(p, "model") || peek(p) != '{') {
        return read_small_member(p, root);
    }
    return read_items(p, "{}", read_model_member, im_json_child_object(root, "model"));
}

static bool explain(const parser *p, im_bytes contents, im_loading *loading)
{
    if (p->too_large) {
        return im_lacks(loading, "room for ids or merges over %d", IM_NO_ID - 1);
    }
    if (p->at == p->end) {
        return im_damaged(loading, "its JSON is cut short");
    }
    size_t line = 1;
    const uint8_t *line_start = contents.data;
    for (const uint8_t *at = contents.data; at < p->at; at++) {
        line += *at == '\n';
        line_start = *at == '\n' ? at + 1 : line_start;
    }
    return im_damaged(loading, "unexpected text near line %zu, column %td", line,
                      p->at - line_start + 1);
}

bool im_tokenizer_document_parse(im_bytes contents, im_tokenizer_document *document,
                                 im_loading *loading)
{
    parser p = {contents.data, contents.data + contents.size, document, {0}, false};
    if (peek(&p) != '{') {
        return im_fail(loading->err, "is not a tokenizer.json; name the file of that name, which "
                                     "save_pretrained writes for a fast tokenizer");
    }
    document->root = json_object();
    bool ok = (read_items(&p, "{}", read_root_member, document->root) && !peek(&p) && p.at == p.end)
           || explain(&p, contents, loading);
    im_scratch_free(&p.key);
    return ok && (im_utf8_valid(contents) || im_damaged(loading, "its text is not UTF-8"));
}

void im_tokenizer_document_free(im_tokenizer_document *document)
{
    json_decref(document->root);
    im_vocabulary_free(&document->tokens);
    im_vocabulary_free(&document->merges);
    im_scratch_free(&document->scores);
}
