"""`generate` against onnxruntime-genai, on the same int4 export of SmolLM2-135M.

Both use the same ONNX Runtime library and the same prompt, and choose each token greedily.
"""

from __future__ import annotations

import json
import statistics
from collections.abc import Iterator
from pathlib import Path

import exporters
from support import BUILD, ROOT, measure
from table import Figure

TEXT = " ".join((ROOT / "LICENSE").read_text().split()[:100])
ANSWERS = 2
# The prefill's and decoding's tokens a second.
Rates = tuple[float, float]


def ours(threads: int, depth: int) -> tuple[Rates, int]:
    library = exporters.packages("genai") / "onnxruntime"
    flags = ("--prompt", TEXT, "--threads", threads, "--depth", depth, "--ort-lib", library)
    case = measure("generate", exporters.smollm2_int4(), *flags, "-r", ANSWERS)["cases"][0]
    prefill, decode = (
        case["figures"][f"{name}_tokens_per_second"]["value"] for name in ("prefill", "decode")
    )
    return (prefill, decode), case["params"]["new_tokens"]


def theirs(threads: int, depth: int, count: int) -> Rates:
    job = {"threads": threads, "depth": depth, "count": count, "answers": ANSWERS}
    words = json.dumps({"folder": str(exporters.smollm2_int4()), "text": TEXT, **job})
    peer = json.loads(
        exporters.python_with("genai", Path(__file__).with_name("genai_peer.py"), words)
    )
    return (
        peer["prompt_tokens"] / statistics.mean(times[0] for times in peer["seconds"]),
        1 / statistics.mean(step for times in peer["seconds"] for step in times[1:]),
    )


def run(trials: int | None) -> Iterator[Figure]:
    """Each figure is the median over pairs of runs made one after the other."""
    raw: dict[str, list[tuple[Rates, Rates]]] = {}
    for threads, depth in ((1, 0), (1, 1024), (2, 0), (2, 1024)):
        pairs = raw[f"threads={threads} depth={depth}"] = []
        for _ in range(trials or 11):
            rates, count = ours(threads, depth)
            pairs.append((rates, theirs(threads, depth, count)))
        for i, name in enumerate(("prefill", "decode")):
            yield Figure(
                f"{name}, `--threads {threads} --depth {depth}`",
                f"{statistics.median(a[i] for a, _ in pairs):.1f} tokens/s",
                f"onnxruntime-genai: {statistics.median(b[i] for _, b in pairs):.1f}",
                f"{statistics.median(a[i] / b[i] for a, b in pairs):.3f}",
                "≥ 0.97",
            )
    (BUILD / "bench").mkdir(exist_ok=True)
    (BUILD / "bench/genai.raw.json").write_text(json.dumps(raw))
