"""Real models exported to ONNX as their users export them, and kept between runs."""

import fcntl
import shutil
import subprocess
import sys
import warnings

from support import CACHE

FOLDER = CACHE / "exports"


def cached(name, make):
    """Returns the folder that `make` fills, once however many processes ask."""
    folder = FOLDER / name
    FOLDER.mkdir(parents=True, exist_ok=True)
    with open(FOLDER / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            draft = FOLDER / f"{name}.draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            make(draft)
            draft.rename(folder)
    return folder


def unpacked(requirement):
    """A wheel, such as another build of ONNX Runtime, that must stay off the import path."""
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", requirement]
    return cached(requirement, lambda to: subprocess.run([*install, "--target", to], check=True))


def export(model, call, path, inputs, outputs):
    """Traces `call(*tensors)`. Inputs map names to (example, free axes), outputs to free axes."""
    import torch

    class Traced(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.model = model

        def forward(self, *tensors):
            return call(*tensors)

    with torch.no_grad(), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            Traced().eval(),
            tuple(example for example, _ in inputs.values()),
            path,
            input_names=list(inputs),
            output_names=list(outputs),
            dynamic_axes={name: axes for name, (_, axes) in inputs.items()} | outputs,
            opset_version=17,
            dynamo=False,
        )


def export_decoder_with_cache(model, path):
    """A causal language model with the inputs and outputs that Optimum gives one."""
    import torch
    from transformers import DynamicCache

    config = model.config
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    head_size = config.hidden_size // config.num_attention_heads
    parts = [f"{i}.{part}" for i in range(config.num_hidden_layers) for part in ("key", "value")]
    tokens = {0: "batch_size", 1: "sequence_length"}
    inputs = {
        "input_ids": (torch.ones(2, 3, dtype=torch.int64), tokens),
        "attention_mask": (
            torch.ones(2, 8, dtype=torch.int64),
            {0: "batch_size", 1: "past_sequence_length + 1"},
        ),
        "position_ids": (torch.arange(5, 8).repeat(2, 1), tokens),
    }
    outputs = {"logits": tokens}
    for part in parts:
        past = torch.zeros(2, heads, 5, head_size)
        inputs[f"past_key_values.{part}"] = (past, {0: "batch_size", 2: "past_sequence_length"})
        outputs[f"present.{part}"] = {0: "batch_size", 2: "total_sequence_length"}

    def call(ids, mask, positions, *past):
        cache = DynamicCache()
        for layer in range(config.num_hidden_layers):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        result = model(ids, attention_mask=mask, position_ids=positions, past_key_values=cache)
        return result.logits, *(t for layer in cache.layers for t in (layer.keys, layer.values))

    export(model, call, path, inputs, outputs)


def distilgpt2_with_cache():
    def make(folder):
        from transformers import AutoModelForCausalLM

        name = "distilbert/distilgpt2"
        model = AutoModelForCausalLM.from_pretrained(name, attn_implementation="eager")
        export_decoder_with_cache(model, folder / "model.onnx")

    return cached("distilgpt2", make) / "model.onnx"


def make_whisper_tiny(folder):
    import torch
    from huggingface_hub import hf_hub_download
    from transformers import WhisperForConditionalGeneration

    name = "openai/whisper-tiny"
    model = WhisperForConditionalGeneration.from_pretrained(name, attn_implementation="eager")
    shutil.copy(hf_hub_download(name, "preprocessor_config.json"), folder)
    encoder, decoder = model.model.encoder, model.model.decoder
    features = {0: "batch_size", 1: "feature_size", 2: "encoder_sequence_length"}
    export(
        encoder,
        lambda mel: encoder(mel).last_hidden_state,
        folder / "encoder.onnx",
        {"input_features": (torch.zeros(1, 80, 3000), features)},
        {"last_hidden_state": {0: "batch_size"}},
    )
    tokens = {0: "batch_size", 1: "decoder_sequence_length"}

    def decode(ids, audio):
        mask = torch.ones_like(ids)
        states = decoder(ids, attention_mask=mask, encoder_hidden_states=audio, use_cache=False)
        return model.proj_out(states.last_hidden_state)

    export(
        model,
        decode,
        folder / "decoder.onnx",
        {
            "input_ids": (torch.ones(2, 4, dtype=torch.int64), tokens),
            "encoder_hidden_states": (torch.zeros(2, 1500, 384), {0: "batch_size"}),
        },
        {"logits": tokens},
    )


def whisper_tiny_encoder():
    """Takes `input_features`, every axis free. Its preprocessor_config.json lies beside it."""
    return cached("whisper-tiny", make_whisper_tiny) / "encoder.onnx"


def whisper_tiny_decoder():
    """Takes `input_ids` and `encoder_hidden_states`, and has no cache."""
    return cached("whisper-tiny", make_whisper_tiny) / "decoder.onnx"
