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


def test_the_parts_of_one_job_are_no_comparison(tmp_path):
    path = save(tmp_path / "r.json", case("a"), case("b"), groups=[{"parts": True}])
    assert "needs a comparison" in refusal("report", path, "--fail-if-slower", "5%")
