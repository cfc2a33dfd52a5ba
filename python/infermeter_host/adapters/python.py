"""python:MODULE:FACTORY. `FACTORY()` is the load, and what it returns is the call."""

from __future__ import annotations

import sys
from typing import Any

from ..protocol import BaseAdapter, Call, Json, Refusal, Tensor
from ..user import find_function
from ..values import flatten, to_numpy


def check_needs_none(function: Any) -> None:
    import inspect

    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return
    count = sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
    if count:
        flags = " ".join(f"--shape {position}:SIZES" for position in range(count))
        raise Refusal(f"the function does not say what its inputs are like; give {flags}")


class Adapter(BaseAdapter):
    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.factory = find_function(self.target.removeprefix("python:"))

    @staticmethod
    def survey() -> str:
        return f"{sys.version.split()[0]} at {sys.executable}"

    def load(self) -> None:
        self.function = self.factory()
        if not callable(self.function):
            raise Refusal(
                f"the factory returned {type(self.function).__name__}; "
                "it must return the function to time"
            )

    def describe(self) -> Json:
        # Where the function runs is the factory's affair.
        runtime = {"name": "python", "version": sys.version.split()[0], "device": None}
        unused = [
            {
                "code": "unknown_setting",
                "message": f'a factory gets no setting "{key}"; leave it out',
            }
            for key in self.params.get("set", {})
        ]
        return {"runtime": runtime, "warnings": unused}

    def bind(self, inputs: list[Tensor]) -> Call:
        if not inputs:
            check_needs_none(self.function)
        return self.function, tuple(map(to_numpy, inputs))

    def outputs(self, result: Any) -> list[Tensor]:
        return flatten(result)
