#include "workload/model/saving.h"

#include "base/file.h"
#include "base/str.h"
#include "inputs/sets.h"

#include <string.h>

const im_option_set im_saving_options = {
    "Saving inputs",
    (const im_option[]){
        {"save-inputs", "DIR", IM_OPTION_TEXT,
         .help = "write the tensors that the model gets, as NAME.npy; --inputs reads them back"},
        {0},
    },
};

bool im_saving_check(const im_spec *spec, im_error *err)
{
    const char *folder = im_json_text(spec->values, "save_inputs", NULL);
    char *probe = folder ? im_path_join(folder, "input.npy") : NULL;
    bool ok = !folder || (im_file_make_folders(folder, err) && im_file_check_writable(probe, err));
    free(probe);
    return ok || im_error_context(err, "--save-inputs");
}

static void add_folder(im_buffer *path, const char *name)
{
    im_buffer_puts(path, *name ? "/" : "");
    for (const char *at = name; *at; at++) {
        bool plain = (unsigned char)*at > ' ' && *at != '/' && (*at != '.' || at > name);
        im_buffer_putc(path, plain ? *at : '_');
    }
}

static bool take_wired(im_worker *worker, const json_t *wire, im_tensors *tensors, im_error *err)
{
    const char *name = im_json_text(wire, "input", "");
    const char *output = im_json_text(wire, "output", NULL);
    size_t place = (size_t)im_json_int(wire, "output", 0);
    im_tensors outputs = {0};
    bool ok = im_worker_outputs(worker, (size_t)im_json_int(wire, "stage", 0), &outputs, err);
    const im_tensor *source = output                ? im_tensors_find(&outputs, output)
                            : place < outputs.count ? &outputs.items[place]
                                                    : NULL;
    if (ok && source) {
        im_tensor *slot = im_tensors_find(tensors, name);
        im_tensor renamed = *source;
        renamed.name = (char *)name;
        slot = slot ? slot : IM_PUSH(tensors->items, tensors->count);
        im_tensor_free(slot);
        ok = im_tensor_copy(slot, &renamed, err);
    }
    im_tensors_free(&outputs);
    return ok;
}

static bool gather(im_throwaway *t, size_t set, im_tensors *tensors, im_error *err)
{
    const im_job_stage *stage = &t->job->stages[t->job->main_stage];
    const json_t *wires = json_object_get(stage->spec, "wires");
    const im_tensors *own = &stage->inputs->sets[set % stage->inputs->count];
    const im_calls once = {.samples = 1, .calls_per_sample = 1, .first_set = set};
    bool ok = !wires || im_throwaway_call(t, NULL, &once, err);
    for (size_t i = 0; ok && i < own->count; i++) {
        ok = im_tensor_copy(IM_PUSH(tensors->items, tensors->count), &own->items[i], err);
    }
    for (size_t i = 0; ok && i < json_array_size(wires); i++) {
        ok = take_wired(t->worker, json_array_get(wires, i), tensors, err);
    }
    return ok;
}

bool im_saving_write(const im_feeding *feeding, const im_job *job, const im_limits *limits,
                     const char *group, const char *model, im_error *err)
{
    const char *folder = im_json_text(feeding->spec->values, "save_inputs", NULL);
    if (!folder) {
        return true;
    }
    im_buffer path = {0};
    im_throwaway t = {job, .limits = limits};
    im_buffer_puts(&path, folder);
    add_folder(&path, group);
    add_folder(&path, model);
    bool ok = true;
    for (size_t set = 0, count = im_job_set_count(job); ok && set < count; set++) {
        im_tensors tensors = {0};
        ok = gather(&t, set, &tensors, err) && im_inputs_save(path.data, &tensors, set, count, err);
        im_tensors_free(&tensors);
    }
    im_throwaway_end(&t);
    im_buffer_free(&path);
    return ok || im_error_context(err, "--save-inputs");
}
