/* --help, written from the tables of commands and options. */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

/* With `overview`, the other commands are listed too. */
void im_help(const im_command *command, bool overview, im_buffer *out);

/* The phrases that the manual shares with it. The caller frees them. */
char *im_help_usage(const im_command *command) IM_NEVER_NULL;
char *im_help_spelling(const im_option *option) IM_NEVER_NULL;
char *im_help_meaning(const im_option *option) IM_NEVER_NULL;
