/* Reads the small text files in which Linux describes itself. See host/machine.h for `root`. */
#pragma once

/* The file's start, without trailing white space; NULL if it is absent. The caller frees it. */
char *im_probe_read(const char *root, const char *path);

/* The value on the first line of the form "KEY: VALUE", "KEY=VALUE" or "KEY VALUE", unquoted. The
 * text may be NULL. The caller frees the result, which is NULL if there is no such line. */
char *im_probe_field(const char *text, const char *key);

/* The number under the key, or with no key the one that starts the text. */
double im_probe_number(const char *text, const char *key, double fallback);
