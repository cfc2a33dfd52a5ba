/* The settings of the hub's own client, read as it reads them. The caller frees the text. */
#pragma once

#include <stdbool.h>

/* With its scheme, and no slash at its end. */
char *im_hub_endpoint(void);
char *im_hub_cache_folder(void);
bool im_hub_is_offline(void);
/* NULL if there is none to send. */
char *im_hub_token(void);

/* The first word of one of the client's small files, or NULL. Frees the path. */
char *im_hub_word_in_file(char *path);
