"""Core ML: descriptions are read for real, and prediction is checked up to the call into macOS."""

import json
import os
import re
import shutil
import sys

import bundles
import numpy as np
import pytest
import stages
from support import BRIEF, ROOT, infermeter, measure, refusal

FLEXIBILITY = {"enumerated": "one of [1,25] [1,57] [1,100]", "ranged": "within [1,1..512]"}
CHOSEN = {"enumerated": "[1,25]", "ranged": "[1,147]"}


def rows(*args):
    text = infermeter("inspect", *args).stdout
    return [re.sub(" +", " ", line.strip()) for line in text.splitlines()]


def check_description(path, flexible):
    lines = rows(path)
    assert f"tokens int32[1,?] {FLEXIBILITY[flexible]}" in lines
    assert "style float16[1,4]" in lines
    assert "gain float16[1,4]" in lines
    assert any(line.startswith(f"tokens int32{CHOSEN[flexible]} in 0..177") for line in lines)
    assert any(line.startswith(f"mask int32{CHOSEN[flexible]} ones") for line in lines)


@pytest.mark.slow
@pytest.mark.parametrize("flexible", FLEXIBILITY)
def test_a_package_that_coremltools_wrote(flexible):
    check_description(bundles.packages() / f"{flexible}.mlpackage", flexible)


@pytest.mark.slow
def test_an_image_input():
    assert "image uint8[6,8,3]" in rows(bundles.packages() / "image.mlmodel")


@pytest.mark.parametrize("flexible", FLEXIBILITY)
@pytest.mark.parametrize("file", ["metadata.json", "model.mil"])
def test_a_compiled_bundle(tmp_path, flexible, file):
    check_description(f"{bundles.compiled(tmp_path / 'a.mlmodelc', flexible, [file])}/", flexible)


def test_the_program_stands_in_for_damaged_metadata(tmp_path):
    path = bundles.compiled(tmp_path / "a.mlmodelc")
    (path / "metadata.json").write_text("[{")
    check_description(path, "ranged")


@pytest.mark.parametrize(("bounds", "size"), [("1, 64", 64), ("200, 512", 200), ("1, -1", 147)])
def test_the_usual_size_is_clamped(tmp_path, bounds, size):
    path = bundles.compiled(tmp_path / "a.mlmodelc", files=[])
    (path / "metadata.json").write_text(bundles.metadata("ranged").replace("1, 512", bounds))
    assert any(line.startswith(f"tokens int32[1,{size}]") for line in rows(path))


@pytest.mark.parametrize("flexible", FLEXIBILITY)
def test_a_given_shape_is_checked_and_the_mask_follows_it(tmp_path, flexible):
    path = bundles.compiled(tmp_path / "a.mlmodelc", flexible)
    assert any(line.startswith("mask int32[1,57]") for line in rows(path, "--shape", "tokens:1x57"))
    assert FLEXIBILITY[flexible] in refusal(path, "--shape", "tokens:1x600")


@pytest.mark.slow
def test_damaged_models_are_named(tmp_path):
    package = shutil.copytree(bundles.packages() / "ranged.mlpackage", tmp_path / "a.mlpackage")
    message = next(package.rglob("model.mlmodel"))
    message.write_bytes(message.read_bytes()[:-20])
    bundle = bundles.compiled(tmp_path / "b.mlmodelc", files=[])
    (bundle / "model.mil").write_text(bundles.program("ranged")[:-30])
    assert "model.mlmodel: is cut short" in refusal("inspect", package)
    assert "model.mil: is cut short" in refusal("inspect", bundle)
    assert "does not exist" in refusal("inspect", tmp_path / "c.mlmodelc")


def test_it_fails_clearly_off_macos(tmp_path):
    (case,) = measure(bundles.compiled(tmp_path / "a.mlmodelc"), code=1)["cases"]
    assert "Core ML predicts only on macOS" in case["error"]


def test_a_misspelt_placement_is_a_fault_of_the_manifest(tmp_path):
    path = stages.manifest(tmp_path, [{"model": "a.mlmodelc", "device": "CPU_AND_ANE"}])
    assert re.search(r"stages\[0\]\.device: .* CPU_AND_NE", refusal("pipeline", path))


@pytest.fixture
def on_a_mac(tmp_path):
    """Runs the program, and returns its cases and what Core ML was called with."""

    def run(*args, **options):
        log = tmp_path / "calls.jsonl"
        log.write_text("")
        env = {
            **os.environ,
            "PYTHONPATH": str(ROOT / "tests" / "support" / "mac"),
            "COREML_LOG": str(log),
        }
        result = measure(*args, "--python", sys.executable, *BRIEF, env=env, **options)
        return result["cases"], [json.loads(line) for line in log.read_text().splitlines()]

    return run


@pytest.mark.slow
def test_packages_reach_core_ml_through_coremltools(on_a_mac, tmp_path):
    rejected = shutil.copytree(
        bundles.packages() / "ranged.mlpackage", tmp_path / "rejected.mlpackage"
    )
    models = [bundles.packages() / name for name in ("enumerated.mlpackage", "image.mlmodel")]
    cases, calls = on_a_mac(*models, rejected, "--device", "cpu_and_ne", code=1)
    assert [case["status"] for case in cases] == ["ok", "ok", "failed"]
    assert cases[0]["runtime"]["device"] == "CPU_AND_NE"
    assert "Error compiling model" in cases[2]["error"]
    assert {call["units"] for call in calls} == {"CPU_AND_NE"}
    assert calls[0]["tokens"][:2] == ["int32", [1, 25]]
    assert any(call.get("image", [])[:2] == ["uint8", [6, 8, 3]] for call in calls)


@pytest.mark.slow
def test_a_compiled_model_feeds_a_native_one(on_a_mac, tmp_path):
    bundles.compiled(tmp_path / "bert.mlmodelc")
    stages.dense(tmp_path / "head.onnx", 57, 2)
    bert = {"model": "bert.mlmodelc", "shapes": {"tokens": [1, 57]}, "ranges": {"tokens": [3, 4]}}
    path = stages.manifest(tmp_path, [bert, {"model": "head.onnx", "inputs": {"x": "bert"}}])
    cases, calls = on_a_mac("pipeline", path, "--save-outputs", tmp_path / "out")
    assert cases[0]["output_names"] == ["hidden", "gain"]
    assert calls[0]["units"] == "ALL"
    assert calls[0]["tokens"] == ["int32", [1, 57], 3, 4]
    assert calls[0]["mask"] == ["int32", [1, 57], 1, 1]
    hidden, y = (np.load(tmp_path / "out" / name) for name in ("bert/hidden.npy", "head/y.npy"))
    np.testing.assert_allclose(y, np.tanh(hidden @ stages.weights_of(57, 2)), atol=1e-5)


@pytest.mark.slow
def test_the_manifest_describes_a_bundle_that_does_not(on_a_mac, tmp_path):
    bundles.compiled(tmp_path / "bare.mlmodelc", files=[])
    shapes = {"tokens": [1, 9], "mask": [1, 9], "style": [1, 4]}
    ranges = {"tokens": [0, 177], "mask": [1, 1]}
    stage = {"model": "bare.mlmodelc", "device": "Cpu_And_Gpu", "shapes": shapes, "ranges": ranges}
    _, calls = on_a_mac("pipeline", stages.manifest(tmp_path, [stage]))
    assert calls[0]["units"] == "CPU_AND_GPU"
    assert [calls[0][name][0] for name in shapes] == ["int32", "int32", "float32"]
