"""Reading ONNX files, as `inspect` shows it."""

import collections
import hashlib
import re

import numpy as np
import onnx
import pytest
from graphs import build, write
from onnx import helper, numpy_helper
from support import BRIEF, DATA, infermeter, measure, refusal

LINEAR = "g (float[?,64] x) => (float[?,32] y) { y = MatMul(x, w) }"


def operator_counts(text):
    listed = re.search(r"operators \(\d+\)\n(.*?)\n\n", text, re.S)[1]
    return {name: int(count) for name, count in re.findall(r"(\S+) (\d+)", listed)}


def every_node(graph):
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from every_node(attribute.g)


def test_counts_agree_with_the_onnx_package():
    path = DATA / "pipecat/audio/turn/smart_turn/data/smart-turn-v3.2-cpu.onnx"
    model = onnx.load(path)
    text = infermeter("inspect", path).stdout
    parameters = sum(numpy_helper.to_array(tensor).size for tensor in model.graph.initializer)
    assert f"{parameters} parameters, opset {model.opset_import[0].version}" in text
    assert operator_counts(text) == collections.Counter(n.op_type for n in model.graph.node)


def test_operators_in_subgraphs_count():
    path = DATA / "pipecat/audio/vad/data/silero_vad.onnx"
    expected = collections.Counter(node.op_type for node in every_node(onnx.load(path).graph))
    assert operator_counts(infermeter("inspect", path).stdout) == expected


def test_each_choice_has_its_reason(tmp_path):
    text = "g (int64[batch,n] a) => (float[] y) { y = Gather(table, a) }"
    shown = infermeter("inspect", write(tmp_path, text, table=(300, 2)), "--dim", "n=9").stdout
    assert re.search(r"batch +1 +the batch\n +n +9 +given", shown)
    assert re.search(r"a +int64\[1,9\] in 0\.\.299 +indices, for Gather", shown)


def test_names_cannot_control_the_terminal(tmp_path):
    model = build(LINEAR, w=(64, 32))
    model.graph.input[0].name = model.graph.node[0].input[0] = model.producer_name = "\x1b[2Jx"
    onnx.save(model, tmp_path / "m.onnx")
    assert "\x1b" not in infermeter("inspect", tmp_path / "m.onnx").stdout


@pytest.fixture
def split_model(tmp_path):
    (tmp_path / "home").mkdir()
    path = tmp_path / "home" / "m.onnx"
    onnx.save(build(LINEAR, w=(64, 32)), path, save_as_external_data=True, location="w.bin")
    return path


def test_external_data_counts_in_size_and_hash_from_any_folder(split_model, tmp_path):
    artifact = measure("home/m.onnx", *BRIEF, cwd=tmp_path)["cases"][0]["artifact"]
    content = split_model.read_bytes() + split_model.with_name("w.bin").read_bytes()
    assert (artifact["bytes"], artifact["sha256"]) == (
        len(content),
        hashlib.sha256(content).hexdigest(),
    )


def test_external_data_that_is_short_or_missing_is_named(split_model):
    data = split_model.with_name("w.bin")
    data.write_bytes(data.read_bytes()[:-1])
    assert "w.bin are cut short" in refusal("inspect", split_model)
    data.unlink()
    assert "w.bin, which is missing" in refusal("inspect", split_model)


@pytest.mark.parametrize("location", ["../w.bin", "a/../../w.bin", "ABSOLUTE"])
def test_external_data_outside_the_folder_is_refused(split_model, tmp_path, location):
    outside = split_model.with_name("w.bin").rename(tmp_path / "w.bin")
    model = onnx.load(split_model, load_external_data=False)
    model.graph.initializer[0].external_data[0].value = location.replace("ABSOLUTE", str(outside))
    split_model.write_bytes(model.SerializeToString())
    assert "not inside the model's folder" in refusal("inspect", split_model)


@pytest.mark.parametrize(
    ("spoil", "part"),
    [
        (lambda model: b"", "empty"),
        (lambda model: model[: len(model) // 2], "cut short"),
        (lambda model: b"<!DOCTYPE html><html>Sign in</html>", "is text, in HTML"),
        (
            lambda model: numpy_helper.from_array(np.zeros(3)).SerializeToString(),
            "is binary data of an unknown kind",
        ),
    ],
)
def test_what_is_not_a_whole_model_is_refused(tmp_path, spoil, part):
    (tmp_path / "m.onnx").write_bytes(spoil(build(LINEAR, w=(64, 32)).SerializeToString()))
    message = refusal("inspect", tmp_path / "m.onnx")
    assert "m.onnx" in message and part in message


def field(number, content):
    size, length = len(content), b""
    while size > 127:
        size, length = size >> 7, length + bytes([size & 127 | 128])
    return bytes([number << 3 | 2]) + length + bytes([size]) + content


def test_nesting_is_bounded(tmp_path):
    graph = b""
    for _ in range(2000):
        graph = field(1, field(4, b"If") + field(5, field(6, graph)))
    (tmp_path / "m.onnx").write_bytes(b"\x08\x08" + field(7, graph))
    assert "nest over 32 deep" in refusal("inspect", tmp_path / "m.onnx")


def test_a_function_that_calls_itself_twice_is_not_followed_for_ever(tmp_path):
    model = build("g (float[1] x) => (float[1] y) { y = local.Twice(x) }")
    calls = [helper.make_node("Twice", [a], [b], domain="local") for a, b in ("ab", "bc")]
    model.functions.append(helper.make_function("local", "Twice", ["a"], ["c"], calls, []))
    onnx.save(model, tmp_path / "m.onnx")
    assert "local.Twice" in infermeter("inspect", tmp_path / "m.onnx").stdout
