/* read_rows FILE [FIELD] prints the file's texts, or pairs of them, as a JSON array. */
#include "base/json.h"
#include "format/rows/rows.h"

int main(int argc, char **argv)
{
    im_error err = {"wrong usage"};
    im_rows rows;
    if (argc < 2 || !im_rows_load(argv[1], argv[2], &rows, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    json_t *texts = json_array();
    for (size_t i = 0; i < rows.count; i++) {
        json_array_append_new(texts, rows.seconds
                                         ? json_pack("[ss]", rows.texts[i], rows.seconds[i])
                                         : json_string(rows.texts[i]));
    }
    json_dumpf(texts, stdout, JSON_INDENT(1));
    json_decref(texts);
    im_rows_free(&rows);
    return 0;
}
