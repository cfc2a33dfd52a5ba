"""A kernel that is a function of torch tensors. src/runtime/kernel/python.c drives this."""

from __future__ import annotations

import ctypes
import math
import os
import sys
import traceback
from typing import Any

from ..protocol import BaseAdapter, Call, Json, Refusal, Tensor, require
from ..user import find_function
from . import triton_interpreter


class DeviceBytes:
    """Memory on a CUDA device, as torch.as_tensor takes it."""

    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, False),
            "version": 2,
        }


def lack_behind(error: Exception, on_cpu: bool) -> str | None:
    """What the machine lacks, if that and not the kernel is why a call raised."""
    modules = {
        frame.f_globals.get("__name__") for frame, _ in traceback.walk_tb(error.__traceback__)
    }
    if on_cpu and "triton.runtime.jit" in modules and not triton_interpreter.is_on():
        return (
            "Triton needs a GPU at this size; use one, or check the kernel in Triton's interpreter "
            "with a smaller --size"
        )
    if modules & {"triton.runtime.driver", "triton.runtime.build"}:
        return f"Triton cannot work here: {error}"
    if isinstance(error, ModuleNotFoundError):
        return f"{error}; install it, or name another interpreter with --python"
    return None


class Adapter(BaseAdapter):
    lacking: str | None = None

    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        os.environ.update(stage["environment"])
        self.torch = require("torch")
        self.device = self.torch.device(self.params["device"])
        if self.device.type == "cuda":
            if not self.torch.cuda.is_available():
                raise Refusal(
                    f"torch {self.torch.__version__} cannot use the GPU; install a build with "
                    "CUDA, or use --device cpu"
                )
            self.torch.cuda.set_device(self.device)
        self.torch.set_grad_enabled(False)
        sys.dont_write_bytecode = True

    def load(self) -> None:
        triton_interpreter.prepare_for(self.target)
        self.function = find_function(f"{self.target}:{self.stage['function']}")

    def describe(self) -> Json:
        version = str(self.torch.__version__)
        return {"runtime": {"name": "pytorch", "version": version, "device": str(self.device)}}

    def control(self, request: Json, result: Any) -> Json:
        if "places" in request:
            self.layout = request
        return {"interpreted": triton_interpreter.has_run(), "lacking": self.lacking}

    def wrap(self, operand: Json, address: int) -> Any:
        torch = self.torch
        dtype = getattr(torch, operand["dtype"])
        size = math.prod(operand["shape"]) * torch.empty(0, dtype=dtype).element_size()
        if self.device.type == "cuda":
            flat = torch.as_tensor(DeviceBytes(address, size), device=self.device).view(dtype)
        else:
            flat = torch.frombuffer((ctypes.c_char * size).from_address(address), dtype=dtype)
        return flat.view(operand["shape"])

    def bind(self, inputs: list[Tensor]) -> Call:
        layout = self.layout
        first = len(layout["inputs"])
        tensors = list(map(self.wrap, layout["inputs"] + layout["outputs"], layout["places"]))
        models = tensors[first:]
        function = self.function
        addresses = (ctypes.c_uint64 * len(tensors)).from_address(layout["results"])

        def call(*arguments: Any) -> list[Any]:
            """All that could run the kernel's code happens here, on the clock. What is checked is
            the memory at these addresses."""
            try:
                returned = function(*arguments)
            except Exception as error:
                self.lacking = lack_behind(error, self.device.type == "cpu")
                raise
            values = returned if isinstance(returned, (tuple, list)) else (returned,)
            if len(values) != len(models):
                raise Refusal(f"it returned {len(values)} values; return {len(models)}")
            results = list(map(self.take, values, models))
            for index, result in enumerate(results, first):
                addresses[index] = result.data_ptr()
            return results

        return call, tuple(tensors[:first])

    def take(self, value: Any, model: Any) -> Any:
        """A baseline's result costs the same here as a submission's."""
        misfit = self.misfit(value, model)
        if misfit and self.stage.get("reference"):
            value = self.torch.as_tensor(value).to(model.dtype)
            misfit = self.misfit(value, model)
        if misfit:
            raise Refusal(misfit)
        return value.resolve_neg().contiguous()

    def misfit(self, value: Any, model: Any) -> str | None:
        if type(value) is not self.torch.Tensor:
            return (
                f"it returned {type(value).__name__}; return a plain torch.Tensor, since anything "
                "else could be lazy and do its work after the clock has stopped"
            )
        if (value.dtype, value.shape, value.device) != (model.dtype, model.shape, model.device):
            return (
                f"it returned {value.dtype}{list(value.shape)} on {value.device}; "
                f"return {model.dtype}{list(model.shape)} on {model.device}"
            )
        return None
