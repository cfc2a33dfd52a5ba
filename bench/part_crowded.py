"""Known ratios on crowded cores and under a CPU quota. The peer is the ratio of the two medians."""

from __future__ import annotations

import contextlib
import itertools
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import models
from support import measure
from table import Figure, count
from trials import raw_results

LENGTH = 20
RATIOS = (1.1, 1.5, 3)
# The shorter call of each pair; three times the last is 20 ms.
MILLISECONDS = (0.5, 2, 6.7)
SLACK = 1.03
SLEEPER = """
import time
def make():
    def call():
        time.sleep({seconds} / 2)
        end = time.thread_time() + {seconds} / 2
        while time.thread_time() < end:
            pass
    return call
"""


class Pair(NamedTuple):
    words: tuple[object, ...]
    quiet: float


def pair_of(*words: object) -> Pair:
    return Pair(words, measure(*words, "--time", "4s")["comparisons"][0]["ratio"])


def computing(folder: Path, threads: int) -> list[Pair]:
    probe = measure(models.products(folder / "probe.onnx", LENGTH), "--threads", threads)
    rows_per_ms = 96 / probe["cases"][0]["warm_latency_ms"]["p50"]

    def model(ratio: float, ms: float) -> Path:
        path = folder / f"{ratio}-{ms}-{threads}.onnx"
        models.products(path, round(LENGTH * ratio), round(rows_per_ms * ms))
        return path

    return [
        pair_of(model(1, ms), model(ratio, ms), "--threads", threads)
        for ms, ratio in itertools.product(MILLISECONDS, RATIOS)
    ]


def sleeping(folder: Path) -> list[Pair]:
    """Each sleeps for half of its time, and computes for the rest."""

    def target(ms: float) -> str:
        path = folder / f"sleep{round(1000 * ms)}.py"
        path.write_text(SLEEPER.format(seconds=ms / 1000))
        return f"python:{path}:make"

    return [
        pair_of(target(ms), target(ms * ratio), "--python", sys.executable)
        for ms, ratio in itertools.product(MILLISECONDS, RATIOS)
    ]


@contextlib.contextmanager
def busy_cores() -> Iterator[None]:
    spin = ["sh", "-c", "while kill -0 $PPID; do :; done"]
    processes = [subprocess.Popen(spin) for _ in range(2 * len(os.sched_getaffinity(0)))]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


@contextlib.contextmanager
def third_of_a_core() -> Iterator[Callable[[], object]]:
    """What a new process calls to enter a control group with that quota."""
    root = Path("/sys/fs/cgroup")
    first_version = (root / "cpu/cpu.cfs_quota_us").exists()
    group = (root / "cpu" if first_version else root) / f"infermeter-bench-{os.getpid()}"
    group.mkdir()
    try:
        (group / ("cpu.cfs_quota_us" if first_version else "cpu.max")).write_text("33000")
        yield lambda: (group / "cgroup.procs").write_text("0")
    finally:
        group.rmdir()


def tally(
    what: str, pairs: list[Pair], trials: int, raw: list[dict[str, Any]], **options: Any
) -> Iterator[Figure]:
    held, medians_held, widths = [], [], []
    for seed, pair in zip(range(trials), itertools.cycle(pairs)):
        result = measure(*pair.words, "--time", "8s", "--seed", seed, **options)
        raw.append({**result, "quiet_ratio": pair.quiet, "trial": what})
        found = result["comparisons"][0]
        first, second = (case["warm_latency_ms"]["p50"] for case in result["cases"])
        held.append(found["low"] / SLACK <= pair.quiet <= found["high"] * SLACK)
        medians_held.append(1 / SLACK <= second / first / pair.quiet <= SLACK)
        widths.append((found["high"] / found["low"]) ** 0.5 - 1)
        print(f"{pair.quiet:.3f}: {found['low']:.3f} to {found['high']:.3f}", file=sys.stderr)
    peer = f"the two medians: {count(medians_held)}"
    yield Figure(f"{what}: holds the quiet ratio ±3%", count(held), peer, target="≥ 93%")
    target = "≤ 5%" if what == "one thread" else ""
    yield Figure(f"{what}: median half-width", f"{statistics.median(widths):.1%}", "", "", target)


def run(trials: int | None) -> Iterator[Figure]:
    trials = trials or 100
    with tempfile.TemporaryDirectory() as name, raw_results("crowded") as raw:
        folder = Path(name)
        alone, two, asleep = computing(folder, 1), computing(folder, 2), sleeping(folder)
        with busy_cores():
            yield from tally("one thread", alone, trials, raw)
            yield from tally("two threads", two, (trials + 1) // 2, raw)
            yield from tally("half asleep", asleep, (trials + 1) // 2, raw)
        what = "a quota of a third of a core"
        with contextlib.ExitStack() as stack:
            try:
                enter = stack.enter_context(third_of_a_core())
            except OSError as error:
                yield Figure(what, f"could not be set: {error.strerror}", "")
            else:
                yield from tally(what, alone, (trials + 3) // 4, raw, preexec_fn=enter)
