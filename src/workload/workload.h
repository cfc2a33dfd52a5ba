/* A workload says what one call is. It is one const table, listed in registry.c. */
#pragma once

#include "measure/plan/plan.h"
#include "present/present.h"
#include "spec/command.h"

typedef struct {
    /* It also takes the options of the method, the limits, the gate and the reports. */
    im_command command;
    /* Those that it gives its cases, up to NULL. A saved result finds it by them. */
    const char *const *kinds;
    /* Its own, beyond those of result/metric.h, up to NULL. May be NULL. Its `conclude` hook gives
     * them their values, with analysis/figures.h. */
    const im_metric *const *metrics;

    /* Turns the spec into groups of cases. It refuses bad input here, before anything is timed. The
     * plan comes with its result, method and limits. */
    bool (*plan)(const im_spec *spec, im_plan *plan, im_error *err);

    /* The rest may be NULL. */

    /* Finishes a spec that was just parsed, as with a default that depends on another option. */
    bool (*complete)(im_spec *spec, im_error *err);
    /* Without it, a run is shown as a table of every figure. */
    im_presenter *present;
    /* Whether a run that was not interrupted did its job; `usual` is that no case failed. */
    bool (*succeeded)(const im_spec *spec, const im_result *result, bool usual);
    /* Gives a saved case the figures that no alias of a metric holds. */
    void (*restore)(im_case *record);
} im_workload;
