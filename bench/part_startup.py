"""How long the program takes to start, against an interpreter that does nothing."""

from __future__ import annotations

import statistics
import subprocess
import sys
from collections.abc import Iterator

from support import PROGRAM, TOOLS
from table import Figure


def milliseconds(*command: object) -> float:
    timer = [str(word) for word in (TOOLS / "time_inputs", "--", *command)]
    return 1e3 * float(subprocess.run(timer, capture_output=True, check=True).stderr.split()[0])


def run(trials: int | None) -> Iterator[Figure]:
    pairs = [
        (milliseconds(PROGRAM, "--version"), milliseconds(sys.executable, "-c", "pass"))
        for _ in range(trials or 100)
    ]
    ours, theirs = map(statistics.median, zip(*pairs))
    peer = f"`python -c pass`: {theirs:.1f} ms"
    yield Figure("`--version`", f"{ours:.1f} ms", peer, f"{ours / theirs:.2f}", "< 20 ms")
