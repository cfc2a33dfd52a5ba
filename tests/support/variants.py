"""Tiny models in two versions, an exact one and a disturbed one, with rows to score them on."""

import json

import graphs
import numpy as np
from onnx.reference import ReferenceEvaluator
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = 40
CLASSES = 5
TEXT = ("--tokenizer", "tokenizer.json", "--text", "rows.jsonl")

ENCODER = """g (int64[b, t] input_ids, int64[b, t] attention_mask) => (float[b, t, {1}] {0}) {{
    {0} = Gather(w, input_ids)
}}"""
DENSE = "g (float[b, 8] x) => (float[b, {1}] {0}) {{ z = MatMul(x, w) {0} = {2}(z) }}"


def disturbed(weights, by, seed=1):
    noise = np.random.default_rng(seed).normal(0, by, weights.shape)
    return (weights + noise).astype(np.float32)


def pair(folder, graph, shape, by=0.3):
    """Writes a.onnx and b.onnx, and returns their weights."""
    exact = disturbed(np.zeros(shape), 1, seed=0)
    tables = [exact, disturbed(exact, by)]
    for name, table in zip(("a.onnx", "b.onnx"), tables):
        graphs.write(folder, graph, name, w=table)
    return tables


def encoders(folder, output="last_hidden_state", width=12):
    return pair(folder, ENCODER.format(output, width), (WORDS, width))


def classifiers(folder, output="logits", width=CLASSES, last="Identity", rows=200):
    """Also writes x.npy, and returns both models' outputs on it."""
    pair(folder, DENSE.format(output, width, last), (8, width))
    x = disturbed(np.zeros((rows, 8)), 1, seed=2)
    np.save(folder / "x.npy", x)
    return [outputs(folder / name, x=x) for name in ("a.onnx", "b.onnx")]


def outputs(model, **inputs):
    return ReferenceEvaluator(str(model)).run(None, inputs)[0]


def texts(folder, count, labels=None, words=WORDS):
    """Writes tokenizer.json and rows.jsonl, and returns each row's ids."""
    tokenizer = Tokenizer(models.WordPiece({f"w{i}": i for i in range(2 * WORDS)}, unk_token="w0"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.save(str(folder / "tokenizer.json"))
    random = np.random.default_rng(3)
    rows = [random.integers(1, words, random.integers(2, 12)) for _ in range(count)]
    write_rows(folder, rows, labels)
    return rows


def write_rows(folder, rows, labels=None):
    with open(folder / "rows.jsonl", "w") as file:
        for i, ids in enumerate(rows):
            row = {"text": " ".join(f"w{token}" for token in ids)}
            print(json.dumps(row | ({"answer": labels[i]} if labels else {})), file=file)
