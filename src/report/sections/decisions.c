/* The tables of `compare` and of the gate. */
#include "report/sections/sections.h"

#include "analysis/gate.h"
#include "base/str.h"
#include "base/units.h"

#include <math.h>

enum {
    MOST_PASSES_SHOWN = 8
};

static void add_change(im_table *table, const im_group *group)
{
    const im_case *old = group->cases;
    const im_case *new = &group->cases[group->case_count - 1];
    const json_t *apart = json_object_get(group->details, "apart");
    double machine = im_json_number(apart, "yardstick_ratio", NAN);
    im_table_text(table, group->label);
    im_table_text(table, im_units_time(old->summary.p50_ns).text);
    im_table_cell(table, IM_BOLD, "%s", im_units_time(new->summary.p50_ns).text);
    im_table_text(table, im_units_bytes(old->peak_bytes).text);
    im_table_text(table, im_units_bytes(new->peak_bytes).text);
    if (isnan(machine)) {
        im_table_text(table, "-");
    } else {
        im_table_cell(table, IM_PLAIN, "%.0f%% %s", 100 * (fmax(machine, 1 / machine) - 1),
                      machine < 1 ? "faster" : "slower");
    }
    if (new->status == IM_STATUS_OK && !new->comparison.made) {
        im_table_cell(table, IM_CAUTION, "old: %s", im_status_name(old->status));
    } else {
        im_table_verdict(table, new, group);
    }
    im_table_text(table, !new->outputs.compared ? "" : new->outputs.agree ? "agree" : "differ");
}

static void add_unpaired(im_sections *sections, const json_t *old, const json_t *new)
{
    const json_t *sides[] = {old, new};
    im_table *table = NULL;
    for (size_t i = 0; i < IM_COUNT(sides); i++) {
        const json_t *names = json_object_get(sides[i], "unpaired");
        for (size_t j = 0; j < json_array_size(names); j++) {
            if (!table) {
                char *title = im_str_copy("Cases on one side only");
                table = &im_sections_add(sections, title, "<case\t<only in")->table;
            }
            im_table_text(table, json_string_value(json_array_get(names, j)));
            im_table_text(table, im_json_text(sides[i], "file", ""));
        }
    }
}

void im_sections_changes(im_sections *sections, const im_result *result)
{
    const json_t *compare = json_object_get(result->details, "compare");
    const json_t *old = json_object_get(compare, "old");
    const json_t *new = json_object_get(compare, "new");
    if (!compare) {
        return;
    }
    im_section *section = im_sections_add(
        sections,
        im_str_format("From %s to %s", im_json_text(old, "file", ""),
                      im_json_text(new, "file", "")),
        "<case\told p50\tnew p50\told peak\tnew peak\tmachine\t<verdict (95% interval)\t<outputs");
    for (size_t i = 0; i < result->group_count; i++) {
        add_change(&section->table, result->groups[i]);
    }
    im_buffer_puts(
        &section->note,
        result->group_count
            ? "The runs were not interleaved, so the verdicts allow for the machine's own change."
            : "They have no case in common; give cases the same --name in both runs.");
    add_unpaired(sections, old, new);
}

static void add_check(im_table *table, const json_t *check)
{
    const char *outcome = im_json_text(check, "outcome", "");
    im_table_cell(table,
                  im_str_equal(outcome, "passed")   ? IM_GOOD
                  : im_str_equal(outcome, "failed") ? IM_BAD
                                                    : IM_CAUTION,
                  "%s", outcome);
    im_table_text(table, im_json_text(check, "case", ""));
    im_table_text(table, im_json_text(check, "message", ""));
}

void im_sections_gate(im_sections *sections, const im_result *result)
{
    static const char *const titles[] = {"The gate passed", "The gate could not decide",
                                         "The gate failed"};
    const json_t *checks = json_object_get(json_object_get(result->details, "gate"), "checks");
    if (!checks) {
        return;
    }
    im_section *section = im_sections_add(sections, im_str_copy(titles[im_gate_outcome_of(checks)]),
                                          "<outcome\t<case\t<check");
    size_t hidden = 0;
    for (size_t i = 0; i < json_array_size(checks); i++) {
        const json_t *check = json_array_get(checks, i);
        if (json_array_size(checks) > MOST_PASSES_SHOWN
            && im_str_equal(im_json_text(check, "outcome", NULL), "passed")) {
            hidden++;
        } else {
            add_check(&section->table, check);
        }
    }
    if (hidden) {
        im_buffer_printf(&section->note, "%zu of %zu checks passed.", hidden,
                         json_array_size(checks));
    } else if (json_array_size(checks) == 0) {
        im_buffer_puts(&section->note, "There was nothing to check.");
    }
}
