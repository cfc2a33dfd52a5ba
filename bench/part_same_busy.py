"""A model against itself, beside a process that switches on and off."""

from __future__ import annotations

from trials import against_itself


def run(trials: int | None) -> None:
    against_itself(trials or 100, busy=True)
