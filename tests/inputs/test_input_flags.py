"""The user's own shapes, values and files, and saving what a model got."""

import shlex

import ml_dtypes
import numpy as np
import onnx
import pytest
from graphs import first_choice, load_saved, shapes, write
from onnx import helper, numpy_helper
from support import BRIEF, infermeter, measure, refusal

PAIR = """g (float[batch,n] x, int64[batch,n] ids, int64 k) => (float[] y, int64[] z) {
    rows = Gather(table, ids)
    y = Mul(x, rows)
    z = Neg(k)
}"""


@pytest.fixture
def pair(tmp_path):
    return write(tmp_path, PAIR, table=(50,))


def identities(path, inputs):
    """A model that hands back each of its inputs."""
    nodes = [helper.make_node("Identity", [v.name], [f"out{i}"]) for i, v in enumerate(inputs)]
    outputs = [helper.make_value_info(f"out{i}", v.type) for i, v in enumerate(inputs)]
    graph = helper.make_graph(nodes, "g", inputs, outputs)
    opsets = [helper.make_opsetid("", 21)]
    onnx.save(helper.make_model(graph, ir_version=10, opset_imports=opsets), path)
    return path


def assert_same(got, expected):
    assert got.keys() == expected.keys()
    for name, tensor in expected.items():
        np.testing.assert_array_equal(got[name], tensor)


def test_constants_ranges_and_lists(pair, tmp_path):
    flags = ("--input", "x=-2..-1", "--input", "ids=4,5,6", "--input", "2=7", "--dim", "n=3")
    got = first_choice(pair, tmp_path, *flags, "--batch-size", 200)
    assert -2 <= got["x"].min() < -1.9 and -1.1 < got["x"].max() <= -1
    assert got["ids"].tolist() == [[4, 5, 6]] * 200 and got["k"] == 7


def test_the_seed_decides_the_values(pair, tmp_path):
    one, same, other = (first_choice(pair, tmp_path, "--seed", seed) for seed in (1, 1, 2))
    assert_same(one, same)
    assert not np.array_equal(one["x"], other["x"])


def test_generated_floats_are_standard_normal(pair, tmp_path):
    x = first_choice(pair, tmp_path, "--dim", "n=100001")["x"]
    assert abs(x.mean()) < 0.02 and abs(x.std() - 1) < 0.02 and abs((x**4).mean() - 3) < 0.15


def test_the_flags_that_inspect_prints_give_the_same_tensors(pair, tmp_path):
    text = infermeter("inspect", pair).stdout.split("flags that pin this choice")[1]
    flags = shlex.split(text.replace("\\\n", ""))
    assert "ids=0..49" in flags and "n=128" in flags
    assert_same(first_choice(pair, tmp_path, *flags), first_choice(pair, tmp_path))


@pytest.mark.parametrize(
    "name", ["onnx::Conv_1", "input:0", "/a/b", "a=b", "../up", "50% é", ".x", "n" * 300]
)
def test_any_name_works_in_every_flag_and_is_saved_inside_the_folder(tmp_path, name):
    model = identities(tmp_path / "m.onnx", [helper.make_tensor_value_info(name, 1, [None, None])])
    folder = tmp_path / "deep" / "er"
    measure(
        model, *BRIEF, "--shape", f"{name}:2,3", "--input", f"{name}=5..6", "--save-inputs", folder
    )
    (path,) = tmp_path.rglob("*.npy")
    assert path.parent == folder and np.load(path).shape == (2, 3) and np.load(path).min() >= 5
    (again,) = first_choice(model, tmp_path, "--inputs", folder).values()
    np.testing.assert_array_equal(again, np.load(path))


def test_every_type_is_made_finite_and_read_back(tmp_path):
    types = [*range(1, 14), *range(16, 21)]
    inputs = [helper.make_tensor_value_info(f"t{t}", t, [65]) for t in types]
    inputs += [
        helper.make_tensor_value_info("scalar", onnx.TensorProto.FLOAT16, []),
        helper.make_tensor_sequence_value_info("list", onnx.TensorProto.INT32, [2]),
        helper.make_value_info("maybe", helper.make_optional_type_proto(inputs[0].type)),
    ]
    model = identities(tmp_path / "m.onnx", inputs)
    measure(model, *BRIEF, "--save-inputs", tmp_path / "a")
    measure(model, *BRIEF, "--seed", 9, "--inputs", tmp_path / "a", "--save-inputs", tmp_path / "b")
    saved = load_saved(tmp_path / "a")
    for t in types:
        assert len(set(saved[f"t{t}"])) > 1
        assert t == onnx.TensorProto.STRING or np.isfinite(saved[f"t{t}"]).all()
    assert saved["scalar"].shape == () and saved["maybe"].shape == (65,)
    assert_same(load_saved(tmp_path / "b"), saved)
    sequence = onnx.SequenceProto.FromString((tmp_path / "b" / "list.pb").read_bytes())
    assert [item.shape for item in numpy_helper.to_list(sequence)] == [(2,)] * 4
    assert (tmp_path / "a" / "list.pb").read_bytes() == (tmp_path / "b" / "list.pb").read_bytes()


def test_files_of_every_kind_reach_the_model_and_size_the_rest(pair, tmp_path):
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    np.save(tmp_path / "odd.npy", np.asfortranarray(x.astype(">f4")))
    np.savez_compressed(tmp_path / "x.npz", x=x)
    (tmp_path / "raw.pb").write_bytes(numpy_helper.from_array(x).SerializeToString())
    typed = helper.make_tensor("x", onnx.TensorProto.FLOAT, x.shape, x.flatten())
    (tmp_path / "typed.pb").write_bytes(typed.SerializeToString())
    for file in ("odd.npy", "x.npz", "raw.pb", "typed.pb"):
        got = first_choice(pair, tmp_path, "--input", f"x={tmp_path / file}")
        np.testing.assert_array_equal(got["x"], x)
        assert got["ids"].shape == (2, 3)


@pytest.mark.parametrize(
    "dtype", [np.int8, np.uint32, np.int64, np.float16, np.float64, ml_dtypes.bfloat16]
)
def test_pb_files_with_typed_fields(tmp_path, dtype):
    x = np.array([-3, 0, 100]).astype(dtype)
    code = helper.np_dtype_to_tensor_dtype(x.dtype)
    model = identities(tmp_path / "m.onnx", [helper.make_tensor_value_info("x", code, [3])])
    (tmp_path / "x.pb").write_bytes(helper.make_tensor("x", code, [3], x).SerializeToString())
    assert first_choice(model, tmp_path, "--inputs", tmp_path / "x.pb")["x"].tolist() == x.tolist()


def test_an_optional_can_be_left_empty(tmp_path):
    text = "g (optional(float[2]) x) => (bool y) { y = OptionalHasElement(x) }"
    (tmp_path / "none.pb").write_bytes(numpy_helper.from_optional(None, "x", 1).SerializeToString())
    assert first_choice(write(tmp_path, text), tmp_path, "--input", f"x={tmp_path}/none.pb") == {}


def test_test_data_sets_are_used_in_their_numbers_order(pair, tmp_path):
    for number in (0, 2, 10):
        folder = tmp_path / f"test_data_set_{number}"
        folder.mkdir()
        for file, dtype in (("input_0", np.float32), ("input_1", np.int64), ("output_0", np.int8)):
            tensor = numpy_helper.from_array(np.full((1, number + 1), number, dtype))
            (folder / f"{file}.pb").write_bytes(tensor.SerializeToString())
    out = tmp_path / "x" / "out"
    measure(pair, *BRIEF, "--inputs", tmp_path, "--save-inputs", out)
    sets = [load_saved(out / f"set_{i}") for i in range(3)]
    assert [s["ids"].tolist() for s in sets] == [[[0]], [[2] * 3], [[10] * 11]]
    measure(pair, *BRIEF, "--inputs", out, "--save-inputs", tmp_path / "again")
    assert_same(load_saved(tmp_path / "again" / "set_2"), sets[2])


def test_a_sweep_saves_each_size_apart(pair, tmp_path):
    measure(pair, *BRIEF, "--dim", "n=4,8", "--save-inputs", tmp_path / "out")
    assert sorted(np.load(path).shape for path in tmp_path.glob("out/*/x.npy")) == [(1, 4), (1, 8)]


def test_the_batch_is_found_unnamed_and_counts_as_examples(tmp_path):
    model = write(tmp_path, "g (float[?,5] x) => (float[] y) { y = Relu(x) }")
    case = measure(model, *BRIEF, "--batch-size", 8)["cases"][0]
    assert case["inputs"][0]["shape"] == [8, 5]
    assert case["examples_per_second"] == pytest.approx(8000 / case["warm_latency_ms"]["mean"])


def test_a_fixed_batch_is_not_changed(tmp_path):
    model = write(tmp_path, "g (float[2,5] x) => (float[] y) { y = Relu(x) }")
    assert shapes(first_choice(model, tmp_path, "--batch-size", 2)) == {"x": (2, 5)}
    assert "no free batch dimension" in refusal(model, "--batch-size", 4)


def test_a_comparison_is_refused_if_only_one_side_can_take_the_batch(tmp_path):
    fixed = write(tmp_path, "g (float[1,5] x) => (float[] y) { y = Relu(x) }", "fixed.onnx")
    free = write(tmp_path, "g (float[?,5] x) => (float[] y) { y = Relu(x) }", "free.onnx")
    assert "fixed.onnx" in refusal(free, fixed, "--batch-size", 4)


def test_a_size_that_one_side_of_a_comparison_knows_is_not_lost(tmp_path):
    text = "g (float[1,{}] x) => (float[] y) {{ y = Relu(x) }}"
    fixed, unnamed, named = (write(tmp_path, text.format(n), f"{n}.onnx") for n in (5, "?", "n"))
    cases = measure(fixed, unnamed, named, *BRIEF, "--repeats", 2, "--dim", "n=9")["cases"]
    assert [case["inputs"][0]["shape"] for case in cases] == [[1, 5], [1, 9], [1, 9]]


@pytest.mark.parametrize(
    ("flags", "parts"),
    [
        ("--shape k:1", ["is a scalar", "--input k="]),
        ("--shape x:5", ["float32[batch,n]", "[5]"]),
        ("--shape idz:1x2", ['did you mean "ids"']),
        ("--dim length=3", ["it has batch, n"]),
        ("--input k=1.5", ["whole numbers"]),
        ("--input x=nan", ["finite"]),
        ("--input x=1e39", ["range of float32"]),
        ("--input ids=9..3", ["give 3..9"]),
        ("--input k=1,2", ["holds 1 values", "gives 2"]),
        ("--input k=1 --input k=2", ["twice"]),
        ("--input 5", ["NAME=5"]),
        ("--input x=gone.npy", ["gone.npy"]),
        ("--input x=double.npy", ["float32[batch,n]", "float64[2,3]"]),
        ("--input x=flat.npy", ["float32[batch,n]", "[6]"]),
        ("--input x=right.npy --batch-size 4", ["has 2", "asks for 4"]),
        ("--input x=short.pb", ["short.pb", "cut short"]),
        ("--inputs stray.npz", ['no input "other"']),
        ("--inputs empty", ["holds no"]),
        ("--dim n=1000000 --max-memory 5MB", ["11.4 MB", "5.00 MB"]),
        ("--shape x:4000000000x4000000000", ["memory limit"]),
        ("--save-inputs right.npy/below", ["--save-inputs"]),
    ],
)
def test_a_wrong_request_is_refused_with_its_remedy(pair, tmp_path, flags, parts):
    x = np.zeros((2, 3), np.float32)
    for name, array in {"right": x, "double": x.astype(float), "flat": x.flatten()}.items():
        np.save(tmp_path / name, array)
    np.savez(tmp_path / "stray", x=x, other=x)
    (tmp_path / "short.pb").write_bytes(numpy_helper.from_array(x).SerializeToString()[:-3])
    (tmp_path / "empty").mkdir()
    message = refusal(pair, *flags.split(), cwd=tmp_path)
    assert all(part in message for part in parts), message
