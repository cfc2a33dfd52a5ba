"""Small TFLite models, written through LiteRT's own schema."""

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


def filled(kind, **fields):
    made = getattr(schema, f"{kind}T")()
    for name, value in fields.items():
        setattr(made, name, value)
    return made


def write(path, tensors, nodes, inputs, outputs):
    """A tensor is an array or (dtype, shape). A node is (operator, inputs, outputs), and for a
    builtin one that has options, their kind and fields. Any other name is a custom operator."""
    names = list(tensors)
    model = filled("Model", version=3, buffers=[filled("Buffer")], operatorCodes=[])
    graph = filled("SubGraph", tensors=[], operators=[])
    graph.inputs, graph.outputs = (
        [names.index(name) for name in side] for side in (inputs, outputs)
    )
    for name, value in tensors.items():
        stored = isinstance(value, np.ndarray)
        dtype, shape = (value.dtype.name, value.shape) if stored else value
        tensor = filled("Tensor", name=name, type=getattr(schema.TensorType, dtype.upper()))
        tensor.shape, tensor.shapeSignature = [abs(size) for size in shape], list(shape)
        if stored:
            tensor.buffer = len(model.buffers)
            model.buffers.append(filled("Buffer", data=np.frombuffer(value.tobytes(), "uint8")))
        graph.tensors.append(tensor)
    for operator, taken, given, *options in nodes:
        code = getattr(schema.BuiltinOperator, operator, schema.BuiltinOperator.CUSTOM)
        custom = operator if code == schema.BuiltinOperator.CUSTOM else None
        node = filled("Operator", opcodeIndex=len(model.operatorCodes))
        node.inputs, node.outputs = (
            [names.index(name) for name in side] for side in (taken, given)
        )
        if options:
            node.builtinOptionsType = getattr(schema.BuiltinOptions, options[0])
            node.builtinOptions = filled(options[0], **options[1])
        graph.operators.append(node)
        model.operatorCodes.append(
            filled("OperatorCode", deprecatedBuiltinCode=code, builtinCode=code, customCode=custom)
        )
    model.subgraphs = [graph]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path
