#include "analysis/blocks.h"

#include "stats/summary.h"

#include <math.h>

im_level im_level_from(double *logs, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        logs[kept] = logs[i];
        kept += isfinite(logs[i]) != 0;
    }
    double deviation = kept > 1 ? im_stats_deviation(logs, kept) : 0;
    return (im_level){im_stats_mean(logs, kept), deviation * deviation * ((double)kept - 1), kept};
}

size_t im_block_count(const im_case *record, size_t repeats, im_statistic statistic)
{
    double share = im_statistic_share(statistic);
    size_t samples = 0;
    for (size_t i = 0; i < repeats; i++) {
        samples += record->repeats[i].whole.sample_count;
    }
    return share > 0.5 ? IM_MAX(1, IM_MIN(repeats, samples / (size_t)round(1 / (1 - share))))
                       : repeats;
}

static double of_calls(const im_case *block, im_statistic statistic, bool own)
{
    size_t count = 0;
    double *samples =
        own ? im_case_own_samples(block, &count) : im_case_samples(block, IM_WHOLE_CALL, &count);
    double value =
        statistic == IM_MEAN
            ? im_stats_mean(samples, count)
            : im_stats_select(samples, count,
                              statistic == IM_MAX_CALL ? 1 : im_statistic_share(statistic));
    free(samples);
    return value;
}

static double of_block(const im_case *block, im_statistic statistic, bool own)
{
    switch (statistic) {
    case IM_LOAD: return block->repeats->whole.load_ns;
    case IM_FIRST_CALL: return block->repeats->whole.first_call_ns;
    case IM_PEAK: return (double)block->repeats->peak_bytes;
    default: return of_calls(block, statistic, own);
    }
}

double *im_block_logs(const im_case *record, size_t repeats, im_statistic statistic, size_t blocks,
                      bool own)
{
    double *logs = im_alloc(blocks, sizeof *logs);
    for (size_t i = 0; i < blocks; i++) {
        size_t first = repeats * i / blocks;
        size_t count = repeats * (i + 1) / blocks - first;
        logs[i] = count ? log(of_block(
                              &(im_case){.repeats = record->repeats + first, .repeat_count = count},
                              statistic, own))
                        : NAN;
    }
    return logs;
}

im_level im_block_level(const im_case *record, im_statistic statistic)
{
    size_t blocks = im_block_count(record, record->repeat_count, statistic);
    double *logs = im_block_logs(record, record->repeat_count, statistic, blocks, false);
    im_level level = im_level_from(logs, blocks);
    free(logs);
    return level;
}
