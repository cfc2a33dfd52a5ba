#include "workload/kernel/sizes.h"

#include "base/str.h"
#include "spec/option.h"

#include <ctype.h>

/* Writes out each power of two, as in 2^20. The caller frees the result. */
static char *without_powers(const char *text)
{
    im_buffer plain = {0};
    for (const char *at = text; *at;) {
        char *end = NULL;
        bool power = im_str_starts(at, "2^") && isdigit((unsigned char)at[2])
                  && (at == text || !isdigit((unsigned char)at[-1]));
        unsigned long exponent = power ? strtoul(at + 2, &end, 10) : 0;
        if (power && exponent < 63) {
            im_buffer_printf(&plain, "%llu", 1ULL << exponent);
            at = end;
        } else {
            im_buffer_putc(&plain, *at++);
        }
    }
    return im_buffer_take(&plain);
}

static bool add_size(const json_t *lengths, size_t first, size_t rank, im_problem *problem,
                     im_error *err)
{
    im_shape *size = IM_PUSH(problem->sizes, problem->size_count);
    for (; size->rank < rank; size->rank++) {
        size->dims[size->rank] = json_integer_value(json_array_get(lengths, first + size->rank));
        if (size->dims[size->rank] < 1) {
            return im_fail(err, "--size: every length must be at least 1");
        }
    }
    return problem->size_count <= IM_MOST_SIZES
        || im_fail(err, "--size: a run takes at most %d sizes; give fewer", IM_MOST_SIZES);
}

/* With one dimension, an item may also be a range, as in other lists. */
bool im_kernel_add_sizes(const char *typed, im_problem *problem, im_error *err)
{
    size_t rank = im_problem_rank(problem);
    const im_option option = {"size", "LIST", rank == 1 ? IM_OPTION_INTEGER : IM_OPTION_SHAPE,
                              rank == 1 ? IM_OPTION_LIST : 0, .least = 1};
    char *text = without_powers(typed);
    json_t *values = json_object();
    bool ok = im_option_store(&option, text, values, err);
    const json_t *lengths = json_object_get(values, "size");
    ok = ok
      && (rank == 1 || json_array_size(lengths) == rank
          || im_fail(err,
                     "--size: %s has %zu dimensions; join that many lengths with x, not \"%s\"",
                     problem->name, rank, typed));
    for (size_t i = 0; ok && i < json_array_size(lengths); i += rank) {
        ok = add_size(lengths, i, rank, problem, err);
    }
    json_decref(values);
    free(text);
    return ok;
}
