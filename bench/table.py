"""The figures that the parts yield, and the one table that holds them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple


class Figure(NamedTuple):
    what: str
    ours: str
    peer: str  # its name and its figure
    ratio: str = ""
    target: str = ""


def count(outcomes: Iterable[object]) -> str:
    """As in "3 of 100"."""
    truths = list(map(bool, outcomes))
    return f"{sum(truths):,} of {len(truths):,}"


def row(*cells: str) -> str:
    return "| " + " | ".join(cells) + " |"


def table(parts: dict[str, list[Figure]]) -> str:
    lines = [row("Part", "Figure", "infermeter", "Peer", "Ratio", "Target"), "|---" * 6 + "|"]
    for name, figures in parts.items():
        lines += [row("" if i else f"`{name}`", *figure) for i, figure in enumerate(figures)]
    return "\n".join(lines)
