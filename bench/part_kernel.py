"""Our vector add against torch.add(x, y, out=z), at 2^28 elements on all cores."""

from __future__ import annotations

import statistics
import subprocess
import time
from collections.abc import Callable, Iterator

import torch
from support import TOOLS
from table import Figure

SIZE = 1 << 28
CALLS = 5


def median_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(CALLS + 1):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def run(trials: int | None) -> Iterator[Figure]:
    threads = torch.get_num_threads()
    x, y, z = (torch.full((SIZE,), value) for value in (0.25, 0.5, 0.0))
    ours, theirs = [], []
    for _ in range(trials or 5):
        driver = [str(TOOLS / "time_add"), str(SIZE), str(threads), str(CALLS)]
        ours.append(float(subprocess.check_output(driver)))
        theirs.append(median_seconds(lambda: torch.add(x, y, out=z)))
    rates = [12 * SIZE / statistics.median(times) / 1e9 for times in (ours, theirs)]
    yield Figure(
        f"vector add of 2^28 floats, {threads} threads",
        f"{rates[0]:.1f} GB/s",
        f"`torch.add(x, y, out=z)`: {rates[1]:.1f} GB/s",
        f"{statistics.median(b / a for a, b in zip(ours, theirs)):.2f}×",
        "≥ 1.25×",
    )
