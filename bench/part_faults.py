"""Signals, `timeout`, killed workers and full destinations, each at a random moment of a run."""

from __future__ import annotations

import contextlib
import json
import os
import random
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import models
from support import PROGRAM
from table import Figure, count

SIGNALS = {"SIGINT": signal.SIGINT, "SIGTERM": signal.SIGTERM, "SIGHUP": signal.SIGHUP}
FAULTS = [*SIGNALS, "timeout", "killed worker", "full destination", "SIGKILL"]


def processes_marked(folder: Path) -> list[int]:
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            found += [int(process.name)] * (bytes(folder) in (process / "environ").read_bytes())
    return found


def children_of(pid: int) -> list[int]:
    with contextlib.suppress(OSError):
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
    return []


def inject(fault: str, model: Path, folder: Path, chance: random.Random) -> tuple[bool, bool]:
    """Whether it kept the repeats that had been finished, and whether it left no process."""
    out = folder / "out.json"
    out.unlink(missing_ok=True)
    full = fault == "full destination"
    repeats = 2 if full else 4 if fault == "killed worker" else 1000
    words = [PROGRAM, model, model, "-w", 1, "-r", 8, "--repeats", repeats]
    words += ["--export-json", "/dev/full" if full else out]
    process = subprocess.Popen(
        list(map(str, ["timeout", "1h", *words] if fault == "timeout" else words)),
        env={**os.environ, "TMPDIR": str(folder)},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    # A repeat is over once a worker of the next has been seen.
    seen: set[int] = set()
    wanted = chance.randint(1, 6)
    workers: list[int] = []
    while not full and len(seen) < wanted and process.poll() is None:
        parents = children_of(process.pid) if fault == "timeout" else [process.pid]
        workers = [pid for parent in parents for pid in children_of(parent)]
        seen.update(workers)
        time.sleep(0.001)
    time.sleep(chance.uniform(0, 0.06))
    if fault == "killed worker":
        with contextlib.suppress(ProcessLookupError, IndexError):
            os.kill(chance.choice(children_of(process.pid)), signal.SIGKILL)
    elif not full:
        # An alarm is what tells `timeout` that its time is up.
        process.send_signal({**SIGNALS, "timeout": signal.SIGALRM}.get(fault, signal.SIGKILL))
    message = process.communicate(timeout=60)[1]
    if rescued := re.search(r"the result was saved as (.*)\)", message):
        Path(rescued[1]).rename(out)
    deadline = time.monotonic() + 2
    while (strays := processes_marked(folder)) and time.monotonic() < deadline:
        time.sleep(0.01)
    for pid in strays:
        os.kill(pid, signal.SIGKILL)
    finished = repeats if full else (len(seen) - 1) // 2
    kept = out.exists() and all(
        sum(len(samples) == 8 for samples in case["samples_ns"]) >= finished
        for case in json.loads(out.read_text())["cases"]
    )
    return kept, not strays


def run(trials: int | None) -> Iterator[Figure]:
    chance = random.Random(0)
    kept, clean = [], []
    with tempfile.TemporaryDirectory() as name:
        model = models.unary(Path(name) / "relu.onnx")
        for trial in range(trials or 1000):
            fault = FAULTS[trial % len(FAULTS)]
            whole, tidy = inject(fault, model, Path(name), chance)
            kept += [whole] * (fault != "SIGKILL")
            clean.append(tidy)
            if not tidy or not kept[-1]:
                print(f"{trial}: {fault}: kept {whole}, tidy {tidy}", file=sys.stderr)
    yield Figure("faults that leave no process", count(clean), "", target="all")
    yield Figure("faults short of SIGKILL that lose no repeat", count(kept), "", target="all")
