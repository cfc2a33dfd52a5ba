"""PyTorch: TorchScript, torch.export programs, and checkpoints through the user's loader."""

from __future__ import annotations

import functools
import importlib
from collections.abc import Mapping
from typing import Any, Callable

from ...protocol import BaseAdapter, BaseDecoder, Call, Json, Refusal, Tensor
from ...user import find_function
from ...values import flatten
from . import devices, files
from .library import to_torch, torch
from .models import Model, Module


def with_endpoint(model: Callable[..., object]) -> Callable[..., object]:
    """A turn detector's checkpoint stops at the logits, where its ONNX export goes on."""

    def call(*arguments: object) -> object:
        result = model(*arguments)
        if isinstance(result, Mapping):
            logits = result.get("endpoint_logits")
        else:
            logits = getattr(result, "endpoint_logits", None)
        return result if logits is None else Endpoint((logits.sigmoid(), result))

    return call


class Endpoint(tuple[Any, Any]):
    """The probability, and all that the model returned."""


def flush_denormals(value: str) -> None:
    if value not in ("0", "1"):
        raise ValueError
    torch.set_flush_denormal(value == "1")


SETTINGS: dict[str, Callable[[str], None]] = {
    "flush_denormal": flush_denormals,
    "inter_op_num_threads": lambda value: torch.set_num_interop_threads(int(value)),
}
TF32 = (
    "PyTorch may round this model's float32 to TF32 on the GPU, which is faster and keeps about 3 "
    "digits; set NVIDIA_TF32_OVERRIDE=0 for the precision of a CPU"
)


class Adapter(BaseAdapter):
    def __init__(self, stage: Json) -> None:
        super().__init__(stage)
        self.device = devices.find(self.params.get("device", "cpu"))
        self.form = files.form_of(self.target)
        self.checkpoint: object = None
        self.loader = None
        # Whatever the load would import is imported here, and counts as the import.
        if self.form == "export":
            importlib.import_module("torch._export.serde.serialize")
        elif self.form == "checkpoint" and "loader" in self.params:
            self.loader = find_function(self.params["loader"])
        elif self.form == "pretrained":
            from .pretrained import opener

            trusted = self.params.get("trust_remote_code", False)
            self.open_folder = opener(self.target, trusted, "export" in stage)
        self.configure()

    def configure(self) -> None:
        torch.set_num_threads(self.params.get("threads", 1))
        for key, value in self.params.get("set", {}).items():
            try:
                if key in SETTINGS:
                    SETTINGS[key](value)
            except ValueError:
                raise Refusal(f'--set {key} cannot be "{value}"; give a number, as in 1') from None

    @staticmethod
    def survey() -> str:
        return f"{torch.__version__}, with {', '.join(devices.usable())}"

    def open(self) -> Model:
        if self.form == "export":
            from .exported import Exported

            return Exported(files.open_export(self.target), self.device)
        if self.form == "pretrained":
            return self.open_folder(self.device)
        if self.form == "torchscript":
            return Module(files.open_torchscript(self.target, self.device), self.device)
        if not self.loader:
            return Module(files.open_pickled_model(self.target), self.device)
        model, self.checkpoint = files.open_with(self.loader, self.target)
        return Module(model, self.device)

    def load(self) -> None:
        with files.unpickling(trusted=self.params.get("trust_pickle", False)):
            self.model = self.open()
        # A loader may have set a count of its own.
        torch.set_num_threads(self.params.get("threads", 1))
        devices.synchronise(self.device)
        # Entered once, as a serving loop would, and never left.
        self.mode = torch.inference_mode()
        self.mode.__enter__()

    def describe(self) -> Json:
        version = str(torch.__version__)
        facts: Json = {
            "runtime": {"name": "pytorch", "version": version, "device": str(self.device)},
            "parameters": self.model.parameter_count(),
            "warnings": [
                {
                    "code": "unknown_setting",
                    "message": f"PyTorch ignores --set {key}; it knows {' and '.join(SETTINGS)}",
                }
                for key in self.params.get("set", {})
                if key not in SETTINGS
            ],
            **self.model.describe(),
        }
        facts["warnings"] += self.model.warnings()
        facts["runtime"].update(threads=torch.get_num_threads(), precision="float32")
        if devices.uses_tf32(self.model.function, self.device):
            facts["runtime"]["precision"] = "tf32"
            facts["warnings"].append({"code": "tf32", "message": TF32})
        if self.checkpoint is not None:
            facts["checkpoint"] = files.plain_values(self.checkpoint)
        return facts

    def bind(self, inputs: list[Tensor]) -> Call:
        values = {tensor.name: to_torch(tensor, self.device) for tensor in inputs}
        arguments, keywords = self.model.arrange(values)
        function = self.model.function
        if keywords:
            function = functools.partial(function, **keywords)
        if self.loader:
            function = with_endpoint(function)
        return devices.awaited(function, self.device), tuple(arguments)

    def decoder(self) -> BaseDecoder:
        from .decoding import Decoder

        model = getattr(self.model.function, "model", None) if self.form == "pretrained" else None
        if not hasattr(model, "can_generate"):
            raise Refusal(
                "is no decoder that generate can drive; give a folder as transformers saves it, "
                "or time this model with `infermeter run`"
            )
        return Decoder(model, self.stage["decoder"]["capacity"], self.device)

    def control(self, request: Json, result: Any) -> Json:
        if "export" not in request:
            return super().control(request, result)
        from .exporting import export

        self.mode.__exit__(None, None, None)
        export(self.model, self.target, request["export"])
        return {}

    def examples(self) -> list[Tensor]:
        return flatten(self.model.examples())

    def outputs(self, result: Any) -> list[Tensor]:
        if isinstance(result, Endpoint):
            found = flatten({"endpoint_probability": result[0]})
            found += [tensor for tensor in flatten(result[1]) if tensor.name != found[0].name]
        else:
            found = flatten(result)
        # Most outputs have no names to choose by.
        named = {tensor.name: tensor for tensor in found}
        wanted = self.stage.get("outputs", ())
        return [named[name] for name in wanted] if wanted and named.keys() >= {*wanted} else found
