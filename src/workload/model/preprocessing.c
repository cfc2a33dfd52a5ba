#include "workload/model/preprocessing.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/str.h"
#include "format/hub/hub.h"

static bool read_named(const char *named, im_preprocessing *found, im_error *err)
{
    char *fetched = NULL;
    found->path = im_str_copy(named);
    bool ok = (!im_hub_is_url(named) || im_hub_fetch(named, &fetched, err))
           && im_jsonfile_load(fetched ? fetched : named, &found->settings, err);
    free(fetched);
    return ok;
}

static bool look_in(const char *folder, const char *model, bool (*suits)(const json_t *settings),
                    im_preprocessing *found, im_error *err)
{
    const char *const stems[] = {model, "preprocessor_config", "config"};
    bool ok = true;
    for (size_t i = 0; ok && !found->path && i < IM_COUNT(stems); i++) {
        found->path = im_str_format("%s/%s.json", folder, stems[i]);
        ok = !im_file_exists(found->path) || im_jsonfile_load(found->path, &found->settings, err);
        if (!suits(found->settings)) {
            im_preprocessing_free(found);
        }
    }
    return ok;
}

bool im_preprocessing_find(const im_feeding *feeding, bool (*suits)(const json_t *settings),
                           im_preprocessing *found, im_error *err)
{
    const char *named = im_json_text(feeding->spec->values, "metadata", NULL);
    const im_model_file *file = &feeding->model->file;
    *found = (im_preprocessing){0};
    if (named || !im_file_exists(file->paths[0])) {
        return !named || read_named(named, found, err);
    }
    const char *name = im_path_name(file->paths[0]);
    char *folder = im_path_folder(file->paths[0]);
    char *above = im_path_join(folder, "..");
    bool ok = look_in(folder, name, suits, found, err)
           && (!im_str_equal(im_path_name(folder), file->format->name)
               || look_in(above, name, suits, found, err));
    free(folder);
    free(above);
    return ok;
}

void im_preprocessing_free(im_preprocessing *found)
{
    free(found->path);
    json_decref(found->settings);
    *found = (im_preprocessing){0};
}
