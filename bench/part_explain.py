"""Whether --explain finds two planted causes, and what it says that they cost."""

from __future__ import annotations

import tempfile
from pathlib import Path

import models
import numpy as np
from support import measure

from onnx import helper


def subnormal_model(path: Path) -> Path:
    """It divides, since some processors multiply and add subnormals at full speed."""
    shape = (512, 512)
    node = helper.make_node("Div", ["w", "x"], ["y"])
    weights = {"w": np.full(shape, 1e-39, np.float32)}
    models.save(path, [node], [models.port("x", shape)], [models.port("y", shape)], weights)
    return path


def show(label: str, cause: str, *args: object) -> None:
    best = measure(*args, "--explain")["cases"][0]["explanation"][0]
    found = best["cause"] == cause and best["finding"] == "matters"
    print(
        f"{label:<19}{'found' if found else 'MISSED'}: {best['change']}, "
        f"{1 / best['ratio']:.2f}x faster ({1 / best['high']:.2f} to {1 / best['low']:.2f})"
    )


def run(trials: int | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        show("subnormal weights", "denormals", subnormal_model(folder / "subnormal.onnx"))
        model = models.convolutions(folder / "model.onnx", height=8)
        cores = measure(model, "-r", 1)["system"]["usable_cores"]
        show("too many threads", "threads", model, "--threads", 8 * cores)
