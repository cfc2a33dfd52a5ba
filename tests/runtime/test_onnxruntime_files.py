"""What only ONNX Runtime can read: its own format, and libraries of custom operators."""

import numpy as np
import onnxruntime
import pytest
from graphs import first_choice, shapes, write
from support import BRIEF, BUILD, infermeter, measure, refusal

(OPERATORS,) = (BUILD / "plug_in").glob("libcustom_operators.*")
CUSTOM = "g (float[2,4] x) => (float[2,4] y) { y = local.Triple(x) }"


def converted(model, *libraries):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(model.with_suffix(".ort"))
    for library in libraries:
        options.register_custom_ops_library(str(library))
    onnxruntime.InferenceSession(model, options)
    return model.with_suffix(".ort")


def failure(*args):
    return measure(*args, *BRIEF, code=1)["cases"][0]["error"]


@pytest.fixture
def encoder(tmp_path):
    text = """g (int64[batch,tokens] input_ids, float[batch,tokens,1] mask)
        => (float[batch,tokens,8] y) {
        words = Gather(table, input_ids)
        y = Mul(words, mask)
    }"""
    return write(tmp_path, text, table=(200, 8))


def test_an_ort_file_declares_its_inputs(encoder, tmp_path):
    model = converted(encoder)
    assert shapes(first_choice(model, tmp_path)) == {"input_ids": (1, 128), "mask": (1, 128, 1)}
    got = first_choice(model, tmp_path, "--dim", "tokens=9", "--batch-size", 2)
    assert got["input_ids"].shape == (2, 9) and got["mask"].all()
    assert "int64[batch,tokens]" in infermeter("inspect", model).stdout


def test_an_ort_file_agrees_with_its_source(encoder):
    assert measure(converted(encoder), encoder, *BRIEF)["comparisons"][0]["outputs"]["agree"]


def test_an_ort_file_takes_maps_and_sequences(tmp_path):
    text = """g (map(int64, float) a, seq(float[3]) b) => (float[1,?] y, float[?] z) {
        y = ai.onnx.ml.CastMap(a)
        z = ConcatFromSequence<axis=0>(b)
    }"""
    inputs = measure(converted(write(tmp_path, text)), *BRIEF)["cases"][0]["inputs"]
    assert [entry["source"] for entry in inputs] == ["a map, normal", "a sequence of 4, normal"]


def test_a_wrong_ort_file_is_named(encoder, tmp_path):
    whole = converted(encoder).read_bytes()
    (tmp_path / "cut.ort").write_bytes(whole[:200])
    assert "ORT model verification failed" in failure(tmp_path / "cut.ort")
    assert "not in ORT format" in refusal(encoder.rename(tmp_path / "other.ort"))
    (tmp_path / "model.bin").write_bytes(whole)
    assert "ORT model under another ending" in refusal(tmp_path / "model.bin")


@pytest.mark.parametrize("as_ort", [False, True])
def test_a_custom_operator_runs_from_its_library(tmp_path, as_ort):
    model = write(tmp_path, CUSTOM)
    model = converted(model, OPERATORS) if as_ort else model
    plain = "g (float[2,4] x) => (float[2,4] y) { y = Mul(x, three) }"
    plain = write(tmp_path, plain, "plain.onnx", three=np.float32(3))
    result = measure(model, plain, "--ops-lib", OPERATORS.name, *BRIEF, cwd=OPERATORS.parent)
    assert result["comparisons"][0]["outputs"]["agree"]
    assert "--ops-lib FILE" in failure(model)


def test_a_wrong_library_is_named(tmp_path):
    model = write(tmp_path, CUSTOM)
    assert "--ops-lib: there is no file" in refusal(model, "--ops-lib", tmp_path / "none.so")
    assert "not a library of custom operators" in failure(model, "--ops-lib", model)
