"""The Python package and its pytest plug-in, over the program of this build."""

import html
import json
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import models
import numpy as np
import pytest
from support import PROGRAM, ROOT

sys.path.insert(0, str(ROOT / "python"))
import infermeter  # noqa: E402

BRIEF = {"warmup": 1, "iterations": 3, "repeats": 2}
VARIABLES = {"INFERMETER": str(PROGRAM), "PYTHONPATH": str(ROOT / "python")}


@pytest.fixture(autouse=True)
def within(tmp_path, monkeypatch):
    monkeypatch.setenv("INFERMETER", str(PROGRAM))
    monkeypatch.chdir(tmp_path)
    models.dense(tmp_path / "a.onnx", rows=1)
    models.unary(tmp_path / "-relu.onnx")


def test_every_command_has_a_function_and_every_function_a_command():
    commands = (ROOT / "docs/command-line.md").read_text().partition("## Options")[0]
    functions = {name for name in infermeter.__all__ if name.islower()}
    assert functions == set(re.findall(r"^### (\w+)", commands, re.M))


def test_a_result_is_the_programs_file():
    import pandas

    result = infermeter.run(Path("a.onnx"), threads=[1, 2], export_json="out.json", **BRIEF)
    saved = json.loads(Path("out.json").read_text())
    assert result.data == saved
    (ours,), (theirs,) = result.comparisons, saved["comparisons"]
    for key in ("verdict", "ratio", "low", "high", "case", "reference"):
        assert getattr(ours, key) == theirs[key] is not None
    assert ours.outputs_agree is True
    table = pandas.DataFrame(result.rows())
    assert list(table["threads"]) == [1, 2]
    assert list(table["p50"]) == [case["warm_latency_ms"]["p50"] for case in saved["cases"]]
    assert table["ratio"][1] == ours.ratio and pandas.isna(table["ratio"][0])
    assert "a.onnx threads=2" in repr(result)
    assert "<svg" in html.unescape(re.search('srcdoc="([^"]*)"', result._repr_html_())[1])
    assert infermeter.report(result).comparisons[0].verdict == ours.verdict
    assert [each.ratio for each in infermeter.compare(result, "out.json").comparisons] == [1, 1]
    assert infermeter.trend(result, "out.json").data["steps"] == []
    assert "MatMul" in infermeter.inspect("a.onnx")


def test_arrays_are_inputs():
    (port,) = infermeter.run("-relu.onnx", **BRIEF).data["cases"][0]["inputs"]
    x = np.random.default_rng(0).normal(size=port["shape"]).astype(np.float32)
    named = {port["name"]: x}
    for index, given in enumerate([{"inputs": x}, {"inputs": named}, {"input": named}]):
        infermeter.run("-relu.onnx", save_inputs=f"saved{index}", **given, **BRIEF)
        assert np.array_equal(np.load(f"saved{index}/{port['name']}.npy"), x)
    result = infermeter.run("-relu.onnx", inputs=[named, (x,)], **BRIEF)
    assert result.data["cases"][0]["input_sets"] == 2
    result = infermeter.run("-relu.onnx", lambda x: x.clip(0), lambda x: -x, args=(x,), **BRIEF)
    assert [each.outputs_agree for each in result.comparisons] == [True, False]


def test_closures_run_in_fresh_processes(tmp_path):
    offset = 3

    def noting(x, scale):
        (tmp_path / f"{os.getpid()}.pid").touch()
        return x * scale + offset

    rivals = noting, lambda x, scale: 13, lambda x, scale: 14
    result = infermeter.compare(*rivals, args=(5,), kwargs={"scale": 2}, **BRIEF)
    assert [each.outputs_agree for each in result.comparisons] == [True, False]
    assert result.cases[0].name == "noting" and len({case.name for case in result.cases}) == 3
    assert len({int(path.stem) for path in tmp_path.glob("*.pid")} - {os.getpid()}) == 2


@pytest.mark.slow
def test_a_live_module_is_run_as_for_inference():
    import torch

    class Doubling(torch.nn.Dropout):
        def forward(self, x):
            assert not torch.is_grad_enabled()
            return super().forward(x) * 2

    module, x = Doubling(), np.ones(64, np.float32)
    result = infermeter.compare(module, lambda x: x * 2, args=(x,), **BRIEF | {"repeats": 1})
    assert result.comparisons[0].outputs_agree and module.training


def test_errors_are_exceptions_with_the_programs_messages():
    with pytest.raises(
        infermeter.Error, match="^unknown option --thread=2; did you mean --threads"
    ):
        infermeter.run("a.onnx", thread=2)
    with pytest.raises(infermeter.Error, match="ZeroDivisionError") as caught:
        infermeter.run(lambda: 1 / 0, **BRIEF)
    assert (caught.value.exit_code, caught.value.result.cases[0].status) == (1, "failed")
    assert pickle.loads(pickle.dumps(caught.value)).exit_code == 1
    with pytest.raises(infermeter.Error, match="^a.onnx: failed: .*peak") as caught:
        infermeter.run("a.onnx", limit={"peak": "1kB"}, **BRIEF)
    assert caught.value.exit_code == 3
    result = infermeter.run("a.onnx", limit={"peak": "1kB"}, check=False, **BRIEF)
    assert result.data["gate"]["outcome"] == "failed"
    lock = threading.Lock()
    with pytest.raises(infermeter.Error, match="cannot be sent to another process"):
        infermeter.run(lambda: lock)


def test_a_notice_is_passed_on_and_is_no_error(tmp_path, monkeypatch, capsys):
    (tmp_path / "noisy").write_text(f'#!/bin/sh\necho infermeter: wait >&2; exec "{PROGRAM}" "$@"')
    (tmp_path / "noisy").chmod(0o755)
    monkeypatch.setenv("INFERMETER", str(tmp_path / "noisy"))
    assert infermeter.run("a.onnx", **BRIEF).cases[0].status == "ok"
    assert "infermeter: wait" in capsys.readouterr().err
    with pytest.raises(infermeter.Error, match="^absent.onnx"):
        infermeter.run("absent.onnx")


INTERRUPTED = """
import infermeter, os, pathlib
try:
    infermeter.run(lambda: pathlib.Path("began").symlink_to(str(os.getpid()))
                   if not os.path.islink("began") else 0, warmup="10min", export_json="out.json")
except KeyboardInterrupt:
    print("interrupted")
"""


def test_ctrl_c_ends_the_run_even_if_only_python_gets_it(tmp_path):
    (tmp_path / "tmp").mkdir()
    variables = os.environ | VARIABLES | {"TMPDIR": str(tmp_path / "tmp")}
    command = [sys.executable, "-c", INTERRUPTED]
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as python:
        while not os.path.islink("began"):
            with pytest.raises(subprocess.TimeoutExpired):
                python.wait(0.05)
        python.send_signal(signal.SIGINT)
        assert python.communicate(timeout=60)[0] == "interrupted\n"
    assert json.loads(Path("out.json").read_text())["interrupted"]
    assert list((tmp_path / "tmp").iterdir()) == []
    with pytest.raises(ProcessLookupError):
        os.kill(int(os.readlink("began")), 0)


USERS_TESTS = """
import time, pytest

BRIEF = {"warmup": 1, "iterations": 3}

@pytest.fixture(autouse=True)
def noted(request):
    began = time.monotonic()
    yield
    with open("spans", "a") as file:
        print("speed" in request.fixturenames, began, time.monotonic(), file=file)

def test_quick(speed):
    speed.not_slower(lambda: 0, than=lambda: time.sleep(0.01), **BRIEF)

@pytest.mark.parametrize("index", range(4))
def test_other(index):
    time.sleep(0.05)

def test_slow(speed):
    speed.not_slower(lambda: time.sleep(0.01), than=lambda: 0, **BRIEF)

def test_small(speed):
    speed.within("a.onnx", limit={"peak": "10GB"}, **BRIEF)

def test_undecided(speed):
    speed.within("a.onnx", limit={"p99": "1h"}, **BRIEF)

def test_nothing(speed):
    speed.within("a.onnx")
"""


def test_the_plug_in_judges_summarises_saves_and_takes_turns():
    Path("test_mine.py").write_text(USERS_TESTS)
    flags = "-p infermeter.pytest_plugin -n 2 --infermeter-save history -rf --junitxml out.xml"
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--basetemp=base", *flags.split()],
        env=os.environ | VARIABLES,
        capture_output=True,
        text=True,
    )
    failed = set(re.findall(r"^FAILED test_mine.py::test_(\w+)", done.stdout, re.M))
    assert failed == {"slow", "undecided", "nothing"} and "6 passed" in done.stdout, done.stdout
    table = done.stdout.partition("= infermeter =")[2]
    for row in ("quick .* faster +passed", "slow .* slower +failed", "undecided .* ms +undecided"):
        assert re.search(f"^test_mine.py::test_{row}$", table, re.M), table
    saved = sorted(Path("history").glob("*/*.json"))
    assert len(saved) == 4 and infermeter.report(saved[0]).comparisons[0].verdict == "faster"
    spans = [line.split() for line in Path("spans").read_text().splitlines()]
    for span in (span for span in spans if span[0] == "True"):
        began, ended = map(float, span[1:])
        assert [
            other for other in spans if began < float(other[2]) and float(other[1]) < ended
        ] == [span]


@pytest.mark.parametrize("args", [{"x": 1}, "hello"])
def test_args_that_are_no_tuple_are_refused(args):
    with pytest.raises(infermeter.Error, match="give a tuple"):
        infermeter.run(len, args=args)
