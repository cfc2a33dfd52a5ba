"""Real models run with no flags, at the sizes that their users call them with."""

import random

import conformance
import exports
import numpy as np
import pytest
from graphs import first_choice, shapes
from huggingface_hub import hf_hub_download
from support import DATA, infermeter

ONCE = ("-w", 0, "-r", 1)


@pytest.mark.parametrize(
    "path",
    [
        "silero_vad/data/silero_vad.onnx",
        "silero_vad/data/silero_vad_16k_op15.onnx",
        "pipecat/audio/vad/data/silero_vad.onnx",
    ],
)
def test_silero_vad(tmp_path, path):
    got = first_choice(DATA / path, tmp_path)
    assert shapes(got) == {"input": (1, 64 + 512), "state": (2, 1, 128), "sr": ()}
    assert got["sr"] == 16000 and not got["state"].any() and np.abs(got["input"]).max() < 1


@pytest.mark.slow
def test_minilm_from_the_hub(tmp_path):
    got = first_choice("hf://Xenova/all-MiniLM-L6-v2/onnx/model.onnx", tmp_path)
    assert set(shapes(got).values()) == {(1, 128)}
    assert got["attention_mask"].all() and 29000 < got["input_ids"].max() < 30522


@pytest.mark.slow
def test_a_piper_voice(tmp_path):
    voice = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
    got = first_choice(hf_hub_download("rhasspy/piper-voices", voice), tmp_path, *ONCE)
    assert got["input"].shape == (1, 128) and got["input_lengths"].tolist() == [128]
    assert got["scales"].tolist() == [1, 1, 1]


@pytest.mark.slow
def test_kokoro(tmp_path):
    """At a length that keeps the test short; `inspect` shows the one that it would get."""
    model = hf_hub_download("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx")
    assert "int64[1,128] in 0..177" in infermeter("inspect", model).stdout
    got = first_choice(model, tmp_path, "--dim", "sequence_length=16", *ONCE)
    assert got["speed"].tolist() == [1] and 0 < got["style"].std() < 0.2


@pytest.mark.slow
def test_distilgpt2_with_a_cache(tmp_path):
    got = first_choice(exports.distilgpt2_with_cache(), tmp_path)
    assert got["input_ids"].shape == (1, 1) and got["position_ids"].tolist() == [[128]]
    assert got["attention_mask"].tolist() == [[1] * 129]
    assert got["past_key_values.5.value"].shape == (1, 12, 128, 64)


@pytest.mark.slow
def test_whisper(tmp_path):
    got = first_choice(exports.whisper_tiny_encoder(), tmp_path, *ONCE)
    assert shapes(got) == {"input_features": (1, 80, 3000)}
    got = first_choice(exports.whisper_tiny_decoder(), tmp_path, *ONCE)
    assert shapes(got) == {"input_ids": (1, 128), "encoder_hidden_states": (1, 1500, 384)}


@pytest.mark.slow
def test_a_sample_of_onnx_s_own_models(tmp_path):
    names = conformance.runnable(random.Random(3).sample(conformance.every_model(), 150))
    cases = {name: conformance.attempt(name, tmp_path) for name in names}
    assert len(names) > 100
    assert {name: case["error"] for name, case in cases.items() if case["status"] != "ok"} == {}
