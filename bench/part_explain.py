"""Whether --explain finds two planted causes, and what it says that they cost."""

from __future__ import annotations

import statistics
import tempfile
from collections.abc import Iterator
from pathlib import Path

import models
import numpy as np
import script
from onnx import helper
from support import measure
from table import Figure


def dividing_model(path: Path, weight: float) -> Path:
    """It divides, since some processors multiply and add subnormals at full speed."""
    shape = (512, 512)
    node = helper.make_node("Div", ["w", "x"], ["y"])
    weights = {"w": np.full(shape, weight, np.float32)}
    models.save(path, [node], [models.port("x", shape)], [models.port("y", shape)], weights)
    return path


def explained(label: str, cause: str, gain: float, *args: object) -> Figure:
    best = measure(*args, "--explain")["cases"][0]["explanation"][0]
    found = best["cause"] == cause and best["finding"] == "matters"
    return Figure(
        f"`--explain` on {label}",
        f"{'found' if found else 'MISSED'}; costs {1 / best['ratio']:.1f}×",
        f"the script, told the cause: {gain:.1f}×",
        target="found",
    )


def run(trials: int | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        normal, subnormal = (dividing_model(folder / f"{w}.onnx", w) for w in (1.0, 1e-39))
        gain = script.compare(normal, subnormal).ratio
        yield explained("subnormal weights", "denormals", gain, subnormal)

        model = models.convolutions(folder / "model.onnx", height=8)
        cores = measure(model, "-r", 1)["system"]["usable_cores"]
        right, many = (statistics.median(script.call_times(model, n)) for n in (cores, 8 * cores))
        yield explained("too many threads", "threads", many / right, model, "--threads", 8 * cores)
