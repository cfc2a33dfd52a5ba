#include "workload/capacity/heat.h"

#include <math.h>
#include <string.h>

/* A request that has waited this long beyond what its queue should cost it ends the trial. */
static const double PATIENCE_NS = 1e9;
/* Before its last part, an attempt is given up only for a rate this far beyond saturation. */
static const double CLEAR_OVERLOAD = 1.1;

enum {
    /* Of a trial's requests, one in so many leads in. */
    LEAD_IN_SHARE = 10,
    MOST_RECORDED = IM_MOST_QUEUED - IM_MOST_QUEUED / LEAD_IN_SHARE,
    /* Over all the parts of a load. */
    MOST_REQUESTS = 1 << 22,
    WARMING_CALLS = 2,
};

bool im_serve_flat_out(im_crew *crew, const im_setting *setting, double ns, size_t calls,
                       im_trial *trial, im_error *err)
{
    size_t round = setting->layout.instances * setting->batch_size;
    im_queue *queue = im_crew_queue(crew);
    queue->count = IM_MOST_QUEUED;
    queue->batch_size = setting->batch_size;
    queue->flat_out_ns = (int64_t)fmax(ns, 1);
    queue->least = round * calls;
    bool ok = im_crew_serve(crew, ns, err);
    if (ok && trial) {
        *trial = im_trial_read(queue, 0);
    }
    return ok;
}

bool im_heat_open(const im_study *study, const im_contender *contender, im_layout layout,
                  im_crew **crew, im_error *err)
{
    return im_crew_open(contender->batches->job, layout, study->cores, study->limits, crew, err);
}

void im_heat_fail(const im_study *study, im_contender *contender, im_status status,
                  const im_error *err)
{
    if (!im_limits_interrupted(study->limits)) {
        contender->status = status;
        contender->error = *err;
    }
}

/* A file that is short enough is replayed whole in each part, from an empty queue. */
static bool is_replay(const im_study *study, const im_load *load)
{
    return load->count == study->arrivals->count && !load->lead_in;
}

void im_attempt_plan(const im_study *study, im_attempt *attempt, double rate, size_t parts,
                     double part_ns, size_t least)
{
    double longest_gap_ns = attempt->load.longest_gap_ns;
    double gap_ns = fmin(1e9 / rate, longest_gap_ns > 0 ? longest_gap_ns : INFINITY);
    double wanted = study->method->iterations
                      ? (double)study->method->iterations
                      : fmax(part_ns / gap_ns, ceil((double)IM_MAX(least, 1) / (double)parts));
    size_t most = IM_MIN(MOST_RECORDED, MOST_REQUESTS / parts);
    size_t recorded = (size_t)fmin(wanted, (double)most);
    size_t in_file = study->arrivals->count;
    free(attempt->load.gaps);
    if (rate == 0) {
        attempt->load = (im_load){.parts = parts, .count = recorded};
        attempt->flat_out_ns = study->method->iterations ? 0 : part_ns;
        return;
    }
    /* Only a search cuts gaps, and it asks for a rate that could be kept up for ever. */
    bool replayed = in_file && longest_gap_ns == 0 && in_file <= IM_MIN(recorded * parts, most);
    attempt->load = replayed
                      ? im_load_draw(study->arrivals, 0, parts, in_file, 0)
                      : im_load_draw(study->arrivals, 0, parts, recorded, recorded / LEAD_IN_SHARE);
    attempt->load.rate = rate;
    attempt->load.longest_gap_ns = longest_gap_ns;
}

/* Runtimes prepare for each shape as they meet it. */
static bool warm_up(im_crew *crew, const im_contender *contender, const im_attempt *attempt,
                    im_error *err)
{
    im_setting each = *attempt->setting;
    size_t last = each.size_count - 1;
    bool ok = true;
    for (size_t i = attempt->load.rate > 0 ? 0 : last; ok && i <= last; i++) {
        each.batch_size = each.sizes[i];
        ok = im_serve_flat_out(crew, &each, i == last ? contender->warm_ns : 0, WARMING_CALLS, NULL,
                               err);
    }
    return ok;
}

static int64_t patience_ns(const im_setting *setting, const im_load *load, bool finite)
{
    double usual_ns = im_times_percentile(setting->calls[setting->size_count - 1], 1)
                    + (double)setting->batch_wait_ns;
    if (finite || load->rate < im_setting_saturation(setting)) {
        im_times responses = im_forecast(setting, load);
        double worst_ns = im_times_percentile(responses, 1);
        free(responses.items);
        /* A burst that outlasts the whole file is an overload too. */
        bool passes = !finite || worst_ns < 1e9 * (double)load->count / load->rate;
        usual_ns = passes ? fmax(usual_ns, worst_ns) : usual_ns;
    }
    return (int64_t)(PATIENCE_NS + 3 * usual_ns);
}

static bool serve_load(const im_study *study, im_crew *crew, const im_attempt *attempt,
                       im_trial *trial, im_error *err)
{
    const im_setting *setting = attempt->setting;
    const im_load load = im_load_part(&attempt->load, attempt->part_count);
    im_queue *queue = im_crew_queue(crew);
    queue->count = load.count;
    queue->batch_size = setting->batch_size;
    queue->batch_wait_ns = setting->batch_wait_ns;
    queue->patience_ns = patience_ns(setting, &load, is_replay(study, &load));
    queue->flat_out_ns = 0;
    double cut_ns = im_load_write(&load, 0, queue);
    double last_due_ns = (double)queue->requests[load.count - 1].due_ns;
    if (!im_crew_serve(crew, last_due_ns + (double)queue->patience_ns, err)) {
        return false;
    }
    *trial = im_trial_read(queue, load.lead_in);
    trial->span_ns += cut_ns;
    return true;
}

static bool serve_part(const im_study *study, im_crew *crew, const im_attempt *attempt,
                       im_trial *trial, im_error *err)
{
    const im_setting *setting = attempt->setting;
    size_t round = setting->layout.instances * setting->batch_size;
    /* Each crew goes on with the rows where the last left off. */
    im_crew_queue(crew)->first_row = (size_t)attempt->all.served;
    return attempt->load.rate > 0
             ? serve_load(study, crew, attempt, trial, err)
             : im_serve_flat_out(crew, setting, attempt->flat_out_ns,
                                 IM_MAX((attempt->load.count + round - 1) / round,
                                        attempt->flat_out_ns > 0 ? WARMING_CALLS : 1),
                                 trial, err);
}

static bool is_overloaded(const im_study *study, const im_attempt *attempt)
{
    const im_setting seen = im_setting_as_in(attempt->setting, &attempt->all);
    double allowance = attempt->part_count < attempt->load.parts ? CLEAR_OVERLOAD : 1;
    return attempt->all.overrun
        || (!is_replay(study, &attempt->load)
            && attempt->load.rate > allowance * im_setting_saturation(&seen));
}

/* Even if the requests of the parts to come took no time at all. */
static bool has_missed(const im_study *study, const im_attempt *attempt)
{
    const im_times *served = &attempt->all.response;
    size_t count = served->count * attempt->load.parts / attempt->part_count;
    im_times at_best = {im_alloc(count, sizeof(double)), count};
    memcpy(at_best.items, served->items, served->count * sizeof(double));
    bool missed = im_goal_strain(&study->goal, at_best) > 1;
    free(at_best.items);
    return missed;
}

static bool is_over(const im_study *study, const im_attempt *attempt)
{
    return attempt->overloaded
        || (attempt->ends_when_missed && attempt->all.response.count && has_missed(study, attempt));
}

static void run_part(const im_study *study, im_contender *contender, im_attempt *attempt)
{
    const im_setting *setting = attempt->setting;
    im_crew *crew = NULL;
    im_error err = {0};
    im_trial trial = {0};
    bool ok = im_heat_open(study, contender, setting->layout, &crew, &err)
           && im_crew_bind(crew, contender->batches, setting->size_count, &err)
           && warm_up(crew, contender, attempt, &err)
           && serve_part(study, crew, attempt, &trial, &err);
    if (ok) {
        *IM_PUSH(attempt->parts, attempt->part_count) =
            (struct im_part){trial, im_crew_loading(crew), im_crew_peak_bytes(crew)};
        im_trial_add(&attempt->all, &trial);
        attempt->overloaded = is_overloaded(study, attempt);
    }
    im_status status = im_crew_close(crew);
    if (!ok) {
        im_heat_fail(study, contender, status, &err);
    }
}

void im_heat_run(const im_study *study, const im_entry *entries, size_t count, const char *doing)
{
    for (size_t part = 0; count && part < entries->attempt->load.parts; part++) {
        for (size_t i = 0; i < count && !im_limits_interrupted(study->limits); i++) {
            const im_entry *entry = &entries[part % 2 ? count - 1 - i : i];
            if (entry->contender->status == IM_STATUS_OK && !is_over(study, entry->attempt)) {
                im_study_tell(study, doing);
                run_part(study, entry->contender, entry->attempt);
            }
        }
    }
}
