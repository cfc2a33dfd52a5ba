#include "workload/pipeline/manifest.h"

enum {
    MOST_NAMES_LISTED = 16
};

bool im_manifest_suggest(const char *typed, json_t *names, im_error *err)
{
    im_nearest nearest = {.typed = typed};
    im_buffer list = {0};
    size_t count = 0;
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach (names, name, value) {
        im_nearest_offer(&nearest, name);
        if (count++ <= MOST_NAMES_LISTED) {
            im_buffer_separate(&list, ", ");
            im_buffer_puts(&list, count > MOST_NAMES_LISTED ? "..." : name);
        }
    }
    if (nearest.best) {
        im_error_write(err, "%s; did you mean \"%s\"?", err->message, nearest.best);
    } else if (count) {
        im_error_write(err, "%s; choose among %s", err->message, list.data);
    }
    im_buffer_free(&list);
    return false;
}

void im_manifest_free(im_manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        free(manifest->stages[i].name);
        free(manifest->stages[i].wires);
        json_decref(manifest->stages[i].dims);
        json_decref(manifest->stages[i].shapes);
    }
    free(manifest->stages);
    free(manifest->order);
    json_decref(manifest->dims);
    json_decref(manifest->json);
    *manifest = (im_manifest){0};
}
