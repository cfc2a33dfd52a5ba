"""llama.cpp's own benchmark, from the build that infermeter is given."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

from ggufs import LLAMA

# llama-bench turns flash attention off, and the library's default is to use it.
OUR_FLAGS = ("--llama-lib", LLAMA, "--set", "flash_attn=1")


def run(model: Path, threads: int, depth: int, prompt: int, steps: int, times: int) -> Any:
    """The record of one test, so one of `prompt` and `steps` is 0."""
    flags = {"-m": model, "-t": threads, "-d": depth, "-p": prompt, "-n": steps, "-r": times}
    words = [str(word) for flag in flags.items() for word in flag]
    command = [str(LLAMA / "bin/llama-bench"), *words, "-fa", "1", "-ngl", "0", "-o", "json"]
    [record] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return record
