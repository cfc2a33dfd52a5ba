"""A folder of config.json and safetensors, built by transformers or timm, and what it is fed."""

from __future__ import annotations

import inspect
import json
import os
from collections.abc import Mapping
from typing import Any, Callable, NamedTuple, Union

from ...protocol import Json, Refusal, require
from .library import torch
from .models import Arguments, Model, assign

# The free dimensions, at the sizes of an example. torch.export would fix a size of 1.
USUAL_SIZES = {
    "batch": 2,
    "sequence": 128,
    "decoder_sequence": 128,
    "frames": 100,
    "samples": 16000,
}
USUAL_SIDE = 224
REMOTE_CODE = (
    "it needs code of its own, which can do anything on this machine; read that code, and give "
    "--trust-remote-code if you trust it"
)
Shape = list[Union[int, str]]


class Input(NamedTuple):
    dtype: str
    shape: Shape  # a free dimension is one of USUAL_SIZES


def read_json(folder: str, name: str) -> Json:
    path = os.path.join(folder, name)
    if not os.path.exists(path):
        return {}
    with open(path, encoding="utf-8") as file:
        return dict(json.load(file))


def names_a_kernel(config: object) -> bool:
    """An implementation that is named as ORG/NAME is code on the hub."""
    return isinstance(config, dict) and any(
        ("_implementation" in key and "/" in str(value)) or names_a_kernel(value)
        for key, value in config.items()
    )


def import_transformers(trusted: bool) -> Any:
    # The folder is whole. Only the model's own code may have more to fetch.
    if not trusted:
        os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ.update(HF_HUB_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_PROGRESS_BARS="1")
    return require("transformers")


def transformers_class(config: Json, trusted: bool) -> Any:
    """That which saved the weights, with its head."""
    transformers = import_transformers(trusted)
    saved_by = (config.get("architectures") or [""])[0]
    own = config.get("auto_map", {})
    known = config.get("model_type") in transformers.CONFIG_MAPPING
    built_in = getattr(transformers, saved_by, None) if known else None
    if not trusted and (names_a_kernel(config) or (own and not built_in)):
        raise Refusal(REMOTE_CODE)
    for auto, place in own.items() if trusted else ():
        if auto.startswith("AutoModel") and str(place).endswith(f".{saved_by}"):
            return getattr(transformers, auto)
    if not known and not own:
        raise Refusal(
            f"transformers {transformers.__version__} does not know its model_type, "
            f'"{config.get("model_type")}"; upgrade it, or name another interpreter with --python'
        )
    return built_in or transformers.AutoModel


def picture_size(config: Any, preprocessor: Json) -> list[int]:
    """Height and width, as the model gets them in use."""
    crop = preprocessor.get("crop_size") if preprocessor.get("do_center_crop", True) else None
    size = crop or preprocessor.get("size") or getattr(config, "image_size", None) or USUAL_SIDE
    if isinstance(size, Mapping):
        return [
            size.get(side) or size.get("shortest_edge", USUAL_SIDE) for side in ("height", "width")
        ]
    return [size, size] if isinstance(size, int) else list(size)


def text_inputs(config: Any, taken: Mapping[str, object]) -> dict[str, Input]:
    names = ["input_ids", "attention_mask"]
    if getattr(config, "type_vocab_size", 0) > 1:
        names.append("token_type_ids")
    return {name: Input("int64", ["batch", "sequence"]) for name in names if name in taken}


def signal_shape(name: str, config: Any, preprocessor: Json) -> Shape:
    """Of a model's pictures or sound."""
    bins = getattr(config, "num_mel_bins", None)
    if name == "pixel_values":
        frames = [config.num_frames] if hasattr(config, "num_frames") else []
        channels = getattr(config, "num_channels", 3)
        return ["batch", *frames, channels, *picture_size(config, preprocessor)]
    if name == "input_values":
        return ["batch", config.max_length, bins] if bins else ["batch", "samples"]
    if name == "input_features" and bins and hasattr(config, "max_source_positions"):
        return ["batch", bins, 2 * config.max_source_positions]
    if name == "input_features" and "feature_size" in preprocessor:
        return ["batch", "frames", preprocessor["feature_size"] * preprocessor.get("stride", 1)]
    raise Refusal(
        f'its main input, "{name}", is not text, a picture or sound of a size that config.json '
        "gives; call the model from python:FILE.py:FACTORY"
    )


def transformers_inputs(model: Any, preprocessor: Json) -> dict[str, Input]:
    config, name = model.config, model.main_input_name
    taken = inspect.signature(model.forward).parameters
    seeing = getattr(config, "vision_config", None) or getattr(config, "encoder", None) or config
    if name == "input_ids":
        inputs = text_inputs(config, taken)
    else:
        inputs = {name: Input("float32", signal_shape(name, seeing, preprocessor))}
    # A model that matches pictures with texts needs both. One that writes can do with the text.
    if hasattr(config, "vision_config") and hasattr(config, "text_config"):
        inputs.update(text_inputs(config, taken))
        if not model.can_generate():
            shape = signal_shape("pixel_values", seeing, preprocessor)
            inputs["pixel_values"] = Input("float32", shape)
    # With a head that classifies, an encoder-decoder feeds its decoder by itself.
    if "decoder_input_ids" in taken and (model.can_generate() or model.base_model is model):
        inputs["decoder_input_ids"] = Input("int64", ["batch", "decoder_sequence"])
    return inputs


class Forward(torch.nn.Module):  # type: ignore[misc]
    """One pass of a model of transformers, from tensors in order to tensors by name."""

    def __init__(self, model: Any, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names
        caches = "use_cache" in inspect.signature(model.forward).parameters
        self.settings = {"use_cache": False} if caches else {}

    def forward(self, *tensors: Any) -> dict[str, Any]:
        outputs = self.model(**dict(zip(self.names, tensors)), **self.settings)
        return {name: value for name, value in outputs.items() if torch.is_tensor(value)}


class Pretrained(Model):
    def __init__(self, module: Any, inputs: dict[str, Input], device: Any) -> None:
        self.module = self.function = module.to(device).eval()
        self.inputs = inputs
        self.text: Any = None  # the configuration that has its vocabulary
        self.untrained: list[str] = []

    def describe(self) -> Json:
        ports = [{"name": name, **entry._asdict()} for name, entry in self.inputs.items()]
        return {"signature": {"inputs": ports, "examples": "input_ids" in self.inputs}}

    def warnings(self) -> list[Json]:
        message = (
            f"its file lacks {len(self.untrained)} of the model's weights, such as "
            f'"{min(self.untrained, default="")}", so those are random; check "architectures" in '
            "its config.json"
        )
        return [{"code": "random_weights", "message": message}] if self.untrained else []

    def example(self, name: str, batch: int) -> Any:
        longest = getattr(self.text, "max_position_embeddings", None) or -1
        sizes = {**USUAL_SIZES, "batch": batch}
        # Some models keep their first two positions for padding.
        if 2 < longest < sizes["sequence"] + 2:
            sizes["sequence"] = sizes["decoder_sequence"] = longest - 2
        shape = [sizes[size] if isinstance(size, str) else size for size in self.inputs[name].shape]
        random = torch.Generator().manual_seed(0)
        if not name.endswith("input_ids"):
            fills = {"attention_mask": 1, "token_type_ids": 0}
            if name in fills:
                return torch.full(shape, fills[name])
            return torch.randn(shape, generator=random)
        # Special tokens lie at the ends of a vocabulary. Some heads look for the text's end.
        count, end = self.text.vocab_size, getattr(self.text, "eos_token_id", None)
        ids = torch.randint(count // 8, count - count // 8, shape, generator=random)
        if isinstance(end, int) and 0 <= end < count:
            ids[:, -1] = end
        return ids

    def examples(self) -> dict[str, Any]:
        return {name: self.example(name, batch=1) for name in self.inputs}

    def arrange(self, inputs: dict[str, Any]) -> Arguments:
        placed, extra = assign(list(self.inputs), inputs)
        if extra or len(placed) < len(self.inputs):
            raise Refusal(
                f"the model takes ({', '.join(self.inputs)}) but was given ({', '.join(inputs)}); "
                "give each of its inputs"
            )
        return [placed[name] for name in self.inputs], {}


def open_timm(folder: str, device: Any) -> Pretrained:
    model = require("timm").create_model(f"local-dir:{folder}", pretrained=True)
    shape: Shape = ["batch", *model.pretrained_cfg["input_size"]]
    return Pretrained(model, {"pixel_values": Input("float32", shape)}, device)


def open_transformers(kind: Any, folder: str, settings: Json, device: Any) -> Pretrained:
    torch.manual_seed(0)  # so that any weights that it lacks are alike in every process
    model, report = kind.from_pretrained(
        folder,
        # Both releases 4 and 5 take this name. Without it, they differ in the type that they give.
        torch_dtype=torch.float32,
        use_safetensors=True,
        output_loading_info=True,
        **settings,
    )
    inputs = transformers_inputs(model, read_json(folder, "preprocessor_config.json"))
    opened = Pretrained(Forward(model, list(inputs)), inputs, device)
    opened.text = model.config.get_text_config()
    # Lone vectors that only training uses are often left out of a file.
    weights = model.state_dict()
    opened.untrained = [
        key for key in report["missing_keys"] if key in weights and weights[key].ndim > 1
    ]
    return opened


def opener(folder: str, trusted: bool, exporting: bool) -> Callable[[Any], Pretrained]:
    """Imports all that the load will need, and returns the load, which takes a device."""
    config = read_json(folder, "config.json")
    if "model_type" not in config and "architecture" in config:
        require("timm")
        return lambda device: open_timm(folder, device)
    if "model_type" not in config:
        raise Refusal(
            "its config.json is neither transformers' nor timm's; name the weights' file, and "
            "give --loader MODULE:FUNCTION"
        )
    kind = transformers_class(config, trusted)
    settings: Json = {"trust_remote_code": trusted}
    if exporting:
        # The exporter would take fused attention apart again, and for some models cannot.
        settings["attn_implementation"] = "eager"
    return lambda device: open_transformers(kind, folder, settings, device)
