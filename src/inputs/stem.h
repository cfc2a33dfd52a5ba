/* An input's name as the stem of a file's. The caller frees the results. */
#pragma once

#include <stddef.h>

/* Escapes, as a URL would, what cannot stand in a file's name or would hide the file. A name that
 * is empty or too long gives way to its position. */
char *im_stem_for(const char *name, size_t position);
/* The reverse, from a file's name with its extension. */
char *im_stem_name_in(const char *file);
