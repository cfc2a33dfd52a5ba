/* --help, written from the tables of commands and options. */
#pragma once

#include "base/buffer.h"
#include "cli/command.h"

/* With `overview`, the other commands are listed too. */
void im_help(const im_command *command, bool overview, im_buffer *out);
