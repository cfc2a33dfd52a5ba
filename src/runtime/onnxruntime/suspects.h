/* What --explain tries in ONNX Runtime alone, and how its settings are written in Python. */
#pragma once

#include "runtime/suspect.h"

/* A runtime's `spell` and `add_suspects`. */
char *im_ort_spell(const char *key, const char *value);
void im_ort_add_suspects(const json_t *params, const json_t *sizes, im_suspects *suspects);
