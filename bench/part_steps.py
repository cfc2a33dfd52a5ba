"""What `generate` adds to a step, against a bare C loop, on a decoder that does almost nothing."""

from __future__ import annotations

import json
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import graphs
import numpy as np
from support import BUILD, ROOT, TOOLS, measure
from table import Figure

# As many tensors as the cache of a model of 30 layers has.
NAMES = [f"{layer}.{kind}" for layer in range(30) for kind in ("key", "value")]


def write_decoder(folder: Path, shared: bool) -> Path:
    def ports(prefix: str, length: str) -> str:
        return ", ".join(f'float[1, 1, {length}, 1] "{prefix}.{name}"' for name in NAMES)

    step = 'Identity("past_key_values.{}")'
    step = step if shared else 'Concat<axis = 2>("past_key_values.{}", token)'
    text = f"""decoder (int64[1, n] input_ids, {ports("past_key_values", "past")})
        => (float[1, n, 16] logits, {ports("present", "total")}) {{
        logits = Gather(table, input_ids)
        {" ".join(f'"present.{name}" = {step.format(name)}' for name in NAMES)} }}"""
    config = {"search": {"past_present_share_buffer": shared}}
    (folder / "genai_config.json").write_text(json.dumps(config))
    return Path(graphs.write(folder, text, table=(16, 16), token=np.ones((1, 1, 1, 1), np.float32)))


def pair_of_runs(model: Path, kind: str) -> tuple[float, float]:
    """The median step in µs: ours, and the bare loop's."""
    library = next((ROOT / ".deps/build/lib").glob("libonnxruntime.*"))
    bare = subprocess.check_output([TOOLS / "bare_loop", library, model, kind], text=True)
    flags = ("--prompt-tokens", 1, "--new-tokens", 64, "-r", 300, "--repeats", 1)
    case = measure("generate", model, "--ort-lib", library, *flags)["cases"][0]
    return case["phases"][1]["warm_latency_ms"]["p50"] * 1e3, float(bare.split()[0]) / 1e3


def run(trials: int | None) -> Iterator[Figure]:
    """Each figure is the median over pairs of runs made one after the other."""
    raw = {}
    for kind in ("shared", "carried"):
        with tempfile.TemporaryDirectory() as folder:
            model = write_decoder(Path(folder), kind == "shared")
            pairs = raw[kind] = [pair_of_runs(model, kind) for _ in range(trials or 9)]
        ours, bare = map(statistics.median, zip(*pairs))
        yield Figure(
            f"a step with {len(NAMES)} cache tensors, {kind}",
            f"{ours:.1f} µs",
            f"a bare C loop: {bare:.1f} µs",
            f"{statistics.median(a - b for a, b in pairs):+.1f} µs",
            "< 5 µs more",
        )
    (BUILD / "bench").mkdir(exist_ok=True)
    (BUILD / "bench/steps.raw.json").write_text(json.dumps(raw))
