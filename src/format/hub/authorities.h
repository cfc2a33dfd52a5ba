/* Which certificate authorities a download trusts. */
#pragma once

/* The bundle that the environment names, as it would for requests or curl. Failing that NULL if
 * libcurl's own, `built_in`, is there or it needs none; else the system's, else the one installed
 * with the program. The caller frees it. */
char *im_authorities_file(const char *built_in);
