#include "measure/worker/channel.h"

#include "base/file.h"
#include "base/units.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

enum {
    MOST_MESSAGE_BYTES = 64 << 20,
    MOST_NESTING = 4,
};

typedef struct {
    uint64_t kind;
    uint64_t dtype;
    uint64_t name_bytes;
    uint64_t data_bytes;
    im_shape shape;
} value_header;

json_t *im_calls_to_json(const im_calls *calls)
{
    return json_pack("{ss sI sI sI sI sI sb sb si}", "op", "call", "untimed",
                     (json_int_t)calls->untimed, "samples", (json_int_t)calls->samples,
                     "calls_per_sample", (json_int_t)calls->calls_per_sample, "first_set",
                     (json_int_t)calls->first_set, "interval_ns", (json_int_t)calls->interval_ns,
                     "yardstick", calls->yardstick, "waits", calls->waits, "core",
                     calls->move ? calls->core : -1);
}

im_calls im_calls_from_json(const json_t *json)
{
    return (im_calls){(size_t)im_json_int(json, "untimed", 0),
                      (size_t)IM_MIN(im_json_int(json, "samples", 0), IM_MAX_SLICE_SAMPLES),
                      (size_t)im_json_int(json, "calls_per_sample", 1),
                      (size_t)im_json_int(json, "first_set", 0),
                      im_json_int(json, "interval_ns", 0),
                      im_json_flag(json, "yardstick"),
                      im_json_flag(json, "waits"),
                      im_json_int(json, "core", -1) >= 0,
                      (int)im_json_int(json, "core", -1)};
}

/* Most samples have no wait, so those that do are listed by number. */
json_t *im_waits_to_json(const im_waits *waits, size_t samples)
{
    json_t *json = json_pack("{sb sf}", "alone", waits->alone, "crowding", waits->crowding);
    for (size_t i = 0; i < samples; i++) {
        if (waits->ns[i]) {
            json_array_append_new(im_json_child_array(json, "ns"),
                                  json_pack("[I I]", (json_int_t)i, (json_int_t)waits->ns[i]));
        }
    }
    return json;
}

void im_waits_from_json(const json_t *json, size_t samples, im_waits *waits)
{
    const json_t *list = json_object_get(json, "ns");
    memset(waits->ns, 0, samples * sizeof *waits->ns);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *pair = json_array_get(list, i);
        size_t sample = (size_t)json_integer_value(json_array_get(pair, 0));
        if (sample < samples) {
            waits->ns[sample] = json_integer_value(json_array_get(pair, 1));
        }
    }
    waits->alone = im_json_flag(json, "alone");
    waits->crowding = IM_MAX(im_json_number(json, "crowding", 0), 0);
}

static bool transfer(im_channel *channel, char *data, size_t size, short events, im_error *err)
{
    while (size) {
        size_t part = IM_MIN(size, IM_MOST_BYTES_AT_ONCE);
        ssize_t moved = events == POLLIN ? recv(channel->socket, data, part, 0)
                                         : send(channel->socket, data, part, MSG_NOSIGNAL);
        if (moved > 0) {
            data += moved;
            size -= (size_t)moved;
        } else if (moved == 0 || (errno != EAGAIN && errno != EINTR)) {
            channel->closed = true;
            return im_fail(err, "the connection was closed");
        } else if (channel->wait && !channel->wait(channel->context, events, err)) {
            return false;
        }
    }
    return true;
}

bool im_channel_write(im_channel *channel, const void *data, size_t size, im_error *err)
{
    return transfer(channel, (char *)data, size, POLLOUT, err);
}

bool im_channel_read(im_channel *channel, void *data, size_t size, im_error *err)
{
    return transfer(channel, data, size, POLLIN, err);
}

static bool garbled(im_error *err)
{
    return im_fail(err, "the worker's answer is garbled; its code must leave descriptor %d alone",
                   IM_CHANNEL_DESCRIPTOR);
}

bool im_channel_send(im_channel *channel, const json_t *message, im_error *err)
{
    char *text = json_dumps(message, JSON_COMPACT);
    if (!text) {
        return im_fail(err, "a message holds text that is not UTF-8");
    }
    /* In one piece, so that the other side is woken once. */
    uint64_t size = strlen(text);
    im_buffer whole = {0};
    im_buffer_add(&whole, &size, sizeof size);
    im_buffer_puts(&whole, text);
    bool ok = im_channel_write(channel, whole.data, whole.size, err);
    im_buffer_free(&whole);
    free(text);
    return ok;
}

static bool read_text(im_channel *channel, uint64_t size, char **text, im_error *err)
{
    if (size > MOST_MESSAGE_BYTES) {
        return garbled(err);
    }
    *text = im_alloc(size + 1, 1);
    return im_channel_read(channel, *text, size, err);
}

bool im_channel_receive(im_channel *channel, json_t **message, im_error *err)
{
    uint64_t size = 0;
    char *text = NULL;
    bool ok =
        im_channel_read(channel, &size, sizeof size, err) && read_text(channel, size, &text, err);
    *message = ok ? json_loadb(text, size, 0, NULL) : NULL;
    free(text);
    return ok && (*message || garbled(err));
}

bool im_channel_send_tensors(im_channel *channel, const im_tensors *tensors, im_error *err)
{
    uint64_t count = tensors->count;
    bool ok = im_channel_write(channel, &count, sizeof count, err);
    for (size_t i = 0; ok && i < tensors->count; i++) {
        const im_tensor *tensor = &tensors->items[i];
        const char *name = tensor->name ? tensor->name : "";
        value_header header = {tensor->kind, tensor->dtype, strlen(name), tensor->bytes,
                               tensor->shape};
        ok = im_channel_write(channel, &header, sizeof header, err)
          && im_channel_write(channel, name, header.name_bytes, err)
          && im_channel_write(channel, tensor->data, tensor->bytes, err)
          && im_channel_send_tensors(channel, &(im_tensors){tensor->items, tensor->item_count},
                                     err);
    }
    return ok;
}

static bool is_consistent(const value_header *header)
{
    size_t bytes = 0;
    if (header->kind != IM_VALUE_TENSOR) {
        return header->kind <= IM_VALUE_MAP && header->data_bytes == 0 && header->shape.rank == 0;
    }
    return header->dtype > IM_DTYPE_UNKNOWN && header->dtype < IM_DTYPE_COUNT
        && header->shape.rank <= IM_MAX_RANK
        && im_shape_bytes(&header->shape, (im_dtype)header->dtype, &bytes)
        && (header->dtype == IM_STRING ? header->data_bytes >= bytes : header->data_bytes == bytes);
}

static bool strings_are_whole(const im_tensor *tensor)
{
    size_t ends = 0;
    for (size_t i = 0; i < tensor->bytes; i++) {
        ends += ((const char *)tensor->data)[i] == '\0';
    }
    return ends >= im_shape_count(&tensor->shape);
}

static bool receive_value(im_channel *channel, im_tensor *tensor, im_error *err)
{
    value_header header = {0};
    if (!im_channel_read(channel, &header, sizeof header, err)) {
        return false;
    }
    if (!is_consistent(&header)) {
        return garbled(err);
    }
    if (channel->most_tensor_bytes && header.data_bytes > channel->most_tensor_bytes) {
        return im_fail(err, "an output of %s exceeds the memory limit; raise --max-memory",
                       im_units_bytes((double)header.data_bytes).text);
    }
    *tensor = (im_tensor){.kind = (im_value_kind)header.kind,
                          .dtype = (im_dtype)header.dtype,
                          .shape = header.shape,
                          .data = im_try_alloc(header.data_bytes, 1, err),
                          .bytes = header.data_bytes};
    return tensor->data && read_text(channel, header.name_bytes, &tensor->name, err)
        && im_channel_read(channel, tensor->data, tensor->bytes, err)
        && (tensor->kind != IM_VALUE_TENSOR || tensor->dtype != IM_STRING
            || strings_are_whole(tensor) || garbled(err));
}

static bool receive_values(im_channel *channel, im_tensor **items, size_t *count, int depth,
                           im_error *err)
{
    uint64_t wanted = 0;
    bool ok = im_channel_read(channel, &wanted, sizeof wanted, err)
           && (depth < MOST_NESTING || wanted == 0 || garbled(err));
    while (ok && *count < wanted) {
        im_tensor *tensor = IM_PUSH(*items, *count);
        ok = receive_value(channel, tensor, err)
          && receive_values(channel, &tensor->items, &tensor->item_count, depth + 1, err);
    }
    return ok;
}

bool im_channel_receive_tensors(im_channel *channel, im_tensors *tensors, im_error *err)
{
    *tensors = (im_tensors){0};
    return receive_values(channel, &tensors->items, &tensors->count, 0, err);
}
