#include "runtime/tokenizer/tokenizer.h"

#include "base/str.h"
#include "engine/tokenizer/tokenizer.h"

#include <string.h>

typedef struct {
    const json_t *stage;
    im_tokenizer *tokenizer;
    im_encode_options options;
    im_tensor *sets; /* views */
    size_t set_count;
    im_tensor ids;
    im_tensors outputs;
    uint32_t pad_id;
    size_t least_length;
    im_buffer kept;
    void *copies;
    size_t capacity;
} tokenizer_session;

static bool start(const json_t *stage, void **session, im_error *err)
{
    (void)err;
    tokenizer_session *s = *session = im_alloc(1, sizeof *s);
    s->stage = stage;
    s->options.max_length = (size_t)im_json_int(stage, "max_length", 0);
    s->pad_id = (uint32_t)im_json_int(stage, "pad_id", 0);
    s->least_length = (size_t)im_json_int(stage, "least_length", 0);
    s->ids = (im_tensor){.name = "ids",
                         .dtype = im_dtype_named(im_json_text(stage, "dtype", "uint32")),
                         .borrowed = true};
    s->outputs = (im_tensors){&s->ids, 1};
    return true;
}

static bool load(void *session, im_error *err)
{
    tokenizer_session *s = session;
    return im_tokenizer_open(im_json_text(s->stage, "target", ""),
                             im_json_text(s->stage, "encoding", NULL), &s->tokenizer, NULL, err);
}

static bool describe(void *session, json_t *facts, im_error *err)
{
    (void)session;
    (void)err;
    json_object_set_new(
        facts, "runtime",
        json_pack("{ss ss ss}", "name", "native", "version", IM_VERSION, "device", "cpu"));
    return true;
}

static bool bind_text(void *session, size_t set, const im_tensors *inputs, im_error *err)
{
    tokenizer_session *s = session;
    const im_tensor *text = inputs->count == 1 ? inputs->items : NULL;
    size_t most = s->ids.dtype == IM_UINT32 ? 1 : SIZE_MAX;
    if (!text || text->dtype != IM_STRING || !text->bytes || im_shape_count(&text->shape) > most) {
        return im_fail(err, "a tokenizer takes one input, which is text");
    }
    *(set < s->set_count ? &s->sets[set] : IM_PUSH(s->sets, s->set_count)) = *text;
    return true;
}

/* Keeps a row's ids, after their number, until the longest of the batch is known. */
static void keep_row(tokenizer_session *s, im_token_ids ids)
{
    im_buffer_add(&s->kept, &(uint32_t){(uint32_t)ids.count}, sizeof(uint32_t));
    im_buffer_add(&s->kept, ids.ids, ids.count * sizeof *ids.ids);
}

static void pad_rows(tokenizer_session *s, size_t rows, size_t width)
{
    s->ids.bytes = rows * width * im_dtype_bits(s->ids.dtype) / 8;
    if (!s->copies || s->capacity < s->ids.bytes) {
        s->capacity = s->ids.bytes;
        s->copies = im_realloc(s->copies, s->capacity, 1);
    }
    s->ids.data = s->copies;
    const uint32_t *kept = (const void *)s->kept.data;
    for (size_t row = 0; row < rows; row++, kept += 1 + *kept) {
        for (size_t i = 0; i < width; i++) {
            uint32_t id = i < *kept ? kept[1 + i] : s->pad_id;
            if (s->ids.dtype == IM_INT64) {
                ((int64_t *)s->copies)[row * width + i] = id;
            } else {
                ((uint32_t *)s->copies)[row * width + i] = id;
            }
        }
    }
}

static bool run(void *session, size_t set, im_error *err)
{
    tokenizer_session *s = session;
    const im_tensor *text = &s->sets[set];
    size_t rows = im_shape_count(&text->shape);
    size_t width = s->least_length;
    im_bytes next = {text->data, text->bytes - 1};
    s->kept.size = 0;
    for (size_t row = 0; row < rows; row++, next.data += next.size + 1) {
        im_token_ids ids = {0};
        next.size = rows > 1 ? strlen((const char *)next.data) : next.size;
        if (!im_tokenizer_encode(s->tokenizer, next, s->options, &ids, err)) {
            return false;
        }
        width = IM_MAX(width, ids.count);
        if (s->ids.dtype == IM_UINT32) {
            s->ids.data = (void *)ids.ids;
            s->ids.bytes = ids.count * sizeof *ids.ids;
        } else {
            keep_row(s, ids);
        }
    }
    if (s->ids.dtype != IM_UINT32) {
        pad_rows(s, rows, width);
    }
    s->ids.shape = text->shape.rank ? (im_shape){2, {(int64_t)rows, (int64_t)width}}
                                    : (im_shape){1, {(int64_t)width}};
    return true;
}

static bool outputs(void *session, const im_tensors **tensors, im_error *err)
{
    (void)err;
    *tensors = &((tokenizer_session *)session)->outputs;
    return true;
}

static bool control(void *session, const json_t *request, json_t *reply, im_error *err)
{
    tokenizer_session *s = session;
    const char *op = im_json_text(request, "op", NULL);
    if (im_str_equal(op, "result")) {
        im_json_set_text(reply, "result_type", "C array");
    } else if (im_str_equal(op, "unload")) {
        im_tokenizer_close(s->tokenizer);
        s->tokenizer = NULL;
    }
    return !im_str_equal(op, "load") || load(s, err);
}

const im_runtime im_tokenizer_runtime = {
    .name = "tokenizer",
    .start = start,
    .load = load,
    .describe = describe,
    .bind = bind_text,
    .run = run,
    .outputs = outputs,
    .control = control,
};
