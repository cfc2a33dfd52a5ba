/* A worker's life: it answers the supervisor's requests until the channel closes. */
#pragma once

/* Returns the exit code. The Python host calls it in a shared build of the worker. */
__attribute__((visibility("default"))) int im_worker_serve(void);
