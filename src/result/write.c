#include "result/write.h"

#include "base/jsonprint.h"

static void set_ms(json_t *object, const char *key, double ns)
{
    im_json_set_number(object, key, ns / 1e6);
}

json_t *im_latency_to_json(const im_summary *summary)
{
    if (summary->sample_count == 0) {
        return json_null();
    }
    json_t *latency = json_object();
    set_ms(latency, "mean", summary->mean_ns);
    set_ms(latency, "p50", summary->p50_ns);
    set_ms(latency, "p90", summary->p90_ns);
    set_ms(latency, "p95", summary->p95_ns);
    set_ms(latency, "p99", summary->p99_ns);
    set_ms(latency, "min", summary->min_ns);
    set_ms(latency, "max", summary->max_ns);
    return latency;
}

static json_t *waiting_to_json(const im_waiting_summary *waiting)
{
    json_t *json = json_object();
    set_ms(json, "mean", waiting->mean_ns);
    set_ms(json, "p50", waiting->p50_ns);
    set_ms(json, "p90", waiting->p90_ns);
    set_ms(json, "p95", waiting->p95_ns);
    set_ms(json, "p99", waiting->p99_ns);
    return json;
}

static void add_summary(json_t *json, const im_summary *summary)
{
    set_ms(json, "import_ms", summary->import_ns);
    set_ms(json, "load_ms", summary->load_ns);
    set_ms(json, "cold_first_inference_ms", summary->first_call_ns);
    json_object_set_new(json, "warm_latency_ms", im_latency_to_json(summary));
    json_t *weak = im_json_child_array(json, "weak_percentiles");
    for (im_statistic i = 0; summary->sample_count && i < IM_STATISTIC_COUNT; i++) {
        if (!im_summary_supports(summary, im_statistic_share(i))) {
            json_array_append_new(weak, json_string(im_statistics[i].key));
        }
    }
}

/* Appends one repeat to the "repeats" and "samples_ns" of a case or a stage. */
static json_t *add_series(json_t *json, const im_series *series)
{
    json_t *repeat = json_pack("{so so so}", "import_ns", im_json_from_exact(series->import_ns),
                               "load_ns", im_json_from_exact(series->load_ns), "first_call_ns",
                               im_json_from_exact(series->first_call_ns));
    json_t *samples = json_array();
    for (size_t i = 0; i < series->sample_count; i++) {
        json_array_append_new(samples, im_json_from_exact(series->samples_ns[i]));
    }
    json_array_append_new(im_json_child_array(json, "repeats"), repeat);
    json_array_append_new(im_json_child_array(json, "samples_ns"), samples);
    return repeat;
}

static void add_repeat(json_t *json, const im_repeat *repeat)
{
    json_t *entry = add_series(json, &repeat->whole);
    json_object_set_new(entry, "cpu_ns", im_json_from_exact(repeat->cpu_ns));
    im_json_set_int(entry, "peak_bytes", (int64_t)repeat->peak_bytes);
    im_json_set_int(entry, "warmup_calls", (int64_t)repeat->warmup_calls);
    json_object_set_new(entry, "unsettled", json_boolean(repeat->unsettled));
    json_object_set_new(entry, "denormals", json_boolean(repeat->denormals));
    json_t *rounds = im_json_child_array(entry, "slice_rounds");
    json_t *sizes = im_json_child_array(entry, "slice_samples");
    json_t *crowding = im_json_child_array(entry, "slice_crowding");
    for (size_t i = 0; i < repeat->slice_count; i++) {
        json_array_append_new(rounds, json_integer((json_int_t)repeat->slices[i].round));
        json_array_append_new(sizes, json_integer((json_int_t)repeat->slices[i].sample_count));
        json_array_append_new(crowding, im_json_from_exact(repeat->slices[i].crowding));
    }
    json_t *waits = im_json_child_array(entry, "waits");
    for (size_t i = 0; i < repeat->wait_count; i++) {
        json_array_append_new(waits, json_pack("[I o]", (json_int_t)repeat->waits[i].sample,
                                               im_json_from_exact(repeat->waits[i].ns)));
    }
    json_t *yardstick = im_json_child_array(entry, "yardstick_ns");
    for (size_t i = 0; i < repeat->yardstick_count; i++) {
        json_array_append_new(yardstick, im_json_from_exact(repeat->yardstick_ns[i]));
    }
}

static json_t *stage_to_json(const im_case *record, size_t index)
{
    const im_stage *stage = &record->stages[index];
    json_t *json = json_pack("{so}", "name", im_json_from_text(stage->name));
    json_object_update_missing(json, stage->details);
    add_summary(json, &stage->summary);
    for (size_t i = 0; i < record->repeat_count; i++) {
        add_series(json, &record->repeats[i].stages[index]);
    }
    return json;
}

static json_t *figures_to_json(const im_case *record)
{
    json_t *json = json_object();
    for (size_t i = 0; i < record->figure_count; i++) {
        const im_figure *figure = &record->figures[i];
        json_t *entry = im_json_child_object(json, figure->metric->key);
        im_json_set_number(entry, "value", figure->value);
        im_json_set_number(entry, "low", figure->low);
        im_json_set_number(entry, "high", figure->high);
        im_json_set_text(entry, "unit", figure->metric->unit->name);
    }
    return json;
}

static void add_repeats(json_t *json, const im_case *record)
{
    im_json_child_array(json, "repeats");
    im_json_child_array(json, "samples_ns");
    for (size_t i = 0; i < record->repeat_count; i++) {
        add_repeat(json, &record->repeats[i]);
    }
}

static void add_phases(json_t *json, const im_case *record)
{
    for (const im_case *phase = record->phases; phase < record->phases + record->phase_count;
         phase++) {
        json_t *entry = json_pack("{so so}", "name", im_json_from_text(phase->name),
                                  "warm_latency_ms", im_latency_to_json(&phase->summary));
        add_repeats(entry, phase);
        json_array_append_new(im_json_child_array(json, "phases"), entry);
    }
}

static json_t *case_to_json(const im_case *record, size_t group)
{
    json_t *json =
        json_pack("{so so sI sO ss so sO}", "name", im_json_from_text(record->name), "kind",
                  im_json_from_text(record->kind), "group", (json_int_t)group, "params",
                  record->params, "status", im_status_name(record->status), "error",
                  im_json_from_text(record->error), "warnings", record->warnings);
    im_json_set_text(json, "id", record->id);
    im_json_set_text(json, "subject", record->subject);
    json_object_set_new(json, "axes", im_axes_to_json(&record->axes));
    json_object_set_new(json, "figures", figures_to_json(record));
    im_json_set_number(json, "other_load", record->other_load);
    json_object_update_missing(json, record->details);
    /* The keys that readers count on are there however early a case failed. */
    json_object_update_missing_new(
        json, json_pack("{sn sn s[] sn}", "artifact", "runtime", "inputs", "examples_per_second"));
    add_summary(json, &record->summary);
    json_object_set_new(json, "waiting_ms", waiting_to_json(&record->waiting));
    im_json_set_number(json, "peak_rss_mb", record->peak_bytes / (1 << 20));
    set_ms(json, "cpu_ms_per_call", record->cpu_ns_per_call);
    im_json_set_int(json, "calls_per_sample", (int64_t)record->calls_per_sample);
    im_json_set_int(json, "input_sets", (int64_t)record->input_set_count);
    json_t *stages = im_json_child_array(json, "stages");
    for (size_t i = 0; i < record->stage_count; i++) {
        json_array_append_new(stages, stage_to_json(record, i));
    }
    add_repeats(json, record);
    add_phases(json, record);
    return json;
}

static void add_estimate(json_t *json, im_ratio estimate, const char *verdict)
{
    im_json_set_number(json, "ratio", estimate.ratio);
    im_json_set_number(json, "low", estimate.low);
    im_json_set_number(json, "high", estimate.high);
    im_json_set_text(json, "verdict", verdict);
}

static json_t *agreement_to_json(const im_agreement *agreement)
{
    if (!agreement->compared && !agreement->sets) {
        return json_null();
    }
    json_t *json = json_pack("{so so so}", "max_abs", im_json_from_number(agreement->max_abs),
                             "cosine", im_json_from_number(agreement->cosine), "agree",
                             agreement->compared ? json_boolean(agreement->agree) : json_null());
    if (agreement->sets) {
        im_json_set_int(json, "sets", (int64_t)agreement->sets);
        im_json_set_int(json, "elements", (int64_t)agreement->elements);
    }
    return json;
}

static json_t *comparison_to_json(const im_case *record, const im_case *reference)
{
    const im_comparison *comparison = &record->comparison;
    json_t *json = json_object();
    im_json_set_text(json, "case", record->name);
    im_json_set_text(json, "reference", reference->name);
    add_estimate(json, comparison->estimate, im_verdict_name(comparison->verdict));
    im_json_set_int(json, "repeats", (int64_t)comparison->repeat_count);
    json_object_set_new(json, "outputs", agreement_to_json(&record->outputs));
    json_t *figures = im_json_child_object(json, "figures");
    for (size_t i = 0; i < record->figure_count; i++) {
        const im_figure *figure = &record->figures[i];
        if (figure->change.made) {
            add_estimate(im_json_child_object(figures, figure->metric->key),
                         figure->change.estimate, im_figure_verdict_name(figure->change.verdict));
        }
    }
    return json;
}

static json_t *group_to_json(const im_group *group, bool merged)
{
    json_t *json = json_object();
    im_json_set_text(json, "label", group->label);
    json_object_set_new(json, "axes", im_axes_to_json(&group->axes));
    im_json_set_text(json, "relation", im_relation_name(group->relation));
    if (group->relation == IM_PARTS || group->relation == IM_SEARCH) {
        json_object_set_new(json, im_relation_name(group->relation), json_true());
    }
    if (merged) {
        im_json_set_int(json, "source", (int64_t)group->source);
    }
    const im_case *reference = im_group_reference(group);
    const im_figure *leading = reference ? im_case_leading(reference, group) : NULL;
    im_json_set_text(json, "compared_by",
                     leading ? leading->metric->key : im_statistics[im_group_statistic(group)].key);
    json_object_set_new(json, "pooled", json_boolean(!group->unpooled));
    im_json_set_number(json, "threshold", group->threshold);
    im_json_set_number(json, "precision", group->precision);
    im_json_set_number(json, "t_level", group->level);
    json_object_set_new(json, "interval_ns", im_json_from_exact(group->interval_ns));
    im_json_set_text(json, "stopped_by", group->stopped_by);
    json_object_set_new(json, "elapsed_ns", im_json_from_exact(group->elapsed_ns));
    json_object_update_missing(json, group->details);
    return json;
}

void im_result_write(const im_result *result, im_buffer *out)
{
    json_t *json = json_pack("{ss sO? sO? sb s[] s[] s[]}", "schema", IM_RESULT_SCHEMA, "command",
                             result->command, "system", result->system, "interrupted",
                             result->interrupted, "comparisons", "groups", "cases");
    json_object_update_missing(json, result->details);
    for (size_t i = 0; i < result->group_count; i++) {
        const im_group *group = result->groups[i];
        json_array_append_new(json_object_get(json, "groups"),
                              group_to_json(group, json_object_get(result->details, "sources")));
        for (size_t j = 0; j < group->case_count; j++) {
            const im_case *record = &group->cases[j];
            json_array_append_new(json_object_get(json, "cases"), case_to_json(record, i));
            if (record->comparison.made) {
                json_array_append_new(json_object_get(json, "comparisons"),
                                      comparison_to_json(record, im_group_reference(group)));
            }
        }
    }
    im_json_print(out, json);
    json_decref(json);
}
