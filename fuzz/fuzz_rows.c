#include "fuzz.h"

#include "base/textfile.h"
#include "format/rows/label_file.h"
#include "format/rows/rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {"a.txt", "a.csv", "a.jsonl"};
    im_buffer text = {0};
    im_error err;
    bool decoded = im_textfile_decode((im_bytes){data, size}, &text, NULL, &err);
    for (size_t i = 0; decoded && i < 2 * IM_COUNT(names); i++) {
        im_rows rows;
        if (im_rows_parse(im_buffer_text(&text), names[i / 2], i % 2 ? "a.0" : NULL, &rows, &err)) {
            im_rows_free(&rows);
        }
    }
    json_t *labels = NULL;
    im_label_file_parse(im_buffer_text(&text), &labels, &err);
    json_decref(labels);
    im_buffer_free(&text);
    return 0;
}
