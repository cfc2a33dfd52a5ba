#include "workload/capacity/records.h"

#include "base/str.h"
#include "workload/capacity/layouts.h"

#include <math.h>
#include <stdio.h>

enum {
    WAITING,
    SERVICE,
};

static void add_sample(im_series *series, double ns)
{
    *IM_PUSH(series->samples_ns, series->sample_count) = ns;
}

static void add_repeat(const struct im_part *part, im_case *record)
{
    const im_trial *trial = &part->trial;
    im_repeat *repeat = im_case_add_repeat(record);
    repeat->whole = part->loading;
    repeat->peak_bytes = part->peak_bytes;
    repeat->cpu_ns = NAN;
    if (record->stage_count) {
        repeat->stages[WAITING] =
            (im_series){.import_ns = NAN, .load_ns = NAN, .first_call_ns = NAN};
        repeat->stages[SERVICE] = part->loading;
    }
    for (size_t i = 0; i < trial->response.count; i++) {
        add_sample(&repeat->whole, trial->response.items[i]);
        if (record->stage_count) {
            add_sample(&repeat->stages[WAITING],
                       trial->response.items[i] - trial->service.items[i]);
            add_sample(&repeat->stages[SERVICE], trial->service.items[i]);
        }
    }
    if (trial->response.count) {
        *IM_PUSH(repeat->slices, repeat->slice_count) =
            (im_slice){.sample_count = trial->response.count};
    }
}

/* Over the requests that found an instance free, and so waited only for it to start. */
static void add_dispatch(const im_trial *trial, im_case *record)
{
    im_times delays = {0};
    for (size_t i = 0; i < trial->late.count; i++) {
        double waiting_ns = trial->response.items[i] - trial->service.items[i];
        if ((float)waiting_ns == (float)trial->late.items[i]) {
            *IM_PUSH(delays.items, delays.count) = waiting_ns;
        }
    }
    json_t *dispatch = im_json_child_object(record->details, "dispatch_ms");
    im_json_set_number(dispatch, "p50", im_times_percentile(delays, 0.5) / 1e6);
    im_json_set_number(dispatch, "p99", im_times_percentile(delays, 0.99) / 1e6);
    free(delays.items);
}

static void warn_of_part(const im_study *study, const im_load *load, im_case *record)
{
    size_t used = load->parts * load->count;
    if (used < study->arrivals->count) {
        im_case_warn(record, "arrivals_cut",
                     "only the first %zu of the file's %zu requests were offered; raise --time, or "
                     "cut the file to its busiest part",
                     used, study->arrivals->count);
    }
}

void im_record_attempt(const im_study *study, const im_attempt *attempt, im_case *record)
{
    if (attempt->load.rate > 0) {
        im_case_add_stage(record, "waiting");
        im_case_add_stage(record, "service");
        add_dispatch(&attempt->all, record);
        warn_of_part(study, &attempt->load, record);
    }
    for (size_t i = 0; i < attempt->part_count; i++) {
        add_repeat(&attempt->parts[i], record);
    }
    im_json_set_int(record->details, "requests", (int64_t)attempt->all.served);
}

static json_t *setting_to_json(const im_setting *setting)
{
    return json_pack("{sI sI sI ss}", "instances", (json_int_t)setting->layout.instances, "threads",
                     (json_int_t)setting->layout.threads, "batch_size",
                     (json_int_t)setting->batch_size, "instances_as",
                     setting->layout.shared ? "threads" : "processes");
}

static void add_advice(const im_contender *contender, const im_setting *setting, bool pinned,
                       im_case *record)
{
    const im_job *job = contender->batches->job;
    const im_runtime *runtime = job->stages[job->main_stage].runtime;
    const im_layout layout = setting->layout;
    char count[24];
    snprintf(count, sizeof count, "%zu", layout.threads);
    char *threads = runtime->spell ? runtime->spell("threads", count)
                                   : im_str_format("%s thread%s for a call", count,
                                                   layout.threads == 1 ? "" : "s");
    im_buffer out = {0};
    if (layout.instances == 1) {
        im_buffer_puts(&out, "one process that calls the model from one thread");
    } else if (layout.shared) {
        im_buffer_printf(&out,
                         "one process with one session, which %zu threads call from one queue",
                         layout.instances);
    } else {
        im_buffer_printf(&out, "%zu processes that serve one queue%s", layout.instances,
                         pinned ? ", each pinned to cores of its own" : "");
    }
    if (!runtime->sets_own_threads) {
        im_buffer_printf(&out, "; %s", threads);
    }
    if (setting->batch_size == 1) {
        im_buffer_puts(&out, "; no batching");
    } else if (setting->batch_wait_ns) {
        im_buffer_printf(&out, "; batch up to %zu requests, waiting at most %s",
                         setting->batch_size, im_units_time((double)setting->batch_wait_ns).text);
    } else {
        im_buffer_printf(&out, "; batch whatever is queued, up to %zu", setting->batch_size);
    }
    im_json_set_text(record->details, "advice", out.data);
    im_buffer_free(&out);
    free(threads);
}

void im_record_setting(const im_study *study, const im_contender *contender,
                       const im_setting *setting, im_case *record)
{
    size_t busy = setting->layout.instances * setting->layout.threads;
    json_object_update_new(record->params, setting_to_json(setting));
    add_advice(contender, setting, busy <= study->cores->count, record);
    if (study->batch_wait_ns && setting->batch_size == 1) {
        im_case_warn(record, "batch_wait_unused",
                     "--batch-wait has no effect at batch 1; give a larger --batch-size");
    }
    if (busy > study->cores->usable && im_case_is_on_cpu(record)) {
        im_case_warn(
            record, "too_many_threads",
            "%s share %zu physical core%s (by affinity and CPU quota); unless calls mostly "
            "wait, use fewer",
            im_layout_words(setting->layout).text, study->cores->usable,
            study->cores->usable == 1 ? "" : "s");
    }
}

/* [requests a second, milliseconds] of the goal's first statistic. */
static json_t *curve_of(const im_study *study, const im_setting *setting, im_load load)
{
    static const double busy[] = {0.05, 0.2, 0.35, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.98};
    const im_bound bound = study->goal.count ? study->goal.bounds[0] : (im_bound){IM_P99, 0};
    json_t *curve = json_array();
    for (size_t i = 0; i < IM_COUNT(busy); i++) {
        load.rate = busy[i] * im_setting_saturation(setting);
        im_times responses = im_forecast(setting, &load);
        json_array_append_new(
            curve, json_pack("[f f]", load.rate, im_bound_value(bound, responses) / 1e6));
        free(responses.items);
    }
    return curve;
}

void im_record_survey(const im_study *study, const im_contender *contender, im_case *record)
{
    im_load long_run = im_study_long_run(study);
    json_t *all = im_json_child_array(record->details, "settings");
    for (size_t i = 0; i < contender->setting_count && !im_limits_interrupted(study->limits); i++) {
        const im_setting *setting = &contender->settings[i];
        json_t *json = setting_to_json(setting);
        im_json_set_number(json, "call_ms",
                           im_times_percentile(setting->calls[setting->size_count - 1], 0.5) / 1e6);
        im_json_set_number(json, "peak_mb", setting->peak_bytes / 0x1p20);
        im_json_set_number(json, "predicted_per_second", setting->predicted);
        im_json_set_number(json, "tried_per_second", setting->tried);
        json_object_set_new(json, "predicted_curve", curve_of(study, setting, long_run));
        json_array_append_new(all, json);
    }
    free(long_run.gaps);
    if (contender->dropped && contender->status == IM_STATUS_OK) {
        im_case_warn(record, "setting_dropped", "%zu could not run, the first being %s",
                     json_array_size(contender->dropped),
                     json_string_value(json_array_get(contender->dropped, 0)));
    }
}

bool im_record_failure(const im_contender *contender, const im_attempt *attempt, im_case *record)
{
    if (contender->status != IM_STATUS_OK) {
        im_case_fail(record, contender->status, contender->error.message);
    } else if (!attempt || !attempt->part_count) {
        im_case_fail(record, IM_STATUS_SKIPPED, "the run was interrupted before it was measured");
    }
    return record->status != IM_STATUS_OK;
}

bool im_record_lateness(const im_attempt *attempt, im_case *record)
{
    double added_ns = im_trial_spoilt_by_ns(&attempt->all);
    if (added_ns > 0) {
        char *message = im_str_format(
            "the figures are withheld, since the load generator fell behind: idle instances woke "
            "late, which added %s to the response times; close other programs, or use fewer "
            "--instances",
            im_units_time(added_ns).text);
        im_case_fail(record, IM_STATUS_FAILED, message);
        free(message);
    }
    return added_ns > 0;
}
