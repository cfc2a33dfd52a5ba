/* A document in GitHub's Markdown, short enough for a comment on a pull request. */
#pragma once

#include "document/document.h"

void im_markdown_render(const im_document *document, im_buffer *out);
