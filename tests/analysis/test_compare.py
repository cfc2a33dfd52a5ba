"""`compare`: results taken at different times, on a machine that may have changed."""

import json
import math
import os
import subprocess
import sys

import models
import numpy as np
import pytest
import scipy.stats
from saved import SYSTEM, case, save
from support import infermeter, measure


def codes(result):
    return {warning["code"] for warning in result["cases"][1]["warnings"]}


@pytest.fixture
def compare(tmp_path):
    def run(old, new, *flags, code=0, system=SYSTEM):
        before = save(tmp_path / "old.json", *old)
        after = save(tmp_path / "new.json", *new, system=system)
        return measure("compare", before, after, *flags, code=code)

    return run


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
    old, new = (np.mean(np.log(np.median(s, axis=2)), axis=1) for s in slices)
    test = scipy.stats.ttest_ind(new, old)
    centre = new.mean() - old.mean()
    reach = scipy.stats.t.ppf(0.975, test.df) * centre / test.statistic
    found = compare([sides[0]], [sides[1]])["comparisons"][0]
    assert found["ratio"] == pytest.approx(math.exp(centre))
    best = np.min(sides[1]["samples_ns"]) / np.min(sides[0]["samples_ns"])
    assert found["low"] == pytest.approx(min(math.exp(centre - reach), best) / 1.03, rel=1e-5)
    assert found["high"] == pytest.approx(max(math.exp(centre + reach), best) * 1.03, rel=1e-5)


@pytest.mark.parametrize(("sets", "verdict"), [(1, "inconclusive"), (5, "slower")])
def test_one_call_as_fast_as_ever_puts_a_slowdown_in_doubt(compare, sets, verdict):
    old, new = case(input_sets=sets), case(ns=1.25e6, seed=1, input_sets=sets)
    new["samples_ns"][2][3] = int(np.min(old["samples_ns"]))
    found = compare([old], [new])["comparisons"][0]
    assert (found["verdict"], found["ratio"]) == (verdict, pytest.approx(1.25, rel=0.01))
    compare([old], [new], "--fail-if-slower", "10%", code=4 if sets == 1 else 3)


def test_a_run_with_no_calm_moment_does_not_hide_a_slowdown(compare):
    old = beside_a_neighbour(1e6, [1] * 7, 0)
    new = beside_a_neighbour(1.25e6, [0, 0, 1, 1, 1, 1, 1], 1)
    assert np.min(new["samples_ns"]) < np.min(old["samples_ns"])
    assert compare([old], [new])["comparisons"][0]["verdict"] == "slower"


def beside_a_neighbour(ns, shares, seed, felt=1.0):
    """In each repeat, a neighbour on the core is busy for a share of the time. Slices and the
    yardstick meet it independently. The model feels it to the power `felt`."""
    rng = np.random.default_rng(seed)
    record = case(ns=ns, repeats=len(shares), calls=200, seed=seed)
    for i, (repeat, share) in enumerate(zip(record["repeats"], shares)):
        slices, glances = np.where(rng.random((2, 20)) < share, 1.8, 1)
        samples = np.rint(record["samples_ns"][i] * np.repeat(slices**felt, 10))
        record["samples_ns"][i] = samples.tolist()
        repeat.update(slice_rounds=list(range(20)), slice_samples=[10] * 20, cpu_ns=samples.sum())
        repeat["yardstick_ns"] = (60e3 * glances).tolist()
    return record


@pytest.mark.parametrize("felt", [0, 1])
@pytest.mark.parametrize(("ratio", "verdicts"), [(1, {"same", "inconclusive"}), (1.25, {"slower"})])
def test_a_neighbour_that_comes_and_goes_is_allowed_for(compare, felt, ratio, verdicts):
    for seed in range(0, 20, 2):
        old = beside_a_neighbour(1e6, [0, 0, 0, 0.5, 0.5, 0.5, 1], seed, felt)
        new = beside_a_neighbour(ratio * 1e6, [0, 0.5, 0.5, 0.5, 1, 1, 1], seed + 1, felt)
        found = compare([old], [new])["comparisons"][0]
        assert found["verdict"] in verdicts
        assert found["low"] < ratio < found["high"]
        assert found["ratio"] == pytest.approx(ratio, rel=0.08 if felt else 0.01)


def test_the_correction_is_the_most_that_the_repeats_allow(compare):
    sides = [
        beside_a_neighbour(1e6, shares, seed, felt=0.4)
        for seed, shares in enumerate(([0, 0, 0.2, 0.5, 1], [0, 0.5, 0.7, 1, 1, 1]))
    ]
    times = [
        np.log(np.median(np.reshape(side["samples_ns"], (-1, 20, 10)), axis=2)).mean(axis=1)
        for side in sides
    ]
    sticks = [np.log([r["yardstick_ns"] for r in side["repeats"]]).mean(axis=1) for side in sides]
    design = np.column_stack([np.concatenate(sticks), np.repeat(np.eye(2), [5, 6], axis=0)])
    (slope, *_), (residue,), *_ = np.linalg.lstsq(design, np.concatenate(times))
    error = math.sqrt(residue / 8 * np.linalg.inv(design.T @ design)[0, 0])
    power = slope + scipy.stats.t.ppf(0.975, 8) * error
    old, new = (time.mean() - power * stick.mean() for time, stick in zip(times, sticks))
    found = compare(sides[:1], sides[1:])["comparisons"][0]
    assert found["ratio"] == pytest.approx(math.exp(new - old), rel=1e-6)


@pytest.mark.parametrize(("scatter", "machine"), [(0.03, 1.08), (0.08, 1.5)])
def test_a_steady_model_may_still_feel_a_greater_change(compare, scatter, machine):
    sides = case(), case(machine=machine, seed=1)
    for side in sides:
        for i, repeat in enumerate(side["repeats"]):
            repeat["yardstick_ns"] = [
                ns * (1 + scatter * (-1) ** i) for ns in repeat["yardstick_ns"]
            ]
    found = compare(sides[:1], sides[1:])["comparisons"][0]
    assert found["ratio"] == pytest.approx(1, rel=0.01)


@pytest.mark.parametrize(
    ("before", "after", "down", "up"),
    [(0, 0.5, 1.5**0.5, 1), (1, 0, 1, 1.5), (0.4, 0.4, 1, 1), (None, 1, 1, 1), (0, 1e300, 1, 1)],
)
def test_other_programs_excuse_only_the_side_that_they_loaded(compare, before, after, down, up):
    plain = compare([case()], [case(seed=1)])["comparisons"][0]
    result = compare([case(other_load=before)], [case(seed=1, other_load=after)])
    found = result["comparisons"][0]
    expected = plain["low"] / down, plain["ratio"], plain["high"] * up
    assert (found["low"], found["ratio"], found["high"]) == pytest.approx(expected)
    assert ("machine_changed" in codes(result)) == (down != up)


@pytest.mark.slow
def test_a_run_records_other_programs_load(tmp_path):
    model = models.unary(tmp_path / "a.onnx")
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
        try:
            load = measure(model, "--time", "1s", "--repeats", 2)["cases"][0]["other_load"]
        finally:
            busy.kill()
    assert round(0.2 / os.cpu_count(), 2) <= load <= 1


def test_too_few_repeats_are_named_when_they_leave_it_open(compare):
    assert "noise" in codes(compare([case(repeats=1)], [case(ns=2e6, repeats=1)]))
    assert "noise" not in codes(compare([case(repeats=2)], [case(ns=2e6, repeats=2)]))
    assert "noise" not in codes(compare([case()], [case(machine=1.3)]))


@pytest.mark.parametrize(
    ("saved", "kept"),
    [((1.9, 2, 2.1), True), ((2.1, 2, 1.9), False), ((-3, -2, -1), False), ((1, "2", 3), False)],
)
def test_a_saved_comparison_keeps_the_interval_that_it_gave(compare, tmp_path, saved, kept):
    result = compare([case()], [case(seed=1)])
    fresh = dict(result["comparisons"][0])
    edit = dict(zip(("low", "ratio", "high"), saved))
    result["comparisons"][0].update(edit)
    (tmp_path / "saved.json").write_text(json.dumps(result))
    found = measure("report", tmp_path / "saved.json")["comparisons"][0]
    figures = {**fresh["figures"], "p50": {**edit, "verdict": "worse"}}
    assert found == ({**fresh, **edit, "verdict": "slower", "figures": figures} if kept else fresh)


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


def test_a_bound_does_not_pass_over_a_case_that_is_only_new(compare):
    old, new = [case("both")], [case("both"), case("added", ns=1e9)]
    checks = compare(old, new, "--limit=p50=10ms", code=4)["gate"]["checks"]
    assert [check["outcome"] for check in checks] == ["passed", "undecided"]
    assert "added is only in the new result" in checks[1]["message"]
    compare(old, new, "--fail-if-slower=20%")
    compare(new, old, "--limit=p50=10ms")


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


@pytest.mark.parametrize("gate", ["--fail-if-slower=20%", "--fail-if-worse=peak=20%"])
def test_a_relative_gate_does_not_pass_over_a_case_that_has_gone(compare, tmp_path, gate):
    result = compare([case("both"), case("gone")], [case("both")], gate, code=4)
    checks = [(check["case"], check["outcome"]) for check in result["gate"]["checks"]]
    assert checks == [("both (new)", "passed"), ("gone", "undecided")]
    (tmp_path / "saved.json").write_text(json.dumps(result))
    infermeter("report", tmp_path / "saved.json", gate, code=4)


def test_the_points_of_a_sweep_keep_their_axes(tmp_path):
    axes = [{"batch_size": 1}, {"batch_size": 8}]
    groups = [{"label": "", "t_level": 0.95, "axes": point} for point in axes]
    path = save(tmp_path / "sweep.json", case("one"), case("eight", group=1), groups=groups)
    assert [group["axes"] for group in measure("compare", path, path)["groups"]] == axes
