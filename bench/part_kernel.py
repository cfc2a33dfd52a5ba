"""Our vector add against torch.add(x, y, out=z), at 2^28 elements on all cores."""

from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Callable

import torch
from support import TOOLS

SIZE = 1 << 28
CALLS = 5


def median_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(CALLS + 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def report(title: str, ours: list[float], theirs: list[float]) -> None:
    ratios = [b / a for a, b in zip(ours, theirs)]
    rates = [12 * SIZE / statistics.median(times) / 1e9 for times in (ours, theirs)]
    print(
        f"{title}: ours {rates[0]:.1f} GB/s, torch {rates[1]:.1f} GB/s, "
        f"{statistics.median(ratios):.2f}x ({min(ratios):.2f} to {max(ratios):.2f}; target 1.25x)"
    )


def run(trials: int | None) -> None:
    threads = torch.get_num_threads()
    x, y, z = (torch.full((SIZE,), value) for value in (0.25, 0.5, 0.0))
    ours, theirs = [], []
    for _ in range(trials or 5):
        driver = [str(TOOLS / "time_add"), str(SIZE), str(threads), str(CALLS)]
        ours.append(float(subprocess.check_output(driver)))
        theirs.append(median_seconds(lambda: torch.add(x, y, out=z)))
    report(f"{threads} threads, each on its own memory", ours, theirs)
