#include "workload/model/saving.h"

#include "base/file.h"
#include "base/str.h"
#include "inputs/sets.h"
#include "present/phrases.h"

const im_option_set im_saving_options = {
    "Saving inputs",
    (const im_option[]){
        {"save-inputs", "DIR", IM_OPTION_TEXT,
         .help = "write the tensors that the model gets, as NAME.npy; --inputs reads them back"},
        {0},
    },
};

static bool check_folder(const char *folder, im_error *err)
{
    char *probe = folder ? im_path_join(folder, "input.npy") : NULL;
    bool ok = !folder || (im_file_make_folders(folder, err) && im_file_check_writable(probe, err));
    free(probe);
    return ok;
}

bool im_saving_check(const im_spec *spec, im_error *err)
{
    return (check_folder(im_json_text(spec->values, "save_inputs", NULL), err)
            || im_error_context(err, "--save-inputs"))
        && (check_folder(im_json_text(spec->values, "save_outputs", NULL), err)
            || im_error_context(err, "--save-outputs"));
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

/* One line for each example of the call, since rows may have been sorted, and the last repeated. */
static bool list_rows(const im_dataset *data, size_t call, const char *folder, im_error *err)
{
    im_buffer names = {0};
    for (size_t i = 0; i < data->maker->rows.per_call; i++) {
        char *name = im_dataset_name_row(data, im_dataset_row(data, call, i));
        im_str_add_printable(&names, name);
        im_buffer_putc(&names, '\n');
        free(name);
    }
    char *place = im_inputs_set_folder(folder, call, data->call_count);
    char *path = im_path_join(place, "rows.txt");
    bool ok = im_file_write(path, im_buffer_bytes(&names), err);
    free(path);
    free(place);
    im_buffer_free(&names);
    return ok;
}

static bool save_call(im_caller *caller, size_t call, const char *folder, im_error *err)
{
    const im_dataset *data = caller->data;
    im_tensors outputs = {0};
    bool ok = im_caller_run(caller, call, &outputs, err);
    if (!ok) {
        im_caller_blame(caller, call, err);
    }
    ok = ok && im_inputs_save(folder, &outputs, call, data->call_count, err)
      && (!data->maker->rows.count || list_rows(data, call, folder, err));
    im_tensors_free(&outputs);
    return ok;
}

bool im_saving_outputs(im_caller *caller, const im_group *group, const im_case *record,
                       im_error *err)
{
    const char *folder = im_json_text(caller->feeding->spec->values, "save_outputs", NULL);
    if (!folder) {
        return true;
    }
    im_buffer path = {0};
    char *name = im_str_copy_n(record->name, (size_t)im_short_name_length(record, group));
    im_buffer_puts(&path, folder);
    im_saving_add_folder(&path, group->label);
    im_saving_add_folder(&path, group->case_count > 1 ? name : "");
    bool ok = true;
    for (size_t call = 0;
         ok && call < caller->data->call_count && !im_limits_interrupted(caller->worker.limits);
         call++) {
        ok = save_call(caller, call, path.data, err);
    }
    free(name);
    im_buffer_free(&path);
    return ok || im_error_context(err, "--save-outputs");
}
