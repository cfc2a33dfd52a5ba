#include "report/sections/sections.h"

#include "base/str.h"
#include "report/phrases.h"
#include "report/terminal/terminal.h"

#include <string.h>

im_section *im_sections_add(im_sections *sections, char *title, const char *headings)
{
    im_section *section = IM_PUSH(sections->items, sections->count);
    im_table *table = &section->table;
    section->title = title;
    for (const char *rest = headings; rest; table->columns++) {
        bool left = *rest == '<';
        table->left_aligned |= (uint64_t)left << table->columns;
        im_table_cell(table, IM_DIM, "%.*s", (int)strcspn(rest + left, "\t"), rest + left);
        rest = strchr(rest, '\t');
        rest = rest ? rest + 1 : NULL;
    }
    return section;
}

void im_sections_free(im_sections *sections)
{
    for (size_t i = 0; i < sections->count; i++) {
        im_section *section = &sections->items[i];
        for (size_t j = 0; j < section->table.count; j++) {
            free(section->table.cells[j].text);
        }
        free(section->table.cells);
        free(section->title);
        im_buffer_free(&section->note);
    }
    free(sections->items);
    *sections = (im_sections){0};
}

void im_sections_print(im_sections *sections, const im_screen *screen)
{
    for (size_t i = 0; i < sections->count; i++) {
        im_section *section = &sections->items[i];
        im_buffer_puts(screen->out, screen->out->size ? "\n" : "");
        im_screen_print(screen, IM_BOLD, "%s", section->title);
        im_screen_line(screen);
        if (section->table.count > section->table.columns) {
            im_table_print(&section->table, screen);
        }
        if (section->note.size) {
            im_screen_phrase(screen, IM_PLAIN, &section->note);
            im_screen_line(screen);
        }
    }
    im_sections_free(sections);
}

bool im_table_column_used(const im_table *table, size_t column)
{
    for (size_t i = table->columns + column; i < table->count; i += table->columns) {
        if (*table->cells[i].text) {
            return true;
        }
    }
    return false;
}

void im_table_text(im_table *table, const char *text)
{
    im_table_cell(table, IM_PLAIN, "%s", text ? text : "");
}

void im_table_verdict(im_table *table, const im_case *record, const im_group *group)
{
    im_buffer phrase = {0};
    im_style style = IM_DIM;
    if (record->status != IM_STATUS_OK) {
        im_buffer_puts(&phrase, im_status_name(record->status));
        style = record->status == IM_STATUS_SKIPPED ? IM_CAUTION : IM_BAD;
    } else if (record->comparison.made) {
        im_phrase_short_verdict(&phrase, &record->comparison);
        style = im_verdict_style(record->comparison.verdict);
    } else if (group->case_count > 1 && group->relation != IM_PARTS
               && record == im_group_reference(group)) {
        im_buffer_puts(&phrase, "reference");
    }
    im_table_cell(table, style, "%s", im_buffer_text(&phrase));
    im_buffer_free(&phrase);
}
