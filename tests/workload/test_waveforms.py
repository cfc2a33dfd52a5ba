"""`run` on models that take or give a waveform."""

import json
from pathlib import Path

import numpy as np
import pytest
import sounds
from models import port, save, unary
from onnx import TensorProto, helper
from support import BRIEF, DATA, measure, refusal

node = helper.make_node


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    unary("model.onnx", shape=("batch", "n"), name="input_values")


def seconds_of(case):
    """Of the audio that its real-time factor stands on."""
    return np.mean(case["samples_ns"]) / 1e9 / case["figures"]["real_time_factor"]["value"]


@pytest.mark.slow
@pytest.mark.parametrize("rate, normalised", [(16000, True), (8000, False)])
def test_a_recording_is_prepared_as_transformers_does(rate, normalised):
    from transformers import Wav2Vec2FeatureExtractor

    extractor = Wav2Vec2FeatureExtractor(sampling_rate=rate, do_normalize=normalised)
    extractor.save_pretrained(".")
    audio = sounds.read(sounds.speak("clip.wav"), rate)
    (case,) = measure("model.onnx", "--audio", "clip.wav", "--save-inputs", "in", *BRIEF)["cases"]
    expected = extractor(audio, sampling_rate=rate)["input_values"]
    np.testing.assert_allclose(np.load("in/input_values.npy"), expected, atol=1e-4)
    assert seconds_of(case) == pytest.approx(len(audio) / rate)


def test_lengths_of_noise_make_a_curve():
    cases = measure("model.onnx", "--audio-seconds", "0.5,2", "--batch-size", 3, *BRIEF)["cases"]
    assert [case["inputs"][0]["shape"] for case in cases] == [[3, 8000], [3, 32000]]
    assert [seconds_of(case) for case in cases] == pytest.approx([1.5, 6])


def test_clips_are_cut_or_padded_to_a_fixed_length():
    unary("model.onnx", shape=(1, 1, 800))
    Path("clips").mkdir()
    for count in 400, 900:
        sounds.write(f"clips/{count}.wav", np.full(count, 0.5))
    (case,) = measure("model.onnx", "--audio", "clips", "--save-inputs", "in", *BRIEF)["cases"]
    assert [np.load(f"in/set_{i}/x.npy").sum() for i in (0, 1)] == [200, 400]
    assert seconds_of(case) == pytest.approx(600 / 16000)
    assert "takes 0.05 s at most" in refusal("model.onnx", "--audio-seconds", 1)


def test_a_log_mel_is_never_put_into_a_state():
    silero = DATA / "silero_vad/data/silero_vad.onnx"
    for flags in ("--include-frontend",), ("--audio", sounds.CALL):
        assert "none of its inputs" in refusal(silero, "--frontend", "kaldi", *flags)


@pytest.mark.parametrize("output", ["output", "waveform"])
def test_speech_from_text_is_rated_by_its_length(output):
    nodes = [node("Gather", ["table", "ids"], ["e"]), node("Reshape", ["e", "shape"], [output])]
    constants = {"table": np.ones((50, 300), "f"), "shape": [1, 1, -1]}
    inputs = [port("ids", [1, "tokens"], TensorProto.INT64)]
    save("voice.onnx", nodes, inputs, [port(output, [1, 1, "time"])], constants)
    run = ("voice.onnx", "--dim", "tokens=40", *BRIEF)
    (case,) = measure(*run)["cases"]
    assert "real_time_factor" not in case["figures"]
    warned = "sample_rate_unknown" in [warning["code"] for warning in case["warnings"]]
    assert warned == (output == "waveform")
    assert seconds_of(measure(*run, "--sample-rate", 24000)["cases"][0]) == pytest.approx(0.5)
    Path("voice.onnx.json").write_text(json.dumps({"audio": {"sample_rate": 8000}}))
    assert seconds_of(measure(*run)["cases"][0]) == pytest.approx(1.5)


def test_a_sweep_of_a_caches_depth_has_one_new_token_throughout():
    nodes = [
        node("Gather", ["table", "input_ids"], ["e"]),
        node("Unsqueeze", ["e", "one"], ["key"]),
        node("Concat", ["past_key", "key"], ["present_key"], axis=2),
    ]
    inputs = [port("input_ids", [1, "new"], TensorProto.INT64), port("past_key", [1, 1, "past", 8])]
    constants = {"table": np.ones((50, 8), "f"), "one": [1]}
    save("decoder.onnx", nodes, inputs, [port("present_key", [1, 1, "all", 8])], constants)
    for depths, tokens in ("0,16", [1, 1]), ("0", [128]):
        cases = measure("decoder.onnx", "--dim", f"past={depths}", *BRIEF)["cases"]
        assert [case["inputs"][0]["shape"][1] for case in cases] == tokens
