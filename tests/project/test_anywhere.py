"""The main jobs, as .github/workflows/wheels.yml tries them with an installed wheel on each
platform. Off macOS, a stand-in takes the place of Core ML itself."""

import hashlib
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

import bundles
import models
import numpy as np
import pytest
import stages
from support import BRIEF, ROOT, measure

ADD = ROOT / "examples/vector-add/add.c"
APPLES_CLANG = """#!/bin/sh
case "$*" in
*"-Xpreprocessor -fopenmp -lomp"*) [ -n "$HAS_LIBOMP" ] || exit 1 ;;
*-fopenmp*) echo "clang: error: unsupported option '-fopenmp'"; exit 1 ;;
esac
for word; do
    shift
    case $word in -Xpreprocessor | -fopenmp | -lomp) ;; *) set -- "$@" "$word" ;; esac
done
exec cc "$@"
"""


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_two_models_are_compared(tmp_path):
    small, large = (models.dense(tmp_path / f"{rows}.onnx", rows=rows) for rows in (16, 1024))
    result = measure(small, large, "--time", "2s", "--export-html", "report.html")
    assert result["comparisons"][0]["verdict"] == "slower"


def test_a_python_function_is_timed():
    Path("mine.py").write_text("def make():\n    return lambda text: list(text.encode())\n")
    cases = measure("tokenizers", "python:mine:make", "--python", sys.executable, *BRIEF)["cases"]
    assert cases and all(case["tokens_produced"] == case["bytes_processed"] for case in cases)


def graded(**variables):
    result = measure("kernel", ADD, "--size", 4096, *BRIEF, env={**os.environ, **variables})
    assert {case["status"] for case in result["cases"]} == {"ok"}
    return {warning["code"] for case in result["cases"] for warning in case["warnings"]}


def test_a_kernel_with_openmp_is_graded():
    assert "no_openmp" not in graded() or sys.platform == "darwin"


@pytest.mark.parametrize("has_libomp", ["", "yes"])
def test_a_compiler_that_refuses_the_usual_flag_serves(tmp_path, has_libomp):
    (tmp_path / "clang").write_text(APPLES_CLANG)
    codes = graded(CC=f"sh {tmp_path}/clang", HAS_LIBOMP=has_libomp)
    assert ("no_openmp" in codes) == (not has_libomp)


@pytest.mark.slow
def test_core_ml_predicts_and_leaves_no_compiled_copy(tmp_path, monkeypatch):
    if sys.platform != "darwin":
        monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests/support/mac"))
        monkeypatch.setenv("COREML_LOG", os.devnull)
    name = f"model{os.getpid()}"
    package = shutil.copytree(bundles.packages() / "ranged.mlpackage", Path(f"{name}.mlpackage"))
    stage = {"model": str(package), "device": "CPU_ONLY", "ranges": {"tokens": [3, 3]}}
    flags = ("--python", sys.executable, "--save-outputs", "out", *BRIEF)
    case = measure("pipeline", stages.manifest(tmp_path, [stage]), *flags)["cases"][0]
    np.testing.assert_array_equal(np.load(f"out/{name}/hidden.npy"), np.full((1, 147), 4))

    content = b"".join(path.read_bytes() for path in sorted(package.rglob("*")) if path.is_file())
    assert case["artifact"]["sha256"] == hashlib.sha256(content).hexdigest()
    assert case["artifact"]["bytes"] == len(content)

    deadline = time.monotonic() + 30
    while left := list(Path(tempfile.gettempdir()).glob(f"{name}*")):
        assert time.monotonic() < deadline, left
        time.sleep(0.1)
