"""What the quality pass costs beside its calls, and how it and the workers' memory grow with rows.

The pass is what a run takes beyond the same run with --quality none. Its calls would take the mean
time of a timed call each. The encoder is small, which leaves the pass's own work the least room.
"""

from __future__ import annotations

import math
import random
import statistics
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import graphs
import props
from support import measure
from table import Figure

BATCH = 32
MINILM_ROWS, FEW, MANY = 320, 10_000, 100_000
ENCODER = """g (int64[b, t] input_ids, int64[b, t] attention_mask) => (float[b, t, 384] hidden) {
    x = Gather(words, input_ids)
    wide = MatMul(x, up)
    active = Relu(wide)
    hidden = MatMul(active, down)
}"""


class Cost(NamedTuple):
    pass_seconds: float
    call_seconds: float
    peak_mb: float


def timed(*words: object) -> tuple[float, dict[str, Any]]:
    start = time.monotonic()
    result = measure(*words, "--repeats", 1)
    return time.monotonic() - start, result


def cost(models: list[Path], text: Path, rows: int, batch: int, trials: int) -> Cost:
    words = (*models, "--tokenizer", text.with_name("tokenizer.json"), "--text", text)
    costs = []
    for _ in range(trials):
        without, plain = timed(*words, "--batch-size", batch, "--time", "1s", "--quality", "none")
        whole, scored = timed(*words, "--batch-size", batch, "--time", "1s")
        assert scored["cases"][1]["quality"]["rows"] == rows
        # The timed phases are taken out, since the two runs need not make as many calls.
        timing = [result["groups"][0]["elapsed_ns"] / 1e9 for result in (plain, scored)]
        means = [case["warm_latency_ms"]["mean"] for r in (plain, scored) for case in r["cases"]]
        costs.append(
            Cost(
                whole - timing[1] - (without - timing[0]),
                math.ceil(rows / batch) * sum(means) / 2 / 1e3,
                scored["cases"][0]["peak_rss_mb"],
            )
        )
    return Cost(*map(statistics.median, zip(*costs)))


def overhead(what: str, found: Cost) -> Figure:
    return Figure(
        f"the pass over {what}",
        f"{found.pass_seconds:.1f} s",
        f"its calls alone: {found.call_seconds:.1f} s",
        f"{found.pass_seconds / found.call_seconds:.2f}",
        "≤ 1.2",
    )


def many_rows(folder: Path, count: int) -> Path:
    """Each is the start of one sentence and the end of another."""
    sentences = [line.split() for line in (folder / "sentences.txt").read_text().splitlines()]
    pairs = (random.Random(row).sample(sentences, 2) for row in range(count))
    path = folder / f"{count}.txt"
    path.write_text("".join(" ".join(a[:8] + b[-8:]) + "\n" for a, b in pairs))
    return path


def run(trials: int | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        props.minilm_variants(folder / "minilm.onnx")
        minilm = [folder / "minilm.onnx", folder / "minilm_int8.onnx"]
        found = cost(minilm, many_rows(folder, MINILM_ROWS), MINILM_ROWS, 1, trials or 1)
        what = f"{MINILM_ROWS} rows, MiniLM and its int8, batch 1, with their loads"
        yield overhead(what, found)._replace(target="")

        weights = {"words": (30522, 384), "up": (384, 1024), "down": (1024, 384)}
        small = [graphs.write(folder, ENCODER, f"{name}.onnx", **weights) for name in "ab"]
        few, many = (
            cost(small, many_rows(folder, rows), rows, BATCH, trials or 1) for rows in (FEW, MANY)
        )
        yield overhead(f"{FEW:,} rows, two encoders of one layer, batch {BATCH}", few)
        yield overhead(f"{MANY:,} rows, the same", many)
        yield Figure(
            f"the pass's time on {MANY:,} rows",
            f"{many.pass_seconds:.1f} s",
            f"on {FEW:,}: {few.pass_seconds:.1f} s",
            f"{many.pass_seconds / few.pass_seconds:.1f}",
            "about 10",
        )
        yield Figure(
            f"a worker's reported peak on {MANY:,} rows",
            f"{many.peak_mb:.1f} MB",
            f"on {FEW:,}: {few.peak_mb:.1f} MB",
            f"{many.peak_mb / few.peak_mb:.2f}",
            "about 1",
        )
