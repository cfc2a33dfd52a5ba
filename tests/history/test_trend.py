"""`trend`: made-up histories, whose steps and causes are known."""

import json

import numpy as np
import pytest
import saved
import scipy.stats
from saved import SYSTEM, case
from support import infermeter, measure, refusal

GATE = "--fail-if-slower=10%"


def noisy(*stretches, noise=0.01):
    """Each stretch is a count of runs and their level in milliseconds."""
    levels = np.concatenate([[level] * count for count, level in stretches])
    return 1e6 * levels * np.random.default_rng(1).lognormal(0, noise, len(levels))


def write(folder, runs, start=0, **system):
    """A run is a time, or a list of cases. The files' names are not in order of time."""
    for i, run in enumerate(runs, start):
        cases = run if isinstance(run, list) else [brief(run, i)]
        when = {**SYSTEM, **system, "time": f"2026-01-01T{i // 60:02}:{i % 60:02}:00Z"}
        path = folder / f"{i * 37 % 101}{system.get('cpu', '')}.json"
        saved.save(path, *cases, system=when, tags={"n": f"<{i}>"}, commit=f"{i:040}")
    return folder


def brief(ns, seed, **more):
    return case(ns=ns, seed=seed, repeats=2, calls=20, **more)


def steps(result):
    return [s for s in result["steps"] if s["figure"] == "p50"]


def test_steps_are_placed_and_sized_and_an_outlier_is_none(tmp_path):
    times = noisy((20, 1), (12, 1.2), (18, 1.1))
    times[7] *= 2
    write(tmp_path, times)
    (tmp_path / "cut.json").write_text('{"schema": "inferm')
    (tmp_path / "copy.json").write_text((tmp_path / "0.json").read_text())
    flags = "--export-json", tmp_path / "trend.json", "--export-html", tmp_path / "page.html"
    printed = infermeter("trend", tmp_path, *flags).stdout
    result = json.loads((tmp_path / "trend.json").read_text())
    found = steps(result)
    assert [(s["case"], s["tags"], s["verdict"]) for s in found] == [
        ("model", {"n": "<20>"}, "worse"),
        ("model", {"n": "<32>"}, "better"),
    ]
    for step, truth in zip(found, (1.2, 1.1 / 1.2)):
        assert truth / 1.02 < step["low"] < truth < step["high"] < truth * 1.02
    assert found[0]["commit"] == f"{20:040}"
    assert result["series"][0]["runs"] == 50
    assert "cut.json: is cut short" in printed
    assert "2 steps" in printed
    assert "n=&lt;20&gt;" in (tmp_path / "page.html").read_text()
    assert infermeter("report", tmp_path / "trend.json").stdout == printed
    assert measure("trend", tmp_path)["steps"] == result["steps"]
    assert steps(measure("trend", tmp_path, "--threshold=30%")) == []


NEW = {"artifact": {"sha256": "2"}}


@pytest.mark.parametrize(
    ("factor", "after", "cause", "code"),
    [
        (1.3, NEW, "model", 3),
        (1.3, {"runtime": {"version": "2"}}, "runtime", 3),
        (1.3, {"params": {"threads": 1, "set": "x"}}, "settings", 3),
        (1.3, {}, "unknown", 3),
        (1, {"machine": 1.3}, "machine", 4),
        (1, {"machine": 1.3, **NEW}, "machine", 4),
        (1, {"waiting": 1.3}, "machine", 4),
        (1.3, {"machine": 1.05, **NEW}, "model", 3),
    ],
)
def test_a_changed_machine_is_told_from_a_changed_model(tmp_path, factor, after, cause, code):
    old = {"artifact": {"sha256": "1"}}
    runs = [
        [brief(ns * factor, i, **{**old, **after}) if i >= 12 else brief(ns, i, **old)]
        for i, ns in enumerate(noisy((17, 1)))
    ]
    result = measure("trend", write(tmp_path, runs), GATE, code=code)
    assert [(s["index"], s["cause"]) for s in steps(result)] == [(12, cause)]


def test_machines_and_settings_have_series_of_their_own(tmp_path):
    write(tmp_path, noisy((8, 1)))
    write(tmp_path, noisy((8, 3)), cpu="Other")
    write(tmp_path, [[brief(2e6, i, params={"threads": 2})] for i in range(8)], start=8)
    result = measure("trend", tmp_path)
    found = [
        (s["machine"], round(s["latest"]), s["runs"]) for s in result["series"] if s["leading"]
    ]
    assert sorted(found) == [("Other", 3, 8), ("Test CPU", 1, 8), ("Test CPU", 2, 8)]
    assert result["steps"] == []


@pytest.mark.parametrize(
    ("stretches", "noise", "code"),
    [
        ([(12, 1)], 0.01, 0),
        ([(12, 1), (1, 1.2)], 0.01, 3),
        ([(12, 1), (2, 1.2)], 0.01, 3),
        ([(12, 1), (1, 1.2)], 0.15, 4),
        ([(12, 1), (15, 1.2)], 0.01, 0),
        ([(12, 1), (5, 1.2), (1, 1)], 0.01, 0),
        ([(12, 1.2), (5, 1), (1, 1.2)], 0.01, 3),
        ([(12, 1), (4, 1.2), (4, 1.28)], 0.01, 3),
        ([(7, 1), (1, 3), (10, 1)], 0.01, 0),
        ([(3, 1)], 0.01, 4),
        ([(1, 1)], 0.01, 4),
    ],
)
def test_the_gate_knows_the_machines_own_spread(tmp_path, stretches, noise, code):
    infermeter("trend", write(tmp_path, noisy(*stretches, noise=noise)), GATE, code=code)


def test_the_gates_interval_is_students_prediction_interval(tmp_path):
    result = measure("trend", write(tmp_path, noisy((5, 1), (1, 1.3))), GATE, code=3)
    logs = np.log(result["series"][0]["values"])
    low, high = scipy.stats.ttest_ind(logs[-1:], logs[:-1]).confidence_interval()
    expected = f"{100 * np.expm1(low):+.1f}% to {100 * np.expm1(high):+.1f}%"
    assert expected in result["gate"]["checks"][0]["message"]


def test_the_gate_does_not_pass_on_what_is_not_there(tmp_path):
    both = [[brief(ns, i), brief(ns, i, name="other")] for i, ns in enumerate(noisy((8, 1)))]
    write(tmp_path, both)
    infermeter("trend", tmp_path, "--fail-if-worse=peak=1%")
    infermeter("trend", tmp_path, "--fail-if-worse=first=1%", code=4)
    write(tmp_path, [[brief(1e6, 8), brief(1e6, 8, name="other", status="crashed")]], start=8)
    infermeter("trend", tmp_path, GATE, code=3)
    write(tmp_path, [1e6], start=9)
    assert "missing from the latest" in infermeter("trend", tmp_path, GATE, code=4).stdout
    write(tmp_path, [1e6], start=10)
    infermeter("trend", tmp_path, GATE)
    (tmp_path / "zz.json").write_text("")
    assert "zz.json, was passed over" in infermeter("trend", tmp_path, GATE, code=4).stdout


def test_a_history_needs_a_result(tmp_path):
    assert "no result was found" in refusal("trend", tmp_path)
    assert "no such file or folder" in refusal("trend", tmp_path / "none")
    (tmp_path / "a.json").write_text("[]")
    assert "a.json: is not a result" in refusal("trend", tmp_path)


def test_smaller_inputs_pass_no_gate(tmp_path):
    sizes = [100] * 8 + [2]
    runs = [[brief(1e4 * n, i, inputs=[{"name": "x", "shape": [n]}])] for i, n in enumerate(sizes)]
    assert "differ in size" in infermeter("trend", write(tmp_path, runs), GATE, code=4).stdout


def test_a_suite_that_gave_no_result_passes_no_gate(tmp_path):
    (tmp_path / "history").mkdir()
    history = write(tmp_path / "history", noisy((8, 1)))
    infermeter("trend", history, GATE)
    (tmp_path / "suite.json").write_text('{"runs": [{"name": "a", "targets": ["none.onnx"]}]}')
    infermeter("suite", tmp_path / "suite.json", "--export-json", history / "new.json", code=1)
    infermeter("trend", history, GATE, code=4)
