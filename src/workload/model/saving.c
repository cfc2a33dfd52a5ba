#include "workload/model/saving.h"

#include "base/file.h"
#include "inputs/sets.h"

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

void im_saving_add_folder(im_buffer *path, const char *name)
{
    im_buffer_puts(path, *name ? "/" : "");
    for (const char *at = name; *at; at++) {
        bool plain = (unsigned char)*at > ' ' && *at != '/' && (*at != '.' || at > name);
        im_buffer_putc(path, plain ? *at : '_');
    }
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
    im_saving_add_folder(&path, group);
    im_saving_add_folder(&path, model);
    const im_job_stage *stage = &job->stages[job->main_stage];
    bool wired = json_object_get(stage->spec, "wires");
    bool ok = true;
    for (size_t set = 0, count = im_job_set_count(job); ok && set < count; set++) {
        const im_calls once = {.samples = 1, .calls_per_sample = 1, .first_set = set};
        im_tensors fed = {0};
        ok = (!wired
              || (im_throwaway_call(&t, NULL, &once, err)
                  && im_worker_fed(t.worker, job->main_stage, &fed, err)))
          && im_inputs_save(path.data, wired ? &fed : &stage->inputs->sets[set], set, count, err);
        im_tensors_free(&fed);
    }
    im_throwaway_end(&t);
    im_buffer_free(&path);
    return ok || im_error_context(err, "--save-inputs");
}
