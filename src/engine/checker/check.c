#include "engine/checker/check.h"

#include "base/str.h"
#include "host/parallel.h"
#include "host/shared.h"

#include <math.h>
#include <pthread.h>
#include <string.h>

enum {
    BLOCK = 2048,
    PIECE = 128 * BLOCK,
};

typedef struct {
    size_t wrong;
    size_t unwritten;
    size_t first;
    double value; /* of the first */
    double expected;
} tally;

typedef struct {
    const im_trial *trial;
    const im_operand *operand;
    size_t width;
    pthread_mutex_t lock;
    tally total;
} comparison;

/* The poison repeats every eight bytes of the area, and no element lies across such a boundary. */
static bool is_poison(const im_trial *trial, size_t offset, size_t width)
{
    const uint8_t *pattern = (const uint8_t *)&trial->poison;
    return memcmp(trial->outputs + offset, pattern + offset % sizeof trial->poison, width) == 0;
}

/* Quick, and a little stricter than the real test, which decides whatever this doubts. */
static bool floats_surely_agree(const float *restrict values, const float *restrict expected,
                                const im_problem *problem)
{
    float atol = (float)(0.999 * problem->atol);
    float rtol = (float)(0.999 * problem->rtol);
    int agreeing = 0;
    for (size_t i = 0; i < BLOCK; i++) {
        agreeing += fabsf(values[i] - expected[i]) - (atol + rtol * fabsf(expected[i])) <= 0;
    }
    return agreeing == BLOCK;
}

static bool agrees(const comparison *c, const void *values, const void *expected, size_t index)
{
    const im_problem *problem = c->trial->problem;
    im_dtype dtype = c->operand->dtype;
    /* A double cannot tell large integers apart. */
    if (dtype == IM_INT64 && problem->atol == 0 && problem->rtol == 0) {
        return ((const int64_t *)values)[index] == ((const int64_t *)expected)[index];
    }
    double value = im_dtype_get(dtype, values, index);
    double wanted = im_dtype_get(dtype, expected, index);
    return im_problem_accepts(problem, value, wanted);
}

static void compare_block(const comparison *c, size_t first, size_t count, tally *found)
{
    const im_trial *trial = c->trial;
    size_t offset = c->operand->offset + first * c->width;
    const void *values = trial->outputs + offset;
    float computed[BLOCK];
    const void *expected = computed;
    if (trial->problem->expect) {
        trial->problem->expect(trial->layout, trial->inputs, first, count, computed);
    } else {
        expected = trial->expected + offset;
    }
    if (c->operand->dtype == IM_FLOAT32 && count == BLOCK
        && floats_surely_agree(values, expected, trial->problem)) {
        return;
    }
    for (size_t i = 0; i < count; i++) {
        if (agrees(c, values, expected, i)) {
            continue;
        }
        found->unwritten += is_poison(trial, offset + i * c->width, c->width);
        if (found->wrong++ == 0) {
            found->first = first + i;
            found->value = im_dtype_get(c->operand->dtype, values, i);
            found->expected = im_dtype_get(c->operand->dtype, expected, i);
        }
    }
}

static void compare_piece(void *context, size_t first, size_t count)
{
    comparison *c = context;
    tally found = {0};
    for (size_t done = 0; done < count; done += BLOCK) {
        compare_block(c, first + done, IM_MIN(BLOCK, count - done), &found);
    }
    pthread_mutex_lock(&c->lock);
    tally former = c->total;
    if (found.wrong && (!former.wrong || found.first < former.first)) {
        c->total = found;
    }
    c->total.wrong = former.wrong + found.wrong;
    c->total.unwritten = former.unwritten + found.unwritten;
    pthread_mutex_unlock(&c->lock);
}

static bool describe(const comparison *c, im_error *err)
{
    const tally *t = &c->total;
    int digits = c->width > 4 ? 17 : 9;
    if (isnan(t->expected)) {
        return im_fail(err,
                       "the problem's reference gave NaN for %s[%zu], or did not write it; nothing "
                       "can match that, so mend the reference",
                       c->operand->name, t->first);
    }
    im_error_write(err, "%s[%zu] is %.*g but should be %.*g; %zu of %zu elements %s wrong",
                   c->operand->name, t->first, digits, isnan(t->value) ? NAN : t->value, digits,
                   t->expected, t->wrong, im_shape_count(&c->operand->shape),
                   t->wrong == 1 ? "is" : "are");
    if (t->unwritten) {
        return im_fail(err, "%s, and %zu had not been written when the call returned", err->message,
                       t->unwritten);
    }
    return isfinite(t->value) ? im_fail(err, "%s (atol %g, rtol %g)", err->message,
                                        c->trial->problem->atol, c->trial->problem->rtol)
                              : im_fail(err, "%s; results must be finite", err->message);
}

bool im_trial_check_values(const im_trial *trial, bool *unanswered, im_error *err)
{
    bool ok = true;
    for (size_t i = trial->layout->input_count; ok && i < trial->layout->count; i++) {
        const im_operand *operand = &trial->layout->operands[i];
        comparison c = {
            trial, operand, im_dtype_bits(operand->dtype) / 8, PTHREAD_MUTEX_INITIALIZER, {0}};
        im_parallel(trial->threads, im_shape_count(&operand->shape), PIECE, compare_piece, &c);
        ok = c.total.wrong == 0 || describe(&c, err);
        *unanswered = isnan(c.total.expected);
    }
    return ok;
}

static bool trespass(const im_operand *operand, int64_t byte, const char *verb, im_error *err)
{
    int64_t width = (int64_t)im_dtype_bits(operand->dtype) / 8;
    return im_fail(err, "it %s %s of its output, at %s[%lld]; there are %zu elements", verb,
                   byte < 0 ? "before the start" : "past the end", operand->name,
                   (long long)((byte < 0 ? byte - width + 1 : byte) / width),
                   im_shape_count(&operand->shape));
}

bool im_trial_check_guards(const im_trial *trial, im_error *err)
{
    for (size_t i = trial->layout->input_count; i < trial->layout->count; i++) {
        const im_operand *operand = &trial->layout->operands[i];
        for (size_t away = 0; away < IM_GUARD_BYTES; away++) {
            if (!is_poison(trial, operand->offset + operand->bytes + away, 1)) {
                return trespass(operand, (int64_t)(operand->bytes + away), "wrote", err);
            }
            if (!is_poison(trial, operand->offset - 1 - away, 1)) {
                return trespass(operand, -1 - (int64_t)away, "wrote", err);
            }
        }
    }
    return true;
}

/* The last of the operands from `first` to before `end` that starts at or before the offset. */
static const im_operand *operand_at(const im_layout *layout, size_t first, size_t end,
                                    int64_t offset)
{
    while (first + 1 < end && (int64_t)layout->operands[first + 1].offset <= offset) {
        first++;
    }
    return &layout->operands[first];
}

bool im_trial_explain_fault(const im_trial *trial, size_t inputs_size, size_t outputs_size,
                            im_error *err)
{
    const im_layout *layout = trial->layout;
    im_mailbox mailbox;
    memcpy(&mailbox, trial->outputs, sizeof mailbox);
    int64_t in = (int64_t)(mailbox.fault - mailbox.inputs);
    int64_t out = (int64_t)(mailbox.fault - mailbox.outputs);
    if (!mailbox.fault) {
        return false;
    }
    if (in >= 0 && in < (int64_t)inputs_size) {
        im_error_write(err, "it wrote to its input %s; inputs must come back unchanged",
                       operand_at(layout, 0, layout->input_count, in)->name);
    } else if (in >= -IM_SHARED_MOAT && in < (int64_t)inputs_size + IM_SHARED_MOAT) {
        im_error_write(err, "it reached outside its input %s; check its bounds",
                       operand_at(layout, 0, layout->input_count, in)->name);
    } else if (out >= -IM_SHARED_MOAT && out < (int64_t)outputs_size + IM_SHARED_MOAT) {
        const im_operand *operand = operand_at(layout, layout->input_count, layout->count, out);
        trespass(operand, out - (int64_t)operand->offset, "reached", err);
    } else {
        return false;
    }
    return true;
}
