/* Matches each part of a request to one of a model's inputs. */
#pragma once

#include "inputs/given.h"

/* Free it whatever the outcome. There is at least one set. */
bool im_given_read(const im_signature *signature, im_hints hints, const im_input_request *request,
                   im_given *given, im_error *err);
