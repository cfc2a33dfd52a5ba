"""Small ONNX models for tests and benchmarks. Each function writes one and returns its path."""

from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

# Vision graphs that make their weights as they load.
LIGHT_MODELS = Path(onnx.__file__).parent / "backend/test/data/light"


def port(name, shape, dtype=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, dtype, shape)


def save(path, nodes, inputs, outputs, constants=None):
    tensors = [numpy_helper.from_array(np.asarray(v), k) for k, v in (constants or {}).items()]
    graph = helper.make_graph(nodes, "test", inputs, outputs, tensors)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, path)
    return path


def unary(path, op="Relu", shape=(1, 16), dtype=TensorProto.FLOAT, name="x"):
    node = helper.make_node(op, [name], ["y"])
    return save(path, [node], [port(name, shape, dtype)], [port("y", shape, dtype)])


def scaled(path, factor, shape=(1, 16)):
    node = helper.make_node("Mul", ["x", "factor"], ["y"])
    return save(
        path, [node], [port("x", shape)], [port("y", shape)], {"factor": np.float32(factor)}
    )


def dense(path, width=256, rows=64, scale=0.05):
    weights = (np.random.default_rng(0).standard_normal((width, width)) * scale).astype("f")
    node = helper.make_node("MatMul", ["x", "w"], ["y"])
    shape = ("batch", rows, width)
    return save(path, [node], [port("x", shape)], [port("y", shape)], {"w": weights})


def convolutions(path, layers=20, height=32):
    """Equal layers, so that the work is in proportion to their number."""
    rng = np.random.default_rng(0)
    nodes, weights = [], {}
    for i in range(layers):
        weights[f"w{i}"] = (rng.standard_normal((64, 64, 3, 3)) / 17).astype("f")
        nodes.append(helper.make_node("Conv", [f"x{i}", f"w{i}"], [f"c{i}"], pads=[1] * 4))
        nodes.append(helper.make_node("Relu", [f"c{i}"], [f"x{i + 1}"]))
    shape = (1, 64, height, 32)
    return save(path, nodes, [port("x0", shape)], [port(f"x{layers}", shape)], weights)


def products(path, length, rows=96):
    """Its work is in proportion to length times rows, and its memory hardly depends on either."""
    weights = np.linalg.qr(np.random.default_rng(0).standard_normal((192, 192)))[0].astype("f")
    nodes = [helper.make_node("MatMul", [f"x{i}", "w"], [f"x{i + 1}"]) for i in range(length)]
    ports = [port(name, (rows, 192)) for name in ("x0", f"x{length}")]
    return save(path, nodes, ports[:1], ports[1:], {"w": weights})


def hungry(path, megabytes):
    """Fills that much memory in every call."""
    nodes = [
        helper.make_node("Expand", ["x", "size"], ["big"]),
        helper.make_node("ReduceSum", ["big"], ["y"]),
    ]
    return save(path, nodes, [port("x", [1])], [port("y", [1])], {"size": [megabytes << 18]})


def endless(path):
    """Its first call never returns."""
    boolean, integer = TensorProto.BOOL, TensorProto.INT64
    body = helper.make_graph(
        [helper.make_node("Identity", ["go"], ["again"]), helper.make_node("Neg", ["a"], ["b"])],
        "body",
        [port("i", [], integer), port("go", [], boolean), port("a", [1, 16])],
        [port("again", [], boolean), port("b", [1, 16])],
    )
    loop = helper.make_node("Loop", ["trips", "true", "x"], ["y"], body=body)
    constants = {"trips": np.int64(2**62), "true": np.bool_(True)}
    return save(path, [loop], [port("x", [1, 16])], [port("y", [1, 16])], constants)
