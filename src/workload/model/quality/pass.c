#include "workload/model/quality/pass.h"

#include "measure/supervisor/measure.h"

enum {
    /* A stretch is the calls that one case makes before the next has its turn. */
    MOST_STRETCH_CALLS = 32,
    MOST_STRETCH_BYTES = 16 << 20, /* of inputs, and again of the reference's readings */
};

typedef struct {
    im_entrant *entrants;
    size_t count;
    const im_dataset *data; /* the reference's */
    size_t first_call, call_count;
    im_input_sets inputs; /* of the stretch, for all that share the reference's */
    im_reading *expected; /* the reference's, for each row of the stretch */
    size_t expected_count, expected_bytes;
    size_t pooled; /* rows whose neighbours have been found */
} pass;

static bool withhold(im_entrant *entrant, const char *why)
{
    im_quality_withhold(entrant->record, why);
    entrant->left = true;
    return false;
}

static bool is_interrupted(const im_entrant *entrant)
{
    return im_limits_interrupted(entrant->caller.worker.limits);
}

static size_t bytes_of(const im_tensors *tensors)
{
    size_t bytes = 0;
    for (size_t i = 0; i < tensors->count; i++) {
        bytes += tensors->items[i].bytes;
    }
    return bytes;
}

/* As many of the stretch's calls as `most_bytes` allows, and one at least. */
static bool make_inputs(const pass *p, const im_dataset *data, size_t most_bytes,
                        im_input_sets *inputs, im_error *err)
{
    bool ok = true;
    for (size_t bytes = 0; ok && inputs->count < p->call_count && bytes < most_bytes;) {
        im_tensors *set = IM_PUSH(inputs->sets, inputs->count);
        ok = im_dataset_make(data, p->first_call + inputs->count - 1, set, err);
        bytes += bytes_of(set);
    }
    return ok;
}

static bool bind_stretch(pass *p, im_entrant *entrant, im_error *err)
{
    const im_dataset *data = entrant->caller.data;
    im_input_sets own = {0};
    bool ok = true;
    if (entrant == p->entrants) {
        ok = make_inputs(p, data, MOST_STRETCH_BYTES, &p->inputs, err);
        p->call_count = p->inputs.count;
    } else if (data != p->data) {
        ok = make_inputs(p, data, SIZE_MAX, &own, err);
    }
    ok = ok
      && im_caller_bind(&entrant->caller, own.count ? own.sets : p->inputs.sets, p->call_count,
                        err);
    im_input_sets_free(&own);
    return ok;
}

static bool score_row(pass *p, im_entrant *entrant, const im_exchange *exchange, size_t call,
                      size_t example, im_error *err)
{
    bool is_reference = entrant == p->entrants;
    size_t place = p->data->starts[call] - p->data->starts[p->first_call] + example;
    size_t row = im_dataset_row(p->data, call, example);
    im_reading passing = {0};
    im_reading *own = is_reference ? IM_PUSH(p->expected, p->expected_count) : &passing;
    bool ok =
        im_reader_read(&entrant->judge.reader, exchange, example, own, err)
        && im_judge_add(&entrant->judge, row, own, is_reference ? NULL : &p->expected[place], err);
    p->expected_bytes += is_reference ? own->positions * own->width * sizeof *own->values : 0;
    im_reading_free(&passing);
    if (!ok && (call || example)) {
        char *name = im_dataset_name_row(p->data, row);
        im_error_prefix(err, "on %s", name);
        free(name);
    }
    return ok;
}

static bool score_call(pass *p, im_entrant *entrant, size_t set)
{
    im_caller *caller = &entrant->caller;
    size_t call = p->first_call + set;
    im_tensors outputs = {0};
    im_error err = {0};
    bool called = im_caller_call(caller, set, &outputs, &err);
    const im_exchange exchange = {&caller->sets.sets[set], &outputs,
                                  im_dataset_examples_in(caller->data, call)};
    bool ok = called;
    for (size_t i = 0; ok && i < im_dataset_rows_in(p->data, call); i++) {
        ok = score_row(p, entrant, &exchange, call, i, &err) || withhold(entrant, err.message);
    }
    im_tensors_free(&outputs);
    if (!called && !is_interrupted(entrant)) {
        im_status status = caller->worker.status;
        im_caller_blame(caller, call, &err);
        im_case_fail(entrant->record, status ? status : IM_STATUS_FAILED, err.message);
    }
    return ok;
}

/* The reference goes first, and ends the stretch early if its readings are large. */
static void take_turn(pass *p, im_entrant *entrant)
{
    im_error err = {0};
    bool ok = bind_stretch(p, entrant, &err)
           || (!is_interrupted(entrant) && withhold(entrant, err.message));
    for (size_t set = 0; ok && set < p->call_count; set++) {
        ok = !is_interrupted(entrant) && score_call(p, entrant, set);
        if (entrant == p->entrants && p->expected_bytes > MOST_STRETCH_BYTES) {
            p->call_count = set + 1;
        }
    }
    entrant->left = !ok;
    if (ok) {
        im_worker_pause(entrant->caller.worker.worker);
    } else {
        im_throwaway_end(&entrant->caller.worker);
    }
}

static void score_neighbours(pass *p)
{
    im_pool *reference = &p->entrants->judge.pool;
    while (reference->count) {
        size_t size = im_pool_end(p->pooled, p->data->row_count, reference->width) - p->pooled;
        if (size > reference->count) {
            return;
        }
        size_t *nearest = p->count > 1 ? im_pool_nearest(reference, size) : NULL;
        for (im_entrant *e = p->entrants + 1; e < p->entrants + p->count; e++) {
            if (!e->left) {
                im_pool_score(&e->judge.pool, reference, nearest, size,
                              &e->judge.scores.tallies[IM_NEIGHBOUR_AGREEMENT]);
                im_pool_drop(&e->judge.pool, size);
            }
        }
        im_pool_drop(reference, size);
        p->pooled += size;
        free(nearest);
    }
}

static bool has_purpose(const pass *p)
{
    bool any = p->count == 1 || p->entrants->judge.labels;
    for (size_t i = 1; i < p->count; i++) {
        any |= !p->entrants[i].left;
    }
    return any && !p->entrants->left;
}

static void run_stretch(pass *p)
{
    for (size_t i = 0; i < p->count && !p->entrants->left; i++) {
        if (!p->entrants[i].left) {
            take_turn(p, &p->entrants[i]);
        }
    }
    if (!p->entrants->left) {
        score_neighbours(p);
    }
    while (p->expected_count) {
        im_reading_free(&p->expected[--p->expected_count]);
    }
    p->expected_bytes = 0;
    im_input_sets_free(&p->inputs);
}

static void record_all(const pass *p)
{
    char *name = im_dataset_name(p->data);
    const im_scored scored = {.data = name,
                              .generated = p->data->generated,
                              .name_row = im_dataset_name_row,
                              .context = p->data};
    for (im_entrant *e = p->entrants; e < p->entrants + p->count; e++) {
        if (!e->left && p->entrants->left) {
            withhold(e, "the reference's was not");
        } else if (!e->left && p->first_call == p->data->call_count) {
            im_judge_record(&e->judge, &p->entrants->judge, scored, e->record);
        }
    }
    free(name);
}

void im_pass_run(im_entrant *entrants, size_t count, const im_group *group,
                 const im_progress *progress)
{
    pass p = {entrants, count, entrants->caller.data, .call_count = 1};
    while (p.first_call < p.data->call_count && has_purpose(&p)) {
        if (progress) {
            progress->update(progress->context, group,
                             (double)p.first_call / (double)p.data->call_count, "scoring outputs");
        }
        run_stretch(&p);
        p.first_call += p.call_count;
        p.call_count =
            IM_MIN(IM_MIN(2 * p.call_count, MOST_STRETCH_CALLS), p.data->call_count - p.first_call);
    }
    if (!is_interrupted(entrants)) {
        record_all(&p);
    }
    free(p.expected);
}
