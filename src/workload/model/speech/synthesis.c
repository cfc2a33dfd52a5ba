#include "workload/model/speech/synthesis.h"

#include "analysis/figures.h"
#include "inputs/choice.h"
#include "inputs/names.h"
#include "workload/model/speech/sound_port.h"
#include "workload/model/speech/speech.h"

#include <math.h>

enum {
    /* Shorter outputs are scores or embeddings. */
    LEAST_SAMPLES = 2400,
    MOST_CALLS = 20,
};

/* Some models draw their durations at random, so the length is a mean over calls for so long. */
static const double LISTENING_NS = 1e9;

static bool is_named_otherwise(const char *name)
{
    return im_name_suggests(name, "embed feat logit len hidden present past score prob");
}

static bool is_named_as_sound(const char *name)
{
    return im_name_suggests(name, "audio wav pcm speech") && !is_named_otherwise(name);
}

/* With a rate on record, any output of free length may be the sound. */
static bool may_speak(const im_feeding *feeding, bool has_rate)
{
    const im_signature *signature = feeding->signature;
    bool may = has_rate && (!signature || !signature->output_count);
    for (size_t i = 0; signature && i < signature->output_count; i++) {
        const im_port *port = &signature->outputs[i];
        size_t last = IM_MAX(port->shape.rank, 1) - 1;
        may = may || is_named_as_sound(port->name)
           || (has_rate && im_dtype_is_float(port->dtype)
               && (!port->has_shape || port->shape.dims[last] < 0)
               && !is_named_otherwise(port->name));
    }
    return may;
}

/* In the longest output that could be a waveform. */
static double samples_in(const im_tensors *outputs)
{
    size_t most = 0;
    for (size_t i = 0, axis = 0; i < outputs->count; i++) {
        const im_tensor *output = &outputs->items[i];
        if (output->kind == IM_VALUE_TENSOR && !is_named_otherwise(output->name)
            && im_sound_fits(&output->shape, &axis) && output->shape.dims[axis] >= LEAST_SAMPLES) {
            most = IM_MAX(most, im_shape_count(&output->shape));
        }
    }
    return (double)most;
}

/* The mean of a call, over all its sets of inputs; 0 if that cannot be had. */
static double listen_to(const im_job *job, const im_limits *limits, double call_ns)
{
    size_t sets = im_job_set_count(job);
    size_t calls = sets * (size_t)fmax(1, fmin(LISTENING_NS / call_ns, MOST_CALLS) / (double)sets);
    im_throwaway t = {job, .limits = limits};
    im_error ignored;
    double samples = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < calls; i++) {
        const im_calls once = {.samples = 1, .calls_per_sample = 1, .first_set = i};
        im_tensors outputs = {0};
        ok = im_throwaway_call(&t, NULL, &once, &ignored)
          && im_worker_outputs(t.worker, job->stage_count - 1, &outputs, &ignored);
        samples += samples_in(&outputs);
        ok = ok && samples > 0;
        im_tensors_free(&outputs);
    }
    im_throwaway_end(&t);
    return ok ? samples / (double)calls : 0;
}

void im_synthesis_conclude(const im_feeding *feeding, const im_job *job, im_case *record)
{
    im_sound heard = im_sound_find(&feeding->choice->study);
    im_error ignored;
    int rate = 0;
    if (record->status != IM_STATUS_OK || heard.found || json_object_get(record->details, "speech")
        || !im_sound_rate(feeding, heard.rate, &rate, NULL, &ignored)
        || !may_speak(feeding, rate > 0)) {
        return;
    }
    double samples = listen_to(job, feeding->limits, record->summary.mean_ns);
    if (samples > 0 && rate) {
        json_object_set_new(
            record->details, "waveform",
            json_pack("{si sf}", "sample_rate", rate, "spoken_seconds", samples / rate));
        im_figure_derive(record, &im_real_time_factor, samples / rate);
    } else if (samples > 0) {
        im_case_warn(
            record, "sample_rate_unknown",
            "it gives %.0f samples of audio, but no file says at what rate; for a real-time "
            "factor, add --sample-rate",
            samples);
    }
}
