"""--profile and --explain."""

import os

import models
import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper
from support import BRIEF, infermeter, measure

SHAPE = (512, 512)
WEIGHTS = {"w": np.full(SHAPE, 0.01, "f")}
FEW = ("-w", 1, "-r", 4, "--repeats", 2)


def chain(path, *nodes, constants=WEIGHTS):
    """Each node is (operator, name, further inputs); the first and last are cheap."""
    steps = [("Neg", "first"), *nodes, ("Abs", "last")]
    made = [
        helper.make_node(op, [f"x{i}", *more], [f"x{i + 1}"], name)
        for i, (op, name, *more) in enumerate(steps)
    ]
    ports = [models.port(f"x{i}", SHAPE) for i in (0, len(steps))]
    return models.save(path, made, ports[:1], ports[1:], constants)


def test_a_planted_operator_is_named_and_accounts_for_the_difference(tmp_path):
    name = 'a "quoted", \\ name'
    plain = chain(tmp_path / "plain.onnx")
    planted = chain(tmp_path / "planted.onnx", ("MatMul", name, "w"))
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    saved = tmp_path / "result.json"
    flags = (*BRIEF, "--profile", "--export-json", saved)
    text = infermeter(plain, planted, *flags, env={**os.environ, "TMPDIR": scratch}).stdout
    result = measure("report", saved)
    profile = result["cases"][1]["profile"]
    assert (profile["operators"][0]["type"], profile["nodes"][0]["name"]) == ("MatMul", name)
    assert sum(node["share"] for node in profile["nodes"]) == pytest.approx(1)
    assert profile["differences"][0]["type"] == "MatMul"
    extra = result["cases"][0]["warm_latency_ms"]["p50"] * (result["comparisons"][0]["ratio"] - 1)
    assert sum(d["ms"] - d["reference_ms"] for d in profile["differences"]) == pytest.approx(extra)
    assert "Where planted.onnx differs from plain.onnx" in text
    assert [len(samples) for samples in result["cases"][1]["samples_ns"]] == [3]
    assert not [path for path in scratch.iterdir() if path.name.startswith("infermeter")]


def test_a_loop_does_not_count_its_body_again(tmp_path):
    boolean, port = TensorProto.BOOL, models.port
    body = helper.make_graph(
        [helper.make_node("Not", ["go"], ["stop"]), helper.make_node("Not", ["stop"], ["again"])]
        + [helper.make_node("MatMul", ["a", "w"], ["b"])],
        "body",
        [port("i", [], TensorProto.INT64), port("go", [], boolean), port("a", SHAPE)],
        [port("again", [], boolean), port("b", SHAPE)],
    )
    loop = helper.make_node("Loop", ["trips", "true", "x"], ["y"], body=body)
    constants = {"trips": np.int64(3), "true": np.bool_(True), **WEIGHTS}
    path = models.save(
        tmp_path / "m.onnx", [loop], [port("x", SHAPE)], [port("y", SHAPE)], constants
    )
    operators = measure(path, *BRIEF, "--profile")["cases"][0]["profile"]["operators"]
    shares = {operator["type"]: operator["share"] for operator in operators}
    assert shares["Loop"] < shares["MatMul"] / 2


def test_a_profile_that_cannot_be_taken_costs_no_result(tmp_path):
    environment = {**os.environ, "TMPDIR": tmp_path / "missing"}
    record = measure(chain(tmp_path / "m.onnx"), *BRIEF, "--profile", env=environment)["cases"][0]
    assert record["status"] == "ok"
    assert "set TMPDIR" in {w["code"]: w["message"] for w in record["warnings"]}["no_profile"]


@pytest.mark.slow
def test_every_cause_is_tried_and_its_setting_is_real_code(tmp_path):
    model = models.dense(tmp_path / "m.onnx")
    trials = measure(model, *FEW, "--threads", 3, "--explain")["cases"][0]["explanation"]
    causes = {"threads", "spinning", "denormals", "graph_opt", "fixed_dims", "pace"}
    assert {trial["cause"] for trial in trials} == causes
    assert all(t["outputs_agree"] and t["low"] <= t["ratio"] <= t["high"] for t in trials)
    options = onnxruntime.SessionOptions()
    for trial in trials:
        if trial["cause"] not in ("pace", "denormals"):
            exec(trial["setting"], {**vars(onnxruntime), "options": options})
    assert onnxruntime.InferenceSession(model, options).get_inputs()[0].shape == [1, 64, 256]
    assert options.get_session_config_entry("session.intra_op.allow_spinning") == "0"


@pytest.mark.slow
def test_flushing_reaches_the_worker(tmp_path):
    """Whether it gains depends on the processor; that it changes this output does not."""
    constants = {"w": np.full(SHAPE, 1e-39, "f"), "huge": np.float32(1e38)}
    model = chain(tmp_path / "m.onnx", ("Mul", "a", "w"), ("Mul", "b", "huge"), constants=constants)
    trials = measure(model, *FEW, "--explain", "--interval", "1ms")["cases"][0]["explanation"]
    assert [t["cause"] for t in trials if not t["outputs_agree"]] == ["denormals"]
    assert "calls back to back" in [trial["change"] for trial in trials]
