/* The small notations: --size, an OpenCL directive, a file's stem, and ONNX Runtime's log. */
#include "fuzz.h"

#include "base/str.h"
#include "engine/checker/directive.h"
#include "inputs/stem.h"
#include "runtime/onnxruntime/census.h"
#include "workload/kernel/sizes.h"

static void read_sizes(const char *text)
{
    im_problem problem = {0};
    im_error err;
    if (!im_problem_open(IM_VECTOR_ADD, &problem, &err)) {
        abort();
    }
    im_kernel_add_sizes(text, &problem, &err);
    im_problem_free(&problem);
}

static void check_round_trip(const char *name)
{
    char *stem = im_stem_for(name, 0);
    char *file = im_str_format("%s.npy", stem);
    char *back = im_stem_name_in(file);
    if (!im_str_equal(back, name) && !im_str_equal(stem, "input_0")) {
        abort();
    }
    free(back);
    free(file);
    free(stem);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = im_str_copy_n((const char *)data, size);
    char *file = im_str_format("%s.pb", text);
    im_ort_census census = {0};
    read_sizes(text);
    check_round_trip(text);
    free(im_stem_name_in(file));
    im_ort_census_listen(&census, ORT_LOGGING_LEVEL_VERBOSE, "", "", "", text);
    if (im_directive_elements_per_item(text) == 0) {
        abort();
    }
    json_decref(census.nodes);
    free(file);
    free(text);
    return 0;
}
