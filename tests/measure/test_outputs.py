"""Outputs agree only as far as they were really compared."""

import sys

import models
import numpy as np
import pytest
from models import port
from onnx import TensorProto, helper
from support import BRIEF, infermeter, measure

GATE = (*BRIEF, "--fail-if-different")


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compared(*args, code):
    result = measure(*args, *GATE, code=code)
    (comparison,) = result["comparisons"]
    return comparison["outputs"], result


def returning(*expressions):
    """Targets whose calls return these."""
    with open("user.py", "w") as file:
        file.write("import numpy as np\n")
        for number, expression in enumerate(expressions):
            file.write(f"def make{number}(): return lambda: {expression}\n")
    targets = [f"python:user.py:make{number}" for number in range(len(expressions))]
    return *targets, "--python", sys.executable


def capped(path, most, width):
    """min(x, most), spread over a row."""
    nodes = [
        helper.make_node("Min", ["x", "most"], ["m"]),
        helper.make_node("Expand", ["m", "width"], ["y"]),
    ]
    constants = {"most": np.float32(most), "width": np.array([width])}
    return models.save(path, nodes, [port("x", [1])], [port("y", [width])], constants)


# The wider outputs are more than the supervisor keeps of the reference's.
@pytest.mark.parametrize("width", [3, 1 << 20])
def test_every_set_is_compared(tmp_path, width):
    (tmp_path / "sets").mkdir()
    for number in range(24):
        np.savez(f"sets/{number:02}.npz", x=np.float32([number]))
    whole = capped("whole.onnx", 99, width)
    outputs, _ = compared(whole, capped("same.onnx", 23, width), "--inputs", "sets", code=0)
    assert (outputs["agree"], outputs["sets"], outputs["elements"]) == (True, 24, 24 * width)
    outputs, _ = compared(whole, capped("late.onnx", 22.5, width), "--inputs", "sets", code=3)
    assert (outputs["agree"], outputs["max_abs"]) == (False, 0.5)


@pytest.mark.parametrize(
    ("reference", "rival", "code"),
    [
        ("{'y': 1.0, 'z': 2.0}", "{'y': 1.0}", 3),
        ("{'y': 1.0, 'z': 2.0}", "{'z': 2.0}", 3),
        ("(1.0, 2.0)", "{'other': 1.0}", 3),
        ("1.0", "None", 3),
        ("{'y': 1.0}", "{'extra': 5.0, 'y': 1.0}", 0),
        ("np.array([30000])", "np.array([30001])", 3),
        ("np.array([30000], 'int32')", "np.array([30001], 'int64')", 3),
        ("np.array([2**60])", "np.array([2**60 + 1])", 3),
        ("np.array([30000], 'int32')", "np.array([30000], 'int64')", 0),
        ("np.array([30000.0])", "np.array([30001.0])", 0),
        ("np.array([np.nan, 1])", "np.array([np.nan, 1])", 0),
        ("'word'", "'word'", 0),
        ("np.full(4, np.nan)", "np.full(4, np.nan)", 4),
        ("np.full(4, np.inf)", "np.full(4, np.inf)", 4),
        ("np.zeros((3, 0))", "np.zeros((3, 0))", 4),
        ("None", "None", 4),
        ("[]", "[]", 4),
    ],
)
def test_the_gate_passes_only_what_was_compared_and_agrees(reference, rival, code):
    outputs, result = compared(*returning(reference, rival), code=code)
    assert outputs["agree"] is {0: True, 3: False, 4: None}[code]
    if code == 4:
        assert outputs["elements"] == 0
        assert "empty, or hold only NaN" in result["gate"]["checks"][0]["message"]


def test_a_saved_result_with_nothing_compared_stays_undecided():
    infermeter(*returning("None", "None"), *BRIEF, "--export-json", "r.json")
    assert "only NaN" in infermeter("report", "r.json", "--fail-if-different", code=4).stdout


def test_quantised_outputs_can_be_given_an_absolute_tolerance():
    targets = returning("np.uint8([100, 7])", "np.uint8([101, 7])")
    assert compared(*targets, "--atol", 1, code=0)[0]["max_abs"] == 1


def test_thousands_of_inputs_and_outputs_are_paired_by_name():
    """Were pairing cubic, this would outlast the suite."""
    names = [f"x{number}" for number in range(5000)]
    for path, order in (("a.onnx", names), ("b.onnx", names[::-1])):
        nodes = [helper.make_node("Identity", [name], [f"y{name}"]) for name in order]
        ports = [
            [port(side + name, [1], TensorProto.FLOAT) for name in order] for side in ("", "y")
        ]
        models.save(path, nodes, *ports)
    outputs, _ = compared("a.onnx", "b.onnx", "--graph-opt", "none", code=0)
    assert (outputs["max_abs"], outputs["elements"]) == (0, 5000)


@pytest.mark.parametrize("op", ["RandomNormalLike", "RandomUniformLike", "Bernoulli"])
def test_a_model_that_disagrees_with_itself_has_its_random_operators_named(op):
    """Seeded apart, since the runtime would otherwise seed both from the time."""
    for seed in (1.0, 2.0):
        nodes = [
            helper.make_node("Sigmoid", ["x"], ["p"]),
            helper.make_node(op, ["p"], ["y"], seed=seed),
        ]
        models.save(f"{seed:.0f}.onnx", nodes, [port("x", [64])], [port("y", [64])])
    _, result = compared("1.onnx", "2.onnx", code=3)
    said = {w["code"]: w["message"] for w in result["cases"][1]["warnings"]}["outputs_differ"]
    assert "does not agree with itself" in said
    assert op in said


def test_a_steady_difference_is_not_blamed_on_chance():
    _, result = compared(*returning("np.float32([1])", "np.float32([2])"), code=3)
    said = {w["code"]: w["message"] for w in result["cases"][1]["warnings"]}["outputs_differ"]
    assert "by up to 1;" in said
