/* A document as one page that fetches nothing. Its size is bounded: past a limit, rows and charts
 * are left out, and it says so. */
#pragma once

#include "document/document.h"

void im_html_render(const im_document *document, im_buffer *out);
