/* A file of its own, so that workers link neither uchardet nor the C++ library under it. */
#include "base/str.h"
#include "base/textfile.h"

#if defined(IM_HAS_UCHARDET)
#include <uchardet.h>

static char *detect(im_bytes bytes)
{
    uchardet_t detector = uchardet_new();
    uchardet_handle_data(detector, (const char *)bytes.data, bytes.size);
    uchardet_data_end(detector);
    char *name = im_str_copy(uchardet_get_charset(detector));
    uchardet_delete(detector);
    return name;
}
#else
static char *(*const detect)(im_bytes) = NULL;
#endif

bool im_textfile_read_guessing(const char *path, im_buffer *text, const char **guess, im_error *err)
{
    im_guessing guessing = {detect, NULL};
    bool ok = im_textfile_read_with(path, text, &guessing, err);
    *guess = ok ? guessing.phrase : NULL;
    return ok;
}
