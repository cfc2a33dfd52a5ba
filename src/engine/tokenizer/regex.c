#include "engine/tokenizer/regex.h"

#include "base/str.h"
#include "engine/tokenizer/utf8.h"

#include <ctype.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* That of the reference's Oniguruma; a test compares the two on every code point. */
#define UNICODE_VERSION "16.0.0"

enum {
    JIT_STACK_BYTES = 64 << 20
};

struct im_regex {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;
};

/* Each function below rewrites what is at the cursor and steps over it, or returns false. */
typedef struct {
    const char *at;
    im_buffer out;
    int depth; /* of character classes */
    bool uses_properties;
} rewriting;

static bool copy(rewriting *r, size_t size)
{
    im_buffer_add(&r->out, r->at, size);
    r->at += size;
    return size > 0;
}

static bool replace(rewriting *r, size_t size, const char *text)
{
    im_buffer_puts(&r->out, text);
    r->at += size;
    return true;
}

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

/* A general category, or else a script, which PCRE2 would widen to its extensions. */
static bool rewrite_property(rewriting *r)
{
    size_t length = r->at[2] == '{' ? strspn(r->at + 3, LETTERS "_") : 0;
    if (length == 0 || r->at[3 + length] != '}') {
        return false;
    }
    r->uses_properties = true;
    bool is_category = length == 1 || (length == 2 && strncmp(r->at + 3, "Yi", 2) != 0);
    return copy(r, 3) && replace(r, 0, is_category ? "" : "sc:") && copy(r, length + 1);
}

static bool rewrite_escape(rewriting *r)
{
    char c = r->at[1];
    switch (c) {
    case 's': return replace(r, 2, "\\p{White_Space}");
    case 'S': return replace(r, 2, "\\P{White_Space}");
    case 'd':
    case 'D': r->uses_properties = true; return replace(r, 2, c == 'd' ? "\\p{Nd}" : "\\P{Nd}");
    case 'p':
    case 'P': return rewrite_property(r);
    case 'u':
        return strspn(r->at + 2, "0123456789abcdefABCDEF") >= 4 && replace(r, 2, "\\x{")
            && copy(r, 4) && replace(r, 0, "}");
    case 'x': return (r->at[2] == '{' || (r->at[2] >= '0' && r->at[2] <= '7')) && copy(r, 2);
    default: return c && (strchr("rntfAz ", c) || ispunct((unsigned char)c)) && copy(r, 2);
    }
}

/* A class within a class is a union, which needs no brackets. */
static bool rewrite_in_class(rewriting *r)
{
    switch (r->at[0]) {
    case '[':
        r->depth++;
        return !strchr("^:]-", r->at[1]) && !strchr("-[", r->at[-1]) && replace(r, 1, "");
    case ']': return --r->depth ? r->at[1] != '-' && replace(r, 1, "") : copy(r, 1);
    case '&': return r->at[1] != '&' && copy(r, 1);
    default: return copy(r, 1);
    }
}

/* Oniguruma also folds one character into two, as ß into ss; so only plain choices pass. */
static bool rewrite_caseless_group(rewriting *r)
{
    const char *body = r->at + 4;
    size_t length = strspn(body, LETTERS "'|");
    for (size_t i = 0; i + 1 < length; i++) {
        int first = body[i] | 0x20;
        if ((first == 's' && strchr("st", body[i + 1] | 0x20))
            || (first == 'f' && strchr("fil", body[i + 1] | 0x20))) {
            return false;
        }
    }
    return body[length] == ')' && copy(r, length + 5);
}

static bool rewrite_group(rewriting *r)
{
    static const char *const kinds[] = {"(?:", "(?=", "(?!", "(?>", "(?<=", "(?<!"};
    for (size_t i = 0; i < IM_COUNT(kinds); i++) {
        if (im_str_starts(r->at, kinds[i])) {
            return copy(r, strlen(kinds[i]));
        }
    }
    if (im_str_starts(r->at, "(?i:")) {
        return rewrite_caseless_group(r);
    }
    return r->at[1] != '?' && r->at[1] != '*' && copy(r, 1);
}

/* After a count, Oniguruma reads + and sometimes ? as a second repetition. */
static bool rewrite_count(rewriting *r)
{
    size_t length = strspn(r->at + 1, "0123456789,");
    return isdigit((unsigned char)r->at[1]) && r->at[length + 1] == '}' && r->at[length + 2] != '+'
        && r->at[length + 2] != '?' && copy(r, length + 2);
}

static bool rewrite_next(rewriting *r)
{
    if (r->at[0] == '\\') {
        return rewrite_escape(r);
    }
    if (r->depth) {
        return rewrite_in_class(r);
    }
    switch (r->at[0]) {
    case '[': r->depth = 1; return r->at[r->at[1] == '^' ? 2 : 1] != ']' && copy(r, 1);
    case '(': return rewrite_group(r);
    case '{': return rewrite_count(r);
    default: return copy(r, 1);
    }
}

static bool rewrite(im_bytes source, rewriting *r, im_loading *loading)
{
    r->at = (const char *)source.data;
    for (const char *end = r->at + source.size; r->at < end;) {
        const char *at = r->at;
        if (!*at || !rewrite_next(r)) {
            return im_lacks(loading, "the regular expression syntax that starts \"%s\"", at);
        }
    }
    char version[32] = "";
    pcre2_config(PCRE2_CONFIG_UNICODE_VERSION, version);
    return !r->uses_properties || im_str_equal(version, UNICODE_VERSION)
        || im_lacks(loading, "Unicode " UNICODE_VERSION " in its PCRE2, which has %s", version);
}

static bool compile(im_bytes source, uint32_t options, im_regex *regex, im_loading *loading)
{
    int code = 0;
    PCRE2_SIZE offset = 0;
    pcre2_compile_context *context = pcre2_compile_context_create(NULL);
    pcre2_set_newline(context, PCRE2_NEWLINE_LF);
    regex->code =
        pcre2_compile(source.data, source.size, options | PCRE2_UTF, &code, &offset, context);
    pcre2_compile_context_free(context);
    if (!regex->code) {
        PCRE2_UCHAR reason[128];
        pcre2_get_error_message(code, reason, sizeof reason);
        return im_lacks(loading, "a regular expression that PCRE2 refuses (%s)", reason);
    }
    /* Without the JIT it is only slower. */
    pcre2_jit_compile(regex->code, PCRE2_JIT_COMPLETE);
    regex->match = pcre2_match_data_create(1, NULL);
    regex->context = pcre2_match_context_create(NULL);
    regex->stack = pcre2_jit_stack_create(32 << 10, JIT_STACK_BYTES, NULL);
    pcre2_jit_stack_assign(regex->context, NULL, regex->stack);
    return true;
}

bool im_regex_open(const json_t *pattern, im_regex **regex, im_loading *loading)
{
    const json_t *literal = json_object_get(pattern, "String");
    const json_t *source = json_object_get(pattern, "Regex");
    *regex = im_alloc(1, sizeof **regex);
    if (json_is_string(literal)) {
        return compile(im_json_bytes(literal), PCRE2_LITERAL, *regex, loading);
    }
    if (!json_is_string(source)) {
        return im_damaged(loading, "a pattern is neither a String nor a Regex");
    }
    rewriting r = {0};
    bool ok = rewrite(im_json_bytes(source), &r, loading)
           && compile((im_bytes){(const uint8_t *)im_buffer_text(&r.out), r.out.size},
                      PCRE2_MULTILINE, *regex, loading);
    im_buffer_free(&r.out);
    return ok;
}

void im_regex_close(im_regex *regex)
{
    if (regex) {
        pcre2_code_free(regex->code);
        pcre2_match_data_free(regex->match);
        pcre2_match_context_free(regex->context);
        pcre2_jit_stack_free(regex->stack);
        free(regex);
    }
}

bool im_regex_next(im_regex *regex, im_matches *matches, im_error *err)
{
    im_bytes text = matches->text;
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(regex->match);
    const uint8_t *from = text.data + matches->end;
    int code = 0;
    /* An empty match does not count where the last one ended. */
    for (bool again = true; again;) {
        code = pcre2_match(regex->code, text.data, text.size, (size_t)(from - text.data),
                           PCRE2_NO_UTF_CHECK, regex->match, regex->context);
        again = code >= 0 && matches->found && span[1] == matches->end;
        if (again && matches->end == text.size) {
            code = PCRE2_ERROR_NOMATCH;
            break;
        }
        if (again) {
            im_utf8_next(&from);
        }
    }
    *matches = code >= 0 ? (im_matches){text, span[0], span[1], true} : (im_matches){.text = text};
    return code >= PCRE2_ERROR_NOMATCH
        || im_fail(err, "the tokenizer's regular expression backtracks too much on this text; "
                        "use shorter texts");
}

bool im_regex_replace(im_regex *regex, im_bytes text, im_bytes content, size_t limit,
                      im_scratch *out, im_error *err)
{
    im_matches matches = {.text = text};
    do {
        size_t done = matches.end;
        if (!im_regex_next(regex, &matches, err)) {
            return false;
        }
        im_scratch_add(out, text.data + done, (matches.found ? matches.start : text.size) - done);
        im_scratch_add(out, content.data, matches.found ? content.size : 0);
    } while (matches.found && out->size <= limit);
    return true;
}
