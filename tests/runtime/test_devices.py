"""Placement on ONNX Runtime's providers: OpenVINO, and a plug-in of the tests' own."""

import importlib.util
import platform
from pathlib import Path

import pytest
import stages
from exports import unpacked
from onnx import helper
from stages import PLUG_IN
from support import BRIEF, infermeter, measure, refusal


def library_of(requirement):
    return ("--ort-lib", unpacked(requirement))


@pytest.fixture(scope="module")
def openvino():
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        pytest.skip("no hardware: OpenVINO's build needs x86-64 Linux")
    return library_of("onnxruntime-openvino==1.24.1")


@pytest.fixture
def model(tmp_path):
    return stages.dense(tmp_path / "dense.onnx")


def codes(case):
    return {warning["code"] for warning in case["warnings"]}


@pytest.mark.slow
def test_openvino_takes_the_nodes_and_agrees(model, openvino):
    result = measure(model, *openvino, "--device", "cpu,openvino", "--atol", "0.02", *BRIEF)
    cpu, other = result["cases"]
    assert (cpu["runtime"]["device"], other["runtime"]["device"]) == ("cpu", "openvino")
    assert other["runtime"]["nodes"] == {"openvino": 2}
    assert "cpu_fallback" not in codes(other)
    assert result["comparisons"][0]["outputs"]["agree"]


@pytest.mark.slow
def test_openvino_falls_back_for_an_operator_that_it_lacks(tmp_path, openvino):
    nodes = [
        helper.make_node("MatMul", ["x", "w"], ["h"]),
        helper.make_node("Tanh", ["h"], ["t"]),
        helper.make_node("Binarizer", ["t"], ["y"], domain="ai.onnx.ml"),
    ]
    ends = [stages.port("x", [4, 8])], [stages.port("y", [4, 8])]
    path = stages.save(tmp_path / "mixed.onnx", nodes, *ends, w=stages.weights_of(8, 8))
    (case,) = measure(path, *openvino, "--device", "OpenVINOExecutionProvider:cpu", *BRIEF)["cases"]
    assert case["runtime"]["nodes"] == {"openvino": 2, "cpu": 1}
    assert "cpu_fallback" in codes(case)


@pytest.mark.slow
def test_threads_bind_a_provider_with_a_pool_of_its_own(tmp_path, openvino):
    path = stages.dense(tmp_path / "large.onnx", 512, 512, rows=512)
    (case,) = measure(path, *openvino, "--device", "openvino", "-w", "2", "-r", "20")["cases"]
    assert case["cpu_ms_per_call"] < 1.3 * case["warm_latency_ms"]["mean"]


@pytest.mark.slow
def test_an_older_library_is_counted_from_its_log_and_takes_no_plug_in(model):
    old = library_of("onnxruntime==1.20.1")
    (case,) = measure(model, *old, "--device", "azure", code=1)["cases"]
    assert "azure took none of the model's 2 nodes" in case["error"]
    cpu, other = measure(model, *old, *PLUG_IN, "--device", "cpu,tanh", *BRIEF, code=1)["cases"]
    assert cpu["status"] == "ok"
    assert "needs ONNX Runtime 1.22 or later" in other["error"]


def test_a_partial_fall_back_warns_and_names_the_operator(model):
    text = infermeter(model, *PLUG_IN, "--device", "cpu,tanh", *BRIEF).stdout
    assert "tanh:cpu (nodes: 1 on tanh, 1 on cpu)" in text
    assert "[cpu_fallback]" in text and "1 of 2 nodes" in text and "(MatMul)" in text
    assert "outputs agree" in text or "outputs are identical" in text


def test_a_provider_option_reaches_only_its_provider(model):
    flags = (*PLUG_IN, "--device", "cpu,tanh", "--set", "tanh.stall_ms=soon", *BRIEF)
    cpu, other = measure(model, *flags, code=1)["cases"]
    assert cpu["status"] == "ok" and "unknown_setting" not in codes(cpu)
    assert other["status"] == "failed" and "stall_ms is not a number" in other["error"]


@pytest.mark.parametrize("device", ["cuda", "cuda:1", "tensorrt", "xnnpack", "cpu_and_ne", "gpu"])
def test_an_absent_provider_fails_and_the_rest_go_on(model, device):
    cpu, absent = measure(model, "--device", f"cpu,{device}", *BRIEF, code=1)["cases"]
    assert cpu["status"] == "ok"
    assert absent["status"] == "failed" and absent["warm_latency_ms"] is None
    assert f'{device}", only cpu' in absent["error"] and "--ort-lib" in absent["error"]


def test_absent_hardware_is_not_replaced_by_the_cpu(model):
    (case,) = measure(model, *PLUG_IN, "--device", "tanh:gpu", code=1)["cases"]
    assert "only cpu, tanh:cpu" in case["error"]


def test_a_provider_that_takes_no_node_fails(model):
    """PyPI's build has the Azure provider, which takes no ordinary node."""
    wheel = Path(importlib.util.find_spec("onnxruntime").origin).parent
    (case,) = measure(model, "--ort-lib", wheel, "--device", "azure", code=1)["cases"]
    assert "azure took none of the model's 2 nodes" in case["error"]


def test_a_plug_in_that_does_not_load_fails(model):
    (case,) = measure(model, "--provider-lib", model, "--device", "tanh", code=1)["cases"]
    assert "not a provider library that works here" in case["error"]


def test_a_missing_plug_in_is_refused(model, tmp_path):
    assert "no provider library at" in refusal(model, "--provider-lib", tmp_path)


def test_doctor_lists_the_devices():
    assert "devices: cpu, tanh:cpu" in infermeter("doctor", *PLUG_IN).stdout
