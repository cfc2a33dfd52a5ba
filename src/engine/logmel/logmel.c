#include "engine/logmel/logmel.h"

#include "base/memory.h"
#include "engine/logmel/framing.h"
#include "engine/logmel/kernel/kernel.h"

#include <float.h>
#include <math.h>
#include <string.h>

struct im_logmel {
    im_logmel_config config;
    const im_logmel_kernel *kernel;
    im_logmel_plan plan;
    size_t block_reach; /* the samples that a block of frames reads */
    float *staging;     /* holds them when some are padding or lie beyond an edge */
};

/* The cropped and padded audio of one call, which is never built in memory. */
typedef struct {
    const float *kept;
    im_framing framing;
    float centre;
    float gain;
    float padding; /* the sample that stands for padding, before the centre is taken from it */
} waveform;

static const im_logmel_kernel *const kernels[IM_SIMD_COUNT] = {
    [IM_SIMD_PORTABLE] = &im_logmel_portable,
#if defined(__x86_64__)
    [IM_SIMD_AVX2] = &im_logmel_avx2,
    [IM_SIMD_AVX512] = &im_logmel_avx512,
#elif defined(__aarch64__)
    [IM_SIMD_NEON] = &im_logmel_neon,
#endif
};

static void plan_frames(im_logmel_plan *plan, const im_logmel_config *config)
{
    plan->n_fft = (size_t)config->n_fft;
    plan->hop_length = (size_t)config->hop_length;
    plan->win_length = (size_t)im_logmel_win_length(config);
    plan->reach = (plan->win_length + 3) / 4 * 4;
    plan->remove_dc = config->remove_dc;
    plan->preemphasis = (float)config->preemphasis;

    bool even = plan->n_fft % 2 == 0;
    im_fft_init(&plan->fft, even ? plan->n_fft / 2 : plan->n_fft);
    plan->untangle = even ? im_fft_roots(plan->n_fft, plan->n_fft / 4 + 1) : NULL;
    plan->window = im_alloc(plan->reach, sizeof *plan->window);
    for (size_t i = 0; i < plan->win_length; i++) {
        double height = im_window_at(config->window, i, plan->win_length);
        plan->window[i] = (float)(even ? height / 2 : height);
    }
}

static void plan_levels(im_logmel_plan *plan, const im_logmel_config *config)
{
    /* Decibels of a magnitude are twice those of a power. */
    double decade = config->log == IM_LOG_DB ? 20.0 / config->power : 1;
    double unit = config->log == IM_LOG_10 || config->log == IM_LOG_DB ? decade / M_LN10 : 1;

    plan->magnitude = config->power == 1;
    im_mel_bank_init(&plan->bank, config);
    plan->log_offset = (float)config->log_offset;
    plan->log_floor = fmaxf((float)config->log_floor, FLT_MIN);
    plan->take_log = config->log != IM_LOG_NONE;
    plan->level_scale = (float)(unit / config->output_std);
    plan->level_shift = (float)(-config->output_mean / config->output_std);
}

/* One block, so that its parts never compete for the same lines of the cache. */
static bool make_room(im_logmel *logmel, im_error *err)
{
    im_logmel_plan *plan = &logmel->plan;
    size_t lanes = logmel->kernel->lanes;
    size_t work = (2 * plan->fft.smooth_size + 4) * (plan->fft.chirp ? 2 : 1) * lanes;
    size_t spectrum = (plan->n_fft / 2 + 1) * lanes;
    size_t levels = (plan->bank.band_count + 1) * lanes;

    logmel->block_reach = (lanes - 1) * plan->hop_length + plan->reach;
    plan->work = im_try_alloc(work + spectrum + levels + logmel->block_reach, sizeof(float), err);
    if (!plan->work) {
        return false;
    }
    plan->spectrum = plan->work + work;
    plan->levels = plan->spectrum + spectrum;
    logmel->staging = plan->levels + levels;
    return true;
}

bool im_logmel_create(const im_logmel_config *config, im_simd tier, im_logmel **logmel,
                      im_error *err)
{
    if (!im_logmel_check(config, err)) {
        return false;
    }
    im_logmel *made = im_alloc(1, sizeof *made);
    made->config = *config;
    made->kernel = kernels[tier];
    plan_frames(&made->plan, config);
    plan_levels(&made->plan, config);
    if (!make_room(made, err)) {
        im_logmel_free(made);
        return false;
    }
    *logmel = made;
    return true;
}

void im_logmel_free(im_logmel *logmel)
{
    if (logmel) {
        im_fft_free(&logmel->plan.fft);
        im_mel_bank_free(&logmel->plan.bank);
        free(logmel->plan.untangle);
        free(logmel->plan.window);
        free(logmel->plan.work);
        free(logmel);
    }
}

/* Finds the mean, and returns the factor that gives unit variance. */
static double normalize(const im_logmel *logmel, waveform *audio)
{
    const double variance_floor = 1e-7; /* that of transformers */
    bool padded = logmel->config.normalize_waveform == IM_NORMALIZE_AFTER_PADDING;
    double count = (double)(padded ? audio->framing.length : audio->framing.kept);
    double zeros = count - (double)audio->framing.kept;
    double scale = logmel->config.input_scale;
    /* Sums about a sample, unlike sums about zero, keep their precision under a large offset. */
    double pivot = audio->kept[0];
    im_moments sums = logmel->kernel->moments(audio->kept, audio->framing.kept, (float)pivot);
    double mean = (sums.sum - zeros * pivot) / count;
    double variance = (sums.sum_of_squares + zeros * pivot * pivot) / count - mean * mean;

    audio->centre = (float)(pivot + mean);
    audio->padding = padded ? 0 : audio->centre;
    return 1 / sqrt(fmax(variance, 0) * scale * scale + variance_floor);
}

static waveform prepare(const im_logmel *logmel, const float *samples, size_t count)
{
    waveform audio = {.framing = im_framing_of(&logmel->config, count)};
    double scale = logmel->config.input_scale;
    audio.kept = samples + audio.framing.skipped;
    if (logmel->config.normalize_waveform != IM_NORMALIZE_NONE && audio.framing.kept > 0) {
        scale *= normalize(logmel, &audio);
    }
    audio.gain = (float)(logmel->plan.magnitude ? scale : scale * scale);
    return audio;
}

/* A sample before the start of the padded audio, or after its end. */
static float sample_outside(const im_logmel *logmel, const waveform *audio, ptrdiff_t at)
{
    if (logmel->config.edges != IM_EDGES_REFLECT) {
        return audio->centre;
    }
    size_t period = IM_MAX(2 * (audio->framing.length - 1), 1);
    size_t index = (size_t)(at < 0 ? -at : at);
    index = index < period ? index : index % period;
    index = IM_MIN(index, period - index) - audio->framing.lead;
    return index < audio->framing.kept ? audio->kept[index] : audio->padding;
}

static ptrdiff_t clamp(ptrdiff_t value, ptrdiff_t least, ptrdiff_t most)
{
    return IM_MAX(least, IM_MIN(value, most));
}

/* Builds `count` samples from `start` on. What staging holds beyond them goes to unused lanes. */
static const float *stage(im_logmel *logmel, const waveform *audio, ptrdiff_t start,
                          ptrdiff_t count)
{
    float *staging = logmel->staging;
    ptrdiff_t lead = (ptrdiff_t)audio->framing.lead;
    ptrdiff_t inside = clamp(-start, 0, count);
    ptrdiff_t first = clamp(lead - start, 0, count);
    ptrdiff_t end = clamp(lead + (ptrdiff_t)audio->framing.kept - start, 0, count);
    ptrdiff_t outside = clamp((ptrdiff_t)audio->framing.length - start, 0, count);

    for (ptrdiff_t i = 0; i < count; i++) {
        if (i == first && first < end) {
            memcpy(staging + i, audio->kept + (start + i - lead),
                   (size_t)(end - i) * sizeof(float));
            i = end - 1;
        } else if (i < inside || i >= outside) {
            staging[i] = sample_outside(logmel, audio, start + i);
        } else {
            staging[i] = audio->padding;
        }
    }
    return staging;
}

/* Leaves a block's features in the plan. Blocks of padding alone are all alike, so of a run of
 * them only the first is worked out; `silent` says that the plan holds one. */
static void analyse_block(im_logmel *logmel, const waveform *audio, size_t frame, size_t frames,
                          bool *silent)
{
    const im_logmel_plan *plan = &logmel->plan;
    ptrdiff_t start = im_framing_origin(&logmel->config) + (ptrdiff_t)(frame * plan->hop_length);
    ptrdiff_t end = start + (ptrdiff_t)logmel->block_reach;
    ptrdiff_t kept_start = (ptrdiff_t)audio->framing.lead;
    ptrdiff_t kept_end = kept_start + (ptrdiff_t)audio->framing.kept;
    bool was_silent = *silent;

    *silent = start >= 0 && end <= (ptrdiff_t)audio->framing.length
           && (end <= kept_start || start >= kept_end);
    if (*silent && was_silent) {
        return;
    }
    ptrdiff_t needed = (ptrdiff_t)((frames - 1) * plan->hop_length + plan->reach);
    const float *samples = start >= kept_start && end <= kept_end
                             ? audio->kept + (start - kept_start)
                             : stage(logmel, audio, start, needed);
    logmel->kernel->analyse(plan, samples, audio->centre, audio->gain);
}

void im_logmel_run(im_logmel *logmel, const float *samples, size_t count, im_feature_order order,
                   float *features)
{
    const im_logmel_kernel *kernel = logmel->kernel;
    waveform audio = prepare(logmel, samples, count);
    size_t total = audio.framing.frames;
    size_t bands = logmel->plan.bank.band_count;
    size_t band_stride = order == IM_MELS_BY_FRAMES ? total : 1;
    size_t frame_stride = order == IM_MELS_BY_FRAMES ? 1 : bands;
    const float *peaks = logmel->plan.levels + bands * kernel->lanes;
    float peak = -FLT_MAX;
    bool silent = false;

    for (size_t frame = 0; frame < total; frame += kernel->lanes) {
        size_t frames = IM_MIN(kernel->lanes, total - frame);
        analyse_block(logmel, &audio, frame, frames, &silent);
        kernel->store(&logmel->plan, frames, features + frame * frame_stride, band_stride,
                      frame_stride);
        for (size_t lane = 0; lane < frames; lane++) {
            peak = IM_MAX(peak, peaks[lane]);
        }
    }
    if (logmel->config.log_range > 0) {
        float range = (float)(logmel->config.log_range / logmel->config.output_std);
        kernel->raise(features, total * bands, peak - range);
    }
}
