"""A model against itself, with two threads."""

from __future__ import annotations

from trials import against_itself


def run(trials: int | None) -> None:
    against_itself(trials or 100, threads=2)
