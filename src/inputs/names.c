#include "inputs/names.h"

#include "base/str.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_OUTPUTS = 1024, /* that are compared with each input */
};

static bool starts_word(const char *name, const char *at)
{
    unsigned char before = at == name ? ' ' : (unsigned char)at[-1];
    return !isalpha(before) || (islower(before) && isupper((unsigned char)*at));
}

bool im_name_suggests(const char *name, const char *words)
{
    for (const char *word = words; name && *word; word += strspn(word, ". ")) {
        size_t length = strcspn(word, ". ");
        for (const char *at = name; *at; at++) {
            if (starts_word(name, at) && strncasecmp(at, word, length) == 0
                && (word[length] != '.' || !islower((unsigned char)at[length]))) {
                return true;
            }
        }
        word += length;
    }
    return false;
}

im_axis_kind im_name_axis_kind(const char *symbol)
{
    static const struct {
        const char *words;
        im_axis_kind kind;
    } hints[] = {
        {"batch bs. bsz.", IM_AXIS_BATCH}, {"total", IM_AXIS_CONTEXT},
        {"past cache", IM_AXIS_PAST},      {"height width h. w. rows cols", IM_AXIS_PIXELS},
        {"channel c.", IM_AXIS_CHANNELS},  {"samples audio wav", IM_AXIS_SAMPLES},
        {"frame time t.", IM_AXIS_FRAMES}, {"seq token len phoneme text l.", IM_AXIS_TOKENS},
    };
    for (size_t i = 0; i < IM_COUNT(hints); i++) {
        if (im_name_suggests(symbol, hints[i].words)) {
            return hints[i].kind;
        }
    }
    return IM_AXIS_UNKNOWN;
}

typedef enum {
    WHOLE = 1,
    REAL = 2,
    TRUTH = 4,
    FEW = 8, /* and no more than one number for each example */
} takes;

static const struct {
    const char *words;
    unsigned takes;
    im_clue clue;
} hints[] = {
    {"padding ignore", TRUTH, {IM_ROLE_GATE, "a mask of what to leave out", .low = 0}},
    {"mask", WHOLE | REAL | TRUTH, {IM_ROLE_MASK, "a mask", .low = 1}},
    {"sr. rate.", WHOLE | FEW, {IM_ROLE_CONSTANT, "a sample rate", .low = 16000}},
    {"past cache offset processed",
     WHOLE | FEW,
     {IM_ROLE_STATE, "a count of earlier steps", .low = 0}},
    {"max", WHOLE | FEW, {IM_ROLE_CONSTANT, "a limit", .low = 32}},
    {"min. num. beams top", WHOLE | FEW, {IM_ROLE_CONSTANT, "a count", .low = 1}},
    {"len", WHOLE | FEW, {IM_ROLE_LENGTH, "lengths", .scale = 1}},
    {"position pos.", WHOLE, {IM_ROLE_POSITION, "positions", .scale = 1}},
    {"type segment", WHOLE, {IM_ROLE_DOMAIN, "segment numbers", .low = 0, .high = 1}},
    {"size. sizes. shape", WHOLE | REAL, {IM_ROLE_EXTENT, "a size", .scale = 1}},
    {"ids. tokens. token.",
     WHOLE,
     {IM_ROLE_INDEX, "ids", .extent = {.offset = 100, .divisor = 1}, .scale = 1}},
    {"scale speed temperature penalty", REAL | FEW, {IM_ROLE_FACTOR, "a factor", .low = 1}},
    {"past", REAL, {IM_ROLE_CACHE, "a cache", .low = 0}},
    {"state. cache h. c. hx. cx.", REAL, {IM_ROLE_STATE, "recurrent state", .low = 0}},
    {"use.", TRUTH | FEW, {IM_ROLE_SWITCH, "a switch", .scale = 1}},
};

static unsigned taken_by(const im_port *port)
{
    const im_shape *shape = &port->shape;
    bool few = shape->rank <= 1 || (shape->rank == 2 && shape->dims[1] == 1);
    return (few ? FEW : 0)
         | (port->dtype == IM_BOOL             ? TRUTH
            : im_dtype_is_integer(port->dtype) ? WHOLE
            : im_dtype_is_float(port->dtype)   ? REAL
                                               : 0);
}

static im_clue hint_for(const im_port *port)
{
    unsigned taken = taken_by(port);
    bool activations = im_name_suggests(port->name, "hidden encoder") && port->shape.rank == 3;
    for (size_t i = 0; i < IM_COUNT(hints); i++) {
        if ((hints[i].takes & taken & ~FEW) && (hints[i].takes & FEW) <= (taken & FEW)
            && im_name_suggests(port->name, hints[i].words)
            && !(activations && hints[i].clue.role == IM_ROLE_STATE)) {
            return hints[i].clue;
        }
    }
    return (im_clue){0};
}

/* A name settles only what the graph left open: an input with no telling use, which indices are
 * positions, and whether a number that is merely computed with is a length. */
static void read_name(im_clue *clue, const im_port *port)
{
    im_clue hint = hint_for(port);
    bool vague = clue->role == IM_ROLE_MASK || clue->role == IM_ROLE_EXTENT
              || clue->role == IM_ROLE_CONSTANT;
    if (clue->role == IM_ROLE_INDEX && hint.role == IM_ROLE_POSITION) {
        clue->role = IM_ROLE_POSITION;
        clue->phrase = "indices that are named as positions";
    } else if (clue->role == IM_ROLE_NONE
               || (clue->role == IM_ROLE_LENGTH && hint.role == IM_ROLE_POSITION)
               || (clue->role == IM_ROLE_INDEX && hint.role == IM_ROLE_MASK
                   && im_size_is(clue->extent, 2))
               || (vague && (hint.role == IM_ROLE_LENGTH || hint.role == IM_ROLE_POSITION))
               || (clue->role == IM_ROLE_CONSTANT && hint.role == IM_ROLE_MASK)
               || (clue->role == IM_ROLE_MASK && hint.role > IM_ROLE_MASK)) {
        hint.returned = clue->returned;
        *clue = hint;
    }
}

/* State comes back under a name like its own: "h" as "hn", "cache" as "new_cache". */
static bool is_variant(const char *other, const char *name)
{
    size_t length = strlen(name);
    size_t extra = strlen(other) - length;
    return strlen(other) > length
        && ((im_str_starts(other, name) && !isdigit((unsigned char)other[length])
             && (extra == 1 || !islower((unsigned char)other[length])))
            || (im_str_ends(other, name) && !isalnum((unsigned char)other[extra - 1])));
}

/* An input that is known to be state may also come back as any output that is named as state. */
static bool comes_back(const im_signature *signature, const char *name, bool is_state)
{
    for (size_t i = 0; i < IM_MIN(signature->output_count, MAX_OUTPUTS); i++) {
        const char *output = signature->outputs[i].name;
        if (is_variant(output, name)
            || (is_state && im_name_suggests(output, "state cache")
                && !im_name_suggests(output, "hidden"))) {
            return true;
        }
    }
    return false;
}

void im_names_read(im_study *study, const im_signature *signature)
{
    for (size_t i = 0; i < study->count; i++) {
        im_clue *clue = &study->clues[i];
        if (study->parts[i].count) {
            continue;
        }
        read_name(clue, &study->ports[i]);
        bool open = clue->role == IM_ROLE_NONE || clue->role == IM_ROLE_EXTENT
                 || clue->role == IM_ROLE_LENGTH;
        if (i > 0 && open && study->hints.graph && study->ports[i].dtype != IM_STRING
            && comes_back(signature, study->ports[i].name, false)) {
            *clue = (im_clue){IM_ROLE_STATE, "state that the model hands back", .low = 0};
        }
        clue->returned |= clue->role == IM_ROLE_STATE && study->ports[i].shape.rank >= 2
                       && comes_back(signature, study->ports[i].name, true);
    }
}
