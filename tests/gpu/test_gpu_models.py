"""PyTorch models and Python functions on an NVIDIA GPU."""

import json
import sys
import warnings

import pytest
from grading import case, codes, needs_gpu, write
from support import BRIEF, infermeter, measure

pytestmark = needs_gpu
HERE = ("--python", sys.executable)
SHAPE = ("--shape", "0:2x16x32x32")
# No GPU's clock reaches 5 GHz, so spinning this long takes over 10 ms.
CYCLES = 50_000_000


@pytest.fixture
def torch(tmp_path, monkeypatch):
    import torch

    monkeypatch.chdir(tmp_path)
    torch.manual_seed(0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield torch


def network(torch):
    nn = torch.nn
    layers = nn.Conv2d(16, 64, 3), nn.BatchNorm2d(64), nn.ReLU(), nn.Conv2d(64, 8, 3), nn.Flatten()
    return nn.Sequential(*layers).eval()


def save_script(torch, device):
    torch.jit.trace(network(torch).to(device), torch.ones(2, 16, 32, 32, device=device)).save(
        "m.pt"
    )
    return "m.pt", *SHAPE


def save_export(torch, device):
    example = torch.randn(2, 16, 32, 32, device=device)
    torch.export.save(torch.export.export(network(torch).to(device), (example,)), "m.pt2")
    return ("m.pt2",)


def save_pickle(torch, device):
    torch.save(network(torch).to(device), "m.pt")
    return "m.pt", *SHAPE, "--trust-pickle"


@pytest.mark.parametrize(
    ("save", "saved_on"),
    [(save_script, "cpu"), (save_export, "cpu"), (save_export, "cuda"), (save_pickle, "cuda")],
)
def test_the_gpu_gives_the_outputs_of_the_cpu(torch, monkeypatch, save, saved_on):
    monkeypatch.setenv("NVIDIA_TF32_OVERRIDE", "0")
    exact = ("--atol", 5e-6, "--rtol", 0)
    result = measure(*save(torch, saved_on), "--device", "cpu,cuda", *exact, *HERE, *BRIEF)
    assert [entry["runtime"]["device"] for entry in result["cases"]] == ["cpu", "cuda"]
    assert result["comparisons"][0]["outputs"]["agree"], result["comparisons"]
    assert "tf32" not in codes(result["cases"][1])


def test_tf32_is_named_where_the_gpu_has_it(torch, monkeypatch):
    monkeypatch.delenv("NVIDIA_TF32_OVERRIDE", raising=False)
    result = measure(*save_script(torch, "cpu"), "--device", "cpu,cuda", *HERE, *BRIEF)
    has_it = torch.cuda.get_device_capability() >= (8, 0)
    assert ["tf32" in codes(entry) for entry in result["cases"]] == [False, has_it]


SPINNERS = f"""
import torch

class Spinner(torch.nn.Module):
    def forward(self, x):
        torch.cuda._sleep({CYCLES})
        return x

def load(path, map_location):
    return Spinner()

def plain():
    return lambda: torch.cuda._sleep({CYCLES})

def on_a_side_stream():
    side = torch.cuda.Stream()
    def call():
        with torch.cuda.stream(side):
            torch.cuda._sleep({CYCLES})
    return call
"""


@pytest.mark.parametrize(
    "target",
    [
        ("m.pt", "--loader", "spinners.py:load", "--shape", "0:1", "--device", "cuda"),
        ("python:spinners.py:plain",),
        ("python:spinners.py:on_a_side_stream",),
    ],
    ids=["model", "function", "stream"],
)
def test_a_call_lasts_until_the_gpu_has_finished(torch, tmp_path, target):
    torch.save({}, "m.pt")
    write(tmp_path, "spinners.py", SPINNERS)
    (entry,) = measure(*target, *HERE, *BRIEF)["cases"]
    assert entry["warm_latency_ms"]["min"] > 10


def test_cupys_result_is_compared_with_numpys(tmp_path):
    pytest.importorskip("cupy", reason="no hardware support: CuPy is not installed")
    code = "def {0}():\n    import {0}\n    return lambda: {0}.arange(9.0) ** 2\n"
    path = write(tmp_path, "squares.py", code.format("numpy") + code.format("cupy"))
    result = measure(f"python:{path}:numpy", f"python:{path}:cupy", *HERE, *BRIEF)
    assert result["comparisons"][0]["outputs"]["agree"]


def test_a_pipeline_crosses_between_the_devices(torch, tmp_path):
    first, second = torch.nn.Linear(8, 16), torch.nn.Linear(16, 4)
    torch.export.save(torch.export.export(first, (torch.ones(2, 8),)), "a.pt2")
    torch.export.save(torch.export.export(second, (torch.ones(2, 16),)), "b.pt2")
    stages = [
        {"name": "a", "model": "a.pt2", "device": "cuda"},
        {"name": "b", "model": "b.pt2", "device": "cpu", "inputs": {"input": "a.0"}},
    ]
    write(tmp_path, "pipeline.json", json.dumps({"stages": stages}))
    result = measure("pipeline", "pipeline.json", "--save-outputs", "out", *HERE, *BRIEF)
    assert case(result, "a")["runtime"]["device"] == "cuda"
    import numpy

    given, got = (torch.from_numpy(numpy.load(f"out/{name}/0.npy")) for name in "ab")
    torch.testing.assert_close(got, second(given))


def test_a_gpu_that_is_not_there(torch):
    result = measure(*save_script(torch, "cpu"), "--device", "cuda:99", *HERE, *BRIEF, code=1)
    assert "use cpu, cuda:0" in result["cases"][0]["error"]


def test_doctor_names_the_gpu(torch):
    shown = " ".join(infermeter("doctor", *HERE).stdout.split())
    assert torch.cuda.get_device_name(0) in shown
    assert "with cpu, cuda:0" in shown
