#include "fuzz.h"

#include "base/str.h"
#include "workload/capacity/arrivals.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = im_str_copy_n((const char *)data, size);
    im_arrivals arrivals = {0};
    im_error err;
    if (im_arrivals_parse(text, &arrivals, &err)) {
        im_load load = im_load_draw(&arrivals, 0, 1, arrivals.count, 0);
        im_queue *queue = im_alloc(1, sizeof *queue + load.count * sizeof(im_queued));
        load.rate = arrivals.rate;
        queue->count = load.count;
        im_load_write(&load, 0, queue);
        free(queue);
        free(load.gaps);
    }
    free(arrivals.gaps);
    free(text);
    return 0;
}
