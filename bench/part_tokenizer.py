"""The native tokenizer on one core, against the fastest peer for each kind of vocabulary.

Each race is a run of `infermeter tokenizers`, which checks the ids and gives the intervals. Its
result file is kept in build/bench/tokenizers.
"""

from __future__ import annotations

import json
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import tokenizing
from support import BUILD, NEWEST, infermeter
from table import Figure
from tokenizing import ENCODINGS, locate, rank_file

PEERS = Path(__file__).with_name("tokenizer_peers.py")
KEPT = BUILD / "bench" / "tokenizers"
TEXTS = {"code": tokenizing.python_sources, "prose": tokenizing.translations}
TEXT_BYTES = 4 << 20
# Repeats, and timed calls in each. The slow peers take a second for a call.
COUNTS = {"gigatoken": (10, 4), "nanotoken": (10, 4), "tokenizers": (6, 1), "tiktoken": (6, 1)}


class Race(NamedTuple):
    vocabulary: str
    peer: str
    # What the lower end of the interval should reach, on the first pass and on replay.
    targets: tuple[int, int] | None = None


RACES = [
    Race("gpt2", "gigatoken", (3, 2)),
    Race("cl100k_base", "gigatoken", (3, 2)),
    Race("bert-base-uncased", "nanotoken", (2, 2)),
    Race("t5-small", "tokenizers", (5, 5)),
]


def measure(race: Race, text: Path, trials: int | None) -> Any:
    name = locate(race.vocabulary)
    variables = {
        "PYTHONPATH": str(NEWEST),
        "PEER_LIBRARY": race.peer,
        "PEER_VOCABULARY": name,
        "PEER_FILE": str(rank_file(name)) if name in ENCODINGS else name,
        "PEER_TEXT": str(text),
    }
    repeats, calls = COUNTS[race.peer]
    pinned = ["--cpus", max(os.sched_getaffinity(0))] if sys.platform == "linux" else []
    kept = KEPT / f"{race.vocabulary}-{race.peer}-{text.stem}.json"
    KEPT.mkdir(parents=True, exist_ok=True)
    infermeter(
        *("tokenizers", f"native:{name}", f"python:{PEERS}:{race.peer}", "--text", text, *pinned),
        *("--repeats", max(trials or repeats, 2), "--warmup", calls // 2, "--iterations", calls),
        *("--python", sys.executable, "--export-json", kept),
        env=os.environ | variables,
    )
    return json.loads(kept.read_text())


def figures(race: Race, label: str, result: Any) -> Iterator[Figure]:
    (comparison,) = result["comparisons"]
    passes = [("first pass", "first_pass_mb_per_sec", "first"), ("replay", "mb_per_sec", "mean")]
    for (name, speed, time), target in zip(passes, race.targets or (0, 0)):
        ours, theirs = (case[speed] for case in result["cases"])
        lead = comparison["figures"][time]
        yield Figure(
            f"{race.vocabulary}, {label}, {name}",
            f"{ours:.0f} MiB/s",
            f"{race.peer}: {theirs:.1f} MiB/s",
            "{ratio:.2f}× ({low:.2f} to {high:.2f})".format(**lead),
            f"≥ {target}×" + ("" if lead["low"] >= target else ": missed") if target else "",
        )


def run_races(races: Iterable[Race], trials: int | None) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        texts = {label: Path(folder, f"{label}.txt") for label in TEXTS}
        for label, text in texts.items():
            whole = "".join(tokenizing.take(TEXTS[label](), TEXT_BYTES))
            # As infermeter reads it, since some peers read the file for themselves.
            text.write_bytes(re.sub("\r\n?", "\n", whole).replace("\ufeff", "").encode())
        for race in races:
            for label, text in texts.items():
                yield from figures(race, label, measure(race, text, trials))


def run(trials: int | None) -> Iterator[Figure]:
    return run_races(RACES, trials)
