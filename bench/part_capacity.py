"""The search on MiniLM and one rate's p99, against LoadGen's Server scenario on the same setting.

A trial is a second of each of LoadGen's steps. Its own rules want 600.
"""

from __future__ import annotations

import math
import statistics
import time
from collections.abc import Iterator

from serving import Server, Step, capacity, flags_of, limit_ms, loadgen_step
from table import Figure
from trials import raw_results

HALVINGS = 5
PAIRS = 7
OFFICIAL_STEP_SECONDS = 600


def bisect(server: Server, saturation: float, seconds: float) -> tuple[float, list[Step]]:
    """The highest rate whose p99 is within the limit, to 3% of saturation. LoadGen's own verdict
    is stricter, as it also wants confidence that the p99 is."""
    low, high, steps = 0.0, saturation, []
    for _ in range(HALVINGS):
        steps.append(loadgen_step(server, (low + high) / 2, seconds))
        low, high = (
            (steps[-1].rate, high) if steps[-1].p99_ms <= limit_ms() else (low, steps[-1].rate)
        )
    return (low + high) / 2, steps


def run(trials: int | None) -> Iterator[Figure]:
    seconds = trials or 20
    limit_ms()  # before the search is timed
    with raw_results("capacity") as raw:
        start = time.monotonic()
        raw.append(
            capacity(
                "--limit", f"p99={limit_ms()}ms", *(("--time", f"{trials}s") if trials else ())
            )
        )
        our_seconds = time.monotonic() - start
        (case,) = raw[-1]["cases"]
        if case["status"] != "ok":
            yield Figure("MiniLM's capacity", case["error"], "")
            return
        found = case["figures"]["capacity_per_second"]
        params = case["params"]
        (setting,) = [s for s in case["settings"] if flags_of(s) == flags_of(params)]
        server = Server(params)
        saturation = 1000 * params["instances"] * params["batch_size"] / setting["call_ms"]
        theirs, steps = bisect(server, saturation, seconds)

        rate = round(0.8 * found["value"], 1)
        # A tail follows the machine's mood, so the two take turns.
        pairs = []
        for seed in range(PAIRS):
            flags = ("--rate", rate, "--seed", seed, "--time", f"{seconds / 3}s", "--repeats", 2)
            raw.append(capacity(*flags_of(params), *flags))
            ours = raw[-1]["cases"][0]["figures"].get("response_p99_ms", {}).get("value", math.nan)
            pairs.append((ours, loadgen_step(server, rate, seconds / 3).p99_ms))
        raw.append({"loadgen": [each._asdict() for each in steps], "pairs": pairs})

    yield Figure(
        f"MiniLM's capacity within a p99 of {limit_ms()} ms",
        f"{found['value']:.0f}/s ({found['low']:.0f} to {found['high']:.0f})",
        f"LoadGen: {theirs:.0f}/s",
        f"{found['value'] / theirs:.3f}",
        "±10%",
    )
    yield Figure(
        f"its p99 at {rate:g}/s",
        f"{statistics.median(a for a, _ in pairs):.1f} ms",
        f"LoadGen: {statistics.median(b for _, b in pairs):.1f} ms",
        f"{statistics.median(a / b for a, b in pairs):.3f}",
        "±10%",
    )
    yield Figure(
        f"the search, over {len(case['settings'])} settings",
        f"{our_seconds:.0f} s",
        f"LoadGen, for one: {sum(each.seconds for each in steps):.0f} s here, and"
        f" {HALVINGS * OFFICIAL_STEP_SECONDS:,} s by its rules",
        target="≤ 90 s",
    )
