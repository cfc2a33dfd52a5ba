"""Lets a Triton kernel that was written for a GPU run in Triton's interpreter."""

from __future__ import annotations

import importlib
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any, Callable


class Driver:
    """What `triton.autotune` and a kernel's own set-up ask of the GPU's driver."""

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """Nothing is timed in the interpreter, so every configuration ties and the first wins."""
        return lambda *arguments, **keywords: [0.0, 0.0, 0.0]

    def get_active_torch_device(self) -> Any:
        return sys.modules["torch"].device("cpu")

    def get_current_device(self) -> int:
        return 0


def is_on() -> bool:
    return os.environ.get("TRITON_INTERPRET") == "1"


def prepare_for(path: str) -> None:
    """Before the file is imported. One that does not mention Triton is spared its import."""
    if is_on() and b"triton" in Path(path).read_bytes() and importlib.util.find_spec("triton"):
        importlib.import_module("triton.runtime").driver.set_active(Driver())


def has_run() -> bool:
    """The interpreter learns a grid at its first launch."""
    builder = getattr(sys.modules.get("triton.runtime.interpreter"), "interpreter_builder", None)
    return getattr(builder, "grid_dim", None) is not None
