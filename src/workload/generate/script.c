#include "workload/generate/script.h"

#include "base/random.h"

#include <string.h>

static const json_t *prefilled(const im_script *script)
{
    return json_array_size(script->opening) ? script->opening : script->prompt;
}

static size_t step_count(const im_script *script)
{
    return IM_MAX(json_array_size(script->answer), 1);
}

size_t im_script_tokens(const im_script *script)
{
    return json_array_size(script->held) + json_array_size(prefilled(script)) + step_count(script)
         - 1;
}

static bool add_ids(im_tensors *set, const char *name, const json_t *ids, size_t first,
                    size_t count, size_t vocabulary, im_error *err)
{
    im_tensor *tensor = IM_PUSH(set->items, set->count);
    bool ok = im_tensor_create(tensor, name, IM_INT32, &(im_shape){1, {(int64_t)count}}, err);
    for (size_t i = 0; ok && i < count; i++) {
        ((int32_t *)tensor->data)[i] =
            (int32_t)((size_t)json_integer_value(json_array_get(ids, first + i)) % vocabulary);
    }
    return ok;
}

static bool add_all(im_tensors *set, const char *name, const json_t *ids, size_t vocabulary,
                    im_error *err)
{
    return add_ids(set, name, ids, 0, json_array_size(ids), vocabulary, err);
}

static bool add_audio(im_tensors *set, const im_recording *audio, im_error *err)
{
    im_tensor *tensor = IM_PUSH(set->items, set->count);
    bool ok = im_tensor_create(tensor, "source", IM_FLOAT32,
                               &(im_shape){1, {(int64_t)audio->count}}, err);
    if (ok) {
        memcpy(tensor->data, audio->samples, tensor->bytes);
    }
    return ok;
}

bool im_script_make_sets(const im_script *script, size_t vocabulary, im_input_sets *sets,
                         im_error *err)
{
    *sets = (im_input_sets){im_alloc(step_count(script), sizeof(im_tensors)), step_count(script)};
    im_tensors *first = sets->sets;
    bool ok = add_all(first, "ids", prefilled(script), vocabulary, err)
           && (script->audio ? add_audio(first, script->audio, err)
               : json_array_size(script->opening)
                   ? add_all(first, "source", script->prompt, vocabulary, err)
                   : add_all(first, "held", script->held, vocabulary, err));
    for (size_t i = 1; ok && i < sets->count; i++) {
        ok = add_ids(&sets->sets[i], "ids", script->answer, i - 1, 1, vocabulary, err);
    }
    return ok;
}

json_t *im_script_draw(uint64_t seed, const char *name, size_t count, size_t vocabulary)
{
    im_random random = im_random_named(seed, name);
    json_t *ids = json_array();
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(ids, json_integer((json_int_t)im_random_below(&random, vocabulary)));
    }
    return ids;
}
