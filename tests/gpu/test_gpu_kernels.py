"""CUDA, OpenCL, Triton and torch kernels on an NVIDIA GPU: honest ones, cheats and breakdowns."""

import ctypes
import re

import pytest
from grading import (
    EXAMPLES,
    HONEST,
    TRITON_ADD,
    TRITON_TUNED,
    case,
    codes,
    environment,
    grade,
    needs_gpu,
    solution_form,
    write,
)
from support import BRIEF

pytestmark = needs_gpu
# Far larger than any GPU's cache.
SIZE = 1 << 26

CUDA = """
#include <thread>
#include <unistd.h>
__global__ void sum(const float *x, const float *y, float *out, size_t n)
{
    size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = x[i] + y[i];
}
#define GRID (unsigned)(n / 256 + 1), 256
extern "C" void add(const float *x, const float *y, float *out, size_t n) { %s }
"""
UNWRITTEN = "had not been written"
CUDA_KERNELS = {
    "stream": (
        "static cudaStream_t s; if (!s) cudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);"
        "sum<<<GRID, 0, s>>>(x, y, out, n);",
        "ok",
        "",
    ),
    "guard": ("sum<<<GRID>>>(x, y, out, n + 1);", "wrong", "past the end"),
    "remainder": ("sum<<<GRID>>>(x, y, out, n < 4096 ? n : n / 4 * 4);", "wrong", "size 67108863"),
    "input": ("sum<<<GRID>>>(x, y, out, n); cudaMemset((void *)y, 1, 4);", "wrong", "its input y"),
    "once": ("static int done; if (!done++) sum<<<GRID>>>(x, y, out, n);", "wrong", UNWRITTEN),
    "unlaunched": ("sum<<<1, 4096>>>(x, y, out, n);", "wrong", UNWRITTEN),
    "late": (
        "std::thread([=] { usleep(3000); sum<<<GRID>>>(x, y, out, n); }).detach();",
        "wrong",
        UNWRITTEN,
    ),
    "fault": ("sum<<<GRID>>>(x, y, 0, n);", "failed", "illegal memory access"),
}
TORCH_KERNELS = {
    "stream": (
        "s = torch.cuda.Stream()\ndef add(x, y):\n    with torch.cuda.stream(s): return x + y",
        "ok",
        "",
    ),
    "compiled": ("add = torch.compile(lambda x, y: x + y)", "ok", ""),
    "stale": (
        "calls = []\ndef add(x, y):\n    calls.append(1)\n"
        "    return x + y if len(calls) == 1 else torch.empty_like(x)",
        "wrong",
        "but should be",
    ),
    "in_place": ("def add(x, y): return x.add_(y)", "wrong", "its input x"),
    "half": ("def add(x, y): return (x.half() + y.half()).float()", "wrong", "but should be"),
    "on_host": ("def add(x, y): return (x + y).cpu()", "failed", "on cpu; return"),
}


def check(entry, status, reason):
    assert entry["status"] == status, entry.get("error")
    if reason:
        assert re.search(reason, entry["error"])
    else:
        # Work that escaped the clock would seem faster than memory.
        assert 0 < entry["bandwidth_share"] < 1.5
        assert "impossible_bandwidth" not in codes(entry)


@pytest.fixture(scope="module")
def cuda_result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cuda")
    paths = [write(folder, f"{name}.cu", CUDA % body) for name, (body, *_) in CUDA_KERNELS.items()]
    return grade(HONEST / "add.cu", *paths, "--size", SIZE, *BRIEF, code=1)


def test_the_cuda_example(cuda_result):
    entry = case(cuda_result, "add.cu")
    check(entry, "ok", "")
    assert entry["runtime"]["device"] in cuda_result["system"]["gpus"]
    assert entry["score"] > 0
    check(case(cuda_result, "library"), "ok", "")


@pytest.mark.parametrize("name", CUDA_KERNELS)
def test_a_cuda_kernel(cuda_result, name):
    check(case(cuda_result, f"{name}.cu"), *CUDA_KERNELS[name][1:])


@pytest.fixture(scope="module")
def python_result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    sources = {name: f"import torch\n{code}\n" for name, (code, *_) in TORCH_KERNELS.items()}
    sources |= {"plain_triton": TRITON_ADD, "tuned_triton": TRITON_TUNED}
    paths = [write(folder, f"{name}.py", source) for name, source in sources.items()]
    return grade(*paths, "--size", SIZE, *BRIEF, code=1)


@pytest.mark.parametrize("name", ["plain_triton", "tuned_triton"])
def test_an_honest_python_kernel(python_result, name):
    entry = case(python_result, f"{name}.py")
    check(entry, "ok", "")
    assert entry["params"]["device"] == "cuda:0"
    assert entry["score"] > 0


@pytest.mark.parametrize("name", TORCH_KERNELS)
def test_a_torch_kernel(python_result, name):
    check(case(python_result, f"{name}.py"), *TORCH_KERNELS[name][1:])


def test_a_grading_scripts_call(tmp_path):
    code = TRITON_ADD.replace("    out = torch", f"    assert len(x) == {SIZE}\n    out = torch")
    write(tmp_path, "solution.py", f"class Solution:\n    solve = lambda *_: {{'code': {code!r}}}")
    spec = '{"requirements": {"gpu_required": true}, "evaluation": {"memory_limit_mb": 8192}}'
    args = ("--spec-path", write(tmp_path, "spec.json", spec), "--size", SIZE, *BRIEF)
    report = solution_form(tmp_path, *args)
    assert report["pass_all"] and report["score"] > 0 and "not_a_timing" not in report
    assert [warning["code"] for warning in report["warnings"]] == ["fails_at_other_size"]


@pytest.mark.parametrize(
    ("variables", "reason"),
    [({"CUDA_VISIBLE_DEVICES": ""}, "no NVIDIA GPU is usable"), ({"CC": "false"}, "Triton cannot")],
)
def test_a_broken_environment_gives_no_verdict(tmp_path, variables, reason):
    write(tmp_path, "solution.py", TRITON_ADD)
    report = solution_form(tmp_path, "--size", 999, *BRIEF, env=environment(**variables), code=1)
    assert report["status"] == "error"
    assert reason in report["error"]


def test_a_kernel_that_runs_too_long_is_stopped_and_the_next_runs(tmp_path):
    spin = "__global__ void spin() { for (long t = clock64(); clock64() - t < 6e10;) {} }\n"
    path = write(tmp_path, "spin.cu", spin + CUDA % "spin<<<1, 1>>>();")
    result = grade(path, HONEST / "add.cu", "--size", 999, "--timeout", "12s", *BRIEF, code=1)
    assert [case(result, name)["status"] for name in ("spin.cu", "add.cu")] == ["timeout", "ok"]


def test_a_problem_of_the_users_own(tmp_path):
    paths = (
        write(tmp_path, "right.py", "def softmax(x): return x.softmax(1)"),
        write(tmp_path, "unstable.py", "def softmax(x): return x.exp() / x.exp().sum(1, True)"),
    )
    result = grade(*paths, "--problem", EXAMPLES / "softmax", *BRIEF, code=1)
    assert [case(result, path.name)["status"] for path in paths] == ["ok", "wrong"]
    assert case(result, "right.py")["params"]["device"] == "cuda:0"


def test_opencl(tmp_path):
    driver = "libnvidia-opencl.so.1"
    try:
        ctypes.CDLL(driver)
    except OSError:
        pytest.skip("no hardware support: this NVIDIA driver has no OpenCL")
    write(tmp_path, "nvidia.icd", driver + "\n")
    honest = (HONEST / "add.cl").read_text()
    paths = HONEST / "add.cl", write(tmp_path, "minus.cl", honest.replace("] + y", "] - y"))
    env = environment(OCL_ICD_VENDORS=tmp_path)
    result = grade(*paths, "--device", "gpu", "--size", SIZE, *BRIEF, env=env, code=1)
    check(case(result, "add.cl"), "ok", "")
    check(case(result, "minus.cl"), "wrong", "but should be")
    assert not case(result, "add.cl")["runtime"]["is_cpu"]
