"""A kernel that is a function of torch tensors. src/runtime/kernel/python.c drives this."""

from __future__ import annotations

import ctypes
import math
import os
import sys
from typing import Any, Callable

from ..protocol import BaseAdapter, Call, Json, Refusal, Tensor, require
from ..user import find_function


class DeviceBytes:
    """Memory on a CUDA device, as torch.as_tensor takes it."""

    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, False),
            "version": 2,
        }


def interpreter_has_run() -> bool:
    """Triton's interpreter learns a grid at its first launch."""
    builder = getattr(sys.modules.get("triton.runtime.interpreter"), "interpreter_builder", None)
    return getattr(builder, "grid_dim", None) is not None


class Adapter(BaseAdapter):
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
        if "builtin" not in self.stage:
            self.function = find_function(f"{self.target}:{self.stage['function']}")

    def describe(self) -> Json:
        version = str(self.torch.__version__)
        return {"runtime": {"name": "pytorch", "version": version, "device": str(self.device)}}

    def control(self, request: Json, result: Any) -> Json:
        if "places" in request:
            self.layout = request
        return {"interpreted": interpreter_has_run()}

    def wrap(self, operand: Json, address: int) -> Any:
        torch = self.torch
        dtype = getattr(torch, operand["dtype"])
        size = math.prod(operand["shape"]) * torch.empty(0, dtype=dtype).element_size()
        if self.device.type == "cuda":
            flat = torch.as_tensor(DeviceBytes(address, size), device=self.device).view(dtype)
        else:
            flat = torch.frombuffer((ctypes.c_char * size).from_address(address), dtype=dtype)
        return flat.view(operand["shape"])

    def choose_function(self, outputs: list[Any]) -> Callable[..., Any]:
        if "builtin" not in self.stage:
            return self.function
        if self.stage["builtin"] == "library" and self.device.type == "cpu":
            return lambda x, y: self.torch.add(x, y, out=outputs[0])
        return lambda x, y: x + y

    def bind(self, inputs: list[Tensor]) -> Call:
        layout = self.layout
        first = len(layout["inputs"])
        tensors = list(map(self.wrap, layout["inputs"] + layout["outputs"], layout["places"]))
        models = tensors[first:]
        function = self.choose_function(models)
        take = self.convert if self.stage.get("reference") else self.take
        addresses = (ctypes.c_uint64 * len(tensors)).from_address(layout["results"])

        def call(*arguments: Any) -> list[Any]:
            """All that could run the kernel's code happens here, on the clock. What is checked is
            the memory at these addresses."""
            returned = function(*arguments)
            values = returned if isinstance(returned, (tuple, list)) else (returned,)
            if len(values) != len(models):
                raise Refusal(f"it returned {len(values)} values; return {len(models)}")
            results = list(map(take, values, models))
            for index, result in enumerate(results, first):
                addresses[index] = result.data_ptr()
            return results

        return call, tuple(tensors[:first])

    def convert(self, value: Any, model: Any) -> Any:
        return self.take(self.torch.as_tensor(value).to(model.dtype), model)

    def take(self, value: Any, model: Any) -> Any:
        if type(value) is not self.torch.Tensor:
            raise Refusal(
                f"it returned {type(value).__name__}; return a plain torch.Tensor, since anything "
                "else could be lazy and do its work after the clock has stopped"
            )
        if (value.dtype, value.shape, value.device) != (model.dtype, model.shape, model.device):
            raise Refusal(
                f"it returned {value.dtype}{list(value.shape)} on {value.device}; "
                f"return {model.dtype}{list(model.shape)} on {model.device}"
            )
        return value.resolve_neg().contiguous()
