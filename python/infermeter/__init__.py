"""infermeter from Python. Each function starts the program, and reads the result that it saves.

Keywords are the command's flags, with underscores: `threads=[1, 2]` is `--threads 1,2`. What goes
wrong raises Error; with `check=False`, a failed case or gate is only recorded in the result.
"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Callable, Union

from . import _program
from ._result import Case, Comparison, Error, Figure, Result

__all__ = [
    "Case",
    "Comparison",
    "Error",
    "Figure",
    "Result",
    "capacity",
    "compare",
    "doctor",
    "generate",
    "inspect",
    "kernel",
    "pipeline",
    "report",
    "run",
    "stream",
    "suite",
    "tokenizers",
    "trend",
]

_Path = Union[str, "os.PathLike[str]"]
_Model = Union[_Path, Callable[..., object]]


def run(
    *models: _Model,
    args: Sequence[object] | None = None,
    kwargs: Mapping[str, object] | None = None,
    **flags: Any,
) -> Result:
    """Times models, functions or torch modules, and compares each with the first.

    A function is called as `function(*args, **kwargs)`, in fresh processes.
    """
    return _program.measure("run", models, {**flags, "args": args, "kwargs": kwargs})


def compare(*rivals: _Model | Result, **flags: Any) -> Result:
    """Compares functions or torch modules as `run` does, or else an old result with a new one."""
    return _program.measure("run" if any(map(callable, rivals)) else "compare", rivals, flags)


def generate(*models: _Path, **flags: Any) -> Result:
    """Times language models: to the first token, and tokens a second."""
    return _program.measure("generate", models, flags)


def stream(*models: _Path, **flags: Any) -> Result:
    """Times a recording chunk by chunk, with the model's state carried."""
    return _program.measure("stream", models, flags)


def capacity(*models: _Model, **flags: Any) -> Result:
    """Finds the most requests a second within a latency limit."""
    return _program.measure("capacity", models, flags)


def pipeline(manifest: _Path | None = None, **flags: Any) -> Result:
    """Times the stages of a pipeline."""
    return _program.measure("pipeline", [manifest] if manifest else [], flags)


def tokenizers(*implementations: str, **flags: Any) -> Result:
    """Times and checks tokenizers."""
    return _program.measure("tokenizers", implementations, flags)


def kernel(*submissions: _Path, **flags: Any) -> Result:
    """Checks, times and scores kernels."""
    return _program.measure("kernel", submissions, flags)


def suite(file: _Path, **flags: Any) -> Result:
    """Does a suite's runs, here or on other machines."""
    return _program.measure("suite", [file], flags)


def trend(*results: _Path | Result, **flags: Any) -> Result:
    """Finds the steps in a history of results. They are in `data["steps"]`."""
    return _program.measure("trend", results, flags)


def report(*results: _Path | Result, **flags: Any) -> Result:
    """Opens saved results as one, and can export or judge them."""
    return _program.measure("report", results, flags)


def inspect(*models: _Path, **flags: Any) -> str:
    """Describes models, and the inputs that they would get."""
    return _program.describe("inspect", models, flags)


def doctor(**flags: Any) -> str:
    """Describes the machine, its noise, and the runtimes that are usable."""
    return _program.describe("doctor", [], flags)
