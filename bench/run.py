"""Runs the named parts of the benchmark, or all of them. A part is a file part_NAME.py."""

from __future__ import annotations

import argparse
import importlib
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent


def main() -> None:
    names = sorted(path.stem.removeprefix("part_") for path in HERE.glob("part_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of: {' '.join(names)}")
    parser.add_argument("--trials", type=int, help="fewer trials, for a quick look")
    arguments = parser.parse_args()
    for name in arguments.parts:
        if name not in names:
            parser.error(f"there is no part {name}; choose among {' '.join(names)}")

    # The tests' helpers make the models and call the program.
    sys.path.append(str(HERE.parent / "tests"))
    for name in arguments.parts or names:
        print(f"== {name}", flush=True)
        importlib.import_module(f"part_{name}").run(arguments.trials)


if __name__ == "__main__":
    main()
