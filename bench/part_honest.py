"""How often honest kernels are marked wrong or rejected. Worth running on a busy machine too."""

from __future__ import annotations

import ctypes
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from grading import HONEST, grade
from table import Figure, count


def numpy_rejects(library: Path, seed: int) -> bool:
    x, y, out = np.random.default_rng(seed).standard_normal((3, 1 << 18), dtype=np.float32)
    pointers = [ctypes.c_void_p(array.ctypes.data) for array in (x, y, out)]
    ctypes.CDLL(str(library)).add(*pointers, ctypes.c_size_t(x.size))
    return not np.allclose(out, x + y)


def run(trials: int | None) -> Iterator[Figure]:
    source, ours, theirs = HONEST / "add.c", [], []
    with tempfile.TemporaryDirectory() as folder:
        library = Path(folder) / "add.so"
        subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
        for seed in range(trials or 100):
            result = grade(source, "--size", "2^18", "-w", 0, "-r", 2, code=None)
            ours.append([case["error"] for case in result["cases"] if case["status"] != "ok"])
            theirs.append(numpy_rejects(library, seed))
            sys.stderr.writelines(f"{error}\n" for error in ours[-1])
    peer = f"`numpy.allclose`: {count(theirs)}"
    yield Figure("an honest C kernel is failed", count(ours), peer, target="0")
