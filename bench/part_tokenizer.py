"""The native tokenizer on one core, against tiktoken, tokenizers, gigatoken and fastokens.

First passes and loads are medians over fresh processes that take turns. A peer with several calls
is shown by its fastest. Every figure comes with the same ids as ours, or is marked.
"""

from __future__ import annotations

import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import tokenizing
from support import PROGRAM
from time_tokenizer import CALLS
from tokenizing import DRIVER, ENCODINGS, NAMES, locate, rank_file

PEERS = Path(__file__).with_name("time_tokenizer.py")
MIB = 1 << 20
# gigatoken and fastokens refuse p50k_base, whose ranks have a gap, and have only BPE.
RACED = ["cl100k_base", "o200k_base", "gpt2", "qwen2-style"]
TIMED = ["p50k_base", *RACED, "bert-base-uncased", "t5-small", "xlm-roberta-base"]
FASTEST = ["gigatoken", "fastokens"]
ONE_THREAD = {"RAYON_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Timing(NamedTuple):
    load: float
    first_pass: float
    checksum: str


def pin() -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def output_of(*command: object, **variables: str) -> str:
    environment = {**os.environ, **ONE_THREAD, **variables}
    return subprocess.check_output(
        list(map(str, command)), text=True, env=environment, preexec_fn=pin
    )


def file_and_encoding(name: str) -> tuple[str, str]:
    return (str(rank_file(name)), name) if name in ENCODINGS else (locate(name), "")


def time_once(call: str, name: str, text: Path) -> Timing:
    if call == "native":
        printed = output_of(DRIVER, "time", locate(name), text)
    else:
        printed = output_of(sys.executable, PEERS, call, *file_and_encoding(name), text)
    load, first_pass, checksum = printed.split()
    return Timing(float(load), float(first_pass), checksum)


def median_of(timings: list[Timing]) -> Timing:
    load = statistics.median(timing.load for timing in timings)
    return Timing(load, statistics.median(t.first_pass for t in timings), timings[0].checksum)


def first_pass(name: str, text: Path, trials: int) -> None:
    libraries = ["tiktoken" if name in ENCODINGS else "tokenizers"]
    libraries += FASTEST if name in RACED else []
    calls = ["native", *(call for call in CALLS if call.split(".")[0] in libraries)]
    rounds = [[time_once(call, name, text) for call in calls] for _ in range(trials)]
    medians = {call: median_of([row[i] for row in rounds]) for i, call in enumerate(calls)}
    ours = medians["native"]
    size = text.stat().st_size / MIB
    print(f"{name}, {text.stem}: {size / ours.first_pass:.0f} MiB/s, load {ours.load * 1e3:.0f} ms")
    for library in libraries:
        call = min((c for c in calls if c.startswith(library)), key=lambda c: medians[c].first_pass)
        peer = medians[call]
        print(
            f"  {peer.first_pass / ours.first_pass:6.1f}x {call}"
            f" ({size / peer.first_pass:.1f} MiB/s),"
            f" {ours.load / peer.load:.2f} of its load ({peer.load * 1e3:.0f} ms)"
            + ("" if peer.checksum == ours.checksum else ", OTHER IDS"),
            flush=True,
        )


def built_in(encoding: str, trials: int) -> None:
    peers = {"tiktoken": f"tiktoken:{encoding}"}
    peers |= {library: f"python:{PEERS}:{library}" for library in FASTEST if encoding in RACED}
    counts = ["--repeats", trials, "--iterations", 3, "--warmup", 1]
    printed = output_of(
        *[PROGRAM, "tokenizers", f"native:{encoding}", *peers.values(), *counts],
        *["--python", sys.executable, "--export-json", "-"],
        PEER_FILE=str(rank_file(encoding)),
        PEER_ENCODING=encoding,
    )
    cases = json.loads(printed)["cases"]
    for start in range(0, len(cases), 1 + len(peers)):
        ours, *others = cases[start : start + 1 + len(peers)]
        ratios = [
            f"{ours['mb_per_sec'] / other['mb_per_sec']:.1f}x {peer}"
            + ("" if other["ids_sha256"] == ours["ids_sha256"] else " (OTHER IDS)")
            for peer, other in zip(peers, others)
        ]
        print(f"{ours['name']}: {ours['mb_per_sec']:.0f} MiB/s; {', '.join(ratios)}", flush=True)


def write_texts(folder: Path) -> list[Path]:
    sources = {
        "python code": tokenizing.python_sources(),
        "many scripts": tokenizing.translations(),
    }
    for label, source in sources.items():
        (folder / f"{label}.txt").write_bytes("".join(tokenizing.take(source, 4 * MIB)).encode())
    return [folder / f"{label}.txt" for label in sources]


def run(trials: int | None) -> None:
    print("First pass over 4 MiB of real, unrepeated text")
    with tempfile.TemporaryDirectory() as folder:
        texts = write_texts(Path(folder))
        for name in TIMED:
            for text in texts:
                first_pass(name, text, trials or 5)
    print("Replays of the built-in cases, which are repeated text")
    for encoding in ENCODINGS:
        built_in(encoding, trials or 5)
    for name in NAMES:
        tokenizing.assert_exact_cached(name, tokenizing.real_texts(20 * MIB))
    print(f"No id differs on 20 MiB of real text for {', '.join(NAMES)}")
