"""Core ML models, through coremltools. See src/runtime/coreml/coreml.h."""

from __future__ import annotations

import os
import platform
import subprocess
from typing import Any

from ..protocol import BaseAdapter, Call, Json, Refusal, Tensor, require
from ..values import flatten, to_numpy


def open_tools() -> Any:
    if platform.system() != "Darwin":
        raise Refusal(
            "Core ML predicts only on macOS; here, `infermeter inspect` can read such a "
            "model's inputs"
        )
    return require("coremltools")


def start_sweeper() -> int:
    """Returns a pipe. The path written to it is removed when this process ends, even if it is
    killed with its whole group, as workers are."""
    reading, writing = os.pipe()
    subprocess.Popen(
        ["/usr/bin/xargs", "-0", "/bin/rm", "-rf", "--"],
        stdin=reading,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    os.close(reading)
    return writing


class Adapter(BaseAdapter):
    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.tools = open_tools()
        self.leftovers = start_sweeper()
        self.description: Json = stage["description"]
        self.features = {each["name"]: each for each in self.description.get("inputs", [])}
        self.state: tuple[object, ...] = ()

    @staticmethod
    def survey() -> str:
        return f"coremltools {open_tools().__version__} on macOS {platform.mac_ver()[0]}"

    def load(self) -> None:
        path = self.target.rstrip("/")
        models = self.tools.models
        units = self.tools.ComputeUnit[self.stage["units"]]
        try:
            if not path.lower().endswith(".mlmodelc"):
                path = models.utils.compile_model(path)
                os.write(self.leftovers, os.fsencode(path) + b"\0")
            self.model = models.CompiledMLModel(path, compute_units=units)
        except RuntimeError as error:
            raise Refusal(f"Core ML cannot load it: {error}") from None
        if self.description.get("stateful"):
            self.state = (self.model.make_state(),)

    def describe(self) -> Json:
        version = self.tools.__version__
        runtime = {"name": "coreml", "version": version, "device": self.stage["units"]}
        return {"runtime": runtime, "warnings": self.unknown_settings("Core ML")}

    def convert(self, tensor: Tensor) -> Any:
        value = to_numpy(tensor)
        feature = self.features.get(tensor.name, {})
        if "image" in feature:
            pixels = value if feature["image"] == "RGB" else value[..., 0]
            return require("PIL.Image", "pillow").fromarray(pixels)
        if value.ndim == 0:
            return value.item()
        # predict() would widen float16 itself, in the first call alone.
        if value.dtype.name == "float16":
            return value.astype("float32")
        return value.astype("int32") if value.dtype.name in ("int64", "bool") else value

    def bind(self, inputs: list[Tensor]) -> Call:
        data = {tensor.name: self.convert(tensor) for tensor in inputs if tensor.data is not None}
        return self.model.predict, (data, *self.state)

    def outputs(self, result: Any) -> list[Tensor]:
        """In the description's order, since Core ML's own is that of a set."""
        names = [each["name"] for each in self.description.get("outputs", [])]
        return flatten({name: result[name] for name in [*names, *sorted(result)] if name in result})
