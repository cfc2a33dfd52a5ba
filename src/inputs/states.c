#include "inputs/states.h"

#include "base/str.h"

#include <ctype.h>
#include <string.h>

bool im_states_has(const im_study *study, size_t input)
{
    const im_clue *clue = &study->clues[input];
    return clue->role == IM_ROLE_STATE || clue->role == IM_ROLE_CACHE || clue->returned;
}

/* The name without the words that only say which way it goes: "h" for "h_in" and for "new_h". */
static char *core_of(const char *name)
{
    static const char *const ways[] = {"past_key_values",
                                       "present",
                                       "past",
                                       "input",
                                       "output",
                                       "in",
                                       "out",
                                       "new",
                                       "next",
                                       "old",
                                       "prev",
                                       "updated"};
    im_buffer core = {0};
    while (*name) {
        size_t length = 0;
        for (size_t i = 0; !length && i < IM_COUNT(ways); i++) {
            bool is_way =
                im_str_starts(name, ways[i]) && !isalpha((unsigned char)name[strlen(ways[i])]);
            length = is_way ? strlen(ways[i]) : 0;
        }
        for (name += length; isalnum((unsigned char)*name); name++) {
            im_buffer_putc(&core, *name);
        }
        name += *name != '\0';
    }
    return im_buffer_take(&core);
}

/* Also "h" or "h0" and "hn". */
static bool are_namesakes(const char *input, const char *output)
{
    char *ours = core_of(input), *theirs = core_of(output);
    size_t stem = strlen(theirs) - im_str_ends(theirs, "n");
    bool alike = *ours
              && (im_str_equal(ours, theirs)
                  || (theirs[stem] && strncmp(ours, theirs, stem) == 0
                      && (!ours[stem] || im_str_equal(ours + stem, "0"))));
    free(ours);
    free(theirs);
    return alike;
}

static bool is_shown_by_graph(const im_clue *clue, const char *output)
{
    im_bytes name = clue->returned_as;
    return name.size && name.size == strlen(output) && memcmp(name.data, output, name.size) == 0;
}

static bool are_shaped_alike(const im_port *a, const im_port *b)
{
    return a->dtype == b->dtype && b->has_shape && im_shape_equal(&a->shape, &b->shape);
}

static bool is_open(const im_study *study, size_t input, const json_t *pairs)
{
    return im_states_has(study, input) && !json_object_get(pairs, study->ports[input].name);
}

static void add_pair(const char *input, const char *output, json_t *pairs, json_t *taken)
{
    im_json_set_text(pairs, input, output);
    json_object_set_new(taken, output, json_true());
}

/* States of one shape take the outputs of that shape in order, if there are just as many. */
static const im_port *next_of_its_shape(const im_study *study, size_t input,
                                        const im_signature *signature, const json_t *pairs,
                                        const json_t *taken)
{
    const im_port *first = NULL;
    ptrdiff_t spare = 0;
    for (size_t i = signature->output_count; i-- > 0;) {
        const im_port *output = &signature->outputs[i];
        if (!json_object_get(taken, output->name)
            && are_shaped_alike(&study->ports[input], output)) {
            first = output;
            spare++;
        }
    }
    for (size_t i = 0; i < study->count; i++) {
        spare -=
            is_open(study, i, pairs) && are_shaped_alike(&study->ports[input], &study->ports[i]);
    }
    return spare ? NULL : first;
}

/* A name goes first, since the graph may give a state out twice: as the answer, and to be kept. */
static void pair_outright(const im_study *study, const im_signature *signature, bool by_name,
                          json_t *pairs, json_t *taken)
{
    for (size_t i = 0; i < study->count; i++) {
        for (size_t k = 0; is_open(study, i, pairs) && k < signature->output_count; k++) {
            const char *output = signature->outputs[k].name;
            if (!json_object_get(taken, output)
                && (by_name ? are_namesakes(study->ports[i].name, output)
                            : is_shown_by_graph(&study->clues[i], output))) {
                add_pair(study->ports[i].name, output, pairs, taken);
            }
        }
    }
}

void im_states_pair(const im_study *study, const im_signature *signature, json_t *pairs)
{
    json_t *taken = json_object();
    const char *input = NULL;
    json_t *given = NULL;
    json_object_foreach (pairs, input, given) {
        json_object_set_new(taken, json_string_value(given), json_true());
    }
    pair_outright(study, signature, true, pairs, taken);
    pair_outright(study, signature, false, pairs, taken);
    for (size_t i = 0; i < study->count; i++) {
        const im_port *output =
            is_open(study, i, pairs) ? next_of_its_shape(study, i, signature, pairs, taken) : NULL;
        if (output) {
            add_pair(study->ports[i].name, output->name, pairs, taken);
        }
    }
    json_decref(taken);
}
