/* A report formats an analysed result. It computes nothing. */
#pragma once

#include "base/buffer.h"
#include "result/result.h"
#include "spec/spec.h"

typedef struct {
    const im_option_set *options;
    const char *command; /* the only one that it serves, or NULL for all */
    bool rebuilt;        /* `report` writes it too, from a result of that command */

    /* A report of one file gives the key of the option that names it, and this function. */
    const char *key;
    void (*format)(const im_result *result, im_buffer *out);

    /* Any other gives these instead, which do nothing unless the spec asks for it. The check comes
     * before measuring, when the result has its groups and cases but no samples. */
    bool (*check)(const im_spec *spec, const im_result *result, im_error *err);
    bool (*write)(const im_spec *spec, const im_result *result, im_error *err);
    /* Whether it will use standard output, so that the terminal report must not. May be NULL. */
    bool (*prints)(const im_spec *spec);
} im_report;

void im_reports_add_options(const char *command, im_options *options);
bool im_reports_check(const im_spec *spec, const im_result *result, im_error *err);
bool im_reports_print(const im_spec *spec);
/* Tries them all, and keeps the first failure's message. */
bool im_reports_write(const im_spec *spec, const im_result *result, im_error *err);
