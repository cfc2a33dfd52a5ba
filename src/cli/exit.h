/* The program's exit codes. */
#pragma once

typedef enum {
    IM_EXIT_OK = 0,
    IM_EXIT_FAILED = 1,
    IM_EXIT_USAGE = 2,
    IM_EXIT_GATE_FAILED = 3,
    IM_EXIT_GATE_UNDECIDED = 4,
    IM_EXIT_INTERRUPTED = 130,
} im_exit;
