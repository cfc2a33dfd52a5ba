#include "inputs/explain.h"

#include "base/file.h"
#include "base/str.h"
#include "inputs/choice.h"

#include <inttypes.h>

static const char *const kind_phrases[IM_AXIS_KIND_COUNT] = {
    [IM_AXIS_BATCH] = "the batch",
    [IM_AXIS_STEP] = "a decoder's new tokens",
    [IM_AXIS_PAST] = "the tokens in the cache",
    [IM_AXIS_TOKENS] = "tokens",
    [IM_AXIS_SAMPLES] = "audio samples",
    [IM_AXIS_PIXELS] = "pixels",
    [IM_AXIS_GRID] = "a side of a feature map or volume",
    [IM_AXIS_FRAMES] = "frames",
    [IM_AXIS_CHANNELS] = "channels",
    [IM_AXIS_CONTEXT] = "cached and new tokens",
    [IM_AXIS_OTHER] = "nothing in the model says what it counts",
};

static json_t *take_text(im_buffer *text)
{
    json_t *json = im_json_from_text(im_buffer_text(text));
    im_buffer_free(text);
    return json;
}

static json_t *describe_input(const im_inputs *inputs, size_t input)
{
    const im_port *port = &inputs->given.ports[input];
    const im_data *data = im_given_data(&inputs->given, 0, input);
    const im_shape *shape = &inputs->first.shapes[input];
    json_t *sizes = json_array();
    im_buffer source = {0};
    for (size_t i = 0; i < shape->rank; i++) {
        json_array_append_new(sizes, json_integer(shape->dims[i]));
    }
    if (data) {
        im_buffer_puts(&source, im_path_name(data->source));
    } else {
        im_fill fill = inputs->first.fills[input];
        if (port->kind == IM_VALUE_SEQUENCE) {
            im_buffer_printf(&source, "a sequence of %d, ", IM_SEQUENCE_ITEMS);
        }
        im_buffer_puts(&source, port->kind == IM_VALUE_MAP ? "a map, " : "");
        im_fill_describe(&source, &fill);
    }
    return json_pack("{so ss so so}", "name", im_json_from_text(port->name), "dtype",
                     im_dtype_name(port->dtype), "shape", sizes, "source", take_text(&source));
}

json_t *im_inputs_describe(const im_inputs *inputs)
{
    json_t *list = json_array();
    for (size_t i = 0; i < inputs->given.count; i++) {
        json_array_append_new(list, describe_input(inputs, i));
    }
    return list;
}

static void explain_clue(im_buffer *why, const im_clue *clue)
{
    if (clue->role == IM_ROLE_NONE) {
        im_buffer_puts(why, "nothing in the model limits its values");
    } else if (clue->evidence) {
        im_buffer_printf(why, "%s, for %s", clue->phrase, clue->evidence);
    } else {
        im_buffer_printf(why, "by its name, %s", clue->phrase);
    }
}

static void explain_parts(im_buffer *why, const im_parts *parts)
{
    im_buffer_printf(why, "%zu parts on axis %zu: ", parts->count, parts->axis);
    for (size_t i = 0; i < IM_MIN(parts->count, IM_FILL_LISTED_PARTS); i++) {
        im_buffer_puts(why, i ? " | " : "");
        explain_clue(why, &parts->clues[i]);
    }
    im_buffer_puts(why, parts->count > IM_FILL_LISTED_PARTS ? " | ..." : "");
}

static json_t *explain_values(const im_inputs *inputs, size_t input)
{
    im_buffer why = {0};
    const char *asked = inputs->given.wishes[input].fill_reason;
    if (im_given_has_values(&inputs->given, input)) {
        im_buffer_puts(&why, asked ? asked : "given");
    } else if (im_guess_value(&inputs->guess, input, inputs->given.ports[input].dtype)) {
        im_buffer_puts(&why, "found by search");
    } else if (inputs->study.parts[input].count) {
        explain_parts(&why, &inputs->study.parts[input]);
    } else {
        explain_clue(&why, &inputs->study.clues[input]);
    }
    return take_text(&why);
}

static void explain_link(im_buffer *why, const im_study *study, const im_link *link,
                         im_axis_id axis)
{
    im_size other = link->left.a == axis || link->left.b == axis ? link->right : link->left;
    if (link->kind == IM_LINK_CONTEXT) {
        im_buffer_puts(why, "the mask spans the cache and the new tokens");
    } else if (other.a) {
        im_buffer_puts(why, "follows ");
        im_study_add_axis_name(why, study, other.a);
    } else {
        im_buffer_puts(why, link->evidence ? "the size that fits" : "its name is a number");
    }
    if (link->evidence) {
        im_buffer_printf(why, ", for %s", link->evidence);
    }
}

static json_t *explain_size(const im_inputs *inputs, im_axis_id id)
{
    const im_axis *axis = &inputs->study.axes[id];
    const im_sizing *sizing = &inputs->first.sizings[id];
    im_buffer why = {0};
    if (sizing->by == IM_SIZED_BY_LINK) {
        explain_link(&why, &inputs->study, sizing->link, id);
    } else if (sizing->by != IM_SIZED_BY_KIND) {
        const char *asked = inputs->given.wishes[IM_AXIS_INPUT(id)].shape_reason;
        im_buffer_puts(&why, sizing->by != IM_SIZED_BY_USER ? "found by search"
                             : asked                        ? asked
                                                            : "given");
    } else if (sizing->demand) {
        const char *evidence = sizing->demand->evidence;
        im_buffer_printf(&why, "%s%s%s", sizing->demand->phrase, evidence ? ", for " : "",
                         evidence ? evidence : "");
    } else {
        bool chunk = axis->kind == IM_AXIS_SAMPLES && inputs->study.streams;
        im_buffer_printf(&why, "%s%s", chunk ? "a stream's chunk of " : "",
                         kind_phrases[axis->kind]);
        if (sizing->link) {
            im_buffer_printf(&why, ", as many as %s allows", sizing->link->evidence);
        } else if (axis->evidence) {
            im_buffer_printf(&why, ", for %s", axis->evidence);
        }
    }
    return take_text(&why);
}

/* An axis that has its size from a namesake needs no word of its own. */
static bool repeats_namesake(const im_inputs *inputs, im_axis_id axis)
{
    const im_sizing *sizing = &inputs->first.sizings[axis];
    const im_link *link = sizing->link;
    return link && link->kind == IM_LINK_SYMBOL && link->right.a
        && im_str_equal(im_study_symbol(&inputs->study, link->left.a),
                        im_study_symbol(&inputs->study, link->right.a));
}

json_t *im_inputs_explain(const im_inputs *inputs)
{
    json_t *list = im_inputs_describe(inputs);
    for (size_t i = 0; i < inputs->given.count; i++) {
        json_t *entry = json_array_get(list, i);
        json_t *axes = im_json_child_array(entry, "axes");
        json_object_set_new(entry, "reason", explain_values(inputs, i));
        for (size_t k = 0; k < inputs->first.shapes[i].rank; k++) {
            im_axis_id axis = IM_AXIS_ID(i, k);
            im_buffer name = {0};
            if (im_study_is_free(&inputs->study, axis) && !repeats_namesake(inputs, axis)) {
                im_study_add_axis_name(&name, &inputs->study, axis);
                json_array_append_new(axes,
                                      json_pack("{so sI so}", "name", take_text(&name), "size",
                                                (json_int_t)inputs->first.shapes[i].dims[k],
                                                "reason", explain_size(inputs, axis)));
            }
        }
    }
    return list;
}

static void add_flag(json_t *words, const char *flag, im_buffer *argument)
{
    json_array_append_new(words, json_string(flag));
    json_array_append_new(words, take_text(argument));
}

static bool follows_decoder(const im_inputs *inputs, im_axis_id axis)
{
    const im_link *link = inputs->first.sizings[axis].link;
    return link && link->kind == IM_LINK_CONTEXT;
}

/* Each symbol's size: true where the others settle it, and null where its axes differ. */
static json_t *symbol_sizes(const im_inputs *inputs)
{
    json_t *sizes = json_object();
    for (im_axis_id axis = 1; axis <= inputs->study.count * IM_MAX_RANK; axis++) {
        const char *symbol = im_study_symbol(&inputs->study, axis);
        int64_t size = inputs->first.shapes[IM_AXIS_INPUT(axis)].dims[IM_AXIS_POSITION(axis)];
        if (symbol && follows_decoder(inputs, axis) && !json_object_get(sizes, symbol)) {
            json_object_set_new(sizes, symbol, json_true());
        } else if (symbol) {
            bool agrees = !json_object_get(sizes, symbol) || im_json_int(sizes, symbol, -1) == size;
            json_object_set_new(sizes, symbol, agrees ? json_integer(size) : json_null());
        }
    }
    return sizes;
}

static void pin_shape(json_t *words, const im_inputs *inputs, size_t input, const json_t *symbols)
{
    const im_shape *shape = &inputs->first.shapes[input];
    im_buffer argument = {0};
    bool needed = false;
    im_buffer_printf(&argument, "%s:", inputs->given.ports[input].name);
    for (size_t i = 0; i < shape->rank; i++) {
        const char *symbol = im_study_symbol(&inputs->study, IM_AXIS_ID(input, i));
        needed = needed
              || (im_study_is_free(&inputs->study, IM_AXIS_ID(input, i))
                  && (!symbol || !json_object_get(symbols, symbol)
                      || json_is_null(json_object_get(symbols, symbol))));
        im_buffer_printf(&argument, "%s%" PRId64, i ? "x" : "", shape->dims[i]);
    }
    if (needed) {
        add_flag(words, "--shape", &argument);
    }
    im_buffer_free(&argument);
}

/* Pinning these would leave them behind when the user then changes a size. */
static bool follows_sizes(const im_inputs *inputs, size_t input)
{
    im_role role = inputs->study.clues[input].role;
    return (role == IM_ROLE_LENGTH || role == IM_ROLE_POSITION
            || (role == IM_ROLE_SWITCH && inputs->study.past))
        && !im_given_has_values(&inputs->given, input)
        && !im_guess_value(&inputs->guess, input, inputs->given.ports[input].dtype);
}

static void pin_values(json_t *words, const im_inputs *inputs, size_t input)
{
    const im_port *port = &inputs->given.ports[input];
    const im_data *data = im_given_data(&inputs->given, 0, input);
    /* What the caller supplied has no file to name. */
    if (data && inputs->given.request->supplied_count && !inputs->given.wishes[input].file.source) {
        return;
    }
    im_fill fill = inputs->first.fills[input];
    im_buffer argument = {0};
    /* A flag's range is whole only if the type is, and its text is never a number. */
    bool expressible = port->dtype == IM_STRING
                         ? fill.kind == IM_FILL_TEXT
                         : fill.kind != IM_FILL_WHOLE || !im_dtype_is_float(port->dtype);
    im_buffer_printf(&argument, "%s=%s", port->name, data ? data->source : "");
    if (data || (expressible && im_fill_spell(&argument, &fill))) {
        add_flag(words, "--input", &argument);
    }
    im_buffer_free(&argument);
}

json_t *im_inputs_flags(const im_inputs *inputs)
{
    json_t *words = json_array();
    json_t *symbols = symbol_sizes(inputs);
    const char *symbol = NULL;
    const json_t *size = NULL;
    json_object_foreach (symbols, symbol, size) {
        im_buffer argument = {0};
        if (json_is_integer(size)) {
            im_buffer_printf(&argument, "%s=%" JSON_INTEGER_FORMAT, symbol,
                             json_integer_value(size));
            add_flag(words, "--dim", &argument);
        }
    }
    for (size_t i = 0; i < inputs->given.count; i++) {
        pin_shape(words, inputs, i, symbols);
        if (!follows_sizes(inputs, i)) {
            pin_values(words, inputs, i);
        }
    }
    json_decref(symbols);
    return words;
}
