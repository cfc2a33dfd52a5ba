"""`generate` against llama-bench, on the same build of llama.cpp and SmolLM2-135M as Q8_0.

Our steps follow the prompt, so llama-bench's start that much deeper. Both rates are of mean times.
"""

from __future__ import annotations

import statistics
from collections.abc import Iterator
from typing import Any

import ggufs
import llama_bench
from support import measure
from table import Figure
from trials import raw_results

PROMPT, STEPS, ANSWERS = 32, 16, 3
PHASES = ("prefill", "decode")


def ours(threads: int, depth: int) -> dict[str, float]:
    sizes = ("--depth", depth, "--prompt-tokens", PROMPT, "--new-tokens", STEPS + 1)
    counts = ("--threads", threads, "--iterations", ANSWERS, "--repeats", 1)
    result = measure("generate", ggufs.smollm2("Q8_0"), *llama_bench.OUR_FLAGS, *sizes, *counts)
    figures = result["cases"][0]["figures"]
    return {phase: figures[f"{phase}_tokens_per_second"]["value"] for phase in PHASES}


def theirs(threads: int, depth: int) -> dict[str, float]:
    model = ggufs.smollm2("Q8_0")
    prefill = llama_bench.run(model, threads, depth, PROMPT, 0, ANSWERS)
    decode = llama_bench.run(model, threads, depth + PROMPT, 0, STEPS, ANSWERS)
    return {"prefill": PROMPT * 1e9 / prefill["avg_ns"], "decode": STEPS * 1e9 / decode["avg_ns"]}


def pair(threads: int, depth: int, trial: int) -> dict[str, Any]:
    """The two take turns to go first."""
    sides = (theirs, ours) if trial % 2 else (ours, theirs)
    return {"threads": threads, "depth": depth} | {s.__name__: s(threads, depth) for s in sides}


def run(trials: int | None) -> Iterator[Figure]:
    """Each figure is the median over pairs of runs made one after the other."""
    with raw_results("llama") as raw:
        for threads, depth in ((1, 0), (2, 0), (1, 1024), (2, 1024)):
            pairs = [pair(threads, depth, trial) for trial in range(trials or 9)]
            raw += pairs
            for phase in PHASES:
                rates = [(each["ours"][phase], each["theirs"][phase]) for each in pairs]
                yield Figure(
                    f"{phase}, `--threads {threads} --depth {depth}`",
                    f"{statistics.median(a for a, _ in rates):.1f} tokens/s",
                    f"llama-bench: {statistics.median(b for _, b in rates):.1f}",
                    f"{statistics.median(a / b for a, b in rates):.3f}",
                    "±3%",
                )
