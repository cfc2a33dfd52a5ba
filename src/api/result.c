#include "api/result.h"

#include "analysis/saved.h"
#include "document/terminal.h"
#include "present/present.h"
#include "result/read.h"

#include <math.h>

struct infermeter_result {
    im_result whole;
    char *json;
    char *text;
};

bool im_api_result_create(im_buffer *json, infermeter_result **result, im_error *err)
{
    infermeter_result *made = im_alloc(1, sizeof *made);
    json_t *parsed = json_loads(im_buffer_text(json), 0, NULL);
    bool ok = im_result_from_json(parsed, &made->whole, err);
    json_decref(parsed);
    if (!ok) {
        infermeter_result_free(made);
        return im_fail(err, "the supervising process's result is garbled; handlers given to "
                            "pthread_atfork must print nothing");
    }
    im_analyse_saved(made->whole.groups[0], NULL, NULL);
    im_buffer text = {0};
    im_document document = {0};
    im_present(&made->whole, NULL, &document);
    im_terminal_render(&document, (im_terminal){0}, &text);
    im_document_free(&document);
    made->text = im_buffer_take(&text);
    made->json = im_buffer_take(json);
    *result = made;
    return true;
}

static const im_case *case_at(const infermeter_result *result, size_t index)
{
    static const im_case absent = {.status = IM_STATUS_FAILED,
                                   .error = "the result has no function of this number"};
    const im_group *group = result ? result->whole.groups[0] : NULL;
    return group && index < group->case_count ? &group->cases[index] : &absent;
}

static bool is_ok(const infermeter_result *result, size_t index)
{
    return case_at(result, index)->status == IM_STATUS_OK;
}

/* When the first function fails, analysis makes another the reference, which a caller that reads
 * only a verdict would not notice. */
static im_comparison against_first(const infermeter_result *result, size_t index)
{
    const im_comparison *comparison = &case_at(result, index)->comparison;
    return is_ok(result, 0) && is_ok(result, index) && comparison->made
             ? *comparison
             : (im_comparison){.estimate = {NAN, NAN, NAN}};
}

infermeter_status infermeter_result_status(const infermeter_result *result, size_t index)
{
    switch (case_at(result, index)->status) {
    case IM_STATUS_OK: return INFERMETER_STATUS_OK;
    case IM_STATUS_CRASHED: return INFERMETER_STATUS_CRASHED;
    case IM_STATUS_TIMEOUT: return INFERMETER_STATUS_TIMEOUT;
    default: return INFERMETER_STATUS_FAILED;
    }
}

const char *infermeter_result_message(const infermeter_result *result, size_t index)
{
    const char *message = case_at(result, index)->error;
    return message ? message : "";
}

double infermeter_result_median_ns(const infermeter_result *result, size_t index)
{
    return is_ok(result, index) ? case_at(result, index)->summary.p50_ns : NAN;
}

infermeter_verdict infermeter_result_verdict(const infermeter_result *result, size_t index)
{
    static const infermeter_verdict verdicts[] = {
        [IM_INCONCLUSIVE] = INFERMETER_VERDICT_INCONCLUSIVE,
        [IM_SAME] = INFERMETER_VERDICT_SAME,
        [IM_FASTER] = INFERMETER_VERDICT_FASTER,
        [IM_SLOWER] = INFERMETER_VERDICT_SLOWER,
    };
    im_comparison comparison = against_first(result, index);
    return comparison.made ? verdicts[comparison.verdict] : INFERMETER_VERDICT_NONE;
}

double infermeter_result_ratio(const infermeter_result *result, size_t index)
{
    return against_first(result, index).estimate.ratio;
}

double infermeter_result_ratio_low(const infermeter_result *result, size_t index)
{
    return against_first(result, index).estimate.low;
}

double infermeter_result_ratio_high(const infermeter_result *result, size_t index)
{
    return against_first(result, index).estimate.high;
}

const char *infermeter_result_text(const infermeter_result *result)
{
    return result ? result->text : "";
}

const char *infermeter_result_json(const infermeter_result *result)
{
    return result ? result->json : "";
}

void infermeter_result_free(infermeter_result *result)
{
    if (result) {
        im_result_free(&result->whole);
        free(result->json);
        free(result->text);
        free(result);
    }
}
