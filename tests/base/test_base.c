#include "unit.h"

#include "base/sha256.h"
#include "base/str.h"
#include "base/units.h"

TEST(errors_gain_context_and_stay_valid_utf8_when_cut)
{
    im_error err = {0};
    assert_false(im_fail(&err, "bad %d", 7));
    assert_false(im_error_context(&err, "reading %s", "x"));
    assert_string_equal(err.message, "reading x: bad 7");

    im_error_write(&err, "%4094s€", "");
    assert_int_equal(strlen(err.message), 4094);
}

TEST(text_cannot_steer_a_terminal)
{
    im_buffer out = {0};
    im_str_add_printable(&out, "é\x1b[31m\n\xc2\x9b\xff");
    assert_string_equal(out.data, "é\\x1b[31m\\x0a\\u009b\\xff");
    im_buffer_free(&out);
}

TEST(shell_words_are_quoted_when_needed)
{
    im_buffer out = {0};
    im_str_add_shell_word(&out, "a/b=1");
    im_str_add_shell_word(&out, "it's $x");
    assert_string_equal(out.data, "a/b=1'it'\\''s $x'");
    im_buffer_free(&out);
}

TEST(only_close_words_are_suggested)
{
    im_nearest typo = {.typed = "thraeds"};
    im_nearest other = {.typed = "colour"};
    for (const char *const *word = (const char *const[]){"threshold", "threads", NULL}; *word;
         word++) {
        im_nearest_offer(&typo, *word);
        im_nearest_offer(&other, *word);
    }
    assert_string_equal(typo.best, "threads");
    assert_null(other.best);
}

TEST(quantities_have_three_digits)
{
    assert_string_equal(im_units_time(14.24e6).text, "14.2 ms");
    assert_string_equal(im_units_time(999.7).text, "1.00 µs");
    assert_string_equal(im_units_bytes(148 << 20).text, "148 MB");
    assert_string_equal(im_units_bytes(12).text, "12 B");
}

TEST(sha256_matches_the_standard)
{
    assert_string_equal(im_sha256_bytes((im_bytes){(const uint8_t *)"abc", 3}).hex,
                        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(errors_gain_context_and_stay_valid_utf8_when_cut),
        cmocka_unit_test(text_cannot_steer_a_terminal),
        cmocka_unit_test(shell_words_are_quoted_when_needed),
        cmocka_unit_test(only_close_words_are_suggested),
        cmocka_unit_test(quantities_have_three_digits),
        cmocka_unit_test(sha256_matches_the_standard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
