"""A 5% gate on an unchanged model of 2 ms, and on one with 10% more work."""

from __future__ import annotations

import statistics
import tempfile
import time
from pathlib import Path

import models
from support import infermeter
from trials import LAYERS, height_for


def tally(label: str, base: Path, candidate: Path, trials: int) -> None:
    codes, seconds = [], []
    for seed in range(trials):
        start = time.monotonic()
        done = infermeter(base, candidate, "--fail-if-slower", "5%", "--seed", seed, code=None)
        codes.append(done.returncode)
        seconds.append(time.monotonic() - start)
    print(
        f"{label:<12}passed {codes.count(0)}, stopped {codes.count(3)}, undecided "
        f"{codes.count(4)} of {trials}; median run {statistics.median(seconds):.1f} s"
    )


def run(trials: int | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        height = height_for(folder, 2)
        base = models.convolutions(folder / "base.onnx", LAYERS, height)
        more = models.convolutions(folder / "more.onnx", LAYERS + LAYERS // 10, height)
        tally("unchanged", base, base, trials or 100)
        tally("10% slower", base, more, trials or 100)
