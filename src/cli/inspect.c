#include "cli/inspect.h"

#include "base/file.h"
#include "base/str.h"
#include "cli/conclusion.h"
#include "format/hub/hub.h"
#include "report/inspection.h"
#include "runtime/registry.h"
#include "spec/sweep.h"

void im_inspect_add_options(im_options *options)
{
    im_options_add(options, &im_input_options);
    im_runtime_add_own_options(options, NULL);
}

static bool print_choice(const im_spec *spec, const im_model *model, const json_t *point,
                         const im_limits *limits, im_document *document, im_error *err)
{
    im_method method = {0};
    im_feeding feeding = {
        .spec = spec, .model = model, .point = json_object_get(point, "params"), .method = &method};
    bool ok = im_feeding_choose(&feeding, limits, false, err);
    if (ok) {
        im_inspection_choice(&feeding, im_json_text(point, "label", ""), document);
    }
    im_feeding_free(&feeding);
    return ok;
}

static bool inspect(const im_spec *spec, const char *typed, im_document *document, im_error *err)
{
    im_options runtime = {0};
    im_options inputs = {{&im_input_options}, 1};
    im_limits limits = {0};
    im_model model = {0};
    bool ok = im_model_open(typed, &model, err);
    im_runtime_add_own_options(&runtime, model.runtime);
    json_t *settings = im_sweep_points(&runtime, spec->values, IM_OPTION_COMPARES, err);
    json_t *points = im_sweep_points(&inputs, spec->values, IM_OPTION_SWEEPS, err);
    ok = ok && settings && points && im_limits_from_spec(spec, &limits, err)
      && im_model_ask(&model, json_object_get(json_array_get(settings, 0), "params"), &limits, err);
    model.name = im_str_copy(im_path_name(typed));
    if (ok) {
        im_inspection_model(&model, typed, document);
    }
    for (size_t i = 0; ok && i < json_array_size(points); i++) {
        ok = print_choice(spec, &model, json_array_get(points, i), &limits, document, err);
    }
    im_model_close(&model);
    free(limits.cores);
    json_decref(points);
    json_decref(settings);
    return ok;
}

/* What was learnt before a failure is still printed, as it shows how to mend the flags. */
im_exit im_inspect(const im_spec *spec, im_error *err)
{
    im_document document = {0};
    json_t *targets = json_copy(spec->targets);
    im_hub_advance(targets);
    bool ok = (json_array_size(targets)
               || im_fail(err, "no model was named; try `infermeter inspect MODEL`"))
           && im_hub_expand(targets, err);
    for (size_t i = 0; ok && i < json_array_size(targets); i++) {
        ok = inspect(spec, json_string_value(json_array_get(targets, i)), &document, err);
    }
    json_decref(targets);
    ok = im_print(&document, ok ? err : &(im_error){0}) && ok;
    im_document_free(&document);
    return ok ? IM_EXIT_OK : IM_EXIT_USAGE;
}
