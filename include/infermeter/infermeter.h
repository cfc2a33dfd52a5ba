/* libinfermeter: compares C functions, tokenizes text and computes log-mel features.
 *
 * Errors   A function that can fail returns false or NULL. Unless its last argument is NULL, it
 *          then stores there an error for the caller to free. It leaves that alone on success.
 * Handles  One thread at a time may use a handle, or any number through const pointers. Different
 *          handles share nothing. Every function named _free accepts NULL.
 * Text     Strings are UTF-8, and are copied. Numbers in them have a decimal point in any locale.
 *
 * Later releases add functions, settings and values of enumerations, and keep all of these. */
#ifndef INFERMETER_INFERMETER_H
#define INFERMETER_INFERMETER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

/* That of the library which is running, as in "0.1.0". */
const char *infermeter_version(void);

typedef struct infermeter_error infermeter_error;

/* Names the cause and the remedy. Holds until the error is freed; empty for NULL. */
const char *infermeter_error_message(const infermeter_error *error);
void infermeter_error_free(infermeter_error *error);

/* Comparing functions */

typedef struct infermeter_comparison infermeter_comparison;
typedef struct infermeter_result infermeter_result;

/* Returns 0, or anything else to fail. It runs in a forked copy of the calling process, where it
 * is the only thread and from which nothing that it writes to memory comes back. */
typedef int infermeter_function(void *context);

infermeter_comparison *infermeter_comparison_create(void);
/* `call` is what is timed. `setup` may be NULL; it runs once in each process, before the first
 * call. Functions are numbered from 0 in the order of adding, and compared with the first. */
bool infermeter_comparison_add(infermeter_comparison *comparison, const char *name,
                               infermeter_function *setup, infermeter_function *call, void *context,
                               infermeter_error **error);
/* Takes an option of the command line without its dashes, as in ("threshold", "5%"): warmup,
 * iterations, repeats, time, precision, threshold, interval, seed, cpus, timeout or max-memory. */
bool infermeter_comparison_set(infermeter_comparison *comparison, const char *key,
                               const char *value, infermeter_error **error);
/* Returns when the measuring is done. A function that fails, crashes or hangs is no error of this
 * call: see its status. The result does not depend on the comparison, which may be run again. */
infermeter_result *infermeter_comparison_run(const infermeter_comparison *comparison,
                                             infermeter_error **error);
void infermeter_comparison_free(infermeter_comparison *comparison);

typedef enum {
    INFERMETER_STATUS_OK = 0,
    INFERMETER_STATUS_FAILED = 1,  /* it did not return 0, or took too much memory */
    INFERMETER_STATUS_CRASHED = 2, /* its process ended */
    INFERMETER_STATUS_TIMEOUT = 3
} infermeter_status;

typedef enum {
    INFERMETER_VERDICT_NONE = 0, /* it is the first function, or either of the two is not OK */
    INFERMETER_VERDICT_INCONCLUSIVE = 1,
    INFERMETER_VERDICT_SAME = 2,
    INFERMETER_VERDICT_FASTER = 3,
    INFERMETER_VERDICT_SLOWER = 4
} infermeter_verdict;

/* `index` is a function's number; one that was not added counts as failed. A figure that is not
 * known is NaN. Strings hold until the result is freed. */
infermeter_status infermeter_result_status(const infermeter_result *result, size_t index);
/* Why its status is not OK; otherwise empty. */
const char *infermeter_result_message(const infermeter_result *result, size_t index);
double infermeter_result_median_ns(const infermeter_result *result, size_t index);
infermeter_verdict infermeter_result_verdict(const infermeter_result *result, size_t index);
/* Its time over the first function's, and the bounds of the 95% interval of that. */
double infermeter_result_ratio(const infermeter_result *result, size_t index);
double infermeter_result_ratio_low(const infermeter_result *result, size_t index);
double infermeter_result_ratio_high(const infermeter_result *result, size_t index);
/* The report that the program would print, warnings included. It is for people, and may change. */
const char *infermeter_result_text(const infermeter_result *result);
/* The result file, with every sample, which `infermeter report` reads. */
const char *infermeter_result_json(const infermeter_result *result);
void infermeter_result_free(infermeter_result *result);

/* Tokenizing */

typedef struct infermeter_tokenizer infermeter_tokenizer;

/* Takes a tokenizer.json, its folder or a tiktoken rank file; or the name of a tiktoken encoding
 * or of a Hugging Face model, which is downloaded unless it is in that library's cache. */
infermeter_tokenizer *infermeter_tokenizer_create(const char *name, infermeter_error **error);
/* "add-special-tokens": "true" or "false", for those of the template, such as [CLS] and [SEP].
 * "max-length": the most ids to give, special ones included; "0" is no limit. */
bool infermeter_tokenizer_set(infermeter_tokenizer *tokenizer, const char *key, const char *value,
                              infermeter_error **error);
/* Reads `size` bytes; those that are not UTF-8 count as U+FFFD. The ids belong to the tokenizer
 * and hold until its next use. */
bool infermeter_tokenizer_encode(infermeter_tokenizer *tokenizer, const char *text, size_t size,
                                 const uint32_t **ids, size_t *count, infermeter_error **error);
void infermeter_tokenizer_free(infermeter_tokenizer *tokenizer);

/* Log-mel features */

typedef struct infermeter_logmel infermeter_logmel;

/* The variant is "whisper", "smart-turn", "torchaudio", "librosa" or "kaldi". */
infermeter_logmel *infermeter_logmel_create(const char *variant, infermeter_error **error);
/* Takes a setting of --frontend-set, as in ("n_mels", "128"). Whether the settings fit together is
 * checked when features are next computed. */
bool infermeter_logmel_set(infermeter_logmel *logmel, const char *key, const char *value,
                           infermeter_error **error);
/* Reads `count` finite mono samples at the "sample_rate", which is 16000 unless it was set. The
 * value of a band in a frame is features[band * frames + frame]. The features belong to the handle
 * and hold until its next use. */
bool infermeter_logmel_compute(infermeter_logmel *logmel, const float *samples, size_t count,
                               const float **features, size_t *bands, size_t *frames,
                               infermeter_error **error);
void infermeter_logmel_free(infermeter_logmel *logmel);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
