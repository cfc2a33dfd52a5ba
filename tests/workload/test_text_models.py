"""`run --tokenizer`: the ids that a model really gets, and both layouts of --output."""

import json
import sys

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import BRIEF, NEWEST, infermeter, measure, refusal
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

LETTERS = "abcdefghijklmnopqrstuvwxyz"
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "the", *LETTERS, *(f"##{c}" for c in LETTERS)]
ROWS = [" ".join(["the", "ab"][i % 2] for i in range(count)) for count in range(1, 31)]
MINILM = "Xenova/all-MiniLM-L6-v2"


def save_model(path, shape=("batch", "tokens"), kind=TensorProto.INT64, rows=64):
    names = ["attention_mask", "input_ids", "token_type_ids"]
    tables = {"words": rows, "types": 2}
    nodes = [
        helper.make_node("Gather", ["words", "input_ids"], ["a"]),
        helper.make_node("Gather", ["types", "token_type_ids"], ["b"]),
        helper.make_node("Cast", ["attention_mask"], ["mask"], to=TensorProto.FLOAT),
        helper.make_node("Add", ["a", "b"], ["sum"]),
        helper.make_node("Mul", ["sum", "mask"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "g",
        [helper.make_tensor_value_info(name, kind, shape) for name in names],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, shape)],
        [numpy_helper.from_array(np.arange(n, dtype="f4"), name) for name, n in tables.items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


def save_tokenizer(path, model=None):
    """Returns it as it should behave. The file also has padding and truncation."""
    ids = {token: number for number, token in enumerate(VOCABULARY)}
    tokenizer = Tokenizer((model or models.WordPiece)(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer()
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    stored = Tokenizer.from_str(tokenizer.to_str())
    stored.enable_truncation(8)
    stored.enable_padding(length=128)
    stored.save(path)
    return tokenizer


@pytest.fixture
def tokenizer(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_model("model.onnx")
    (tmp_path / "rows.jsonl").write_text("".join(json.dumps({"q": row}) + "\n" for row in ROWS))
    return save_tokenizer("tokenizer.json")


RUN = ("model.onnx", "--tokenizer", "tokenizer.json")
MIX = (*RUN, "--text", "rows.jsonl")


def latency(case):
    samples = np.concatenate(case["samples_ns"]) / 1e6
    percentiles = {f"p{share}_ms": np.percentile(samples, share) for share in (50, 95, 99)}
    return percentiles | {"mean_ms": samples.mean()}


def shapes(case):
    return {given["name"]: given["shape"] for given in case["inputs"]}


def test_the_default_sweep_and_its_flat_report(tokenizer, tmp_path):
    cases = measure(*RUN, *BRIEF, "--output", "new/out.json")["cases"]
    report = json.loads((tmp_path / "new/out.json").read_text())
    assert list(report) == ["16", "32", "64", "128", "256", "512"]
    for length, case in zip(report, cases, strict=True):
        assert list(shapes(case).values()) == [[1, int(length)]] * 3
        assert report[length] == pytest.approx(latency(case))


@pytest.mark.parametrize("stage", [(), ("--include-tokenizer",)])
@pytest.mark.parametrize("kind, dtype", [(TensorProto.INT64, "i8"), (TensorProto.INT32, "i4")])
def test_a_length_is_real_text_cut_to_fit(tokenizer, stage, kind, dtype):
    save_model("model.onnx", kind=kind)
    args = ("--lengths", 700, "--batch-size", 2, "--save-inputs", "in", *stage)
    (case,) = measure(*MIX, *BRIEF, *args)["cases"]
    tokenizer.enable_truncation(700)
    ids = np.load("in/input_ids.npy")
    assert ids.tolist() == [tokenizer.encode(" ".join(ROWS * 2)).ids] * 2 and ids.dtype == dtype
    assert np.load("in/attention_mask.npy").tolist() == [[1] * 700] * 2
    assert not np.load("in/token_type_ids.npy").any()
    assert [part["name"] for part in case["stages"]] == (["tokenizer", "model"] if stage else [])


@pytest.mark.parametrize("stage", [(), ("--include-tokenizer",)])
@pytest.mark.parametrize(
    "model, path",
    [(models.WordPiece, ""), (models.WordLevel, ""), (models.WordLevel, NEWEST)],
    ids=["native", "tokenizers 0.23", "tokenizers 1"],
)
def test_the_mix_and_its_flat_report(tokenizer, tmp_path, monkeypatch, stage, model, path):
    monkeypatch.setenv("PYTHONPATH", str(path))
    tokenizer = save_tokenizer("tokenizer.json", model)
    args = ("--max-length", 30, "-r", 40, "--output", "out.json", "--save-inputs", "in", *stage)
    (case,) = measure(*MIX, *args, "--python", sys.executable)["cases"]
    tokenizer.enable_truncation(30)
    expected = [tokenizer.encode(row).ids for row in ROWS]
    assert [np.load(f"in/set_{i}/input_ids.npy")[0].tolist() for i in range(30)] == expected
    assert case["repeats"][0]["warmup_calls"] == 20
    lengths = [len(ids) for ids in expected]
    counts = {f"token_length_p{share}": int(np.percentile(lengths, share)) for share in (50, 95)}
    report = json.loads((tmp_path / "out.json").read_text())
    assert report == pytest.approx(latency(case) | {"samples": 60} | counts)
    assert all(type(report[key]) is int for key in [*counts, "samples"])
    in_python = "python_tokenizer" in [warning["code"] for warning in case["warnings"]]
    assert in_python == (bool(stage) and model is models.WordLevel)


def test_an_adaptive_mix_ends_on_a_whole_pass_and_may_come_from_a_pipe(tokenizer):
    args = (*RUN, "--text", "/dev/stdin", "--time", "200ms", "--threads", "1,2", "--repeats", 2)
    result = measure(*args, input="\n".join(ROWS[:7]))
    assert [sum(map(len, case["samples_ns"])) % 7 for case in result["cases"]] == [0, 0]
    assert result["comparisons"][0]["outputs"]["agree"]


def test_a_fixed_length_must_be_asked_for(tokenizer):
    save_model("model.onnx", shape=(1, 24))
    assert shapes(measure(*RUN, *BRIEF, "--lengths", 24)["cases"][0])["input_ids"] == [1, 24]
    assert "use --lengths 24" in refusal(*MIX)


def test_another_models_tokenizer_is_named_as_the_cause(tokenizer):
    save_model("model.onnx", rows=5)
    (case,) = measure(*RUN, *BRIEF, "--lengths", 16, code=1)["cases"]
    assert "--tokenizer is its own" in case["error"] and "out of data bounds" in case["error"]


@pytest.mark.parametrize(
    "args, words",
    [
        (["model.onnx", "--lengths", "16"], "add --tokenizer"),
        (["model.onnx", "--text", "rows.jsonl"], "add --tokenizer"),
        ([*RUN, "--text-field", "q"], "add --text"),
        ([*RUN, "--max-length", "8"], "--max-length"),
        ([*RUN, "--lengths", "1"], "special tokens"),
        ([*MIX, "--text-field", "text"], 'one of these: "q"'),
        ([*MIX, "--output", "rows.jsonl"], "would overwrite"),
        ([*RUN, "--threads", "1,2", "--output", "out.json"], "--export-json"),
        ([*RUN, "--batch-size", "1,2", "--output", "out.json"], "--export-json"),
        (["model.onnx", "--tokenizer", "rows.jsonl"], "rows.jsonl"),
    ],
)
def test_bad_requests_are_refused(tokenizer, args, words):
    assert words in refusal(*args)


@pytest.mark.slow
def test_minilm_from_the_hub(tokenizer):
    run = (f"hf://{MINILM}/onnx/model.onnx", "--tokenizer", MINILM, *BRIEF, "--output", "-")
    assert list(json.loads(infermeter(*run, "--lengths", "16-32x2").stdout)) == ["16", "32"]
    report = json.loads(infermeter(*run, "--text", "rows.jsonl", "--include-tokenizer").stdout)
    assert (report["samples"], report["token_length_p50"]) == (30, 17)


@pytest.mark.slow
def test_a_decoder_reads_the_whole_prompt_with_an_empty_cache(tokenizer):
    from exports import distilgpt2_with_cache

    args = ("--tokenizer", "gpt2", "--lengths", 16, "-w", 0, "-r", 1)
    (case,) = measure(distilgpt2_with_cache(), *args)["cases"]
    given = shapes(case)
    assert given.pop("input_ids") == given.pop("attention_mask") == [1, 16]
    assert [shape[2] for shape in given.values() if len(shape) == 4] == [0] * 12
