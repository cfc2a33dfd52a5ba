#include "runtime/openvino/library.h"

#include "base/str.h"

#include <dlfcn.h>
#include <string.h>

#define FIND(result, name, ...)                                                                    \
    ov->name = (result (*)(__VA_ARGS__))dlsym(library, "ov_" #name);                               \
    found &= ov->name != NULL;

static bool find_functions(im_ov *ov, void *library)
{
    bool found = true;
    IM_OV_FUNCTIONS(FIND)
    return found;
}

/* Older releases number the types of elements otherwise. */
static bool numbers_types_as_we_do(const im_ov *ov)
{
    static const struct {
        int type;
        size_t bytes;
    } known[] = {{4, 4}, {10, 8}, {16, 1}, {19, 8}};
    bool same = true;
    for (size_t i = 0; same && i < IM_COUNT(known); i++) {
        im_ov_tensor *tensor = NULL;
        size_t bytes = 0;
        same = ov->tensor_create(known[i].type, (im_ov_shape){1, (int64_t[]){1}}, &tensor) == 0
            && ov->tensor_get_byte_size(tensor, &bytes) == 0 && bytes == known[i].bytes;
        ov->tensor_free(tensor);
    }
    return same;
}

bool im_ov_open(const char *path, im_ov *ov, im_error *err)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return im_fail(err, "cannot open OpenVINO: %s; install it again", dlerror());
    }
    im_ov_version version = {0};
    if (!find_functions(ov, library) || !numbers_types_as_we_do(ov)) {
        return im_fail(err, "%s is too old; upgrade it with `pip install -U openvino`", path);
    }
    if (!IM_OV_CALL(ov, get_openvino_version, &version)) {
        return false;
    }
    ov->version = im_str_copy_n(version.build, strcspn(version.build, "-"));
    return IM_OV_CALL(ov, core_create, &ov->core);
}

/* Each layer that passes an error on adds a line that cites its source file. */
bool im_ov_ok(const im_ov *ov, int status, im_error *err)
{
    if (status == 0) {
        return true;
    }
    const char *message = ov->get_last_err_msg();
    im_buffer text = {0};
    for (const char *rest = message ? message : ""; *rest; rest += strspn(rest, "\n ")) {
        char *line = im_str_copy_n(rest, strcspn(rest, "\n"));
        rest += strlen(line);
        if (!im_str_starts(line, "Exception from ") && !im_str_starts(line, "Check '")) {
            im_buffer_separate(&text, "\n");
            im_buffer_puts(&text, line);
        }
        free(line);
    }
    im_error_write(err, "OpenVINO: %s", text.size ? text.data : message ? message : "it failed");
    im_buffer_free(&text);
    if (message) {
        ov->free(message);
    }
    return false;
}
