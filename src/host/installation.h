/* The files that come with the program, wherever it was built, installed or moved to. */
#pragma once

/* The path of one, whether or not it is there. The caller frees it. */
char *im_installation_path(const char *name);
/* The same, but NULL unless it is there. */
char *im_installation_find(const char *name);
