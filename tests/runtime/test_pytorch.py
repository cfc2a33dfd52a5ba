"""PyTorch's files. Each worker takes seconds to start, so the finer points are tried in here."""

import argparse
import importlib
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import exports
import numpy as np
import pytest
from support import BRIEF, DATA, ROOT, infermeter, measure

pytestmark = pytest.mark.slow
HERE = ("--python", sys.executable)
LOADERS = ROOT / "tests" / "support" / "torch_models.py"


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def torch():
    return importlib.import_module("torch")


@pytest.fixture
def host(monkeypatch):
    """The adapter's modules."""
    monkeypatch.syspath_prepend(ROOT / "python")
    package = "infermeter_host"
    parts = ("devices", "exported", "files", "library", "models")
    with mock.patch.dict(os.environ):
        yield SimpleNamespace(
            Refusal=importlib.import_module(f"{package}.protocol").Refusal,
            flatten=importlib.import_module(f"{package}.values").flatten,
            **{p: importlib.import_module(f"{package}.adapters.pytorch.{p}") for p in parts},
        )


def expecting(array):
    """A target that answers with the array, whatever it is given."""
    np.save("expected.npy", array)
    Path("expected.py").write_text(
        "import numpy\ndef make(): return lambda *_: numpy.load('expected.npy')"
    )
    return "python:expected:make"


def agreement(result):
    return [row["outputs"]["agree"] for row in result["comparisons"]]


def test_all_three_forms_agree_with_the_onnx_export_on_the_stored_example(torch):
    from torch_models import Tagger

    model = Tagger()
    ids, scale = torch.randint(50, (2, 5)), torch.randn(3)
    torch.jit.script(model).save("script.pt")
    torch.save({"weights": model.state_dict(), "epoch": 7}, "checkpoint.pt")
    torch.export.save(torch.export.export(model.eval(), (ids, scale)), "program.pt2")
    inputs = {"scale": (scale, {}), "ids": (ids, {0: "batch", 1: "length"})}
    exports.export(model, lambda scale, ids: model(ids, scale), "model.onnx", inputs, {"y": {}})

    files = ("model.onnx", "script.pt", "program.pt2", "checkpoint.pt")
    loader = f"{LOADERS}:load_tagger"
    result = measure(*files, "--loader", loader, "--save-inputs", "saved", *HERE, *BRIEF)
    assert agreement(result) == [True] * 3
    for case in result["cases"][1:]:
        assert case["parameters"] == 50 * 8 + 8 * 3 + 3
        assert case["runtime"]["version"] == torch.__version__
    assert result["cases"][3]["checkpoint"] == {"epoch": 7}
    for path in Path("saved").rglob("ids.npy"):
        np.testing.assert_array_equal(np.load(path), ids)
    assert list(Path("saved").rglob("ids.npy"))

    described = infermeter("inspect", "program.pt2", *HERE).stdout
    assert "int64[2,5] stored example" in described
    assert "--input" not in described


def test_silero_gives_what_it_gives_in_pytorch(torch):
    path = DATA / "silero_vad" / "data" / "silero_vad.jit"
    audio = torch.sin(torch.arange(512) / 9)[None]
    np.save("audio.npy", audio)
    expected = expecting(torch.jit.load(path)(audio, 16000).detach())
    inputs = ("--input", "sr=16000", "--input", "x=audio.npy")
    result = measure(expected, path, *inputs, "--atol", "1e-6", *HERE, *BRIEF)
    assert agreement(result) == [True]


def make_resnet(folder):
    import torch
    from transformers import AutoModelForImageClassification

    model = AutoModelForImageClassification.from_pretrained("microsoft/resnet-50").eval()
    image = torch.zeros(1, 3, 224, 224)
    inputs, outputs = {"pixel_values": (image, {0: "batch"})}, {"logits": {0: "batch"}}
    exports.export(model, lambda x: model(x).logits, folder / "resnet.onnx", inputs, outputs)
    traced = torch.jit.trace(model, image, strict=False, check_trace=False)
    traced.save(folder / "resnet.pt")
    with torch.no_grad():
        [weight for weight in traced.parameters() if weight.ndim == 4][20][:8] = 0
    traced.save(folder / "damaged.pt")


def test_resnet_agrees_with_its_export_and_a_damaged_copy_does_not():
    folder = exports.cached("resnet-50", make_resnet)
    files = [folder / name for name in ("resnet.onnx", "resnet.pt", "damaged.pt")]
    counts = ("-w", 1, "-r", 2, "--repeats", 2)
    result = measure(*files, *counts, "--fail-if-different", *HERE, code=3)
    assert agreement(result) == [True, False]
    verdict = result["comparisons"][0]
    assert verdict["low"] <= verdict["ratio"] <= verdict["high"]
    assert result["cases"][1]["parameters"] == 25_557_032


def test_a_loaders_model_runs_in_inference_mode_and_gives_a_probability(torch):
    features = np.linspace(-1, 2, 24, dtype=np.float32).reshape(2, 3, 4)
    np.save("features.npy", features)
    Path("empty.ckpt").write_text("the loader reads nothing")
    expected = expecting(1 / (1 + np.exp(-features.mean((1, 2)))))
    inputs = ("--input", "0=features.npy", "--shape", "1:2x4", "--input", "1=true")
    flags = ("--loader", f"{LOADERS}:load_detector", "--threads", 2, "--set", "typo=1")
    result = measure(expected, "empty.ckpt", *inputs, *flags, *HERE, *BRIEF)
    assert agreement(result) == [True]
    assert "unknown_setting" in [warning["code"] for warning in result["cases"][1]["warnings"]]


def test_a_pickled_model_is_opened_only_when_trusted(torch):
    torch.save(torch.nn.Linear(4, 2), "whole.pt")
    flags = ("--shape", "0:1x4", *HERE, *BRIEF)
    assert "--trust-pickle" in measure("whole.pt", *flags, code=1)["cases"][0]["error"]
    assert measure("whole.pt", "--trust-pickle", *flags)["cases"][0]["parameters"] == 10


def test_a_device_that_is_not_there_fails(torch):
    torch.jit.script(torch.nn.ReLU()).save("relu.pt")
    case = measure("relu.pt", "--shape", "0:1", "--device", "cuda:99", *HERE, code=1)["cases"][0]
    assert 'has no device "cuda:99"' in case["error"]


def test_apples_gpu_gives_the_outputs_of_the_cpu(torch, host):
    if "mps" not in host.devices.usable():
        pytest.skip("no hardware: mps")
    torch.jit.script(torch.nn.Linear(4, 2)).save("model.pt")
    result = measure("model.pt", "--shape", "0:1x4", "--device", "cpu,mps", *HERE, *BRIEF)
    assert agreement(result) == [True]


@pytest.mark.parametrize("name", ["cuda", "mps"])
def test_a_call_on_a_gpu_ends_by_waiting_for_it(torch, host, monkeypatch, name):
    events = []
    monkeypatch.setattr(getattr(torch, name), "synchronize", lambda *_: events.append("wait"))
    host.devices.awaited(events.append, torch.device(name))("call")
    assert events == ["call", "wait"]


def test_doctor_lists_the_devices(torch):
    assert f"{torch.__version__}, with cpu" in infermeter("doctor", *HERE).stdout


@pytest.mark.parametrize(
    "save, words",
    [
        (lambda torch: torch.save(torch.nn.Linear(1, 1).state_dict(), "x.pt"), "give --loader"),
        (lambda torch: torch.save({}, "x.pt", _use_new_zipfile_serialization=False), "--loader"),
        (lambda torch: torch.save(argparse.Namespace(), "x.pt"), "Namespace.*--trust-pickle"),
        (lambda torch: Path("x.pt").write_bytes(b"\2\0\0\0\0\0\0\0{}"), "weights but no model"),
        (lambda torch: Path("x.pt").write_text("<html>Not found</html>"), "not a file of torch"),
        (lambda torch: (torch.save({}, "x.pt"), os.truncate("x.pt", 99)), "cut short"),
    ],
)
def test_a_file_that_is_no_model_says_what_it_needs(torch, host, save, words):
    save(torch)
    assert host.files.form_of("x.pt") == "checkpoint"
    with pytest.raises(host.Refusal, match=words), host.files.unpickling(trusted=False):
        host.files.open_pickled_model("x.pt")


def test_a_loader_cannot_lift_the_restriction_on_pickles(torch, host):
    def loader(path, map_location):
        return torch.nn.ReLU(), torch.load(path, map_location, weights_only=False)

    torch.save({"options": argparse.Namespace(rate=0.5)}, "x.pt")
    with pytest.raises(host.Refusal, match="--trust-pickle"), host.files.unpickling(trusted=False):
        host.files.open_with(loader, "x.pt")
    with host.files.unpickling(trusted=True):
        _, checkpoint = host.files.open_with(loader, "x.pt")
    assert host.files.plain_values(checkpoint) == {"options": {"rate": 0.5}}


def test_only_a_checkpoints_plain_values_are_recorded(torch, host):
    model = torch.nn.Linear(1, 1)
    settings = {"model_config": {"n_mels": 64, "widths": [0, 2], "causal": False}, "step": 0}
    checkpoint = {
        **settings,
        "weights": model.state_dict(),
        "optimizer": torch.optim.SGD(model.parameters()).state_dict(),
        "losses": [0.5] * 10_000,
        "best": np.float32(0.25),
    }
    assert host.files.plain_values(checkpoint) == {**settings, "best": 0.25}


def test_inputs_go_by_name_else_to_the_next_free_parameter(torch, host):
    def forward(ids, mask=None, types=None, *, rate: int = 1):
        pass

    arrange = host.models.Module(forward, torch.device("cpu")).arrange
    assert arrange({"0": "a", "1": "b"}) == (["a", "b"], {})
    assert arrange({"types": "c", "tokens": "a"}) == (["a"], {"types": "c"})
    _, keywords = arrange({"ids": "a", "rate": torch.tensor(8.0)})
    assert (keywords, type(keywords["rate"])) == ({"rate": 8}, int)
    for inputs, words in [
        ({"mask": "b"}, "--shape ids:SIZES"),
        ({"ids": "a", "rate": torch.tensor(0.5)}, "--input rate=VALUE"),
        (dict.fromkeys("abcde"), r"takes \(ids, mask, types, rate\)"),
    ]:
        with pytest.raises(host.Refusal, match=words):
            arrange(inputs)


def test_a_program_keeps_its_nesting_constants_and_free_sizes(torch, host):
    class Nested(torch.nn.Module):
        def forward(self, pair, power, nothing, *, shift):
            return pair[0] ** power + pair[1] + shift

    a, b, shift = torch.ones(4, 2), torch.ones(2), torch.ones(1)
    free = {
        "pair": ({0: torch.export.Dim("n")}, None),
        "power": None,
        "nothing": None,
        "shift": None,
    }
    program = torch.export.export(
        Nested(), ((a, b), 3, None), {"shift": shift}, dynamic_shapes=free
    )
    torch.export.save(program, "x.pt2")
    assert host.files.form_of("x.pt2") == "export"
    with host.files.unpickling(trusted=False):
        model = host.exported.Exported(host.files.open_export("x.pt2"), torch.device("cpu"))

    ports = model.describe()["signature"]["inputs"]
    assert [port["name"] for port in ports] == [*model.examples()] == ["pair_0", "pair_1", "shift"]
    assert [type(size) for size in ports[0]["shape"]] == [str, int]
    arguments, keywords = model.arrange({"shift": shift, "0": torch.full((7, 2), 2.0), "1": b})
    assert model.function(*arguments, **keywords).tolist() == [[10, 10]] * 7


def test_tensors_of_any_layout_survive_the_round_trip(torch, host):
    base = torch.arange(6.0).view(2, 3)
    tensors = [
        base.T,
        base[1, 1],
        base[:0],
        base.bfloat16(),
        base > 2,
        base.to_sparse(),
        torch.complex(base, base).conj(),
        torch.nn.Parameter(base),
    ]
    for tensor, flat in zip(tensors, host.flatten(tensors), strict=True):
        back = host.library.to_torch(flat._replace(data=bytearray(flat.data)), "cpu")
        torch.testing.assert_close(back, tensor.to_dense(), rtol=0, atol=0)
