#include "report/flat/lengths.h"

#include "base/str.h"

static int64_t length_of(const im_group *group)
{
    return im_json_int(group->cases[0].params, "lengths", 0);
}

size_t im_lengths_settings(const im_result *result)
{
    size_t most = 0;
    for (size_t i = 0; i < result->group_count; i++) {
        size_t cases = 0;
        for (size_t j = 0; j <= i; j++) {
            const im_group *group = result->groups[j];
            cases += length_of(group) == length_of(result->groups[i]) ? group->case_count : 0;
        }
        most = IM_MAX(most, cases);
    }
    return most;
}

static json_t *latency_of(const im_summary *summary)
{
    json_t *json = json_object();
    im_json_set_number(json, "p50_ms", summary->p50_ns / 1e6);
    im_json_set_number(json, "p95_ms", summary->p95_ns / 1e6);
    im_json_set_number(json, "p99_ms", summary->p99_ns / 1e6);
    im_json_set_number(json, "mean_ms", summary->mean_ns / 1e6);
    return json;
}

static json_t *mix_of(const im_case *record)
{
    const json_t *lengths = json_object_get(record->details, "token_lengths");
    json_t *json = latency_of(&record->summary);
    im_json_set_int(json, "samples", (int64_t)record->summary.sample_count);
    im_json_set_int(json, "token_length_p50", (int64_t)im_json_number(lengths, "p50", 0));
    im_json_set_int(json, "token_length_p95", (int64_t)im_json_number(lengths, "p95", 0));
    return json;
}

json_t *im_flat_lengths(const im_result *result)
{
    json_t *json = NULL;
    for (size_t i = 0; i < result->group_count; i++) {
        const im_case *record = im_group_reference(result->groups[i]);
        if (record && !length_of(result->groups[i])) {
            json_decref(json);
            return mix_of(record);
        }
        if (record) {
            char *key = im_str_format("%lld", (long long)length_of(result->groups[i]));
            json = json ? json : json_object();
            json_object_set_new(json, key, latency_of(&record->summary));
            free(key);
        }
    }
    return json;
}
