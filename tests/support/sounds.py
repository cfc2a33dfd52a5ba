"""Audio for the tests of speech models."""

import functools

import numpy as np
import soundfile
import soxr
from support import DATA

RATE = 16000
# 30 seconds of a telephone call between two people.
CALL = DATA / "pyannote/audio/sample/sample.wav"


def speak(path, start=24.0, end=28.45):
    """Writes the call between two times, by default one sentence of it, at 22,050 Hz."""
    rate = 22050
    soundfile.write(path, read(CALL, rate)[int(start * rate) : int(end * rate)], rate)
    return path


def read(path, rate=RATE):
    """The file as librosa.load gives it."""
    audio, file_rate = soundfile.read(path, dtype="float32", always_2d=True)
    return (
        soxr.resample(audio.mean(axis=1), file_rate, rate) if file_rate != rate else audio.mean(1)
    )


def write(path, audio, rate=RATE):
    """Loses nothing."""
    soundfile.write(path, audio, rate, subtype="FLOAT")
    return path


@functools.cache
def speech():
    return read(CALL)[24 * RATE : 57 * RATE // 2]


def noise(samples=3 * RATE + 77):
    return np.random.default_rng(samples).normal(0, 0.05, samples).astype(np.float32)
