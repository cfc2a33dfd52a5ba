"""`infermeter pipeline`: stages alone and in sequence, and the search for placements."""

import json
import re
import subprocess
import sys

import numpy as np
import pytest
import stages
from onnx import TensorProto, helper
from stages import PLUG_IN, dense, manifest, weights_of
from support import BRIEF, ROOT, infermeter, measure, refusal

EXAMPLES = ROOT / "examples" / "pipelines"
SPINNING = "session.intra_op.allow_spinning"


def by_name(result):
    return {case["name"]: case for case in result["cases"]}


def codes(case):
    return {warning["code"] for warning in case["warnings"]}


def shape_of(case, index=0):
    return case["inputs"][index]["shape"]


def chain(folder, count=2, width=8, **keys):
    """Stages s0, s1 and so on, each fed by the one before."""
    dense(folder / "dense.onnx", width, width)
    listed = [{"name": f"s{i}", "model": "dense.onnx", **keys} for i in range(count)]
    for i in range(1, count):
        listed[i]["inputs"] = {"x": f"s{i - 1}.y"}
    return listed


def test_wired_stages_get_real_outputs_whatever_their_order(tmp_path):
    x = np.random.default_rng(1).standard_normal((3, 8)).astype(np.float32)
    np.save(tmp_path / "x.npy", x)
    dense(tmp_path / "first.onnx", 8, 5)
    dense(tmp_path / "second.onnx", 5, 2)
    listed = [
        {"model": "second.onnx", "inputs": {"x": "a.b.y"}},
        {"name": "a.b", "model": "first.onnx", "inputs": {"x": "x.npy"}},
        {"name": "a", "model": "first.onnx"},
    ]
    result = measure(
        "pipeline", manifest(tmp_path, listed), "--save-outputs", tmp_path / "o", *BRIEF
    )
    cases = by_name(result)
    assert [stage["name"] for stage in cases["end to end"]["stages"]] == ["a.b", "second"]
    assert cases["second"]["inputs"][0]["source"] == "a.b.y"
    assert shape_of(cases["second"]) == [3, 5]
    assert result["comparisons"] == []
    expected = np.tanh(np.tanh(x @ weights_of(8, 5)) @ weights_of(5, 2))
    np.testing.assert_allclose(np.load(tmp_path / "o/second/y.npy"), expected, atol=1e-5)


def test_shares_and_the_gap_follow_from_the_samples(tmp_path):
    listed = [*chain(tmp_path), {"name": "apart", "model": "dense.onnx"}]
    saved = tmp_path / "result.json"
    flags = ("-w", "1", "-r", "20", "--repeats", "3", "--export-json", saved)
    text = infermeter("pipeline", manifest(tmp_path, listed), *flags).stdout
    cases = by_name(json.loads(saved.read_text()))
    p50 = {name: np.median(case["samples_ns"]) / 1e6 for name, case in cases.items()}
    gap = cases["end to end"]["gap"]
    assert gap["sum_ms"] == pytest.approx(p50["s0"] + p50["s1"])
    assert gap["ms"] == pytest.approx(p50["end to end"] - gap["sum_ms"])
    assert gap["low"] <= gap["ratio"] <= gap["high"]
    assert cases["s1"]["share"] == pytest.approx(p50["s1"] / (gap["sum_ms"] + p50["apart"]))
    assert "x -> y" in text and "so the gap is" in text
    assert infermeter("report", saved).stdout == text
    markdown = infermeter("report", saved, "--export-markdown", "-").stdout
    assert "so the gap is" in markdown and "reference" not in markdown


@pytest.mark.parametrize("wired", [False, True])
def test_a_missing_and_a_corrupt_model_leave_six_of_eight(tmp_path, wired):
    listed = chain(tmp_path, 8)
    (tmp_path / "corrupt.onnx").write_bytes((tmp_path / "dense.onnx").read_bytes()[:150])
    listed[2]["model"], listed[5]["model"] = "missing.onnx", "corrupt.onnx"
    if not wired:
        listed = [{"name": stage["name"], "model": stage["model"]} for stage in listed]
    saved = tmp_path / "result.json"
    done = infermeter(
        "pipeline", manifest(tmp_path, listed), *BRIEF, "--export-json", saved, code=1
    )
    assert done.stdout.splitlines()[-1] == "Stages: 6 OK, 2 failed"
    cases = by_name(json.loads(saved.read_text()))
    assert "missing.onnx" in cases["s2"]["error"] and "corrupt.onnx" in cases["s5"]["error"]
    assert ("unfed_input" in codes(cases["s3"])) == wired
    assert not wired or cases["end to end"]["status"] == "skipped"


def test_a_stage_on_an_absent_device_fails_alone(tmp_path):
    listed = chain(tmp_path)
    listed[1]["device"] = "cuda"
    cases = by_name(measure("pipeline", manifest(tmp_path, listed), *BRIEF, code=1))
    assert cases["s0"]["status"] == "ok"
    assert 'no device "cuda"' in cases["s1"]["error"]


def test_stages_of_one_sequence_share_a_plug_in(tmp_path):
    path = manifest(tmp_path, chain(tmp_path, device="tanh"))
    sequence = by_name(measure("pipeline", path, *PLUG_IN, *BRIEF))["end to end"]
    assert [stage["runtime"]["nodes"]["tanh"] for stage in sequence["stages"]] == [1, 1]


def test_dimensions_are_shared_and_linked(tmp_path):
    dense(tmp_path / "m.onnx")
    listed = [
        {"name": "shared", "model": "m.onnx"},
        {"name": "own", "model": "m.onnx", "dims": {"rows": "2*F"}},
        {"name": "shaped", "model": "m.onnx", "shapes": {"x": ["600*F", 8]}},
        {"name": "fed", "model": "m.onnx", "inputs": {"x": "own"}},
    ]
    path = manifest(tmp_path, listed, dims={"rows": "F / 2 + 1", "F": 7})
    for flags, sizes in [((), [4, 14, 4200, 14]), (("--dim", "F=2"), [2, 4, 1200, 4])]:
        cases = measure("pipeline", path, *flags, *BRIEF)["cases"]
        assert [shape_of(case)[0] for case in cases[:4]] == sizes
    assert 'did you mean "rows"' in refusal("pipeline", path, "--dim", "row=2")


def test_where_the_manifest_and_the_models_are_found(tmp_path):
    models = tmp_path / "models"
    models.mkdir()
    assert "neither pipeline.json nor a model" in refusal("pipeline", "--compiled", models)
    for name in ("b.onnx", "a.onnx"):
        dense(models / name)
    (models / "notes.txt").write_text("no model")
    text = infermeter("pipeline", "--compiled", models, *BRIEF).stdout
    assert "There is no manifest" in text and text.endswith("Stages: 2 OK, 0 failed\n")

    outside = manifest(tmp_path, [{"name": "outside", "model": "a.onnx"}], "other.json")
    manifest(models, [{"name": "inside", "model": "a.onnx"}])
    assert list(by_name(measure("pipeline", outside, "--compiled", models, *BRIEF))) == ["outside"]
    assert list(by_name(measure("pipeline", "--compiled", models, *BRIEF))) == ["inside"]
    assert list(by_name(measure("pipeline", *BRIEF, cwd=models))) == ["inside"]
    assert "overwrite" in refusal("pipeline", "--export-json", "pipeline.json", cwd=models)
    assert "takes one manifest" in refusal("pipeline", models / "a.onnx")


def test_native_and_python_stages_mix(tmp_path):
    (tmp_path / "glue.py").write_text(
        "def make():\n    return lambda y, k: {'scaled': (y * k).astype('float32')}\n"
    )
    first, last = chain(tmp_path)
    glue = {"name": "glue", "model": "python:glue.py:make", "inputs": {"y": "s0.y", "k": 3}}
    last["inputs"] = {"x": "glue.scaled"}
    flags = ("--python", sys.executable, "--save-outputs", tmp_path / "o", *BRIEF)
    infermeter("pipeline", manifest(tmp_path, [first, {**glue, "shapes": {"k": []}}, last]), *flags)
    y0, y1 = (np.load(tmp_path / "o" / stage / "y.npy") for stage in ("s0", "s1"))
    np.testing.assert_allclose(y1, np.tanh(3 * y0 @ weights_of(8, 8)), atol=1e-5)


@pytest.mark.slow
def test_a_python_stage_may_bring_in_the_systems_cxx_library(tmp_path):
    """NumPy's wheel does so outside conda, and ONNX Runtime can need a newer one."""
    subprocess.run(["python3", "-m", "venv", tmp_path / "venv"], check=True)
    subprocess.run([tmp_path / "venv/bin/pip", "install", "--quiet", "numpy"], check=True)
    (tmp_path / "glue.py").write_text("import numpy\n\ndef make():\n    return numpy.abs\n")
    glue = {"name": "glue", "model": "python:glue.py:make", "shapes": {"0": [2, 8]}}
    model = {"model": dense(tmp_path / "m.onnx").name, "inputs": {"x": "glue"}}
    path = manifest(tmp_path, [glue, model])
    result = measure("pipeline", path, "--python", tmp_path / "venv", *BRIEF)
    assert by_name(result)["end to end"]["status"] == "ok"


def test_a_front_end_gives_the_type_and_axes_that_its_model_takes(tmp_path):
    ends = [[stages.port(name, [1, "frames", 40], TensorProto.FLOAT16)] for name in ("mel", "y")]
    stages.save(tmp_path / "m.onnx", [helper.make_node("Identity", ["mel"], ["y"])], *ends)
    frontend = {"frontend": {"variant": "whisper", "n_mels": 40}, "audio": 0.5}
    path = manifest(tmp_path, [frontend, {"model": "m.onnx", "inputs": {"mel": "frontend"}}])
    (fed,) = by_name(measure("pipeline", path, *BRIEF))["m"]["inputs"]
    assert (fed["dtype"], fed["shape"]) == ("float16", [1, 50, 40])


def test_spinning_is_measured_only_where_threads_can_spin(tmp_path):
    def names(**keys):
        return by_name(measure("pipeline", manifest(tmp_path, chain(tmp_path, **keys)), *BRIEF))

    assert "end to end, not spinning" in names(threads=2)
    assert "end to end, not spinning" not in names(threads=1)
    assert "end to end, not spinning" not in names(threads=2, set={SPINNING: 0})


def test_the_search_writes_a_manifest_that_runs_from_elsewhere(tmp_path):
    listed = chain(tmp_path, device=["cuda", "cpu"], threads=[1, 2])
    best = tmp_path / "out" / "deep" / "best.json"
    best.parent.mkdir(parents=True)
    result = measure(
        "pipeline", manifest(tmp_path, listed), "--export-manifest", best, *BRIEF, code=1
    )
    assert [group["label"] for group in result["groups"]] == ["s0", "s1", "end to end", ""]
    written = json.loads(best.read_text())["stages"]
    cases = by_name(result)
    for stage in written:
        assert (stage["model"], stage["device"]) == ("../../dense.onnx", "cpu")
        assert stage["threads"] == cases[stage["name"]]["params"]["threads"]
    assert len(measure("pipeline", best, *BRIEF)["groups"]) == 1


def test_the_search_sees_two_modes_in_a_real_placement(tmp_path):
    """On the plug-in every other call sleeps, so it is rejected although it is listed first."""
    listed = chain(tmp_path, device=["tanh", "cpu"], set={"tanh.stall_ms": 5})
    flags = (*PLUG_IN, "-w", "2", "-r", "40", "--repeats", "1")
    result = measure("pipeline", manifest(tmp_path, listed[:1]), *flags)
    assert result["groups"][0]["chosen"] == "s0 device=cpu"
    assert result["pipeline"]["manifest"]["stages"][0]["device"] == "cpu"


def test_gates_judge_the_pipeline_and_not_its_search(tmp_path):
    path = manifest(tmp_path, chain(tmp_path, threads=[1, 2]))
    assert "needs a comparison" in refusal("pipeline", path, "--fail-if-slower", "5")
    text = infermeter("pipeline", path, "--limit", "peak=10GB", *BRIEF).stdout
    judged = re.findall(r"^passed +(.+?)  ", text, re.M)
    assert judged[:3] == ["s0", "s1", "end to end"]


def test_flags_outrank_the_manifest(tmp_path):
    path = manifest(tmp_path, chain(tmp_path, 1, device="cuda", threads=3))
    (case,) = measure("pipeline", path, "--device", "cpu", "--threads", "2", *BRIEF)["cases"]
    assert (case["params"]["device"], case["params"]["threads"]) == ("cpu", 2)
    assert "one --graph-opt" in refusal("pipeline", path, "--graph-opt", "none,all")
    assert "no ONNX Runtime library" in refusal("pipeline", path, "--ort-lib", tmp_path)


def run_in_python(path, **inputs):
    import onnxruntime

    return onnxruntime.InferenceSession(path).run(None, inputs)[0]


def documented(example):
    """The command line with which the manual runs an example."""
    line = re.search(
        rf"^infermeter (pipeline \S*{example}.*)$", (ROOT / "docs/pipelines.md").read_text(), re.M
    )
    return line[1].split()


@pytest.mark.slow
def test_tokenizer_into_minilm_matches_python(tmp_path):
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    infermeter(*documented("embedding.json"), "--save-outputs", tmp_path, *BRIEF, cwd=ROOT)
    stage = json.loads((EXAMPLES / "embedding.json").read_text())["stages"][0]
    tokenizer = Tokenizer.from_file(hf_hub_download(stage["tokenizer"], "tokenizer.json"))
    tokenizer.no_padding()
    ids = np.array([tokenizer.encode(stage["text"]).ids])
    model = hf_hub_download(stage["tokenizer"], "onnx/model.onnx")
    expected = run_in_python(
        model, input_ids=ids, attention_mask=ids * 0 + 1, token_type_ids=ids * 0
    )
    np.testing.assert_array_equal(np.load(tmp_path / "tokenizer/ids.npy"), ids)
    np.testing.assert_allclose(
        np.load(tmp_path / "minilm/last_hidden_state.npy"), expected, atol=1e-4
    )


@pytest.mark.slow
def test_log_mel_into_whisper_matches_python(tmp_path):
    import exports
    import soundfile
    from transformers import WhisperFeatureExtractor

    encoder, decoder = exports.whisper_tiny_encoder(), exports.whisper_tiny_decoder()
    time = np.arange(48000) / 16000
    audio = (0.3 * np.sin(2000 * time**2) + np.random.default_rng(0).normal(0, 0.01, 48000)).astype(
        "float32"
    )
    soundfile.write(tmp_path / "sweep.wav", audio, 16000, subtype="FLOAT")
    listed = json.loads((EXAMPLES / "whisper.json").read_text())["stages"]
    listed[0]["audio"] = "sweep.wav"
    flags = (
        "--compiled",
        encoder.parent,
        "--save-outputs",
        tmp_path,
        "-w",
        "0",
        "-r",
        "1",
        "--repeats",
        "1",
    )
    infermeter("pipeline", manifest(tmp_path, listed), *flags)

    extractor = WhisperFeatureExtractor.from_pretrained(encoder.parent)
    features = extractor(audio, sampling_rate=16000, return_tensors="np").input_features
    hidden = run_in_python(encoder, input_features=features)
    ids = np.array([listed[2]["inputs"]["input_ids"]])
    logits = run_in_python(decoder, input_ids=ids, encoder_hidden_states=hidden)
    got = np.load(tmp_path / "decoder/logits.npy")
    np.testing.assert_allclose(np.load(tmp_path / "logmel/features.npy"), features, atol=1e-4)
    np.testing.assert_allclose(got, logits, atol=5e-3)
    np.testing.assert_array_equal(got.argmax(-1), logits.argmax(-1))
