#include "inputs/search.h"

#include "inputs/blame.h"
#include "inputs/explain.h"

#include <ctype.h>
#include <string.h>

enum {
    MAX_TRIALS = 200,
    MAX_QUOTED = 6,
    LADDER = 16,
};

/* The sizes that models of each kind are most often built for, likeliest first. */
static const int64_t ladders[IM_AXIS_KIND_COUNT][LADDER] = {
    [IM_AXIS_BATCH] = {2, 4, 8, 16},
    [IM_AXIS_STEP] = {2, 8, 128},
    [IM_AXIS_PAST] = {127, 64, 32, 16, 1},
    [IM_AXIS_TOKENS] = {77, 64, 256, 512, 384, 32, 16, 8, 1024, 4, 1},
    [IM_AXIS_SAMPLES] = {16000, 512, 1024, 1536, 1280, 480, 320, 256, 160, 16384, 32000, 48000,
                         160000, 480000},
    [IM_AXIS_PIXELS] = {256, 384, 512, 640, 320, 299, 416, 448, 518, 336, 1024, 128, 112, 64, 32,
                        28},
    [IM_AXIS_GRID] = {32, 128, 224, 256, 56, 28, 16, 14, 8, 7},
    [IM_AXIS_FRAMES] = {128, 256, 200, 512, 800, 1024, 1500, 3000, 64, 32, 16, 1},
    [IM_AXIS_CHANNELS] = {1, 4, 2, 80, 128},
    [IM_AXIS_CONTEXT] = {129, 256, 1},
    [IM_AXIS_OTHER] = {256, 224, 64, 512, 80, 768, 1024, 32, 16, 10, 8, 4, 3, 2, 1},
};

typedef struct {
    im_inputs *inputs;
    im_input_trial *trial;
    void *context;
    im_guess base;
    im_error failure; /* of the base */
    im_blame blame;
    im_change *changes; /* to try on the base */
    size_t change_count;
    size_t size_trials;
    size_t value_trials;
} search;

static void propose(search *s, im_change_kind kind, size_t target, int64_t number)
{
    *IM_PUSH(s->changes, s->change_count) = (im_change){kind, target, number};
}

/* A runtime often quotes the size that it wanted, after its account of where it failed. */
static size_t quoted_sizes(const char *message, int64_t sizes[MAX_QUOTED])
{
    size_t count = 0;
    for (size_t at = strlen(message); at > 0 && count < MAX_QUOTED; at--) {
        const char *digits = message + at;
        if (isdigit((unsigned char)*digits) && strchr(" {[(,=", digits[-1])) {
            int64_t size = strtoll(digits, NULL, 10);
            bool fresh = size > 1 && size <= 1 << 20;
            for (size_t i = 0; i < count; i++) {
                fresh = fresh && sizes[i] != size;
            }
            sizes[count] = size;
            count += fresh;
        }
    }
    return count;
}

/* Changes all the guessed axes of a kind together, or else each alone. */
static void propose_sizes(search *s, im_change_kind how)
{
    const im_inputs *inputs = s->inputs;
    int64_t quoted[MAX_QUOTED];
    size_t quoted_count = quoted_sizes(s->failure.message, quoted);
    bool done[IM_AXIS_KIND_COUNT] = {[IM_AXIS_BATCH] = how == IM_CHANGE_KIND};
    for (size_t i = 0; i < s->blame.count * IM_MAX_RANK; i++) {
        size_t input = s->blame.suspects[i / IM_MAX_RANK];
        size_t position = IM_MAX_RANK - 1 - i % IM_MAX_RANK;
        im_axis_id axis = IM_AXIS_ID(input, position);
        im_axis_kind kind = inputs->study.axes[axis].kind;
        if (!im_size_was_guessed(inputs, axis) || done[kind]) {
            continue;
        }
        done[kind] = how == IM_CHANGE_KIND;
        for (size_t k = 0; k < LADDER + quoted_count; k++) {
            size_t early = kind >= IM_AXIS_CHANNELS ? quoted_count : 0;
            int64_t size = k < early          ? quoted[k]
                         : k - early < LADDER ? ladders[kind][k - early]
                                              : quoted[k - LADDER];
            if (size && size != inputs->first.shapes[input].dims[position]) {
                propose(s, how, how == IM_CHANGE_KIND ? kind : axis, size);
            }
        }
    }
}

static void propose_values(search *s)
{
    static const int64_t numbers[] = {1, 0, 2, 16, -1};
    size_t before = s->change_count;
    for (size_t i = 0; i < s->blame.count; i++) {
        size_t input = s->blame.suspects[i];
        size_t count = s->inputs->given.ports[input].dtype == IM_BOOL ? 2 : IM_COUNT(numbers);
        for (size_t k = 0; k < count && im_values_matter(s->inputs, input); k++) {
            propose(s, IM_CHANGE_VALUE, input, numbers[k]);
            if (k < 2 && count > 2 && im_shape_count(&s->inputs->first.shapes[input]) > 1) {
                propose(s, IM_CHANGE_COUNTING, input, numbers[k]);
            }
        }
    }
    for (size_t k = 0; k < 3 && s->change_count > before && s->blame.count > 1; k++) {
        propose(s, IM_CHANGE_WHOLES, 0, numbers[k]);
    }
}

static void propose_ranks(search *s)
{
    static const int64_t ranks[] = {4, 3, 1, 0, 5};
    bool unknown = false;
    for (size_t i = 0; i < s->blame.count; i++) {
        size_t input = s->blame.suspects[i];
        unknown = unknown
               || (!s->inputs->given.ports[input].has_shape
                   && !s->inputs->given.wishes[input].has_shape);
    }
    for (size_t i = 0; unknown && i < IM_COUNT(ranks); i++) {
        propose(s, IM_CHANGE_RANK, 0, ranks[i]);
    }
}

static void propose_all(search *s)
{
    free(s->changes);
    s->changes = NULL;
    s->change_count = 0;
    s->blame = im_blame_find(s->inputs, s->failure.message);
    propose_ranks(s);
    propose_sizes(s, IM_CHANGE_KIND);
    propose_values(s);
    propose_sizes(s, IM_CHANGE_AXIS);
    for (im_axis_id axis = 1; axis <= s->inputs->study.count * IM_MAX_RANK; axis++) {
        const im_link *link = s->inputs->first.sizings[axis].link;
        if (link && link->kind >= IM_LINK_GRAPH) {
            propose(s, IM_CHANGE_UNLINK, 0, 0);
            break;
        }
    }
}

/* Skips a guess that comes to the same tensors as one already tried. */
static bool is_new(const im_inputs *inputs, json_t *tried)
{
    json_t *description = im_inputs_describe(inputs);
    char *key = json_dumps(description, JSON_COMPACT);
    bool fresh = key && !json_object_get(tried, key);
    if (fresh) {
        json_object_set_new(tried, key, json_true());
    }
    free(key);
    json_decref(description);
    return fresh;
}

static bool runs(search *s, im_error *failure)
{
    im_tensors tensors = {0};
    bool ok =
        im_inputs_make(s->inputs, 0, &tensors, failure) && s->trial(s->context, &tensors, failure);
    im_tensors_free(&tensors);
    return ok;
}

static bool climb(search *s, json_t *tried)
{
    for (size_t next = 0;
         next < s->change_count && s->size_trials + s->value_trials < MAX_TRIALS;) {
        im_guess guess = s->base;
        im_change change = s->changes[next++];
        im_error failure;
        guess.changes[guess.count++] = change;
        if (!im_inputs_settle(s->inputs, &guess, &failure) || !is_new(s->inputs, tried)) {
            continue;
        }
        bool found = runs(s, &failure);
        if (found || !*failure.message) {
            return found;
        }
        bool values = change.kind >= IM_CHANGE_VALUE && change.kind <= IM_CHANGE_WHOLES;
        s->value_trials += values;
        s->size_trials += !values;
        if (s->blame.place && im_blame_find(s->inputs, failure.message).place > s->blame.place
            && guess.count < IM_MAX_CHANGES) {
            s->base = guess;
            s->failure = failure;
            propose_all(s);
            next = 0;
        }
    }
    return false;
}

static void blame_guess(const im_inputs *inputs, size_t input, im_buffer *cause, im_buffer *remedy)
{
    const im_port *port = &inputs->given.ports[input];
    im_fill fill = inputs->first.fills[input];
    im_buffer_printf(cause, "\"%s\", first made as %s", port->name, im_dtype_name(port->dtype));
    im_shape_print(cause, &inputs->first.shapes[input]);
    im_buffer_putc(cause, ' ');
    im_fill_describe(cause, &fill);
    if (im_has_guessed_size(inputs, input)) {
        im_buffer_printf(remedy, "--shape %s:SIZES or ", port->name);
    }
    im_buffer_printf(remedy, "--input %s=FILE|VALUE|LOW..HIGH", port->name);
}

/* Where no other values helped, a size that the user gave is likelier to be at fault. */
static void give_up(const search *s, const im_blame *blame, im_error *err)
{
    im_buffer cause = {0};
    im_buffer remedy = {0};
    if (blame->sized) {
        im_buffer_printf(&cause, "the size given for \"%s\"", blame->sized);
        im_buffer_puts(&remedy, "another, or none");
    } else if (blame->count) {
        blame_guess(s->inputs, blame->suspects[0], &cause, &remedy);
    }
    if (cause.size) {
        im_error_write(err,
                       "no inputs were found that run. The likely cause is %s; %zu other sizes and "
                       "%zu other values were tried. Pass %s. The runtime said: %s",
                       cause.data, s->size_trials, s->value_trials, remedy.data, err->message);
    }
    im_buffer_free(&cause);
    im_buffer_free(&remedy);
}

bool im_inputs_search(im_inputs *inputs, im_input_trial *trial, void *context, im_error *err)
{
    const im_guess first = inputs->guess;
    search s = {inputs, trial, context, .failure = *err};
    if (!im_blame_clears_user(inputs, err)) {
        return false;
    }
    json_t *tried = json_object();
    s.base = first.count < IM_MAX_CHANGES ? first : s.base;
    is_new(inputs, tried);
    propose_all(&s);
    const im_blame blame = s.blame;
    bool found = climb(&s, tried);
    if (!found && im_inputs_settle(inputs, &first, &(im_error){0})) {
        give_up(&s, &blame, err);
    }
    json_decref(tried);
    free(s.changes);
    return found;
}

bool im_inputs_searched(const im_inputs *inputs)
{
    return inputs->guess.count > 0;
}
