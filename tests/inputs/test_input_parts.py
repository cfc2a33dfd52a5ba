"""Inputs that are not one tensor with one role: tables, maps, and those of quantised models."""

import numpy as np
import onnx
import pytest
from graphs import build, first_choice, run, warning_codes, write
from onnx import numpy_helper
from onnxruntime import quantization
from support import BRIEF, infermeter, measure, refusal

MANY = ("--batch-size", 200)


def ints(*numbers):
    return np.array(numbers, np.int64)


def values_by_column(table):
    return [set(column.flat) for column in table.T]


def test_columns_that_are_picked_twice_keep_their_own_categories(tmp_path):
    text = """g (float[n,5] a) => (float[n,3] y, float[n,2] p, float[n,2] q) {
        y = ai.onnx.ml.ArrayFeatureExtractor(a, numeric)
        kinds = ai.onnx.ml.ArrayFeatureExtractor(a, categorical)
        whole = Cast<to=7>(kinds)
        first = Gather<axis=1>(whole, zero)
        second = Gather<axis=1>(whole, last)
        p = ai.onnx.ml.OneHotEncoder<cats_int64s=[7, 9], zeros=0>(first)
        q = ai.onnx.ml.OneHotEncoder<cats_int64s=[100, 200], zeros=0>(second)
    }"""
    places = {"numeric": ints(0, 2, 4), "categorical": ints(3, 1)}
    model = write(tmp_path, text, **places, zero=np.int64(0), last=np.int64(-1))
    columns = values_by_column(first_choice(model, tmp_path, *MANY)["a"])
    assert (columns[3], columns[1]) == ({7, 9}, {100, 200})
    assert [len(columns[at]) for at in (0, 2, 4)] == [200] * 3
    assert "5 parts on axis 1:" in " ".join(infermeter("inspect", model).stdout.split())


def test_each_field_is_spread_over_its_own_table(tmp_path):
    text = """g (int64[n,?] a) => (float[n,6,4] y) {
        users, items, rest = Split<axis=1>(a, widths)
        p = Gather(small, users)
        q = Gather(large, items)
        r = Gather(tiny, rest)
        y = Concat<axis=1>(p, q, r)
    }"""
    model = write(tmp_path, text, widths=ints(1, 2, 3), small=(10, 4), large=(5000, 4), tiny=(2, 4))
    greatest = first_choice(model, tmp_path, *MANY)["a"].max(axis=0)
    assert greatest[[0, 3, 4, 5]].tolist() == [9, 1, 1, 1] and greatest[1:3].min() > 4500


def test_columns_of_strings(tmp_path):
    text = """g (string[n,2] a) => (float[n,1,2] p, float[n,1,2] q) {
        left = Slice(a, zero, one, one)
        right = Slice(a, one, far, one)
        p = ai.onnx.ml.OneHotEncoder<cats_strings=["red", "green"], zeros=0>(left)
        q = ai.onnx.ml.OneHotEncoder<cats_strings=["S", "XXL"], zeros=0>(right)
    }"""
    model = write(tmp_path, text, zero=ints(0), one=ints(1), far=ints(10**9))
    columns = values_by_column(first_choice(model, tmp_path, *MANY)["a"])
    assert columns == [{"red", "green"}, {"S", "XXL"}]


def test_ids_and_their_mask_stacked_in_one_tensor(tmp_path):
    text = """g (int64[?,2,?] a) => (float[?,?] y) {
        ids = Gather<axis=1>(a, zero)
        mask = Gather<axis=1>(a, one)
        scores = Gather(table, ids)
        seen = Cast<to=9>(mask)
        y = Where(seen, scores, low)
    }"""
    constants = {"zero": np.int64(0), "one": np.int64(1), "low": np.float32(-1e9)}
    ids, mask = first_choice(write(tmp_path, text, **constants, table=(1000,)), tmp_path)["a"][0]
    assert ids.max() > 900 and set(mask) == {1}


STYLED = """g (float[1,20,8] a, float[1,32] b, float[1,20,1] c) => (float[1,20,8] y) {
    product = MatMul(b, w)
    gamma = Add(product, bias)
    gain = Add(one, gamma)
    layer = MatMul(a, v)
    scaled = Mul(layer, gain)
    hidden = Sub(one, c)
    penalty = Mul(hidden, low)
    masked = Add(scaled, penalty)
    y = Softmax<axis=1>(masked)
}"""


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, inputs):
        self.left = [inputs]

    def get_next(self):
        return self.left.pop() if self.left else None


@pytest.mark.parametrize("form", ["dynamic", "QDQ", "QOperator"])
def test_roles_survive_onnx_runtime_s_quantiser(tmp_path, form):
    constants = {"one": np.float32(1), "low": np.float32(-10000)}
    model = write(tmp_path, STYLED, w=(32, 8), bias=(8,), v=(8, 8), **constants)
    plain = first_choice(model, tmp_path)
    assert plain["b"].std() < 0.2 and plain["c"].all() and plain["a"].std() > 0.8
    small = tmp_path / "small.onnx"
    if form == "dynamic":
        quantization.quantize_dynamic(model, small)
    else:
        how = quantization.QuantFormat[form]
        unsigned = quantization.QuantType.QUInt8
        quantization.quantize_static(
            model, small, Calibration(plain), how, activation_type=unsigned, weight_type=unsigned
        )
    got = first_choice(small, tmp_path)
    assert all(np.array_equal(got[name], plain[name]) for name in plain)


@pytest.mark.parametrize(
    "passage",
    [
        "x = Dropout(a)",
        "x = Max(least, a)",
        "list = SequenceConstruct(a) x = ConcatFromSequence<axis=0>(list)",
        "q = QuantizeLinear(a, step) x = DequantizeLinear(q, step)",
        "q, s, z = DynamicQuantizeLinear(a) x = DequantizeLinear(q, s, z)",
    ],
)
def test_a_role_is_seen_through_what_only_passes_values_on(tmp_path, passage):
    text = f"g (float[4,16] a) => (float[4,16] y) {{ {passage} y = Log(x) }}"
    model = write(tmp_path, text, least=np.float32(-5), step=np.float32(0.02))
    assert first_choice(model, tmp_path)["a"].min() >= 1


def saved_map(folder):
    sequence = onnx.SequenceProto.FromString((folder / "a.pb").read_bytes())
    keys, values = numpy_helper.to_list(sequence)
    return dict(zip(keys.tolist(), values.tolist()))


@pytest.mark.parametrize(
    "declared, vocabulary, keys",
    [
        ("string, float", 'string_vocabulary=["age", "city=Oslo"]', ["age", "city=Oslo"]),
        ("int64, float", "int64_vocabulary=[70, 3, 12]", [70, 3, 12]),
    ],
)
def test_a_map_has_the_keys_that_the_model_knows(tmp_path, declared, vocabulary, keys):
    text = f"""g (map({declared}) a) => (float[1,?] y) {{
        y = ai.onnx.ml.DictVectorizer<{vocabulary}>(a)
    }}"""
    model = write(tmp_path, text)
    run(model, tmp_path, "--input", "a=2.5")
    assert saved_map(tmp_path / "saved0") == dict.fromkeys(keys, 2.5)
    # The model's output shows that the runtime got that map, read back from its file.
    twin = f"g (map({declared}) a) => (float[1,?] y) {{ y = Identity(row) }}"
    twin = write(tmp_path, twin, "twin.onnx", row=np.full((1, len(keys)), 2.5, np.float32))
    result = measure(model, twin, *BRIEF, "--inputs", tmp_path / "saved0")
    assert result["comparisons"][0]["outputs"]["agree"]


def test_a_map_with_no_vocabulary_counts_its_keys(tmp_path):
    text = """g (map(int64, float) a, float[1] b) => (float[1,?] y) {
        row = ai.onnx.ml.CastMap(a)
        y = Add(row, b)
    }"""
    run(write(tmp_path, text), tmp_path, "--shape", "a:5")
    assert list(saved_map(tmp_path / "saved0")) == [0, 1, 2, 3, 4]


def test_what_is_not_a_map_is_refused_for_one(tmp_path):
    text = "g (map(int64, float) a) => (float[1,?] y) { y = ai.onnx.ml.CastMap(a) }"
    np.save(tmp_path / "a.npy", np.zeros(3, np.float32))
    message = refusal(write(tmp_path, text), "--input", tmp_path / "a.npy")
    assert '"a" is a map' in message and "int64 keys" in message


def test_a_sequence_of_maps_is_refused_by_name(tmp_path):
    text = "g (seq(map(string, float)) rows) => (int64 y) { y = SequenceLength(rows) }"
    onnx.save(build(text), tmp_path / "m.onnx")
    assert '"rows" is not a tensor' in refusal(tmp_path / "m.onnx")


@pytest.mark.parametrize("value, empty", [(0, True), (1, False)])
def test_an_empty_output_is_warned_of(tmp_path, value, empty):
    text = "g (float[8] a) => (float[8] y, int64[1,?] found) { y = Neg(a) found = NonZero(a) }"
    case, _ = run(write(tmp_path, text), tmp_path, "--input", f"a={value}")
    assert ("empty_output" in warning_codes(case)) == empty
    assert ('"found" is empty' in str(case["warnings"])) == empty
