"""Where things are, and how tests call the program."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
# The tests of tests/gpu can also be pointed at an installed program.
PROGRAM = Path(os.environ.get("INFERMETER", BUILD / "infermeter"))
TOOLS = BUILD / "tools"
CMAKE = ROOT / ".deps" / "build" / "bin" / "cmake"
# The unpacked packages of tests/data-packages.txt.
DATA = ROOT / ".deps" / "data"
# Those of tests/newest-packages.txt.
NEWEST = ROOT / ".deps" / "newest"
# For files that are slow to make and worth keeping between runs.
CACHE = ROOT / ".deps" / "cache"
# Counts for tests that want a result and not a timing.
BRIEF = ("-w", "1", "-r", "3", "--repeats", "1")


def infermeter(*args, code=0, **options):
    """Runs the program and checks its exit code, unless that is None."""
    done = subprocess.run(
        [PROGRAM, *map(str, args)], capture_output=True, text=True, timeout=600, **options
    )
    assert code is None or done.returncode == code, f"{done.returncode}: {done.stdout}{done.stderr}"
    return done


def measure(*args, **options):
    """Runs the program and returns its result file."""
    return json.loads(infermeter(*args, "--export-json", "-", **options).stdout)


def refusal(*args, **options):
    """Returns the one line with which the program turns the arguments down."""
    done = infermeter(*args, code=2, **options)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr
