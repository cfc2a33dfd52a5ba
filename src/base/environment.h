/* Environment variables. One that is empty counts as not set. */
#pragma once

const char *im_env(const char *name, const char *fallback);
