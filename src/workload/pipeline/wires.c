#include "workload/pipeline/wires.h"

#include "format/tensor/request.h"

#include <string.h>

typedef enum {
    UNSEEN,
    WAITING,
    PLACED,
} mark;

typedef struct {
    im_manifest *manifest;
    mark marks[IM_MAX_STAGES];
    size_t trail[IM_MAX_STAGES];
    size_t placed;
} sorter;

/* Names of stages and of outputs may both hold dots, so the longest stage that fits is meant. */
static im_manifest_stage *find_source(const im_manifest *manifest, const char *text)
{
    im_manifest_stage *source = NULL;
    for (size_t i = 0; i < manifest->count; i++) {
        const char *name = manifest->stages[i].name;
        if (im_str_starts(text, name) && (text[strlen(name)] == '.' || !text[strlen(name)])
            && (!source || strlen(name) > strlen(source->name))) {
            source = &manifest->stages[i];
        }
    }
    return source;
}

static bool refuse_source(const im_manifest *manifest, const char *text, im_error *err)
{
    char *typed = im_str_copy_n(text, strcspn(text, "."));
    json_t *names = json_object();
    for (size_t i = 0; i < manifest->count; i++) {
        json_object_set_new(names, manifest->stages[i].name, json_true());
    }
    im_error_write(err, "text here is STAGE.OUTPUT or a .npy file, and no stage is named \"%s\"",
                   typed);
    im_manifest_suggest(typed, names, err);
    json_decref(names);
    free(typed);
    return false;
}

static bool read_wires(im_manifest *manifest, im_manifest_stage *stage, im_error *err)
{
    const char *input = NULL;
    json_t *value = NULL;
    json_object_foreach (json_object_get(stage->json, "inputs"), input, value) {
        const char *text = json_string_value(value);
        if (!text || im_names_tensor_file(text)) {
            continue;
        }
        im_manifest_stage *source = find_source(manifest, text);
        if (!source) {
            refuse_source(manifest, text, err);
            return im_error_context(err, "stages[%zu].inputs.%s", stage->position, input);
        }
        const char *rest = text + strlen(source->name);
        source->feeds = true;
        *IM_PUSH(stage->wires, stage->wire_count) =
            (im_manifest_wire){input, source->position, *rest ? rest + 1 : NULL};
    }
    return true;
}

static bool refuse_cycle(const sorter *s, size_t position, size_t depth, im_error *err)
{
    im_buffer ring = {0};
    im_buffer_puts(&ring, s->manifest->stages[position].name);
    do {
        im_buffer_printf(&ring, " -> %s", s->manifest->stages[s->trail[--depth]].name);
    } while (s->trail[depth] != position);
    im_error_write(err,
                   "stages[%zu].inputs: these stages form a cycle: %s; remove one of its wires",
                   position, ring.data);
    im_buffer_free(&ring);
    return false;
}

static bool place(sorter *s, size_t position, size_t depth, im_error *err)
{
    if (s->marks[position] != UNSEEN) {
        return s->marks[position] == PLACED || refuse_cycle(s, position, depth, err);
    }
    const im_manifest_stage *stage = &s->manifest->stages[position];
    s->marks[position] = WAITING;
    s->trail[depth] = position;
    bool ok = true;
    for (size_t i = 0; ok && i < stage->wire_count; i++) {
        ok = place(s, stage->wires[i].from, depth + 1, err);
    }
    s->marks[position] = PLACED;
    s->manifest->order[s->placed++] = position;
    return ok;
}

bool im_manifest_connect(im_manifest *manifest, im_error *err)
{
    sorter s = {.manifest = manifest};
    manifest->order = im_alloc(manifest->count, sizeof *manifest->order);
    bool ok = true;
    for (size_t i = 0; ok && i < manifest->count; i++) {
        ok = read_wires(manifest, &manifest->stages[i], err);
    }
    for (size_t i = 0; ok && i < manifest->count; i++) {
        ok = place(&s, i, 0, err);
    }
    return ok;
}
