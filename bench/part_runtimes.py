"""OpenVINO and LiteRT, against their makers' own tools at the same settings."""

from __future__ import annotations

import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import models
from support import BUILD, DATA, measure
from table import Figure

HAND = DATA / "mediapipe/modules/hand_landmark/hand_landmark_full.tflite"
WARMUP, CALLS = 10, 100


def printed_median(module: str, pattern: str, *arguments: object) -> float:
    command = [sys.executable, "-c", f"from {module} import main; main()", *map(str, arguments)]
    env = {**os.environ, "OPENVINO_TELEMETRY_OPTOUT": "1"}
    done = subprocess.run(command, capture_output=True, text=True, check=True, env=env)
    return float(re.findall(pattern + r" *([\d.]+) ms", done.stdout)[0])


def benchmark_app(model: Path, threads: int) -> float:
    """Left alone, it would time the throughput of several requests, on pinned threads."""
    flags = ("-hint", "none", "-api", "sync", "-nstreams", 1, "-nthreads", threads, "-pin", "NO")
    counts = ("-infer_precision", "f32", "-niter", WARMUP + CALLS)
    return printed_median("openvino.tools.benchmark.main", "Median:", "-m", model, *flags, *counts)


def litert_benchmark(model: Path, threads: int) -> float:
    flags = ("--num_threads", threads, "--warmup_runs", WARMUP, "--num_runs", CALLS)
    tool = "ai_edge_litert.tools.benchmark_litert_model"
    return printed_median(tool, r"\(median\):", "--model", model, *flags)


PEERS = {"openvino": benchmark_app, "litert": litert_benchmark}
NAMES = {"openvino": "`benchmark_app`", "litert": "`litert-benchmark`"}


def our_median(model: Path, runtime: str, threads: int) -> float:
    flags = ("--runtime", runtime, "--threads", threads, "--python", sys.executable)
    case = measure(model, *flags, "-w", WARMUP, "-r", CALLS, "--repeats", 1)["cases"][0]
    return float(case["warm_latency_ms"]["p50"])


def pair(model: Path, runtime: str, threads: int, ours_first: bool) -> tuple[float, float]:
    if ours_first:
        return our_median(model, runtime, threads), PEERS[runtime](model, threads)
    theirs = PEERS[runtime](model, threads)
    return our_median(model, runtime, threads), theirs


def run(trials: int | None) -> Iterator[Figure]:
    """A trial is one fresh process for each side, and the sides take turns to go first."""
    raw = {}
    with tempfile.TemporaryDirectory() as name:
        convolutions = models.convolutions(Path(name) / "convolutions.onnx", layers=10)
        for model, runtime, threads in [
            (convolutions, "openvino", 1),
            (HAND, "openvino", 2),
            (HAND, "litert", 1),
            (HAND, "litert", 2),
        ]:
            what = f"{model.name} on {runtime}, `--threads {threads}`, p50"
            raw[what] = [pair(model, runtime, threads, i % 2 == 0) for i in range(trials or 15)]
            ours, theirs = map(statistics.median, zip(*raw[what]))
            ratio = statistics.median(a / b for a, b in raw[what])
            peer = f"{NAMES[runtime]}: {theirs:.2f} ms"
            yield Figure(what, f"{ours:.2f} ms", peer, f"{ratio:.3f}", "±5%")
    (BUILD / "bench").mkdir(exist_ok=True)
    (BUILD / "bench/runtimes_raw.json").write_text(json.dumps(raw))
