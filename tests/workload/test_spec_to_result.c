/* A run, called as a function. Its workers are forks of this program, so that none need be found.
 */
#include "unit.h"

#include "base/str.h"
#include "measure/worker/serve.h"
#include "runtime/logmel/logmel.h"
#include "workload/run.h"

static float silence[1600];
static im_tensor waveform = {"waveform", .dtype = IM_FLOAT32, .shape = {1, {IM_COUNT(silence)}},
                             .data = silence, .bytes = sizeof silence};
static im_tensors set = {&waveform, 1};
static const im_input_sets inputs = {&set, 1};

static bool make_plan(const im_spec *spec, im_plan *plan, im_error *err)
{
    im_experiment *experiment = im_plan_add_experiment(plan, "", NULL, NULL);
    bool ok = true;
    for (size_t i = 0; ok && i < json_array_size(spec->targets); i++) {
        const char *variant = json_string_value(json_array_get(spec->targets, i));
        im_job *job = im_experiment_add_case(experiment, variant, "mel", NULL, &(im_case *){0});
        ok = im_job_add_stage(job, &im_logmel_runtime, "mel", variant, NULL, NULL, err);
        job->stages->inputs = &inputs;
        job->serve = im_serve;
    }
    return ok;
}

static bool add_rival(im_spec *spec, im_error *err)
{
    (void)err;
    return json_array_append_new(spec->targets, json_string("kaldi")) == 0;
}

static const im_workload workload = {{.name = "mel"}, .plan = make_plan, .complete = add_rival};

static im_spec spec_of(const char *const *words, size_t count)
{
    const im_options options = im_run_options(&workload);
    im_spec spec = {0};
    im_error err = {0};
    if (!im_run_spec(&workload, &options, words, count, &spec, &err)) {
        fail_msg("%s", err.message);
    }
    return spec;
}

static const char *const words[] = {"mel",         "whisper", "-w1",    "-r3",
                                    "--repeats=1", "--limit", "p50=1ns"};

TEST(a_spec_runs_twice_and_equals_the_one_read_back_from_its_result)
{
    im_spec spec = spec_of(words, IM_COUNT(words));
    for (int turn = 0; turn < 2; turn++) {
        im_result result = {0};
        im_gate_outcome outcome = IM_GATE_PASSED;
        assert_true(im_run(&workload, &spec, (im_run_hooks){0}, &result, &outcome, &(im_error){0}));
        assert_int_equal(result.groups[0]->case_count, 2);
        assert_int_equal(result.groups[0]->cases[1].summary.sample_count, 3);
        assert_int_equal(outcome, IM_GATE_FAILED);

        const char *saved[IM_COUNT(words)];
        assert_int_equal(json_array_size(result.command), IM_COUNT(saved));
        for (size_t i = 0; i < IM_COUNT(saved); i++) {
            saved[i] = json_string_value(json_array_get(result.command, i));
        }
        im_spec again = spec_of(saved, IM_COUNT(saved));
        assert_true(json_equal(again.targets, spec.targets)
                    && json_equal(again.values, spec.values));
        im_spec_free(&again);
        im_result_free(&result);
    }
    im_spec_free(&spec);
}

static bool refuse(const im_spec *spec, const im_result *planned, im_error *err)
{
    return im_fail(err, "%s has %zu cases", spec->command, im_result_case_count(planned));
}

TEST(the_caller_can_end_a_run_before_anything_is_timed)
{
    im_spec spec = spec_of(words, IM_COUNT(words));
    im_result result = {0};
    im_error err = {0};
    assert_false(im_run(&workload, &spec, (im_run_hooks){.begin = refuse}, &result,
                        &(im_gate_outcome){0}, &err));
    assert_string_equal(err.message, "mel has 2 cases");
    assert_int_equal(result.groups[0]->cases[0].repeat_count, 0);
    im_result_free(&result);
    im_spec_free(&spec);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_spec_runs_twice_and_equals_the_one_read_back_from_its_result),
        cmocka_unit_test(the_caller_can_end_a_run_before_anything_is_timed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
