"""TFLite models, through LiteRT's interpreter, which hands what it can to XNNPACK."""

from __future__ import annotations

import re
from typing import Any

from ..protocol import BaseAdapter, Call, Json, Refusal, Tensor, require
from ..values import from_numpy, to_numpy

PACKAGE = "ai-edge-litert"
litert = require("ai_edge_litert", PACKAGE)
interpreter = require("ai_edge_litert.interpreter", PACKAGE)


def count_nodes(operators: list[Json], outputs: list[int]) -> dict[str, int]:
    """A delegate's nodes follow those that they replace. So going back from the outputs, by the
    last node that makes each tensor, meets only the nodes that still run."""
    makers = {int(tensor): node for node in operators for tensor in node["outputs"]}
    met = {}
    waiting = list(outputs)
    while waiting:
        node = makers.get(int(waiting.pop()))
        if node and node["index"] not in met:
            met[node["index"]] = node["op_name"]
            waiting += list(node["inputs"])
    original = sum(node["op_name"] != "DELEGATE" for node in operators)
    left = sum(name != "DELEGATE" for name in met.values())
    counts = {"XNNPACK": original - left if len(met) > left else 0, "its own kernels": left}
    return {place: count for place, count in counts.items() if count}


def refusal(error: Exception) -> Refusal:
    custom = re.search(r"unresolved custom op: ([^\s]+?)\.?(\s|$)", str(error))
    if custom:
        return Refusal(
            f"LiteRT lacks the custom operator {custom[1]}; export the model without it, or time "
            "it in the library that has it, through python:MODULE:FACTORY"
        )
    return Refusal(f"LiteRT: {error}")


class Adapter(BaseAdapter):
    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.require_cpu("LiteRT")

    @staticmethod
    def survey() -> str:
        return f"{litert.__version__}, with cpu"

    def load(self) -> None:
        try:
            self.model = interpreter.Interpreter(
                self.target, num_threads=self.params.get("threads", 1)
            )
            self.inputs = self.model.get_input_details()
            self.shapes = [tuple(port["shape"]) for port in self.inputs]
            self.allocate()
        except (RuntimeError, ValueError) as error:
            raise refusal(error) from None

    def allocate(self) -> None:
        """A free dimension starts at 1, which may be too small. The first call then allocates."""
        try:
            self.model.allocate_tensors()
        except RuntimeError as error:
            if "custom op" in str(error) or not any(
                -1 in port["shape_signature"] for port in self.inputs
            ):
                raise
            self.shapes = []

    def describe(self) -> Json:
        runtime = {
            "name": "litert",
            "version": litert.__version__,
            "device": "cpu",
            "precision": "float32",
        }
        if self.shapes:
            outputs = [port["index"] for port in self.model.get_output_details()]
            runtime["nodes"] = count_nodes(self.model._get_ops_details(), outputs)
        return {"runtime": runtime, "warnings": self.unknown_settings("LiteRT")}

    def resize(self, shapes: list[tuple[int, ...]]) -> None:
        self.shapes = []
        for port, shape in zip(self.inputs, shapes):
            self.model.resize_tensor_input(port["index"], shape)
        self.model.allocate_tensors()
        self.shapes = shapes

    def bind(self, inputs: list[Tensor]) -> Call:
        """The interpreter has its own memory for inputs, so a call includes copying them in."""
        named = {tensor.name: tensor for tensor in inputs}
        # A file may have had its names stripped.
        ordered = inputs if len(named) < len(inputs) else [named[p["name"]] for p in self.inputs]
        arrays = [(port["index"], to_numpy(each)) for port, each in zip(self.inputs, ordered)]
        shapes = [array.shape for _, array in arrays]
        set_tensor, invoke = self.model.set_tensor, self.model.invoke

        def call() -> None:
            try:
                if shapes != self.shapes:
                    self.resize(shapes)
                for index, array in arrays:
                    set_tensor(index, array)
                invoke()
            except (RuntimeError, ValueError) as error:
                raise refusal(error) from None

        return call, ()

    def outputs(self, result: Any) -> list[Tensor]:
        ports = self.model.get_output_details()
        named = {port["name"]: port for port in ports}
        names = self.stage.get("outputs", ()) if len(named) == len(ports) else ()
        wanted = [named[name] for name in names] or ports
        return [from_numpy(port["name"], self.model.get_tensor(port["index"])) for port in wanted]
