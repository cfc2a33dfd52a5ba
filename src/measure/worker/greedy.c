#include "measure/worker/greedy.h"

#include <math.h>
#include <string.h>

int32_t im_greedy_choose(const float *logits, size_t count)
{
    size_t best = 0;
    float greatest = logits[0];
    for (size_t i = 1; i < count; i++) {
        if (logits[i] > greatest) {
            greatest = logits[i];
            best = i;
        }
    }
    return (int32_t)best;
}

static size_t id_at(const json_t *ids, size_t index)
{
    return (size_t)json_integer_value(json_array_get(ids, index));
}

static void suppress(float *logits, size_t count, const json_t *ids)
{
    for (size_t i = 0; i < json_array_size(ids); i++) {
        if (id_at(ids, i) < count) {
            logits[id_at(ids, i)] = -INFINITY;
        }
    }
}

static bool is_among(int32_t id, const json_t *ids)
{
    bool is = false;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        is |= id_at(ids, i) == (size_t)id;
    }
    return is;
}

static bool detect_language(const im_greedy *g, const json_t *languages, int32_t *prompt,
                            im_error *err)
{
    const float *logits = NULL;
    bool ok = g->decoder->feed(g->session, prompt, 1, IM_LAST_LOGITS, &logits, err);
    for (size_t i = 0; ok && i < json_array_size(languages); i++) {
        size_t id = id_at(languages, i);
        prompt[1] = id < g->vocabulary && logits[id] > logits[prompt[1]] ? (int32_t)id : prompt[1];
    }
    return ok && g->decoder->truncate(g->session, 0, &(size_t){0}, err);
}

static bool continue_from(const im_greedy *g, const int32_t *ids, size_t count,
                          const json_t *request, json_t *answer, im_error *err)
{
    float *allowed = im_alloc(g->vocabulary, sizeof *allowed);
    int32_t next = -1;
    bool ok = true;
    while (json_array_size(answer) < (size_t)im_json_int(request, "most", 0)
           && !is_among(next, json_object_get(request, "ends"))) {
        const float *logits = NULL;
        bool first = next < 0;
        ok = g->decoder->feed(g->session, first ? ids : &next, first ? count : 1, IM_LAST_LOGITS,
                              &logits, err);
        if (!ok) {
            break;
        }
        memcpy(allowed, logits, g->vocabulary * sizeof *allowed);
        suppress(allowed, g->vocabulary, json_object_get(request, "suppressed"));
        suppress(allowed, first ? g->vocabulary : 0, json_object_get(request, "suppressed_first"));
        next = im_greedy_choose(allowed, g->vocabulary);
        json_array_append_new(answer, json_integer(next));
    }
    free(allowed);
    return ok;
}

bool im_greedy_answer(const im_greedy *greedy, const json_t *request, json_t *reply, im_error *err)
{
    const json_t *languages = json_object_get(request, "languages");
    size_t count = im_shape_count(&greedy->prompt->shape);
    int32_t *prompt = im_memdup(greedy->prompt->data, greedy->prompt->bytes);
    bool ok = (!json_array_size(languages) || detect_language(greedy, languages, prompt, err))
           && continue_from(greedy, prompt, count, request, im_json_child_array(reply, "ids"), err);
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(im_json_child_array(reply, "prompt"), json_integer(prompt[i]));
    }
    free(prompt);
    return ok;
}
