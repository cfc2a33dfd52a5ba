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


def saved(name, count):
    return [np.load(f"in/set_{i}/{name}.npy").tolist() for i in range(count)]


def check_batches(case, batches):
    """Against the encodings of `tokenizers`."""
    names = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
    for name, key in names.items():
        expected = [[getattr(row, key) for row in batch] for batch in batches]
        assert sorted(saved(name, len(batches))) == sorted(expected), name
    mask = np.concatenate([row.attention_mask for batch in batches for row in batch])
    assert case["figures"]["padding_share"]["value"] == pytest.approx(1 - mask.mean())


@pytest.mark.parametrize("stage", [(), ("--include-tokenizer",)])
@pytest.mark.parametrize("model", [models.WordPiece, models.WordLevel])
def test_a_batch_holds_different_rows_padded_to_the_longest(tokenizer, stage, model):
    tokenizer = save_tokenizer("tokenizer.json", model)
    tokenizer.add_special_tokens(["<pad>"])
    tokenizer.save("tokenizer.json")
    args = ("--batch-size", 8, "--save-inputs", "in", "--python", sys.executable, *stage)
    (case,) = measure(*MIX, *BRIEF, *args)["cases"]
    tokenizer.enable_padding(pad_id=tokenizer.token_to_id("<pad>"))
    check_batches(case, [tokenizer.encode_batch(ROWS[i : i + 8]) for i in (0, 8, 16, 22)])


def test_sorting_by_length_leaves_less_to_pad(tokenizer, tmp_path):
    (tmp_path / "rows.txt").write_text("\n".join(ROWS[i * 7 % 30] for i in range(30)))
    args = ("--text", "rows.txt", "--batch-size", 10, "--sort-by-length", "--save-inputs", "in")
    (case,) = measure(*RUN, *BRIEF, *args)["cases"]
    tokenizer.enable_padding()
    check_batches(case, [tokenizer.encode_batch(ROWS[::-1][i : i + 10]) for i in (0, 10, 20)])


def test_rows_are_padded_to_a_fixed_length(tokenizer):
    save_model("model.onnx", shape=(2, 24))
    (case,) = measure(*MIX, *BRIEF, "--max-length", 24, "--save-inputs", "in")["cases"]
    tokenizer.enable_padding(length=24)
    tokenizer.enable_truncation(24)
    check_batches(case, [tokenizer.encode_batch(ROWS[i : i + 2]) for i in range(0, 30, 2)])


SPECIAL = [("[CLS]", 2), ("[SEP]", 3)]
JOINS = {
    "bert": processors.BertProcessing(*SPECIAL[::-1]),
    "roberta": processors.RobertaProcessing(*SPECIAL[::-1], trim_offsets=False),
    "template": processors.Sequence(
        [processors.TemplateProcessing("$A [SEP]", "[CLS]:1 $B:1 [SEP] $A [SEP]:1", SPECIAL)]
    ),
    "none": None,
}


@pytest.mark.parametrize(
    "join, model, path",
    [
        *((join, models.WordPiece, "") for join in JOINS),
        ("bert", models.WordLevel, ""),
        ("bert", models.WordLevel, NEWEST),
    ],
)
def test_pairs_get_the_ids_of_tokenizers(tokenizer, tmp_path, monkeypatch, join, model, path):
    monkeypatch.setenv("PYTHONPATH", str(path))
    tokenizer = save_tokenizer("tokenizer.json", model)
    tokenizer.post_processor = JOINS[join]
    tokenizer.save("tokenizer.json")
    pairs = [(a, b) for a in ROWS[:24:4] for b in ["", *ROWS[:28:4]]]
    (tmp_path / "rows.jsonl").write_text("\n".join(json.dumps({"q": a, "p": b}) for a, b in pairs))
    args = ("--text-field", "q,p", "--max-length", 22, "--batch-size", 2, "--save-inputs", "in")
    (case,) = measure(*MIX, *BRIEF, *args, "--python", sys.executable)["cases"]
    tokenizer.enable_truncation(22)
    tokenizer.enable_padding()
    check_batches(case, [tokenizer.encode_batch(pairs[i : i + 2]) for i in range(0, 48, 2)])


def test_of_many_rows_a_sample_is_timed_unless_the_flat_report_is_wanted(tokenizer, tmp_path):
    (tmp_path / "rows.txt").write_text("\n".join(ROWS * 40))
    args = (*RUN, "--text", "rows.txt", *BRIEF)
    (case,) = measure(*args)["cases"]
    assert (case["token_lengths"]["rows"], len(case["samples_ns"][0])) == (1200, 1000)
    assert "1000 of 1200 rows timed" in case["inputs"][1]["source"]
    assert json.loads(infermeter(*args, "--output", "-").stdout)["samples"] == 1200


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
        ([*RUN, "--sort-by-length"], "orders the rows of --text"),
        ([*MIX, "--text-field", "q,q", "--lengths", "8"], "does not take pairs"),
        ([*MIX, "--text-field", "q,q", "--max-length", "3"], "special tokens of a pair"),
        ([*MIX, "--batch-size", "1000000000000"], "smaller --batch-size"),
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
