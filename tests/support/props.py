"""The files that the commands in the docs name, each made as its reader would have it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import decoders
import exports
import ggufs
import models
import sounds
import stages
from huggingface_hub import hf_hub_download
from support import BRIEF, CACHE, DATA, ROOT, infermeter

MINILM = "Xenova/all-MiniLM-L6-v2"
PROSE = (ROOT / "LICENSE").read_text()
NETS = """
import torch

def load(path, map_location):
    model = torch.nn.ReLU()
    model.load_state_dict(torch.load(path, map_location=map_location))
    return model
"""
SOLUTION = """
class Solution:
    def solve(self, spec_path):
        return {"program_path": "examples/vector-add/add_torch.py"}
"""


def link(find):
    return lambda path: path.symlink_to(find())


def text(content):
    return lambda path: path.write_text(content)


def relu(path):
    path.parent.mkdir(exist_ok=True)
    return models.unary(path, shape=("batch", 16))


def demo(path):
    subprocess.run([sys.executable, ROOT / "examples/make_demo_models.py", path.parent], check=True)


def minilm_variants(path):
    kept = CACHE / "minilm_variants"
    if not (kept / "sentences.txt").exists():
        subprocess.run(
            [sys.executable, ROOT / "examples/make_minilm_variants.py", kept], check=True
        )
    for file in kept.iterdir():
        path.with_name(file.name).unlink(missing_ok=True)
        path.with_name(file.name).symlink_to(file)


def minilm_with_few_sentences(path):
    """Every row is scored, however few calls are timed."""
    minilm_variants(path)
    path.with_name("sentences.txt").unlink()
    path.with_name("sentences.txt").write_text(PROSE[:400])


def pytorch(path):
    import torch

    class Encoder(torch.nn.Embedding):
        def forward(self, ids, mask):
            return super().forward(ids) * mask[..., None]

    model = torch.nn.ReLU()
    if path.stem == "bert":
        ids = torch.ones(1, 128, dtype=torch.int64)
        torch.jit.trace(Encoder(30522, 2), (ids, ids)).save(path)
    elif path.suffix == ".pt2":
        torch.export.save(torch.export.export(model, (torch.ones(1, 16),)), path)
    elif path.suffix == ".pth":
        torch.save(model.state_dict(), path)
        path.with_name("nets.py").write_text(NETS)
    else:
        torch.jit.script(model).save(path)


def turn_detector(path):
    import torch
    import turn_detector

    sizes = {"n_mels": 80, "max_seconds": 2.0, "sample_rate": 16000, "hop_length": 160}
    model = turn_detector.save(path.with_suffix(".pt"), model_config={"n_mels": 80})
    shutil.copy(turn_detector.__file__, path.with_name("detector.py"))
    if path.suffix == ".onnx":
        inputs = {"log_mel": (torch.zeros(1, 80, 200), {}), "frame_mask": (torch.ones(1, 200), {})}
        exports.export(model, model, path, inputs, {"endpoint_probability": {}})
        path.with_name("model_metadata.json").write_text(json.dumps(sizes))


def whisper(path):
    for name in ("encoder.onnx", "preprocessor_config.json"):
        path.with_name(name).symlink_to(exports.whisper_tiny_encoder().with_name(name))


def clips(path):
    path.mkdir()
    sounds.speak(path / "one.wav")


def photos(path):
    from PIL import Image

    path.mkdir()
    for i in range(4):
        Image.effect_noise((320, 240), 10 + i).save(path / f"{i}.jpg")


def result(path):
    infermeter(relu(path.with_name("model.onnx")), *BRIEF, "--export-json", path)


def pipeline(path):
    stages.dense(path.with_name("dense.onnx"))
    stages.manifest(path.parent, [{"model": "dense.onnx"}])


def history(path):
    path.mkdir()
    result(path / "first.json")


def suite(path):
    relu(path.with_name("a.onnx"))
    path.write_text(json.dumps({"runs": [{"name": "a", "targets": ["a.onnx"]}]}))


def old_library(path):
    path.parent.mkdir()
    path.symlink_to(next(exports.unpacked("onnxruntime==1.20.1").rglob("libonnxruntime.so*")))


def own_package(path):
    import onnxruntime

    path.parent.mkdir(parents=True)
    path.symlink_to(Path(onnxruntime.__file__).parent)


def solution(path):
    path.with_name("examples").symlink_to(ROOT / "examples")
    path.write_text(SOLUTION)


MAKERS = {
    **{f"{name}.onnx": relu for name in ("model", "a", "b", "fp32", "int8", "old", "new")},
    **dict.fromkeys(("main.onnx", "branch.onnx", "main/model.onnx", "branch/model.onnx"), relu),
    **dict.fromkeys(("model.pt", "model.pt2", "weights.pth", "bert.pt"), pytorch),
    **dict.fromkeys(("keyword_fp32.onnx", "keyword_int8.onnx"), demo),
    **dict.fromkeys(("turn.onnx", "turn.pt"), turn_detector),
    **{
        f"{n}.json": result
        for n in ("old", "new", "out", "a", "b", "result", "monday", "tokenizers")
    },
    **dict.fromkeys(("clip.wav", "question.wav"), sounds.speak),
    **{name: link(lambda n=name: ROOT / "examples/vector-add" / n) for name in ("add.c", "add.cl")},
    "clips": clips,
    "photos": photos,
    "resnet.onnx": lambda path: models.unary(path, shape=("batch", 3, 224, 224)),
    "minilm_int8.onnx": minilm_with_few_sentences,
    **{n: link(lambda n=n: next(DATA.rglob(n))) for n in ("nmp.onnx", "nmp.tflite")},
    "encoder.onnx": whisper,
    "whisper": link(lambda: exports.whisper_tiny_encoder().parent),
    "minilm.onnx": link(lambda: hf_hub_download(MINILM, "onnx/model.onnx")),
    "tokenizer.json": link(lambda: hf_hub_download(MINILM, "tokenizer.json")),
    "silero_vad.onnx": link(lambda: DATA / "silero_vad/data/silero_vad.onnx"),
    "wav2vec2.onnx": lambda path: models.unary(path, shape=("batch", "n"), name="input_values"),
    "silero_vad.jit": link(lambda: DATA / "silero_vad/data/silero_vad.jit"),
    "smart-turn-v3.2-cpu.onnx": link(lambda: next(DATA.rglob("smart-turn-v3.2-cpu.onnx"))),
    "examples": link(lambda: ROOT / "examples"),
    "book.txt": text(PROSE),
    "sentences.txt": text(PROSE[:400]),
    "rows.jsonl": text("".join(json.dumps({"text": p}) + "\n" for p in PROSE.split("\n\n"))),
    "python:engines:make_session": lambda path: path.with_name("engines.py").write_text(
        "def make_session():\n    return lambda x: x.clip(0)\n"
    ),
    "smollm2": link(lambda: ggufs.tiny() / "llama"),
    "smollm2-int4": decoders.genai,
    "smollm2-Q8_0.gguf": link(lambda: ggufs.tiny() / "F32.gguf"),
    **{f"smollm2-Q{bits}_0.gguf": link(lambda: ggufs.tiny() / "Q4_0.gguf") for bits in (4, 5)},
    **dict.fromkeys(("conda-env", "llama.cpp"), link(lambda: ggufs.LLAMA)),
    "solution.py": solution,
    "spec.json": text('{"evaluation": {"timeout_seconds": 100}}'),
    "pipeline.json": pipeline,
    "suite.json": suite,
    "history": history,
    "ov": link(lambda: exports.unpacked("onnxruntime-openvino==1.24.1")),
    "old/libonnxruntime.so": old_library,
    "venv/lib/python3.12/site-packages/onnxruntime": own_package,
}


def furnish(folder, words):
    for word in words:
        for name in word.rstrip("/").split(","):
            name = "examples" if name.startswith("examples/") else name
            if name in MAKERS and not (folder / name).exists():
                MAKERS[name](folder / name)
