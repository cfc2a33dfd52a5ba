"""Writes a pretrained model as ONNX, for the runtimes that need a graph."""

from __future__ import annotations

import fcntl
import json
import os
import shutil
from typing import Any

from ...protocol import Refusal, require
from .library import torch
from .pretrained import USUAL_SIZES, Pretrained

# These go with the export, so that it is fed as the model itself is.
SETTINGS = ("config.json", "preprocessor_config.json")


def first_cause(error: BaseException) -> str:
    """The exporter wraps it in pages of advice."""
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {str(error).strip().splitlines()[0] if str(error) else ''}"


class Listed(torch.nn.Module):  # type: ignore[misc]
    """Takes its inputs as one list, since torch.export cannot guard the sizes of *args."""

    def __init__(self, module: Any) -> None:
        super().__init__()
        self.module = module

    def forward(self, tensors: list[Any]) -> Any:
        return self.module(*tensors)


def trace(model: Pretrained) -> Any:
    """A size that the model's code depends on comes out fixed, and is not silently assumed."""
    require("onnxscript")
    examples = [model.example(name, USUAL_SIZES["batch"]) for name in model.inputs]
    free = [
        {axis: torch.export.Dim.AUTO for axis, size in enumerate(shape) if isinstance(size, str)}
        for _, shape in model.inputs.values()
    ]
    with torch.no_grad():
        outputs = model.module(*examples)
    try:
        return torch.onnx.export(
            Listed(model.module).eval(),
            (examples,),
            dynamo=True,
            fallback=False,
            verbose=False,
            input_names=list(model.inputs),
            output_names=list(outputs) if isinstance(outputs, dict) else ["logits"],
            dynamic_shapes=(free,),
        )
    except torch.onnx.OnnxExporterError as error:
        raise Refusal(
            f"PyTorch cannot export it ({first_cause(error)}); use --runtime torch, or give a "
            "file that was exported in another way"
        ) from None


def name_dimensions(graph: Any, model: Pretrained) -> None:
    """So that --dim sequence=N means the same to every runtime."""
    names = {
        str(traced): size
        for value in graph.inputs
        for traced, size in zip(value.shape, model.inputs[value.name].shape)
        if isinstance(size, str) and not isinstance(traced, int)
    }
    for value in [*graph.inputs, *(output for node in graph for output in node.outputs)]:
        if value.shape is not None:
            value.shape = type(value.shape)([names.get(str(size), size) for size in value.shape])


def export(model: Any, source: str, path: str) -> None:
    """The file's folder appears whole, with any external data. Two runs take turns."""
    folder, name = os.path.split(path)
    draft = f"{folder}.draft"
    os.makedirs(os.path.dirname(folder), exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if os.path.exists(path):
            return
        program = trace(model)
        name_dimensions(program.model.graph, model)
        for leftover in (draft, folder):
            shutil.rmtree(leftover, ignore_errors=True)
        os.mkdir(draft)
        program.save(os.path.join(draft, name))
        for settings in SETTINGS:
            if os.path.exists(os.path.join(source, settings)):
                shutil.copyfile(os.path.join(source, settings), os.path.join(draft, settings))
        with open(os.path.join(draft, "warnings.json"), "w") as warnings:
            json.dump(model.warnings(), warnings)
        os.rename(draft, folder)
