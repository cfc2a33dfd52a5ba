#include "engine/checker/formula.h"

#include "base/str.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum {
    MOST_NESTING = 32
};

typedef struct {
    const char *at;
    const json_t *names;
    int depth;
    im_error *err;
} parser;

static bool parse_sum(parser *p, double *value);

/* Consumes the next character if it is one of these, and returns it. */
static char accept(parser *p, const char *choices)
{
    p->at += strspn(p->at, " \t");
    char next = *p->at;
    if (!next || !strchr(choices, next)) {
        return '\0';
    }
    p->at++;
    return next;
}

static bool unexpected(const parser *p)
{
    return im_fail(p->err, "cannot read it %s%.20s; use numbers, dimensions, + - * / and brackets",
                   *p->at ? "at " : "to its end", p->at);
}

static bool parse_name(parser *p, double *value)
{
    size_t length = 0;
    while (isalnum((unsigned char)p->at[length]) || p->at[length] == '_') {
        length++;
    }
    const json_t *named = json_object_getn(p->names, p->at, length);
    if (!named) {
        return im_fail(p->err, "%.*s is not among the \"dimensions\"", (int)length, p->at);
    }
    *value = json_number_value(named);
    p->at += length;
    return true;
}

static bool parse_operand(parser *p, double *value)
{
    if (accept(p, "(")) {
        bool ok = (++p->depth <= MOST_NESTING || im_fail(p->err, "brackets are nested too deeply"))
               && parse_sum(p, value) && (accept(p, ")") || unexpected(p));
        p->depth--;
        return ok;
    }
    if (isdigit((unsigned char)*p->at)) {
        char *end = NULL;
        *value = strtod(p->at, &end);
        p->at = end;
        return true;
    }
    return isalpha((unsigned char)*p->at) || *p->at == '_' ? parse_name(p, value) : unexpected(p);
}

static bool parse_product(parser *p, double *value)
{
    bool ok = parse_operand(p, value);
    for (char sign = accept(p, "*/"); ok && sign; sign = accept(p, "*/")) {
        double operand = 1;
        ok = parse_operand(p, &operand);
        *value = sign == '*' ? *value * operand : *value / operand;
    }
    return ok;
}

static bool parse_sum(parser *p, double *value)
{
    bool ok = parse_product(p, value);
    for (char sign = accept(p, "+-"); ok && sign; sign = accept(p, "+-")) {
        double operand = 0;
        ok = parse_product(p, &operand);
        *value += sign == '+' ? operand : -operand;
    }
    return ok;
}

bool im_formula_evaluate(const json_t *formula, const json_t *names, double *value, im_error *err)
{
    *value = json_number_value(formula);
    if (!json_is_string(formula)) {
        return json_is_number(formula)
            || im_fail(err, "give a number, or a formula in quotes such as \"4 * n\"");
    }
    parser p = {json_string_value(formula), names, 0, err};
    bool ok = parse_sum(&p, value) && (!*p.at || unexpected(&p))
           && (isfinite(*value) || im_fail(err, "its value is not finite"));
    return ok || im_error_context(err, "\"%.200s\"", json_string_value(formula));
}
