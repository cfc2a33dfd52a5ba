"""The gate's exit codes, live and on saved results."""

import models
import pytest
from saved import case, save
from support import BRIEF, infermeter, measure, refusal


def checks(result):
    return [(c["case"], c["check"], c["outcome"]) for c in result["gate"]["checks"]]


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
        ("p50=1ns,p50=1s", 3),
        ("p50=1s,p50=1ns", 3),
        ("examples_per_second=1e9", 4),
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
        (["--fail-if-worse", "peak=5%"], "--fail-if-worse needs a comparison"),
        (["--fail-if-worse", "5%"], "such as p99=10%"),
        (["--fail-if-worse", "peak=5MB"], "percentage"),
        (["--fail-if-worse", "examples_per_second=100%"], "cannot fall"),
        (["--at-least", "tokens_per_second=5"], "examples_per_second, real_time_factor"),
        (["--at-least", "examples_per_second=5ms"], "not a number"),
        (["--limit", ",".join(["p50=1s"] * 33)], "at most 32"),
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
    small, large = (models.convolutions(tmp_path / f"{n}.onnx", n) for n in (1, 40))
    result = measure(small, large, "-w", 1, "--fail-if-slower", "5%", code=3)
    assert result["groups"][0]["stopped_by"] == "gate"
    for repeat in result["cases"][0]["repeats"]:
        assert len(repeat["yardstick_ns"]) == len(repeat["slice_samples"])
        assert min(repeat["yardstick_ns"]) > 0


def test_the_parts_of_one_job_are_no_comparison(tmp_path):
    path = save(tmp_path / "r.json", case("a"), case("b"), groups=[{"parts": True}])
    assert "needs a comparison" in refusal("report", path, "--fail-if-slower", "5%")


def rated(name, ns=1e6, seed=0, peak=100, **more):
    record = case(name, ns, seed=seed, examples_per_second=1e9 / ns, **more)
    for repeat in record["repeats"]:
        repeat["peak_bytes"] = peak << 20
    return record


@pytest.mark.parametrize(
    ("candidate", "flags", "code"),
    [
        ({"peak": 120}, "--fail-if-slower 5%", 0),
        ({"peak": 120}, "--fail-if-worse p99=10%,peak=10%", 3),
        ({"peak": 120}, "--fail-if-worse p99=10%,peak=30%", 0),
        ({"peak": 120}, "--fail-if-worse peak=10% --fail-if-worse peak=30%", 3),
        ({"peak": 50}, "--fail-if-worse peak=0%", 0),
        ({"ns": 1.2e6}, "--fail-if-slower 5% --fail-if-slower 50%", 3),
        ({"ns": 1.2e6}, "--fail-if-worse mean=20%", 4),
        ({}, "--fail-if-worse first=10%", 4),
        # Twice the time is half the rate.
        ({"ns": 2e6}, "--fail-if-worse examples_per_second=45%", 3),
        ({"ns": 2e6}, "--fail-if-worse examples_per_second=55%", 0),
        ({"ns": 0.5e6}, "--fail-if-worse examples_per_second=5%", 0),
        ({"ns": 2e6}, "--at-least examples_per_second=490/s", 0),
        ({"ns": 2e6}, "--at-least examples_per_second=510", 3),
        ({}, "--at-least real_time_factor=0.1", 4),
    ],
)
def test_any_figure_can_be_gated_in_a_run_and_between_runs(tmp_path, candidate, flags, code):
    old, new = rated("a"), rated("b", seed=1, **candidate)
    infermeter("report", save(tmp_path / "r.json", old, new), *flags.split(), code=code)
    files = save(tmp_path / "old.json", old), save(tmp_path / "new.json", new)
    infermeter("compare", *files, *flags.split(), code=code)


def test_slow_calls_that_leave_the_median_alone_fail_on_the_mean(tmp_path):
    old, new = case("a"), case("b", seed=1)
    for repeat, samples in zip(new["repeats"], new["samples_ns"]):
        samples[::10] = [11 * ns for ns in samples[::10]]
        repeat["cpu_ns"] = sum(samples)
    both = save(tmp_path / "r.json", old, new)
    apart = save(tmp_path / "old.json", old), save(tmp_path / "new.json", new)
    for command in (["report", both], ["compare", *apart]):
        result = measure(*command, "--fail-if-slower", "5%", code=3)
        assert result["comparisons"][0]["verdict"] == "same"
        assert result["comparisons"][0]["figures"]["mean"]["ratio"] == pytest.approx(2, rel=0.01)
        assert "its mean time changed by" in result["gate"]["checks"][0]["message"]
    assert [w["code"] for w in result["cases"][1]["warnings"]].count("figures_disagree") == 1


@pytest.mark.parametrize("gate", ["--fail-if-slower=5%", "--fail-if-worse=peak=5%"])
@pytest.mark.parametrize("skipped", range(3))
def test_a_skipped_case_leaves_a_comparison_open(tmp_path, gate, skipped):
    cases = [case(name, seed=seed) for seed, name in enumerate("abc")]
    infermeter("report", save(tmp_path / "r.json", *cases), gate, "--limit=p50=1s")
    cases[skipped].update(status="skipped", error="not installed", repeats=[], samples_ns=[])
    infermeter("report", save(tmp_path / "r.json", *cases), gate, "--limit=p50=1s", code=4)
    infermeter("report", tmp_path / "r.json", "--limit=p50=1s")


@pytest.mark.parametrize("cut_short", range(2))
def test_an_interrupted_side_leaves_compare_open(tmp_path, cut_short):
    files = [save(tmp_path / f"{i}.json", case(), interrupted=i == cut_short) for i in range(2)]
    assert "interrupted" in infermeter("compare", *files, "--fail-if-slower=10%", code=4).stdout


def taking(**shapes):
    return {"inputs": [{"name": name, "shape": shape} for name, shape in shapes.items()]}


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        (taking(x=[512, 8]), taking(x=[128, 8]), 4),
        (taking(x=[128, 8]), taking(renamed=[512, 8]), 4),
        (taking(x=[1, 3, 8, 8]), taking(renamed=[1, 8, 8, 3]), 0),
        (taking(ids=[1, 64]), taking(ids=[1, 64], mask=[1, 64]), 0),
        (taking(a=[2], b=[4]), taking(a=[4], b=[2]), 4),
        ({"input_sets": 10}, {"input_sets": 5}, 4),
        ({"bytes_processed": 1000}, {"bytes_processed": 10}, 4),
        ({"params": {"size": 1000}}, {"params": {"size": 10}}, 4),
    ],
)
def test_inputs_of_another_size_leave_a_comparison_open(tmp_path, old, new, code):
    files = save(tmp_path / "old.json", case(**old)), save(tmp_path / "new.json", case(**new))
    both = save(tmp_path / "r.json", case("a", **old), case("b", **new))
    for gate in ("--fail-if-slower=10%", "--fail-if-worse=peak=10%"):
        infermeter("compare", *files, gate, code=code)
        infermeter("report", both, gate, code=code)
