#include "workload/registry.h"

#include "analysis/saved.h"
#include "base/str.h"
#include "result/read.h"

#define WORKLOADS(X)                                                                               \
    X(im_model_workload)                                                                           \
    X(im_generate_workload)                                                                        \
    X(im_capacity_workload)                                                                        \
    X(im_stream_workload)                                                                          \
    X(im_pipeline_workload)                                                                        \
    X(im_tokenizer_workload)                                                                       \
    X(im_kernel_workload)

#define DECLARE(name) extern const im_workload name;
#define ADDRESS(name) &(name),

WORKLOADS(DECLARE)
static const im_workload *const workloads[] = {WORKLOADS(ADDRESS)};

const im_workload *im_workload_at(size_t index)
{
    return index < IM_COUNT(workloads) ? workloads[index] : NULL;
}

const im_workload *im_workload_of(const im_case *record)
{
    for (size_t i = 0; i < IM_COUNT(workloads); i++) {
        for (const char *const *kind = workloads[i]->kinds; *kind; kind++) {
            if (im_str_equal(*kind, record->kind)) {
                return workloads[i];
            }
        }
    }
    return NULL;
}

void im_result_restore(im_result *result)
{
    for (size_t i = 0; i < result->group_count; i++) {
        const im_workload *workload = im_workload_of(result->groups[i]->cases);
        im_analyse_saved(result->groups[i], workload ? workload->metrics : NULL,
                         workload ? workload->restore : NULL);
    }
}

bool im_result_open(const char *path, im_result *result, im_error *err)
{
    bool ok = im_result_read(path, result, err);
    if (ok) {
        im_result_restore(result);
    }
    return ok;
}
