"""Llama models as GGUF files, kept between runs: a tiny random one, and SmolLM2-135M."""

from __future__ import annotations

import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
from exports import cached
from support import ROOT

LLAMA = ROOT / ".deps" / "llama"
SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"


def interleave(weights: Any, heads: int) -> Any:
    """transformers rotates the two halves of a head together, and llama.cpp neighbouring rows."""
    return weights.reshape(heads, 2, -1, weights.shape[1]).swapaxes(1, 2).reshape(weights.shape)


def add_sizes(writer: Any, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def add_tokenizer(writer: Any, document: dict[str, Any], config: dict[str, Any]) -> None:
    """A byte-level BPE that splits text as SmolLM2's does."""
    ids = document["model"]["vocab"]
    tokens = sorted(ids, key=ids.get)
    special = {token["content"] for token in document["added_tokens"]}
    merges = document["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([3 if token in special else 1 for token in tokens])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def convert(folder: Path, path: Path) -> Path:
    """Writes the model of a transformers folder in float32."""
    import gguf
    import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
    from safetensors.numpy import load_file

    config = json.loads((folder / "config.json").read_text())
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_file_type(gguf.LlamaFileType.ALL_F32)
    add_sizes(writer, config)
    add_tokenizer(writer, json.loads((folder / "tokenizer.json").read_bytes()), config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, weights in load_file(folder / "model.safetensors").items():
        heads = rotated.get(name.split(".")[-2])
        ordered = interleave(weights, heads) if heads else weights
        writer.add_tensor(names.get_name(name, (".weight",)), ordered.astype(np.float32))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def quantise(source: Path, path: Path, kind: str) -> None:
    subprocess.run(
        [LLAMA / "bin/llama-quantize", source, path, kind], check=True, capture_output=True
    )


def smollm2(kind: str) -> Path:
    """As Q8_0, Q5_0 or Q4_0. Its rows are too short for the K quantisations."""

    def make(folder: Path) -> None:
        from huggingface_hub import hf_hub_download

        names = ["config.json", "tokenizer.json", "model.safetensors"]
        paths = [Path(hf_hub_download(SMOLLM2, name)) for name in names]
        whole = convert(paths[0].parent, folder / "whole.gguf")
        for each in ("Q8_0", "Q5_0", "Q4_0"):
            quantise(whole, folder / f"smollm2-{each}.gguf", each)
        whole.unlink()

    return cached("smollm2-gguf", make) / f"smollm2-{kind}.gguf"


def train_tokenizer(path: Path, size: int) -> None:
    from tokenizers import Tokenizer, decoders, models, pre_tokenizers, trainers

    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
        [pre_tokenizers.Digits(True), pre_tokenizers.ByteLevel(add_prefix_space=False)]
    )
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=size,
        special_tokens=["<s>", "</s>"],
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train([str(ROOT / "LICENSE")], trainer)
    tokenizer.save(str(path))


def random_weights(config: dict[str, Any]) -> dict[str, Any]:
    width, inner = config["hidden_size"], config["intermediate_size"]
    shared = width // config["num_attention_heads"] * config["num_key_value_heads"]
    layer = {
        "input_layernorm": (width,),
        "post_attention_layernorm": (width,),
        **{f"self_attn.{name}_proj": (width, width) for name in "qo"},
        **{f"self_attn.{name}_proj": (shared, width) for name in "kv"},
        **{f"mlp.{name}_proj": (inner, width) for name in ("gate", "up")},
        "mlp.down_proj": (width, inner),
    }
    layers = range(config["num_hidden_layers"])
    shapes = {
        **dict.fromkeys(["model.embed_tokens", "lm_head"], (config["vocab_size"], width)),
        "model.norm": (width,),
        **{f"model.layers.{n}.{name}": shape for n in layers for name, shape in layer.items()},
    }
    rng = np.random.default_rng(0)
    return {
        f"{name}.weight": rng.normal(len(shape) == 1, 0.15, shape).astype(np.float32)
        for name, shape in shapes.items()
    }


def tiny() -> Path:
    """A folder with F32.gguf and Q4_0.gguf, and the same model for transformers in llama/."""

    def make(folder: Path) -> None:
        from safetensors.numpy import save_file

        config = {
            "architectures": ["LlamaForCausalLM"],
            "model_type": "llama",
            "vocab_size": 320,
            "hidden_size": 64,
            "intermediate_size": 128,
            "num_hidden_layers": 2,
            "num_attention_heads": 2,
            "num_key_value_heads": 1,
            "max_position_embeddings": 256,
            "rope_theta": 10000.0,
            "rms_norm_eps": 1e-5,
            "tie_word_embeddings": False,
            "bos_token_id": 0,
            "eos_token_id": 1,
        }
        source = folder / "llama"
        source.mkdir()
        (source / "config.json").write_text(json.dumps(config))
        train_tokenizer(source / "tokenizer.json", 320)
        save_file(random_weights(config), source / "model.safetensors", {"format": "pt"})
        quantise(convert(source, folder / "F32.gguf"), folder / "Q4_0.gguf", "Q4_0")

    return cached("tiny-gguf", make)
