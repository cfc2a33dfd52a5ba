"""What a large job costs the supervisor alone, with all four exports, against a quarter of it."""

from __future__ import annotations

import json
import os
import re
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import models
from support import PROGRAM
from table import Figure

EXPORTS = [f"--export-{kind}=out.{kind}" for kind in ("json", "csv", "markdown", "html")]


def cost(model: Path, cases: int, samples: int) -> tuple[float, float]:
    """CPU seconds and peak MB. They come from /proc, since getrusage would add the workers'."""
    flags = [f"--batch-size=1-{cases}", f"--iterations={samples}", "--warmup=1", *EXPORTS]
    run = subprocess.Popen([PROGRAM, model, *flags], cwd=model.parent, stdout=subprocess.DEVNULL)
    own, peak_kb = Path(f"/proc/{run.pid}"), 0
    while not os.waitid(os.P_PID, run.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        peak_kb = max(
            [peak_kb, *map(int, re.findall(r"VmHWM:\s*(\d+)", (own / "status").read_text()))]
        )
        time.sleep(0.002)
    seconds = int((own / "schedstat").read_text().split()[0]) / 1e9
    assert run.wait() == 0
    measured = json.loads(model.with_name("out.json").read_text())["cases"]
    assert [sum(map(len, c["samples_ns"])) for c in measured] == [samples] * cases
    return seconds, peak_kb / 1024


def growth(
    what: str, model: Path, whole: tuple[int, int], quarter: tuple[int, int], trials: int
) -> Figure:
    rounds = [(*cost(model, *whole), *cost(model, *quarter)) for _ in range(trials)]
    seconds, mb, fewer_seconds, fewer_mb = map(statistics.median, zip(*rounds))
    return Figure(
        f"the supervisor's CPU time and peak for {what}",
        f"{seconds:.2f} s, {mb:.0f} MB",
        f"a quarter of that: {fewer_seconds:.2f} s, {fewer_mb:.0f} MB",
        f"{seconds / fewer_seconds:.1f}, {mb / fewer_mb:.1f}",
        "about 4, or less",
    )


def run(trials: int | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        model = models.unary(Path(folder) / "relu.onnx", shape=("batch", 16))
        yield growth("200 cases", model, (200, 100), (50, 100), trials or 3)
        yield growth("a million samples", model, (1, 10**6), (1, 250_000), trials or 3)
