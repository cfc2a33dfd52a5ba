/* How every command that has a result ends. */
#pragma once

#include "analysis/gate.h"
#include "cli/exit.h"
#include "document/document.h"

/* To standard output. */
bool im_print(const im_document *document, im_error *err);
/* Prints the terminal report, and writes the others that the spec asks for. */
bool im_publish(const im_spec *spec, const im_result *result, im_error *err);

/* Whether a case failed. In a comparison of saved results, only the new side counts. */
im_exit im_exit_of_cases(const im_result *result);
/* The gate speaks only when all else is fine. */
im_exit im_exit_after_gate(im_exit code, im_gate_outcome outcome);
