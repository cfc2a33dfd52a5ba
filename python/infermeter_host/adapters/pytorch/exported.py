"""A torch.export program, which declares its inputs and stores an example of them."""

from __future__ import annotations

import importlib
from typing import Any

from ...protocol import Json, Refusal
from .library import torch
from .models import Arguments, Model, assign

pytree = importlib.import_module("torch.utils._pytree")


def port(name: str, value: Any) -> Json:
    if not torch.is_tensor(value):
        return {"name": name, "dtype": "int64", "shape": []}
    # A free dimension is a symbol, such as s0.
    shape = [int(str(size)) if str(size).isdigit() else str(size) for size in value.shape]
    return {"name": name, "dtype": str(value.dtype).removeprefix("torch."), "shape": shape}


class Exported(Model):
    def __init__(self, program: Any, device: Any) -> None:
        self.stored = program.example_inputs
        if any(str(tensor.device) != str(device) for tensor in program.state_dict.values()) or (
            device.type != "cpu"
        ):
            passes = importlib.import_module("torch.export.passes")
            program = passes.move_to_device_pass(program, device)
        self.function = program.module()
        self.structure = program.call_spec.in_spec
        # The call's arguments, flattened. The export fixed those that have a `value`.
        self.leaves = [
            spec.arg
            for spec in program.graph_signature.input_specs
            if spec.kind.name == "USER_INPUT"
        ]
        nodes = {node.name: node for node in program.graph.nodes}
        self.free = {
            leaf.name: nodes[leaf.name].meta["val"]
            for leaf in self.leaves
            if not hasattr(leaf, "value")
        }

    def describe(self) -> Json:
        inputs = [port(name, value) for name, value in self.free.items()]
        return {"signature": {"inputs": inputs, "examples": bool(self.stored)}}

    def examples(self) -> dict[str, Any]:
        stored = zip(self.leaves, pytree.tree_leaves(self.stored))
        return {leaf.name: value for leaf, value in stored if leaf.name in self.free}

    def arrange(self, inputs: dict[str, Any]) -> Arguments:
        placed, extra = assign(list(self.free), inputs)
        if extra or len(placed) < len(self.free):
            raise Refusal(
                f"the program takes ({', '.join(self.free)}) but was given ({', '.join(inputs)}); "
                "give each of its inputs, or name the file .pt2 to use those that it stores"
            )
        for name, declared in self.free.items():
            if not torch.is_tensor(declared):
                placed[name] = int(placed[name])
        values = [placed.get(leaf.name, getattr(leaf, "value", None)) for leaf in self.leaves]
        arguments, keywords = pytree.tree_unflatten(values, self.structure)
        return list(arguments), keywords
