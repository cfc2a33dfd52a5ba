"""Inputs are worked out from the graph. They have names that mean nothing, so no hint helps."""

import numpy as np
import onnxruntime
import pytest
from graphs import first_choice, run, shapes, warning_codes, write
from support import BRIEF, measure

ENCODER = """g (int64[?,?] a, int64[?,?] b, int64[?,?] c) => (float[?,?,8] y) {
    words = Gather(word_table, a)
    kinds = Gather(kind_table, c)
    size = Shape<start=1>(a)
    zero = Constant<value_ints=[0]>()
    places = Slice(place_table, zero, size)
    sum = Add(words, kinds)
    x = Add(sum, places)
    xt = Transpose<perm=[0,2,1]>(x)
    scores = MatMul(x, xt)
    second = Constant<value_ints=[1]>()
    row = Unsqueeze(b, second)
    real = Cast<to=1>(row)
    one = Constant<value_float=1.0>()
    hidden = Sub(one, real)
    low = Constant<value_float=-10000.0>()
    bias = Mul(hidden, low)
    masked = Add(scores, bias)
    weights = Softmax(masked)
    y = MatMul(weights, x)
}"""

DECODER = """g (int64[?,?] a, int64[?,?] b, int64[?,?] c, float[?,?,8] d, bool[1] e)
        => (float[?,?,8] y, float[?,?,8] keys) {
    words = Gather(word_table, a)
    places = Gather(place_table, c)
    x = Add(words, places)
    keys = If(e) <
        then_branch = cached () => (float[?,?,8] all) { all = Concat<axis=1>(d, x) },
        else_branch = fresh () => (float[?,?,8] new) { new = Identity(x) }>
    kt = Transpose<perm=[0,2,1]>(keys)
    scores = MatMul(x, kt)
    second = Constant<value_ints=[1]>()
    row = Unsqueeze(b, second)
    seen = Cast<to=9>(row)
    low = Constant<value_float=-1e9>()
    masked = Where(seen, scores, low)
    weights = Softmax(masked)
    y = MatMul(weights, keys)
}"""


def encoder(folder, places=512):
    return write(
        folder, ENCODER, word_table=(100000, 8), kind_table=(2, 8), place_table=(places, 8)
    )


def decoder(folder, places=200):
    return write(folder, DECODER, word_table=(1000, 8), place_table=(places, 8))


def test_ids_are_spread_over_their_own_tables_and_the_mask_hides_nothing(tmp_path):
    got = first_choice(encoder(tmp_path), tmp_path)
    assert set(shapes(got).values()) == {(1, 128)}
    assert 0 <= got["a"].min() < 10000 and 90000 < got["a"].max() < 100000
    assert set(got["c"].flat) == {0, 1}
    assert got["b"].all()


def test_a_short_table_of_positions_shortens_the_sequence(tmp_path):
    assert set(shapes(first_choice(encoder(tmp_path, 77), tmp_path)).values()) == {(1, 77)}


def test_unnamed_sizes_follow_the_one_that_is_given(tmp_path):
    got = first_choice(encoder(tmp_path), tmp_path, "--shape", "b:3x40")
    assert set(shapes(got).values()) == {(3, 40)}


def test_a_decoder_makes_one_token_after_a_cache(tmp_path):
    got = first_choice(decoder(tmp_path), tmp_path, "--batch-size", 2)
    assert shapes(got) == {"a": (2, 1), "b": (2, 129), "c": (2, 1), "d": (2, 128, 8), "e": (1,)}
    assert got["b"].all() and got["e"].all() and (got["c"] == 128).all()


def test_a_decoder_given_a_prompt_reads_it_with_no_cache(tmp_path):
    got = first_choice(decoder(tmp_path), tmp_path, "--shape", "a:1x50")
    assert shapes(got) == {"a": (1, 50), "b": (1, 50), "c": (1, 50), "d": (1, 0, 8), "e": (1,)}
    assert got["c"].tolist() == [list(range(50))] and not got["e"].any()


def test_the_cache_leaves_room_in_the_table_of_positions(tmp_path):
    got = first_choice(decoder(tmp_path, 100), tmp_path)
    assert (got["d"].shape[1], got["b"].shape[1], got["c"].item()) == (99, 100, 99)


def test_a_decoder_built_on_the_runtime_s_own_attention(tmp_path):
    text = """g (int64[?,?] a, int64[?,?] b, float[?,2,?,?] c, float[?,2,?,?] d)
            => (float[?,?,64] y, float[?,2,?,?] keys, float[?,2,?,?] values) {
        x = Gather(table, a)
        second = Constant<value_ints=[1]>()
        seen = ReduceSum<keepdims=0>(b, second)
        last = Sub(seen, second)
        lasts = Cast<to=6>(last)
        size = Shape<start=1>(b)
        total = Cast<to=6>(size)
        y, keys, values = com.microsoft.GroupQueryAttention<num_heads=4, kv_num_heads=2>(
            x, "", "", c, d, lasts, total)
    }"""
    got = first_choice(write(tmp_path, text, table=(500, 128)), tmp_path)
    assert shapes(got) == {"a": (1, 1), "b": (1, 129), "c": (1, 2, 128, 16), "d": (1, 2, 128, 16)}
    assert got["b"].all()


def test_a_mask_of_padding_is_false(tmp_path):
    text = """g (float[?,?] a, bool[?,?] b) => (float[?,?] y) {
        low = Constant<value_float=-1e9>()
        masked = Where(b, low, a)
        y = Softmax(masked)
    }"""
    assert not first_choice(write(tmp_path, text), tmp_path)["b"].any()


def test_lengths_equal_the_axis_of_features(tmp_path):
    text = """g (float[?,80,?] a, int64[?] b) => (float[?,4,?] y) {
        x = Conv<strides=[4]>(a, kernel)
        size = Shape<start=2>(x)
        count = Squeeze(size)
        zero = Constant<value_int=0>()
        one = Constant<value_int=1>()
        four = Constant<value_int=4>()
        steps = Range(zero, count, one)
        shorter = Div(b, four)
        axes = Constant<value_ints=[1,2]>()
        column = Unsqueeze(shorter, axes)
        inside = Less(steps, column)
        real = Cast<to=1>(inside)
        y = Mul(x, real)
    }"""
    model = write(tmp_path, text, kernel=(4, 80, 4))
    got = first_choice(model, tmp_path)
    assert (got["a"].shape, got["b"].tolist()) == ((1, 80, 100), [100])
    assert first_choice(model, tmp_path, "--shape", "a:2x80x300")["b"].tolist() == [300, 300]


def test_a_recurrent_model_has_its_batch_second_and_starts_from_no_state(tmp_path):
    text = """g (float[?,?,?] a, int32[?] b, float[?,?,4] c) => (float[?,1,?,4] y) {
        y = GRU<hidden_size=4>(a, w, r, "", b, c)
    }"""
    got = first_choice(
        write(tmp_path, text, w=(1, 12, 40), r=(1, 12, 4)), tmp_path, "--batch-size", 3
    )
    assert shapes(got) == {"a": (100, 3, 40), "b": (3,), "c": (1, 3, 4)}
    assert (got["b"] == 100).all() and not got["c"].any()


@pytest.mark.parametrize(
    ("declared", "kernel", "expected"),
    [
        ("?,?,?,?", (2, 3, 3, 3), (1, 3, 224, 224)),
        ("?,4,?,?", (2, 4, 3, 3), (1, 4, 64, 64)),
        ("?,1,?", (2, 1, 10), (1, 1, 16000)),
        ("?,1,?,80", (2, 1, 3, 3), (1, 1, 100, 80)),
        ("?,1,?,?,?", (1, 1, 1, 1, 1), (1, 1, 64, 64, 64)),
    ],
)
def test_a_convolution_tells_what_its_axes_count(tmp_path, declared, kernel, expected):
    text = f"g (float[{declared}] a) => (float[] y) {{ y = Conv(a, kernel) }}"
    assert first_choice(write(tmp_path, text, kernel=kernel), tmp_path)["a"].shape == expected


def test_many_free_axes_do_not_multiply_without_end(tmp_path):
    text = """g (int64[?,?,?] a, float[?,?,?,?,?] b) => (float[] y, float[] z) {
        y = Gather(table, a)
        z = Relu(b)
    }"""
    got = first_choice(write(tmp_path, text, table=(9, 2)), tmp_path)
    assert shapes(got) == {"a": (1, 1, 128), "b": (1, 16, 16, 16, 16)}


def test_a_size_is_solved_back_through_a_stride(tmp_path):
    text = """g (float[?,8,?] a) => (float[?,4,?] y) {
        x = Conv<strides=[2], pads=[1,1]>(a, kernel)
        y = Add(x, places)
    }"""
    model = write(tmp_path, text, kernel=(4, 8, 3), places=(4, 750))
    assert first_choice(model, tmp_path)["a"].shape == (1, 8, 1500)


def test_names_that_are_formulas_are_worked_out(tmp_path):
    text = """g (float[1,n] a, float[1,"2*n + 1"] b, float[1,"(n//4)"] c) => (float[1,?] y) {
        y = Concat<axis=1>(a, b, c)
    }"""
    got = first_choice(write(tmp_path, text), tmp_path, "--dim", "n=20")
    assert shapes(got) == {"a": (1, 20), "b": (1, 41), "c": (1, 5)}


def test_roles_are_followed_through_casts_functions_and_loops(tmp_path):
    text = """g (float[1,300] a, int64 b, int64 c, int32[1,300] d) => (float[] y, int32[] z) {
        whole = Cast<to=7>(a)
        rate = Constant<value_int=22050>()
        go = Equal(c, rate)
        last, y = Loop(b, go, whole) <body = step (int64 i, bool on, int64[1,300] ids)
                => (bool still, int64[1,300] same, float[] rows) {
            still = Identity(on)
            same = Identity(ids)
            rows = local.Lookup<along=1>(table, ids)
        }>
        z = Div(d, d)
    }
    <domain: "local", opset_import: ["" : 21]>
    Lookup <along> (data, ids) => (rows) {
        two = Constant<value_int=2>()
        shifted = Add(ids, two)
        rows = Gather<axis: int = @along>(data, shifted)
    }"""
    got = first_choice(write(tmp_path, text, table=(3, 12)), tmp_path)
    assert set(got["a"].flat) == set(range(10))
    assert got["b"] > 1 and got["c"] == 22050 and got["d"].min() > 0


@pytest.mark.parametrize(
    ("inputs", "node", "result"),
    [
        ("float[2,3,4] a, int64[2] b", "Reshape(a, b)", (4, 6)),
        ("float[3,1] a, int64[3] b", "Expand(a, b)", (2, 3, 6)),
        ("float[3,4] a, int64[2] b", "Unsqueeze(a, b)", (3, 1, 4, 1)),
        ("float[3,4,5] a, int64[1] b", "ReduceMax<keepdims=0>(a, b)", (3, 5)),
        ("float[20,10] a, int64[2] b, int64[2] c", "Slice(a, b, c)", (3, 7)),
        ("float[2,3] a, int64[4] b", "Pad(a, b)", (5, 3)),
        ("float[2,3] a, int64[2] b", "Tile(a, b)", (4, 9)),
        ("float[1,1,3,3] a, float[4] b", 'Resize(a, "", b)', (1, 1, 7, 2)),
        ("float[1,5,5] a, int64[2] b, int64[2] c", "Col2Im(a, b, c)", (1, 1, 5, 5)),
        ("float a, float b, float c", "Range(a, b, c)", (12,)),
    ],
)
def test_operands_give_the_output_that_the_model_declares(tmp_path, inputs, node, result):
    model = write(tmp_path, f"g ({inputs}) => (float{list(result)} y) {{ y = {node} }}")
    (y,) = onnxruntime.InferenceSession(model).run(None, first_choice(model, tmp_path))
    assert y.shape == result


def test_functions_get_numbers_on_which_they_are_finite(tmp_path):
    text = """g (float[99] a, float[99] b, float[1] c) => (float[99] y) {
        logs = Log(a)
        angles = Asin(b)
        sum = Add(logs, angles)
        y = Div(sum, c)
    }"""
    assert first_choice(write(tmp_path, text), tmp_path)["c"] == 1


def test_categories_are_ones_that_the_encoder_knows(tmp_path):
    text = """g (string[?,1] a, int64[?,1] b) => (int64[?,1] y, float[?,1,2] z) {
        y = ai.onnx.ml.LabelEncoder<keys_strings=["rot", "grün"], values_int64s=[1,2]>(a)
        z = ai.onnx.ml.OneHotEncoder<cats_int64s=[1999, 2024], zeros=0>(b)
    }"""
    got = first_choice(write(tmp_path, text), tmp_path, "--batch-size", 50)
    assert set(got["a"].flat) == {"rot", "grün"} and set(got["b"].flat) == {1999, 2024}


def test_an_input_with_a_default_keeps_it(tmp_path):
    model = write(tmp_path, "g (float[4] a, float[4] b) => (float[4] y) { y = Add(a, b) }", b=(4,))
    assert list(first_choice(model, tmp_path)) == ["a"]


def test_the_search_mends_one_fault_after_another_and_always_the_same_way(tmp_path):
    """Abs hides the shapes from the study of the graph."""
    text = """g (float[1,3,?,?] a, float[1,?] b) => (float[] y, float[] z) {
        x = Conv<strides=[32,32]>(a, kernel)
        hidden = Constant<value_ints=[-144]>()
        square = Abs(hidden)
        [first] y = Reshape(x, square)
        total = ReduceSum<keepdims=0>(y)
        sum = Add(b, total)
        secret = Constant<value_ints=[-37]>()
        odd = Abs(secret)
        [second] z = Reshape(sum, odd)
    }"""
    model = write(tmp_path, text, kernel=(1, 3, 32, 32))
    (case, got), (_, again) = run(model, tmp_path), run(model, tmp_path)
    assert shapes(got) == {"a": (1, 3, 384, 384), "b": (1, 37)}
    assert [entry["shape"] for entry in case["inputs"]] == [[1, 3, 384, 384], [1, 37]]
    assert "inputs_searched" in warning_codes(case)
    assert np.array_equal(got["a"], again["a"])


def test_an_unknown_rank_is_found(tmp_path):
    model = write(tmp_path, "g (float[] a) => (float[] y) { y = Conv(a, k) }", k=(2, 3, 3, 3))
    assert run(model, tmp_path)[1]["a"].shape == (1, 3, 224, 224)


def failure(*args):
    return measure(*args, *BRIEF, code=1)["cases"][0]["error"]


def test_a_failed_search_names_the_cause_the_trials_and_the_flag(tmp_path):
    text = """g (float[1,?] fine, float[?,?] odd) => (float[] y, float[] z) {
        z = Relu(fine)
        hidden = Constant<value_ints=[-1009,-1013]>()
        size = Abs(hidden)
        y = Reshape(odd, size)
    }"""
    model = write(tmp_path, text)
    error = failure(model)
    for part in ('cause is "odd"', "other sizes", "--shape odd:", "cannot be reshaped"):
        assert part in error
    measure(model, *BRIEF, "--shape", "odd:1009x1013")
    assert 'the size given for "odd"' in failure(model, "--shape", "odd:9x9")


def test_what_the_user_gave_is_blamed_when_it_overruns_a_table(tmp_path):
    model = encoder(tmp_path)
    assert "needs 600 places, but the model has room for 512" in failure(
        model, "--shape", "a:1x600"
    )
    assert '"c" is given values up to 5, but its table ends at 1' in failure(
        model, "--input", "c=0..5"
    )


def test_compared_models_end_up_with_inputs_that_suit_both(tmp_path):
    wide = encoder(tmp_path).rename(tmp_path / "wide.onnx")
    cases = measure(wide, encoder(tmp_path, 77), *BRIEF, "--repeats", 2)["cases"]
    assert [case["inputs"][0]["shape"] for case in cases] == [[1, 77], [1, 77]]
