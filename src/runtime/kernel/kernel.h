/* The runtimes that call a kernel on tensors in shared memory; see engine/checker/layout.h.
 *
 * Further keys of the stage:
 *   "backend"      "native", "opencl" or "python"
 *   "function"     the name that the target defines
 *   "builtin"      one of our own kernels, in place of a target
 *   "reference"    true if it may return anything that converts to the outputs' types
 *   "environment"  variables to set before anything is loaded
 * The param "device" is "cpu" or "cuda:N"; for OpenCL it is "auto", "cpu", "gpu" or "gpu:N".
 *
 * Requests for `control`, in the order of a call. A reply may hold "wrong", with the reason, or
 * "lacking", with what this machine lacks for running the kernel.
 *   {"do": "prepare", "layout", "seed"}  binds the tensors, and copies them to a device
 *   {"do": "fetch"}                      puts the results into the shared outputs
 *   {"do": "verify"}                     compares those with what they were when the call returned,
 *                                        and adds the remarks
 *   {"do": "remark"}                     also after a failure; "interpreted" if Triton's
 *                                        interpreter ran
 */
#pragma once

#include "runtime/runtime.h"

extern const im_runtime im_kernel;
extern const im_runtime im_python_kernel;
/* Loading it runs the target's Solution.solve on the stage's "spec_path". Its facts then hold
 * "artifact": {"code"} or {"program_path"}. */
extern const im_runtime im_python_solution;
