"""`trend` on real histories of 60 runs, in which the model gains 5%, 10% or 25% of work, or none.

The four are measured in turn, so that they meet the same machine. The peer sees only the medians;
`trend` also sees that the file changed, so it is counted once more with the hashes taken out. A
step that `trend` blames on the machine is still counted as a false alarm, and then apart.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterator, Sequence

import histories
import models
from support import ROOT, measure
from table import Figure, count
from trials import LAYERS, model_pair

KEPT = ROOT / "build/bench/trend_real"
# The percentage of work that is added, and where in the history.
PLANTED = {0: 1, 5: 0.5, 10: 0.35, 25: 0.65}


def run(trials: int | None) -> Iterator[Figure]:
    runs = trials or 60
    shutil.rmtree(KEPT, ignore_errors=True)
    for name in "whole", "blind":
        (KEPT / name).mkdir(parents=True)
    with model_pair(2) as (base, _):
        height = measure(base, "-r", 1)["cases"][0]["inputs"][0]["shape"][2]
        for i in range(runs):
            for percent, place in PLANTED.items():
                layers = LAYERS * (100 + percent * (i >= int(place * runs))) // 100
                model = models.convolutions(base.with_name(f"{percent}.onnx"), layers, height)
                result = measure(model, "-w", 5, "-r", 40, "--repeats", 3)
                (KEPT / f"whole/{i:03}-{percent}.json").write_text(json.dumps(result))
                result["cases"][0].update(artifact=None, runtime=None)
                (KEPT / f"blind/{i:03}-{percent}.json").write_text(json.dumps(result))
    planted: dict[str, Sequence[int]] = {
        f"{percent}.onnx": [int(place * runs)] * bool(percent) for percent, place in PLANTED.items()
    }
    whole, blind = (
        list(histories.findings(KEPT / n, planted).values()) for n in ("whole", "blind")
    )
    yield histories.figure(f"4 histories of {runs} real runs", whole, True)
    yield histories.figure("the same without the models' hashes", blind, False)
    causes: dict[bool, list[str]] = {True: [], False: []}
    for series in whole:
        for step in series.ours:
            causes[bool(histories.tally(series.planted, [step["index"]])[0])].append(step["cause"])
    yield Figure("located steps blamed on the model", count(c == "model" for c in causes[True]), "")
    yield Figure(
        "other steps blamed on the machine", count(c == "machine" for c in causes[False]), ""
    )
