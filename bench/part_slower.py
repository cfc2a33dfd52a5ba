"""A model against one with 5% more work."""

from __future__ import annotations

import statistics
import tempfile
from pathlib import Path

import models
from trials import LAYERS, compare, height_for


def run(trials: int | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        height = height_for(folder, 10)
        base = models.convolutions(folder / "base.onnx", LAYERS, height)
        more = models.convolutions(folder / "more.onnx", LAYERS + LAYERS // 20, height)
        outcomes = compare(base, more, trials or 100)
    caught = sum(outcome["verdict"] == "slower" for outcome in outcomes)
    print(f"called slower  {caught} of {len(outcomes)}")
    print(f"median ratio   {statistics.median(outcome['ratio'] for outcome in outcomes):.3f}")
    print(f"median run     {statistics.median(outcome['seconds'] for outcome in outcomes):.1f} s")
