/* One way to tokenize, as in tiktoken:cl100k_base, and the stage that runs it. */
#pragma once

#include "engine/tokenizer/locate.h"
#include "measure/plan/job.h"
#include "result/result.h"

typedef enum {
    IM_LIBRARY_NATIVE,
    IM_LIBRARY_TIKTOKEN,
    IM_LIBRARY_HF,
    IM_LIBRARY_CRAYON,
    IM_LIBRARY_PYTHON,
    IM_LIBRARY_COUNT,
} im_library;

typedef struct {
    char *name; /* as typed */
    im_library library;
    const char *target;     /* the part of the name after the library */
    im_tokenizer_file file; /* no path where the library finds its own */
    char *vocabulary;       /* equal for those that must give the same ids; NULL if unknown */
    im_status status;       /* with the reason, if it cannot be measured */
    char *reason;
} im_implementation;

/* Checks the name's form. Free it even if this fails. */
bool im_implementation_parse(const char *name, im_implementation *way, im_error *err);
/* Finds its vocabulary, downloading it if need be, so that no timed load does. */
bool im_implementation_locate(im_implementation *way, im_error *err);
/* The Python package that it needs, or NULL. */
const char *im_implementation_package(const im_implementation *way);
/* Where two disagree, the higher is right: a vocabulary's own library, then ours, then any other.
 */
int im_implementation_authority(const im_implementation *way);
/* `extra` holds further keys of runtime/tokenizer/tokenizer.h, and may be NULL. */
bool im_implementation_add_stage(const im_implementation *way, const json_t *params,
                                 const json_t *extra, im_job *job, im_error *err);
void im_implementation_free(im_implementation *way);

/* Appends a set whose one input holds the text: `batch` times over, or with 0 as a lone string. */
bool im_text_sets_add(im_input_sets *sets, im_bytes text, size_t batch, im_error *err);
