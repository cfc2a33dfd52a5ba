/* Reads what a speech model's files say about its front end and its tensors. */
#pragma once

#include "engine/logmel/config.h"

typedef enum {
    IM_METADATA_NONE,
    IM_METADATA_MODEL,        /* model_metadata.json */
    IM_METADATA_PREPROCESSOR, /* Hugging Face's preprocessor_config.json */
    IM_METADATA_CHECKPOINT,
} im_metadata_kind;

/* Zero says nothing. Text is NULL where the file leaves it to the defaults. */
typedef struct {
    im_metadata_kind kind;
    const char *variant;
    json_t *settings; /* of the front end, by their proper keys; each is valid by itself */
    json_t *ignored;  /* an array of the keys under "frontend" that mean nothing to us */
    char *extractor;  /* the feature_extractor_type, if it is not one that we reproduce */
    char *features_name;
    char *mask_name;
    char *output_name;
} im_metadata;

/* Takes either kind of file, and tells them apart by their keys. */
bool im_metadata_parse(const json_t *json, im_metadata *metadata, im_error *err);
/* Takes the plain values of a checkpoint's dict, and gives defaults to the sizes that it lacks. */
bool im_metadata_parse_checkpoint(const json_t *json, im_metadata *metadata, im_error *err);
/* Whether it has any of them itself. */
bool im_metadata_checkpoint_has_sizes(const json_t *json);
/* False for a file that only shares the name, being another tool's. */
bool im_metadata_is_about_audio(const im_metadata *metadata);
/* Fails if a key that this kind of file must have is neither in it nor in `overrides`. */
bool im_metadata_check_complete(const im_metadata *metadata, const json_t *overrides,
                                im_error *err);
void im_metadata_free(im_metadata *metadata);

/* The front end: `overrides` outrank the metadata, which outranks the variant's defaults.
 * `variant` and `overrides`, which has proper keys, may be NULL. */
bool im_metadata_frontend(const im_metadata *metadata, const char *variant, const json_t *overrides,
                          im_logmel_config *config, im_error *err);
