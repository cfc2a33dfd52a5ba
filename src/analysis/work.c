#include "analysis/work.h"

/* From each input's name to its number of elements. Their sum goes into `total`. */
static json_t *sizes_of(const im_case *record, double *total)
{
    const json_t *inputs = json_object_get(record->details, "inputs");
    json_t *sizes = json_object();
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *shape = json_object_get(json_array_get(inputs, i), "shape");
        double count = 1;
        for (size_t j = 0; j < json_array_size(shape); j++) {
            count *= json_number_value(json_array_get(shape, j));
        }
        im_json_set_number(sizes, im_json_text(json_array_get(inputs, i), "name", ""), count);
        *total += count;
    }
    return sizes;
}

/* Inputs are matched by name. If they have none in common, they have presumably been renamed. */
static bool same_input_sizes(const im_case *record, const im_case *reference)
{
    double our_total = 0;
    double their_total = 0;
    json_t *ours = sizes_of(record, &our_total);
    json_t *theirs = sizes_of(reference, &their_total);
    size_t shared = 0;
    size_t alike = 0;
    const char *name = NULL;
    json_t *size = NULL;
    json_object_foreach (ours, name, size) {
        shared += json_object_get(theirs, name) != NULL;
        alike += json_equal(json_object_get(theirs, name), size) != 0;
    }
    json_decref(ours);
    json_decref(theirs);
    return shared ? alike == shared
                  : our_total == their_total || our_total == 0 || their_total == 0;
}

static bool agree_on(const char *key, const json_t *ours, const json_t *theirs)
{
    return !json_object_get(ours, key) || !json_object_get(theirs, key)
        || json_equal(json_object_get(ours, key), json_object_get(theirs, key));
}

bool im_same_work(const im_case *record, const im_case *reference)
{
    /* A kernel has a size in place of inputs, and a tokenizer a text. */
    return record->input_set_count == reference->input_set_count
        && agree_on("size", record->params, reference->params)
        && agree_on("bytes_processed", record->details, reference->details)
        && same_input_sizes(record, reference);
}

double im_work_size(const im_case *record)
{
    double total = im_json_number(record->details, "bytes_processed", 0);
    json_decref(sizes_of(record, &total));
    return total * (double)IM_MAX(record->input_set_count, 1);
}
