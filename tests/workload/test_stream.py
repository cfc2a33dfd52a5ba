"""`infermeter stream`: the chunks and states that a model really gets, and its figures."""

import importlib.util
import json
import sys

import numpy as np
import pytest
import sounds
from models import port, save, unary
from onnx import TensorProto, helper
from support import DATA, infermeter, measure, refusal

SILERO = DATA / "silero_vad/data/silero_vad.onnx"
ONCE = ("-w", 1, "-r", 1, "--repeats", 1)
AUDIO = np.random.default_rng(0).uniform(-1, 1, 8100).astype("f")
node = helper.make_node


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sounds.write("clip.wav", AUDIO)


def counter(state="state_in", result="state_out", samples="samples"):
    """Gives back what it hears, and adds it up in its state."""
    nodes = [
        node("Identity", ["audio"], ["heard"]),
        node("ReduceSum", ["audio"], ["sum"]),
        node("Add", [state, "sum"], [result]),
    ]
    inputs = [port("audio", [1, samples]), port(state, [1, 4])]
    return save("counter.onnx", nodes, inputs, [port("heard", [1, samples]), port(result, [1, 4])])


def stream(*args, **options):
    return measure("stream", *args, *ONCE, **options)["cases"]


def chunks_of(audio, chunk, overlap):
    padded = np.pad(audio, (overlap, -len(audio) % chunk))
    return np.lib.stride_tricks.sliding_window_view(padded, chunk + overlap)[::chunk]


@pytest.mark.slow
@pytest.mark.parametrize("rate", [16000, 8000])
def test_silero_gives_the_probabilities_of_its_makers_python(rate):
    import torch

    spec = importlib.util.spec_from_file_location("vad", DATA / "silero_vad/utils_vad.py")
    spec.loader.exec_module(makers := importlib.util.module_from_spec(spec))
    audio = torch.from_numpy(sounds.read(sounds.CALL, rate))
    expected = makers.OnnxWrapper(str(SILERO)).audio_forward(audio, rate)[0]
    assert expected.min() < 0.05 < 0.95 < expected.max()
    flags = () if rate == 16000 else ("--sample-rate", rate)
    (case,) = stream(SILERO, sounds.CALL, "--save-outputs", "out", *flags)
    assert np.load("out/output.npy").shape == (938, 1, 1)
    np.testing.assert_allclose(np.load("out/output.npy")[:, 0, 0], expected, atol=1e-5, rtol=0)
    assert case["stream"]["carried"] == {"state": "stateN"}


@pytest.mark.parametrize(
    "model, flags, chunk, overlap",
    [
        ({}, (), 512, 0),
        ({"state": "h0", "result": "hn"}, ("--chunk", "10ms", "--overlap", 200), 160, 200),
        ({"state": "cache", "result": "other", "samples": 400}, ("--chunk", 320), 320, 80),
        ({"state": "a", "result": "b", "samples": 400}, ("--carry", "a=b"), 400, 0),
    ],
)
def test_chunks_overlap_and_the_state_is_carried(model, flags, chunk, overlap):
    (case,) = stream(counter(**model), "--audio", "clip.wav", "--save-outputs", "out", *flags)
    expected = chunks_of(AUDIO, chunk, overlap)
    assert np.array_equal(np.load("out/heard.npy")[:, 0], expected)
    sums = np.load(f"out/{model.get('result', 'state_out')}.npy")[:, 0, 0]
    np.testing.assert_allclose(sums, expected.sum(axis=1).cumsum(), atol=1e-3)
    assert len(case["samples_ns"][0]) == len(expected)
    factor = np.mean(case["samples_ns"]) / 1e9 / (chunk / 16000)
    assert case["figures"]["real_time_factor"]["value"] == pytest.approx(factor)


def test_the_overlap_is_what_the_first_window_needs():
    """The chunks then give the frames that the whole recording would."""
    window = np.random.default_rng(1).standard_normal((1, 1, 400)).astype("f")
    nodes = [node("Conv", ["x", "w"], ["y"], strides=[160])]
    save("m.onnx", nodes, [port("x", [1, 1, "n"])], [port("y", [1, 1, "f"])], {"w": window})
    (case,) = stream("m.onnx", "clip.wav", "--save-outputs", "out")
    assert (case["stream"]["chunk"], case["stream"]["overlap"]) == (640, 240)
    frames = chunks_of(AUDIO, 160, 240) @ window[0, 0]
    np.testing.assert_allclose(np.load("out/y.npy").ravel()[: len(frames)], frames, atol=1e-3)


def test_the_graph_pairs_states_whose_names_say_nothing():
    nodes = [node("Unsqueeze", [name, "zero"], [f"{name}_"]) for name in ("audio", "p", "q")]
    nodes.append(
        node("LSTM", ["audio_", "w", "r", "", "", "p_", "q_"], ["", "h", "c"], hidden_size=4)
    )
    nodes += [node("Squeeze", ["c", "zero"], ["first"]), node("Squeeze", ["h", "zero"], ["second"])]
    inputs = [port("audio", [1, 160]), port("p", [1, 4]), port("q", [1, 4])]
    weights = {"zero": [0], "w": np.ones((1, 16, 160), "f"), "r": np.ones((1, 16, 4), "f")}
    save("m.onnx", nodes, inputs, [port("first", [1, 4]), port("second", [1, 4])], weights)
    assert stream("m.onnx", "clip.wav")[0]["stream"]["carried"] == {"p": "second", "q": "first"}


def test_a_function_gets_the_chunk_first_and_a_state_that_the_user_shapes(tmp_path):
    (tmp_path / "adder.py").write_text(
        "def make():\n    return lambda x, total: {'next': total + x.sum()}\n"
    )
    args = ("--shape", "total:1", "--carry", "total=next", "--python", sys.executable)
    stream("python:adder:make", "clip.wav", "--save-outputs", "out", *args)
    sums = chunks_of(AUDIO, 512, 0).sum(axis=1).cumsum()
    np.testing.assert_allclose(np.load("out/next.npy")[:, 0], sums, atol=1e-3)


def test_missed_deadlines_fail_a_gate():
    """No machine copies four million samples in the 2.6 microseconds that one lasts."""
    args = ("--chunk", 1, "--overlap", 4000000, "--sample-rate", 384000, "--audio-seconds", 8e-6)
    (case,) = stream(counter(), *args, "--limit", "missed_deadlines=0", code=3)
    assert (case["stream"]["late_chunks"], case["figures"]["missed_deadlines"]["value"]) == (3, 1)


def test_a_state_that_grows_shows_in_time_and_memory():
    nodes = [
        node("Tile", ["audio", "times"], ["wide"]),
        node("Concat", ["cache", "wide"], ["new_cache"], axis=0),
        node("ReduceMax", ["new_cache"], ["y"]),
    ]
    inputs = [port("audio", [1, 512]), port("cache", ["n", 16384])]
    outputs = [port("y", [1, 1]), port("new_cache", ["m", 16384])]
    save("m.onnx", nodes, inputs, outputs, {"times": [1, 32]})
    (case,) = stream("m.onnx", "clip.wav", "--audio-seconds", 3.2, "--save-outputs", "out")
    (samples,) = case["samples_ns"]
    growth = np.median(samples[75:]) / np.median(samples[:25])
    assert case["figures"]["time_growth"]["value"] == pytest.approx(growth)
    assert case["figures"]["memory_growth_mb"]["value"] > 4
    codes = {warning["code"] for warning in case["warnings"]}
    assert {"memory_grows", "output_not_saved"} <= codes
    assert case["stream"]["source"] == "clip.wav, repeated" and len(np.load("out/y.npy")) == 100


def test_models_are_compared_at_the_real_pace_and_the_result_opens_again(tmp_path):
    other = SILERO.with_name("silero_vad_16k_op15.onnx")
    args = (SILERO, other, "clip.wav", "--real-time", *ONCE, "--save-outputs", "out")
    shown = infermeter("stream", *args, "--export-json", "out.json").stdout
    result = json.loads((tmp_path / "out.json").read_text())
    assert result["groups"][0]["interval_ns"] == pytest.approx(32e6)
    assert result["comparisons"][0]["outputs"]["sets"] == 16
    assert np.load(f"out/{other.name}/stateN.npy").shape == (16, 2, 1, 128)
    for text in shown, infermeter("report", "out.json").stdout:
        assert "16 chunks of 32.0 ms" in text and "missed deadlines" in text


def test_bad_requests_are_refused():
    sounds.write("short.wav", AUDIO[:500])
    for args, words in [
        ((SILERO, "short.wav"), "500 samples at 16000 Hz, fewer than one chunk of 512"),
        (
            (SILERO, "--carry", "state=output"),
            'float32[1,1], but input "state" is float32[2,1,128]',
        ),
        ((SILERO, "--carry", "h=stateN"), 'the input "h", but it has "input", "state", "sr"'),
        ((SILERO, "--carry", "state=hn"), 'the output "hn"'),
        ((SILERO, "--carry", "input=output"), "takes the audio"),
        ((SILERO, "--input", "sr=8000", "--sample-rate", 16000), "--sample-rate alone"),
        ((SILERO, "clip.wav", "short.wav"), "one recording"),
        ((SILERO, "--chunk", 1, "--overlap", 10**8), "lower --audio-seconds or --overlap"),
        ((SILERO, counter(samples=400)), "give --chunk a duration"),
        ((counter(samples=400), "--chunk", 500), "takes exactly 400 samples"),
        ((unary("image.onnx", shape=(1, 3, 8, 8)),), "no input for a waveform"),
    ]:
        assert words in refusal("stream", *args)


def test_a_state_with_no_one_output_is_left_to_the_user():
    nodes = [node("Cast", ["audio"], ["y"], to=TensorProto.FLOAT), node("Neg", ["h"], ["a"])]
    nodes.append(node("Abs", ["h"], ["b"]))
    outputs = [port("y", [1, 512]), port("a", [1, 4]), port("b", [1, 4])]
    save("m.onnx", nodes, [port("audio", [1, 512]), port("h", [1, 4])], outputs)
    assert "--carry h=OUTPUT" in refusal("stream", "m.onnx")
    assert stream("m.onnx", "clip.wav", "--input", "h=0")[0]["stream"]["carried"] == {}


def test_a_large_state_agrees_with_itself_beyond_the_kept_outputs():
    nodes = [node("ReduceSum", ["audio"], ["sum"]), node("Add", ["state_in", "sum"], ["state_out"])]
    inputs = [port("audio", [1, "samples"]), port("state_in", [1, 2**18])]
    pair = [save(f"{n}.onnx", nodes, inputs, [port("state_out", [1, 2**18])]) for n in "ab"]
    infermeter("stream", *pair, "clip.wav", "--audio-seconds", 3, *ONCE, "--fail-if-different")


def test_an_interval_sets_the_deadline():
    flags = ("--interval", "100ns", "--limit", "missed_deadlines=0")
    infermeter("stream", counter(), "clip.wav", *ONCE, *flags, code=3)
