"""Tiny random models of several kinds, saved as transformers and timm save them."""

import json

LAYER = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
TEXT = LAYER | {"intermediate_size": 16, "vocab_size": 200, "max_position_embeddings": 40}
PICTURE = LAYER | {"intermediate_size": 16, "image_size": 16, "patch_size": 8}
BOTH = {"d_model": 16, "vocab_size": 200} | {
    f"{part}_{key}": value
    for part in ("encoder", "decoder")
    for key, value in {"layers": 1, "attention_heads": 2, "ffn_dim": 16}.items()
}
SPECIAL = dict.fromkeys(["pad_token_id", "bos_token_id", "eos_token_id"], 1)
KINDS = {
    "BertModel": TEXT,
    "RobertaForSequenceClassification": TEXT,
    "LlamaForCausalLM": TEXT,
    "T5ForConditionalGeneration": {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1},
    "BartForSequenceClassification": BOTH,
    "ViTForImageClassification": PICTURE,
    "CLIPModel": {"text_config": TEXT | SPECIAL, "vision_config": PICTURE},
    "WhisperForConditionalGeneration": BOTH | SPECIAL | {"max_source_positions": 10},
    "Wav2Vec2ForCTC": LAYER | {"intermediate_size": 16, "conv_dim": [8] * 7},
    "timm": None,
}


def save(kind, folder):
    """Returns the model."""
    import torch

    torch.manual_seed(0)
    if kind == "timm":
        import timm
        from timm.models._hub import save_for_hf

        model = timm.create_model("test_resnet", pretrained_cfg_overlay={"input_size": (3, 32, 48)})
        save_for_hf(model, folder, safe_serialization=True)
        return model.eval()
    import transformers

    built = getattr(transformers, kind)
    model = built(built.config_class(**KINDS[kind]))
    model.save_pretrained(folder)
    return model.eval()


def edit_config(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))
