"""A model against itself, beside a process that switches on and off."""

from __future__ import annotations

from collections.abc import Iterator

from table import Figure
from trials import against_itself


def run(trials: int | None) -> Iterator[Figure]:
    return against_itself(trials or 100, busy=True)
