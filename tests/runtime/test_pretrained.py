"""Folders and hub ids of transformers and timm, on PyTorch and exported for other runtimes."""

import json
import os
import sys

import numpy as np
import pretrained
import pytest
from support import BRIEF, infermeter, measure

pytestmark = pytest.mark.slow


def variables(folder):
    places = {"XDG_CACHE_HOME": folder / "cache", "HF_MODULES_CACHE": folder / "modules"}
    return os.environ | {"VIRTUAL_ENV": sys.prefix} | {key: str(at) for key, at in places.items()}


def check_kind(kind, folder, runtimes):
    """The library's own model is the reference. The second run needs no Python."""
    import onnxruntime
    import torch

    model = pretrained.save(kind, folder / "model")
    flags = ("--batch-size", 3, "--save-inputs", "fed", "--export-json", "out.json", *BRIEF)
    options = {"cwd": folder, "env": variables(folder)}
    done = infermeter("model", "--runtime", runtimes, *flags, **options)
    assert "export to ONNX, 3 of 3" in done.stderr
    result = json.loads((folder / "out.json").read_text())
    assert [each["outputs"]["agree"] for each in result["comparisons"]] == [True] * runtimes.count(
        ","
    )

    fed = {path.stem: np.load(path) for path in (folder / "fed").glob("*.npy")}
    assert {len(array) for array in fed.values()} == {3}
    tensors = {name: torch.from_numpy(array) for name, array in fed.items()}
    with torch.no_grad():
        expected = {"logits": model(*tensors.values())} if kind == "timm" else model(**tensors)
    (export,) = (folder / "cache").rglob("*.onnx")
    session = onnxruntime.InferenceSession(export)
    for port, output in zip(session.get_outputs(), session.run(None, fed), strict=True):
        np.testing.assert_allclose(output, expected[port.name], atol=1e-4)

    done = infermeter("model", "--runtime=onnxruntime", "--python=/bin/false", *BRIEF, **options)
    assert done.stderr == ""
    return fed


def test_a_text_encoder_is_exported_once_and_fits_its_positions(tmp_path):
    fed = check_kind("BertModel", tmp_path, "onnxruntime")
    assert {name: array.shape for name, array in fed.items()} == dict.fromkeys(
        ["input_ids", "attention_mask", "token_type_ids"], (3, 40)
    )
    pretrained.edit_config(tmp_path / "model", layer_norm_eps=0.5)
    changed = ("model", "--runtime=onnxruntime", "--python=/bin/false")
    assert (
        "exporting it" in infermeter(*changed, code=2, cwd=tmp_path, env=variables(tmp_path)).stderr
    )


@pytest.mark.large
@pytest.mark.parametrize("kind", pretrained.KINDS)
def test_every_kind_agrees_with_its_export(kind, tmp_path):
    check_kind(kind, tmp_path, "torch,onnxruntime")


OWN_CODE = """
import pathlib, transformers

pathlib.Path("ran").touch()

class OwnConfig(transformers.BertConfig):
    model_type = "own"

class Own(transformers.BertModel):
    config_class = OwnConfig
"""


def with_own_code(folder):
    pretrained.save("BertModel", folder / "model")
    (folder / "model/own.py").write_text(OWN_CODE)
    classes = {"AutoConfig": "own.OwnConfig", "AutoModel": "own.Own"}
    changes = {"architectures": ["Own"], "auto_map": classes, "num_hidden_layers": 2}
    pretrained.edit_config(folder / "model", model_type="own", **changes)
    return {"cwd": folder, "env": variables(folder)}


def test_a_models_own_code_does_not_run_unasked(tmp_path):
    done = infermeter("model", code=2, **with_own_code(tmp_path))
    assert "--trust-remote-code" in done.stderr and not (tmp_path / "ran").exists()


@pytest.mark.large
@pytest.mark.parametrize("runtime", ["torch", "onnxruntime"])
def test_trusted_code_runs_and_weights_that_are_missing_are_told_of(tmp_path, runtime):
    flags = ("--trust-remote-code", "--runtime", runtime, *BRIEF)
    (case,) = measure("model", *flags, **with_own_code(tmp_path))["cases"]
    assert (tmp_path / "ran").exists()
    assert "random_weights" in [warning["code"] for warning in case["warnings"]]


@pytest.mark.large
@pytest.mark.parametrize(
    "name", ["timm/resnet18.a1_in1k", "sentence-transformers/all-MiniLM-L6-v2"]
)
def test_a_hub_id_gives_verdicts_on_four_runtimes(name):
    runtimes = "torch,torch-compile,onnxruntime,openvino"
    env = os.environ | {"VIRTUAL_ENV": sys.prefix}
    result = measure(f"hf://{name}", "--runtime", runtimes, env=env)
    assert [case["status"] for case in result["cases"]] == ["ok"] * 4
    assert [each["outputs"]["agree"] for each in result["comparisons"]] == [True] * 3
    assert all(each["low"] <= each["ratio"] <= each["high"] for each in result["comparisons"])
