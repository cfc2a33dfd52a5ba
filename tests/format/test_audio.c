#include "unit.h"

#include "base/memory.h"
#include "engine/logmel/framing.h"
#include "engine/logmel/metadata.h"

static im_logmel_config config_of(const char *text)
{
    im_error err;
    im_logmel_config config;
    json_t *json = json_loads(text, 0, NULL);
    assert_non_null(json);
    assert_true(im_logmel_config_from_json(json, &config, &err));
    json_decref(json);
    return config;
}

TEST(samples_for_frames_are_the_fewest)
{
    static const char *const settings[] = {"{}", "{\"variant\": \"kaldi\"}", "{\"n_fft\": 401}",
                                           "{\"variant\": \"librosa\"}", "{\"edges\": \"none\"}"};
    for (size_t i = 0; i < IM_COUNT(settings); i++) {
        im_logmel_config config = config_of(settings[i]);
        for (size_t frames = 1; frames < 4; frames++) {
            size_t samples = im_framing_samples_for(&config, frames);
            assert_int_equal(im_framing_of(&config, samples).frames, frames);
            assert_int_equal(im_framing_of(&config, samples - 1).frames, frames - 1);
        }
    }
}

static bool frontend_of(const char *text, const char *variant, im_logmel_config *config,
                        im_error *err)
{
    im_metadata metadata = {0};
    json_t *json = json_loads(text, JSON_DECODE_ANY, NULL);
    json_t *overrides = json_pack("{ss}", "f_min", "50");
    bool ok = im_metadata_parse(json, &metadata, err)
           && im_metadata_check_complete(&metadata, overrides, err)
           && im_metadata_frontend(&metadata, variant, overrides, config, err);
    im_metadata_free(&metadata);
    json_decref(overrides);
    json_decref(json);
    return ok;
}

TEST(flags_outrank_metadata_which_outranks_the_variant)
{
    const char *text = "{\"n_mels\": 1, \"max_seconds\": 4, \"sample_rate\": 8000.0, \"log\": 7,"
                       " \"frontend\": {\"variant\": \"Kaldi\", \"n_mels\": 40, \"fmin\": 9,"
                       " \"hop_length\": \"80\", \"f_max\": null, \"name\": \"ours\"}}";
    im_error err;
    im_logmel_config config = {0};
    assert_true(frontend_of(text, NULL, &config, &err));
    assert_string_equal(config.variant, "kaldi");
    assert_true(config.n_mels == 40 && config.hop_length == 80 && config.sample_rate == 8000);
    assert_true(config.n_fft == 512 && config.f_min == 50 && config.keep == IM_KEEP_LAST);
    assert_true(frontend_of(text, "librosa", &config, &err));
    assert_true(config.n_fft == 2048 && config.hop_length == 80);
}

TEST(a_whisper_preprocessor_keeps_the_first_30_seconds)
{
    im_error err;
    im_logmel_config config = {0};
    assert_true(frontend_of("{\"feature_extractor_type\": \"WhisperFeatureExtractor\","
                            " \"feature_size\": 128, \"mel_filters\": [[0]]}",
                            NULL, &config, &err));
    assert_true(config.n_mels == 128 && config.max_seconds == 30 && config.keep == IM_KEEP_FIRST);
}

TEST(a_checkpoint_gives_its_sizes_or_the_usual_ones)
{
    im_error err;
    im_metadata metadata = {0};
    im_logmel_config config = {0};
    json_t *json = json_pack("{s{si} s{s{si si}}}", "model_config", "n_mels", 40, "metadata",
                             "feature_config", "n_mels", 64, "hop_length", 80);
    assert_true(im_metadata_checkpoint_has_sizes(json));
    assert_true(im_metadata_parse_checkpoint(json, &metadata, &err));
    assert_true(im_metadata_frontend(&metadata, NULL, NULL, &config, &err));
    assert_true(config.n_mels == 40 && config.hop_length == 80 && config.sample_rate == 16000);
    assert_true(config.max_seconds == 8 && config.keep == IM_KEEP_LAST);
    json_object_clear(json);
    assert_false(im_metadata_checkpoint_has_sizes(json));
    im_metadata_free(&metadata);
    json_decref(json);
}

TEST(bad_metadata_names_the_key)
{
#define SIZES "\"n_mels\": 80, \"max_seconds\": 8, \"sample_rate\": 16000, \"hop_length\": 160"
    static const char *const cases[][2] = {
        {"[1]", "is a list, but must be an object"},
        {"{\"n_mels\": 80, \"sample_rate\": 16000}", "lacks max_seconds, hop_length"},
        {"{\"n_mels\": 80.5}", "n_mels is 80.5, but must be a whole number from 1 to 4096"},
        {"{\"hop_length\": 0}", "hop_length is 0"},
        {"{\"frontend\": 3}", "frontend is a number"},
        {"{\"frontend\": {\"variant\": \"mfcc\"}}", "no front end \"mfcc\""},
        {"{\"frontend\": {\"log\": \"log2\"}}", "must be log10, db, ln or none"},
        {"{\"frame_mask_name\": 1}", "frame_mask_name is a number"},
        {"{" SIZES ", \"win_length\": 401}", "win_length is 401, but must be from 2 to n_fft"},
        {"{" SIZES ", \"f_max\": 40}", "f_min is 50, but must be below f_max, which is 40"},
    };
    for (size_t i = 0; i < IM_COUNT(cases); i++) {
        im_error err;
        im_logmel_config config;
        assert_false(frontend_of(cases[i][0], NULL, &config, &err));
        assert_contains(err.message, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(samples_for_frames_are_the_fewest),
        cmocka_unit_test(flags_outrank_metadata_which_outranks_the_variant),
        cmocka_unit_test(a_whisper_preprocessor_keeps_the_first_30_seconds),
        cmocka_unit_test(a_checkpoint_gives_its_sizes_or_the_usual_ones),
        cmocka_unit_test(bad_metadata_names_the_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
