/* time_inputs MODEL       prints the milliseconds that it takes to read, choose and make inputs
 * time_inputs -- COMMAND  prints the command's seconds and peak MB on standard error. A child's
 *                         peak starts from its parent's, so Python cannot measure a small one. */
#include "base/str.h"
#include "format/onnx/onnx.h"
#include "format/registry.h"
#include "host/clock.h"
#include "inputs/inputs.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

#ifdef __APPLE__
static const double PEAK_UNITS_IN_MB = 1 << 20;
#else
static const double PEAK_UNITS_IN_MB = 1 << 10;
#endif

static int time_command(char **command)
{
    int64_t start_ns = im_clock_ns();
    struct rusage usage;
    pid_t child = 0;
    int status = 0;
    if (posix_spawn(&child, command[0], NULL, NULL, command, (char *[]){NULL}) != 0
        || wait4(child, &status, 0, &usage) < 0) {
        return 1;
    }
    fprintf(stderr, "%f %f\n", (double)(im_clock_ns() - start_ns) / 1e9,
            (double)usage.ru_maxrss / PEAK_UNITS_IN_MB);
    return status != 0;
}

int main(int argc, char **argv)
{
    if (argc > 2 && im_str_equal(argv[1], "--")) {
        return time_command(argv + 2);
    }
    const im_input_request request = {0};
    im_model_file model = {0};
    im_inputs *inputs = NULL;
    im_tensors tensors = {0};
    im_error err = {"usage: time_inputs MODEL"};
    int64_t start_ns = im_clock_ns();
    bool ok = argc == 2 && im_model_file_open(&im_onnx_format, argv[1], &model, &err)
           && im_inputs_choose(&model.signature, &model, &request, &inputs, &err)
           && im_inputs_make(inputs, 0, &tensors, &err);
    if (ok) {
        printf("%f\n", (double)(im_clock_ns() - start_ns) / 1e6);
    } else {
        fprintf(stderr, "%s\n", err.message);
    }
    im_tensors_free(&tensors);
    im_inputs_free(inputs);
    im_model_file_close(&model);
    return !ok;
}
