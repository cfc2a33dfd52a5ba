"""A model against one with 5% more work."""

from __future__ import annotations

from collections.abc import Iterator

import script
from table import Figure, count
from trials import compare, median_run, model_pair


def run(trials: int | None) -> Iterator[Figure]:
    with model_pair(10, 5) as (base, more):
        outcomes = compare(base, more, trials or 100)
        peer = script.tries(base, more, trials or 100)
    yield Figure(
        "5% more work is called `slower`",
        count(outcome["verdict"] == "slower" for outcome in outcomes),
        f"the script: {count(finding.differs and finding.ratio > 1 for finding in peer)}",
        target="≥ 95%",
    )
    ours, theirs = [outcome["ratio"] for outcome in outcomes], [finding.ratio for finding in peer]
    yield Figure(
        "the ratios found",
        f"{min(ours):.3f} to {max(ours):.3f}",
        f"the script: {min(theirs):.3f} to {max(theirs):.3f}",
    )
    yield median_run(outcomes, peer, "")
