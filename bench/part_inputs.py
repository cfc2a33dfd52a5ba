"""Generated inputs: how many models run on them, what they time, and what they cost."""

import collections
import json
import os
import random
import statistics
import subprocess
import tempfile
from pathlib import Path

import conformance
import exports
import numpy as np
from huggingface_hub import hf_hub_download
from support import DATA, PROGRAM, ROOT, TOOLS, measure
from tokenizers import Tokenizer

import onnx
from onnx import helper

MINILM = "Xenova/all-MiniLM-L6-v2"
TOKENS = 128
LAYERS = 500
LAYER_SIDE = 1024


def share_that_runs(folder: Path, sample: int | None) -> None:
    names = conformance.runnable(conformance.every_model())
    names = random.Random(0).sample(names, min(sample, len(names))) if sample else names
    cases = {name: conformance.attempt(name, folder) for name in names}
    causes = collections.defaultdict(list)
    for name, case in cases.items():
        if case["status"] != "ok":
            causes[conformance.cause(case)].append(name)
    ran = len(names) - sum(map(len, causes.values()))
    searched = sum("inputs_searched" in json.dumps(case) for case in cases.values())
    print(
        f"onnx {onnx.__version__} test models that run with no flags: {ran} of {len(names)}", end=""
    )
    print(f" ({ran / len(names):.1%}), {searched} of them after a search")
    for cause, failed in sorted(causes.items(), key=lambda item: -len(item[1])):
        print(f"  {len(failed):4}  {cause}, such as {failed[0]}")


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


def against_real_text(folder: Path, pairs: int) -> None:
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
    print(
        f"MiniLM, {TOKENS} tokens: p50 {generated:.2f} ms generated, {real:.2f} ms on real text;",
        end="",
    )
    print(
        f" ratio {statistics.median(ratios):.3f}",
        f"({ratios[0]:.3f} to {ratios[-1]:.3f} over {pairs} pairs)",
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


def inspect_large_model(folder: Path) -> None:
    path = folder / "large.onnx"
    write_large_model(path)
    size = f"{path.stat().st_size / 2**20:.0f} MB"
    for state in ("in the page cache", "from disk"):
        timed = subprocess.run(
            [TOOLS / "time_inputs", "--", PROGRAM, "inspect", path], capture_output=True, check=True
        )
        seconds, peak_mb = map(float, timed.stderr.split())
        print(f"inspect, one file of {size} {state}: {seconds * 1e3:.0f} ms, peak {peak_mb:.0f} MB")
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    path.unlink()


def cost_of_choosing() -> None:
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
    print("reading the graph, choosing the inputs and making them, median of 9 fresh processes:")
    for name, path in models.items():
        times = [float(subprocess.check_output([TOOLS / "time_inputs", path])) for _ in range(9)]
        print(f"  {name:24} {statistics.median(times):5.1f} ms")


def run(trials: int | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        share_that_runs(folder, trials and 20 * trials)
        against_real_text(folder, trials or 16)
        inspect_large_model(folder)
        cost_of_choosing()
