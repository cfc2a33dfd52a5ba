"""What the queue adds to one Relu, against LoadGen with a system that answers at once."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mlperf_loadgen as loadgen
import models
from serving import loadgen_step
from support import measure
from table import Figure
from trials import raw_results

SLOW_RATE = 200
FAST_RATE = 50_000


class Echo:
    def issue(self, samples: list[Any]) -> None:
        loadgen.QuerySamplesComplete([loadgen.QuerySampleResponse(s.id, 0, 0) for s in samples])


def run(trials: int | None) -> Iterator[Figure]:
    """A trial is a second at each rate. At the slow one, the instance sleeps between requests."""
    seconds = trials or 5
    with tempfile.TemporaryDirectory() as folder, raw_results("dispatch") as raw:
        model = models.unary(Path(folder, "relu.onnx"))
        flags = ("--instances", 1, "--threads", 1, "--time", f"{seconds}s")
        raw.append(
            measure("capacity", model, *flags, "--rate", f"{SLOW_RATE},{FAST_RATE}", code=None)
        )
    for case in raw[0]["cases"]:
        rate = case["params"]["rate"]
        if case["status"] != "ok":
            yield Figure(f"one Relu at {rate:,}/s", case["error"], "")
            continue
        step = loadgen_step(Echo(), rate, seconds)
        added_us = 1e3 * case["dispatch_ms"]["p50"]
        yield Figure(
            f"from due to start at {rate:,}/s, p50",
            f"{added_us:.2f} µs",
            f"LoadGen, with no model: {1e3 * step.p50_ms:.1f} µs",
            f"{added_us / (1e3 * step.p50_ms):.3f}",
            "< 20 µs",
        )
        served, p99 = (case["figures"][key]["value"] for key in ("served_per_second", "p99"))
        if rate == FAST_RATE:
            yield Figure(
                f"served at {rate:,}/s, and p99",
                f"{served:,.0f}/s, {1e3 * p99:.0f} µs",
                f"LoadGen's p99: {1e3 * step.p99_ms:.0f} µs",
                target="keeps up",
            )
