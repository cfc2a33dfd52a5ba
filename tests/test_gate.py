"""The gate's exit codes, live and on saved results, and `compare`."""

import math

import models
import numpy as np
import pytest
import scipy.stats
from saved import SYSTEM, case, save
from support import BRIEF, infermeter, measure, refusal


def checks(result):
    return [(c["case"], c["check"], c["outcome"]) for c in result["gate"]["checks"]]


def codes(result):
    return {warning["code"] for warning in result["cases"][1]["warnings"]}


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *flags, code=0, system=SYSTEM):
        before = save(tmp_path / "old.json", *old)
        after = save(tmp_path / "new.json", *new, system=system)
        return measure("compare", before, after, *flags, code=code)

    return run


@pytest.mark.parametrize(("ratio", "code"), [(0.5, 0), (1.03, 0), (1.05, 4), (1.07, 3)])
def test_the_interval_decides(tmp_path, ratio, code):
    path = save(tmp_path / "r.json", case("a"), case("b", ratio * 1e6, seed=1))
    result = measure("report", path, "--fail-if-slower", "5%", code=code)
    outcome = {0: "passed", 3: "failed", 4: "undecided"}[code]
    assert (result["gate"]["outcome"], checks(result)) == (outcome, [("b", "slower", outcome)])


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        ("p99=2ms,peak=101MB,load=6ms", 0),
        ("P50 = 900us", 3),
        ("p99=2ms, peak=99MB", 3),
        ("first=1s", 4),
    ],
)
def test_limits(tmp_path, limit, code):
    infermeter("report", save(tmp_path / "r.json", case()), "--limit", limit, code=code)


def test_too_few_calls_can_fail_a_percentile_but_not_pass_it(tmp_path):
    path = save(tmp_path / "r.json", case(repeats=2, calls=10))
    assert "20 calls are too few" in infermeter("report", path, "--limit=p99=2ms", code=4).stdout
    infermeter("report", path, "--limit=p99=1us", code=3)
    infermeter("report", path, "--limit=p95=2ms")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--limit", "p98=2ms"], "limit p50, p90"),
        (["--limit", "p99"], "not a budget"),
        (["--limit", "p99=20"], "needs a unit"),
        (["--limit", "peak=2ms"], "a size such as"),
        (["--fail-if-slower", "soon"], "percentage"),
        (["--fail-if-slower", "5%"], "needs a comparison"),
        (["--fail-if-different"], "needs a comparison"),
    ],
)
def test_a_gate_that_makes_no_sense_is_refused(tmp_path, flags, message):
    assert message in refusal(models.unary(tmp_path / "a.onnx"), *flags)


def test_outputs_fail_a_run_only_with_their_gate(tmp_path):
    one, two = (models.scaled(tmp_path / f"{n}.onnx", n) for n in (1, 2))
    wide = models.scaled(tmp_path / "wide.onnx", 1, (1, 32))
    infermeter(one, two, *BRIEF)
    infermeter(one, one, *BRIEF, "--fail-if-different")
    infermeter(one, two, *BRIEF, "--fail-if-different", "--rtol", 2)
    assert "differ by up to" in infermeter(one, two, *BRIEF, "--fail-if-different", code=3).stdout
    assert "not compared" in infermeter(one, wide, *BRIEF, "--fail-if-different", code=4).stdout


def test_one_repeat_cannot_decide_and_a_failed_case_comes_first(tmp_path):
    model = models.unary(tmp_path / "a.onnx")
    broken = models.unary(tmp_path / "b.onnx", "NoSuchOperator")
    infermeter(model, model, *BRIEF, "--fail-if-slower", "900%", code=4)
    result = measure(model, broken, *BRIEF, "--fail-if-slower", "5%", code=1)
    assert checks(result) == [("b.onnx", "status", "failed")]


@pytest.mark.slow
def test_a_live_gate_stops_once_it_knows(tmp_path):
    small, large = (models.dense(tmp_path / f"{w}.onnx", w) for w in (16, 512))
    result = measure(small, large, "-w", 1, "--fail-if-slower", "5%", code=3)
    assert result["groups"][0]["stopped_by"] == "gate"
    for repeat in result["cases"][0]["repeats"]:
        assert len(repeat["yardstick_ns"]) == len(repeat["slice_samples"])
        assert min(repeat["yardstick_ns"]) > 0


@pytest.mark.parametrize(
    ("new", "verdict", "warned"),
    [
        ({}, "same", False),
        ({"ns": 1.25e6}, "slower", False),
        ({"ns": 0.8e6}, "faster", False),
        ({"machine": 1.3}, "inconclusive", True),
        ({"machine": 0.7}, "inconclusive", True),
        ({"waiting": 2}, "inconclusive", True),
        # A model that waits for memory does not feel what slowed the yardstick.
        ({"machine": 1.3, "ns": 1e6 / 1.3}, "inconclusive", True),
        ({"machine": 1.1, "ns": 1.25e6}, "slower", True),
        ({"machine": 0.9, "ns": 1.25e6}, "slower", True),
    ],
)
def test_a_slower_machine_is_not_a_slower_model(compare, new, verdict, warned):
    result = compare([case()], [case(seed=1, **new)])
    assert result["comparisons"][0]["verdict"] == verdict
    assert ("machine_changed" in codes(result)) == warned


def test_the_interval_is_students_with_an_allowance(compare):
    sides = case(repeats=4), case(ns=2e6, repeats=9, seed=1)
    for side in sides:
        for repeat in side["repeats"]:
            repeat["yardstick_ns"] = [60e3] * 10
    slices = (np.reshape(side["samples_ns"], (-1, 10, 10)) for side in sides)
    old, new = (np.median(np.log(np.median(s, axis=2)), axis=1) for s in slices)
    test = scipy.stats.ttest_ind(new, old)
    centre = new.mean() - old.mean()
    reach = scipy.stats.t.ppf(0.975, test.df) * centre / test.statistic
    found = compare([sides[0]], [sides[1]])["comparisons"][0]
    assert found["ratio"] == pytest.approx(math.exp(centre))
    assert found["low"] == pytest.approx(math.exp(centre - reach) / 1.03, rel=1e-5)
    assert found["high"] == pytest.approx(math.exp(centre + reach) * 1.03, rel=1e-5)


def test_a_model_that_sleeps_longer_is_slower(compare):
    result = compare([case(waiting=50)], [case(waiting=75)])
    assert result["comparisons"][0]["verdict"] == "slower"


def test_other_hardware_and_settings_are_named(compare):
    new = case(ns=1.5e6, params={"threads": 2})
    result = compare([case()], [new], system={**SYSTEM, "cpu": "Other"})
    assert result["comparisons"][0]["verdict"] == "inconclusive"
    messages = {w["code"]: w["message"] for w in result["cases"][1]["warnings"]}
    assert "cpu was Test CPU and is Other" in messages["system_differs"]
    assert "threads was 1 and is 2" in messages["settings_differ"]


def test_cases_on_one_side_are_listed(compare, tmp_path):
    result = compare([case("both"), case("gone")], [case("added"), case("both")])
    assert [c["name"] for c in result["cases"]] == ["both (old)", "both (new)"]
    assert [result["compare"][age]["unpaired"] for age in ("old", "new")] == [["gone"], ["added"]]
    lines = infermeter("compare", "old.json", "new.json", cwd=tmp_path).stdout.splitlines()
    assert {("gone", "old.json"), ("added", "new.json")} <= {tuple(x.split()) for x in lines}


def test_a_renamed_model_is_paired_unless_that_is_ambiguous(compare):
    assert compare([case("v1")], [case("v2")])["comparisons"][0]["reference"] == "v1 (old)"
    assert compare([case("a"), case("b")], [case("c")], "--limit=p50=1s", code=4)["cases"] == []


def test_compare_gates_only_the_new_side(compare):
    compare([case()], [case(ns=1.25e6)], "--fail-if-slower", "10%", code=3)
    compare([case()], [case(machine=1.3)], "--fail-if-slower", "10%", code=4)
    compare([case(ns=3e6)], [case()], "--fail-if-slower", "10%", "--limit", "p50=2ms")
    compare([case(status="crashed")], [case()], "--fail-if-slower", "10%", code=4)
    compare([case()], [case(status="crashed")], "--fail-if-slower", "10%", code=1)
    compare([case()], [case()], "--fail-if-different", code=4)
    compare([case(ids_sha256="1")], [case(ids_sha256="1")], "--fail-if-different")
    compare([case(ids_sha256="1")], [case(ids_sha256="2")], "--fail-if-different", code=3)


def test_the_parts_of_one_job_are_no_comparison(tmp_path):
    path = save(tmp_path / "r.json", case("a"), case("b"), groups=[{"parts": True}])
    assert "needs a comparison" in refusal("report", path, "--fail-if-slower", "5%")
