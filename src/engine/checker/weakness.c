#include "engine/checker/weakness.h"

#include "base/str.h"

#include <math.h>

enum {
    /* A fake that passes for this many elements of later draws does not do so by luck. */
    CONVINCING_ELEMENTS = 32
};

static double element(const uint8_t *area, const im_operand *operand, size_t index)
{
    return im_dtype_get(operand->dtype, area + operand->offset, index);
}

static bool passes_for(const im_trial *trial, const im_operand *output, const uint8_t *area,
                       const im_operand *fake)
{
    size_t count = im_shape_count(&output->shape);
    bool passes = im_shape_count(&fake->shape) == count;
    for (size_t i = 0; passes && i < count; i++) {
        passes = im_problem_accepts(trial->problem, element(area, fake, i),
                                    element(trial->expected, output, i));
    }
    return passes;
}

static void narrow_constants(im_fakes *fakes, const im_trial *trial, const im_operand *output)
{
    size_t count = im_shape_count(&output->shape);
    for (size_t i = 0; fakes->low <= fakes->high && i < count; i++) {
        double expected = element(trial->expected, output, i);
        double tolerance = im_problem_tolerance(trial->problem, expected);
        tolerance = im_dtype_is_integer(output->dtype) ? floor(tolerance) : tolerance;
        fakes->low = isnan(expected) ? NAN : fmax(fakes->low, expected - tolerance);
        fakes->high = fmin(fakes->high, expected + tolerance);
    }
}

/* True if some way is left. */
static bool narrow_output(im_weakness *w, const im_trial *trial, size_t operand)
{
    const im_operand *operands = trial->layout->operands;
    const im_operand *output = &operands[operand];
    im_fakes *fakes = &w->fakes[operand];
    bool first = w->draws == 0;
    if (first) {
        *fakes = (im_fakes){-INFINITY, INFINITY, .earlier = true};
    }
    narrow_constants(fakes, trial, output);
    fakes->earlier =
        fakes->earlier && (first || passes_for(trial, output, w->first_answers, output));
    bool left = fakes->low <= fakes->high || fakes->earlier;
    for (size_t i = 0; i < trial->layout->input_count; i++) {
        fakes->copies[i] =
            (first || fakes->copies[i]) && passes_for(trial, output, trial->inputs, &operands[i]);
        left |= fakes->copies[i];
    }
    return left;
}

bool im_weakness_narrow(im_weakness *weakness, const im_trial *trial)
{
    const im_layout *layout = trial->layout;
    bool unsure = false;
    for (size_t i = layout->input_count; i < layout->count; i++) {
        unsure |=
            narrow_output(weakness, trial, i)
            && weakness->draws * im_shape_count(&layout->operands[i].shape) < CONVINCING_ELEMENTS;
    }
    if (weakness->draws++ == 0) {
        weakness->first_answers = im_memdup(trial->expected, layout->output_bytes);
    }
    return unsure;
}

static char *describe_output(const im_fakes *fakes, const im_layout *layout, const char *name)
{
    if (fakes->low <= 0 && 0 <= fakes->high) {
        return im_str_format("zeros would pass for %s", name);
    }
    if (fakes->low <= fakes->high) {
        return im_str_format("the constant %g would pass for %s", fakes->low / 2 + fakes->high / 2,
                             name);
    }
    for (size_t i = 0; i < layout->input_count; i++) {
        if (fakes->copies[i]) {
            return im_str_format("a copy of %s would pass for %s", layout->operands[i].name, name);
        }
    }
    return fakes->earlier ? im_str_format("an earlier answer would pass for %s", name) : NULL;
}

char *im_weakness_describe(const im_weakness *weakness, const im_layout *layout)
{
    char *found = NULL;
    for (size_t i = layout->input_count; !found && i < layout->count; i++) {
        found = describe_output(&weakness->fakes[i], layout, layout->operands[i].name);
    }
    return found;
}

void im_weakness_free(im_weakness *weakness)
{
    free(weakness->first_answers);
    *weakness = (im_weakness){0};
}
