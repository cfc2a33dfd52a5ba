/* Documents that are written from the tables of commands and options. */
#pragma once

#include "base/buffer.h"

void im_manual_roff(im_buffer *out);
void im_manual_markdown(im_buffer *out);
void im_manual_bash(im_buffer *out);
void im_manual_zsh(im_buffer *out);
void im_manual_fish(im_buffer *out);
