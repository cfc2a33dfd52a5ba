"""A 5% gate on an unchanged model of 2 ms, and on one with 10% more work."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import script
from support import infermeter
from table import Figure, count
from trials import model_pair


def tally(what: str, base: Path, candidate: Path, right_code: int, trials: int) -> Figure:
    gate = (base, candidate, "--fail-if-slower", "5%")
    codes = [infermeter(*gate, "--seed", seed, code=None).returncode for seed in range(trials)]
    stops = [finding.ratio > 1.05 for finding in script.tries(base, candidate, trials)]
    return Figure(
        what,
        count(code == right_code for code in codes) + f"; {codes.count(4)} undecided",
        f"the script's medians: {count(stop == bool(right_code) for stop in stops)}",
        target="≥ 98%",
    )


def run(trials: int | None) -> Iterator[Figure]:
    with model_pair(2, 10) as (base, more):
        yield tally("a 5% gate passes an unchanged model", base, base, 0, trials or 100)
        yield tally("a 5% gate stops 10% more work", base, more, 3, trials or 100)
