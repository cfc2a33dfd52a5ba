"""What the parts on `trend` share: the steps that we and apache-otava find, and their tally."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from otava.analysis import compute_change_points
from support import measure
from table import Figure

# A step is located if it is placed within so many runs. Any other is a false alarm.
SLACK = 2


class Findings(NamedTuple):
    planted: Sequence[int]
    ours: list[dict[str, Any]]
    theirs: list[int]


def findings(folder: Path, planted: dict[str, Sequence[int]]) -> dict[str, Findings]:
    """For each case's p50. The peer gets the same values, and has its default settings."""
    trend = measure("trend", folder)
    found = {}
    for index, series in enumerate(trend["series"]):
        if series["figure"] == "p50":
            assert series["runs_per_value"] == 1
            found[series["case"]] = Findings(
                planted[series["case"]],
                [step for step in trend["steps"] if step["series"] == index],
                [int(point.index) for point in compute_change_points(series["values"])[0]],
            )
    assert found.keys() == planted.keys()
    return found


def tally(planted: Sequence[int], places: list[int]) -> tuple[int, int]:
    located = sum(any(abs(place - step) <= SLACK for place in places) for step in planted)
    return located, len(places) - located


def figure(what: str, series: list[Findings], is_total: bool) -> Figure:
    ours = [tally(s.planted, [step["index"] for step in s.ours]) for s in series]
    theirs = [tally(s.planted, s.theirs) for s in series]
    planted = sum(len(s.planted) for s in series)
    cells = [
        f"{sum(t[0] for t in side)} of {planted}; {sum(t[1] for t in side)}"
        for side in (ours, theirs)
    ]
    return Figure(
        f"{what}: steps located; false alarms",
        cells[0],
        f"apache-otava: {cells[1]}",
        target="as many; no more" if is_total else "",
    )
