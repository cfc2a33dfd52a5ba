#include "workload/tokenizer/group.h"

#include "analysis/figures.h"
#include "analysis/pairing.h"
#include "base/sha256.h"
#include "base/str.h"
#include "measure/supervisor/worker.h"

#include <math.h>
#include <string.h>

typedef struct {
    im_implementations *ways; /* one for each case */
    im_input_sets text;
    size_t bytes;
    im_tensors *ids; /* for each case, from its first call until they are compared */
} text_group;

static const im_tensor *ids_of(const im_tensors *outputs)
{
    return outputs->items;
}

static size_t id_count(const im_tensor *ids)
{
    return ids->bytes / sizeof(uint32_t);
}

static im_sha256 hash_of(const im_tensor *ids)
{
    return im_sha256_bytes((im_bytes){ids->data, ids->bytes});
}

static bool fetch_ids(im_worker *worker, im_tensors *outputs, im_error *err)
{
    return im_worker_outputs(worker, 0, outputs, err)
        && ((outputs->count == 1 && ids_of(outputs)->dtype == IM_UINT32)
            || im_fail(err, "what it gave is not a list of ids"));
}

static void add_id(im_buffer *out, const im_tensor *ids, size_t place)
{
    if (place < id_count(ids)) {
        im_buffer_printf(out, "%u", ((const uint32_t *)ids->data)[place]);
    } else {
        im_buffer_puts(out, "nothing");
    }
}

static void condemn(im_case *record, const im_tensor *ids, const char *judge,
                    const im_tensor *right)
{
    const uint32_t *own = ids->data;
    const uint32_t *expected = right->data;
    size_t place = 0;
    while (place < IM_MIN(id_count(ids), id_count(right)) && own[place] == expected[place]) {
        place++;
    }
    im_buffer message = {0};
    im_buffer_printf(&message, "its ids first differ from those of %s at index %zu: ", judge,
                     place);
    add_id(&message, ids, place);
    im_buffer_puts(&message, " instead of ");
    add_id(&message, right, place);
    im_buffer_printf(&message, " (%zu ids against %zu)", id_count(ids), id_count(right));
    im_case_fail(record, IM_STATUS_WRONG, message.data);
    im_buffer_free(&message);
}

/* A user's tokenizer may say which vocabulary it implements. */
static bool learn_vocabulary(im_implementation *way, const im_case *record, im_error *err)
{
    const char *claimed = im_json_text(record->details, "vocabulary", NULL);
    if (way->vocabulary || !claimed) {
        return true;
    }
    im_implementation named = {.library = IM_LIBRARY_NATIVE, .target = claimed};
    bool ok = im_implementation_locate(&named, err) || im_error_context(err, "its vocabulary");
    way->vocabulary = im_str_copy(named.vocabulary);
    im_implementation_free(&named);
    return ok;
}

static void judge_ids(im_case *record, const im_tensor *ids, const char *judge,
                      const im_tensor *right)
{
    im_json_set_text(record->details, "ids_checked_against", judge);
    if (ids->bytes != right->bytes
        || (ids->bytes && memcmp(ids->data, right->data, ids->bytes) != 0)) {
        condemn(record, ids, judge, right);
    }
}

/* Of the cases with ids that share this one's vocabulary, the first with the most authority. */
static size_t judge_of(const text_group *g, size_t index)
{
    const im_implementation *ways = g->ways->items;
    size_t judge = index;
    for (size_t i = 0; i < g->ways->count; i++) {
        int lead =
            im_implementation_authority(&ways[i]) - im_implementation_authority(&ways[judge]);
        if (g->ids[i].count && im_str_equal(ways[i].vocabulary, ways[index].vocabulary)
            && (lead > 0 || (lead == 0 && i < judge))) {
            judge = i;
        }
    }
    return judge;
}

/* Does nothing until every case has given its ids or failed, so that their order does not matter.
 */
static void compare_ids(im_experiment *experiment)
{
    text_group *g = experiment->context;
    im_case *cases = experiment->group->cases;
    for (size_t i = 0; i < g->ways->count; i++) {
        if (cases[i].status == IM_STATUS_OK && !g->ids[i].count) {
            return;
        }
    }
    for (size_t i = 0; i < g->ways->count; i++) {
        size_t judge = g->ids[i].count ? judge_of(g, i) : i;
        if (judge != i) {
            judge_ids(&cases[i], ids_of(&g->ids[i]), g->ways->items[judge].name,
                      ids_of(&g->ids[judge]));
        }
    }
    for (size_t i = 0; i < g->ways->count; i++) {
        im_tensors_free(&g->ids[i]);
    }
}

static bool check_unchanged(im_case *record, const im_tensor *ids, const char *when, im_error *err)
{
    if (im_str_equal(hash_of(ids).hex, im_json_text(record->details, "ids_sha256", NULL))) {
        return true;
    }
    im_error_write(err, "it gave other ids for the same text %s; turn off any sampling", when);
    im_case_fail(record, IM_STATUS_WRONG, err->message);
    return false;
}

/* Keeps one value of the reply, unless `key` is NULL. */
static bool ask(im_worker *worker, const char *op, const char *key, json_t **value, im_error *err)
{
    json_t *request = json_pack("{ss}", "op", op);
    json_t *reply = NULL;
    bool ok = im_worker_control(worker, 0, request, &reply, err);
    if (key) {
        *value = json_incref(json_object_get(reply, key));
    }
    json_decref(reply);
    json_decref(request);
    return ok;
}

static bool check(im_experiment *experiment, size_t index, im_worker *worker, im_error *err)
{
    text_group *g = experiment->context;
    im_case *record = &experiment->group->cases[index];
    im_tensors outputs = {0};
    bool ok = fetch_ids(worker, &outputs, err);
    if (ok && record->repeat_count > 1) {
        ok = check_unchanged(record, ids_of(&outputs), "in a fresh process", err);
    } else if (ok) {
        im_json_set_text(record->details, "ids_sha256", hash_of(ids_of(&outputs)).hex);
        im_json_set_int(record->details, "tokens_produced", (int64_t)id_count(ids_of(&outputs)));
        json_t *type = NULL;
        ok = ask(worker, "result", "result_type", &type, err)
          && learn_vocabulary(&g->ways->items[index], record, err);
        json_object_set_new(record->details, "result_type", type);
        g->ids[index] = outputs;
        outputs = (im_tensors){0};
        compare_ids(experiment);
    }
    im_tensors_free(&outputs);
    return ok && record->status == IM_STATUS_OK;
}

/* The second load comes last, so that it touches neither the first pass nor the replays. */
static bool finish(im_experiment *experiment, size_t index, im_worker *worker, im_error *err)
{
    im_case *record = &experiment->group->cases[index];
    im_tensors outputs = {0};
    json_t *load_ns = NULL;
    compare_ids(experiment); /* in case the last to start never came to its check */
    bool ok = fetch_ids(worker, &outputs, err)
           && check_unchanged(record, ids_of(&outputs), "when it was replayed", err)
           && ask(worker, "unload", NULL, NULL, err)
           && ask(worker, "load", "elapsed_ns", &load_ns, err);
    json_array_append_new(im_json_child_array(record->details, "warm_loads_ms"),
                          im_json_from_number(ok ? json_number_value(load_ns) / 1e6 : NAN));
    json_decref(load_ns);
    im_tensors_free(&outputs);
    return ok;
}

/* The group's reference may have another vocabulary, so each case is also set beside its judge. */
static void relate(im_experiment *experiment, size_t index)
{
    const im_implementation *ways = ((const text_group *)experiment->context)->ways->items;
    im_group *group = experiment->group;
    im_case *record = &group->cases[index];
    const char *judge = im_json_text(record->details, "ids_checked_against", NULL);
    for (size_t i = 0; i < group->case_count; i++) {
        const im_case *other = &group->cases[i];
        if (i == index || other->status != IM_STATUS_OK
            || !im_str_equal(ways[i].vocabulary, ways[index].vocabulary)) {
            continue;
        }
        if (other == im_group_reference(group)) {
            record->outputs = (im_agreement){
                .compared = true,
                .agree = true,
                .cosine = 1,
                .sets = 1,
                .elements = (size_t)im_json_int(record->details, "tokens_produced", 0)};
        }
        if (im_str_equal(ways[i].name, judge)) {
            im_ratio estimate = im_compare_cases(record, other, group).estimate;
            json_t *json = im_json_child_object(record->details, "against_same_vocabulary");
            im_json_set_number(json, "ratio", estimate.ratio);
            im_json_set_number(json, "low", estimate.low);
            im_json_set_number(json, "high", estimate.high);
        }
    }
}

const im_metric im_mb_per_second = {.key = "mb_per_second",
                                    .heading = "MB/s",
                                    .unit = &im_unit_mb_per_second,
                                    .better = IM_HIGHER_IS_BETTER,
                                    .form = IM_RATE,
                                    .statistic = IM_MEAN,
                                    .alias = "mb_per_sec"};
const im_metric im_first_pass_mb_per_second = {.key = "first_pass_mb_per_second",
                                               .heading = "first pass MB/s",
                                               .unit = &im_unit_mb_per_second,
                                               .better = IM_HIGHER_IS_BETTER,
                                               .form = IM_RATE,
                                               .statistic = IM_FIRST_CALL,
                                               .alias = "first_pass_mb_per_sec"};
const im_metric im_tokens_per_second = {.key = "tokens_per_second",
                                        .heading = "tokens/s",
                                        .unit = &im_unit_per_second,
                                        .better = IM_HIGHER_IS_BETTER,
                                        .form = IM_RATE,
                                        .statistic = IM_MEAN,
                                        .alias = "tokens_per_sec"};

static void conclude(im_experiment *experiment)
{
    const text_group *g = experiment->context;
    for (size_t i = 0; i < experiment->group->case_count; i++) {
        im_case *record = &experiment->group->cases[i];
        /* Wrong ids have no rate. */
        double texts = record->status == IM_STATUS_OK ? 1 : NAN;
        double megabytes = texts * (double)g->bytes / (1 << 20);
        im_figure_derive(record, &im_examples_per_second, texts);
        im_figure_derive(record, &im_mb_per_second, megabytes);
        im_figure_derive(record, &im_first_pass_mb_per_second, megabytes);
        im_figure_derive(record, &im_tokens_per_second,
                         texts * im_json_number(record->details, "tokens_produced", NAN));
        if (record->status == IM_STATUS_OK) {
            relate(experiment, i);
        }
    }
}

static void release(im_experiment *experiment)
{
    text_group *g = experiment->context;
    for (size_t i = 0; i < g->ways->count; i++) {
        im_tensors_free(&g->ids[i]);
    }
    free(g->ids);
    im_input_sets_free(&g->text);
    free(g);
}

static const im_hooks hooks = {
    .check = check, .finish = finish, .conclude = conclude, .release = release};

static bool add_case(im_experiment *experiment, const im_implementation *way, im_suite_text text,
                     const json_t *params, im_error *err)
{
    text_group *g = experiment->context;
    im_case *record = NULL;
    char *name = im_str_format("%s %s", way->name, experiment->group->label);
    im_job *job = im_experiment_add_case(experiment, name, "tokenizer", params, &record);
    free(name);
    im_case_identify(record, experiment->group, way->name, way->name, NULL);
    im_json_set_text(record->params, "implementation", way->name);
    im_json_set_text(record->params, "text", text.name);
    json_object_update_new(record->details,
                           json_pack("{sI sb sn sn sn}", "bytes_processed", (json_int_t)g->bytes,
                                     "repeated", text.repeated, "tokens_produced", "ids_sha256",
                                     "ids_checked_against"));
    if (way->status != IM_STATUS_OK) {
        im_case_fail(record, way->status, way->reason);
        return true;
    }
    if (text.guess) {
        im_case_warn(record, "text_encoding", "%s %s; save it as UTF-8", text.name, text.guess);
    }
    bool ok = im_implementation_add_stage(way, params, NULL, job, err);
    job->stages[0].inputs = &g->text;
    return ok;
}

bool im_tokenizer_add_group(im_implementations *ways, im_suite_text text, const json_t *params,
                            im_plan *plan, im_error *err)
{
    text_group *g = im_alloc(1, sizeof *g);
    *g = (text_group){
        .ways = ways, .bytes = text.content.size, .ids = im_alloc(ways->count, sizeof *g->ids)};
    char *label = im_str_format("%s%s", text.name, text.repeated ? " (repeated)" : "");
    im_experiment *experiment = im_plan_add_experiment(plan, label, &hooks, g);
    free(label);
    *IM_PUSH(experiment->group->axes.items, experiment->group->axes.count) =
        (im_coordinate){im_str_copy("text"), im_str_copy(text.name), NAN};
    bool ok = im_text_sets_add(&g->text, text.content, 0, err);
    for (size_t i = 0; ok && i < ways->count; i++) {
        ok = add_case(experiment, &ways->items[i], text, params, err);
    }
    return ok;
}
