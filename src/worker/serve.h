/* A worker's life: it answers the supervisor's requests until the channel closes. */
#pragma once

/* Returns the exit code. */
int im_worker_serve(void);
