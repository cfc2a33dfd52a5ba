#include "unit.h"

#include "inputs/explain.h"
#include "inputs/inputs.h"
#include "inputs/size.h"

static const im_signature undeclared = {0};

static char *described(const im_signature *signature, const im_input_request *request)
{
    im_inputs *inputs = NULL;
    im_error err = {0};
    if (!im_inputs_choose(signature, NULL, request, &inputs, &err)) {
        fail_msg("%s", err.message);
    }
    json_t *description = im_inputs_describe(inputs);
    im_buffer out = {0};
    for (size_t i = 0; i < json_array_size(description); i++) {
        const json_t *entry = json_array_get(description, i);
        char *shape = json_dumps(json_object_get(entry, "shape"), JSON_COMPACT);
        im_buffer_separate(&out, "; ");
        im_buffer_printf(&out, "%s %s%s %s", im_json_text(entry, "name", ""),
                         im_json_text(entry, "dtype", ""), shape,
                         im_json_text(entry, "source", ""));
        free(shape);
    }
    json_decref(description);
    im_inputs_free(inputs);
    return im_buffer_take(&out);
}

TEST(a_model_with_no_signature_takes_the_inputs_that_the_flags_name)
{
    json_t *shapes = json_loads("{\"mask\": [1, 5], \"1\": [1, 5], \"0\": [1, 3, 8]}", 0, NULL);
    im_input_request request = {.batch_size = 4};
    im_request_add_shapes(&request, shapes);
    im_request_add_typed(&request, NULL, "1=0..99");
    im_request_add_typed(&request, NULL, "mask=true");
    im_request_add_typed(&request, NULL, "gain=0.5");
    char *text = described(&undeclared, &request);

    assert_string_equal(text, "0 float32[4,3,8] normal; 1 int64[4,5] in 0..99; mask bool[4,5] "
                              "ones; gain float32[] = 0.5");
    free(text);
    im_request_free(&request);
    json_decref(shapes);
}

TEST(a_position_that_was_left_out_is_asked_for)
{
    im_input_request request = {0};
    im_request_add(&request, (im_request_part){IM_PART_SHAPE, "1", .shape = {1, {2}}});
    im_inputs *inputs = NULL;
    im_error err = {0};
    assert_false(im_inputs_choose(&undeclared, NULL, &request, &inputs, &err));
    assert_contains(err.message, "--shape 0:");
    im_request_free(&request);
}

TEST(without_a_graph_names_decide_and_the_rest_fits_what_was_supplied)
{
    im_port ports[] = {
        {"input_ids", .dtype = IM_INT64, .has_shape = true, .shape = {2, {-1, -1}}},
        {"attention_mask", .dtype = IM_INT64, .has_shape = true, .shape = {2, {-1, -1}}},
        {"position_ids", .dtype = IM_INT64, .has_shape = true, .shape = {2, {-1, -1}}},
        {"past_key", .dtype = IM_FLOAT16, .has_shape = true, .shape = {4, {-1, 2, -1, 8}}},
    };
    im_tensor ids = {0};
    assert_true(
        im_tensor_create(&ids, "input_ids", IM_INT64, &(im_shape){2, {2, 7}}, &(im_error){0}));
    char *text = described(&(im_signature){ports, IM_COUNT(ports), NULL, 0},
                           &(im_input_request){.supplied = &(im_tensors){&ids, 1},
                                               .supplied_count = 1,
                                               .supplied_source = "text"});
    assert_string_equal(
        text, "input_ids int64[2,7] text; attention_mask int64[2,7] ones; "
              "position_ids int64[2,7] counting from 0; past_key float16[2,2,0,8] normal");
    free(text);
    im_tensor_free(&ids);
}

/* Two strided windows in a row, against the same sums done on numbers. */
TEST(a_formula_evaluates_and_solves_as_plain_arithmetic_does)
{
    im_size first = im_size_over(im_size_minus(im_size_of_axis(1), im_size_of(5)), im_size_of(3));
    im_size both = im_size_over(im_size_plus(first, im_size_of(1)), im_size_of(2));
    for (int64_t length = 5; length < 200; length++) {
        int64_t value = 0;
        int64_t solution = 0;
        im_axis_id axis = 0;
        assert_true(im_size_evaluate(both, &(im_shape){1, {length}}, &value));
        assert_int_equal(value, ((length - 5) / 3 + 1) / 2);
        assert_true(im_size_solve(both, &(im_shape){1, {-1}}, value, &axis, &solution));
        assert_int_equal(((solution - 5) / 3 + 1) / 2, value);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_model_with_no_signature_takes_the_inputs_that_the_flags_name),
        cmocka_unit_test(a_position_that_was_left_out_is_asked_for),
        cmocka_unit_test(without_a_graph_names_decide_and_the_rest_fits_what_was_supplied),
        cmocka_unit_test(a_formula_evaluates_and_solves_as_plain_arithmetic_does),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
