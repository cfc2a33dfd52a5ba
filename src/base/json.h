/* Conveniences over jansson. Getters take a NULL object, and treat a wrong type as absent. */
#pragma once

#include "base/error.h"

#include <jansson.h>
#include <stdint.h>

const char *im_json_text(const json_t *object, const char *key, const char *fallback);
int64_t im_json_int(const json_t *object, const char *key, int64_t fallback);
double im_json_number(const json_t *object, const char *key, double fallback);
bool im_json_flag(const json_t *object, const char *key);

/* A JSON string, with U+FFFD for bytes that are not UTF-8; null for NULL. */
json_t *im_json_from_text(const char *text);
/* A JSON number; null when it is not finite. */
json_t *im_json_from_number(double value);
/* The same, but an integer if the value is whole. */
json_t *im_json_from_exact(double value);

void im_json_set_text(json_t *object, const char *key, const char *text);
void im_json_set_int(json_t *object, const char *key, int64_t value);
void im_json_set_number(json_t *object, const char *key, double value);

/* The object or array under the key, made if it is absent. The parent keeps it. */
json_t *im_json_child_object(json_t *object, const char *key);
json_t *im_json_child_array(json_t *object, const char *key);
