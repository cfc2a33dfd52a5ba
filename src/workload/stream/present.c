#include "workload/stream/present.h"

#include "present/cases.h"
#include "workload/model/speech/speech.h"

#include <math.h>

enum {
    STATES_NAMED = 3
};

static const json_t *stream_of(const im_case *record)
{
    return json_object_get(record->details, "stream");
}

static double chunk_ns(const json_t *stream)
{
    return 1e9 * im_json_number(stream, "chunk", NAN) / im_json_number(stream, "sample_rate", NAN);
}

static void say_states(im_block *line, json_t *carried)
{
    const char *input = NULL;
    json_t *output = NULL;
    size_t count = json_object_size(carried), place = 0;
    if (count == 0 || count > STATES_NAMED) {
        im_block_say(line, IM_DIM, count ? "; %zu states are carried" : "; no state is carried",
                     count);
        return;
    }
    json_object_foreach (carried, input, output) {
        im_block_say(line, IM_DIM, "%s%s=%s", place++ ? ", " : "; carried ", input,
                     json_is_string(output) ? json_string_value(output) : "?");
    }
}

static void say_chunks(const im_case *record, const im_group *group, bool named,
                       im_document *document)
{
    const json_t *stream = stream_of(record);
    im_block *line = im_document_say(
        document, IM_SENTENCE, IM_DIM,
        "%s%s%lld chunks of %s (%lld samples and an overlap of %lld, at %lld Hz), %s",
        named ? record->name : "", named ? ": " : "", (long long)im_json_int(stream, "chunks", 0),
        im_units_time(chunk_ns(stream)).text, (long long)im_json_int(stream, "chunk", 0),
        (long long)im_json_int(stream, "overlap", 0),
        (long long)im_json_int(stream, "sample_rate", 0),
        group->interval_ns > 0 ? "paced" : "back to back");
    say_states(line, json_object_get(stream, "carried"));
}

static bool is_fed_alike(const im_case *a, const im_case *b)
{
    static const char *const keys[] = {"chunk", "overlap", "sample_rate", "carried"};
    bool alike = true;
    for (size_t i = 0; i < IM_COUNT(keys); i++) {
        alike &= json_equal(json_object_get(stream_of(a), keys[i]),
                            json_object_get(stream_of(b), keys[i]))
              != 0;
    }
    return alike;
}

static void say_answer(const im_case *record, im_document *document)
{
    double factor = im_case_value(record, im_real_time_factor.key);
    long long late = im_json_int(stream_of(record), "late_chunks", 0);
    im_block *line = im_document_say(document, IM_SENTENCE, IM_BOLD, "%s", record->name);
    im_block_say(line, IM_PLAIN, " runs at %s times real time, and ",
                 im_units_number(1 / factor).text);
    im_block_say(line, late ? IM_BAD : IM_GOOD, "missed %lld of %zu deadlines", late,
                 record->summary.sample_count);
}

void im_present_stream(const im_result *run, im_document *document)
{
    const im_case *first = run->groups[0]->cases;
    bool alike = true;
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        alike &= !stream_of(at.record) || is_fed_alike(at.record, first);
    }
    for (im_case_cursor at = {0}; im_result_next_case(run, &at);) {
        if (stream_of(at.record) && (!alike || at.record == first)) {
            say_chunks(at.record, at.group, !alike, document);
        }
    }
    im_present_cases(run, document);
    if (im_result_case_count(run) == 1 && im_case_figure(first, im_real_time_factor.key)) {
        document->place = IM_ANSWER;
        say_answer(first, document);
        document->place = IM_BODY;
    }
}
