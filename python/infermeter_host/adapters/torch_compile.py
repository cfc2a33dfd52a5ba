"""PyTorch under torch.compile. It compiles when inputs are bound, so that no timed call does."""

from __future__ import annotations

import importlib
from typing import Any

from ..protocol import Call, Json, Refusal, Tensor
from . import pytorch
from .pytorch.library import torch

counters = importlib.import_module("torch._dynamo.utils").counters
PREFIX = "compile."
OPTIONS = ("backend", "mode", "dynamic", "fullgraph")
MOST_SHAPES = 4096
TRUTHS = {"0": False, "false": False, "1": True, "true": True}


class Adapter(pytorch.Adapter):
    def __init__(self, stage: Json) -> None:
        settings = stage["params"].get("set", {})
        self.options = {
            name: TRUTHS.get(value.lower(), value)
            for name in OPTIONS
            if (value := settings.pop(PREFIX + name, None))
        }
        for name in ("dynamic", "fullgraph"):
            if isinstance(self.options.get(name), str):
                raise Refusal(f"--set {PREFIX}{name} takes 0 or 1")
        self.compiled: set[object] = set()
        super().__init__(stage)

    def load(self) -> None:
        super().load()
        if isinstance(self.model.function, torch.jit.ScriptModule):
            raise Refusal(
                "torch.compile cannot see into TorchScript; give the model as a .pt2 file, or "
                "through --loader"
            )
        # Past its limit of shapes, Dynamo would run the rest eagerly.
        config: Any = importlib.import_module("torch._dynamo.config")
        config.cache_size_limit = config.accumulated_cache_size_limit = MOST_SHAPES
        if hasattr(config, "fail_on_recompile_limit_hit"):
            config.fail_on_recompile_limit_hit = True
        self.model.function = torch.compile(self.model.function, **self.options)

    def describe(self) -> Json:
        facts = super().describe()
        facts["runtime"]["name"] = "torch-compile"
        return facts

    def bind(self, inputs: list[Tensor]) -> Call:
        function, arguments = super().bind(inputs)
        form = tuple((tensor.dtype, tuple(tensor.shape)) for tensor in inputs)
        if form not in self.compiled:
            function(*arguments)
            self.compiled.add(form)
            if not counters["stats"]["unique_graphs"]:
                raise Refusal(
                    "torch.compile compiled none of it, so this would time eager PyTorch; "
                    "TORCH_LOGS=dynamo with --show-output tells why"
                )
        return function, arguments

    def control(self, request: Json, result: Any) -> Json:
        if "compiled" not in request:
            return super().control(request, result)
        return {"cached": bool(counters["inductor"]["fxgraph_cache_hit"])}
