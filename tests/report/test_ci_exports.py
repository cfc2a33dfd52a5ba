"""What other tools read: JUnit's XML, and the files of Bencher and github-action-benchmark."""

import json
import subprocess

import jsonschema
import junitparser
import models
import pytest
from saved import case, save
from support import BRIEF, infermeter, measure

HOSTILE = "<a> & \"b\" 'c' ]]> \x1b[31m \uffff"


def every(values):
    return {"type": "object", "minProperties": 1, "additionalProperties": values}


def fields(required, **types):
    properties = {key: {"type": kind} for key, kind in types.items()}
    return {"required": required, "properties": properties, "additionalProperties": False}


# What their documentation asks for, and no other key.
BENCHER = every(
    every(fields(["value"], value="number", lower_value="number", upper_value="number"))
)
GITHUB = {
    "type": "array",
    "items": fields(
        ["name", "unit", "value"], name="string", unit="string", value="number", range="string"
    ),
}


@pytest.fixture
def mixed(tmp_path):
    return save(
        tmp_path / "mixed.json",
        case("base"),
        case(HOSTILE, seed=1),
        case("slow", ns=2e6),
        case("open", ns=1.1e6, repeats=1),
        case("dead", status="crashed", error="it died\nof <this>"),
        case("bad", status="wrong", error="wrong ids"),
        case("absent", status="skipped", error="not installed", group=1),
    )


def junit(*args, code):
    text = infermeter(*args, "--export-junit", "-", code=code).stdout
    suites = list(junitparser.JUnitXml.fromstring(text.encode()))
    for suite in suites:
        written = suite.tests, suite.failures, suite.errors, suite.skipped
        suite.update_statistics()
        assert written == (suite.tests, suite.failures, suite.errors, suite.skipped)
    return {
        (suite.name, test.name): [(type(r).__name__, r.type) for r in test.result]
        for suite in suites
        for test in suite
    }


def test_junit_has_a_test_for_each_case_and_passes_only_what_passed(mixed):
    tests = junit("report", mixed, "--fail-if-slower=10%", code=1)
    assert {name: found for (_, name), found in tests.items()} == {
        "base": [],
        "<a> & \"b\" 'c' ]]> \\x1b[31m \ufffd": [],
        "slow": [("Failure", "gate")],
        "open": [("Error", "undecided")],
        "dead": [("Error", "crashed")],
        "bad": [("Failure", "wrong")],
        "absent": [("Skipped", None)],
    }


def test_a_merged_gate_blames_the_run_that_failed(tmp_path):
    for name, ns, code in ("a", 1e6, 0), ("b", 9e6, 3):
        path = save(tmp_path / name, case(ns=ns))
        infermeter("report", path, "--limit=p50=2ms", f"--export-json={path}.json", code=code)
    a, b = (str(tmp_path / name) for name in ("a.json", "b.json"))
    assert junit("report", a, b, code=0) == {(a, "model"): [], (b, "model"): [("Failure", "gate")]}


def test_junit_shows_a_check_that_has_no_case(tmp_path):
    old, new = save(tmp_path / "a", case("x"), case("gone")), save(tmp_path / "b", case("x"))
    assert junit("compare", old, new, "--fail-if-slower=20%", code=4) == {
        ("infermeter", "x (new)"): [],
        ("gate", "gone"): [("Error", "undecided")],
    }


def test_the_trackers_get_the_figures_of_the_cases_that_were_timed(mixed):
    figures = {c["name"]: c["figures"] for c in measure("report", mixed)["cases"][:4]}
    bencher = json.loads(infermeter("report", mixed, "--export-bencher=-").stdout)
    github = json.loads(infermeter("report", mixed, "--export-github-benchmark=-").stdout)
    jsonschema.validate(bencher, BENCHER)
    jsonschema.validate(github, GITHUB)
    assert list(bencher) == list(figures)
    p50 = figures["slow"]["p50"]
    assert bencher["slow"]["latency"] == pytest.approx(
        {
            "value": p50["value"] * 1e6,
            "lower_value": p50["low"] * 1e6,
            "upper_value": p50["high"] * 1e6,
        }
    )
    assert bencher["slow"]["peak"]["value"] == 100
    entries = {entry["name"]: entry for entry in github}
    assert {name.rpartition(" ")[0] for name in entries} == set(figures)
    assert (entries["slow p50"]["value"], entries["slow p50"]["unit"]) == (p50["value"], "ms")
    reach = float(entries["slow p50"]["range"].removeprefix("± "))
    assert reach == pytest.approx((p50["high"] - p50["low"]) / 2, rel=0.01)


def test_a_result_has_its_tags_its_machine_and_its_commit(tmp_path):
    def git(*words):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *words]
        return subprocess.check_output(command, cwd=tmp_path, text=True).strip()

    model = models.unary(tmp_path / "a.onnx")
    git("init", "-q")
    before = measure(model, *BRIEF, cwd=tmp_path)
    git("commit", "-q", "--allow-empty", "-m", "first")
    tags = "--tag", "pr=7", "--tag=-a b='c'=d", "--export-html", "page.html"
    after = measure(model, *BRIEF, *tags, "--cpus=0", cwd=tmp_path)
    assert (before["tags"], before["commit"]) == ({}, None)
    assert after["tags"] == {"pr": "7", "-a b": "'c'=d"}
    assert after["commit"] == git("rev-parse", "HEAD")
    assert before["system"]["machine"] == after["system"]["machine"]
    page = (tmp_path / "page.html").read_text()
    assert f"commit {after['commit'][:12]}" in page
    assert "pr=7" in page
