"""`infermeter suite` on this machine: its file, its saved runs and its one report."""

import json
import re
import shutil
import signal

import jsonschema
import models
import pytest
from processes import started, wait_until
from support import ROOT, infermeter, measure, refusal

SCHEMA = json.loads((ROOT / "docs/suite.schema.json").read_text())
FEW = {"warmup": 1, "iterations": 3, "repeats": 1}
RUN = {"name": "a", "targets": ["a.onnx"]}


def write(folder, *runs, **more):
    folder.mkdir(exist_ok=True)
    models.unary(folder / "a.onnx", shape=("rows", 16))
    suite = {"settings": FEW, "runs": list(runs), **more}
    (folder / "suite.json").write_text(json.dumps(suite))
    return folder / "suite.json"


def measured(done):
    return re.findall(r"^\[\d+/\d+\] (.*): ", done.stderr, re.M)


def test_the_docs_example_fits_the_schema():
    example = re.search(r"```json(.*?)```", (ROOT / "docs/suites.md").read_text(), re.S)[1]
    jsonschema.validate(json.loads(example), SCHEMA)


def test_settings_and_matrices_make_the_runs(tmp_path):
    odd = '-it\'s "$(b)".onnx'
    path = write(
        tmp_path / "in",
        {**RUN, "matrix": {"dim": [{"rows": 2}, {"rows": 3}]}, "settings": {"graph_opt": "none"}},
        {"name": "pair", "targets": ["a.onnx"], "each": "-*.onnx", "settings": {"repeats": None}},
        {"name": "text", "command": "kernel", "each": "*.c", "settings": {"size": 64}},
        matrix={"graph-opt": ["basic", "all"]},
    )
    models.unary(path.with_name(odd), shape=("rows", 16))
    path.with_name("add.c").write_text((ROOT / "examples/vector-add/add.c").read_text())
    jsonschema.validate(json.loads(path.read_text()), SCHEMA)
    flags = "--tag", "k=-v 'w'", "--export-json=all.json", "--export-html=all.html"
    printed = infermeter("suite", "in/suite.json", *flags, cwd=tmp_path).stdout
    result = json.loads((tmp_path / "all.json").read_text())
    assert [source["run"] for source in result["sources"]] == [
        'a dim={"rows":2}',
        'a dim={"rows":3}',
        f"pair {odd} graph-opt=basic",
        f"pair {odd} graph-opt=all",
        "text add.c",
    ]
    cases = result["cases"]
    assert [c["inputs"][0]["shape"][0] for c in cases[:2]] == [2, 3]
    assert [c["params"]["graph_opt"] for c in cases[:6:2]] == ["none", "basic", "all"]
    assert [len(c["repeats"]) for c in cases[:3]] == [1, 1, 5]
    assert all(s["tags"] == {"k": "-v 'w'"} for s in [result, *result["sources"]])
    assert len(list((tmp_path / "in/suite.results").iterdir())) == 5
    assert "5 of 5 runs gave a result" in printed
    assert "score" in printed
    assert infermeter("report", tmp_path / "all.json").stdout == printed


def test_a_rerun_does_only_what_failed_or_changed(tmp_path):
    path = write(tmp_path, RUN, {"name": "b", "targets": ["b.onnx"]})
    gate = "--limit=p50=1h", "--export-json=-"
    first = infermeter("suite", path, *gate, code=1)
    result = json.loads(first.stdout)
    assert [c["status"] for c in result["cases"]] == ["ok", "failed"]
    assert "b.onnx: no such file" in result["cases"][1]["error"]
    assert result["gate"]["outcome"] == "failed"
    models.unary(tmp_path / "b.onnx")
    second = infermeter("suite", path, *gate)
    assert measured(second) == ["b"]
    assert json.loads(second.stdout)["cases"][0] == result["cases"][0]
    assert "1 was saved earlier" in second.stderr
    models.unary(tmp_path / "b.onnx", "Neg")
    assert measured(infermeter("suite", path, *gate)) == ["b"]
    next(tmp_path.glob("suite.results/a-*")).write_text("{")
    assert measured(infermeter("suite", path, *gate)) == ["a"]
    assert measured(infermeter("suite", path, *gate, "--fresh")) == ["a", "b"]
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in "sh", "mkdir":
        (tools / name).symlink_to(shutil.which(name))
    places = "--on=local,slurm,slurm:other"
    lost = infermeter(
        "suite", path, *gate, places, code=1, env={"PATH": str(tools), "HOME": str(tmp_path)}
    )
    assert [name.split(" on ")[1][:5] for name in measured(lost)] == ["slurm"] * 4
    assert lost.stderr.count("cannot use slurm: sbatch is not on the PATH") == 1


def test_one_runs_gate_is_the_suites_even_when_it_was_saved(tmp_path):
    path = write(tmp_path, RUN, {**RUN, "name": "b", "settings": {"limit": {"p50": "1ns"}}})
    for _ in range(2):
        checks = measure("suite", path, code=3)["gate"]["checks"]
        assert [(c["case"], c["outcome"]) for c in checks] == [("a.onnx (b)", "failed")]


def test_ctrl_c_keeps_the_runs_that_ended(tmp_path):
    long = {**RUN, "name": "long", "settings": {"warmup": "1h"}}
    path = write(tmp_path, RUN, long, {**RUN, "name": "last"})
    with started("suite", path, "--export-json=-") as (process, _):
        wait_until(lambda: list(tmp_path.glob("suite.results/*.json")))
        process.send_signal(signal.SIGINT)
        result = json.loads(process.stdout.read())
        assert process.wait() == 130
    assert [c["status"] for c in result["cases"]] == ["ok", "skipped", "skipped"]
    assert len(list(tmp_path.glob("suite.results/*"))) == 1


@pytest.mark.parametrize(
    ("run", "more", "message", "valid"),
    [
        ({"targets": ["a.onnx"]}, {}, 'runs[0]: has no "name"', False),
        ({**RUN, "target": []}, {}, "did you mean targets?", False),
        ({**RUN, "targets": "a.onnx"}, {}, "targets: must be a list", False),
        ({**RUN, "matrix": {"threads": []}}, {}, "must be a list of values", False),
        (RUN, {"runs": []}, 'has no "runs"', False),
        (7, {}, "must be an object", False),
        (RUN, {"runs": [RUN, RUN]}, 'two runs are called "a"', True),
        (RUN, {"settings": {"thread": 1}}, "did you mean threads?", True),
        ({**RUN, "command": "report"}, {}, "no such command that measures", True),
        ({**RUN, "each": "none/*"}, {}, "no file matches none/*", True),
        ({**RUN, "settings": {"threads": 0}}, {}, "runs[0]: --threads", True),
        ({**RUN, "settings": {"limit": "p51=1s"}}, {}, "runs[0]: --limit", True),
        ({**RUN, "settings": {"seed": [1, 2]}}, {}, 'put the list in "matrix"', True),
        ({**RUN, "settings": {"export-csv": "x"}}, {}, "give it on the command line", True),
    ],
)
def test_a_bad_suite_is_refused_before_anything_runs(tmp_path, run, more, message, valid):
    path = write(tmp_path, run, **more)
    assert message in refusal("suite", path)
    assert jsonschema.Draft202012Validator(SCHEMA).is_valid(json.loads(path.read_text())) == valid
    assert not (tmp_path / "suite.results").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--on=host"], "is no place to run"),
        (["--on=ssh://-oProxyCommand"], "is no place to run"),
        (["--on=ssh://a b"], "is no place to run"),
        (["--on=local,local"], "twice"),
        (["--on=slurm", "--save-inputs=x"], "would write on the other machine"),
        (["--on=local,slurm", "--output=x"], "holds one machine's run"),
        (["--on=slurm", "--export-json=none/x"], "its folder does not exist"),
    ],
)
def test_a_bad_place_is_refused(tmp_path, flags, message):
    models.unary(tmp_path / "a.onnx")
    assert message in refusal("a.onnx", *flags, cwd=tmp_path, env={"PATH": ""})


def test_a_fresh_run_keeps_the_earlier_result(tmp_path):
    path = write(tmp_path, RUN)
    for _ in range(2):
        assert measured(infermeter("suite", path, "--fresh")) == ["a"]
    assert len(list((tmp_path / "suite.results").iterdir())) == 2


@pytest.mark.parametrize("setting", [{"limit": {"p50": None}}, {"at-least": []}, {"limit": {}}])
def test_an_empty_gate_is_refused(tmp_path, setting):
    assert "has no value" in refusal("suite", write(tmp_path, {**RUN, "settings": setting}))


@pytest.mark.parametrize("word", ["NaN", "Infinity", "-Infinity"])
def test_a_gate_that_is_no_number_is_not_left_out(tmp_path, word):
    message = refusal(
        "suite", write(tmp_path, {**RUN, "settings": {"fail-if-slower": float(word)}})
    )
    assert "suite.json: line 1, column" in message
