/* The tables of --profile and --explain. */
#include "report/sections/sections.h"

#include "base/str.h"
#include "base/units.h"
#include "result/sources.h"

#include <math.h>

enum {
    MOST_ROWS = 8
};

/* An operator or a node below this share is not worth a row. */
static const double LEAST_SHARE = 0.005;

static void add_ms(im_table *table, im_style style, const char *sign, double ms)
{
    im_table_cell(table, style, "%s%s", sign, im_units_time(1e6 * ms).text);
}

static void add_costs(im_section *section, const json_t *list, bool nodes)
{
    im_table *table = &section->table;
    double shown = 0;
    size_t i = 0;
    for (; i < IM_MIN(json_array_size(list), MOST_ROWS); i++) {
        const json_t *entry = json_array_get(list, i);
        double share = im_json_number(entry, "share", 0);
        if (i && share < LEAST_SHARE) {
            break;
        }
        if (nodes) {
            im_table_text(table, im_json_text(entry, "name", ""));
            im_table_text(table, im_json_text(entry, "type", ""));
        } else {
            im_table_text(table, im_json_text(entry, "type", ""));
            im_table_cell(table, IM_PLAIN, "%lld", (long long)im_json_int(entry, "nodes", 0));
        }
        add_ms(table, IM_BOLD, "", im_json_number(entry, "ms", NAN));
        im_table_cell(table, IM_PLAIN, "%.1f%%", 100 * share);
        shown += share;
    }
    if (i < json_array_size(list)) {
        im_buffer_printf(&section->note, "The others take %.1f%%.", 100 * fmax(0, 1 - shown));
    }
}

static void add_differences(im_sections *sections, const im_case *record, const json_t *profile)
{
    const json_t *list = json_object_get(profile, "differences");
    const char *reference = im_json_text(profile, "reference", "");
    im_table *table =
        &im_sections_add(sections,
                         im_str_format("Where %s differs from %s", record->name, reference),
                         "<operator\treference\tthis case\tchange")
             ->table;
    for (size_t i = 0; i < IM_MIN(json_array_size(list), MOST_ROWS); i++) {
        const json_t *entry = json_array_get(list, i);
        double before = im_json_number(entry, "reference_ms", 0);
        double after = im_json_number(entry, "ms", 0);
        if (i && fabs(after - before) * 1e6 < LEAST_SHARE * record->summary.p50_ns) {
            break;
        }
        im_table_text(table, im_json_text(entry, "type", ""));
        add_ms(table, IM_PLAIN, "", before > 0 ? before : NAN);
        add_ms(table, IM_PLAIN, "", after > 0 ? after : NAN);
        add_ms(table, after > before ? IM_BAD : IM_GOOD, after > before ? "+" : "", after - before);
    }
}

static void add_profile(im_sections *sections, const im_case *record, const json_t *profile)
{
    add_costs(im_sections_add(sections, im_str_format("Operators of %s", record->name),
                              "<operator\tnodes\ttime\tshare"),
              json_object_get(profile, "operators"), false);
    add_costs(im_sections_add(sections, im_str_format("Slowest nodes of %s", record->name),
                              "<node\t<operator\ttime\tshare"),
              json_object_get(profile, "nodes"), true);
    if (json_object_get(profile, "differences")) {
        add_differences(sections, record, profile);
    }
}

static void add_finding(im_table *table, const json_t *trial)
{
    double ratio = im_json_number(trial, "ratio", NAN);
    double low = im_json_number(trial, "low", NAN);
    double high = im_json_number(trial, "high", NAN);
    bool gain = ratio < 1;
    im_table_text(table, im_json_text(trial, "change", ""));
    im_table_cell(table, gain ? IM_GOOD : IM_BAD, "%.2fx %s%s (%.2f to %.2f)%s",
                  gain ? 1 / ratio : ratio, gain ? "faster" : "slower",
                  im_str_equal(im_json_text(trial, "figure", NULL), "mean") ? " on average" : "",
                  gain ? 1 / high : low, gain ? 1 / low : high,
                  json_is_false(json_object_get(trial, "outputs_agree")) ? ", outputs differ" : "");
    im_table_text(table, im_json_text(trial, "setting", ""));
}

static void add_list(im_buffer *note, const char *lead, const json_t *trials, const char *finding)
{
    bool first = true;
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        if (im_str_equal(im_json_text(trial, "finding", NULL), finding)) {
            im_buffer_separate(note, first ? " " : ", ");
            im_buffer_printf(note, "%s%s", first ? lead : "", im_json_text(trial, "change", ""));
            first = false;
        }
    }
    im_buffer_puts(note, first ? "" : ".");
}

static void add_explanation(im_sections *sections, const im_case *record, const json_t *trials)
{
    im_section *section =
        im_sections_add(sections, im_str_format("What changes the speed of %s", record->name),
                        "<change\t<effect (95% interval)\t<in your own code");
    for (size_t i = 0; i < json_array_size(trials); i++) {
        const json_t *trial = json_array_get(trials, i);
        if (im_str_equal(im_json_text(trial, "finding", NULL), "matters")) {
            add_finding(&section->table, trial);
        }
    }
    add_list(&section->note, "Little or nothing comes of: ", trials, "no_gain");
    add_list(&section->note, "Too noisy to tell (raise --time): ", trials, "unclear");
    add_list(&section->note, "Would not run with: ", trials, "failed");
}

void im_sections_diagnosis(im_sections *sections, const im_result *result)
{
    for (im_case_cursor at = {0}; im_result_next_case(result, &at);) {
        const json_t *profile = json_object_get(at.record->details, "profile");
        const json_t *trials = json_object_get(at.record->details, "explanation");
        if (profile) {
            add_profile(sections, at.record, profile);
        }
        if (trials) {
            add_explanation(sections, at.record, trials);
        }
    }
}
