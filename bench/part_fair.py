"""Each baseline of vector add, submitted as a kernel, against itself. The results are kept."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from grading import HONEST, case, grade, write
from support import BUILD, ROOT
from table import Figure

POWERS = (12, 16, 20, 24)
PLAIN_C = """#include <stddef.h>
void add(const float *x, const float *y, float *out, size_t n)
{
    for (size_t i = 0; i < n; i++) out[i] = x[i] + y[i];
}
"""
TUNED_C = """#include "engine/add/add.h"
#include <stdlib.h>
static size_t threads;
static im_simd tier;
__attribute__((constructor)) static void start(void)
{
    threads = atoi(getenv("OMP_NUM_THREADS"));
    tier = im_simd_best();
}
void add(const float *x, const float *y, float *out, size_t n)
{
    im_add_tuned(x, y, out, n, threads, tier);
}
"""


def submissions(folder: Path) -> dict[str, dict[str, Path]]:
    (folder / "naive.c").write_text(PLAIN_C)
    (folder / "tuned.c").write_text(TUNED_C)
    sources = [folder / "tuned.c", BUILD / "libinfermeter_core.a"]
    command = ["cc", "-O2", "-shared", "-fPIC", "-pthread", f"-I{ROOT / 'src'}", *sources]
    subprocess.run([*map(str, command), "-o", str(folder / "library.so")], check=True)
    return {
        "C": {"naive": folder / "naive.c", "library": folder / "library.so"},
        "Python": {
            "naive": write(folder, "naive.py", "def add(x, y):\n    return x + y\n"),
            "library": HONEST / "add_torch.py",
        },
    }


def run(trials: int | None) -> Iterator[Figure]:
    """A trial is one fresh process for each kernel at each size."""
    sizes = ",".join(f"2^{power}" for power in POWERS)
    counts = ("--repeats", trials or 8, "-r", 25)
    (BUILD / "bench").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as name:
        for language, paths in submissions(Path(name)).items():
            result = grade(*paths.values(), "--size", sizes, "--device", "cpu", *counts)
            (BUILD / "bench" / f"fair-{language}-result.json").write_text(json.dumps(result))
            for role, path in paths.items():
                ratios = [
                    case(result, f"{role} size={1 << power}")["warm_latency_ms"]["p50"]
                    / case(result, f"{path.name} size={1 << power}")["warm_latency_ms"]["p50"]
                    for power in POWERS
                ]
                yield Figure(
                    f"{language}, {role} submitted, at 2^12, 2^16, 2^20 and 2^24",
                    ", ".join(f"{ratio:.3f}" for ratio in ratios),
                    "the baseline itself: 1",
                    target="0.95 to 1.05",
                )
