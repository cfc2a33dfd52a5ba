"""A language model of transformers, fed token by token as src/runtime/decoder.h says."""

from __future__ import annotations

import inspect
from typing import Any

from ...protocol import BaseDecoder, Json, Refusal, Tensor
from .library import to_torch, torch

CONTEXT_KEYS = ("max_target_positions", "max_position_embeddings", "n_positions", "max_seq_len")
EXPERT_KEYS = ("num_local_experts", "num_experts", "n_routed_experts")
KEPT_KEYS = ("logits_to_keep", "num_logits_to_keep")


def size_among(config: Any, keys: tuple[str, ...]) -> int:
    sizes = (getattr(config, key, None) for key in keys)
    return next((size for size in sizes if isinstance(size, int) and size > 0), 0)


def tensors_in(value: Any, seen: set[int]) -> list[Any]:
    """A cache's layout changes with the model and the release, so all of it is searched."""
    if id(value) in seen:
        return []
    seen.add(id(value))
    if torch.is_tensor(value):
        return [value] if value.is_floating_point() else []
    holder = value if isinstance(value, (dict, list, tuple)) else getattr(value, "__dict__", {})
    parts = holder.values() if isinstance(holder, dict) else holder
    return [tensor for part in parts for tensor in tensors_in(part, seen)]


class Decoder(BaseDecoder):
    def __init__(self, model: Any, capacity: int, device: Any) -> None:
        taken = inspect.signature(model.forward).parameters
        self.cache_name = "cache_params" if "cache_params" in taken else "past_key_values"
        if not model.can_generate() or self.cache_name not in taken:
            raise Refusal(
                f"is a {type(model).__name__}, which is no decoder with a cache; time it with "
                "`infermeter run`"
            )
        self.model, self.capacity, self.device = model, capacity, device
        self.config = model.config.get_text_config(decoder=True)
        self.encodes = model.config.is_encoder_decoder
        self.kept_name = next((key for key in KEPT_KEYS if key in taken), None)
        self.takes_position = "cache_position" in taken
        self.settings: Json = {"use_cache": True}
        self.cache: Any = None
        self.depth = 0

    def rewinds(self) -> bool:
        """Neither a recurrent state nor a window that has moved on can go back."""
        window = size_among(self.config, ("sliding_window", "attention_chunk_size"))
        kinds = getattr(self.config, "layer_types", None) or ()
        return (
            not getattr(self.model, "_is_stateful", False)
            and not 0 < window <= self.capacity
            and {*kinds} <= {"full_attention", "sliding_attention", "chunked_attention"}
        )

    def weight_bytes(self) -> int:
        """Of a table a step reads one row, unless the table also makes the logits."""
        if size_among(self.config, EXPERT_KEYS):
            return 0
        parts = (self.model.get_decoder(), self.model.get_output_embeddings())
        read = {
            id(weight): weight.numel() * weight.element_size()
            for part in filter(None, parts)
            for module in part.modules()
            if not isinstance(module, torch.nn.Embedding)
            for weight in module.parameters(recurse=False)
        }
        return sum(read.values())

    def traits(self) -> tuple[int, int, bool, int]:
        head = self.model.get_output_embeddings()
        vocabulary = getattr(head, "out_features", None) or self.config.vocab_size
        context = size_among(self.config, CONTEXT_KEYS)
        return vocabulary, context, self.rewinds(), self.weight_bytes()

    def truncate(self, depth: int) -> int:
        if depth < self.depth and depth and self.rewinds():
            self.cache.crop(depth - self.depth)
            self.depth = depth
        elif depth < self.depth:
            self.cache, self.depth = None, 0
        return self.depth

    def encode(self, source: Tensor) -> None:
        values = to_torch(source, self.device)
        values = values if values.is_floating_point() else values.long()[None]
        self.settings["encoder_outputs"] = self.model.get_encoder()(values)

    def feed(self, ids: Any, every: bool) -> int:
        tokens = torch.frombuffer(ids, dtype=torch.int32).to(self.device, torch.int64)[None]
        end = self.depth + tokens.shape[1]
        inputs = {"decoder_input_ids" if self.encodes else "input_ids": tokens}
        if self.kept_name:
            inputs[self.kept_name] = 0 if every else 1
        if self.takes_position:
            inputs["cache_position"] = torch.arange(self.depth, end, device=self.device)
        result = self.model(**inputs, **self.settings, **{self.cache_name: self.cache})
        self.cache, self.depth = result[self.cache_name], end
        logits = result.logits[0] if every else result.logits[0, -1]
        # The copy to the CPU waits for the device.
        self.logits = logits.float().cpu().contiguous()
        return int(self.logits.data_ptr())

    def cache_bytes(self) -> int:
        return sum(each.numel() * each.element_size() for each in tensors_in(self.cache, set()))
