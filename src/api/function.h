/* The runtime whose target is a function of the program that has linked the library. */
#pragma once

#include "measure/plan/job.h"

#include <infermeter/infermeter.h>

typedef struct {
    char *name;
    infermeter_function *setup; /* may be NULL */
    infermeter_function *call;
    void *context;
} im_function;

/* Fills an empty job. Its workers are forks, and find the function at this same address. */
bool im_function_job(const im_function *function, im_job *job, im_error *err);
