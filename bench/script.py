"""The peer of the verdicts, the usual script: 100 calls of one session, then 100 of another."""

from __future__ import annotations

import functools
import statistics
import time
import timeit
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
import scipy.stats


class Finding(NamedTuple):
    ratio: float  # of the medians, the second over the first
    differs: bool  # by a rank test at 5%
    holds_one: bool  # Welch's 95% interval of the ratio does
    seconds: float


def call_times(model: Path, threads: int = 1) -> list[float]:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(model, options)
    port = session.get_inputs()[0]
    feed = {port.name: np.random.default_rng(0).standard_normal(port.shape, dtype=np.float32)}
    return timeit.repeat(functools.partial(session.run, None, feed), number=1, repeat=105)[5:]


def compare(first: Path, second: Path, threads: int = 1) -> Finding:
    start = time.monotonic()
    before, after = call_times(first, threads), call_times(second, threads)
    return Finding(
        statistics.median(after) / statistics.median(before),
        bool(scipy.stats.mannwhitneyu(before, after).pvalue < 0.05),
        bool(scipy.stats.ttest_ind(np.log(before), np.log(after), equal_var=False).pvalue >= 0.05),
        time.monotonic() - start,
    )


def tries(first: Path, second: Path, trials: int, threads: int = 1) -> list[Finding]:
    """One for every five of our trials."""
    return [compare(first, second, threads) for _ in range(max(1, trials // 5))]
