"""How soon a verdict comes, in turn with release 0.1.0, which it builds from the git history."""

from __future__ import annotations

import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import models
from support import BUILD, PROGRAM, ROOT
from table import Figure, count
from trials import raw_results

RELEASE = "3dfe62b"


def released() -> Path:
    folder = Path(BUILD, RELEASE)
    if not (folder / "build/infermeter").exists():
        folder.mkdir(exist_ok=True)
        source = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE])
        subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
        subprocess.run(["make", "-C", folder], stdout=sys.stderr, check=True)
    return folder / "build/infermeter"


def in_turn(trials: int, *words: object) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Our results and the release's, each with its wall time. Both load the release's runtime."""
    results: dict[Path, list[dict[str, Any]]] = {PROGRAM: [], released(): []}
    library = next((BUILD / RELEASE / ".deps/build/lib").glob("libonnxruntime.*"))
    for seed in range(trials):
        for program in list(results)[:: 1 if seed % 2 else -1]:
            command = [program, *words, "--ort-lib", library, "--seed", seed, "--export-json", "-"]
            start = time.monotonic()
            output = subprocess.check_output(list(map(str, command)))
            result = {**json.loads(output), "seconds": time.monotonic() - start}
            results[program].append(result)
            found = result["comparisons"][0]
            print(program, found["low"], found["high"], result["seconds"], file=sys.stderr)
    ours, theirs = results.values()
    return ours, theirs


def seconds(results: list[dict[str, Any]]) -> float:
    """A run that its budget ended counts as the time that it would have needed."""

    def needed(result: dict[str, Any]) -> float:
        found = result["comparisons"][0]
        return float(result["seconds"] * max(1, 100 * (found["high"] / found["ratio"] - 1)) ** 2)

    return statistics.median(map(needed, results))


def slower(results: list[dict[str, Any]]) -> str:
    return count(result["comparisons"][0]["verdict"] == "slower" for result in results)


def run(trials: int | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name, raw_results("sooner") as raw:
        model = models.LIGHT_MODELS / "light_squeezenet.onnx"
        ours, theirs = in_turn(((trials or 100) + 3) // 4, model, model)
        raw += ours + theirs
        yield Figure(
            "SqueezeNet against itself, median time to ±1%",
            f"{seconds(ours):.1f} s",
            f"0.1.0: {seconds(theirs):.1f} s",
            f"{seconds(ours) / seconds(theirs):.2f}",
            "≤ 0.6",
        )
        pair = [models.products(Path(name) / f"{n}.onnx", n) for n in (100, 101)]
        ours, theirs = in_turn(trials or 100, *pair, "--threshold", "0.5%", "--time", "5s")
        raw += ours + theirs
        yield Figure(
            "1% more work is called `slower` in 5 s",
            slower(ours),
            f"0.1.0: {slower(theirs)}",
            target="≥ 90%",
        )
