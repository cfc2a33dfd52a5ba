/* The code that differs between processors. tools/cross.sh runs this file on an emulated Arm that
 * has only the C library, so it must call no other, and assert only as tests/support/cross/cmocka.h
 * can. */
#include "texts.h"
#include "unit.h"

#include "base/str.h"
#include "engine/add/add.h"
#include "engine/logmel/framing.h"
#include "engine/logmel/logmel.h"
#include "engine/tokenizer/utf8.h"
#include "host/denormals.h"

#include <float.h>
#include <math.h>

#if defined(__aarch64__)
TEST(arm_takes_neon)
{
    assert_int_equal(im_simd_best(), IM_SIMD_NEON);
}
#endif

/* Runs twice, so that whatever the first call leaves behind would show. */
static float *features_of(const im_logmel_config *config, im_simd tier, im_feature_order order,
                          size_t count)
{
    im_error err;
    im_logmel *logmel = NULL;
    im_random random = {count};
    float *samples = im_alloc(count, sizeof *samples);
    size_t frames = im_framing_of(config, count).frames;
    float *features = im_alloc(frames * (size_t)config->n_mels, sizeof *features);

    assert_true(im_logmel_create(config, tier, &logmel, &err));
    for (int call = 0; call < 2; call++) {
        for (size_t i = 0; i < count; i++) {
            samples[i] = (float)(im_random_normal(&random) * (call ? 0.05 : 100));
        }
        im_logmel_run(logmel, samples, count, order, features);
    }
    im_logmel_free(logmel);
    free(samples);
    return features;
}

static void check_tier(const im_logmel_config *config, im_simd tier, size_t count)
{
    size_t frames = im_framing_of(config, count).frames;
    size_t mels = (size_t)config->n_mels;
    float *expected = features_of(config, IM_SIMD_PORTABLE, IM_MELS_BY_FRAMES, count);
    float *straight = features_of(config, tier, IM_MELS_BY_FRAMES, count);
    float *turned = features_of(config, tier, IM_FRAMES_BY_MELS, count);
    for (size_t i = 0; i < frames * mels; i++) {
        assert_true(fabsf(straight[i] - expected[i]) < 1e-2F);
        assert_true(straight[i] == turned[i % frames * mels + i / frames]);
    }
    free(expected);
    free(straight);
    free(turned);
}

static im_logmel_config variant(const char *name)
{
    im_logmel_config config;
    assert_true(im_logmel_variant(name, &config, &(im_error){0}));
    return config;
}

TEST(every_tier_makes_the_same_log_mel_in_both_orders)
{
    static const size_t counts[] = {3, 400, 2720, 9001};
    im_logmel_config configs[] = {variant("whisper"), variant("smart-turn"), variant("torchaudio"),
                                  variant("librosa"), variant("kaldi")};
    configs[1].max_seconds = 0.9;
    configs[2].n_fft = 77;
    configs[2].power = 1;
    configs[2].n_mels = 10;
    configs[3].max_seconds = 1.1;
    configs[4].n_mels = 23;
    configs[4].win_length = 399;
    for (size_t i = 0; i < IM_COUNT(configs) * IM_COUNT(counts); i++) {
        for (im_simd tier = 0; tier < IM_SIMD_COUNT; tier++) {
            if (im_simd_supported(tier)) {
                check_tier(&configs[i / IM_COUNT(counts)], tier, counts[i % IM_COUNT(counts)]);
            }
        }
    }
}

TEST(every_tier_adds_at_any_length_and_alignment)
{
    enum {
        MOST = (1 << 21) + 77
    };
    static const size_t lengths[] = {0, 1, 7, 16, 1025, 600001, MOST};
    float *x = im_alloc(MOST + 8, sizeof *x);
    float *out = im_alloc(MOST + 8, sizeof *out);
    for (size_t i = 0; i < MOST + 8; i++) {
        x[i] = (float)i;
    }
    for (im_simd tier = 0; tier < IM_SIMD_COUNT; tier++) {
        for (size_t i = 0; im_simd_supported(tier) && i < IM_COUNT(lengths); i++) {
            size_t wrong = 0;
            memset(out, 0, (MOST + 8) * sizeof *out);
            im_add_tuned(x + 1, x + 2, out + i, lengths[i], 3, tier);
            for (size_t j = 0; j < MOST + 8; j++) {
                wrong += out[j] != (j >= i && j - i < lengths[i] ? (float)(2 * (j - i) + 3) : 0);
            }
            assert_int_equal(wrong, 0);
        }
    }
    free(out);
    free(x);
}

static void assert_cut_as_by_characters(const im_scanner *scanner, im_bytes text, im_cuts *cuts)
{
    for (size_t at = 0; at < text.size; at += cuts->used) {
        im_scan(scanner, (im_bytes){text.data + at, text.size - at}, cuts);
        for (size_t i = 0, end = 0; i < cuts->count; i++) {
            assert_int_equal(cuts->starts[i], end);
            end += im_pattern_match(scanner->pattern, scanner->classes,
                                    (im_bytes){text.data + at + end, text.size - at - end});
            assert_int_equal(cuts->ends[i], end);
        }
        assert_int_equal(cuts->used, cuts->ends[cuts->count - 1]);
    }
}

TEST(blocks_are_cut_as_single_characters_are)
{
    im_random random = {2};
    im_cuts *cuts = im_alloc(1, sizeof *cuts);
    uint8_t *classes = im_pattern_classes();
    for (size_t round = 0; round < 5000; round++) {
        const im_scanner scanner = {patterns[round % IM_COUNT(patterns)], classes, im_simd_best()};
        im_buffer text = {0};
        make_text(&random, &text);
        assert_cut_as_by_characters(&scanner, (im_bytes){(uint8_t *)text.data, text.size}, cuts);
        im_buffer_free(&text);
    }
    free(classes);
    free(cuts);
}

TEST(every_tier_cuts_by_classes_alike)
{
    static const uint8_t kinds[] = {0, IM_CUT_DROP, IM_CUT_SINGLY, IM_CUT_APART, IM_CUT_BEFORE};
    im_random random = {3};
    im_cuts *cuts = im_alloc(2, sizeof *cuts);
    uint8_t *classes = im_pattern_classes();
    for (size_t code = 0; code < 0x20000; code++) {
        classes[code] = kinds[im_random_below(&random, IM_COUNT(kinds))];
    }
    for (size_t round = 0; round < 2000; round++) {
        im_simd tier = (im_simd)(round % IM_SIMD_COUNT);
        im_buffer text = {0};
        make_text(&random, &text);
        im_bytes bytes = {(uint8_t *)text.data, text.size};
        im_scan(&(im_scanner){NULL, classes, IM_SIMD_PORTABLE}, bytes, &cuts[0]);
        im_scan(&(im_scanner){NULL, classes, im_simd_supported(tier) ? tier : im_simd_best()},
                bytes, &cuts[1]);
        assert_int_equal(cuts[0].used, cuts[1].used);
        assert_int_equal(cuts[0].count, cuts[1].count);
        for (size_t i = 0; i < cuts->count; i++) {
            assert_int_equal(cuts[0].starts[i], cuts[1].starts[i]);
            assert_int_equal(cuts[0].ends[i], cuts[1].ends[i]);
        }
        im_buffer_free(&text);
    }
    free(classes);
    free(cuts);
}

static bool is_valid_by_characters(im_bytes text)
{
    uint32_t code = 0;
    for (size_t size = 1; text.size && size; text.data += size, text.size -= size) {
        size = im_utf8_decode(text, &code);
    }
    return text.size == 0;
}

TEST(utf8_is_checked_alike_at_every_place_in_a_block)
{
    static const uint8_t bytes[] = {'a',  0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC1,
                                    0xC2, 0xE0, 0xE1, 0xED, 0xF0, 0xF1, 0xF4, 0xF5};
    uint8_t text[540];
    for (size_t choice = 0; choice < 1 << 16; choice++) {
        for (size_t round = 0; round < 4; round++) {
            size_t at = (choice * 7 + round) % 5 + (size_t[]){0, 60, 252, 508}[round];
            memset(text, 'a', sizeof text);
            for (size_t i = 0; i < 4; i++) {
                text[at + i] = bytes[choice >> 4 * i & 15];
            }
            im_bytes whole = {text, round % 2 ? at + 4 : sizeof text};
            assert_int_equal(im_utf8_valid(whole), is_valid_by_characters(whole));
        }
    }
}

TEST(subnormal_numbers_are_noticed_once)
{
    volatile float value = FLT_MIN;
    im_denormals_seen();
    value *= 4;
    assert_false(im_denormals_seen());
    value /= 7;
    value /= 7;
    assert_true(im_denormals_seen());
    assert_false(im_denormals_seen());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
#if defined(__aarch64__)
        cmocka_unit_test(arm_takes_neon),
#endif
        cmocka_unit_test(every_tier_makes_the_same_log_mel_in_both_orders),
        cmocka_unit_test(every_tier_adds_at_any_length_and_alignment),
        cmocka_unit_test(blocks_are_cut_as_single_characters_are),
        cmocka_unit_test(every_tier_cuts_by_classes_alike),
        cmocka_unit_test(utf8_is_checked_alike_at_every_place_in_a_block),
        cmocka_unit_test(subnormal_numbers_are_noticed_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
