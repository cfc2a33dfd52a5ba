"""What measuring adds: against a bare C loop, and in a comparison against alone."""

from __future__ import annotations

import statistics
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import models
from support import ROOT, TOOLS, measure
from table import Figure
from trials import model_pair


def first_case(*arguments: object) -> Any:
    return measure(*arguments, "--repeats", 1)["cases"][0]


def p50_ms(*arguments: object) -> float:
    return float(first_case(*arguments)["warm_latency_ms"]["p50"])


def against_bare_loop(model: Path, trials: int) -> Iterator[Figure]:
    library = next((ROOT / ".deps/onnxruntime").glob("libonnxruntime.*"))
    rows = []
    for _ in range(trials):
        printed = subprocess.check_output([TOOLS / "bare_loop", library, model], text=True)
        bare_ns, bare_bytes = map(float, printed.split())
        case = first_case(model, "--ort-lib", library, "--warmup", "20ms")
        ns = case["warm_latency_ms"]["p50"] * 1e6
        rows.append((ns, bare_ns, ns / bare_ns, case["peak_rss_mb"], bare_bytes / 2**20))
    ns, bare_ns, ratio, mb, bare_mb = map(statistics.median, zip(*rows))
    peer = "a bare C loop"
    yield Figure(
        "one Relu, p50", f"{ns:.0f} ns", f"{peer}: {bare_ns:.0f} ns", f"{ratio:.3f}", "±10%"
    )
    yield Figure(
        "one Relu, peak",
        f"{mb:.1f} MB",
        f"{peer}: {bare_mb:.1f} MB",
        f"{mb / bare_mb:.3f}",
        "±4 MB",
    )


def against_alone(model: Path, threads: int, trials: int) -> Figure:
    flags = ("--threads", threads, "--warmup", "50ms", "--time", "400ms")
    pairs = [(p50_ms(model, model, *flags), p50_ms(model, *flags)) for _ in range(trials)]
    compared, alone = map(statistics.median, zip(*pairs))
    return Figure(
        f"p50 in a comparison, `--threads {threads}`",
        f"{compared:.2f} ms",
        f"alone: {alone:.2f} ms",
        f"{statistics.median(a / b for a, b in pairs):.3f}",
        "±5%",
    )


def run(trials: int | None) -> Iterator[Figure]:
    """Each figure is the median over pairs of runs made one after the other."""
    with model_pair(10) as (model, _):
        yield from against_bare_loop(models.unary(model.with_name("relu.onnx")), trials or 15)
        for threads in (1, 2):
            yield against_alone(model, threads, trials or 15)
