"""What the Python host adds: against a hand-written loop, and to a call that does nothing."""

from __future__ import annotations

import statistics
import sys
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

from support import measure
from table import Figure

# A target whose every call is a piece of the usual script, with its own clock and its own samples.
# Being a case of the same run, it is interleaved with the model slice by slice.
PEER = """
import time

def nothing():
    return lambda: None

def script():
    import torch

    torch.set_num_threads(1)
    model = torch.jit.load("model.pt").eval()

    def piece(array):
        x, times = torch.from_numpy(array), []
        with torch.inference_mode():
            for _ in range(10):
                start = time.perf_counter_ns()
                model(x)
                times.append(time.perf_counter_ns() - start)
        with open("times.txt", "a") as file:
            print(*times, file=file)

    return piece
"""


def against_script(folder: Path, repeats: int) -> Figure:
    import torch

    layers = [torch.nn.Conv2d(32, 32, 3, padding=1), torch.nn.ReLU()] * 6
    torch.jit.script(torch.nn.Sequential(*layers)).save(str(folder / "model.pt"))
    flags = ("--shape", "0:1x32x40x40", "--repeats", repeats, "--time", f"{6 * repeats}s")
    result = measure(
        "model.pt", "python:peer:script", *flags, "--python", sys.executable, cwd=folder
    )
    ours = result["cases"][0]["warm_latency_ms"]["p50"]
    theirs = statistics.median(map(int, (folder / "times.txt").read_text().split())) / 1e6
    peer = f"a hand-written loop: {theirs:.3f} ms"
    return Figure("a PyTorch model, p50", f"{ours:.3f} ms", peer, f"{ours / theirs:.3f}", "±3%")


def empty_call(folder: Path) -> Figure:
    flags = ("--python", sys.executable, "--time", "1s")
    case = measure("python:peer:nothing", *flags, cwd=folder)["cases"][0]
    ours = case["warm_latency_ms"]["p50"] * 1e6
    theirs = statistics.median(timeit.repeat(lambda: None, number=10_000, repeat=50)) * 1e5
    peer = f"`timeit`: {theirs:.0f} ns"
    return Figure("an empty call", f"{ours:.0f} ns", peer, f"{ours / theirs:.2f}", "< 1 µs")


def run(trials: int | None) -> Iterator[Figure]:
    """A trial is one fresh process for each side."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "peer.py").write_text(PEER)
        yield against_script(folder, trials or 10)
        yield empty_call(folder)
