"""Speech models through `run`: metadata, the timed front end, audio files and the flat report."""

import hashlib
import json
import runpy
import shutil
import sys
from pathlib import Path

import exports
import numpy as np
import onnx
import onnxruntime
import pytest
import soundfile
import sounds
from onnx import TensorProto, helper, numpy_helper
from sounds import RATE
from support import BRIEF, DATA, ROOT, infermeter, measure, refusal

SIZES = {"n_mels": 40, "max_seconds": 2.0, "sample_rate": 16000, "hop_length": 160}
FLOAT = TensorProto.FLOAT
TURN_INPUTS = {"log_mel": (FLOAT, ["b", 40, "t"]), "frame_mask": (FLOAT, ["b", "t"])}
SMART_TURN = DATA / "pipecat/audio/turn/smart_turn"


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def save(path, nodes, inputs, outputs):
    graph = helper.make_graph(
        nodes,
        "speech",
        [helper.make_tensor_value_info(name, *port) for name, port in inputs.items()],
        [helper.make_tensor_value_info(name, FLOAT, None) for name in outputs],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)
    return path


def model(inputs=TURN_INPUTS, path="model.onnx", output="endpoint_probability"):
    """Gives the mean of its first input, and a second output that is never finite."""
    nodes = [
        helper.make_node("Cast", [next(iter(inputs))], ["x"], to=FLOAT),
        helper.make_node("ReduceMean", ["x"], [output], keepdims=0),
        helper.make_node("Sub", ["x", "x"], ["zero"]),
        helper.make_node("Div", ["zero", "zero"], ["auxiliary"]),
    ]
    return save(path, nodes, inputs, [output, "auxiliary"])


def metadata(content=SIZES, path="model_metadata.json"):
    with open(path, "w") as file:
        json.dump(content, file)
    return path


def case(*args):
    return measure(*args, *BRIEF)["cases"][0]


def codes(record):
    return {warning["code"] for warning in record["warnings"]}


def fed(*args):
    """The tensors that the model got."""
    shutil.rmtree("fed", ignore_errors=True)
    infermeter(*args, *BRIEF, "--save-inputs", "fed")
    return {path.stem: np.load(path) for path in Path("fed").glob("*.npy")}


def check_flat_report(report, path, **expected):
    with open(path, "rb") as file:
        content = file.read()
    latency = report.pop("warm_latency_ms")
    assert list(latency) == ["mean", "p50", "p90", "p95", "p99", "min", "max"]
    rising = [latency[key] for key in ("min", "p50", "p90", "p95", "p99", "max")]
    assert rising == sorted(rising) and 0 < latency["min"] <= latency["mean"] <= latency["max"]
    rate = report["batch_size"] * 1000 / latency["mean"]
    assert report.pop("examples_per_second") == pytest.approx(rate)
    assert report.pop("load_ms") > 0
    assert report.pop("cold_first_inference_ms") > 0
    assert 5 < report.pop("peak_rss_mb") < 5000
    assert report.pop("cpu").strip()
    assert report.pop("platform").strip()
    assert report == {
        "artifact": path,
        "artifact_bytes": len(content),
        "artifact_sha256": hashlib.sha256(content).hexdigest(),
        "threads": 1,
        "batch_size": 1,
        "warmup_iterations": 2,
        "measured_iterations": 7,
        **expected,
    }


COUNTS = ("--warmup", 2, "--iterations", 7)
ONNX = {"python": None, "runtime": "onnxruntime"}
MODEL_ONLY = "neural_model_only_log_mel_input"
END_TO_END = "end_to_end_waveform_to_probability"


def test_the_model_form_prints_and_saves_the_flat_report(tmp_path):
    metadata()
    printed = infermeter("run", "--model", tmp_path / model(), *COUNTS).stdout
    assert (tmp_path / "artifacts/benchmarks/cpu.json").read_text() == printed
    check_flat_report(json.loads(printed), "model.onnx", **ONNX, frames=200, scope=MODEL_ONLY)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("--threads 2 --batch-size 3", {"threads": 2, "batch_size": 3, "frames": 200}),
        ("--frames 33", {"frames": 33}),
        ("--dim t=21", {"frames": 21}),
        ("--frontend kaldi", {"frames": 198}),
        ("--include-frontend", {"frames": 200, "audio_seconds": 2}),
        ("--include-frontend --audio-seconds 0.5", {"frames": 200, "audio_seconds": 0.5}),
        ("--include-frontend --audio-seconds 3600", {"frames": 200, "audio_seconds": 3600}),
        ("--include-frontend --frames 50", {"frames": 50, "audio_seconds": 0.5}),
        ("--include-frontend --frontend torchaudio", {"frames": 201, "audio_seconds": 2}),
        ("--include-frontend --frontend-set hop_length=80", {"frames": 400, "audio_seconds": 2}),
    ],
)
def test_flags_show_in_the_flat_report(tmp_path, flags, expected):
    named = metadata({"frontend": SIZES}, "other.json")
    infermeter(model(), "--metadata", named, "--output", "a/b.json", *COUNTS, *flags.split())
    scope = END_TO_END if "audio_seconds" in expected else MODEL_ONLY
    report = json.loads((tmp_path / "a/b.json").read_text())
    check_flat_report(report, "model.onnx", **ONNX, scope=scope, **expected)


def test_another_kind_of_model_has_null_audio_keys():
    report = json.loads(infermeter("--model", model({"image": (FLOAT, [1, 4])}), *COUNTS).stdout)
    check_flat_report(report, "model.onnx", **ONNX, frames=None, scope=None)


def test_the_artifact_is_never_an_absolute_path(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    done = infermeter("--model", tmp_path / model(), *BRIEF, cwd=tmp_path / "elsewhere")
    assert json.loads(done.stdout)["artifact"] == "model.onnx"


def test_a_flat_report_is_for_one_case_and_spares_the_inputs():
    assert "--export-json" in refusal(model(), "--threads", "1,2", "--output", "out.json")
    assert "without --model" in refusal("--model", model(), model())
    assert "overwrite the input" in refusal(model(), "--output", "./model.onnx")
    assert "two reports" in refusal(model(), "--output", "a.json", "--export-json", "a.json")


def test_generated_features_are_standard_normal_under_a_mask_of_ones():
    metadata({**SIZES, "input_features_name": "b", "frame_mask_name": "a"})
    got = fed(model({"a": (FLOAT, [None] * 2), "b": (FLOAT, [None] * 3)}), "--batch-size", 2)
    assert got["b"].shape == (2, 40, 200) and got["b"].dtype == np.float32
    assert abs(got["b"].mean()) < 0.05 and abs(got["b"].std() - 1) < 0.05
    np.testing.assert_array_equal(got["a"], np.ones((2, 200), np.float32), strict=True)


def test_with_metadata_only_the_endpoint_is_fetched():
    assert "nonfinite_outputs" in codes(case(model()))
    metadata()
    assert "nonfinite_outputs" not in codes(case(model()))
    metadata({**SIZES, "endpoint_output_name": "p"})
    assert "nonfinite_outputs" not in codes(case(model(output="p")))


def test_stages_and_the_real_time_factor():
    metadata()
    record = case(model(), "--include-frontend", "--audio-seconds", 0.5)
    assert [stage["name"] for stage in record["stages"]] == ["frontend", "model"]
    parts = np.sum([stage["samples_ns"] for stage in record["stages"]], axis=0)
    np.testing.assert_array_equal(parts, record["samples_ns"])
    assert record["real_time_factor"] == pytest.approx(record["warm_latency_ms"]["mean"] / 500)
    text = infermeter(model(), "--include-frontend", *BRIEF).stdout
    assert "real-time factor" in text and "whisper was used on the last 2 s" in text


def test_generated_audio_is_noise_of_the_stated_level():
    plain = ("--frontend", "torchaudio", "--include-frontend", "--audio-seconds", 3)
    generated = fed(model(), *plain)["log_mel"]
    known = fed(model(), *plain, "--audio", sounds.write("a.wav", sounds.noise()))["log_mel"]
    assert generated.mean() == pytest.approx(known.mean(), abs=0.3)


def test_turn_detectors_keep_the_end_and_pad_on_the_left():
    metadata()
    audio = sounds.noise(3 * RATE)
    flags = (model(), "--include-frontend", "--audio")
    whole = fed(*flags, sounds.write("a.wav", audio))
    end = fed(*flags, sounds.write("a.wav", audio[RATE:]))
    np.testing.assert_array_equal(whole["log_mel"], end["log_mel"])
    short = fed(*flags, sounds.write("a.wav", audio[:8000]))
    assert short["frame_mask"].tolist() == [[0] * 150 + [1] * 50]


@pytest.mark.parametrize("timed", [("--include-frontend",), ()])
@pytest.mark.parametrize(
    ("dtype", "shape", "arrange"),
    [
        (FLOAT, [1, 40, 300], lambda x: x),
        (FLOAT, [1, 300, 40], lambda x: x.transpose(0, 2, 1)),
        (FLOAT, ["batch", "n", 40], lambda x: x.transpose(0, 2, 1)),
        (FLOAT, ["batch", 1, 40, "n"], lambda x: x[None]),
        (FLOAT, ["batch", 300, 40, 1], lambda x: x.transpose(0, 2, 1)[..., None]),
        (TensorProto.FLOAT16, [1, 40, "n"], lambda x: x.astype(np.float16)),
        (TensorProto.DOUBLE, [1, 40, "n"], lambda x: x.astype(np.float64)),
    ],
)
def test_the_feature_input_is_found_in_the_signature(dtype, shape, arrange, timed):
    flags = ("--frontend", "whisper", "--audio", sounds.write("a.wav", sounds.noise(3 * RATE)))
    usual = fed(model(), *flags)["log_mel"]
    inputs = {"state": (FLOAT, [2, 1, 128]), "x0": (dtype, shape), "sr": (TensorProto.INT64, [])}
    got = fed(model(inputs), *flags, *timed)["x0"]
    np.testing.assert_array_equal(got, arrange(usual), strict=True)


def test_free_axes_are_told_apart_by_their_names():
    inputs = {
        "x0": (FLOAT, ["b", "time", "bins"]),
        "attention_mask": (TensorProto.INT64, ["b", "time"]),
    }
    got = fed(model(inputs), "--frontend", "smart-turn", "--include-frontend", "--audio-seconds", 1)
    assert got["x0"].shape == (1, 800, 80)
    np.testing.assert_array_equal(got["attention_mask"], [[0] * 700 + [1] * 100], strict=True)


def test_a_folder_is_used_in_turn_with_lengths_that_fit(tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/notes.txt").write_text("not audio")
    soundfile.write("clips/a.FLAC", sounds.noise(8000), 8000, format="FLAC")
    soundfile.write("clips/b.wav", sounds.noise(48000).reshape(-1, 2), 48000)
    inputs = {"features": (FLOAT, ["b", "t", 80]), "lengths": (TensorProto.INT64, ["b"])}
    flags = (model(inputs), "--frontend", "kaldi", "--audio", "clips", "--include-frontend")
    record = case(*flags, "--save-inputs", "fed")
    assert len(record["samples_ns"][0]) == 4 and record["speech"]["audio_seconds"] == 0.75
    for number, frames in enumerate([98, 48]):
        assert np.load(f"fed/set_{number}/features.npy").shape == (1, frames, 80)
        assert np.load(f"fed/set_{number}/lengths.npy").tolist() == [frames]


def test_audio_fills_every_example_of_a_batch():
    metadata()
    got = fed(model(), "--audio", sounds.write("a.wav", sounds.noise(8000)), "--batch-size", 3)
    for tensor in got.values():
        assert len(tensor) == 3 and tensor[0].any() and (tensor == tensor[0]).all()


def test_a_list_of_lengths_makes_a_curve():
    flags = ("--frontend", "whisper", "--include-frontend", "--audio-seconds", "0.5,2")
    result = measure(model(), *flags, *BRIEF)
    assert [record["speech"]["frames"] for record in result["cases"]] == [50, 200]


def test_compared_models_keep_their_own_metadata(tmp_path):
    for name, seconds in {"a": 2, "b": 1, "c": 2}.items():
        (tmp_path / name).mkdir()
        model(path=f"{name}/m.onnx")
        metadata({**SIZES, "max_seconds": seconds}, f"{name}/model_metadata.json")
    result = measure("a/m.onnx", "b/m.onnx", "c/m.onnx", "-w", 1, "-r", 3, "--repeats", 2)
    assert [record["inputs"][0]["shape"][2] for record in result["cases"]] == [200, 100, 200]
    assert [bool(entry["outputs"]) for entry in result["comparisons"]] == [False, True]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ([SIZES], ["model_metadata.json", "is a list, but must be an object"]),
        ({"n_mels": 40, "max_seconds": 2}, ["lacks sample_rate, hop_length"]),
        ({**SIZES, "sample_rate": "high"}, ['sample_rate is "high"']),
        ({**SIZES, "n_mels": 64}, ["n_mels is 64", '"log_mel" takes 40']),
        ({**SIZES, "max_seconds": 3}, ["max_seconds is 3", "300 frames", "takes 200"]),
        ({**SIZES, "input_features_name": "mel"}, ['input_features_name is "mel"', '"log_mel"']),
        ({**SIZES, "frame_mask_name": "mask"}, ['frame_mask_name is "mask"', '"frame_mask"']),
        ({**SIZES, "frame_mask_name": "log_mel"}, ["cannot be a mask"]),
        ({**SIZES, "endpoint_output_name": "p"}, ['_name is "p"', '"endpoint_probability"']),
    ],
)
def test_bad_metadata_is_refused_with_the_key_and_both_values(content, words):
    metadata(content)
    message = refusal(model({"log_mel": (FLOAT, [1, 40, 200]), "frame_mask": (FLOAT, [1, 200])}))
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--metadata gone.json", "gone.json"),
        ("--include-frontend", "name one with --frontend"),
        ("--frontend mfcc", "whisper, smart-turn, torchaudio, librosa, kaldi"),
        ("--frontend-set hop_lenght=1", "did you mean hop_length?"),
        ("--frontend-set n_mels=64", "n_mels is 64 in --frontend-set"),
        ("--frames 99999999999", "more than the limit"),
        ("--frontend kaldi --include-frontend --batch-size 2", "leave out --batch-size"),
        ("--frontend kaldi --include-frontend --input frame_mask=1", "leave one out"),
        ("--frontend kaldi --include-frontend --audio-seconds 0.02", "one frame needs 400"),
        ("--frontend kaldi --include-frontend --audio-seconds 90000", "the limit at 16000 Hz"),
        ("--frontend kaldi --include-frontend --audio-seconds 9000 --max-memory 200MB", "200 MB"),
        ("--frontend kaldi --audio .", "holds no WAV"),
        ("--frontend kaldi --audio model.onnx", "cannot be read as audio"),
    ],
)
def test_bad_flags_are_refused(flags, words):
    assert words in refusal(model(), *flags.split())


def test_a_model_that_takes_no_features_or_two_is_refused():
    flags = ("--frontend", "whisper", "--include-frontend")
    assert "none of its inputs" in refusal(model({"audio": (FLOAT, [1, "n"])}), *flags)
    twins = {"a": (FLOAT, [1, 80, "t"]), "b": (FLOAT, [1, 80, "t"])}
    assert "input_features_name" in refusal(model(twins), *flags)


def test_files_of_other_tools_do_not_stop_a_plain_run():
    metadata({"sensor": ["camera"]})
    metadata({"feature_extractor_type": "ViTFeatureExtractor"}, "preprocessor_config.json")
    assert "speech" not in case(model())
    assert "lacks n_mels" in refusal("--model", model())


def test_what_the_front_end_does_not_reproduce_is_said():
    other = {"feature_extractor_type": "ASTFeatureExtractor", "feature_size": 1, "num_mel_bins": 40}
    metadata(other, "preprocessor_config.json")
    assert '"ASTFeatureExtractor"' in refusal(model(), "--include-frontend")
    assert case(model(), "--include-frontend", "--frontend", "kaldi")["status"] == "ok"
    metadata({"frontend": {**SIZES, "variant": "kaldi", "dither": 1}})
    assert "frontend_keys_ignored" in codes(case(model(), "--include-frontend"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_metadata_as_windows_saves_it(tmp_path, encoding):
    text = json.dumps(SIZES, indent=1).replace("\n", "\r\n")
    (tmp_path / "model_metadata.json").write_bytes(text.encode(encoding))
    assert case(model())["speech"]["frames"] == 200


@pytest.mark.parametrize("audio", [np.zeros(RATE), np.ones(RATE), np.full(1, 0.5)])
def test_silent_and_very_short_audio_gives_finite_features(audio):
    got = fed(model(), "--frontend", "smart-turn", "--audio", sounds.write("a.wav", audio))
    assert np.isfinite(got["log_mel"]).all() and got["frame_mask"].any()


def distance_from(expected, path, *flags):
    """How far the timed call's output is from an array, by comparison with a model holding it."""
    session = onnxruntime.InferenceSession(path)
    port, output = session.get_inputs()[0], session.get_outputs()[0].name
    node = helper.make_node("Constant", [], [output], value=numpy_helper.from_array(expected))
    answer = save("answer.onnx", [node], {port.name: (FLOAT, port.shape)}, [output])
    result = measure(path, answer, "--include-frontend", *flags, "-w", 0, "-r", 1, "--repeats", 2)
    return result["comparisons"][0]["outputs"]["max_abs"]


@pytest.mark.slow
@pytest.mark.parametrize("start, end", [(14.4, 17.9), (24.0, 25.9)])
def test_smart_turn_gives_what_pipecat_gives(start, end):
    """A finished turn and an unfinished one. The model is quantised, and on speech that leaves it
    in doubt, a change of 1e-5 in the features can move its answer by 0.3."""
    theirs = runpy.run_path(SMART_TURN / "_whisper_features.py")["compute_whisper_log_mel_features"]
    path = next((SMART_TURN / "data").glob("*.onnx"))
    audio = sounds.read(sounds.speak("a.wav", start, end))
    features = theirs(np.pad(audio, (8 * RATE, 0))[-8 * RATE :])[None]
    expected = onnxruntime.InferenceSession(path).run(None, {"input_features": features})[0]
    flags = ("--frontend", "smart-turn", "--audio", "a.wav")
    assert distance_from(expected, path, *flags) < 0.03
    got = fed(path, *flags, "--include-frontend")["input_features"]
    np.testing.assert_allclose(got, features, atol=1e-4)


@pytest.mark.slow
def test_the_whisper_encoder_gives_what_transformers_gives():
    from transformers import WhisperFeatureExtractor

    path = exports.whisper_tiny_encoder()
    extractor = WhisperFeatureExtractor.from_pretrained(path.parent)
    features = extractor(
        sounds.read(sounds.speak("a.wav")), sampling_rate=RATE, return_tensors="np"
    )
    expected = onnxruntime.InferenceSession(path).run(None, dict(features))[0]
    config = "hf://openai/whisper-tiny/preprocessor_config.json"
    assert distance_from(expected, path, "--audio", "a.wav", "--metadata", config) < 0.01
    got = fed(path, "--audio", "a.wav", "--include-frontend")["input_features"]
    np.testing.assert_allclose(got, features["input_features"], atol=1e-3)


LOADER = ("--python", sys.executable, "--loader", f"{ROOT}/tests/support/turn_detector.py:load")
CHECKPOINT = {
    "model_config": {"n_mels": 40},
    "metadata": {"feature_config": {"sample_rate": 8000, "hop_length": 100}, "max_seconds": 2.0},
}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mels", "keys", "flags", "expected"),
    [
        (80, {}, "--batch-size 2", {"frames": 800, "batch_size": 2}),
        (
            40,
            CHECKPOINT,
            "--include-frontend --audio-seconds 1",
            {"frames": 160, "scope": END_TO_END, "audio_seconds": 1},
        ),
    ],
)
def test_the_flat_report_of_a_checkpoint(mels, keys, flags, expected):
    import torch
    import turn_detector

    turn_detector.save("model.pt", mels, **keys)
    done = infermeter("run", "--model", "model.pt", *LOADER, *COUNTS, *flags.split())
    versions = {"python": sys.version.split()[0], "runtime": f"pytorch-{torch.__version__}"}
    report = json.loads(done.stdout)
    check_flat_report(report, "model.pt", **versions, parameters=mels + 1, **expected)


@pytest.mark.slow
def test_a_checkpoint_and_its_export_agree_from_the_waveform():
    import torch
    import turn_detector

    exported = turn_detector.save("model.pt", 40, **CHECKPOINT)
    inputs = {
        "log_mel": (torch.zeros(1, 40, 160), {}),
        "frame_mask": (torch.ones(1, 160), {}),
    }
    exports.export(exported, exported, "model.onnx", inputs, {"endpoint_probability": {}})
    metadata({**SIZES, **CHECKPOINT["metadata"]["feature_config"]})
    flags = ("--include-frontend", "--audio", sounds.write("a.wav", sounds.speech()[:RATE]))
    result = measure("model.onnx", "model.pt", *LOADER, *flags, "-w", 1, "-r", 3, "--repeats", 2)
    assert result["cases"][1]["inputs"][1]["dtype"] == "bool"
    assert result["comparisons"][0]["outputs"]["max_abs"] < 1e-6


@pytest.mark.slow
def test_a_checkpoint_that_does_not_load_says_why(tmp_path):
    (tmp_path / "broken.py").write_text("def load(path, map_location):\n    raise OSError('mine')")
    (tmp_path / "model.pt").write_text("weights")
    flags = ("--python", sys.executable, "--loader", "broken.py:load", "--include-frontend")
    assert "mine" in infermeter("--model", "model.pt", *flags, code=1).stderr
    assert not (tmp_path / "artifacts/benchmarks/cpu.json").exists()
