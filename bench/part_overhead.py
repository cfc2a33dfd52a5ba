"""What measuring adds: against a bare C loop, and in a comparison against alone."""

from __future__ import annotations

import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import models
from support import ROOT, TOOLS, measure
from trials import LAYERS, height_for


def first_case(*arguments: object) -> Any:
    return measure(*arguments, "--repeats", 1)["cases"][0]


def p50_ms(*arguments: object) -> float:
    return float(first_case(*arguments)["warm_latency_ms"]["p50"])


def against_bare_loop(model: Path, trials: int) -> None:
    library = next((ROOT / ".deps/build/lib").glob("libonnxruntime.*"))
    rows = []
    for _ in range(trials):
        printed = subprocess.check_output([TOOLS / "bare_loop", library, model], text=True)
        bare_ns, bare_bytes = map(float, printed.split())
        case = first_case(model, "--ort-lib", library, "--warmup", "20ms")
        ns = case["warm_latency_ms"]["p50"] * 1e6
        rows.append((ns, bare_ns, ns / bare_ns, case["peak_rss_mb"], bare_bytes / 2**20))
    ns, bare_ns, ratio, mb, bare_mb = map(statistics.median, zip(*rows))
    print(f"one Relu, p50   {ns:.0f} ns; a bare C loop: {bare_ns:.0f} ns; ratio {ratio:.3f}")
    print(f"one Relu, peak  {mb:.1f} MB; a bare C loop: {bare_mb:.1f} MB; {mb - bare_mb:+.1f} MB")


def against_alone(model: Path, threads: int, trials: int) -> None:
    flags = ("--threads", threads, "--warmup", "50ms", "--time", "400ms")
    ratios = [p50_ms(model, model, *flags) / p50_ms(model, *flags) for _ in range(trials)]
    print(f"p50 compared over p50 alone, threads={threads}: {statistics.median(ratios):.3f}")


def run(trials: int | None) -> None:
    """Each figure is the median over pairs of runs made one after the other."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        against_bare_loop(models.unary(folder / "relu.onnx"), trials or 15)
        model = models.convolutions(folder / "model.onnx", LAYERS, height_for(folder, 10))
        for threads in (1, 2):
            against_alone(model, threads, trials or 15)
