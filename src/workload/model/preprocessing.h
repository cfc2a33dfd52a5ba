/* Finds the file that says how a model's pictures or sound are prepared. */
#pragma once

#include "workload/model/feed.h"

typedef struct {
    char *path; /* NULL if none was found */
    json_t *settings;
} im_preprocessing;

/* That which --metadata names. Otherwise the first that `suits` of MODEL.json,
 * preprocessor_config.json and config.json, beside the model or above its format's folder. */
bool im_preprocessing_find(const im_feeding *feeding, bool (*suits)(const json_t *settings),
                           im_preprocessing *found, im_error *err);
void im_preprocessing_free(im_preprocessing *found);
