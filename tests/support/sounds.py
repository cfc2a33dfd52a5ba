"""Audio for the tests of speech models."""

import functools
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr

RATE = 16000
WORDS = "Could you tell me when the next train to the coast leaves, and from which platform?"


def speak(path, words=WORDS):
    """Writes about 4.5 seconds of speech at 22,050 Hz."""
    subprocess.run(["espeak-ng", "-w", path, words], check=True)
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
    with tempfile.TemporaryDirectory() as folder:
        return read(speak(Path(folder) / "speech.wav"))


def noise(samples=3 * RATE + 77):
    return np.random.default_rng(samples).normal(0, 0.05, samples).astype(np.float32)
