#include "workload/model/denormals.h"

#include "base/units.h"
#include "measure/supervisor/supervisor.h"

#include <math.h>

/* Many models meet a few subnormals in a softmax, and lose nothing by it. */
static const double NOTABLE_SHARE = 0.001;
static const double NOTABLE_RATIO = 0.8;

static void warn(im_case *record, const char *setting, double share, double ratio)
{
    im_buffer cause = {0};
    if (share >= NOTABLE_SHARE) {
        im_buffer_printf(&cause, "%.3g%% of its weights are subnormal", 100 * share);
    } else {
        im_buffer_puts(&cause, "it computes with subnormal numbers");
    }
    im_case_warn(record, "denormals",
                 "%s, which many processors handle slowly; flushed to zero, a call takes %s "
                 "instead of %s (--set %s=1)",
                 cause.data, im_units_time(ratio * record->summary.p50_ns).text,
                 im_units_time(record->summary.p50_ns).text, setting);
    im_json_set_number(record->details, "flushed_p50_ms", ratio * record->summary.p50_ns / 1e6);
    im_buffer_free(&cause);
}

void im_model_check_denormals(const im_model *model, im_case *record, const im_job *job,
                              const im_limits *limits)
{
    const char *setting = model->runtime->flush_setting;
    if (!setting || json_object_get(json_object_get(record->params, "set"), setting)) {
        return;
    }
    const im_format *format = model->file.format;
    double share = format->subnormal_share ? format->subnormal_share(&model->file) : 0;
    if (share < NOTABLE_SHARE && !record->repeats[0].denormals) {
        return;
    }
    json_t *changes = json_pack("{s{ss}}", "set", setting, "1");
    const im_method brief = {.warmup_given = true,
                             .warmup_calls = 1,
                             .iterations =
                                 (size_t)fmax(2, fmin(100e6 / record->summary.p50_ns, 2000)),
                             .repeats = 1};
    im_group *trial = im_try_variant(job, changes, &brief, limits);
    const im_comparison *flushed = &trial->cases[1].comparison;
    if (flushed->made && (share >= NOTABLE_SHARE || flushed->estimate.ratio < NOTABLE_RATIO)) {
        warn(record, setting, share, flushed->estimate.ratio);
    }
    im_group_free(trial);
    json_decref(changes);
}
