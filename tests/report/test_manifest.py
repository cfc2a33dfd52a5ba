"""A manifest's faults are named before anything is timed, and its schema says the same."""

import json

import jsonschema
import pytest
import stages
from onnx import TensorProto, helper
from support import BRIEF, ROOT, infermeter, refusal

SCHEMA = jsonschema.Draft202012Validator(
    json.loads((ROOT / "docs/pipeline.schema.json").read_text())
)
A = {"name": "encoder", "model": "a.onnx"}
B = {"name": "decoder", "model": "a.onnx"}


@pytest.fixture
def folder(tmp_path):
    stages.dense(tmp_path / "a.onnx")
    stages.dense(tmp_path / "wide.onnx", 16, 8)
    ends = [[stages.port(name, ["rows", 8], TensorProto.INT64)] for name in ("x", "y")]
    stages.save(tmp_path / "whole.onnx", [helper.make_node("Abs", ["x"], ["y"])], *ends)
    return tmp_path


def check_refused(folder, manifest, *phrases):
    path = folder / "pipeline.json"
    path.write_text(json.dumps({"stages": manifest} if isinstance(manifest, list) else manifest))
    message = refusal("pipeline", path)
    for phrase in ("pipeline.json: ", *phrases):
        assert phrase in message


@pytest.mark.parametrize(
    ("manifest", "path", "remedy"),
    [
        ([], "stages:", "1 to 256"),
        ([A] * 257, "stages:", "1 to 256"),
        ({"stage": [A]}, "stage:", 'did you mean "stages"'),
        ({"stages": [A], "dims": [1]}, "dims:", "an object"),
        (["a.onnx"], "stages[0]:", '"model"'),
        ([{"name": "a"}], "stages[0]:", '"model"'),
        ([A, {**B, "thread": 2}], "stages[1].thread:", 'did you mean "threads"'),
        ([{"Model": "a.onnx"}], "stages[0].Model:", 'did you mean "model"'),
        ([{**A, "threads": 0}], "stages[0].threads:", "1 to 4096"),
        ([{**A, "threads": [1, "2"]}], "stages[0].threads:", "1 to 4096"),
        ([{**A, "device": []}], "stages[0].device:", "a device"),
        ([{**A, "name": "../up"}], "stages[0].name:", "no slash"),
        ([{**A, "tokenizer": "gpt2"}], "stages[0].tokenizer:", '"model"'),
        ([{**A, "text": "hi"}], "stages[0].text:", '"model"'),
        ([{"frontend": "whisper", "device": "cuda"}], "stages[0]:", "CPU"),
        ([{**A, "shapes": {"x": 8}}], "stages[0].shapes.x:", "a list"),
        ([{**A, "shapes": {"x": [-1, 8]}}], "stages[0].shapes.x[0]:", "whole number"),
        ([{**A, "ranges": {"x": [1]}}], "stages[0].ranges.x:", "[0, 177]"),
        ([{**A, "inputs": ["x"]}], "stages[0].inputs:", "an object"),
        ([{**A, "inputs": {"x": None}}], "stages[0].inputs.x:", "STAGE.OUTPUT"),
    ],
)
def test_faults_of_form_are_refused_by_program_and_schema(folder, manifest, path, remedy):
    check_refused(folder, manifest, path, remedy)
    assert not SCHEMA.is_valid({"stages": manifest} if isinstance(manifest, list) else manifest)


def wired(source, **keys):
    return [A, {**B, "inputs": {"x": source}, **keys}]


@pytest.mark.parametrize(
    ("manifest", "path", "remedy"),
    [
        ([A, A], "stages[1].name:", "duplicate of stages[0]"),
        (wired("encodr.y"), "stages[1].inputs.x:", 'did you mean "encoder"'),
        (wired("encoder.yy"), "stages[1].inputs.x:", "y"),
        (wired("decoder.y"), "cycle", "decoder -> decoder"),
        (
            [{**A, "inputs": {"x": "decoder"}}, wired("encoder")[1]],
            "cycle",
            "encoder -> decoder -> encoder",
        ),
        (
            wired("encoder.y", model="wide.onnx"),
            "stages[1].inputs.x:",
            "float32[rows,16], but encoder.y gives float32[",
        ),
        (
            wired("encoder.y", model="whole.onnx"),
            "stages[1].inputs.x:",
            "int64[rows,8], but encoder.y gives float32[",
        ),
        (wired("encoder.y", dims={"rows": 5}), "stages[1]:", '"dims" asks for 5'),
        (wired("encoder.y", ranges={"x": [0, 1]}), "stages[1].ranges.x:", "keep one"),
        ([{**A, "inputs": {"xx": 1}}], "stages[0].inputs.xx:", "no such input"),
        ([{**A, "inputs": {"x": "absent.npy"}}], "stages[0]:", "absent.npy"),
        ([{**A, "dims": {"row": 1}}], "stages[0].dims.row:", 'did you mean "rows"'),
        ([{**A, "shapes": {"x": [1, 9]}}], "stages[0]:", '"shapes" gives [1,9]'),
        ([{"frontend": "wisper"}], "stages[0].frontend:", "whisper"),
        (
            {"dims": {"frames": 1}, "stages": [{**A, "dims": {"rows": "2*frame"}}]},
            "stages[0].dims.rows:",
            'did you mean "frames"',
        ),
        ({"dims": {"F": "2*G", "G": "F"}, "stages": [A]}, "dims.F:", "defined by itself"),
        ({"dims": {"F": 1, "G": "2F"}, "stages": [A]}, "dims.G:", "2*F"),
        ({"dims": {"F": "1/0"}, "stages": [A]}, "dims.F:", "whole number"),
    ],
)
def test_faults_of_meaning_are_refused(folder, manifest, path, remedy):
    check_refused(folder, manifest, path, remedy)


def test_a_fault_of_syntax_has_its_line_and_column(folder):
    (folder / "p.json").write_text('{"stages": [\n  {"model" "a.onnx"}]}')
    message = refusal("pipeline", folder / "p.json")
    assert "line 2" in message and "column" in message


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_manifest_as_people_save_it(folder, encoding):
    text = '// mine\r\n{"stages": [\r\n {"model": "a.onnx", /* two */ "threads": 2.0,},\r\n],}\r\n'
    (folder / "p.json").write_bytes(text.encode(encoding))
    assert "2 threads" in infermeter("pipeline", folder / "p.json", *BRIEF).stdout


@pytest.mark.parametrize(
    "example", sorted((ROOT / "examples/pipelines").glob("*.json")), ids=lambda p: p.name
)
def test_the_examples_follow_the_schema(example):
    SCHEMA.validate(json.loads(example.read_text()))


def test_styletts2_is_read_and_its_missing_models_are_counted(tmp_path):
    example = ROOT / "examples/pipelines/styletts2.json"
    done = infermeter("pipeline", example, "--compiled", tmp_path, code=1)
    assert done.stdout.endswith("Stages: 0 OK, 8 failed\n")
