#include "unit.h"

#include "base/memory.h"
#include "spec/sweep.h"

static const im_option_set set = {
    "Test",
    (const im_option[]){
        {"threads", "LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_COMPARES, "",
         .fallback = "1", .least = 1},
        {"dim", "NAME=LIST", IM_OPTION_INTEGER, IM_OPTION_LIST | IM_OPTION_SWEEPS, "",
         .separator = '='},
        {"shape", "NAME:SHAPE", IM_OPTION_SHAPE, IM_OPTION_REPEATS | IM_OPTION_SWEEPS, "",
         .separator = ':'},
        {"set", "KEY=VALUE", IM_OPTION_TEXT, .separator = '='},
        {"warmup", "N", IM_OPTION_AMOUNT, .letter = 'w'},
        {"max-memory", "SIZE", .type = IM_OPTION_BYTES},
        {"precision", "PCT", .type = IM_OPTION_PERCENT},
        {"level", "low|high", .type = IM_OPTION_CHOICE},
        {"loud", .type = IM_OPTION_FLAG},
        {0},
    },
};
static const im_options options = {{&set}, 1};

static bool parse(const char *const *words, im_spec *spec, im_error *err)
{
    size_t count = 0;
    while (words[count]) {
        count++;
    }
    return im_spec_parse("test", &options, words, count, spec, err);
}

static void assert_json(const json_t *json, const char *expected)
{
    char *text = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(9));
    for (char *quote = text; (quote = strchr(quote, '"'));) {
        *quote = '\'';
    }
    assert_string_equal(text, expected);
    free(text);
}

TEST(values_parse_as_people_type_them)
{
    static const struct {
        const char *words[5];
        const char *given;
    } known[] = {
        {{"--threads", "1,2, 4", "--threads=6-8"}, "{'threads':[1,2,4,6,7,8]}"},
        {{"--dim", "a=b=16-100x2"}, "{'dim':{'a=b':[16,32,64]}}"},
        {{"--dim", "n=8-24+8"}, "{'dim':{'n':[8,16,24]}}"},
        {{"--shape", "onnx::in/0:1x3X4"}, "{'shape':{'onnx::in/0':[[1,3,4]]}}"},
        {{"--shape", "x:[1, 3]", "--shape", "y:"}, "{'shape':{'x':[[1,3]],'y':[[]]}}"},
        {{"--set", "key=a=b,c"}, "{'set':{'key':'a=b,c'}}"},
        {{"-w5"}, "{'warmup':5}"},
        {{"-w", "1.5ms"}, "{'warmup':1500000.0}"},
        {{"--max-memory", "2 kb"}, "{'max_memory':2048}"},
        {{"--precision", "0.5%", "--level", "HIGH"}, "{'precision':0.005,'level':'high'}"},
        {{"--loud", "--", "--threads"}, "{'loud':true}"},
    };
    for (size_t i = 0; i < IM_COUNT(known); i++) {
        im_spec spec = {0};
        assert_true(parse(known[i].words, &spec, &(im_error){0}));
        assert_json(spec.given, known[i].given);
        im_spec_free(&spec);
    }
}

TEST(mistakes_are_named_with_their_remedy)
{
    static const struct {
        const char *words[3];
        const char *message;
    } known[] = {
        {{"--thraeds", "2"}, "did you mean --threads?"},
        {{"-threads", "2"}, "did you mean --threads?"},
        {{"--max_memory=1G"}, "did you mean --max-memory?"},
        {{"—threads", "2"}, "two hyphens: --threads"},
        {{"-–loud"}, "two hyphens: --loud"},
        {{"--threads"}, "needs a value: --threads LIST"},
        {{"--threads", "--loud"}, "needs a value"},
        {{"--threads", "0"}, "at least 1"},
        {{"--threads", "1,,2"}, "\"\" is not a whole number"},
        {{"--threads", "0x10"}, "not a whole number"},
        {{"--threads", "4-2"}, "a range must rise"},
        {{"--threads", "1-999999999999"}, "at most 4096 values"},
        {{"--dim", "n=0-8x2"}, "a range must rise"},
        {{"--dim", "128"}, "NAME=LIST"},
        {{"--shape", "x:1x-1"}, "not a shape"},
        {{"--shape", "x:1x"}, "not a shape"},
        {{"--precision", "nan"}, "not a percentage"},
        {{"--max-memory", "200"}, "such as 200MB"},
        {{"--level", "mid"}, "low|high"},
        {{"--loud=no"}, "takes no value"},
        {{"\xff"}, "not UTF-8"},
    };
    for (size_t i = 0; i < IM_COUNT(known); i++) {
        im_spec spec = {0};
        im_error err = {0};
        assert_false(parse(known[i].words, &spec, &err));
        assert_contains(err.message, known[i].message);
        im_spec_free(&spec);
    }
}

TEST(sweeps_multiply_and_label_only_what_varies)
{
    im_spec spec = {0};
    im_error err = {0};
    assert_true(parse((const char *[]){"--dim", "a=1,2", "--dim", "b=7", "--shape", "x:1x2", NULL},
                      &spec, &err));
    json_t *points = im_sweep_points(&options, spec.values, IM_OPTION_SWEEPS, &err);
    assert_json(
        points,
        "[{'params':{'dim':{'a':1,'b':7},'shape':{'x':[1,2]}},'label':'a=1','axes':{'a':1}},"
        "{'params':{'dim':{'a':2,'b':7},'shape':{'x':[1,2]}},'label':'a=2','axes':{'a':2}}]");
    json_decref(points);
    im_spec_free(&spec);

    assert_true(parse((const char *[]){"--dim", "a=1-100", "--dim", "b=1-100", NULL}, &spec, &err));
    assert_null(im_sweep_points(&options, spec.values, IM_OPTION_SWEEPS, &err));
    assert_contains(err.message, "4096 cases");
    im_spec_free(&spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_parse_as_people_type_them),
        cmocka_unit_test(mistakes_are_named_with_their_remedy),
        cmocka_unit_test(sweeps_multiply_and_label_only_what_varies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
