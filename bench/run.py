"""Runs the named parts of the benchmark, or all of them, and prints their table.

A part is a file part_NAME.py. Its figures are kept in build/bench, so that --table can print those
of all the parts that have run.
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import sys
from pathlib import Path

from table import Figure, row, table

HERE = Path(__file__).resolve().parent
KEPT = HERE.parent / "build" / "bench"
# In the table's order.
PARTS = [
    *("same", "same_threads", "same_busy", "slower", "gate", "compare", "trend", "trend_real"),
    *("crowded", "sooner", "faults"),
    *("overhead", "python", "pipeline", "startup", "scale", "coverage", "inputs", "quality"),
    "runtimes",
    *("llama", "llama_same"),
    *("capacity", "capacity_holds", "dispatch"),
    *("steps", "genai"),
    *("logmel", "exact", "tokenizer", "tokenizer_more"),
    *("kernel", "fair", "honest", "explain", "gpu"),
]


def run_part(name: str, trials: int | None) -> None:
    figures = []
    for figure in importlib.import_module(f"part_{name}").run(trials):
        print(row(name, *figure), file=sys.stderr, flush=True)
        figures.append(figure)
    KEPT.mkdir(parents=True, exist_ok=True)
    (KEPT / f"{name}.json").write_text(json.dumps(figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {' '.join(PARTS)}")
    parser.add_argument("--trials", type=int, help="fewer trials, for a quick look")
    parser.add_argument("--table", action="store_true", help="run nothing")
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in PARTS:
            parser.error(f"there is no part {name}; choose among {' '.join(PARTS)}")

    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # The tests' helpers make the models and call the program.
    sys.path.append(str(HERE.parent / "tests" / "support"))
    parts = {}
    for name in arguments.parts or PARTS:
        if not arguments.table:
            run_part(name, arguments.trials)
        if (KEPT / f"{name}.json").exists():
            parts[name] = [Figure(*f) for f in json.loads((KEPT / f"{name}.json").read_text())]
    print(table(parts))


if __name__ == "__main__":
    main()
