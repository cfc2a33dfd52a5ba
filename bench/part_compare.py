"""`compare` on runs of a 2 ms model that were made one after another.

A trial is three runs: the model, the model under load, and the model with 25% more work. Both of
its pairs use the first run; no two trials share one. The peer is the ratio of the two medians,
held against the same threshold of 5%.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import models
from support import infermeter, measure
from trials import LAYERS, busy_neighbour, height_for

HOG = """
import os
parent = os.getppid()
while os.getppid() == parent:
    bytes(bytearray(32 << 20))
"""


@contextlib.contextmanager
def hogs(count: int) -> Iterator[None]:
    """Processes that load a core and the memory without a pause."""
    processes = [subprocess.Popen([sys.executable, "-c", HOG]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def save(model: Path, result: Path) -> Path:
    infermeter(model, "--name", "model", "--export-json", result)
    return result


def verdicts(old: Path, new: Path) -> tuple[str, str]:
    """Ours and the peer's."""
    before, after = (
        json.loads(path.read_text())["cases"][0]["warm_latency_ms"]["p50"] for path in (old, new)
    )
    plain = "slower" if after > 1.05 * before else "faster" if before > 1.05 * after else "same"
    return measure("compare", old, new)["comparisons"][0]["verdict"], plain


def show(label: str, outcomes: list[tuple[str, str]]) -> None:
    for who, counts in zip(("compare", "medians"), map(Counter, zip(*outcomes))):
        words = ", ".join(f"{v} {counts[v]}" for v in ("faster", "slower", "same", "inconclusive"))
        print(f"{label:<30}{who}: {words} of {len(outcomes)}")


def run(trials: int | None) -> None:
    loaded, slowed = [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        height = height_for(folder, 2)
        base = models.convolutions(folder / "base.onnx", LAYERS, height)
        more = models.convolutions(folder / "more.onnx", LAYERS + LAYERS // 4, height)
        cores = measure(base, "-r", 1)["system"]["usable_cores"]
        for trial in range(trials or 100):
            quiet = save(base, folder / "quiet.json")
            with (busy_neighbour(), hogs(1), hogs(cores))[trial % 3]:
                busy = save(base, folder / "busy.json")
            loaded.append(verdicts(quiet, busy) if trial % 2 else verdicts(busy, quiet))
            slowed.append(verdicts(quiet, save(more, folder / "more.json")))
    show("unchanged, one side loaded", loaded)
    show("25% slower, quiet", slowed)
