"""How many of the onnx package's test models run with no flags. Failures are grouped by cause."""

from __future__ import annotations

import collections
import os
import random
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import conformance
import onnxruntime
from onnxruntime.tools.onnxruntime_test import generate_feeds
from table import Figure, count


def peer_runs(name: str) -> bool:
    """In a child, since the generator exits, and its values can crash or hang the runtime."""
    child = os.fork()
    if child == 0:
        try:
            signal.alarm(20)
            for descriptor in (1, 2):
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            session = onnxruntime.InferenceSession(conformance.DATA / name / "model.onnx")
            session.run(None, generate_feeds(session))
            os._exit(0)
        finally:
            os._exit(1)
    return os.waitpid(child, 0)[1] == 0


def run(trials: int | None) -> Iterator[Figure]:
    names = conformance.runnable(conformance.every_model())
    names = random.Random(0).sample(names, min(20 * trials, len(names))) if trials else names
    with tempfile.TemporaryDirectory() as folder:
        cases = [conformance.attempt(name, Path(folder)) for name in names]
    causes = collections.defaultdict(list)
    for name, case in zip(names, cases):
        if case["status"] != "ok":
            causes[conformance.cause(case)].append(name)
    for cause, failed in sorted(causes.items(), key=lambda item: -len(item[1])):
        print(f"{len(failed):4}  {cause}, such as {failed[0]}", file=sys.stderr)
    yield Figure(
        "onnx's test models that run with no flags",
        count(case["status"] == "ok" for case in cases),
        f"`onnxruntime_test`'s inputs: {count(map(peer_runs, names))}",
        target="≥ 95%",
    )
