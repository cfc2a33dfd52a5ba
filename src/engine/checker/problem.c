#include "engine/checker/problem.h"

#include "base/file.h"
#include "base/jsonfile.h"
#include "base/str.h"
#include "engine/add/add.h"
#include "engine/checker/formula.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char vector_add[] =
    "{\"name\": \"" IM_VECTOR_ADD "\", \"function\": \"add\", \"dimensions\": [\"n\"],"
    " \"inputs\": [{\"name\": \"x\", \"shape\": [\"n\"]}, {\"name\": \"y\", \"shape\": [\"n\"]}],"
    " \"outputs\": [{\"name\": \"out\", \"shape\": [\"n\"]}],"
    " \"sizes\": [268435456], \"atol\": 1e-8, \"rtol\": 1e-5, \"bytes\": \"12 * n\"}";

static void expect_sum(const im_layout *layout, const uint8_t *inputs, size_t first, size_t count,
                       void *expected)
{
    const float *x = (const float *)(inputs + layout->operands[0].offset);
    const float *y = (const float *)(inputs + layout->operands[1].offset);
    im_add_plain(x + first, y + first, expected, count);
}

/* `known` ends with NULL. A misspelt key would otherwise loosen a check without a word. */
static bool check_keys(json_t *object, const char *const *known, im_error *err)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (object, key, value) {
        im_nearest nearest = {.typed = key};
        size_t i = 0;
        for (; known[i] && !im_str_equal(known[i], key); i++) {
            im_nearest_offer(&nearest, known[i]);
        }
        if (!known[i]) {
            return nearest.best
                     ? im_fail(err, "unknown key \"%s\"; did you mean \"%s\"?", key, nearest.best)
                     : im_fail(err, "unknown key \"%s\"; docs/kernels.md lists them", key);
        }
    }
    return json_is_object(object) || im_fail(err, "it must be an object, in braces");
}

static bool is_identifier(const char *text)
{
    size_t length = 0;
    while (text && (isalnum((unsigned char)text[length]) || text[length] == '_')) {
        length++;
    }
    return length > 0 && length < sizeof((im_operand *)NULL)->name && !text[length]
        && !isdigit((unsigned char)*text);
}

static bool parse_dtype(const json_t *json, im_dtype *dtype, im_error *err)
{
    static const im_dtype usable[] = {IM_FLOAT32, IM_FLOAT64, IM_FLOAT16, IM_BFLOAT16, IM_INT8,
                                      IM_UINT8,   IM_INT16,   IM_INT32,   IM_INT64};
    im_buffer names = {0};
    *dtype = json ? IM_DTYPE_UNKNOWN : IM_FLOAT32;
    for (size_t i = 0; i < IM_COUNT(usable); i++) {
        const char *name = im_dtype_name(usable[i]);
        *dtype = im_str_equal(json_string_value(json), name) ? usable[i] : *dtype;
        im_buffer_separate(&names, ", ");
        im_buffer_puts(&names, name);
    }
    bool ok = *dtype != IM_DTYPE_UNKNOWN || im_fail(err, "\"dtype\" must be one of %s", names.data);
    im_buffer_free(&names);
    return ok;
}

static bool parse_range(const json_t *json, im_operand *operand, im_error *err)
{
    double least = 0;
    double most = 0;
    im_dtype_range(operand->dtype, &least, &most);
    operand->high = im_dtype_is_float(operand->dtype) ? 1 : 100;
    return !json
        || (json_unpack((json_t *)json, "[FF!]", &operand->low, &operand->high) == 0
            && least <= operand->low && operand->low < operand->high && operand->high <= most + 1
            && isfinite(operand->high - operand->low))
        || im_fail(err, "\"range\" must be [low, high], rising and within what its type holds");
}

static bool count_of(const json_t *formula, const json_t *names, int64_t *count, im_error *err)
{
    double value = 0;
    if (!im_formula_evaluate(formula, names, &value, err)) {
        return false;
    }
    if (value < 1 || value > 0x1p53) {
        return im_fail(err, "a length comes to %g; it must be from 1 to 2^53", value);
    }
    *count = (int64_t)value;
    return true;
}

static bool parse_operand(json_t *json, const json_t *names, im_operand *operand, im_error *err)
{
    static const char *const keys[] = {"name", "dtype", "shape", "range", NULL};
    const char *name = im_json_text(json, "name", NULL);
    const json_t *shape = json_object_get(json, "shape");
    bool ok = check_keys(json, keys, err)
           && (is_identifier(name) || im_fail(err, "give it a \"name\" such as \"x\""))
           && parse_dtype(json_object_get(json, "dtype"), &operand->dtype, err)
           && parse_range(json_object_get(json, "range"), operand, err)
           && ((json_is_array(shape) && json_array_size(shape) <= IM_MAX_RANK)
               || im_fail(err, "give it a \"shape\" such as [\"n\", 4], of at most %d lengths",
                          IM_MAX_RANK));
    snprintf(operand->name, sizeof operand->name, "%s", name ? name : "");
    while (ok && operand->shape.rank < json_array_size(shape)) {
        size_t axis = operand->shape.rank++;
        ok = count_of(json_array_get(shape, axis), names, &operand->shape.dims[axis], err);
    }
    return ok;
}

static bool parse_operands(const im_problem *problem, const char *key, const json_t *names,
                           im_layout *layout, im_error *err)
{
    const json_t *list = json_object_get(problem->json, key);
    if (json_array_size(list) == 0 || layout->count + json_array_size(list) > IM_MOST_OPERANDS) {
        return im_fail(err, "\"%s\" must list at least one tensor; a problem has at most %d", key,
                       IM_MOST_OPERANDS);
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!parse_operand(json_array_get(list, i), names, &layout->operands[layout->count++],
                           err)) {
            return im_error_context(err, "%s[%zu]", key, i);
        }
    }
    return true;
}

/* Leaves the value as it is if the key is absent. */
static bool evaluate_key(const im_problem *problem, const char *key, const json_t *names,
                         double *value, im_error *err)
{
    const json_t *formula = json_object_get(problem->json, key);
    return !formula
        || (im_formula_evaluate(formula, names, value, err)
            && ((*value > 0 && *value < 0x1p63) || im_fail(err, "it must be above 0, below 2^63")))
        || im_error_context(err, "%s", key);
}

static bool weigh(const im_problem *problem, const json_t *names, im_layout *layout, im_work *work,
                  im_error *err)
{
    double items = (double)im_shape_count(&layout->operands[layout->input_count].shape);
    *work = (im_work){0};
    for (size_t i = 0; i < layout->count; i++) {
        work->bytes += (double)layout->operands[i].bytes;
    }
    bool ok = evaluate_key(problem, "bytes", names, &work->bytes, err)
           && evaluate_key(problem, "flops", names, &work->flops, err)
           && evaluate_key(problem, "work_items", names, &items, err);
    layout->work_items = ok ? (size_t)ceil(items) : 0;
    return ok;
}

bool im_problem_layout(const im_problem *problem, const im_shape *size, im_layout *layout,
                       im_work *work, im_error *err)
{
    const json_t *dimensions = json_object_get(problem->json, "dimensions");
    json_t *names = json_object();
    for (size_t i = 0; i < size->rank; i++) {
        im_json_set_int(names, json_string_value(json_array_get(dimensions, i)), size->dims[i]);
    }
    *layout = (im_layout){.size = *size};
    bool ok = parse_operands(problem, "inputs", names, layout, err);
    layout->input_count = layout->count;
    ok = ok && parse_operands(problem, "outputs", names, layout, err)
      && im_layout_arrange(layout, err)
      && weigh(problem, names, layout, work ? work : &(im_work){0}, err);
    json_decref(names);
    return ok;
}

double im_problem_tolerance(const im_problem *problem, double expected)
{
    return isfinite(expected) ? problem->atol + problem->rtol * fabs(expected) : 0;
}

bool im_problem_accepts(const im_problem *problem, double value, double expected)
{
    return value == expected || fabs(value - expected) <= im_problem_tolerance(problem, expected);
}

size_t im_problem_rank(const im_problem *problem)
{
    return json_array_size(json_object_get(problem->json, "dimensions"));
}

static bool check_dimensions(const im_problem *problem, im_error *err)
{
    const json_t *dimensions = json_object_get(problem->json, "dimensions");
    size_t rank = im_problem_rank(problem);
    bool ok = rank > 0 && rank <= IM_MOST_DIMENSIONS;
    for (size_t i = 0; ok && i < rank; i++) {
        ok = is_identifier(json_string_value(json_array_get(dimensions, i)));
        for (size_t j = 0; j < i; j++) {
            ok &= !json_equal(json_array_get(dimensions, i), json_array_get(dimensions, j));
        }
    }
    return ok
        || im_fail(err,
                   "\"dimensions\" must list 1 to %d different names, as in [\"rows\", \"cols\"]",
                   IM_MOST_DIMENSIONS);
}

static bool parse_size(const im_problem *problem, const json_t *json, im_shape *size, im_error *err)
{
    *size = (im_shape){.rank = im_problem_rank(problem)};
    bool ok = (json_is_array(json) ? json_array_size(json) : 1) == size->rank
           || im_fail(err, "a size needs %zu numbers, one for each dimension", size->rank);
    for (size_t i = 0; ok && i < size->rank; i++) {
        ok = count_of(json_is_array(json) ? json_array_get(json, i) : json, NULL, &size->dims[i],
                      err);
    }
    return ok;
}

static bool parse_sizes(const im_problem *problem, const char *key, im_shape **sizes, size_t *count,
                        im_error *err)
{
    const json_t *list = json_object_get(problem->json, key);
    if (!json_is_array(list) || json_array_size(list) > IM_MOST_SIZES) {
        return im_fail(err, "\"%s\" must be a list of at most %d sizes", key, IM_MOST_SIZES);
    }
    for (size_t i = 0; i < json_array_size(list); i++) {
        im_shape *size = IM_PUSH(*sizes, *count);
        if (!parse_size(problem, json_array_get(list, i), size, err)) {
            return im_error_context(err, "%s[%zu]", key, i);
        }
        if (!im_problem_layout(problem, size, &(im_layout){0}, NULL, err)) {
            return false;
        }
    }
    return true;
}

/* Leaves out a size that is timed, and one at which the problem has no meaning. */
static size_t add_other_size(const im_problem *problem, const im_shape *timed, im_shape size,
                             im_shape *sizes, size_t count)
{
    bool is_new = !im_shape_equal(&size, timed);
    for (size_t i = 0; i < count; i++) {
        is_new &= !im_shape_equal(&size, &sizes[i]);
    }
    sizes[count] = size;
    return count
         + (is_new && im_problem_layout(problem, &size, &(im_layout){0}, NULL, &(im_error){0}));
}

size_t im_problem_other_sizes(const im_problem *problem, const im_shape *timed,
                              im_shape sizes[IM_MOST_OTHER_SIZES])
{
    /* One element, less than a vector, and one more than a block, in the last dimension. */
    static const int64_t lengths[] = {1, 7, 1025};
    size_t count = 0;
    for (size_t i = 0; i < problem->check_size_count; i++) {
        count = add_other_size(problem, timed, problem->check_sizes[i], sizes, count);
    }
    /* A problem that lists its own may have no meaning at others. */
    if (json_object_get(problem->json, "check_sizes")) {
        return count;
    }
    im_shape size = *timed;
    for (size_t i = 0; i < IM_COUNT(lengths); i++) {
        for (size_t axis = 0; axis < size.rank; axis++) {
            size.dims[axis] = axis + 1 == size.rank ? lengths[i] : IM_MIN(lengths[i], 7);
        }
        count = add_other_size(problem, timed, size, sizes, count);
    }
    /* Odd and nearly as large reaches a fast path's remainder: in each dimension, then in all. */
    for (size_t odd = 0; odd <= size.rank; odd++) {
        for (size_t axis = 0; axis < size.rank; axis++) {
            int64_t length = timed->dims[axis];
            size.dims[axis] = odd == axis || odd == size.rank ? IM_MAX(length - 2, 0) | 1 : length;
        }
        count = add_other_size(problem, timed, size, sizes, count);
    }
    return count;
}

static bool parse_all_sizes(im_problem *problem, im_error *err)
{
    if (!parse_sizes(problem, "sizes", &problem->sizes, &problem->size_count, err)) {
        return false;
    }
    if (problem->size_count == 0) {
        return im_fail(err, "\"sizes\" is empty; list at least one");
    }
    return !json_object_get(problem->json, "check_sizes")
        || parse_sizes(problem, "check_sizes", &problem->check_sizes, &problem->check_size_count,
                       err);
}

static bool parse_tolerance(const json_t *json, const char *key, double *value, im_error *err)
{
    *value = im_json_number(json, key, -1);
    return *value >= 0 || im_fail(err, "give \"%s\" as a number, 0 or more", key);
}

static bool parse_description(im_problem *problem, im_error *err)
{
    static const char *const keys[] = {
        "name",       "description", "function", "dimensions", "inputs",         "outputs",
        "sizes",      "check_sizes", "atol",     "rtol",       "bytes",          "flops",
        "work_items", "reference",   "naive",    "library",    "target_speedup", NULL};
    json_t *json = problem->json;
    problem->function = im_json_text(json, "function", NULL);
    problem->name = im_json_text(json, "name", problem->function);
    return check_keys(json, keys, err)
        && (is_identifier(problem->function)
            || im_fail(err, "give \"function\", the name of what a submission must define"))
        && check_dimensions(problem, err) && parse_all_sizes(problem, err)
        && parse_tolerance(json, "atol", &problem->atol, err)
        && parse_tolerance(json, "rtol", &problem->rtol, err);
}

static bool parse_path(const json_t *json, const char *key, const char *folder, char **path,
                       im_error *err)
{
    const char *name = im_json_text(json, key, NULL);
    *path = name ? im_path_join(folder, name) : NULL;
    return name || !json_object_get(json, key)
        || im_fail(err, "\"%s\" must name a file, in quotes", key);
}

static bool parse_programs(im_problem *problem, const char *folder, im_error *err)
{
    const json_t *json = problem->json;
    problem->target_speedup = im_json_number(json, "target_speedup", 0);
    if (!parse_path(json, "reference", folder, &problem->reference, err)
        || !parse_path(json, "naive", folder, &problem->naive, err)
        || !parse_path(json, "library", folder, &problem->library, err)) {
        return false;
    }
    problem->naive = problem->naive ? problem->naive : im_str_copy(problem->reference);
    if (!problem->reference) {
        return im_fail(err, "give \"reference\", the .c or .py file whose results are right");
    }
    return problem->target_speedup > 1
        || (problem->library && !json_object_get(json, "target_speedup"))
        || im_fail(err, "give \"target_speedup\", above 1: the speed-up that earns 100");
}

bool im_problem_parse(json_t *json, const char *folder, im_problem *problem, im_error *err)
{
    *problem = (im_problem){.json = json};
    return parse_description(problem, err) && parse_programs(problem, folder, err);
}

bool im_problem_open(const char *named, im_problem *problem, im_error *err)
{
    *problem = (im_problem){0};
    if (im_str_equal(named, IM_VECTOR_ADD)) {
        *problem = (im_problem){.json = json_loads(vector_add, 0, NULL), .expect = expect_sum};
        return parse_description(problem, err);
    }
    char *path =
        im_file_is_folder(named) ? im_path_join(named, "problem.json") : im_str_copy(named);
    char *folder = im_path_folder(path);
    json_t *json = NULL;
    bool ok = (im_file_exists(path)
               || im_fail(err,
                          "--problem: there is no %s; name " IM_VECTOR_ADD
                          ", or a folder that holds a problem.json",
                          path))
           && im_jsonfile_load(path, &json, err)
           && (im_problem_parse(json, folder, problem, err) || im_error_context(err, "%s", path));
    free(folder);
    free(path);
    return ok;
}

void im_problem_free(im_problem *problem)
{
    json_decref(problem->json);
    free(problem->sizes);
    free(problem->check_sizes);
    free(problem->reference);
    free(problem->naive);
    free(problem->library);
    *problem = (im_problem){0};
}
