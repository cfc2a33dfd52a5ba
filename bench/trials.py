"""What the parts that judge verdicts share: a model of a given latency, a busy neighbour, a peer."""

from __future__ import annotations

import contextlib
import functools
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import models
import numpy as np
import onnxruntime
import scipy.stats
from support import measure

LAYERS = 20

NEIGHBOUR = """
import os, random, time
parent = os.getppid()
while os.getppid() == parent:
    end = time.monotonic() + random.uniform(0.1, 1)
    while time.monotonic() < end:
        bytes(bytearray(4 << 20))
    time.sleep(random.uniform(0.1, 1))
"""


def height_for(folder: Path, milliseconds: float) -> int:
    """The image height at which LAYERS convolutions take about that long on this machine."""
    probe = models.convolutions(folder / "probe.onnx", LAYERS, 32)
    p50 = measure(probe, "-r", 30)["cases"][0]["warm_latency_ms"]["p50"]
    return max(1, round(32 * milliseconds / float(p50)))


@contextlib.contextmanager
def busy_neighbour() -> Iterator[None]:
    """A process that loads a core and the cache, on and off, for 0.1 to 1 s at a time."""
    process = subprocess.Popen([sys.executable, "-c", NEIGHBOUR])
    try:
        yield
    finally:
        process.kill()
        process.wait()


def compare(first: Path, second: Path, trials: int, *flags: object) -> list[dict[str, Any]]:
    """The comparison from each of that many runs, with the run's wall time as "seconds"."""
    outcomes = []
    for seed in range(trials):
        start = time.monotonic()
        result = measure(first, second, "--seed", seed, *flags)
        outcomes.append({**result["comparisons"][0], "seconds": time.monotonic() - start})
    return outcomes


def script_sees_a_difference(model: Path, threads: int) -> bool:
    """The usual script: 100 calls of one session, then 100 of another, and a rank test."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    timings = []
    for _ in range(2):
        session = onnxruntime.InferenceSession(model, options)
        port = session.get_inputs()[0]
        feed = {port.name: np.random.default_rng(0).standard_normal(port.shape, dtype=np.float32)}
        calls = timeit.repeat(functools.partial(session.run, None, feed), number=1, repeat=105)
        timings.append(calls[5:])
    return bool(scipy.stats.mannwhitneyu(*timings).pvalue < 0.05)


def against_itself(trials: int, threads: int = 1, busy: bool = False) -> None:
    """Prints how a model of 10 ms fares when it is compared with itself."""
    tries = max(1, trials // 5)
    with tempfile.TemporaryDirectory() as name, contextlib.ExitStack() as stack:
        folder = Path(name)
        model = models.convolutions(folder / "model.onnx", LAYERS, height_for(folder, 10))
        if busy:
            stack.enter_context(busy_neighbour())
        outcomes = compare(model, model, trials, "--threads", threads)
        alarms = sum(script_sees_a_difference(model, threads) for _ in range(tries))
    verdicts = [outcome["verdict"] for outcome in outcomes]
    false = verdicts.count("faster") + verdicts.count("slower")
    held = sum(outcome["low"] <= 1 <= outcome["high"] for outcome in outcomes)
    seconds = statistics.median(outcome["seconds"] for outcome in outcomes)
    print(f"false alarms        {false} of {trials}; a sequential Python loop: {alarms} of {tries}")
    print(f"called the same     {verdicts.count('same')} of {trials}")
    print(f"interval holds 1.0  {held} of {trials}")
    print(f"median run          {seconds:.1f} s")
