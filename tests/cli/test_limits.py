"""Input past a limit of docs/limits.md gets one message, and costs little.

The limits that other files test, beside their features, are not repeated here.
"""

import json
import os
import resource
import zipfile

import models
import numpy as np
import pytest
import saved
import sounds
import stages
from grading import EXAMPLES, HONEST, environment, write
from onnx import helper
from support import BRIEF, measure, refusal

WORDPIECE = {"type": "WordPiece", "unk_token": "?", "vocab": {"?": 0, "a": 1}}
WORDPIECE |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}


def refused(*args, **options):
    """A limit on CPU time stands for "quickly", since it holds on a loaded machine."""

    def limit():
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return refusal(*args, preexec_fn=limit, **options)


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)
    return path


def dump(path, value):
    path.write_text(json.dumps(value))
    return path


@pytest.fixture
def model(tmp_path):
    return models.unary(tmp_path / "m.onnx", shape=("batch", "n"))


@pytest.mark.parametrize(
    ("flags", "limit"),
    [
        ("--batch-size 1-4096 --threads 1,2", "4096 cases"),
        ("--batch-size 1-4096 --dim n=1-4096", "4096 cases"),
        ("--iterations 100000001", "to 100000000"),
        ("--repeats 10001", "to 10000"),
        ("--warmup 1000000001", "to 1000000000"),
        ("--threads 4097", "to 4096"),
        ("--lengths 4194305", "to 4194304"),
        ("--max-length 4194305", "to 4194304"),
        ("--input x=" + ",".join("1" * 65), "64 values"),
        ("--shape x:" + "x".join("1" * 13), "12 dimensions"),
    ],
)
def test_flags(model, flags, limit):
    assert limit in refused(model, *flags.split())


@pytest.mark.parametrize("command", ["run", "tokenizers", "kernel"])
def test_too_many_targets(tmp_path, model, command):
    (tmp_path / "f.py").write_text("def f(): pass")
    target = {"run": model.name, "tokenizers": "python:f.py:f", "kernel": HONEST / "add.c"}[command]
    assert "4096 cases" in refused(command, *[target] * 4097, cwd=tmp_path, env=environment())


def test_dimensions(tmp_path, model):
    assert "over 12 dimensions" in refused(models.unary(tmp_path / "deep.onnx", shape=[1] * 13))
    np.save(tmp_path / "x.npy", np.zeros([1] * 13, "f"))
    assert "more than 12 dimensions" in refused(model, "--input", f"x={tmp_path}/x.npy")


def test_a_models_inputs(tmp_path):
    inputs = [models.port(f"x{i}", [1]) for i in range(10001)]
    node = helper.make_node("Neg", ["x0"], ["y"])
    path = models.save(tmp_path / "m.onnx", [node], inputs, [models.port("y", [1])])
    assert "the limit is 10000" in refused(path)


def test_a_nodes_attributes(tmp_path):
    node = helper.make_node("Neg", ["x"], ["y"], **{f"a{i}": i for i in range(257)})
    path = models.save(tmp_path / "m.onnx", [node], *([models.port(n, [1])] for n in "xy"))
    assert "over 256 attributes" in refused(path)


def test_a_graphs_parts(model):
    """A second graph field, which protobuf merges with the first, of 2^22 empty nodes."""
    model.write_bytes(model.read_bytes() + b"\x3a\x80\x80\x80\x04" + b"\x0a\x00" * 2**22)
    assert "over 4000000 nodes" in refused(model)


def test_arrays_that_fit_in_memory_only_one_at_a_time(tmp_path, model):
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE")
    with zipfile.ZipFile(tmp_path / "x.npz", "w", zipfile.ZIP_BZIP2) as archive:
        for name in "abc":
            archive.writestr(f"{name}.npy", b"")
            archive.getinfo(f"{name}.npy").file_size = memory // 5
    assert "over half of the memory" in refused(model, "--inputs", tmp_path / "x.npz")


def test_an_output_that_claims_more_than_the_memory_limit(tmp_path):
    """Its pages are never touched, so the worker itself stays within the limit."""
    code = "import numpy\ndef make():\n    return lambda x: numpy.zeros(1 << 30, 'uint8')\n"
    target = f"python:{write(tmp_path, 'f.py', code)}:make"
    flags = "--shape", "0:1", "--max-memory", "500MB", *BRIEF
    assert "raise --max-memory" in json.dumps(measure(target, *flags, code=None, env=environment()))


@pytest.mark.parametrize("command", ["report", "pipeline", "tokenizers hf:a.json --text"])
def test_a_text_files_size(tmp_path, command):
    path = sparse(tmp_path / "big.json", 2**30 + 1)
    assert "limit of 1 GB" in refused(*command.split(), path)


@pytest.mark.parametrize("command", ["report", "pipeline", f"kernel {HONEST}/add.c --problem"])
def test_nesting_of_json(tmp_path, command):
    path = write(tmp_path, "problem.json", '{"a":' + "[" * 10**6)
    assert "depth" in refused(*command.split(), path)


@pytest.fixture
def text_model(tmp_path):
    return models.unary(tmp_path / "t.onnx", "Neg", ("b", "n"), 7, "input_ids")


def test_rows(tmp_path, text_model):
    tokenizer = dump(tmp_path / "tokenizer.json", {"model": WORDPIECE})
    rows = write(tmp_path, "rows.txt", "a\n" * 100001)
    flags = ("--tokenizer", tokenizer, "--text", rows, "--save-inputs", tmp_path / "saved")
    assert "at most 100000" in refused(text_model, *flags)


def steps(key, step):
    return {"type": "Sequence", key: [{"type": step}] * 33}


GROWTH = {"type": "Replace", "pattern": {"String": "a"}, "content": "a" * 1000}


@pytest.mark.parametrize(
    ("parts", "limit"),
    [
        ({"normalizer": steps("normalizers", "Lowercase")}, "over 32 normalizers"),
        ({"pre_tokenizer": steps("pretokenizers", "Whitespace")}, "over 32 pre-tokenizers"),
        ({"model": {**WORDPIECE, "vocab": {"?": 0, "a": 2**20 - 1}}}, "over 1048574"),
        ({"normalizer": GROWTH}, "over 32 times as long"),
        ('{"normalizer":' + "[" * 10**6, "line 1, column 2064"),
        (2**28 + 1, "over 256 MB"),
    ],
    ids=["normalizers", "pre-tokenizers", "ids", "growth", "nesting", "size"],
)
def test_the_native_tokenizer(tmp_path, parts, limit):
    path = tmp_path / "tokenizer.json"
    if isinstance(parts, int):
        sparse(path, parts)
    else:
        path.write_text(
            parts if isinstance(parts, str) else json.dumps({"model": WORDPIECE} | parts)
        )
    text = write(tmp_path, "text.txt", "a" * 10000)
    result = measure("tokenizers", f"native:{path}", "--text", text, *BRIEF, code=1)
    assert all(limit in case["error"] for case in result["cases"]), result["cases"][0]["error"]


@pytest.mark.parametrize("rate", [999, 768001])
def test_a_recordings_rate(tmp_path, rate):
    model = models.unary(tmp_path / "m.onnx", shape=(1, 80, "frames"))
    sounds.write(tmp_path / "a.wav", np.zeros(1000, "f"), rate)
    flags = "--frontend", "whisper", "--audio", tmp_path / "a.wav"
    assert "from 1000 to 768000" in refused(model, *flags)


STAGE = {"model": "m.onnx"}
LONG_CHAIN = {f"d{i}": f"d{i + 1}" for i in range(40)} | {"d40": 1}


@pytest.mark.parametrize(
    ("listed", "dims", "limit"),
    [
        ([{**STAGE, "name": f"s{i}"} for i in range(257)], {}, "1 to 256 stages"),
        ([{**STAGE, "threads": list(range(1, 66))}], {}, "up to 64"),
        ([{**STAGE, "device": ["cpu"] * 65}], {}, "up to 64"),
        ([STAGE], {"n": 2**40 + 1}, "0 to 2^40"),
        ([STAGE], LONG_CHAIN, "too long a chain"),
    ],
)
def test_manifests(model, listed, dims, limit):
    assert limit in refused("pipeline", stages.manifest(model.parent, listed, dims=dims))


@pytest.mark.parametrize(
    ("changes", "limit"),
    [
        ({"sizes": [[1, n] for n in range(1, 258)]}, "at most 256 sizes"),
        ({"dimensions": list("abcdefg")}, "6"),
        ({"inputs": [{"name": f"x{i}", "shape": [1]} for i in range(10)]}, "at most 10"),
    ],
)
def test_problems(tmp_path, changes, limit):
    problem = json.loads((EXAMPLES / "softmax/problem.json").read_text())
    problem["reference"] = str(EXAMPLES / "softmax/reference.c")
    path = dump(tmp_path / "problem.json", problem | changes)
    message = refused("kernel", EXAMPLES / "softmax/fast.c", "--problem", path)
    assert limit in message.rpartition("problem.json")[2]


def test_a_kernels_sizes_and_source(tmp_path):
    assert "at most 256 sizes" in refused("kernel", HONEST / "add.c", "--size", "1-257")
    result = measure("kernel", sparse(tmp_path / "big.c", 2**26 + 1), "--size", 9, code=1)
    assert "over 64 MB" in result["cases"][-1]["error"]


def test_saved_cases(tmp_path):
    failed = {**saved.case(), "status": "failed", "error": "x", "repeats": [], "samples_ns": []}
    cases = [{**failed, "name": str(i), "group": i // 100} for i in range(20001)]
    assert "over 20000 cases" in refused("report", saved.save(tmp_path / "all.json", *cases))
    half = saved.save(tmp_path / "half.json", *cases[:10001])
    assert "over 20000 cases" in refused("report", half, half)
