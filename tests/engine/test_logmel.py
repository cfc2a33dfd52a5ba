"""The log-mel front end, on every tier, against the libraries whose variants it reproduces."""

import json
import subprocess

import numpy as np
import pytest
import soundfile
import sounds
from sounds import RATE
from support import TOOLS

SIGNALS = pytest.mark.parametrize("signal", [sounds.speech, sounds.noise])


@pytest.fixture
def ours(tmp_path):
    """Gives the waveform, the mask and each tier's features, for samples or a file."""

    def run(audio, **settings):
        if isinstance(audio, np.ndarray):
            audio = sounds.write(tmp_path / "audio.wav", audio, settings.get("sample_rate", RATE))
        command = [TOOLS / "logmel", audio, json.dumps(settings), tmp_path]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode != 0:
            raise ValueError(done.stderr)
        saved = {path.stem: np.load(path) for path in tmp_path.glob("*.npy")}
        return saved.pop("waveform"), saved.pop("mask"), saved

    return run


def agree(result, expected, tolerance):
    tiers = result[2]
    assert "portable" in tiers
    for tier, features in tiers.items():
        assert features.shape == tuple(expected.shape)
        error = np.abs(features - np.asarray(expected)).max()
        assert error <= tolerance, tier


def whisper(audio, mels=80, seconds=30, side="right", **call):
    from transformers import WhisperFeatureExtractor

    extractor = WhisperFeatureExtractor(mels, chunk_length=seconds, padding_side=side)
    made = extractor(audio, sampling_rate=RATE, return_attention_mask=True, **call)
    return made["input_features"][0], made["attention_mask"][0]


@pytest.mark.slow
@SIGNALS
@pytest.mark.parametrize(
    ("mels", "seconds", "side", "normalize"),
    [
        (80, 30, "right", False),
        (128, 2, "right", False),
        (80, 8, "left", False),
        (80, 8, "right", True),
    ],
)
def test_whisper(ours, signal, mels, seconds, side, normalize):
    features, mask = whisper(signal(), mels, seconds, side, do_normalize=normalize)
    scaling = "before_padding" if normalize else "none"
    result = ours(signal(), n_mels=mels, max_seconds=seconds, pad=side, normalize_waveform=scaling)
    agree(result, features, 1e-3)
    np.testing.assert_array_equal(result[1], mask)


@pytest.mark.slow
@SIGNALS
@pytest.mark.parametrize("copies", [1, 3])
def test_smart_turn(ours, signal, copies):
    audio = np.tile(signal() + 0.01, copies)
    last = np.pad(audio, (8 * RATE, 0))[-8 * RATE :]
    features, _ = whisper(last, seconds=8, do_normalize=True)
    agree(ours(audio, variant="smart-turn"), features, 1e-3)


@pytest.mark.slow
@SIGNALS
@pytest.mark.parametrize(
    ("settings", "theirs"),
    [
        ({}, {}),
        ({"n_fft": 512, "win_length": 321, "hop_length": 160, "f_min": 60, "f_max": 7600}, None),
        ({"edges": "none", "win_length": 300}, {"center": False, "win_length": 300}),
        ({"power": 1, "n_mels": 40}, None),
    ],
)
def test_torchaudio(ours, signal, settings, theirs):
    import torch
    from torchaudio.transforms import AmplitudeToDB, MelSpectrogram

    theirs = {"n_mels": 80, "hop_length": 200, **(settings if theirs is None else theirs)}
    to_db = AmplitudeToDB("magnitude" if settings.get("power") == 1 else "power")
    expected = to_db(MelSpectrogram(**theirs)(torch.from_numpy(signal())))
    agree(ours(signal(), variant="torchaudio", **settings), expected, 0.05)


@pytest.mark.slow
@SIGNALS
@pytest.mark.parametrize(("rate", "mels"), [(16000, 80), (22050, 128)])
def test_librosa(ours, signal, rate, mels):
    import librosa

    expected = librosa.power_to_db(librosa.feature.melspectrogram(y=signal(), sr=rate, n_mels=mels))
    agree(ours(signal(), variant="librosa", sample_rate=rate, n_mels=mels), expected, 0.002)


@pytest.mark.slow
@SIGNALS
@pytest.mark.parametrize(
    ("settings", "theirs"),
    [
        ({}, {}),
        ({"input_scale": 32768, "window": "hamming_symmetric"}, {"window_type": "hamming"}),
        (
            {"window": "hann_symmetric", "n_mels": 23},
            {"window_type": "hanning", "num_mel_bins": 23},
        ),
        ({"remove_dc": False}, {"remove_dc_offset": False}),
        ({"preemphasis": 0}, {"preemphasis_coefficient": 0}),
    ],
)
def test_kaldi(ours, signal, settings, theirs):
    import torch
    from torchaudio.compliance import kaldi

    audio = torch.from_numpy(signal())[None] * settings.get("input_scale", 1)
    expected = kaldi.fbank(audio, **{"num_mel_bins": 80, **theirs}).T
    agree(ours(signal(), variant="kaldi", **settings), expected, 0.005)


def by_definition(audio, n_fft, hop=100, mels=12):
    """Band energies on HTK's scale under a periodic Hamming window, in double precision."""
    padded = np.pad(audio.astype(np.float64), n_fft // 2, mode="reflect")
    frames = np.lib.stride_tricks.sliding_window_view(padded, n_fft)[::hop]
    power = np.abs(np.fft.rfft(frames * np.hamming(n_fft + 1)[:-1])) ** 2
    corners = 700 * np.expm1(np.linspace(0, np.log1p(8000 / 700), mels + 2))
    hertz = np.fft.rfftfreq(n_fft, 1 / RATE)
    return np.array([power @ np.interp(hertz, corners[b : b + 3], [0, 1, 0]) for b in range(mels)])


PLAIN = {"variant": "torchaudio", "window": "hamming", "hop_length": 100, "n_mels": 12}


@pytest.mark.parametrize("n_fft", [4, 5, 6, 7, 32, 75, 96, 441, 551, 960, 1102, 1103, 4096])
def test_any_fft_size(ours, n_fft):
    audio = sounds.noise(5000)
    expected = np.log(by_definition(audio, n_fft) + 1e-4)
    agree(ours(audio, **PLAIN, n_fft=n_fft, log="ln", log_offset=1e-4), expected, 1e-4)


@pytest.mark.parametrize("samples", [1, 2, 99, 100, 199, 200, 201, 1599, 1600, 1601])
def test_audio_shorter_than_a_window_is_reflected_as_numpy_does(ours, samples):
    audio = sounds.noise(samples)
    expected = (by_definition(audio, 400) - 2) / 3
    agree(ours(audio, **PLAIN, log="none", output_mean=2, output_std=3), expected, 1e-4)


@pytest.mark.parametrize(
    ("variant", "level"),
    [("whisper", -1.5), ("smart-turn", -1.5), ("librosa", -100), ("kaldi", np.log(2.0**-23))],
)
def test_silence_gives_the_floor(ours, variant, level):
    for features in ours(np.zeros(RATE, np.float32), variant=variant)[2].values():
        np.testing.assert_allclose(features, level, atol=1e-4)


def test_the_mask_marks_audio_and_never_nothing(ours):
    turn = {"keep": "last", "max_seconds": 1}
    assert ours(sounds.noise(1600), **turn)[1].tolist() == [0] * 90 + [1] * 10
    assert ours(sounds.noise(5), **turn)[1].tolist() == [0] * 99 + [1]
    assert ours(sounds.noise(1600), **turn, pad="none")[1].tolist() == [1] * 10


@pytest.mark.parametrize(
    ("name", "rate", "channels"),
    [
        ("a.wav", 8000, 1),
        ("a.wav", 48000, 2),
        ("a.flac", 44100, 3),
        ("a.ogg", 16000, 2),
        ("a.mp3", 22050, 1),
    ],
)
def test_files_are_mixed_and_resampled(ours, tmp_path, name, rate, channels):
    audio = sounds.noise(70001 * channels).reshape(-1, channels)
    soundfile.write(tmp_path / name, audio, rate)
    np.testing.assert_allclose(ours(tmp_path / name)[0], sounds.read(tmp_path / name), atol=1e-5)


def test_what_is_not_audio_is_refused(ours, tmp_path):
    path = tmp_path / "bad.wav"
    for make, message in [
        (lambda: None, "No such file"),
        (lambda: path.write_bytes(b""), "the file is empty"),
        (lambda: path.write_text("not a sound\n" * 9), "use a WAV, FLAC, Ogg or MP3 file"),
        (lambda: sounds.write(path, np.zeros(0)), "holds no audio"),
        (lambda: sounds.write(path, np.array([0, np.nan])), "the sample nan"),
        (lambda: sounds.write(path, np.zeros(9), rate=7), "sample rate is 7 Hz"),
    ]:
        make()
        with pytest.raises(ValueError, match=f"bad.wav: .*{message}"):
            ours(path)


def test_audio_past_the_limit_is_refused_unread(ours, tmp_path):
    soundfile.write(tmp_path / "long.flac", np.zeros(800_000), 1000)
    with pytest.raises(ValueError, match="longer than the limit of 0.2 hours at 384000 Hz"):
        ours(tmp_path / "long.flac", sample_rate=384000)
