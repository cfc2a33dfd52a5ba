#include "runtime/choice.h"

#include "base/str.h"
#include "spec/sweep.h"

static const char *typed_name(const im_runtime *runtime)
{
    return runtime->alias ? runtime->alias : runtime->name;
}

/* Those that run the format or, with NULL, any. */
static void list_runtimes(const im_format *format, im_buffer *out)
{
    for (size_t i = 0; im_runtime_at(i); i++) {
        const im_runtime *runtime = im_runtime_at(i);
        if (format ? im_runtime_runs(runtime, format) : runtime->formats != NULL) {
            im_buffer_separate(out, ", ");
            im_buffer_puts(out, typed_name(runtime));
        }
    }
}

const im_runtime *im_runtime_chosen(const char *name, im_error *err)
{
    im_nearest nearest = {.typed = name};
    for (size_t i = 0; im_runtime_at(i); i++) {
        const im_runtime *runtime = im_runtime_at(i);
        if (!runtime->formats) {
            continue;
        }
        if (im_str_equal(runtime->name, name) || im_str_equal(runtime->alias, name)) {
            return runtime;
        }
        im_nearest_offer(&nearest, typed_name(runtime));
    }
    im_buffer all = {0};
    list_runtimes(NULL, &all);
    if (nearest.best) {
        im_error_write(err, "there is no runtime \"%s\"; did you mean %s?", name, nearest.best);
    } else {
        im_error_write(err, "there is no runtime \"%s\"; choose from %s", name, all.data);
    }
    im_buffer_free(&all);
    return NULL;
}

bool im_runtime_check_list(const json_t *names, im_error *err)
{
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(names); i++) {
        ok = im_runtime_chosen(json_string_value(json_array_get(names, i)), err);
    }
    return ok;
}

bool im_runtime_check_runs(const im_runtime *runtime, const im_format *format, im_error *err)
{
    if (im_runtime_runs(runtime, format)) {
        return true;
    }
    im_buffer able = {0};
    list_runtimes(format, &able);
    im_error_write(err, "%s does not run %s models; convert it, or use a runtime that does: %s",
                   typed_name(runtime), format->title, im_buffer_text(&able));
    im_buffer_free(&able);
    return false;
}

static bool owns(const im_runtime *runtime, const char *key)
{
    return runtime->owns_setting && runtime->owns_setting(key);
}

bool im_runtime_disowns(const im_runtime *runtime, const char *key)
{
    bool owned = false;
    for (size_t i = 0; im_runtime_at(i); i++) {
        owned |= owns(im_runtime_at(i), key);
    }
    return owned && !owns(runtime, key);
}

json_t *im_runtime_points(const im_runtime *runtime, const char *name, const im_options *more,
                          const json_t *values, im_error *err)
{
    bool varies = json_array_size(json_object_get(values, "runtime")) > 1;
    json_t *own = json_deep_copy(values);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(values, "set"), key, value) {
        if (varies && im_runtime_disowns(runtime, key)) {
            json_object_del(json_object_get(own, "set"), key);
        }
    }
    im_options options = {{&im_runtime_options}, 1};
    im_runtime_add_own_options(&options, runtime);
    for (size_t i = 0; more && i < more->count; i++) {
        im_options_add(&options, more->sets[i]);
    }
    json_t *points = im_sweep_points(&options, own, IM_OPTION_COMPARES, err);
    for (size_t i = 0; name && i < json_array_size(points); i++) {
        im_runtime_mark_point(json_array_get(points, i), name, varies);
    }
    json_decref(own);
    return points;
}

void im_runtime_mark_point(json_t *point, const char *name, bool varies)
{
    im_json_set_text(json_object_get(point, "params"), "runtime", name);
    if (varies) {
        const char *label = im_json_text(point, "label", "");
        json_t *axes = json_pack("{ss}", "runtime", name);
        json_object_update(axes, json_object_get(point, "axes"));
        json_object_set_new(point, "axes", axes);
        json_object_set_new(point, "label",
                            json_sprintf("runtime=%s%s%s", name, *label ? " " : "", label));
    }
}
