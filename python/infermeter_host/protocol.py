"""What an adapter implements, and what it is given. An adapter never reads the clock."""

from __future__ import annotations

import importlib
import shlex
import sys
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

Json = dict[str, Any]
# A function and its arguments. The timed call is `function(*arguments)`, made from C.
Call = tuple[Callable[..., object], tuple[object, ...]]


class Refusal(Exception):
    """A failure whose message names cause and remedy. It is shown without a traceback."""


class Tensor(NamedTuple):
    """A value on its way to or from C.

    `data` is any buffer of row-major elements; strings lie end to end in UTF-8, each followed by
    a NUL. It is None for an absent value, and for a sequence, which has `items`. An input's is a
    writable view of the worker's memory, valid until the same set is bound again.
    """

    name: str
    dtype: str  # as NumPy names it, or "bfloat16", "string" and so on
    shape: tuple[int, ...]
    data: Any
    items: Sequence[Tensor] | None = None


class BaseDecoder:
    """The functions of src/runtime/decoder.h."""

    def traits(self) -> tuple[int, int, bool, int]:
        """The fields of im_decoder_traits, in order."""
        raise NotImplementedError

    def truncate(self, depth: int) -> int:
        raise NotImplementedError

    def encode(self, source: Tensor) -> None:
        raise NotImplementedError

    def feed(self, ids: Any, every: bool) -> int:
        """Takes a buffer of int32, and returns the address of float32 logits that it keeps."""
        raise NotImplementedError

    def cache_bytes(self) -> int:
        raise NotImplementedError


class BaseAdapter:
    """One stage. Importing the adapter's module and constructing it are timed as the import."""

    def __init__(self, stage: Json) -> None:
        self.stage = stage  # see src/runtime/runtime.h
        self.target: str = stage["target"]
        self.params: Json = stage["params"]

    @staticmethod
    def survey() -> str:
        """For `doctor`: the library's version and its usable devices."""
        raise NotImplementedError

    def load(self) -> None:
        """Timed as the load."""
        raise NotImplementedError

    def describe(self) -> Json:
        """Keys for the case's record, at least "runtime": {"name", "version", "device"}."""
        raise NotImplementedError

    def bind(self, inputs: list[Tensor]) -> Call:
        """Prepares one set of inputs. The call must return only once the device has finished."""
        raise NotImplementedError

    def outputs(self, result: Any) -> list[Tensor]:
        """Converts what the last call returned."""
        raise NotImplementedError

    def require_cpu(self, title: str) -> None:
        if self.params.get("device", "cpu").lower() != "cpu":
            raise Refusal(f"{title} is run only on the CPU; leave out --device")

    def unknown_settings(self, title: str) -> list[Json]:
        """The warnings of a library that takes no --set."""
        return [
            {"code": "unknown_setting", "message": f'{title} has no setting "{key}"; leave it out'}
            for key in self.params.get("set", {})
        ]

    def examples(self) -> list[Tensor]:
        """After a load: the example inputs that the model stores."""
        return []

    def decoder(self) -> BaseDecoder:
        """After a load, for a stage that has "decoder"."""
        raise NotImplementedError

    def control(self, request: Json, result: Any) -> Json:
        """Serves a workload's own request, between slices. `result` is the last call's, or None."""
        raise Refusal(f"{self.stage['runtime']} does not support this")


def how_to_install(package: str) -> str:
    return (
        f"install it with `{shlex.quote(sys.executable)} -m pip install {package}`, "
        "or name another interpreter with --python"
    )


class NotInstalled(Refusal):
    def __init__(self, package: str) -> None:
        super().__init__(f"{package} is not installed in {sys.prefix}; {how_to_install(package)}")


def require(module: str, package: str | None = None) -> Any:
    """Imports a library, or says how to install its package, if that has another name."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        if not f"{module}.".startswith(f"{error.name}."):
            raise
        raise NotInstalled(package or module.partition(".")[0]) from None
