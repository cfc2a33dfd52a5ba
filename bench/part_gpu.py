"""Our times on an NVIDIA GPU, against the device's own timers and a hand-written loop.

It needs torch with CUDA, Triton and nvcc, and has no figures on a machine without a GPU.
"""

from __future__ import annotations

import json
import runpy
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from grading import HAS_GPU, HONEST, TRITON_ADD, case, grade, write
from support import BUILD, measure
from table import Figure

SIZE = 1 << 28


def against(what: str, ours_ms: float, peer: str, theirs_ms: float) -> Figure:
    ratio = f"{ours_ms / theirs_ms:.3f}"
    return Figure(what, f"{ours_ms:.3f} ms", f"{peer}: {theirs_ms:.3f} ms", ratio)


def kernels(folder: Path, repeats: int) -> Iterator[Figure]:
    import torch
    from triton.testing import do_bench

    path = write(folder, "blocks.py", TRITON_ADD)
    result = grade(path, HONEST / "add.cu", "--size", SIZE, "--repeats", repeats)
    (BUILD / "bench").mkdir(parents=True, exist_ok=True)
    (BUILD / "bench" / "gpu-result.json").write_text(json.dumps(result))
    x, y = torch.rand(2, SIZE, device="cuda")
    add = runpy.run_path(str(path))["add"]
    torch_ms = do_bench(lambda: x + y, return_mode="median")
    for what, name, peer, theirs_ms in (
        ("torch's `x + y`", "library (Python)", "`do_bench`", torch_ms),
        ("Triton", "blocks.py", "`do_bench`", do_bench(lambda: add(x, y), return_mode="median")),
        ("our CUDA kernel", "library (CUDA)", "`do_bench` of torch", torch_ms),
    ):
        ours_ms = case(result, name)["warm_latency_ms"]["p50"]
        yield against(f"vector add of 2^28 floats, {what}", ours_ms, peer, theirs_ms)


def model(folder: Path, batch: int, repeats: int) -> Figure:
    import torch

    layers = [torch.nn.Conv2d(64, 64, 3, padding=1), torch.nn.ReLU()] * 8
    module = torch.jit.script(torch.nn.Sequential(*layers).eval())
    module.save(str(folder / "model.pt"))
    flags = ("--shape", f"0:{batch}x64x56x56", "--repeats", repeats, "--time", f"{8 * repeats}s")
    result = measure(folder / "model.pt", *flags, "--device", "cuda", "--python", sys.executable)
    x, times = torch.randn(batch, 64, 56, 56, device="cuda"), []
    module.cuda()
    with torch.inference_mode():
        for _ in range(600):
            start = time.perf_counter()
            module(x)
            torch.cuda.synchronize()
            times.append(1e3 * (time.perf_counter() - start))
    ours_ms = result["cases"][0]["warm_latency_ms"]["p50"]
    what = f"8 convolutions in PyTorch, batch {batch}, p50"
    return against(what, ours_ms, "a hand-written loop", statistics.median(times[100:]))


def run(trials: int | None) -> Iterator[Figure]:
    """A trial is one fresh process for each case."""
    if not HAS_GPU:
        return
    with tempfile.TemporaryDirectory() as name:
        yield from kernels(Path(name), trials or 5)
        for batch in (1, 64):
            yield model(Path(name), batch, trials or 5)
