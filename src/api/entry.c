#include "api/entry.h"

#include "base/memory.h"

struct infermeter_error {
    im_error cause;
};

const char *infermeter_version(void)
{
    return IM_VERSION;
}

const char *infermeter_error_message(const infermeter_error *error)
{
    return error ? error->cause.message : "";
}

void infermeter_error_free(infermeter_error *error)
{
    free(error);
}

locale_t im_api_enter(void)
{
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

bool im_api_leave(locale_t callers, bool ok, const im_error *err, infermeter_error **error)
{
    locale_t ours = uselocale(callers);
    if (ours != callers) {
        freelocale(ours);
    }
    return im_api_finish(ok, err, error);
}

bool im_api_finish(bool ok, const im_error *err, infermeter_error **error)
{
    if (!ok && error) {
        *error = im_alloc(1, sizeof **error);
        im_error_write(&(*error)->cause, "%s", err->message);
    }
    return ok;
}
