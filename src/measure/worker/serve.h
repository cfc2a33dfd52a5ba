/* A worker's life: it answers the supervisor's requests until the channel closes. */
#pragma once

/* Takes the channel's socket, and returns the exit code. */
int im_serve(int channel);
