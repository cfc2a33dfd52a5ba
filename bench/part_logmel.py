"""Whisper's log-mel features of speech, on one thread, against torch.stft and asrfront."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import asrfront
import numpy as np
import soundfile
import sounds
import torch
import torchaudio
from table import Figure

DRIVER = Path(__file__).resolve().parent.parent / "build" / "tools" / "time_logmel"
RATE = 16000
CALLS = 30


def speech(seconds: int) -> Any:
    return sounds.read(sounds.CALL, RATE)[-seconds * RATE :]


def torch_frontend(audio: Any) -> Callable[[], Any]:
    """The window and the filters are made once, outside the timed call."""
    window = torch.hann_window(400)
    bank = torchaudio.functional.melscale_fbanks(201, 0, 8000, 80, RATE, "slaney", "slaney")
    filters = bank.T.contiguous()
    samples = torch.from_numpy(audio)

    def call() -> Any:
        spectrum = torch.stft(samples, 400, 160, window=window, return_complex=True)
        power = (spectrum[:, :-1].abs() ** 2).contiguous()
        level = (filters @ power).clamp(min=1e-10).log10()
        return (torch.maximum(level, level.max() - 8) + 4) / 4

    return call


def median_ms(call: Callable[[], Any]) -> float:
    times = []
    for _ in range(CALLS):
        start = time.perf_counter_ns()
        call()
        times.append(time.perf_counter_ns() - start)
    return statistics.median(times) / 1e6


def tier_medians_ms(path: Path) -> dict[str, float]:
    printed = subprocess.check_output([DRIVER, path, "whisper", str(CALLS)], text=True)
    rows = [line.split() for line in printed.splitlines()]
    return {row[0]: statistics.median(map(int, row[1:])) / 1e6 for row in rows}


def compare(folder: Path, seconds: int, trials: int) -> Iterator[Figure]:
    audio = speech(seconds)
    path = folder / "audio.wav"
    soundfile.write(path, audio, RATE, subtype="FLOAT")
    peers: dict[str, Callable[[], Any]] = {
        "torch.stft": torch_frontend(audio),
        "asrfront": lambda: asrfront.whisper.log_mel(audio, pad_or_trim=False),
    }
    np.testing.assert_allclose(*(call() for call in peers.values()), atol=1e-3)

    rounds = [
        {name: median_ms(call) for name, call in peers.items()} | tier_medians_ms(path)
        for _ in range(trials)
    ]
    medians = {name: statistics.median(r[name] for r in rounds) for name in rounds[0]}
    tiers = [name for name in medians if name not in peers][::-1]
    for tier in tiers if seconds == 8 else tiers[:1]:
        yield Figure(
            f"{seconds} s of speech, {tier}",
            f"{medians[tier]:.3f} ms",
            "; ".join(f"{peer}: {medians[peer]:.3f} ms" for peer in peers),
            "; ".join(f"{statistics.median(r[p] / r[tier] for r in rounds):.1f}×" for p in peers),
            "≥ 6×; ≥ 1×" if tier == tiers[0] else "",
        )


def run(trials: int | None) -> Iterator[Figure]:
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, torch.inference_mode():
        for seconds in (8, 30):
            yield from compare(Path(folder), seconds, trials or 9)
