#include "inputs/symbols.h"

#include "base/str.h"

#include <string.h>

enum {
    MAX_FORMULA = 200
};

/* Reads a dimension's name as arithmetic on other names, as in "past + 1" or "(s0//2)". */
typedef struct {
    const char *at;
    const json_t *axes;
} formula;

static im_size read_sum(formula *text);

static bool take(formula *text, char sign)
{
    text->at += strspn(text->at, " ");
    bool found = *text->at == sign;
    text->at += found;
    return found;
}

static im_size read_term(formula *text)
{
    if (take(text, '(')) {
        im_size inner = read_sum(text);
        return take(text, ')') ? inner : (im_size){0};
    }
    const char *word = text->at;
    size_t length = strcspn(word, " ()+-*/");
    text->at += length;
    if (length == strlen("floor") && im_str_starts(word, "floor")) {
        return read_term(text);
    }
    if (length && strspn(word, "0123456789") == length) {
        return im_size_of((double)strtoull(word, NULL, 10));
    }
    const json_t *axis = json_object_getn(text->axes, word, length);
    return axis ? im_size_of_axis((im_axis_id)json_integer_value(axis)) : (im_size){0};
}

static im_size read_product(formula *text)
{
    for (im_size size = read_term(text);;) {
        if (take(text, '*')) {
            size = im_size_times(size, read_term(text));
        } else if (take(text, '/')) {
            take(text, '/');
            size = im_size_over(size, read_term(text));
        } else {
            return size;
        }
    }
}

static im_size read_sum(formula *text)
{
    for (im_size size = read_product(text);;) {
        if (take(text, '+')) {
            size = im_size_plus(size, read_product(text));
        } else if (take(text, '-')) {
            size = im_size_minus(size, read_product(text));
        } else {
            return size;
        }
    }
}

/* Exporters let one name stand for a decoder's three lengths, which cannot all be equal. */
static void link_namesakes(im_study *study, im_axis_id axis, im_axis_id first)
{
    im_axis_kind kinds[] = {study->axes[axis].kind, study->axes[first].kind};
    if (kinds[0] == kinds[1] || !im_kind_is_decoder(kinds[0]) || !im_kind_is_decoder(kinds[1])) {
        im_study_link(
            study, (im_link){IM_LINK_SYMBOL, im_size_of_axis(axis), im_size_of_axis(first), NULL});
    }
}

/* So that --dim sizes the axis that is meant, and not one that is stretched to fit. */
static void drop_borrowed_names(im_study *study, const json_t *firsts)
{
    for (im_axis_id axis = 1; axis <= study->count * IM_MAX_RANK; axis++) {
        const char *symbol = im_study_symbol(study, axis);
        if (study->axes[axis].broadcast && symbol && json_object_get(firsts, symbol)) {
            study->ports[IM_AXIS_INPUT(axis)].symbols[IM_AXIS_POSITION(axis)] = NULL;
        }
    }
}

void im_symbols_link(im_study *study)
{
    json_t *firsts = json_object();
    for (im_axis_id axis = 1; axis <= study->count * IM_MAX_RANK; axis++) {
        const char *symbol = study->axes[axis].broadcast ? NULL : im_study_symbol(study, axis);
        im_axis_id first = symbol ? (im_axis_id)im_json_int(firsts, symbol, 0) : 0;
        if (first) {
            link_namesakes(study, axis, first);
        } else if (symbol) {
            json_object_set_new_nocheck(firsts, symbol, json_integer(axis));
        }
    }
    drop_borrowed_names(study, firsts);
    const char *symbol = NULL;
    const json_t *first = NULL;
    json_object_foreach (firsts, symbol, first) {
        formula text = {symbol, firsts};
        im_axis_id axis = (im_axis_id)json_integer_value(first);
        im_size size = strlen(symbol) <= MAX_FORMULA ? read_sum(&text) : (im_size){0};
        if (!*text.at && study->axes[axis].kind != IM_AXIS_CONTEXT) {
            im_study_link(study, (im_link){IM_LINK_SYMBOL, im_size_of_axis(axis), size, NULL});
        }
    }
    json_decref(firsts);
}
