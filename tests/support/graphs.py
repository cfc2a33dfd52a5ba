"""Small models written in ONNX's text syntax, and the inputs that the program gives them."""

import urllib.parse

import numpy as np
import onnx
from onnx import numpy_helper, parser
from support import BRIEF, measure

HEADER = """<ir_version: 10, opset_import:
    ["" : 21, "ai.onnx.ml" : 3, "com.microsoft" : 1, "local" : 1]>"""


def build(text, **weights):
    """Each keyword adds an initializer: an array, or the shape of some small random floats."""
    model = parser.parse_model(HEADER + text)
    random = np.random.default_rng(0)
    for name, weight in weights.items():
        if isinstance(weight, tuple):
            weight = random.normal(0, 0.1, weight).astype(np.float32)
        model.graph.initializer.append(numpy_helper.from_array(np.asarray(weight), name))
    return model


def write(folder, text, name="model.onnx", **weights):
    onnx.save(build(text, **weights), folder / name)
    return folder / name


def load_saved(folder):
    return {urllib.parse.unquote(path.stem): np.load(path) for path in folder.glob("*.npy")}


def warning_codes(case):
    return {warning["code"] for warning in case["warnings"]}


def run(model, folder, *flags):
    """Returns the case, and the tensors that the model got."""
    saved = folder / f"saved{len(list(folder.glob('saved*')))}"
    case = measure(model, *BRIEF, "--save-inputs", saved, *flags)["cases"][0]
    return case, load_saved(saved)


def first_choice(model, folder, *flags):
    """The tensors of a model that must run without a search, and give finite outputs."""
    case, tensors = run(model, folder, *flags)
    assert not warning_codes(case) & {"inputs_searched", "nonfinite_outputs"}, case["warnings"]
    return tensors


def shapes(tensors):
    return {name: tensor.shape for name, tensor in tensors.items()}
