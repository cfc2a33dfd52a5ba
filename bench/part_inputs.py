"""Generated inputs: what they time, and what it costs to work them out."""

import functools
import os
import statistics
import subprocess
import sys
import tempfile
import timeit
from collections.abc import Iterator
from pathlib import Path

import exports
import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import helper
from support import DATA, PROGRAM, ROOT, TOOLS, measure
from table import Figure
from tokenizers import Tokenizer

MINILM = "Xenova/all-MiniLM-L6-v2"
TOKENS = 128
LAYERS = 500
LAYER_SIDE = 1024


def real_text(folder: Path) -> Path:
    tokenizer = Tokenizer.from_file(hf_hub_download(MINILM, "tokenizer.json"))
    tokenizer.enable_truncation(TOKENS)
    encoding = tokenizer.encode((ROOT / "LICENSE").read_text())
    assert sum(encoding.attention_mask) == TOKENS
    np.savez(
        folder / "text.npz",
        input_ids=[encoding.ids],
        attention_mask=[encoding.attention_mask],
        token_type_ids=[encoding.type_ids],
    )
    return folder / "text.npz"


def against_real_text(folder: Path, pairs: int) -> Figure:
    """One run has one set of flags, so whole runs alternate, in an order that swaps."""
    model = hf_hub_download(MINILM, "onnx/model.onnx")
    sides: list[tuple[object, ...]] = [(), ("--inputs", real_text(folder))]
    p50s = []
    for pair in range(pairs):
        cases = {
            side: measure(model, "-w", 3, "-r", 20, *sides[side])["cases"][0]
            for side in (pair % 2, 1 - pair % 2)
        }
        p50s.append([cases[side]["warm_latency_ms"]["p50"] for side in (0, 1)])
    ratios = sorted(generated / real for generated, real in p50s)
    generated, real = (statistics.median(side) for side in zip(*p50s, strict=True))
    return Figure(
        f"MiniLM on {TOKENS} generated ids, p50",
        f"{generated:.2f} ms",
        f"on real text: {real:.2f} ms",
        f"{statistics.median(ratios):.3f}",
        "±5%",
    )


def write_large_model(path: Path) -> None:
    """About 2 GB in one file, written a layer at a time."""
    names = [f"x{i}" for i in range(LAYERS + 1)]
    nodes = [helper.make_node("MatMul", [names[i], f"w{i}"], [names[i + 1]]) for i in range(LAYERS)]
    ends = [[helper.make_tensor_value_info(names[i], 1, ["batch", LAYER_SIDE])] for i in (0, -1)]
    head = helper.make_graph(nodes, "large", ends[0], ends[1]).SerializeToString()
    weights = bytes(4 * LAYER_SIDE**2)

    def layer(i: int) -> bytes:
        tensor = helper.make_tensor(f"w{i}", 1, [LAYER_SIDE] * 2, weights, raw=True)
        return bytes(onnx.GraphProto(initializer=[tensor]).SerializeToString())

    size = len(head) + sum(len(layer(0)) + len(str(i)) - 1 for i in range(LAYERS))
    length = bytes((size >> 7 * i) & 127 | (128 if i < 4 else 0) for i in range(5))
    with path.open("wb") as file:
        file.write(
            onnx.ModelProto(
                ir_version=10, opset_import=[helper.make_opsetid("", 21)]
            ).SerializeToString()
        )
        file.write(bytes([onnx.ModelProto.GRAPH_FIELD_NUMBER << 3 | 2]) + length + head)
        file.writelines(map(layer, range(LAYERS)))


def cost_of(*command: object) -> str:
    timed = subprocess.run(
        [TOOLS / "time_inputs", "--", *map(str, command)], capture_output=True, check=True
    )
    seconds, peak_mb = map(float, timed.stderr.split()[-2:])
    return f"{seconds * 1e3:,.0f} ms, {peak_mb:,.0f} MB"


def inspect_large_model(folder: Path) -> Figure:
    path = folder / "large.onnx"
    write_large_model(path)
    with path.open("rb") as file:
        os.fsync(file.fileno())
    return Figure(
        f"`inspect` on {path.stat().st_size / 2**20:,.0f} MB in the page cache",
        cost_of(PROGRAM, "inspect", path),
        "`onnx.load`: " + cost_of(sys.executable, "-c", f"import onnx; onnx.load('{path}')"),
    )


def cost_of_choosing() -> Iterator[Figure]:
    models = {
        "Silero VAD": DATA / "silero_vad/data/silero_vad.onnx",
        "MiniLM": hf_hub_download(MINILM, "onnx/model.onnx"),
        "Piper": hf_hub_download(
            "rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
        ),
        "Kokoro": hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
        "distilgpt2 with a cache": exports.distilgpt2_with_cache(),
        "whisper-tiny encoder": exports.whisper_tiny_encoder(),
        "whisper-tiny decoder": exports.whisper_tiny_decoder(),
    }
    for name, path in models.items():
        times = [float(subprocess.check_output([TOOLS / "time_inputs", path])) for _ in range(9)]
        load = timeit.timeit(functools.partial(onnxruntime.InferenceSession, path), number=1)
        yield Figure(
            f"working out the inputs of {name}",
            f"{statistics.median(times):.1f} ms",
            f"ONNX Runtime's load: {load * 1e3:,.0f} ms",
        )


def run(trials: int | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield against_real_text(folder, trials or 16)
        yield inspect_large_model(folder)
    yield from cost_of_choosing()
