"""Where a model runs, and how to wait for it there."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any, Callable

from ...protocol import Refusal
from .library import torch


def usable() -> list[str]:
    names = ["cpu"]
    if torch.cuda.is_available():
        names += [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if torch.backends.mps.is_available():
        names.append("mps")
    return names


def find(typed: str) -> Any:
    name = typed.lower()
    # Asking after a GPU loads its driver, which a CPU's figures should not include.
    if name != "cpu" and not {name, f"{name}:0"} & {*usable()}:
        raise Refusal(
            f'PyTorch {torch.__version__} in {sys.prefix} has no device "{typed}"; '
            f"use {', '.join(usable())}, or install a build and a driver that support it"
        )
    return torch.device(name)


def uses_tf32(function: object, device: Any) -> bool:
    """By default cuDNN does so for convolutions and recurrent layers, from Ampere on."""
    if device.type != "cuda" or not torch.version.cuda or not isinstance(function, torch.nn.Module):
        return False
    major, _ = torch.cuda.get_device_capability(device)
    if major < 8 or os.environ.get("NVIDIA_TF32_OVERRIDE") == "0":
        return False
    return any(
        allows_tf32("cudnn" if value.dim() > 2 or "weight_hh_l" in name else "matmul")
        for name, value in function.named_parameters()
        if value.dtype == torch.float32
    )


def allows_tf32(library: str) -> bool:
    settings = torch.backends.cudnn if library == "cudnn" else torch.backends.cuda.matmul
    # Since 2.9, reading the older switch raises once the newer one has been set.
    precision = getattr(getattr(settings, "conv", settings), "fp32_precision", None)
    return precision == "tf32" if precision else bool(settings.allow_tf32)


def waiter(device: Any) -> Callable[[], None] | None:
    if device.type == "cuda":
        return functools.partial(torch.cuda.synchronize, device)
    return torch.mps.synchronize if device.type == "mps" else None


def synchronise(device: Any) -> None:
    wait = waiter(device)
    if wait:
        wait()


def awaited(function: Callable[..., object], device: Any) -> Callable[..., object]:
    """The function, made to return only once the device has finished."""
    wait = waiter(device)
    if wait is None:
        return function

    def call(*arguments: object) -> object:
        result = function(*arguments)
        wait()
        return result

    return call
