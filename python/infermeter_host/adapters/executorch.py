"""ExecuTorch programs. The stage's "program" is as in src/format/executorch/executorch.h."""

from __future__ import annotations

import importlib.metadata
import os
import warnings
from typing import Any

from ..protocol import BaseAdapter, Call, Json, Refusal, Tensor, require
from ..values import flatten, to_numpy

# With arrays in and out it does not import PyTorch, whose time and memory a device would not spend.
os.environ["EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT"] = "executorch"
with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    bindings = require("executorch.extension.pybindings.portable_lib")
numpy = require("numpy")
VERSION = importlib.metadata.version("executorch")
if not hasattr(bindings, "ExecuTorchResult"):
    raise Refusal(f"ExecuTorch {VERSION} is too old; upgrade it with `pip install -U executorch`")

OWN_KERNELS = "its own kernels"
NOT_DELEGATED = (
    "no part of it is delegated, and ExecuTorch's own kernels can be 100 times slower than a "
    "backend; lower it with a partitioner such as XnnpackPartitioner"
)


def laid_out(tensor: Tensor, order: list[int]) -> Any:
    """With its dimensions in memory as the program wants them, such as channels last."""
    array = to_numpy(tensor)
    if order == sorted(order):
        return array
    return numpy.ascontiguousarray(array.transpose(order)).transpose(numpy.argsort(order))


class Adapter(BaseAdapter):
    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.require_cpu("ExecuTorch")
        self.program: Json = stage["program"]
        self.nodes: dict[str, int] = self.program.get("nodes", {})
        for backend in self.nodes.keys() - {OWN_KERNELS, *bindings._get_registered_backend_names()}:
            raise Refusal(
                f"it is delegated to {backend}, which this ExecuTorch lacks; "
                "export it for one of those that `infermeter doctor` lists"
            )
        bindings._unsafe_reset_threadpool(self.params.get("threads", 1))

    @staticmethod
    def survey() -> str:
        return f"{VERSION}, with {', '.join(bindings._get_registered_backend_names())}"

    def load(self) -> None:
        try:
            self.loaded = bindings._load_program(self.target)
            self.method = self.loaded.load_method(self.program["method"])
        except RuntimeError as error:
            raise Refusal(
                f"ExecuTorch cannot load it: {error}; --show-output has its log"
            ) from None

    def describe(self) -> Json:
        runtime = {
            "name": "executorch",
            "version": VERSION,
            "device": "cpu",
            "nodes": self.nodes,
            "threads": bindings._threadpool_get_thread_count(),
        }
        found = self.unknown_settings("ExecuTorch")
        if self.nodes.keys() == {OWN_KERNELS}:
            found.append({"code": "not_delegated", "message": NOT_DELEGATED})
        return {"runtime": runtime, "warnings": found}

    def bind(self, inputs: list[Tensor]) -> Call:
        named = {tensor.name: tensor for tensor in inputs}
        arguments = [
            laid_out(named[each["name"]], each["order"]) if isinstance(each, dict) else each
            for each in self.program["arguments"]
        ]
        return self.method, (arguments,)

    def outputs(self, result: Any) -> list[Tensor]:
        return flatten(result)
