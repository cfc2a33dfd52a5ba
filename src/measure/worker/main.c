#include "measure/worker/channel.h"
#include "measure/worker/serve.h"

#include <fcntl.h>
#include <stdio.h>

/* The Python host calls it in a shared build of the worker. */
__attribute__((visibility("default"))) int im_worker_serve(void);

int im_worker_serve(void)
{
    if (fcntl(IM_CHANNEL_DESCRIPTOR, F_SETFD, FD_CLOEXEC) != 0) {
        fputs("This is a part of infermeter, which starts it; run infermeter itself.\n", stderr);
        return 2;
    }
    return im_serve(IM_CHANNEL_DESCRIPTOR);
}

int main(void)
{
    return im_worker_serve();
}
