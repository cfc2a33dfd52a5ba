"""torch.compile, whose time to compile is kept apart from the calls."""

import json
import os
import sys

import numpy as np
import pytest
from support import BRIEF, infermeter, measure

LOADER = """
import torch

def load(path, map_location):
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Linear(8, 8), torch.nn.GELU())
"""
WITNESS = """
import torch

class Witness(torch.nn.Module):
    def forward(self, x):
        return x + (1 if torch.compiler.is_compiling() else 0)

def load(path, map_location):
    return Witness()
"""
pytestmark = pytest.mark.slow


@pytest.fixture
def model(tmp_path):
    (tmp_path / "m.pt").write_text("unused")
    (tmp_path / "mine.py").write_text(LOADER)
    flags = ("--loader", f"{tmp_path}/mine.py:load", "--shape", "input:2x8")
    return (tmp_path / "m.pt", *flags, "--python", sys.executable, *BRIEF)


def test_it_compiles_before_the_first_call(model, tmp_path):
    flags = ("--runtime", "torch-compile", "--set", "compile.backend=eager", "--threads", 1)
    saved = tmp_path / "r.json"
    assert " compile " in infermeter(*model, *flags, "--export-json", saved).stdout
    assert " compile " in infermeter("report", saved).stdout
    (case,) = json.loads(saved.read_text())["cases"]
    assert case["compile"]["ms"] > 0 and not case["compile"]["cached"]
    assert case["runtime"]["name"] == "torch-compile" and case["runtime"]["threads"] == 1
    assert "unknown_setting" not in {warning["code"] for warning in case["warnings"]}


def test_every_shape_is_compiled(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.pt").write_text("unused")
    (tmp_path / "mine.py").write_text(WITNESS)
    flags = ["--set=compile.backend=eager", "--set=compile.dynamic=0", "--save-outputs=out"]
    for size in range(2, 12):
        np.save(f"{size}.npy", np.zeros(size, "f"))
        flags += ["--inputs", f"{size}.npy"]
    words = ("m.pt", "--loader", "mine.py:load", "--runtime", "torch-compile", *BRIEF)
    infermeter(*words, *flags, "--python", sys.executable)
    assert [np.load(path)[0] for path in tmp_path.glob("out/*/*.npy")] == [1] * 10


@pytest.mark.large
def test_inductor_agrees_with_eager_and_a_cache_is_named(model, tmp_path):
    env = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    result = measure(*model, "--runtime", "torch,torch-compile", env=env)
    assert result["comparisons"][0]["outputs"]["agree"]
    assert "compile" not in result["cases"][0] and not result["cases"][1]["compile"]["cached"]
    assert measure(*model, "--runtime", "torch-compile", env=env)["cases"][0]["compile"]["cached"]


@pytest.mark.large
def test_a_model_that_was_not_compiled_is_not_timed(model):
    env = {**os.environ, "TORCHDYNAMO_DISABLE": "1"}
    (case,) = measure(*model, "--runtime", "torch-compile", env=env, code=1)["cases"]
    assert "compiled none of it" in case["error"]
