#include "measure/diagnosis/suspects.h"

#include "base/str.h"
#include "base/units.h"

#include <math.h>

/* About the frame of a live stream, and long enough for a core to fall asleep. */
static const double STREAM_INTERVAL_NS = 20e6;

typedef struct {
    im_suspects found;
    const json_t *params;
    const im_runtime *runtime;
} search;

/* Takes all but the cause. */
static void add(search *s, const char *cause, char *change, char *setting, json_t *params)
{
    *IM_PUSH(s->found.items, s->found.count) = (im_suspect){cause, change, setting, params, 0};
}

static void add_threads(search *s, long long usable)
{
    const long long counts[] = {1, usable / 2, usable};
    for (size_t i = 0; !s->runtime->sets_own_threads && i < IM_COUNT(counts); i++) {
        long long count = counts[i];
        if (count == im_json_int(s->params, "threads", 1) || (i && count <= 1)) {
            continue;
        }
        char *number = im_str_format("%lld", count);
        add(s, "threads", im_str_format("%s thread%s", number, count == 1 ? "" : "s"),
            s->runtime->spell ? s->runtime->spell("threads", number)
                              : im_str_format("OMP_NUM_THREADS=%s", number),
            json_pack("{sI}", "threads", (json_int_t)count));
        free(number);
    }
}

static void add_switch(search *s, const char *cause, const char *change, const char *key, bool on)
{
    const char *value = on ? "1" : "0";
    add(s, cause, im_str_copy(change),
        s->runtime->spell ? s->runtime->spell(key, value)
                          : im_str_format("--set %s=%s", key, value),
        json_pack("{s{ss}}", "set", key, value));
}

static bool is_set_to(const search *s, const char *key, const char *value)
{
    return im_str_equal(im_json_text(json_object_get(s->params, "set"), key, NULL), value);
}

/* Notes the size of each named dimension, or null where it has several. */
static void note_sizes(const im_port *port, const im_tensor *tensor, json_t *sizes)
{
    for (size_t axis = 0; axis < port->shape.rank; axis++) {
        const char *name = port->symbols[axis];
        if (name && tensor && tensor->shape.rank == port->shape.rank) {
            int64_t size = tensor->shape.dims[axis];
            bool steady = !json_object_get(sizes, name) || im_json_int(sizes, name, -1) == size;
            json_object_set_new(sizes, name, steady ? json_integer(size) : json_null());
        }
    }
}

static json_t *steady_sizes(const im_job_stage *stage)
{
    json_t *sizes = json_object();
    for (size_t i = 0; stage->inputs && stage->file && i < stage->file->signature.input_count;
         i++) {
        const im_port *port = &stage->file->signature.inputs[i];
        for (size_t set = 0; !im_job_is_wired(stage, port->name) && set < stage->inputs->count;
             set++) {
            note_sizes(port, im_tensors_find(&stage->inputs->sets[set], port->name), sizes);
        }
    }
    const char *name = NULL;
    json_t *size = NULL;
    void *next = NULL;
    json_object_foreach_safe (sizes, next, name, size) {
        if (json_is_null(size)) {
            json_object_del(sizes, name);
        }
    }
    return sizes;
}

static void add_pace(search *s, double call_ns, double interval_ns)
{
    if (interval_ns > 0) {
        add(s, "pace", im_str_copy("calls back to back"),
            im_str_copy("gather calls into bursts, or keep the core awake (performance governor)"),
            NULL);
    } else {
        double paced_ns = fmax(STREAM_INTERVAL_NS, 1e6 * ceil(2 * call_ns / 1e6));
        add(s, "pace", im_str_format("a call every %s", im_units_time(paced_ns).text),
            im_str_copy("if your calls come with pauses, measure with --interval"), NULL);
        s->found.items[s->found.count - 1].interval_ns = paced_ns;
    }
}

im_suspects im_suspects_of(const im_job *job, const im_case *record, double interval_ns,
                           size_t usable_cores)
{
    const im_job_stage *stage = &job->stages[job->main_stage];
    search s = {.params = json_object_get(stage->spec, "params"), .runtime = stage->runtime};
    const char *flush = s.runtime->flush_setting;
    const char *spin = s.runtime->spin_setting;
    add_threads(&s, (long long)usable_cores);
    if (flush && !is_set_to(&s, flush, "1")) {
        add_switch(&s, "denormals", "subnormals flushed to zero", flush, true);
    }
    if (spin && im_json_int(s.params, "threads", 1) != 1) {
        bool resting = is_set_to(&s, spin, "0");
        add_switch(&s, "spinning", resting ? "spinning threads" : "no spinning", spin, resting);
    }
    if (s.runtime->add_suspects) {
        json_t *sizes = steady_sizes(stage);
        s.runtime->add_suspects(s.params, sizes, &s.found);
        json_decref(sizes);
    }
    add_pace(&s, record->summary.p50_ns, interval_ns);
    return s.found;
}

void im_suspects_free(im_suspects *suspects)
{
    for (size_t i = 0; i < suspects->count; i++) {
        free(suspects->items[i].change);
        free(suspects->items[i].setting);
        json_decref(suspects->items[i].params);
    }
    free(suspects->items);
    *suspects = (im_suspects){0};
}
