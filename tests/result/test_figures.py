"""Figures, axes and ids in the result file, and what becomes of them when it is read again."""

import csv
import io
import json

import models
import numpy as np
import pytest
import scipy.stats
from saved import case, save
from support import BRIEF, ROOT, infermeter, measure, refusal

OLD = ROOT / "tests/report/results"
FEW = ("-w", 1, "-r", 20, "--repeats", 3)


def table(*args):
    return list(csv.DictReader(io.StringIO(infermeter(*args, "--export-csv", "-").stdout)))


def bounds(entry):
    return [entry["low"], entry.get("value", entry.get("ratio")), entry["high"]]


def students(logs):
    reach = scipy.stats.t.ppf(0.975, len(logs) - 1) * scipy.stats.sem(logs)
    return np.exp(np.mean(logs) + np.array([-reach, 0, reach]))


def test_the_figures_of_a_run_are_those_of_its_samples(tmp_path):
    (record,) = measure(models.dense(tmp_path / "a.onnx", 16), "--batch-size", 4, *FEW)["cases"]
    ms = np.concatenate(record["samples_ns"]) / 1e6
    repeats = {key: [r[key] for r in record["repeats"]] for key in record["repeats"][0]}
    expected = {
        **{f"p{p}": (np.percentile(ms, p), "ms") for p in (50, 90, 95, 99)},
        "mean": (ms.mean(), "ms"),
        "max": (ms.max(), "ms"),
        "load": (np.median(repeats["load_ns"]) / 1e6, "ms"),
        "first": (np.median(repeats["first_call_ns"]) / 1e6, "ms"),
        "peak": (max(repeats["peak_bytes"]) / 2**20, "MB"),
        "examples_per_second": (4000 / ms.mean(), "1/s"),
    }
    figures = record["figures"]
    assert {key: (pytest.approx(f["value"]), f["unit"]) for key, f in figures.items()} == expected
    assert bounds(figures["examples_per_second"]) == pytest.approx(
        [4000 / bound for bound in reversed(bounds(figures["mean"]))]
    )
    # Sixty calls make no two blocks of a hundred.
    assert [key for key, f in figures.items() if f["low"] is None] == ["p99", "max"]
    assert all(f["low"] is None or f["low"] <= f["value"] <= f["high"] for f in figures.values())


def test_ratios_are_students_over_pairs_of_repeats(tmp_path):
    old, new = case("a", calls=200), case("b", 1.5e6, calls=200, seed=1)
    loads = np.random.default_rng(0).uniform(8e6, 12e6, 6)
    for repeat, load in zip(new["repeats"], loads):
        repeat["load_ns"] = load
    (found,) = measure("report", save(tmp_path / "r.json", old, new))["comparisons"]
    theirs, ours = (np.array(side["samples_ns"]) for side in (old, new))
    tails = np.percentile(ours, 99, axis=1) / np.percentile(theirs, 99, axis=1)
    pulls = ours.sum(axis=1) / ours.sum() - theirs.sum(axis=1) / theirs.sum()
    figures = found["figures"]
    assert bounds(figures["p50"]) == bounds(found)
    assert bounds(figures["p99"]) == pytest.approx(students(np.log(tails)))
    assert bounds(figures["load"]) == pytest.approx(students(np.log(loads / 5e6)))
    assert bounds(figures["mean"]) == pytest.approx(ours.sum() / theirs.sum() * students(6 * pulls))
    assert (figures["load"]["verdict"], figures["peak"]["verdict"]) == ("worse", "same")


def test_a_higher_rate_is_better(tmp_path):
    cases = [case(f"{ns}", ns, examples_per_second=1e9 / ns) for ns in (2e6, 1e6)]
    (found,) = measure("report", save(tmp_path / "r.json", *cases))["comparisons"]
    rate = found["figures"]["examples_per_second"]
    assert (rate["ratio"], rate["verdict"]) == (pytest.approx(2), "better")


def test_several_sets_are_compared_by_the_pass(tmp_path):
    model = models.unary(tmp_path / "a.onnx")
    (tmp_path / "sets").mkdir()
    for n in range(4):
        np.savez(tmp_path / f"sets/{n}.npz", x=np.full((1, 16), n, "f"))
    result = measure(model, model, "--inputs", tmp_path / "sets", *FEW)
    theirs, ours = (np.sum(c["samples_ns"]) for c in result["cases"])
    assert result["groups"][0]["compared_by"] == "mean"
    assert result["comparisons"][0]["ratio"] == pytest.approx(ours / theirs)
    (tmp_path / "r.json").write_text(json.dumps(result))
    assert measure("report", tmp_path / "r.json")["comparisons"] == result["comparisons"]
    assert "per pass over the inputs" in infermeter("report", tmp_path / "r.json").stdout


@pytest.mark.parametrize(
    ("name", "key", "old_key"),
    [
        ("sweep", "examples_per_second", "examples_per_second"),
        ("speech", "real_time_factor", "real_time_factor"),
        ("pipeline", "share", "share"),
        ("tokenizers", "tokens_per_second", "tokens_per_sec"),
        ("tokenizers", "mb_per_second", "mb_per_sec"),
        ("tokenizers", "first_pass_mb_per_second", "first_pass_mb_per_sec"),
        ("kernel", "bandwidth_gb_per_second", "bandwidth_gb_per_sec"),
        ("kernel", "bandwidth_share", "bandwidth_share"),
        ("kernel", "score", "score"),
    ],
)
def test_an_old_result_gets_its_figures(name, key, old_key):
    path = OLD / f"{name}.json"
    before = [c.get(old_key) for c in json.loads(path.read_text())["cases"]]
    after = [c["figures"].get(key, {}).get("value") for c in measure("report", path)["cases"]]
    assert after == before and any(value is not None for value in after)


def test_a_kernels_speedup_is_the_inverse_of_its_comparison_and_only_submissions_have_one():
    path = OLD / "kernel.json"
    result = measure("report", path)
    record, comparison = result["cases"][2], result["comparisons"][1]
    assert (comparison["case"], comparison["reference"]) == (record["name"], "naive size=65536")
    speedup = bounds(record["figures"]["speedup_over_naive"])
    assert speedup == pytest.approx([1 / bound for bound in reversed(bounds(comparison))])
    checks = measure("report", path, "--at-least", "speedup_over_naive=0.001")["gate"]["checks"]
    assert [check["case"] for check in checks] == ["add.c size=65536", "add.c size=1048576"]


def test_a_share_may_be_typed_as_a_percentage():
    path = OLD / "pipeline.json"
    most = max(c.get("share", 0) for c in json.loads(path.read_text())["cases"])
    for bound, code in ((most + 0.001, 0), (most - 0.001, 3)):
        infermeter("report", path, "--limit", f"share={bound}", code=code)
        infermeter("report", path, "--limit", f"share={100 * bound}%", code=code)
    assert "from 0 to 1" in refusal("report", path, "--limit", "share=50")
    assert "no way in which it is worse" in refusal("report", path, "--fail-if-worse", "share=5%")


def test_a_figure_of_a_later_release_survives(tmp_path):
    def figures(value):
        return {
            "wait_ms": {"value": value, "low": value - 1, "high": value + 1, "unit": "ms"},
            "energy": {"value": 0.5, "low": None, "high": None, "unit": "J"},
        }

    change = {"ratio": 2.0, "low": 1.9, "high": 2.1, "verdict": "worse"}
    cases = [case(f"{v}", kind="future", figures=figures(v)) for v in (10.0, 20.0)]
    comparisons = [{"case": "20.0", "figures": {"wait_ms": change}}]
    path = save(tmp_path / "r.json", *cases, comparisons=comparisons)
    result = measure("report", path)
    assert result["cases"][1]["figures"].items() >= figures(20.0).items()
    assert result["comparisons"][0]["figures"]["wait_ms"] == change
    rows = [(row["wait_ms"], row["energy"], row["wait_ms_ratio"]) for row in table("report", path)]
    assert rows == [("10", "0.5", ""), ("20", "0.5", "2")]
    infermeter("report", path, "--limit", "wait_ms=0.021s,energy=1")
    assert "20.0 ms" in infermeter("report", path, "--limit", "wait_ms=19ms", code=3).stdout
    old, new = (save(tmp_path / f"{i}.json", {**c, "name": "m"}) for i, c in enumerate(cases))
    assert measure("compare", old, new)["comparisons"][0]["figures"]["wait_ms"]["ratio"] == 2


def test_an_unknown_figure_stays_text_and_their_number_is_limited(tmp_path):
    key = "<script>\x1b[31m|"
    path = save(tmp_path / "r.json", case(figures={key: {"value": 1, "unit": key}, "odd": []}))
    for export in ((), ("--export-html", "-"), ("--export-markdown", "-"), ("--export-csv", "-")):
        printed = infermeter("report", path, *export).stdout
        assert "script" in printed and "\x1b" not in printed
        assert "<script>" not in printed or "--export-html" not in export
    many = [case(f"{n}", figures={f"f{n}": {"value": 1}}, repeats=1) for n in range(257)]
    assert "over 256 kinds of figure" in refusal("report", save(path, *many))


def places(result):
    return [
        (c["id"], c["subject"], c["axes"], result["groups"][c["group"]]["axes"])
        for c in result["cases"]
    ]


def as_released(result, path):
    """Saves it without the keys that say what was varied."""
    for entry in result["cases"] + result["groups"]:
        for key in ("id", "subject", "axes", "relation"):
            entry.pop(key, None)
    path.write_text(json.dumps(result))
    return path


def test_axes_are_what_the_run_varied(tmp_path):
    model = models.dense(tmp_path / "a.onnx", 8)
    result = measure(model, "--threads", "1,2", "--dim", "batch=3,5", *BRIEF)
    expected = [
        (f"model:a.onnx threads={t} batch={b}", "a.onnx", {"threads": t}, {"batch": b})
        for b in (3, 5)
        for t in (1, 2)
    ]
    assert places(result) == expected
    assert {group["relation"] for group in result["groups"]} == {"rivals"}
    assert places(measure("report", as_released(result, tmp_path / "r.json"))) == expected


def test_a_name_is_no_axis_and_changes_no_id(tmp_path):
    model = models.unary(tmp_path / "a.onnx")
    result = measure(model, model, "-n", "net epoch=1", "-n", "net epoch=2", *BRIEF)
    assert places(result) == [
        ("model:a.onnx", "net epoch=1", {}, {}),
        ("model:a.onnx #2", "net epoch=2", {}, {}),
    ]
    old = measure("report", as_released(result, tmp_path / "r.json"))
    assert [place[1:] for place in places(old)] == [(f"net epoch={n}", {}, {}) for n in (1, 2)]


def test_compare_finds_a_renamed_case_by_its_id(tmp_path):
    a, b = (models.unary(tmp_path / name) for name in ("a.onnx", "b.onnx"))
    infermeter(a, b, *BRIEF, "--export-json", tmp_path / "old.json")
    infermeter(b, a, "-n", "renamed", *BRIEF, "--export-json", tmp_path / "new.json")
    result = measure("compare", tmp_path / "old.json", tmp_path / "new.json")
    pairs = [(c["reference"], c["case"]) for c in result["comparisons"]]
    assert pairs == [("a.onnx (old)", "a.onnx (new)"), ("b.onnx (old)", "renamed (new)")]


@pytest.mark.parametrize(
    ("name", "relation", "last"),
    [
        ("sweep", "rivals", ("dense.onnx", {}, {"batch_size": 4})),
        ("kernel", "rivals", ("add.c", {}, {"size": 1048576})),
        ("tokenizers", "rivals", ("python:words.py:by_byte", {}, {"text": "text.txt"})),
        ("pipeline", "parts", ("end to end", {}, {})),
        ("compare", "apart", ("deeper.onnx (new)", {}, {})),
    ],
)
def test_an_old_result_gets_its_axes_and_relation(tmp_path, name, relation, last):
    result = measure("report", OLD / f"{name}.json")
    assert (result["groups"][-1]["relation"], places(result)[-1][1:]) == (relation, last)
    (tmp_path / "r.json").write_text(json.dumps(result))
    assert measure("report", tmp_path / "r.json") == result
