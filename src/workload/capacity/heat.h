/* Puts crews under load. */
#pragma once

#include "workload/capacity/study.h"

/* Full batches of the last size that is bound, for so long and for at least so many calls each. */
bool im_serve_flat_out(im_crew *crew, const im_setting *setting, double ns, size_t calls,
                       im_trial *trial, im_error *err);
/* Opens a crew of the contender's. */
bool im_heat_open(const im_study *study, const im_contender *contender, im_layout layout,
                  im_crew **crew, im_error *err);
/* Unless the run was interrupted, which is no fault of the contender's. */
void im_heat_fail(const im_study *study, im_contender *contender, im_status status,
                  const im_error *err);

/* Gives the attempt a load at this rate: `parts` of about `part_ns` each, with at least `least`
 * requests in all. With a rate of 0 it runs flat out. */
void im_attempt_plan(const im_study *study, im_attempt *attempt, double rate, size_t parts,
                     double part_ns, size_t least);

typedef struct {
    im_contender *contender;
    im_attempt *attempt;
} im_entry;

/* Runs each part of every entry in a fresh crew, one crew at a time. Every second round retraces
 * the one before, so that a steady drift falls on all alike. An entry drops out when it is
 * overloaded, or has missed the goal and is to end then. */
void im_heat_run(const im_study *study, const im_entry *entries, size_t count, const char *doing);
