"""`compare` on runs of a 2 ms model that were made one after another.

A trial is four runs: the model, the model under load, the model with 25% more work, and the model
with thrice the work under load. All its pairs use the first run; no two trials share one. Last,
the first runs of the first half are paired with those of the second, minutes later. The peer is the
ratio of the two medians, held against the same threshold of 5%.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import models
from support import infermeter, measure
from table import Figure, count
from trials import LAYERS, busy_neighbour, model_pair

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


def tally(what: str, outcomes: list[tuple[str, str]], counted: set[str], target: str) -> Figure:
    ours, theirs = (count(verdict in counted for verdict in side) for side in zip(*outcomes))
    return Figure(what, ours, f"the two medians: {theirs}", target=target)


def run(trials: int | None) -> Iterator[Figure]:
    loaded, slowed, both = [], [], []
    with model_pair(2, 25) as (base, more):
        folder = base.parent
        probe = measure(base, "-r", 1)
        cores = probe["system"]["usable_cores"]
        height = probe["cases"][0]["inputs"][0]["shape"][2]
        thrice = models.convolutions(folder / "thrice.onnx", 3 * LAYERS, height)
        for trial in range(trials or 100):
            quiet = save(base, folder / f"quiet{trial}.json")
            with (busy_neighbour(), hogs(1), hogs(cores))[trial % 3]:
                busy = save(base, folder / "busy.json")
                heavy = save(thrice, folder / "heavy.json")
            both.append(verdicts(quiet, heavy))
            loaded.append(verdicts(quiet, busy) if trial % 2 else verdicts(busy, quiet))
            slowed.append(verdicts(quiet, save(more, folder / "more.json")))
        half = len(slowed) // 2
        later = [
            verdicts(folder / f"quiet{trial}.json", folder / f"quiet{trial + half}.json")
            for trial in range(half)
        ]
    changed = {"faster", "slower"}
    yield tally("unchanged, one side loaded: `faster` or `slower`", loaded, changed, "≤ 5%")
    yield tally("25% more work, quiet: `slower`", slowed, {"slower"}, "≥ 90%")
    yield tally("thrice the work, loaded: `slower`", both, {"slower"}, "")
    if later:
        yield tally("unchanged, minutes apart: `faster` or `slower`", later, changed, "")
