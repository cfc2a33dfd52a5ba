"""`infermeter run` on ONNX models: what it measures and what it reports."""

import csv
import hashlib
import io
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import models
import numpy as np
import onnx
import onnxruntime
import pytest
from support import BRIEF, PROGRAM, ROOT, infermeter, measure

WHEEL = Path(onnxruntime.__file__).parent


@pytest.fixture
def relu(tmp_path):
    return models.unary(tmp_path / "relu.onnx", shape=("batch", "width"))


def codes(case):
    """Apart from the one that depends on what else the machine is doing."""
    return [warning["code"] for warning in case["warnings"] if warning["code"] != "crowded"]


def test_the_result_describes_the_model_and_the_machine(tmp_path):
    model = models.dense(tmp_path / "dense.onnx")
    result = measure(model, "-w", 2, "-r", 5, "--repeats", 2, "--batch-size", 3, "-n", "mine")
    assert result["schema"] == "infermeter/1"
    assert result["system"]["logical_cores"] == os.cpu_count()
    assert result["comparisons"] == []
    (case,) = result["cases"]
    assert (case["name"], case["kind"], case["status"], case["error"]) == (
        "mine",
        "model",
        "ok",
        None,
    )
    assert (case["params"]["threads"], case["params"]["batch_size"]) == (1, 3)
    assert case["artifact"] == {
        "path": str(model),
        "bytes": model.stat().st_size,
        "sha256": hashlib.sha256(model.read_bytes()).hexdigest(),
    }
    assert case["runtime"] == {"name": "onnxruntime", "version": "1.32.0", "device": "cpu"}
    assert [(i["name"], i["dtype"], i["shape"]) for i in case["inputs"]] == [
        ("x", "float32", [3, 64, 256])
    ]
    assert [len(samples) for samples in case["samples_ns"]] == [5, 5]
    assert case["examples_per_second"] == pytest.approx(3000 / case["warm_latency_ms"]["mean"])
    for key in ("load_ms", "cold_first_inference_ms", "peak_rss_mb", "cpu_ms_per_call"):
        assert case[key] > 0


def test_lists_of_settings_compare_and_lists_of_sizes_make_a_curve(relu):
    flags = (relu, *BRIEF, "--threads", "1,2", "--dim", "width=4-16x2")
    result = measure(*flags)
    assert [
        (c["group"], c["params"]["threads"], c["inputs"][0]["shape"]) for c in result["cases"]
    ] == [
        (group, threads, [1, width]) for group, width in enumerate((4, 8, 16)) for threads in (1, 2)
    ]
    assert [(c["case"], c["reference"]) for c in result["comparisons"]] == [
        (f"relu.onnx threads=2 width={w}", f"relu.onnx threads=1 width={w}") for w in (4, 8, 16)
    ]
    assert re.search(r"\nwidth=16 +threads=1 .* reference\n +threads=2 ", infermeter(*flags).stdout)


def test_outputs_are_compared_on_the_same_inputs(tmp_path):
    x = np.linspace(-2, 1, 16, dtype="f").reshape(1, 16)
    np.save(tmp_path / "x.npy", x)
    targets = [models.scaled(tmp_path / f"{i}.onnx", f) for i, f in enumerate((1, 1.0005))]
    targets += [models.unary(tmp_path / "relu.onnx"), models.unary(tmp_path / "log.onnx", "Log")]
    result = measure(*targets, *BRIEF, "--input", f"x={tmp_path / 'x.npy'}")
    close, relu, log = (comparison["outputs"] for comparison in result["comparisons"])
    agreed = {"max_abs": 0.001, "cosine": 1, "agree": True, "sets": 1, "elements": 16}
    assert close == pytest.approx(agreed, rel=1e-3)
    cosine = np.linalg.norm(np.maximum(x, 0)) / np.linalg.norm(x)
    assert relu == pytest.approx({**agreed, "max_abs": 2, "cosine": cosine, "agree": False})
    assert log == {"max_abs": None, "cosine": None, "agree": False, "sets": 1, "elements": 0}
    assert [codes(case) for case in result["cases"]] == [
        [],
        [],
        ["outputs_differ"],
        ["nonfinite_outputs", "outputs_differ", "quality_not_measured"],
    ]


def test_generated_inputs_are_shared_across_names_sizes_and_precisions(tmp_path):
    free = models.unary(tmp_path / "free.onnx", shape=("a", "b"))
    fixed = models.unary(tmp_path / "fixed.onnx", shape=(2, 7), name="other")
    half = models.unary(tmp_path / "half.onnx", shape=("a", "b"), dtype=onnx.TensorProto.FLOAT16)
    result = measure(free, fixed, half, *BRIEF)
    assert [case["inputs"][0]["shape"] for case in result["cases"]] == [[2, 7]] * 3
    exact, rounded = (comparison["outputs"] for comparison in result["comparisons"])
    assert exact["max_abs"] == 0
    assert 0 < rounded["max_abs"] < 2e-3


def test_a_large_model_then_a_small_one_each_have_their_own_peak(tmp_path, relu):
    large, small = measure(models.hungry(tmp_path / "large.onnx", 256), relu, *BRIEF)["cases"]
    assert small["peak_rss_mb"] < 60 < 256 < large["peak_rss_mb"]


def test_two_libraries_are_compared_and_a_wheel_serves(relu):
    ours = next((ROOT / ".deps/onnxruntime").glob("libonnxruntime.*"))
    inside = next(WHEEL.glob("capi/libonnxruntime.*"))
    result = measure(relu, *BRIEF, "--ort-lib", f"{ours},{inside},{WHEEL}")
    assert [case["runtime"]["version"] for case in result["cases"][1:]] == [
        onnxruntime.__version__
    ] * 2
    assert [comparison["outputs"]["max_abs"] for comparison in result["comparisons"]] == [0, 0]


def test_the_optimisation_level_reaches_the_session(tmp_path):
    """Folding the constant away at load leaves a call a thousandth of the work."""
    nodes = [
        onnx.helper.make_node("ConstantOfShape", ["size"], ["zeros"]),
        onnx.helper.make_node("ReduceSum", ["zeros"], ["sum"]),
        onnx.helper.make_node("Add", ["x", "sum"], ["y"]),
    ]
    ports = [models.port("x", [1])], [models.port("y", [1])]
    model = models.save(tmp_path / "m.onnx", nodes, *ports, {"size": [1 << 23]})
    none, basic = measure(model, *BRIEF, "--graph-opt", "none,basic")["cases"]
    assert none["cpu_ms_per_call"] > 10 * basic["cpu_ms_per_call"]


def test_session_settings_reach_the_session_and_misspelt_ones_warn(relu):
    key = "session.load_model_format"
    (case,) = measure(relu, *BRIEF, "--set", f"{key}=ORT", code=1)["cases"]
    assert "ORT" in case["error"]
    (case,) = measure(relu, *BRIEF, "--set", f"{key}=ONNX", "--set", "enable_mem_pattern=0")[
        "cases"
    ]
    assert codes(case) == []
    (case,) = measure(relu, *BRIEF, "--set", "session.load_modle_format=ORT")["cases"]
    assert codes(case) == ["unknown_setting"]


def test_more_threads_than_cores_warns_with_the_usable_count(relu):
    core = min(os.sched_getaffinity(0))
    pinned = measure(relu, *BRIEF, "--threads", "1,2", "--cpus", core)
    masked = measure(
        relu, *BRIEF, "--threads", "1,2", preexec_fn=lambda: os.sched_setaffinity(0, {core})
    )
    for result in (pinned, masked):
        one, two = result["cases"]
        assert (codes(one), codes(two)) == ([], ["too_many_threads"])
        assert "1 usable core" in two["warnings"][0]["message"]


def test_subnormal_weights_warn_with_the_time_when_flushed(tmp_path):
    tiny = models.dense(tmp_path / "tiny.onnx", scale=1e-40)
    odd, usual = measure(tiny, models.dense(tmp_path / "usual.onnx"), *BRIEF)["cases"]
    assert codes(odd) == ["denormals"]
    assert "session.set_denormal_as_zero=1" in odd["warnings"][0]["message"]
    assert odd["flushed_p50_ms"] > 0
    assert "denormals" not in codes(usual)


def test_a_paced_run_waits_outside_its_samples(relu):
    result = measure(relu, "-w", 1, "-r", 6, "--interval", "50ms")
    assert result["groups"][0]["elapsed_ns"] >= 6 * 50e6
    assert result["cases"][0]["warm_latency_ms"]["min"] < 50


def test_names_stay_text_in_csv_and_on_the_terminal(relu):
    names = ['=cmd|"x", y', "\x1b[2Jtwo\nlines"]
    done = infermeter(relu, relu, *BRIEF, "-n", names[0], "-n", names[1], "--export-csv", "-")
    first, second = csv.DictReader(io.StringIO(done.stdout))
    assert (first["name"], second["name"]) == ("'" + names[0], "\\x1b[2Jtwo\nlines")
    assert (second["reference"], second["threads"], second["samples"]) == (first["name"], "1", "3")
    assert "\x1b" not in done.stderr
    assert "\\x1b[2Jtwo\\x0alines" in done.stderr


def on_a_terminal(*args, **variables):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **variables}
    subprocess.run([PROGRAM, *args], stdout=theirs, stderr=theirs, env=env, check=True)
    shown = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return shown


def test_progress_and_colour_are_for_terminals_only(relu):
    piped = infermeter(relu, *BRIEF)
    assert piped.stderr == ""
    assert "\x1b" not in piped.stdout
    shown = on_a_terminal(relu, *BRIEF)
    assert "░" in shown
    assert "\x1b[1m" in shown
    assert not re.search(r"\x1b\[[\d;]*m", on_a_terminal(relu, *BRIEF, NO_COLOR="1"))


def test_help_and_doctor():
    assert "--threads LIST" in infermeter("--help").stdout
    assert re.fullmatch(r"infermeter \d+\.\d+\.\d+\n", infermeter("--version").stdout)
    report = infermeter("doctor").stdout
    assert re.search(r"\nonnxruntime +1\.\d+\.\d+ ", report)
    assert re.search(r"\nnoise +.*%", report)


def test_the_demo_models_are_valid_and_close(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/make_demo_models.py", tmp_path], check=True)
    pair = sorted(tmp_path.glob("*.onnx"))
    for path in pair:
        onnx.checker.check_model(path, full_check=True)
    assert measure(*pair, *BRIEF)["comparisons"][0]["outputs"]["cosine"] > 0.99


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(models.LIGHT_MODELS.glob("*.onnx")), ids=lambda p: p.stem)
def test_the_vision_models_of_the_onnx_package_run(path):
    (case,) = measure(path, "-w", 0, "-r", 1)["cases"]
    assert [i["shape"] for i in case["inputs"]] == [[1, 3, 224, 224]]


@pytest.mark.parametrize(
    ("flags", "precision"),
    [((), 0.01), (("--threshold=0.5%",), 0.0025), (("--threshold=0.5%", "--precision=3%"), 0.03)],
)
def test_a_small_threshold_asks_for_a_narrower_interval(tmp_path, flags, precision):
    model = models.unary(tmp_path / "relu.onnx")
    assert measure(model, model, *BRIEF, *flags)["groups"][0]["precision"] == precision
