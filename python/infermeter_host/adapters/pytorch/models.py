"""A loaded model, and which of its parameters each input goes to."""

from __future__ import annotations

import inspect
from typing import Any, Callable, NamedTuple

from ...protocol import Json, Refusal
from .library import torch

Arguments = tuple[list[Any], dict[str, Any]]
SCALARS = {"int": int, "float": float, "bool": bool}


class Parameter(NamedTuple):
    name: str
    type: str  # as it is annotated
    required: bool
    keyword_only: bool = False


class Model:
    function: Callable[..., object]

    def arrange(self, inputs: dict[str, Any]) -> Arguments:
        raise NotImplementedError

    def describe(self) -> Json:
        return {}

    def warnings(self) -> list[Json]:
        return []

    def examples(self) -> dict[str, Any]:
        return {}

    def parameter_count(self) -> int | None:
        if not isinstance(self.function, torch.nn.Module):
            return None
        return sum(parameter.numel() for parameter in self.function.parameters())


def script_parameters(module: Any) -> list[Parameter]:
    if not hasattr(module, "forward"):
        raise Refusal("it has no forward method; call another through python:MODULE:FACTORY")
    return [
        Parameter(entry.name, str(entry.type), not entry.has_default_value(), entry.kwarg_only)
        for entry in module.forward.schema.arguments[1:]
    ]


def python_parameters(function: Any) -> tuple[list[Parameter], bool]:
    """Those that have names, and whether it takes any number more."""
    try:
        entries = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return [], True
    named = [
        Parameter(
            entry.name,
            str(getattr(entry.annotation, "__name__", entry.annotation)),
            entry.default is entry.empty,
            entry.kind is entry.KEYWORD_ONLY,
        )
        for entry in entries
        if entry.kind not in (entry.VAR_POSITIONAL, entry.VAR_KEYWORD)
    ]
    return named, any(entry.kind is entry.VAR_POSITIONAL for entry in entries)


def assign(names: list[str], inputs: dict[str, Any]) -> tuple[dict[str, Any], list[Any]]:
    """An input goes to its own name, else to the next that is free. Also gives those left over."""
    rest = [value for name, value in inputs.items() if name not in names]
    free = [name for name in names if name not in inputs]
    placed = {name: inputs[name] for name in names if name in inputs}
    return {**placed, **dict(zip(free, rest))}, rest[len(free) :]


def as_declared(parameter: Parameter, value: Any) -> Any:
    scalar = SCALARS.get(parameter.type.removeprefix("Optional[").removesuffix("]"))
    if not scalar or not torch.is_tensor(value):
        return value
    if value.numel() != 1 or scalar(value.item()) != value.item():
        raise Refusal(f'"{parameter.name}" is one {scalar.__name__}; give {flag_for(parameter)}')
    return scalar(value.item())


def flag_for(parameter: Parameter) -> str:
    if parameter.type in SCALARS:
        return f"--input {parameter.name}=VALUE"
    return f"--shape {parameter.name}:SIZES"


class Module(Model):
    """A TorchScript or eager module, or any callable. None declares the shapes that it takes."""

    def __init__(self, module: Any, device: Any) -> None:
        is_module = isinstance(module, torch.nn.Module)
        if not is_module and device.type != "cpu":
            raise Refusal(
                "only a torch.nn.Module can be moved to a device; have the loader give one"
            )
        self.function = module.to(device).eval() if is_module else module
        if isinstance(module, torch.jit.ScriptModule):
            self.parameters, self.takes_more = script_parameters(module), False
        else:
            forward = module.forward if is_module else module
            self.parameters, self.takes_more = python_parameters(forward)

    def arrange(self, inputs: dict[str, Any]) -> Arguments:
        names = [parameter.name for parameter in self.parameters]
        placed, extra = assign(names, inputs)
        missing = [
            entry for entry in self.parameters if entry.required and entry.name not in placed
        ]
        if missing or (names and not inputs):
            flags = " ".join(map(flag_for, missing or self.parameters[:1]))
            raise Refusal(f"the model does not say what its inputs are like; give {flags}")
        if extra and not self.takes_more:
            raise Refusal(
                f"the model takes ({', '.join(names)}) but was given ({', '.join(inputs)}); "
                "give it fewer, or adapt it in a --loader"
            )
        arguments: list[Any] = []
        keywords = {}
        for position, parameter in enumerate(self.parameters):
            if parameter.name not in placed:
                continue
            value = as_declared(parameter, placed[parameter.name])
            if position == len(arguments) and not parameter.keyword_only:
                arguments.append(value)
            else:
                keywords[parameter.name] = value
        return arguments + extra, keywords
