"""Sizes that a graph or its metadata asks for need no search, and `inspect` says why."""

import numpy as np
import onnx
import onnxruntime
import pytest
from graphs import build, first_choice, shapes, write
from onnx import helper
from support import infermeter


def ints(*numbers):
    return np.array(numbers, np.int64)


def reasons(model):
    return " ".join(infermeter("inspect", model).stdout.split())


@pytest.mark.parametrize("end", [9999, 65535, 100000, 999999, 10**9, 2**31 - 1, 2**63 - 1])
@pytest.mark.parametrize("from_start", [False, True])
def test_a_sentinel_is_not_a_size(tmp_path, end, from_start):
    text = """g (float[?,?,8] a) => (float[?,?,8] y) {
        cut = Slice(a, starts, ends)
        y = Mul(cut, a)
    }"""
    starts = ints(0, 0, 0) - from_start * end
    model = write(tmp_path, text, starts=starts, ends=ints(end, end, end))
    assert shapes(first_choice(model, tmp_path)) == {"a": (1, 128, 8)}


def test_no_end_of_a_slice_is_the_batch(tmp_path):
    text = """g (float[?,8] a) => (float[?,8] y) {
        cut = Slice(a, starts, ends)
        y = Mul(cut, a)
    }"""
    model = write(tmp_path, text, starts=ints(0, 0), ends=ints(5000, 5000))
    assert shapes(first_choice(model, tmp_path)) == {"a": (1, 8)}


@pytest.mark.parametrize(
    "declared, start, end, axis, expected",
    [
        ("?,?", 0, 300, 1, (1, 300)),
        ("?,?", 4, 10, 1, (1, 10)),
        ("?,?,8", 200, 400, 1, (1, 400, 8)),
        ("?,?,8", -250, 2**62, 1, (1, 250, 8)),
        ("?,?,8", 0, 1, 1, (1, 128, 8)),
        ("?,samples", 0, 48000, 1, (1, 48000)),
        ("?,tokens,8", 0, 512, 1, (1, 128, 8)),
        ("?,3,?,?", 100, 356, 3, (1, 3, 224, 356)),
    ],
)
def test_a_slice_gets_what_it_takes(tmp_path, declared, start, end, axis, expected):
    text = f"g (float[{declared}] a) => (float[{declared}] y) {{ y = Slice(a, start, end, axis) }}"
    model = write(tmp_path, text, start=ints(start), end=ints(end), axis=ints(axis))
    assert shapes(first_choice(model, tmp_path)) == {"a": expected}


def test_constant_indices_and_splits_count_the_columns(tmp_path):
    text = """g (float[n,k] a, float[n,m] b) => (float[n,2] y, float[n,3] p, float[n,200] q) {
        y = Gather<axis=1>(a, places)
        p, q = Split<axis=1>(b, widths)
    }"""
    model = write(tmp_path, text, places=ints(6, 2), widths=ints(3, 200))
    assert shapes(first_choice(model, tmp_path)) == {"a": (1, 7), "b": (1, 203)}
    assert "k 7 as many as are used, for Gather" in reasons(model)


def test_a_namesake_is_raised_with_the_axis_that_is_sliced(tmp_path):
    text = """g (float[1,t,4] a, float[1,t,4] b) => (float[1,t,4] y, float[1,100,4] z) {
        y = Add(a, b)
        z = Slice(b, start, end, axis)
    }"""
    model = write(tmp_path, text, start=ints(300), end=ints(400), axis=ints(1))
    assert set(shapes(first_choice(model, tmp_path)).values()) == {(1, 400, 4)}


@pytest.mark.parametrize(
    "declared, target, expected",
    [
        ("?,?", (1, 28, 28), (1, 784)),
        ("?,?", (-1, 28, 28), (1, 784)),
        ("?,?,?,?", (-1, 3, 50, 70), (1, 3, 50, 70)),
        ("?,3,?,?", (1, 3, 1200), (1, 3, 30, 40)),
        ("?,?,64", (4, 50, 8, 8), (4, 50, 64)),
        ("?,10", (-1, 30), (3, 10)),
        ("?,samples", (-1, 160), (1, 16000)),
        ("?,samples", (0, -1, 441), (1, 16317)),
        ("?,tokens,64", (-1, 8, 8), (1, 128, 64)),
        ("?,12,?,?", (-1, 4), (1, 12, 128, 128)),
    ],
)
def test_a_constant_reshape_gets_its_elements(tmp_path, declared, target, expected):
    result = ",".join("?" * len(target))
    text = f"g (float[{declared}] a) => (float[{result}] y) {{ y = Reshape(a, target) }}"
    got = first_choice(write(tmp_path, text, target=ints(*target)), tmp_path)
    assert shapes(got) == {"a": expected}


@pytest.mark.parametrize("flatten", ["Flatten(small)", "Reshape(small, target)"])
def test_a_dense_layer_after_convolutions_fixes_the_picture(tmp_path, flatten):
    text = f"""g (float[n,1,h,w] a) => (float[n,10] y) {{
        features = Conv<pads=[1,1,1,1]>(a, filters)
        small = MaxPool<kernel_shape=[4,4], strides=[4,4]>(features)
        flat = {flatten}
        y = MatMul(flat, dense)
    }}"""
    model = write(tmp_path, text, filters=(8, 1, 3, 3), dense=(392, 10), target=ints(-1, 392))
    assert shapes(first_choice(model, tmp_path)) == {"a": (1, 1, 28, 28)}


def test_a_first_state_that_is_stretched_does_not_follow_its_names(tmp_path):
    text = """g (float[n,3,h,w] a, float[n,c,h,w] b, float[n,c,h,w] d) => (float[n,?,?,?] y) {
        half = Conv<strides=[2,2]>(a, first)
        size = Shape(half)
        state = Expand(b, size)
        sum = Add(half, state)
        quarter = Conv<strides=[2,2]>(sum, second)
        less = Shape(quarter)
        other = Expand(d, less)
        y = Add(quarter, other)
    }"""
    model = write(tmp_path, text, first=(16, 3, 2, 2), second=(20, 16, 2, 2))
    got = first_choice(model, tmp_path, "--dim", "h=96", "--batch-size", 2)
    assert shapes(got) == {"a": (2, 3, 96, 224), "b": (2, 1, 1, 1), "d": (2, 1, 1, 1)}
    assert "stretched to fit, for Expand" in reasons(model)


TREE = {
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_featureids": [199, 0, 0],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_values": [0.0] * 3,
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
    "target_treeids": [0, 0],
    "target_nodeids": [1, 2],
    "target_ids": [0, 0],
    "target_weights": [1.0, 2.0],
    "n_targets": 1,
}
CLASSES = {"classlabels_ints": [0, 1, 2]}
KERNEL = {"kernel_type": "RBF", "kernel_params": [0.1, 0.0, 3.0]}


@pytest.mark.parametrize(
    "op, attributes, features",
    [
        ("Scaler", {"offset": [0.0] * 100, "scale": [2.0] * 100}, 100),
        ("Imputer", {"imputed_value_floats": [0.0] * 9, "replaced_value_float": 5.0}, 9),
        (
            "LinearRegressor",
            {"coefficients": [0.1] * 300, "intercepts": [0.0] * 2, "targets": 2},
            150,
        ),
        ("LinearClassifier", {"coefficients": [0.1] * 90, "intercepts": [0.0] * 3, **CLASSES}, 30),
        (
            "SVMRegressor",
            {
                "n_supports": 5,
                "support_vectors": [0.1] * 85,
                "coefficients": [1.0] * 5,
                "rho": [0.0],
                **KERNEL,
            },
            17,
        ),
        (
            "SVMClassifier",
            {
                "vectors_per_class": [2, 1, 3],
                "support_vectors": [0.1] * 78,
                "coefficients": [1.0] * 12,
                "rho": [0.0] * 3,
                **CLASSES,
                **KERNEL,
            },
            13,
        ),
        ("TreeEnsembleRegressor", TREE, 200),
        ("TreeEnsembleRegressor", TREE | {"nodes_featureids": [11, 0, 0]}, 12),
    ],
)
def test_a_classical_operator_gives_the_number_of_features(tmp_path, op, attributes, features):
    model = build(
        """g (float[?,?] a) => (float[?,?] y) { x = ai.onnx.ml.Normalizer<norm="L2">(a) }"""
    )
    outputs = ["label", "y"] if op.endswith("Classifier") else ["y"]
    model.graph.node.append(helper.make_node(op, ["x"], outputs, domain="ai.onnx.ml", **attributes))
    onnx.save(model, tmp_path / "m.onnx")
    assert shapes(first_choice(tmp_path / "m.onnx", tmp_path)) == {"a": (1, features)}


@pytest.mark.parametrize(
    "metadata, sides",
    [
        ({"imgsz": "[384, 640]", "batch": "16"}, (384, 640)),
        ({"image_size": "96"}, (96, 96)),
        ({"input_shape": "1x3x48x320"}, (48, 320)),
        ({"inputSize": "(3, 48, 64)"}, (48, 64)),
        ({"input_height": "32", "input_width": "100"}, (32, 100)),
        ({"ROWS": "40"}, (40, 224)),
        ({"max_image_size": "4096", "patch_size": "16", "imgsz": "large"}, (224, 224)),
    ],
)
def test_the_metadata_gives_the_size_of_a_picture(tmp_path, metadata, sides):
    text = "g (float[batch,3,rows,cols] a) => (float[batch,4,?,?] y) { y = Conv(a, filters) }"
    model = build(text, filters=(4, 3, 1, 1))
    helper.set_model_props(model, metadata)
    path = tmp_path / "m.onnx"
    onnx.save(model, path)
    assert shapes(first_choice(path, tmp_path)) == {"a": (1, 3, *sides)}
    assert ("in the file's metadata" in reasons(path)) == (sides != (224, 224))
    assert first_choice(path, tmp_path, "--dim", "rows=8")["a"].shape == (1, 3, 8, sides[1])


def recurrent(folder, outputs):
    text = f"""g (float[?,4,?] a, float[1,?,8] b) => ({outputs}) {{
        features = Conv<strides=[2]>(a, filters)
        steps = Transpose<perm=[2,0,1]>(features)
        y, z = GRU<hidden_size=8>(steps, w, r, "", "", b)
    }}"""
    return write(folder, text, filters=(6, 4, 5), w=(1, 24, 6), r=(1, 24, 8))


def test_a_model_that_returns_its_state_gets_one_step(tmp_path):
    model = recurrent(tmp_path, "float[?,1,?,8] y, float[1,?,8] z")
    got = first_choice(model, tmp_path)
    assert len(onnxruntime.InferenceSession(model).run(["y"], got)[0]) == 1
    assert "one step, since the model returns its state" in reasons(model)


def test_a_model_that_keeps_its_state_to_itself_gets_a_sequence(tmp_path):
    assert first_choice(recurrent(tmp_path, "float[?,1,?,8] y"), tmp_path)["a"].shape == (1, 4, 100)


def test_a_buffer_that_is_shifted_and_returned_is_state(tmp_path):
    text = """g (float[1,4,?] a, float[1,4,2] b) => (float[1,4,?] y, float[1,4,2] z) {
        both = Concat<axis=2>(b, a)
        y = Conv(both, filters)
        z = Slice(both, start, end, axis)
    }"""
    model = write(tmp_path, text, filters=(4, 4, 3), start=ints(-2), end=ints(2**62), axis=ints(2))
    assert first_choice(model, tmp_path)["a"].shape == (1, 4, 1)


def test_a_picture_s_size_says_nothing_of_a_text(tmp_path):
    text = "g (int64[?,?] a) => (float[?,?,4] y) { y = Gather(table, a) }"
    model = build(text, table=(9, 4))
    helper.set_model_props(model, {"image_size": "[224, 224]"})
    onnx.save(model, tmp_path / "m.onnx")
    assert shapes(first_choice(tmp_path / "m.onnx", tmp_path)) == {"a": (1, 128)}
