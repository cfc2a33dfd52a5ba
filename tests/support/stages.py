"""Small ONNX models for the tests of placement and pipelines."""

import json

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from support import BUILD

# Offers the device "tanh"; see plug_in/provider.c.
PLUG_IN = ("--provider-lib", BUILD / "plug_in")


def port(name, shape, kind=TensorProto.FLOAT):
    return helper.make_tensor_value_info(name, kind, shape)


def save(path, nodes, inputs, outputs, **weights):
    tensors = [numpy_helper.from_array(value, name) for name, value in weights.items()]
    graph = helper.make_graph(nodes, "stage", inputs, outputs, tensors)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), path)
    return path


def weights_of(width_in, width_out):
    random = np.random.default_rng([width_in, width_out])
    return (random.standard_normal((width_in, width_out)) / width_in**0.5).astype(np.float32)


def dense(path, width_in=8, width_out=8, rows="rows"):
    """y = tanh(x w), in two nodes."""
    nodes = [helper.make_node("MatMul", ["x", "w"], ["h"]), helper.make_node("Tanh", ["h"], ["y"])]
    ends = [port("x", [rows, width_in])], [port("y", [rows, width_out])]
    return save(path, nodes, *ends, w=weights_of(width_in, width_out))


def manifest(folder, stages, name="pipeline.json", **more):
    path = folder / name
    path.write_text(json.dumps({**more, "stages": stages}))
    return path
