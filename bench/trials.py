"""What the parts that judge verdicts share: a model of a given latency, and a busy neighbour."""

from __future__ import annotations

import contextlib
import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import models
import script
from support import BUILD, measure
from table import Figure, count

LAYERS = 20
PROGRESS = "{verdict}, {low:.4f} to {high:.4f}, in {seconds:.1f} s"

NEIGHBOUR = """
import os, random, time
parent = os.getppid()
while os.getppid() == parent:
    end = time.monotonic() + random.uniform(0.1, 1)
    while time.monotonic() < end:
        bytes(bytearray(4 << 20))
    time.sleep(random.uniform(0.1, 1))
"""


def height_for(folder: Path, milliseconds: float) -> int:
    """The image height at which LAYERS convolutions take about that long on this machine."""
    height = 32
    # Twice, since the time is not quite in proportion to the height.
    for _ in range(2):
        probe = models.convolutions(folder / "probe.onnx", LAYERS, height)
        fastest = measure(probe, "--time", "1s")["cases"][0]["warm_latency_ms"]["min"]
        height = max(1, round(height * milliseconds / float(fastest)))
    return height


@contextlib.contextmanager
def model_pair(milliseconds: float, more_percent: int = 0) -> Iterator[tuple[Path, Path]]:
    """A model of that latency, and one with that much more work, in a folder of their own."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        height = height_for(folder, milliseconds)
        yield (
            models.convolutions(folder / "base.onnx", LAYERS, height),
            models.convolutions(folder / "more.onnx", LAYERS * (100 + more_percent) // 100, height),
        )


@contextlib.contextmanager
def busy_neighbour() -> Iterator[None]:
    """A process that loads a core and the cache, on and off, for 0.1 to 1 s at a time."""
    process = subprocess.Popen([sys.executable, "-c", NEIGHBOUR])
    try:
        yield
    finally:
        process.kill()
        process.wait()


@contextlib.contextmanager
def raw_results(part: str) -> Iterator[list[dict[str, Any]]]:
    """A list whose results are kept in build/bench, for tuning the method on them."""
    results: list[dict[str, Any]] = []
    try:
        yield results
    finally:
        (BUILD / "bench").mkdir(exist_ok=True)
        with gzip.open(BUILD / "bench" / f"{part}-raw.json.gz", "wt", compresslevel=1) as file:
            json.dump(results, file)


def compare(first: Path, second: Path, trials: int, *flags: object) -> list[dict[str, Any]]:
    """The comparison from each of that many runs, with the run's wall time as "seconds"."""
    outcomes = []
    for seed in range(trials):
        start = time.monotonic()
        result = measure(first, second, "--seed", seed, *flags)
        outcomes.append({**result["comparisons"][0], "seconds": time.monotonic() - start})
        print(f"{seed + 1} of {trials}:", PROGRESS.format(**outcomes[-1]), file=sys.stderr)
    return outcomes


def median_run(outcomes: list[dict[str, Any]], peer: list[script.Finding], target: str) -> Figure:
    ours = statistics.median(outcome["seconds"] for outcome in outcomes)
    theirs = statistics.median(finding.seconds for finding in peer)
    return Figure("median run", f"{ours:.1f} s", f"the script: {theirs:.1f} s", "", target)


def against_itself(trials: int, threads: int = 1, busy: bool = False) -> Iterator[Figure]:
    """How a model of 10 ms fares when it is compared with itself."""
    with model_pair(10) as (model, _), busy_neighbour() if busy else contextlib.nullcontext():
        outcomes = compare(model, model, trials, "--threads", threads)
        peer = script.tries(model, model, trials, threads)
    plain = threads == 1 and not busy
    yield Figure(
        "called `faster` or `slower`",
        count(outcome["verdict"] in ("faster", "slower") for outcome in outcomes),
        f"the script: {count(finding.differs for finding in peer)}",
        target="≤ 2%",
    )
    yield Figure(
        "called `same`",
        count(outcome["verdict"] == "same" for outcome in outcomes),
        f"the script: {count(not finding.differs for finding in peer)}",
        target="≥ 80%" if plain else "",
    )
    yield Figure(
        "the interval holds 1",
        count(outcome["low"] <= 1 <= outcome["high"] for outcome in outcomes),
        f"the script: {count(finding.holds_one for finding in peer)}",
        target="≥ 90%",
    )
    yield median_run(outcomes, peer, "≤ 10 s" if plain else "")
