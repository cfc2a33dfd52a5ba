#include "workload/capacity/contenders.h"

#include "base/str.h"
#include "spec/sweep.h"
#include "workload/capacity/layouts.h"

#include <string.h>
#include <strings.h>

enum {
    /* More share the budget too thinly, and are searched instead. */
    MOST_COMPARED = 8
};

enum {
    LISTED = IM_OPTION_LIST | IM_OPTION_COMPARES
};
static const im_option_set settings = {
    "",
    (const im_option[]){
        {"instances", .flags = LISTED},
        {"instances-as", .flags = LISTED},
        {"threads", .flags = LISTED},
        {"batch-size", .flags = LISTED},
        {0},
    },
};

static bool add_layouts(const im_job *job, const json_t *wishes, size_t cores, im_contender *c,
                        im_error *err)
{
    const im_job_stage *stage = &job->stages[job->main_stage];
    const char *device = im_json_text(json_object_get(stage->spec, "params"), "device", "cpu");
    bool on_cores = !stage->runtime->sets_own_threads && strcasecmp(device, "cpu") == 0;
    const char *as = im_json_text(wishes, "instances_as", NULL);
    const im_layout_wish wish = {(size_t)im_json_int(wishes, "instances", 0),
                                 (size_t)im_json_int(wishes, "threads", 0),
                                 !as                           ? IM_AS_EITHER
                                 : im_str_equal(as, "threads") ? IM_AS_THREADS
                                                               : IM_AS_PROCESSES};
    im_layouts_add(wish, on_cores ? cores : 0, im_crew_can_share(job), &c->layouts,
                   &c->layout_count);
    return wish.as != IM_AS_THREADS || im_crew_can_share(job)
        || im_fail(err, "--instances-as: threads cannot share a session of %s%s; use processes",
                   stage->runtime->name, job->stage_count > 1 ? " with a stage before it" : "");
}

static bool is_wished(const json_t *points, size_t size)
{
    bool wished = false;
    for (size_t i = 0; i < json_array_size(points); i++) {
        const json_t *wishes = json_object_get(json_array_get(points, i), "params");
        size_t given = (size_t)im_json_int(wishes, "batch_size", 0);
        wished |= given ? given == size : (size & (size - 1)) == 0;
    }
    return wished;
}

static bool add_contender(const im_spec *spec, const im_ladder *ladder, size_t model,
                          const json_t *points, im_study *study, im_error *err)
{
    const im_job *job = &ladder->sized[0]->jobs[model];
    im_contender *c = IM_PUSH(study->contenders, study->count);
    *c = im_contender_of(model);
    c->batches_given = im_spec_given(spec, "batch_size");
    for (size_t i = 0; i < ladder->count; i++) {
        size_t size = (size_t)im_json_int(ladder->sized[i]->group->cases->params, "batch_size", 1);
        if (is_wished(points, size)) {
            *IM_PUSH(c->batch_sizes, c->batch_size_count) = size;
        }
    }
    bool ok = true;
    for (size_t i = 0; ok && job->stage_count && i < json_array_size(points); i++) {
        ok = add_layouts(job, json_object_get(json_array_get(points, i), "params"),
                         study->cores->usable, c, err);
    }
    return ok;
}

json_t *im_contenders_make(const im_spec *spec, const im_ladder *ladder, im_study *study,
                           im_error *err)
{
    json_t *all =
        im_sweep_points(&(im_options){{&settings}, 1}, spec->given, IM_OPTION_COMPARES, err);
    bool compared = json_array_size(all) <= MOST_COMPARED;
    size_t each = compared ? json_array_size(all) : 1;
    json_t *points = json_array();
    bool ok = all != NULL;
    for (size_t i = 0; ok && i < each * ladder->sized[0]->group->case_count; i++) {
        json_t *point = json_array_get(all, i % each);
        json_t *own = compared ? json_pack("[O]", point) : json_incref(all);
        ok = add_contender(spec, ladder, i / each, own, study, err);
        json_array_append_new(points, compared ? json_incref(point) : json_object());
        json_decref(own);
    }
    json_decref(all);
    if (!ok) {
        json_decref(points);
    }
    return ok ? points : NULL;
}

/* Its id, without the kind before and the axes after. */
static char *target_of(const im_case *model, const im_group *group)
{
    im_buffer axes = {0};
    im_axes_describe(&model->axes, NULL, &axes);
    im_axes_describe(&group->axes, NULL, &axes);
    const char *start = model->id + strlen(model->kind) + 1;
    char *target = im_str_copy_n(start, strlen(start) - axes.size);
    im_buffer_free(&axes);
    return target;
}

void im_contender_add_case(const im_case *model, const im_group *model_group, const json_t *point,
                           im_experiment *experiment)
{
    json_t *axes = im_axes_to_json(&model->axes);
    json_object_update(axes, json_object_get(point, "axes"));
    im_buffer name = {0};
    im_buffer_puts(&name, model->subject);
    im_axes_describe(&model->axes, NULL, &name);
    const char *labels[] = {im_json_text(point, "label", ""), experiment->group->label};
    for (size_t i = 0; i < IM_COUNT(labels); i++) {
        im_buffer_printf(&name, "%s%s", *labels[i] ? " " : "", labels[i]);
    }
    im_case *record = NULL;
    im_experiment_add_case(experiment, name.data, "capacity", model->params, &record);
    char *target = target_of(model, model_group);
    im_case_identify(record, experiment->group, model->subject, target, axes);
    json_object_update(record->params, json_object_get(point, "params"));
    json_object_update(record->params, json_object_get(experiment->group->details, "params"));
    free(target);
    json_decref(axes);
    im_buffer_free(&name);
}
