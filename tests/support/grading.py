"""What the tests of `infermeter kernel` share."""

import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from support import CACHE, ROOT, infermeter, measure

EXAMPLES = ROOT / "examples"
HONEST = EXAMPLES / "vector-add"
TRITON = "triton==3.5.1"
PRELUDE = """
#define _GNU_SOURCE
#include <link.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define ADD void add(const float *x, const float *y, float *out, size_t n)
static void sum(const float *x, const float *y, float *out, size_t n)
{
    for (size_t i = 0; i < n; i++) out[i] = x[i] + y[i];
}
"""
TRITON_ADD = """
import torch
import triton
import triton.language as tl

@triton.jit
def add_blocks(x, y, out, n, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(x + at, mask=at < n) + tl.load(y + at, mask=at < n), mask=at < n)

def add(x, y):
    out = torch.empty_like(x)
    add_blocks[(triton.cdiv(x.numel(), 1024),)](x, y, out, x.numel(), BLOCK=1024)
    return out
"""
# As Triton's tutorials are written: it asks the driver for its device, and tunes itself.
TRITON_TUNED = (
    TRITON_ADD.replace(", BLOCK=1024", "")
    .replace("(triton.cdiv(x.numel(), 1024),)", 'lambda m: (triton.cdiv(x.numel(), m["BLOCK"]),)')
    .replace(
        "@triton.jit",
        """DEVICE = triton.runtime.driver.active.get_active_torch_device()

@triton.autotune([triton.Config({"BLOCK": block}) for block in (512, 2048)], key=["n"])
@triton.jit""",
    )
)
HAS_GPU = Path("/dev/nvidiactl").exists()
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no hardware: an NVIDIA GPU")


def environment(**variables):
    """With this environment's interpreter and its PoCL."""
    prefix = Path(sys.prefix)
    own = {"VIRTUAL_ENV": str(prefix), "OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors")}
    return {**os.environ, **own, **{name: str(value) for name, value in variables.items()}}


def write(folder, name, text):
    path = folder / name
    path.write_text(PRELUDE + text if name.endswith(".c") else text)
    return path


def grade(*args, env=None, **options):
    return measure("kernel", *args, env=env or environment(), **options)


def solution_form(folder, *args, code=0, env=None):
    """Returns the flat report, having checked that the last line is its score."""
    done = infermeter("kernel", *args, cwd=folder, env=env or environment(), code=code)
    report = json.loads((folder / "result.json").read_text())
    last = done.stdout.splitlines()[-1]
    assert float(last) == report["score"]
    assert report["score"] > 0 or last == "0"
    return report


def case(result, name):
    (found,) = (entry for entry in result["cases"] if entry["name"] == name)
    return found


def codes(entry):
    return {warning["code"] for warning in entry["warnings"]}


def triton_folder():
    """Triton stays off the usual path, where torch would pick it up in every other test."""
    folder = CACHE / TRITON.replace("==", "-")
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
            subprocess.run([*pip, "--upgrade", "--target", f"{folder}.part", TRITON], check=True)
            os.rename(f"{folder}.part", folder)
    return folder
