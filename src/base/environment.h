/* Environment variables. One that is empty counts as not set. */
#pragma once

const char *im_env(const char *name, const char *fallback);
/* The place of one of our own files or folders in the user's cache. The caller frees it. */
char *im_env_cache_path(const char *name);
