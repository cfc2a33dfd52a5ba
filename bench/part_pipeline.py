"""What a wire between two ONNX stages adds to a call, against one copy of the tensor on it."""

import statistics
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import stages
from onnx import TensorProto, helper
from support import measure
from table import Figure

SIZES = {"32 B": 8, "64 MB": 1 << 24}


def write_pipeline(folder: Path, floats: int) -> Path:
    """Neither stage touches the elements, so only a copy could make the size matter."""
    ports = [stages.port("x", ["n"])]
    shape = stages.port("shape", [1], TensorProto.INT64)
    stages.save(
        folder / "m.onnx", [helper.make_node("Shape", ["x"], ["shape"])], ports, [*ports, shape]
    )
    first = {"name": "a", "model": "m.onnx", "dims": {"n": floats}}
    second = {"name": "b", "model": "m.onnx", "inputs": {"x": "a.x"}}
    return Path(stages.manifest(folder, [first, second]))


def run(trials: int | None) -> Iterator[Figure]:
    for size, floats in SIZES.items():
        with tempfile.TemporaryDirectory() as folder:
            path = write_pipeline(Path(folder), floats)
            flags = ("-w", 2000, "-r", 10000, "--repeats", trials or 10)
            gap = measure("pipeline", path, *flags)["cases"][-1]["gap"]
        source, target = np.ones(floats, np.float32), np.ones(floats, np.float32)
        times = timeit.repeat(
            "target[:] = source", number=1, repeat=21, globals={"source": source, "target": target}
        )
        copy_us, added_us = 1e6 * statistics.median(times), 1e3 * gap["ms"]
        yield Figure(
            f"a wire of {size} between two ONNX stages",
            f"{added_us:.2f} µs",
            f"one NumPy copy: {copy_us:,.2f} µs",
            target="< 2 µs",
        )
