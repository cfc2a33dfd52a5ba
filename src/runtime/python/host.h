/* Runtimes that are Python libraries. Each is an adapter, python/infermeter_host/adapters/NAME.py,
 * and a table that is listed in the registry:
 *
 *     const im_runtime im_thing = {.name = "NAME", .plan = im_python_plan, IM_PYTHON_HOSTED};
 *
 * Add `.formats` for `run` to use it, and `.survey = im_python_survey` for a line in `doctor`. */
#pragma once

#include "runtime/runtime.h"

/* --python */
extern const im_option_set im_python_options;

/* That of --python, or else the usual one. The caller frees it. */
char *im_python_interpreter(const json_t *params, im_error *err);
/* Finds the interpreter, and fills in the command that starts the host. */
bool im_python_plan(const json_t *stage, json_t *command, im_error *err);
bool im_python_start(const json_t *stage, void **session, im_error *err);
bool im_python_survey(const json_t *stage, im_buffer *line, im_error *err);
bool im_python_load(void *session, im_error *err);
bool im_python_describe(void *session, json_t *facts, im_error *err);
bool im_python_bind(void *session, size_t set, const im_tensors *inputs, im_error *err);
bool im_python_run(void *session, size_t set, im_error *err);
bool im_python_run_empty(void *session, im_error *err);
bool im_python_outputs(void *session, const im_tensors **outputs, im_error *err);
bool im_python_examples(void *session, const im_tensors **examples, im_error *err);
bool im_python_control(void *session, const json_t *request, json_t *reply, im_error *err);
/* For `.decoder`, where the adapter has `decoder`. */
extern const im_decoder im_python_decoder;

#define IM_PYTHON_HOSTED                                                                           \
    .host_options = &im_python_options, .run_empty = im_python_run_empty,                          \
    .start = im_python_start, .load = im_python_load, .describe = im_python_describe,              \
    .bind = im_python_bind, .run = im_python_run, .outputs = im_python_outputs,                    \
    .control = im_python_control
