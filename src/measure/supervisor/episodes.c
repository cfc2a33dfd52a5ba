#include "measure/supervisor/episodes.h"

#include "base/memory.h"

#include <math.h>

/* Which steps of each episode are wanted, and whether as one sample. */
typedef struct {
    size_t steps, first, end;
    bool summed;
} choice;

typedef struct {
    const im_repeat *raw;
    im_repeat *made;
    size_t next_wait;
    /* Of the steps that no sample has yet. */
    double sample_ns, wait_ns;
    /* Of those that no slice has yet; the last two are weighted by time. */
    size_t samples;
    double ns, yardstick_ns, crowding;
} gathering;

static double wait_of(gathering *g, size_t index)
{
    const im_repeat *raw = g->raw;
    while (g->next_wait < raw->wait_count && raw->waits[g->next_wait].sample < index) {
        g->next_wait++;
    }
    bool waited = g->next_wait < raw->wait_count && raw->waits[g->next_wait].sample == index;
    return waited ? raw->waits[g->next_wait].ns : 0;
}

static void take_step(gathering *g, size_t slice, size_t index)
{
    const im_repeat *raw = g->raw;
    double ns = raw->whole.samples_ns[index];
    g->sample_ns += ns;
    g->wait_ns += wait_of(g, index);
    g->ns += ns;
    g->yardstick_ns += ns * (slice < raw->yardstick_count ? raw->yardstick_ns[slice] : NAN);
    g->crowding += ns * raw->slices[slice].crowding;
}

static void end_sample(gathering *g)
{
    im_repeat *made = g->made;
    if (g->wait_ns > 0) {
        *IM_PUSH(made->waits, made->wait_count) = (im_wait){made->whole.sample_count, g->wait_ns};
    }
    *IM_PUSH(made->whole.samples_ns, made->whole.sample_count) = g->sample_ns;
    g->sample_ns = g->wait_ns = 0;
    g->samples++;
}

/* A sample belongs to the round in which it ended, which is the same for cases that are in step. */
static void end_slice(gathering *g, size_t round)
{
    im_repeat *made = g->made;
    if (isfinite(g->yardstick_ns / g->ns) && made->yardstick_count == made->slice_count) {
        *IM_PUSH(made->yardstick_ns, made->yardstick_count) = rint(g->yardstick_ns / g->ns);
    }
    *IM_PUSH(made->slices, made->slice_count) =
        (im_slice){round, g->samples, rint(1e3 * g->crowding / fmax(g->ns, 1)) / 1e3};
    g->ns = g->yardstick_ns = g->crowding = 0;
    g->samples = 0;
}

static double total_ns(const im_repeat *repeat)
{
    double sum = 0;
    for (size_t i = 0; i < repeat->whole.sample_count; i++) {
        sum += repeat->whole.samples_ns[i];
    }
    return sum;
}

static void regroup(const im_repeat *raw, choice wanted, im_repeat *made)
{
    size_t count = raw->whole.sample_count / wanted.steps * wanted.steps;
    gathering g = {raw, .made = made};
    for (size_t slice = 0, index = 0; slice < raw->slice_count; slice++) {
        for (size_t i = 0; i < raw->slices[slice].sample_count && index < count; i++, index++) {
            size_t step = index % wanted.steps;
            if (step < wanted.first || step >= wanted.end) {
                continue;
            }
            take_step(&g, slice, index);
            if (!wanted.summed || step + 1 == wanted.end) {
                end_sample(&g);
            }
        }
        if (g.samples) {
            end_slice(&g, raw->slices[slice].round);
        }
    }
    made->cpu_ns = rint(raw->cpu_ns * total_ns(made) / fmax(total_ns(raw), 1));
}

static void add_to_phase(im_case *record, const char *name, const im_repeat *raw, choice wanted)
{
    im_case *phase = (im_case *)im_case_phase(record, name);
    im_repeat *made = im_case_add_repeat(phase ? phase : im_case_add_phase(record, name));
    made->whole = (im_series){.import_ns = NAN, .load_ns = NAN, .first_call_ns = NAN};
    regroup(raw, wanted, made);
}

void im_episodes_gather(im_case *record, size_t steps)
{
    im_repeat *repeat = &record->repeats[record->repeat_count - 1];
    im_repeat raw = *repeat;
    *repeat = (im_repeat){
        .whole = {raw.whole.import_ns, raw.whole.load_ns, raw.whole.first_call_ns, NULL, 0},
        .peak_bytes = raw.peak_bytes,
        .warmup_calls = raw.warmup_calls / steps,
        .denormals = raw.denormals};
    regroup(&raw, (choice){steps, 0, steps, true}, repeat);
    add_to_phase(record, IM_PREFILL, &raw, (choice){steps, 0, 1, false});
    if (steps > 1) {
        add_to_phase(record, IM_DECODE, &raw, (choice){steps, 1, steps, false});
    }
    im_repeat_free(&raw, 0);
}
