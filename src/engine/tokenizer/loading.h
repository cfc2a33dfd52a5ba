/* How the readers of a tokenizer's parts fail: a part is either damaged or one that we lack. */
#pragma once

#include "base/error.h"

typedef struct {
    im_error *err;
    bool unsupported;
} im_loading;

/* Both take a format, and yield false. */
#define im_lacks(loading, ...)                                                                     \
    ((loading)->unsupported = true, im_error_write((loading)->err, __VA_ARGS__),                   \
     im_fail((loading)->err,                                                                       \
             "the native tokenizer lacks %s; use Python's tokenizers for this file",               \
             (loading)->err->message))
#define im_damaged(loading, ...)                                                                   \
    (im_error_write((loading)->err, __VA_ARGS__),                                                  \
     im_fail((loading)->err, "%s; the file is damaged, so download or export it again",            \
             (loading)->err->message))
