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
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import tokenizing
from support import PROGRAM
from table import Figure
from time_tokenizer import CALLS
from tokenizing import DRIVER, ENCODINGS, locate, rank_file

PEERS = Path(__file__).with_name("time_tokenizer.py")
MIB = 1 << 20
# gigatoken and fastokens refuse p50k_base, whose ranks have a gap, and have only BPE.
RACED = ["cl100k_base", "o200k_base", "gpt2", "qwen2-style"]
TIMED = ["p50k_base", *RACED, "bert-base-uncased", "t5-small", "xlm-roberta-base"]
FASTEST = ["gigatoken", "fastokens"]
ONE_THREAD = {"RAYON_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


Speed = tuple[float, str]  # MiB a second, and a hash of the ids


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


def throughputs(what: str, ours: Speed, peers: dict[str, Speed], target: str) -> Figure:
    """The target is for the first peer."""
    return Figure(
        what,
        f"{ours[0]:.0f} MiB/s",
        "; ".join(
            f"{name}: {speed:.1f}" + ("" if ids == ours[1] else " (OTHER IDS)")
            for name, (speed, ids) in peers.items()
        ),
        "; ".join(f"{ours[0] / speed:.1f}×" for speed, _ in peers.values()),
        target,
    )


def first_pass(name: str, text: Path, trials: int, with_load: bool) -> Iterator[Figure]:
    libraries = ["tiktoken" if name in ENCODINGS else "tokenizers"]
    libraries += FASTEST if name in RACED else []
    calls = ["native", *(call for call in CALLS if call.split(".")[0] in libraries)]
    rounds = [[time_once(call, name, text) for call in calls] for _ in range(trials)]
    medians = {call: median_of([row[i] for row in rounds]) for i, call in enumerate(calls)}
    ours = medians["native"]
    size = text.stat().st_size / MIB
    peers = {
        library: min(
            (medians[c] for c in calls if c.startswith(library)), key=lambda t: t.first_pass
        )
        for library in libraries
    }
    yield throughputs(
        f"{name}, {text.stem}",
        (size / ours.first_pass, ours.checksum),
        {library: (size / peer.first_pass, peer.checksum) for library, peer in peers.items()},
        "≥ 12×" if name in ENCODINGS else "≥ 25×",
    )
    if with_load:
        load = peers[libraries[0]].load
        yield Figure(
            f"{name}, load",
            f"{ours.load * 1e3:.0f} ms",
            f"{libraries[0]}: {load * 1e3:.0f} ms",
            f"{load / ours.load:.1f}×",
            "≥ 4×" if name in ENCODINGS else "",
        )


def built_in(encoding: str, trials: int) -> Iterator[Figure]:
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
        group = cases[start : start + 1 + len(peers)]
        ours, *others = [(case["mb_per_sec"], case["ids_sha256"]) for case in group]
        what = f"{encoding}, built-in `{group[0]['params']['text']}`, replayed"
        yield throughputs(what, ours, dict(zip(peers, others)), "≥ 30×")


def write_texts(folder: Path) -> list[Path]:
    sources = {
        "Python code": tokenizing.python_sources(),
        "many scripts": tokenizing.translations(),
    }
    for label, source in sources.items():
        (folder / f"{label}.txt").write_bytes("".join(tokenizing.take(source, 4 * MIB)).encode())
    return [folder / f"{label}.txt" for label in sources]


def run(trials: int | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        texts = write_texts(Path(folder))
        for name in TIMED:
            for text in texts:
                yield from first_pass(name, text, trials or 3, text == texts[-1])
    for encoding in ENCODINGS:
        yield from built_in(encoding, trials or 3)
