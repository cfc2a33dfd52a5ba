#include "engine/tokenizer/unicode.h"

#include "engine/tokenizer/utf8.h"

uint8_t *im_unicode_table(void)
{
    return im_alloc(0x110000, 1);
}

void im_unicode_paint(uint8_t *table, const im_unicode_set *set, uint8_t bits)
{
    for (size_t i = 0; i < set->count; i += 2) {
        table += set->runs[i];
        const uint8_t *end = table + set->runs[i + 1];
        for (; end - table >= 16; table += 16) {
            im_lanes painted = im_lanes_load(table) | bits;
            memcpy(table, &painted, sizeof painted);
        }
        while (table < end) {
            *table++ |= bits;
        }
    }
}

uint32_t im_unicode_lowercase(uint32_t capital)
{
    const im_case_run *run = im_unicode_case_runs;
    for (size_t count = im_unicode_case_run_count; count > 1; count -= count / 2) {
        run += run[count / 2].first <= capital ? count / 2 : 0;
    }
    return capital + (uint32_t)run->shift;
}
