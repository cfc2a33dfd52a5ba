#include "texts.h"
#include "unit.h"

#include "base/file.h"
#include "base/random.h"
#include "base/str.h"
#include "engine/tokenizer/engine.h"
#include "engine/tokenizer/tokenizer.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static void assert_cut_as_by_pcre2(const im_scanner *scanner, const pcre2_code *code, im_bytes text)
{
    im_cuts *cuts = im_alloc(1, sizeof *cuts);
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    const PCRE2_SIZE *span = pcre2_get_ovector_pointer(match);
    for (size_t at = 0; at < text.size; at += cuts->used) {
        im_scan(scanner, (im_bytes){text.data + at, text.size - at}, cuts);
        assert_int_equal(cuts->used, cuts->ends[cuts->count - 1]);
        for (size_t i = 0; i < cuts->count; i++) {
            size_t start = at + cuts->starts[i];
            int found =
                pcre2_match(code, text.data, text.size, start, PCRE2_NO_UTF_CHECK, match, NULL);
            if (found < 0 || span[0] != start || span[1] != at + cuts->ends[i]) {
                fail_msg("%s, %s: %u bytes, not %zu, of \"%.*s\"", scanner->pattern->regex,
                         im_simd_name(scanner->tier), cuts->ends[i] - cuts->starts[i],
                         span[1] - start, (int)IM_MIN(text.size - start, 80), text.data + start);
            }
        }
    }
    pcre2_match_data_free(match);
    free(cuts);
}

TEST(scanners_cut_where_their_patterns_match)
{
    im_random random = {1};
    uint8_t *classes = im_pattern_classes();
    for (size_t p = 0; p < IM_COUNT(patterns); p++) {
        int error = 0;
        PCRE2_SIZE offset = 0;
        pcre2_code *code =
            pcre2_compile((PCRE2_SPTR)patterns[p]->regex, PCRE2_ZERO_TERMINATED,
                          PCRE2_UTF | PCRE2_UCP | PCRE2_DOLLAR_ENDONLY, &error, &offset, NULL);
        assert_non_null(code);
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
        for (size_t round = 0; round < 8000; round++) {
            im_buffer text = {0};
            make_text(&random, &text);
            /* A copy of the exact size, so that the sanitizer sees a read past the end. */
            uint8_t *copy = im_memdup(text.data, text.size);
            im_scanner scanner = {patterns[p], classes, (im_simd)(round % IM_SIMD_COUNT)};
            if (im_simd_supported(scanner.tier)) {
                assert_cut_as_by_pcre2(&scanner, code, (im_bytes){copy, text.size});
            }
            free(copy);
            im_buffer_free(&text);
        }
        pcre2_code_free(code);
    }
    free(classes);
}

TEST(pairs_survive_full_lines_and_replacement)
{
    enum {
        COUNT = 5000
    };
    im_pairs pairs = {0};
    im_pairs_init(&pairs, COUNT / 2);
    for (uint32_t i = 0; i < 2 * COUNT; i++) {
        im_pairs_set(&pairs, im_pair(i % COUNT / 70, i % COUNT % 70), i);
    }
    for (uint32_t i = 0; i < 2 * COUNT; i++) {
        assert_int_equal(im_pairs_rank(&pairs, im_pair(i / 70, i % 70)),
                         i < COUNT ? i + COUNT : IM_NO_ID);
    }
    im_pairs_free(&pairs);
}

TEST(opening_tells_a_lack_from_a_missing_file_and_encoding_reuses_its_output)
{
    static const char text[] = "ab abc";
    im_error err = {0};
    im_tokenizer *tokenizer = NULL;
    bool unsupported = true;
    assert_false(im_tokenizer_open("absent.json", NULL, &tokenizer, &unsupported, &err));
    assert_false(unsupported);
    assert_false(im_tokenizer_open("fuzz/corpus/tokenizer_json/lacking.json", NULL, &tokenizer,
                                   &unsupported, &err));
    assert_true(unsupported);
    assert_contains(err.message, "lacking.json: the native tokenizer lacks the model WordLevel");

    assert_true(im_tokenizer_open("fuzz/corpus/tokenizer_json/wordpiece.json", NULL, &tokenizer,
                                  NULL, &err));
    assert_int_equal(im_tokenizer_template_size(tokenizer), 2);
    im_token_ids first = {0};
    im_token_ids again = {0};
    im_bytes bytes = {(const uint8_t *)text, sizeof text - 1};
    assert_true(im_tokenizer_encode(tokenizer, bytes, (im_encode_options){0}, &first, &err));
    assert_true(im_tokenizer_encode(tokenizer, bytes, (im_encode_options){0}, &again, &err));
    assert_ptr_equal(first.ids, again.ids);
    assert_int_equal(again.count, 5);
    assert_memory_equal(again.ids, ((uint32_t[]){1, 4, 4, 5, 2}), 5 * sizeof(uint32_t));
    im_tokenizer_close(tokenizer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scanners_cut_where_their_patterns_match),
        cmocka_unit_test(pairs_survive_full_lines_and_replacement),
        cmocka_unit_test(opening_tells_a_lack_from_a_missing_file_and_encoding_reuses_its_output),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
