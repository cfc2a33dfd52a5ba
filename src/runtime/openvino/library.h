/* Opens OpenVINO's C library at run time. What we use of its interface is declared here, so that
 * building needs no headers. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct im_ov_core im_ov_core;
typedef struct im_ov_model im_ov_model; /* a compiled one */
typedef struct im_ov_request im_ov_request;
typedef struct im_ov_port im_ov_port;
typedef struct im_ov_tensor im_ov_tensor;

typedef struct {
    int64_t rank;
    int64_t *dims;
} im_ov_shape;

typedef struct {
    int64_t least;
    int64_t most; /* -1 for no limit */
} im_ov_range;

typedef struct {
    im_ov_range rank;
    im_ov_range *dims;
} im_ov_partial_shape;

typedef struct {
    const char *build;
    const char *description;
} im_ov_version;

typedef struct {
    char **names;
    size_t count;
} im_ov_devices;

/* An int that is returned is 0, or an error's number. One that is passed is a type of element. */
#define IM_OV_FUNCTIONS(X)                                                                         \
    X(const char *, get_last_err_msg, void)                                                        \
    X(int, get_openvino_version, im_ov_version *)                                                  \
    X(void, free, const char *)                                                                    \
    X(int, core_create, im_ov_core **)                                                             \
    X(int, core_get_available_devices, const im_ov_core *, im_ov_devices *)                        \
    X(int, core_set_property, const im_ov_core *, const char *, ...)                               \
    X(int, core_compile_model_from_file, const im_ov_core *, const char *, const char *, size_t,   \
      im_ov_model **, ...)                                                                         \
    X(int, compiled_model_get_property, const im_ov_model *, const char *, char **)                \
    X(int, compiled_model_inputs_size, const im_ov_model *, size_t *)                              \
    X(int, compiled_model_outputs_size, const im_ov_model *, size_t *)                             \
    X(int, compiled_model_input_by_index, const im_ov_model *, size_t, im_ov_port **)              \
    X(int, compiled_model_output_by_index, const im_ov_model *, size_t, im_ov_port **)             \
    X(int, compiled_model_input_by_name, const im_ov_model *, const char *, im_ov_port **)         \
    X(int, compiled_model_output_by_name, const im_ov_model *, const char *, im_ov_port **)        \
    X(int, compiled_model_create_infer_request, const im_ov_model *, im_ov_request **)             \
    X(int, port_get_any_name, const im_ov_port *, char **)                                         \
    X(int, port_get_element_type, const im_ov_port *, int *)                                       \
    X(int, port_get_partial_shape, const im_ov_port *, im_ov_partial_shape *)                      \
    X(void, partial_shape_free, im_ov_partial_shape *)                                             \
    X(void, output_const_port_free, im_ov_port *)                                                  \
    X(int, infer_request_set_tensor_by_const_port, im_ov_request *, const im_ov_port *,            \
      const im_ov_tensor *)                                                                        \
    X(int, infer_request_get_tensor_by_const_port, const im_ov_request *, const im_ov_port *,      \
      im_ov_tensor **)                                                                             \
    X(int, infer_request_infer, im_ov_request *)                                                   \
    X(int, tensor_create, int, im_ov_shape, im_ov_tensor **)                                       \
    X(int, tensor_create_from_host_ptr, int, im_ov_shape, void *, im_ov_tensor **)                 \
    X(int, tensor_get_element_type, const im_ov_tensor *, int *)                                   \
    X(int, tensor_get_shape, const im_ov_tensor *, im_ov_shape *)                                  \
    X(int, tensor_get_byte_size, const im_ov_tensor *, size_t *)                                   \
    X(int, tensor_data, const im_ov_tensor *, void **)                                             \
    X(void, tensor_free, im_ov_tensor *)                                                           \
    X(int, shape_free, im_ov_shape *)

#define IM_OV_DECLARE(result, name, ...) result (*name)(__VA_ARGS__);

/* Each function is its library's, without the "ov_". */
typedef struct {
    IM_OV_FUNCTIONS(IM_OV_DECLARE)
    char *version;
    im_ov_core *core;
} im_ov;

bool im_ov_open(const char *path, im_ov *ov, im_error *err);
/* True for a status of 0; else takes the library's message. */
bool im_ov_ok(const im_ov *ov, int status, im_error *err);

#define IM_OV_CALL(ov, function, ...) im_ov_ok(ov, (ov)->function(__VA_ARGS__), err)
