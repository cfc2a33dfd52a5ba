"""The figures in a result are what NumPy and SciPy make of its raw samples."""

import models
import numpy as np
import pytest
import scipy.optimize
import scipy.stats
from support import measure


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return models.dense(tmp_path_factory.mktemp("statistics") / "dense.onnx")


@pytest.mark.parametrize("count", [1, 50, 99, 100, 199])
def test_percentiles_are_numpys(model, count):
    (case,) = measure(model, "-w", 2, "-r", count)["cases"]
    samples = np.concatenate(case["samples_ns"]) / 1e6
    assert len(samples) == count
    expected = {f"p{q}": np.percentile(samples, q) for q in (50, 90, 95, 99)}
    expected |= {"mean": samples.mean(), "min": samples.min(), "max": samples.max()}
    assert case["warm_latency_ms"] == pytest.approx(expected, rel=1e-12)
    assert ("p99" in case["weak_percentiles"]) == (count < 100)
    assert case["examples_per_second"] == pytest.approx(1000 / samples.mean())


def log_slice_medians(case, index):
    repeat = case["repeats"][index]
    own = np.array(case["samples_ns"][index], float)
    for sample, ns in repeat["waits"]:
        own[sample] -= ns
    slices = np.split(own, np.cumsum(repeat["slice_samples"])[:-1])
    return np.log([np.median(samples) for samples in slices])


def pooled(repeats):
    """The centre of all rounds by SciPy's soft L1 loss, and each repeat's jackknife value."""
    rounds = np.concatenate(repeats)
    middle = np.median(rounds)
    scale = max(
        0.5 * np.median(abs(rounds - middle)),
        1.5 * np.median([abs(np.median(repeat) - middle) for repeat in repeats]),
    )
    fit = scipy.optimize.least_squares(
        lambda centre: (rounds - centre) / scale, middle, loss="soft_l1", ftol=1e-14
    )
    distances = [(repeat - fit.x[0]) / scale for repeat in repeats]
    pulls = np.array([sum(d / np.hypot(1, d)) for d in distances])
    stiffness = np.array([sum(np.hypot(1, d) ** -3) for d in distances])
    others = np.maximum(sum(stiffness) - stiffness, sum(stiffness) / 4)
    shifts = (len(repeats) - 1) * scale * pulls / others
    return fit.x[0] + shifts - shifts.mean()


@pytest.mark.parametrize(
    ("flags", "level"),
    [(("-r", 40), 0.95), (("-r", 8, "--repeats", 2), 0.95), (("--time", "1s"), 0.98)],
)
def test_intervals_are_scipys(model, flags, level):
    result = measure(model, model, "-w", 2, *flags)
    reference, case = result["cases"]
    ratios = pooled(
        [
            log_slice_medians(case, i) - log_slice_medians(reference, i)
            for i in range(len(case["repeats"]))
        ]
    )
    assert result["groups"][0]["t_level"] == level
    low, high = scipy.stats.ttest_1samp(ratios, 0).confidence_interval(level)
    (comparison,) = result["comparisons"]
    found = [comparison[key] for key in ("ratio", "low", "high")]
    assert found == pytest.approx(np.exp([np.mean(ratios), low, high]), rel=1e-4)
