#include "measure/worker/queue.h"

#include "base/memory.h"

/* It looks at no request that a real server could not have seen by the time that it is ready. */
static im_batch batch_from(const im_queue *queue, size_t first, int64_t now_ns)
{
    const im_queued *waiting = &queue->requests[first];
    int64_t closing_ns = waiting->due_ns + queue->batch_wait_ns;
    size_t most = IM_MIN(queue->batch_size, queue->count - first);
    size_t size = 1;
    while (size < most && waiting[size].due_ns <= IM_MAX(closing_ns, now_ns)) {
        size++;
    }
    int64_t last_ns = waiting[size - 1].due_ns;
    return (im_batch){first, size,
                      size == queue->batch_size ? last_ns : IM_MAX(closing_ns, last_ns)};
}

static bool is_over(im_queue *queue, size_t first, int64_t now_ns)
{
    if (queue->flat_out_ns) {
        return first + queue->batch_size > queue->count
            || (now_ns >= queue->flat_out_ns && first >= queue->least);
    }
    if (first < queue->count && now_ns - queue->requests[first].due_ns > queue->patience_ns) {
        queue->overrun = true;
    }
    return first >= queue->count || queue->overrun;
}

bool im_queue_take(im_queue *queue, int64_t now_ns, im_batch *batch)
{
    size_t first = queue->next;
    do {
        if (is_over(queue, first, now_ns)) {
            return false;
        }
        *batch = queue->flat_out_ns ? (im_batch){first, queue->batch_size, now_ns}
                                    : batch_from(queue, first, now_ns);
    } while (!atomic_compare_exchange_weak(&queue->next, &first, first + batch->size));
    return true;
}

void im_queue_served(im_queue *queue, const im_batch *batch, int64_t start_ns, int64_t end_ns,
                     int64_t late_ns)
{
    for (size_t i = 0; i < batch->size; i++) {
        im_queued *request = &queue->requests[batch->first + i];
        if (queue->flat_out_ns) {
            request->due_ns = start_ns;
        }
        request->start_ns = start_ns;
        request->end_ns = end_ns;
        request->late_ns = (float)late_ns;
        request->call_size = i ? 0 : (uint32_t)batch->size;
    }
}

size_t im_queue_shape(const im_queue *queue, size_t size)
{
    size_t shape = 0;
    while (shape + 1 < IM_MOST_BATCH_SHAPES && queue->shapes[shape].size < size) {
        shape++;
    }
    return shape;
}

size_t im_queue_set(const im_queue *queue, const im_batch *batch)
{
    const im_batch_shape *shape = &queue->shapes[im_queue_shape(queue, batch->size)];
    size_t row = queue->first_row + batch->first;
    return shape->first_set + row / shape->size % shape->set_count;
}
