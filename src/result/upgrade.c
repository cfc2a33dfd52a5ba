#include "result/upgrade.h"

#include "base/str.h"
#include "spec/sweep.h"

#include <string.h>

/* Cuts " WORDS" out of the text if a space or the end follows them. */
static bool cut(char *text, const char *words)
{
    size_t length = strlen(words);
    for (char *at = text; (at = strchr(at, ' ')); at++) {
        if (strncmp(at + 1, words, length) == 0 && strchr(" ", at[1 + length])) {
            memmove(at, at + 1 + length, strlen(at + 1 + length) + 1);
            return true;
        }
    }
    return false;
}

/* Such a run put " KEY=VALUE" into a name for each param that it varied. Only a param that the case
 * really had counts, since the rest of a name is the user's. */
static void take_axes(char *text, const json_t *params, im_axes *axes)
{
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach ((json_t *)params, key, value) {
        im_buffer word = {0};
        im_buffer_printf(&word, "%s=", key);
        im_sweep_add_value(&word, value);
        if (json_is_object(value)) {
            take_axes(text, value, axes);
        } else if (cut(text, word.data)) {
            im_axes_add(axes, key, value);
        }
        im_buffer_free(&word);
    }
}

void im_upgrade_axes(im_group *group)
{
    char *label = im_str_format(" %s", group->label);
    take_axes(label, group->cases->params, &group->axes);
    free(label);
    /* A suite of tokenizers was labelled with its text's name alone. */
    const json_t *text = json_object_get(group->cases->params, "text");
    if (!group->axes.count && json_is_string(text)
        && im_str_starts(group->label, json_string_value(text))) {
        im_axes_add(&group->axes, "text", text);
    }
    for (size_t i = 0; i < group->case_count; i++) {
        im_case *record = &group->cases[i];
        if (group->axes.count) {
            cut(record->subject, group->label);
        }
        take_axes(record->subject, record->params, &record->axes);
    }
}
