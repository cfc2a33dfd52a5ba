/* Unicode never changes how an assigned character normalises, so utf8proc supplies the mappings.
 * It is shown only characters that take part in the reference; all others stand between runs. */
#include "engine/tokenizer/forms.h"

#include "engine/tokenizer/unicode.h"
#include "engine/tokenizer/utf8.h"

#include <utf8proc.h>

enum {
    UNSTABLE = 1, /* may change, move, or join the character before it */
    JOINABLE = 2, /* an unstable character after it may change it */
    LONGEST_DECOMPOSITION = 18,
    SHORT_RUN = 32,
};

void im_normal_form_init(im_normal_form *form, bool compatible, bool composed)
{
    static const im_unicode_set *const changes[2][2] = {
        {&im_unicode_nfd_changes, &im_unicode_nfc_changes},
        {&im_unicode_nfkd_changes, &im_unicode_nfkc_changes},
    };
    *form = (im_normal_form){compatible, composed, im_unicode_table(), {0}, {0}};
    im_unicode_paint(form->classes, changes[compatible][composed], UNSTABLE);
    im_unicode_paint(form->classes, &im_unicode_reordered, UNSTABLE);
    if (composed) {
        im_unicode_paint(form->classes, &im_unicode_composes_later, UNSTABLE);
        im_unicode_paint(form->classes, &im_unicode_composes_first, JOINABLE);
        im_unicode_paint(form->classes, &im_unicode_nfd_changes, JOINABLE);
    }
}

void im_normal_form_free(im_normal_form *form)
{
    free(form->classes);
    im_scratch_free(&form->codes);
    im_scratch_free(&form->sorted);
}

static int combining_class(int32_t code)
{
    return utf8proc_get_property(code)->combining_class;
}

static void sort_few_marks(int32_t *marks, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        int32_t mark = marks[i];
        size_t at = i;
        for (; at && combining_class(marks[at - 1]) > combining_class(mark); at--) {
            marks[at] = marks[at - 1];
        }
        marks[at] = mark;
    }
}

static void sort_many_marks(im_normal_form *form, int32_t *marks, size_t count)
{
    size_t starts[257] = {0};
    int32_t *sorted = im_scratch_room(&form->sorted, count * sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        starts[combining_class(marks[i]) + 1]++;
    }
    for (size_t class = 1; class < 256; class++) {
        starts[class] += starts[class - 1];
    }
    for (size_t i = 0; i < count; i++) {
        sorted[starts[combining_class(marks[i])]++] = marks[i];
    }
    memcpy(marks, sorted, count * sizeof *sorted);
}

static void reorder(im_normal_form *form, int32_t *codes, size_t count)
{
    for (size_t start = 0; start + 1 < count;) {
        size_t end = start;
        while (end < count && combining_class(codes[end])) {
            end++;
        }
        if (end - start > SHORT_RUN) {
            sort_many_marks(form, codes + start, end - start);
        } else {
            sort_few_marks(codes + start, end - start);
        }
        start = end + 1;
    }
}

static void add_normalized(im_normal_form *form, const uint8_t *at, const uint8_t *end,
                           im_scratch *out)
{
    int options = UTF8PROC_STABLE | (form->compatible ? UTF8PROC_COMPAT : 0)
                | (form->composed ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE);
    form->codes.size = 0;
    while (at < end) {
        int32_t *room = im_scratch_room(&form->codes, LONGEST_DECOMPOSITION * sizeof *room);
        im_scratch_end_at(&form->codes,
                          room
                              + utf8proc_decompose_char((int32_t)im_utf8_next(&at), room,
                                                        LONGEST_DECOMPOSITION, options, NULL));
    }
    int32_t *codes = im_scratch_room(&form->codes, 0);
    size_t count = form->codes.size / sizeof *codes;
    codes -= count;
    reorder(form, codes, count);
    if (form->composed) {
        count = (size_t)utf8proc_normalize_utf32(codes, (utf8proc_ssize_t)count, options);
    }
    uint8_t *room = im_scratch_room(out, 4 * count);
    for (size_t i = 0; i < count; i++) {
        room = im_utf8_put(room, (uint32_t)codes[i]);
    }
    im_scratch_end_at(out, room);
}

static const uint8_t *skip_stable(const uint8_t *classes, const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        const uint8_t *next = at;
        if (*at < 0x80 && end - at >= 16) {
            next += im_lanes_first(im_lanes_load(at));
        } else if (classes[im_utf8_next(&next)] & UNSTABLE) {
            break;
        }
        at = next;
    }
    return at;
}

static const uint8_t *skip_unstable(const uint8_t *classes, const uint8_t *at, const uint8_t *end)
{
    for (const uint8_t *next = at; at < end && classes[im_utf8_next(&next)] & UNSTABLE;) {
        at = next;
    }
    return at;
}

im_bytes im_normal_form_apply(im_normal_form *form, im_bytes text, im_scratch *out)
{
    const uint8_t *end = text.data + text.size;
    const uint8_t *run = skip_stable(form->classes, text.data, end);
    if (run == end) {
        return text;
    }
    im_scratch_room(out, text.size + text.size / 4);
    const uint8_t *done = text.data;
    for (; run < end; run = skip_stable(form->classes, done, end)) {
        const uint8_t *run_end = skip_unstable(form->classes, run, end);
        if (run > done && form->classes[im_utf8_peek(im_utf8_back(run))] & JOINABLE) {
            run = im_utf8_back(run);
        }
        im_scratch_add(out, done, (size_t)(run - done));
        add_normalized(form, run, run_end, out);
        done = run_end;
    }
    im_scratch_add(out, done, (size_t)(end - done));
    return im_scratch_bytes(out);
}
