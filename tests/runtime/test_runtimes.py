"""--runtime: one model on several runtimes, and twins in several formats, on the same tensors."""

import json
import os
import subprocess
import sys
import venv

import graphs
import models
import numpy as np
import pytest
import tflite
from graphs import warning_codes
from support import BRIEF, DATA, ROOT, infermeter, measure, refusal

HERE = ("--python", sys.executable, *BRIEF)
ALL = ("--runtime", "onnxruntime,openvino,litert")
RANDOM = np.random.default_rng(0)
FILTERS = RANDOM.standard_normal((4, 3, 3, 3)).astype("f")
TABLE = RANDOM.standard_normal((120, 8)).astype("f")


def agreements(result):
    return [comparison["outputs"]["agree"] for comparison in result["comparisons"]]


def channels_first(folder):
    text = """g (float[1, 3, 6, 9] image) => (float[1, 4, 4, 7] features, float[1, 3, 6, 9] same) {
        features = Conv(image, w)
        same = Neg(image)
    }"""
    return graphs.write(folder, text, "first.onnx", w=FILTERS)


def channels_last(folder, filters=FILTERS):
    """Its outputs have other names and another order, as a converter leaves them."""
    tensors = {
        "x": ("float32", [1, 6, 9, 3]),
        "w": filters.transpose(0, 2, 3, 1).copy(),
        "b": np.zeros(4, "f"),
        "Identity": ("float32", [1, 6, 9, 3]),
        "Identity_1": ("float32", [1, 4, 7, 4]),
    }
    options = {"padding": 1, "strideW": 1, "strideH": 1}
    nodes = [
        ("CONV_2D", ["x", "w", "b"], ["Identity_1"], "Conv2DOptions", options),
        ("NEG", ["x"], ["Identity"]),
    ]
    return tflite.write(folder / "last.tflite", tensors, nodes, ["x"], ["Identity", "Identity_1"])


def encoder_onnx(folder):
    text = """g (int64[b, n] input_ids, int64[b, n] attention_mask) => (float[b, n, 8] y) {
        masked = Div(input_ids, attention_mask)
        y = Gather(table, masked)
    }"""
    return graphs.write(folder, text, "encoder.onnx", table=TABLE)


def encoder_tflite(folder):
    mask, ids = "serving_default_attention_mask:0", "serving_default_input_ids:0"
    tensors = {
        mask: ("int32", [-1, -1]),
        ids: ("int32", [-1, -1]),
        "table": TABLE,
        "masked": ("int32", [-1, -1]),
        "y": ("float32", [-1, -1, 8]),
    }
    nodes = [
        ("FLOOR_DIV", [ids, mask], ["masked"]),
        ("GATHER", ["table", "masked"], ["y"], "GatherOptions", {}),
    ]
    return tflite.write(folder / "encoder.tflite", tensors, nodes, [mask, ids], ["y"])


def test_twins_whose_layouts_differ_get_the_same_data_and_agree(tmp_path):
    saved = tmp_path / "saved"
    twins = channels_first(tmp_path), channels_last(tmp_path)
    result = measure(*twins, *ALL, *HERE, "--save-inputs", saved)
    assert [case["name"] for case in result["cases"]] == [
        "first.onnx runtime=onnxruntime",
        "first.onnx runtime=openvino",
        "last.tflite runtime=openvino",
        "last.tflite runtime=litert",
    ]
    assert agreements(result) == [True] * 3
    assert [c["outputs"]["elements"] for c in result["comparisons"]] == [4 * 28 + 3 * 54] * 3
    first, last = np.load(saved / "first.onnx/image.npy"), np.load(saved / "last.tflite/x.npy")
    np.testing.assert_array_equal(first.transpose(0, 2, 3, 1), last)
    assert result["cases"][3]["inputs"][0]["shape"] == [1, 6, 9, 3]
    runtimes = [case["runtime"] for case in result["cases"]]
    assert [runtime["precision"] for runtime in runtimes] == ["float32"] * 4
    assert (runtimes[1]["threads"], runtimes[3]["nodes"]) == (1, {"XNNPACK": 2})


def test_twins_with_other_weights_do_not_agree(tmp_path):
    twins = channels_first(tmp_path), channels_last(tmp_path, FILTERS[:, ::-1])
    assert agreements(measure(*twins, *HERE)) == [False]


def test_ids_and_masks_are_matched_by_name_and_need_no_flags(tmp_path):
    lite = encoder_tflite(tmp_path)
    assert agreements(measure(encoder_onnx(tmp_path), lite, *ALL, *HERE)) == [True] * 3
    case, tensors = graphs.run(lite, tmp_path, "--python", sys.executable)
    mask, ids = (tensors[f"serving_default_{name}:0"] for name in ("attention_mask", "input_ids"))
    assert mask.shape == ids.shape and ids.size > 1 and (mask == 1).all() and np.ptp(ids) > 9
    assert case["runtime"]["nodes"] == {"its own kernels": 2}


def test_sets_of_several_shapes_each_reach_the_model(tmp_path):
    sets = []
    for length in (3, 7):
        sets += ["--inputs", tmp_path / f"{length}.npz"]
        ids = RANDOM.integers(0, 120, (1, length))
        np.savez(sets[-1], input_ids=ids, attention_mask=np.ones_like(ids))
    result = measure(encoder_onnx(tmp_path), "--runtime", "onnxruntime,openvino", *HERE, *sets)
    assert agreements(result) == [True]
    assert result["comparisons"][0]["outputs"]["elements"] == 8 * (3 + 7)


def test_ir_gets_its_inputs_from_the_runtime_and_its_weights_are_hashed(tmp_path):
    model, ir = encoder_onnx(tmp_path), tmp_path / "encoder.xml"
    save = f"from openvino import *; save_model(Core().read_model('{model}'), '{ir}', False)"
    subprocess.run([sys.executable, "-c", save], check=True)
    case, tensors = graphs.run(ir, tmp_path, "--python", sys.executable)
    assert (tensors["attention_mask"] == 1).all() and np.ptp(tensors["input_ids"]) > 9
    assert case["artifact"]["bytes"] == ir.stat().st_size + ir.with_suffix(".bin").stat().st_size
    assert agreements(measure(model, ir, *HERE)) == [True]
    ir.with_suffix(".bin").unlink()
    assert "its weights, encoder.bin, are missing" in refusal(ir)


def test_threads_and_precision_are_read_back_and_a_difference_is_named(tmp_path):
    model = models.dense(tmp_path / "m.onnx", 16, 2)
    flags = ("--runtime", "onnxruntime,openvino", "--set", "INFERENCE_NUM_THREADS=4096")
    flags += ("--set", "INFERENCE_PRECISION_HINT=bf16", "--set", "session.use_env_allocators=0")
    done = infermeter(model, *flags, *HERE, "--export-json", tmp_path / "r.json")
    ort, vino = json.loads((tmp_path / "r.json").read_text())["cases"]
    assert list(ort["params"]["set"]) == ["session.use_env_allocators"]
    assert "session.use_env_allocators" not in vino["params"]["set"]
    threads, precision = vino["runtime"]["threads"], vino["runtime"]["precision"]
    assert threads <= os.cpu_count()
    assert ("threads_differ" in warning_codes(vino)) == (threads > 1)
    # A processor may have no way to compute in bfloat16.
    assert ("precision_differs" in warning_codes(vino)) == (precision == "bfloat16")
    assert "1 thread, float32 kept" in done.stdout
    assert ("float32 as bfloat16" in done.stdout) == (precision == "bfloat16")


def test_a_runtime_that_cannot_run_a_model_fails_alone(tmp_path):
    tensors = {"x": ("float32", [1, 4]), "y": ("float32", [1, 4])}
    custom = tflite.write(tmp_path / "c.tflite", tensors, [("Warp.v2", "x", "y")], "x", "y")
    result = measure(custom, channels_last(tmp_path), "--runtime", "litert,torch", *HERE, code=1)
    errors = {case["name"]: case["error"] for case in result["cases"]}
    assert errors.pop("last.tflite runtime=litert") is None
    assert "lacks the custom operator Warp.v2;" in errors.pop("c.tflite runtime=litert")
    assert [*errors.values()] == [
        "torch does not run TFLite models; convert it, or use a runtime that does: litert, openvino"
    ] * 2
    assert "custom operators Warp.v2" in infermeter("inspect", custom).stdout
    assert "did you mean openvino?" in refusal(custom, "--runtime", "openvin")
    assert "does not run TFLite models" in refusal(custom, "--runtime", "onnxruntime")


def test_a_library_is_looked_for_where_python_says_and_its_package_is_named(tmp_path):
    venv.create(tmp_path / "bare")
    flags = ("--python", tmp_path / "bare", *BRIEF)
    result = measure(channels_first(tmp_path), channels_last(tmp_path), *ALL, *flags, code=1)
    assert result["cases"][0]["status"] == "ok"
    for case, package in zip(result["cases"][1:], ["openvino", "openvino", "ai-edge-litert"]):
        assert f"bare/bin/python -m pip install {package}`" in case["error"]
    lines = infermeter("doctor", "--python", tmp_path / "bare").stdout
    assert all(f"pip install {name}`" in lines for name in ("openvino", "executorch"))


def test_a_pipeline_searches_runtimes_and_writes_down_its_choice(tmp_path):
    models.scaled(tmp_path / "a.onnx", 2)
    models.scaled(tmp_path / "b.onnx", 3)
    stages = [
        {"model": "a.onnx", "runtime": ["onnxruntime", "openvino"], "inputs": {"x": 1}},
        {"model": "b.onnx", "runtime": "openvino", "inputs": {"x": "a.y"}},
    ]
    (tmp_path / "pipeline.json").write_text(json.dumps({"stages": stages}))
    flags = ("--export-manifest", tmp_path / "best.json", "--save-outputs", tmp_path / "out")
    names = [case["name"] for case in measure("pipeline", tmp_path, *HERE, *flags)["cases"]]
    assert names[:2] == ["a runtime=onnxruntime", "a runtime=openvino"]
    best = json.loads((tmp_path / "best.json").read_text())["stages"]
    assert best[0]["runtime"] in stages[0]["runtime"] and best[1]["runtime"] == "openvino"
    assert (np.load(tmp_path / "out/b/y.npy") == 6).all()
    stages[1]["runtime"] = "vino"
    (tmp_path / "pipeline.json").write_text(json.dumps({"stages": stages}))
    assert "stages[1].runtime: there is no runtime" in refusal("pipeline", tmp_path)


@pytest.mark.parametrize("name", ["small.tflite", "small.pte"])
def test_a_flatbuffer_is_found_by_its_content_and_refused_when_cut(tmp_path, name):
    content = (ROOT / "fuzz/corpus/flatbuffers" / name).read_bytes()
    (tmp_path / "whole.data").write_bytes(content)
    assert "float32[1," in infermeter("inspect", tmp_path / "whole.data").stdout
    (tmp_path / name).write_bytes(content[:100])
    assert "cut short or damaged" in refusal(tmp_path / name)


@pytest.mark.slow
def test_the_twins_of_basic_pitch_agree_on_three_runtimes():
    twins = sorted(DATA.glob("basic_pitch/saved_models/icassp_2022/nmp.[ot][nf]*"))
    result = measure(*twins, *ALL, "--python", sys.executable, "-w", 0, "-r", 1, "--repeats", 1)
    assert agreements(result) == [True] * 3


@pytest.mark.slow
def test_the_models_of_mediapipe_run_or_name_their_custom_operator():
    files = sorted(DATA.glob("mediapipe/modules/*/*.tflite"))
    flags = ("--python", sys.executable, "-w", 0, "-r", 1, "--repeats", 1)
    cases = measure(*files, *flags, code=1)["cases"]
    failed = {case["name"]: case["error"] for case in cases if case["status"] != "ok"}
    assert len(cases) == 14 and list(failed) == ["face_landmark_with_attention.tflite"]
    assert "custom operator Landmarks2TransformMatrix" in failed.popitem()[1]
    assert all(case["runtime"]["nodes"]["XNNPACK"] > 50 for case in cases if not case["error"])
