/* The models of a run: each target on each runtime that --runtime lists, or else on its usual one,
 * with the settings that are compared on it. */
#pragma once

#include "measure/plan/plan.h"
#include "workload/model/model.h"

/* --name */
extern const im_option_set im_naming_options;

typedef struct {
    im_model *models;
    json_t **settings; /* for each model, the points of its compared options; see spec/sweep.h */
    size_t count;
    /* The targets that a listed runtime cannot run, each as a point with a "name", a "target" and
     * a "reason". */
    json_t *refused;
    /* Set beforehand by a workload that finds a target's file, and learns of its inputs, in its own
     * way. No model is then exported, or loaded to be asked. */
    bool (*locate)(const char *typed, char **address, im_error *err);
} im_models;

/* `own` are the workload's options, whose lists are compared too. Free it even if this fails. */
bool im_models_open(const im_spec *spec, const im_options *own, const im_limits *limits,
                    im_models *models, im_error *err);
/* Appends a case of a model with one of its settings, named and identified after both. */
im_job *im_models_add_case(const im_model *model, const json_t *setting, const char *kind,
                           im_experiment *experiment, im_case **record);
/* Appends a failed case, whose job has no stage, for each that was refused. */
void im_models_add_refused(const im_models *models, const char *kind, im_experiment *experiment);
void im_models_free(im_models *models);
