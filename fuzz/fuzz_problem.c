#include "fuzz.h"

#include "engine/checker/problem.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    im_problem problem;
    im_error err;
    im_problem_parse(json_loadb((const char *)data, size, JSON_DECODE_ANY, NULL), ".", &problem,
                     &err);
    im_problem_free(&problem);
    return 0;
}
