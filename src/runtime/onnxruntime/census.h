/* Counts the nodes that each provider took. Counting costs time and memory, so it is done in a
 * throwaway worker. */
#pragma once

#include "runtime/onnxruntime/providers.h"

/* Zero has counted nothing. */
typedef struct {
    json_t *nodes;         /* a provider's short name -> count */
    json_t *cpu_operators; /* operator -> count, where the library tells */
} im_ort_census;

/* A logger whose parameter is the census: a library before 1.24 says where the
 * nodes went only in its log. */
void ORT_API_CALL im_ort_census_listen(void *census, OrtLoggingLevel severity, const char *category,
                                       const char *id, const char *location, const char *message);

bool im_ort_census_begin(const im_ort *ort, OrtSessionOptions *options, im_error *err);

/* Adds "nodes" and "warnings" to the facts. Fails if the device took no node. */
bool im_ort_census_end(const im_ort *ort, const OrtSession *session, const im_ort_device *device,
                       im_ort_census *census, json_t *facts, im_error *err);
