#include "measure/plan/method.h"

#include "base/memory.h"
#include "host/capacity.h"
#include "host/platform.h"

static const double USUAL_PRECISION = 0.01;

const im_option_set im_method_options = {
    "Measuring",
    (const im_option[]){
        {"warmup", "N|DURATION", IM_OPTION_AMOUNT, .letter = 'w', .most = 1e9,
         .help = "untimed calls in each process (default: until the timings settle)"},
        {"iterations", "N", IM_OPTION_INTEGER, .letter = 'r', .least = 1, .most = 1e8,
         .help = "timed calls in each process; --repeats is then 1, or 5 in a comparison"},
        {"repeats", "N", IM_OPTION_INTEGER, .least = 1, .most = 1e4,
         .help = "fresh processes for each case (default: as --precision and --time allow)"},
        {"time", "DURATION", IM_OPTION_DURATION, .least = 1,
         .help = "budget for each group of compared cases (default: 20s, or 3s for a lone case)"},
        {"precision", "PCT", IM_OPTION_PERCENT,
         .help = "stop once every interval is this narrow (default: 1%, or half of a --threshold "
                 "below 2%)"},
        {"threshold", "PCT", IM_OPTION_PERCENT, .help = "smaller differences count as the same",
         .fallback = "2%"},
        {"interval", "DURATION", IM_OPTION_DURATION, .least = 1,
         .help = "make one call in each interval, as a live stream does"},
        {"atol", "X", IM_OPTION_NUMBER, .help = "absolute tolerance within which outputs agree",
         .fallback = "1e-4"},
        {"rtol", "X", IM_OPTION_NUMBER, .help = "relative tolerance within which outputs agree",
         .fallback = "1e-3"},
        {"seed", "N", IM_OPTION_INTEGER, .help = "seed of the generated inputs and the slice order",
         .fallback = "0"},
        {0},
    },
};

const im_option_set im_limit_options = {
    "Workers",
    (const im_option[]){
        {"cpus", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST,
         .help = "pin the workers to these cores, as in 0,2 or 4-7", .most = 65535},
        {"timeout", "DURATION", IM_OPTION_DURATION, .least = 1,
         .help = "give up on a load or a call that takes longer", .fallback = "10min"},
        {"max-memory", "SIZE", IM_OPTION_BYTES,
         .help = "give up on a worker that uses more (default: what is free at the start)"},
        {"show-output", NULL, IM_OPTION_FLAG,
         .help = "pass on to standard error whatever the workers print"},
        {0},
    },
};

im_method im_method_from_spec(const im_spec *spec)
{
    const json_t *values = spec->values;
    const json_t *warmup = json_object_get(values, "warmup");
    /* A wider interval could not tell a change of the threshold's size from none. */
    double threshold = im_json_number(values, "threshold", 0);
    double precision = threshold > 0 ? IM_MIN(USUAL_PRECISION, threshold / 2) : USUAL_PRECISION;
    return (im_method){
        .warmup_given = warmup != NULL,
        .warmup_calls = (size_t)json_integer_value(warmup),
        .warmup_ns = json_real_value(warmup),
        .iterations = (size_t)im_json_int(values, "iterations", 0),
        .repeats = (size_t)im_json_int(values, "repeats", 0),
        .budget_ns = im_json_number(values, "time", 0),
        .precision = im_json_number(values, "precision", precision),
        .threshold = threshold,
        .interval_ns = im_json_number(values, "interval", 0),
        .atol = im_json_number(values, "atol", 0),
        .rtol = im_json_number(values, "rtol", 0),
        .seed = (uint64_t)im_json_int(values, "seed", 0),
    };
}

static bool add_core(im_limits *limits, int core, im_error *err)
{
    for (size_t i = 0; i < limits->core_count; i++) {
        if (limits->cores[i] == core) {
            return true;
        }
    }
    *IM_PUSH(limits->cores, limits->core_count) = core;
    return im_platform_check_core(core, err) || im_error_context(err, "--cpus");
}

bool im_limits_from_spec(const im_spec *spec, im_limits *limits, im_error *err)
{
    const json_t *cores = json_object_get(spec->values, "cpus");
    *limits = (im_limits){
        .timeout_ns = im_json_number(spec->values, "timeout", 600e9),
        .max_bytes =
            (uint64_t)im_json_int(spec->values, "max_memory", (int64_t)im_capacity_free_bytes("")),
        .show_output = im_json_flag(spec->values, "show_output"),
    };
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(cores); i++) {
        ok = add_core(limits, (int)json_integer_value(json_array_get(cores, i)), err);
    }
    return ok;
}

bool im_limits_interrupted(const im_limits *limits)
{
    return limits->interrupted && *limits->interrupted;
}
