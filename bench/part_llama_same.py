"""SmolLM2-135M against itself, beside two runs of llama-bench that are compared by their ±.

The answers are short, so that fifty trials end within a quarter of an hour.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

import ggufs
import llama_bench
from scipy.stats import ttest_ind
from support import measure
from table import Figure, count
from trials import raw_results

PROMPT, STEPS = 2, 4
REPETITIONS = 5  # llama-bench's default


def trial(seed: int) -> dict[str, Any]:
    model = ggufs.smollm2("Q8_0")
    flags = ("--prompt-tokens", PROMPT, "--new-tokens", STEPS + 1, "--seed", seed)
    result = measure("generate", model, model, *llama_bench.OUR_FLAGS, *flags)
    peers = [llama_bench.run(model, 1, PROMPT, 0, STEPS, REPETITIONS) for _ in range(2)]
    return {"ours": result["comparisons"][0], "theirs": peers}


def is_false(comparison: dict[str, Any]) -> bool:
    return comparison["verdict"] not in ("same", "inconclusive")


def lie_apart(first: dict[str, Any], second: dict[str, Any]) -> bool:
    gap = math.fabs(first["avg_ts"] - second["avg_ts"])
    return bool(gap > first["stddev_ts"] + second["stddev_ts"])


def differ_by_welch(first: dict[str, Any], second: dict[str, Any]) -> bool:
    return bool(ttest_ind(first["samples_ts"], second["samples_ts"], equal_var=False).pvalue < 0.05)


def run(trials: int | None) -> Iterator[Figure]:
    with raw_results("llama_same") as raw:
        raw += map(trial, range(trials or 50))
    yield Figure(
        "decoding called faster or slower",
        count(is_false(each["ours"]["figures"]["decode_tokens_per_second"]) for each in raw),
        f"llama-bench's ± ranges lie apart: {count(lie_apart(*each['theirs']) for each in raw)}; "
        f"by Welch's test: {count(differ_by_welch(*each['theirs']) for each in raw)}",
        target="≤ 1 in 50",
    )
    yield Figure(
        "whole answers called faster or slower",
        count(is_false(each["ours"]) for each in raw),
        "llama-bench gives no such figure",
        target="≤ 1 in 50",
    )
