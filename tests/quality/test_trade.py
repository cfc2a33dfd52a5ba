"""Quality in gates and reports, rows that go wrong, and --save-outputs."""

import csv
import io
import json
import re
from pathlib import Path

import graphs
import numpy as np
import pytest
import variants
from support import BRIEF, infermeter, measure, refusal
from variants import TEXT

BOTH = ("a.onnx", "b.onnx", *BRIEF)
ARRAY = ("--input", "x=x.npy")


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def set_costs(case, milliseconds, megabytes):
    """In place of what was timed, so that the order of the cases is known."""
    case["samples_ns"] = [[milliseconds * 1e6] * len(each) for each in case["samples_ns"]]
    for repeat in case["repeats"]:
        repeat["peak_bytes"] = megabytes << 20


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """Four classifiers: exact and slow, close and fast, far and fastest, and far but slower."""
    folder = tmp_path_factory.mktemp("trade")
    exact, _ = variants.classifiers(folder)
    np.save(folder / "labels.npy", exact.argmax(1))
    weights = variants.disturbed(np.zeros((8, 5)), 1, seed=0)
    for name, by in (("b", 0.05), ("c", 0.6), ("d", 2)):
        graph = variants.DENSE.format("logits", 5, "Identity")
        graphs.write(folder, graph, f"{name}.onnx", w=variants.disturbed(weights, by))
    names = [f"{name}.onnx" for name in "abcd"]
    counts = ("-w", "1", "-r", "3", "--repeats", "3")
    result = measure(*names, *counts, *ARRAY, "--labels", "labels.npy", cwd=folder)
    for case, milliseconds in zip(result["cases"], (10, 4, 2, 6)):
        set_costs(case, milliseconds, 50)
    (folder / "saved.json").write_text(json.dumps(result))
    return folder / "saved.json"


def test_the_table_marks_those_that_no_other_beats(saved):
    text = infermeter("report", saved, "--export-markdown", "-").stdout
    rows = re.findall(r"^\| (\w)\.onnx .*\| \**(unbeaten|beaten by \w)", text, re.M)
    assert rows == [("a", "unbeaten"), ("b", "unbeaten"), ("c", "unbeaten"), ("d", "beaten by b")]
    assert "200 rows of x.npy" in text
    assert "was scored as classes" in text
    page = infermeter("report", saved, "--export-html", "-").stdout
    assert all(
        words in page for words in ("Quality against its costs", "peak memory (MB)", "x.npy[")
    )


@pytest.mark.parametrize(
    ("flags", "code", "fastest"),
    [
        (("--at-least", "top1_agreement=10%"), 0, "c.onnx"),
        (("--at-least", "top1_agreement=0.9"), 3, "b.onnx"),
        (("--limit", "kl_divergence=0"), 3, "a.onnx"),
        (("--at-least", "accuracy_difference=-10%"), 3, "b.onnx"),
        (("--at-least", "accuracy=90%", "--limit", "p50=3ms"), 3, None),
        (("--at-least", "cosine_mean=0"), 4, "a.onnx"),
        (("--limit", "perplexity=1000"), 4, None),
    ],
)
def test_a_bound_names_the_fastest_that_keeps_it(saved, flags, code, fastest):
    text = infermeter("report", saved, *flags, "--export-json", "out.json", code=code).stdout
    assert json.loads(Path("out.json").read_text())["gate"]["fastest"][0]["case"] == fastest
    assert (f"{fastest} is the fastest that keeps" if fastest else "No case is shown") in text


def test_figures_survive_report_and_compare(saved):
    def quality(case):
        keys = ("accuracy", "accuracy_difference", "top1_agreement", "kl_divergence")
        return case["quality"], {key: case["figures"].get(key) for key in keys}

    before = json.loads(saved.read_text())["cases"]
    assert list(map(quality, measure("report", saved)["cases"])) == list(map(quality, before))
    changes = measure("compare", saved, saved)["cases"]
    assert list(map(quality, changes[1::2])) == list(map(quality, before))
    table = csv.DictReader(io.StringIO(infermeter("report", saved, "--export-csv", "-").stdout))
    assert [float(row["accuracy"]) for row in table] == pytest.approx(
        [case["figures"]["accuracy"]["value"] for case in before]
    )
    infermeter("compare", saved, saved, "--at-least", "top1_agreement=10%")
    infermeter("compare", saved, saved, "--at-least", "top1_agreement=90%", code=3)
    infermeter("report", saved, "--fail-if-worse", "accuracy=10%", code=3)
    infermeter("report", saved, "--fail-if-worse", "accuracy=99%")


def test_a_quality_that_was_not_measured_does_not_pass(tmp_path):
    variants.classifiers(tmp_path)
    gate = ("--at-least", "top1_agreement=0")
    infermeter(*BOTH, *ARRAY, *gate)
    assert "name a variant" in infermeter("a.onnx", *BRIEF, *ARRAY, *gate, code=4).stdout
    infermeter(*BOTH, *ARRAY, *gate, "--quality", "none", "--export-json", "none.json", code=4)
    infermeter("report", "none.json", *gate, code=4)
    done = infermeter(*BOTH, *ARRAY, *gate, "--quality", "scores", code=4)
    assert "would have to hold one number to a row" in done.stdout
    graphs.write(tmp_path, variants.DENSE.format("logits", 6, "Identity"), "b.onnx", w=(8, 6))
    assert "gives 6 numbers where" in infermeter(*BOTH, *ARRAY, *gate, code=4).stdout
    assert 'name one of "logits"' in refusal(*BOTH, "--quality-output", "logit")


def test_agreement_on_noise_is_called_that(tmp_path):
    variants.classifiers(tmp_path)
    plain = infermeter(*BOTH).stdout
    assert re.search("outputs differ .* on generated noise", plain)
    assert "Quality" not in plain
    gated = infermeter(*BOTH, "--batch-size", "16", "--limit", "kl_divergence=9").stdout
    assert "16 rows of generated noise" in gated
    assert "on generated noise, within the limit" in gated
    assert "noise" not in infermeter(*BOTH, *ARRAY).stdout.replace("[noise]", "")


def test_a_row_that_gives_nan_is_named_and_not_left_out(tmp_path):
    rows = variants.texts(tmp_path, 30, words=20)
    rows[17] = [3, 25]
    variants.write_rows(tmp_path, rows)
    table = variants.encoders(tmp_path)[1]
    table[25] = np.inf
    graphs.write(tmp_path, variants.ENCODER.format("last_hidden_state", 12), "b.onnx", w=table)
    case = measure(*BOTH, *TEXT, "--at-least", "cosine_mean=0", code=4)["cases"][1]
    (warning,) = (w for w in case["warnings"] if w["code"] == "quality_not_measured")
    assert "w3 w25" in warning["message"]
    assert "NaN" in warning["message"]


@pytest.mark.parametrize(("count", "batch"), [(30, 1), (30, 4), (3000, 16)])
def test_a_row_that_makes_a_model_fail_is_named(tmp_path, count, batch):
    """Of many rows, only some are timed, and it is the pass that meets this one."""
    rows = variants.texts(tmp_path, count)
    rows[count - 7] = [3, variants.WORDS + 5]
    variants.write_rows(tmp_path, rows)
    variants.encoders(tmp_path)
    graph = variants.ENCODER.format("last_hidden_state", 12)
    graphs.write(tmp_path, graph, "a.onnx", w=(2 * variants.WORDS, 12))
    reference, case = measure(*BOTH, *TEXT, "--batch-size", batch, code=1)["cases"]
    assert (reference["status"], case["status"]) == ("ok", "failed")
    assert re.match(rf'it fails on \w+ {count - 6} "w3 w45"', case["error"])


def test_outputs_are_saved(tmp_path):
    outputs = variants.classifiers(tmp_path)
    infermeter("a.onnx", *BRIEF, *ARRAY, "--save-outputs", "one")
    np.testing.assert_allclose(np.load("one/logits.npy"), outputs[0], atol=1e-5)
    assert "--save-outputs" in refusal("a.onnx", "--save-outputs", "x.npy")

    rows = variants.texts(tmp_path, 5)
    tables = variants.encoders(tmp_path)
    infermeter(*BOTH, *TEXT, "--batch-size", "2", "--save-outputs", "two")
    for name, table in zip(("a.onnx", "b.onnx"), tables):
        for i, ids in enumerate(rows):
            folder = Path("two", name, f"set_{i // 2}")
            saved = np.load(folder / "last_hidden_state.npy")[i % 2, : len(ids)]
            np.testing.assert_array_equal(saved, table[ids])
            assert f" {i + 1} " in (folder / "rows.txt").read_text().splitlines()[i % 2]
