/* Inputs that nobody could foresee, and poisoned outputs. */
#pragma once

#include "engine/checker/trial.h"

/* Draws the inputs with a fresh key from the system's entropy, and poisons outputs and guards. */
bool im_trial_draw(im_trial *trial, im_error *err);
