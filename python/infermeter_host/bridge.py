"""What src/runtime/python/session.c calls. Text is JSON, and a tensor is a plain tuple."""

from __future__ import annotations

import ctypes
import importlib
import json
import math
import os
import sys
from types import TracebackType
from typing import Any

from . import lazy
from .protocol import BaseAdapter, Call, Refusal, Tensor

# Libraries size their pools by these when they are imported.
THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "RAYON_NUM_THREADS",
)
# As im_value_kind numbers them.
DENSE, SEQUENCE, ABSENT = range(3)


def legal(value: Any) -> Any:
    """The value without what Python's JSON allows and jansson's does not."""
    if isinstance(value, dict):
        return {legal(str(key)): legal(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [legal(item) for item in value]
    if isinstance(value, str):
        return value.replace("\0", "\\0").encode(errors="backslashreplace").decode()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return str(value)
    return value


def receive(name: str, dtype: str, shape: Any, data: Any, items: Any) -> Tensor:
    return Tensor(name, dtype, shape, data, items and [receive(*item) for item in items])


def lend(tensor: Tensor) -> tuple[object, ...]:
    """The last field keeps the data alive for as long as C holds the tuple."""
    name = legal(tensor.name)
    if tensor.data is None:
        kind = ABSENT if tensor.items is None else SEQUENCE
        return name, kind, tensor.dtype, (), 0, 0, tuple(map(lend, tensor.items or ())), None
    view = memoryview(tensor.data)
    size = view.nbytes
    if view.readonly or not view.c_contiguous or size == 0:
        view = memoryview(bytearray(view.tobytes() or b"\0"))
    first = ctypes.c_char.from_buffer(view)
    return name, DENSE, tensor.dtype, tuple(tensor.shape), ctypes.addressof(first), size, (), first


def adapter_of(runtime: str) -> type[BaseAdapter]:
    module = importlib.import_module(f"{__package__}.adapters.{runtime.replace('-', '_')}")
    return module.Adapter  # type: ignore[no-any-return]


def survey(runtime: str) -> str:
    return json.dumps(legal({"survey": adapter_of(runtime).survey()}))


class Session:
    finish = staticmethod(lazy.finish)

    def __init__(self, text: str) -> None:
        stage = json.loads(text)
        if "threads" in stage["params"]:
            os.environ.update(dict.fromkeys(THREAD_VARIABLES, str(stage["params"]["threads"])))
        self.adapter = adapter_of(stage["runtime"])(stage)

    def load(self) -> None:
        self.adapter.load()

    def describe(self) -> str:
        facts = self.adapter.describe()
        facts["runtime"].update(python=sys.version.split()[0], interpreter=sys.executable)
        return json.dumps(legal(facts))

    def bind(self, inputs: Any) -> Call:
        function, arguments = self.adapter.bind([receive(*tensor) for tensor in inputs])
        return function, tuple(arguments)

    def bind_nothing(self) -> Call:
        return lambda: None, ()

    def outputs(self, result: object) -> tuple[object, ...]:
        return tuple(map(lend, self.adapter.outputs(result)))

    def examples(self) -> tuple[object, ...]:
        return tuple(map(lend, self.adapter.examples()))

    def traits(self) -> tuple[int, int, bool, int]:
        """The first of a decoder's calls. Those that need no conversion go straight to it."""
        self.decoder = decoder = self.adapter.decoder()
        self.truncate, self.feed = decoder.truncate, decoder.feed
        self.cache_bytes = decoder.cache_bytes
        return decoder.traits()

    def encode(self, inputs: Any) -> None:
        self.decoder.encode(receive(*inputs[0]))

    def control(self, text: str, result: object) -> str:
        return json.dumps(legal(self.adapter.control(json.loads(text), result)))


def explain(error: BaseException, frames: TracebackType | None) -> str:
    if isinstance(error, Refusal):
        return str(legal(str(error)))
    # Imported late, since a worker's memory is measured.
    from .failure import describe

    return str(legal(describe(error, frames)))
