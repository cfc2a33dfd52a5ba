"""Whether fresh runs, each on other arrivals, keep the limit at the lower end of the interval."""

from __future__ import annotations

from collections.abc import Iterator

from serving import capacity, flags_of, limit_ms
from table import Figure, count
from trials import raw_results


def run(trials: int | None) -> Iterator[Figure]:
    brief = ("--time", "3s") if trials == 1 else ()
    with raw_results("capacity_holds") as raw:
        raw.append(capacity("--limit", f"p99={limit_ms()}ms", *brief))
        (case,) = raw[0]["cases"]
        if case["status"] != "ok":
            yield Figure("MiniLM's capacity", case["error"], "")
            return
        rate = f"{case['figures']['capacity_per_second']['low']:.1f}"
        for seed in range(1, 1 + (trials or 10)):
            raw.append(capacity(*flags_of(case["params"]), "--rate", rate, "--seed", seed, *brief))
    fresh = [result["cases"][0] for result in raw[1:]]
    yield Figure(
        f"fresh runs at {rate}/s that keep a p99 of {limit_ms()} ms",
        count(c["status"] == "ok" and c["figures"]["p99"]["value"] <= limit_ms() for c in fresh),
        "",
        target="≥ 90%",
    )
