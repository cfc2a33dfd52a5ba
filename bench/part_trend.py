"""`trend` on simulated histories of 60 runs with 2% noise, and on long ones for time and memory.

The results hold nothing but their timings, so neither side knows where something changed. The seeds
are not those that the step finder was tuned on.
"""

from __future__ import annotations

import contextlib
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import histories
import models
import numpy as np
import saved
from support import PROGRAM, ROOT, measure
from table import Figure

RUNS = 60
NOISE = 0.02
# Each has the size of its step, and what else it has.
KINDS = {
    "no step": (0, ""),
    "a 2% step": (0.02, ""),
    "a 3% step": (0.03, ""),
    "a 5% step": (0.05, ""),
    "a 10% step": (0.1, ""),
    "5% up and back": (0.05, "return"),
    "5%, with outliers": (0.05, "outliers"),
    "5%, wandering": (0.05, "wander"),
}


def simulate(size: float, more: str, rng: np.random.Generator) -> tuple[list[float], list[int]]:
    logs = rng.normal(0, NOISE, RUNS)
    for i in range(1, RUNS if more == "wander" else 0):
        logs[i] = 0.5 * logs[i - 1] + 0.75**0.5 * logs[i]
    if more == "outliers":
        logs += (rng.random(RUNS) < 0.05) * rng.uniform(0.1, 0.5, RUNS)
    first = int(rng.integers(10, 25 if more == "return" else RUNS - 9))
    last = first + int(rng.integers(8, 25)) if more == "return" else RUNS
    logs[first:last] += np.log1p(size)
    return (1e6 * np.exp(logs)).tolist(), [at for at in (first, last) if size and at < RUNS]


def simulated(folder: Path, trials: int) -> Iterator[Figure]:
    rng = np.random.default_rng(20)
    made = {f"{kind} {i}": simulate(*KINDS[kind], rng) for kind in KINDS for i in range(trials)}
    repeats = [{"slice_rounds": [0], "slice_samples": [1]}]
    plain = {**saved.case(), "repeats": repeats}
    for run in range(RUNS):
        cases = [
            {**plain, "name": name, "group": group, "samples_ns": [[times[run]]]}
            for group, (name, (times, _)) in enumerate(made.items())
        ]
        saved.save(folder / f"{run:02}.json", *cases)
    planted: dict[str, Sequence[int]] = {name: steps for name, (_, steps) in made.items()}
    found = histories.findings(folder, planted)
    (ROOT / "build/bench").mkdir(exist_ok=True)
    (ROOT / "build/bench/trend.raw.json").write_text(json.dumps(found))
    for kind in KINDS:
        yield histories.figure(kind, [found[f"{kind} {i}"] for i in range(trials)], False)
    yield histories.figure("all of those", list(found.values()), True)


def cost(folder: Path) -> tuple[float, float]:
    """Seconds, and megabytes at the peak. The shell's child inherits no peak of ours."""
    script = '"$0" trend "$1" --export-html /dev/null >/dev/null & echo $!; wait $!'
    start = time.monotonic()
    with subprocess.Popen(["sh", "-c", script, PROGRAM, folder], stdout=subprocess.PIPE) as shell:
        assert shell.stdout
        status = Path(f"/proc/{int(shell.stdout.readline())}/status")
        peak = 0
        while shell.poll() is None:
            with contextlib.suppress(OSError, IndexError):
                peak = int(status.read_text().split("VmHWM:")[1].split()[0])
            time.sleep(0.005)
    assert shell.returncode == 0
    return time.monotonic() - start, peak / 1024


def at_scale(folder: Path, count: int) -> Iterator[Figure]:
    """Copies of a real result of 1,000 calls, each with a time and a level of its own."""
    result = measure(models.dense(folder / "a.onnx", 64), "-r", 200, "--repeats", 5)
    samples = np.array(result["cases"][0]["samples_ns"])
    rng = np.random.default_rng(0)
    for i in range(count):
        result["system"]["time"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(3600 * i))
        result["cases"][0]["samples_ns"] = np.rint(samples * rng.lognormal(0, NOISE)).tolist()
        (folder / f"{i * 10 // count}").mkdir(exist_ok=True)
        (folder / f"{i * 10 // count}/{i}.json").write_text(json.dumps(result))
    (tenth, _), (whole, megabytes) = cost(folder / "0"), cost(folder)
    yield Figure(
        f"{count:,} results",
        f"{whole:.1f} s, {megabytes:.0f} MB",
        f"a tenth of them: {tenth:.2f} s",
        f"{whole / tenth:.1f}x",
        "about 10x; < 500 MB",
    )


def run(trials: int | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
        yield from simulated(Path(first), trials or 200)
        yield from at_scale(Path(second), 50 * (trials or 200))
