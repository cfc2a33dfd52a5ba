"""What release 0.1.0 took and gave still holds. All in released/ that is not an input is that
release's own output: released.json has what the functions here returned for it."""

import csv
import io
import json
import re
import shutil

import models
import pytest
import stages
from support import ROOT, infermeter, measure

FOLDER = ROOT / "tests/project/released"
RELEASED = json.loads((FOLDER / "released.json").read_text())
RESULTS = [*sorted((ROOT / "tests/report/results").glob("*.json")), FOLDER / "sets.json"]
FEW = "-w 1 -r 4 --repeats 2"
RUNS = {
    "run": f"a.onnx a.onnx --dim rows=1,2 --profile --limit p50=1h {FEW}",
    "pipeline": f"pipeline manifest.json {FEW}",
    "search": f"pipeline manifest.json --device cpu,CPU {FEW}",
    "tokenizers": f"tokenizers native:words.json native:words.json --text manifest.json {FEW}",
    "kernel": f"kernel problem/twice.c --problem problem {FEW}",
    "report": "report sets.json sets.json",
    "compare": "compare sets.json sets.json",
}
EXITS = [
    f"a.onnx {FEW}",
    f"a.onnx broken.onnx {FEW}",
    f"broken.onnx --limit p50=1ns {FEW}",
    "absent.onnx",
    "a.onnx --no-such-flag",
    "report manifest.json",
    "report sets.json --limit p50=1h,peak=1TB",
    "report sets.json --limit p50=1ns",
    "report sets.json --limit p99=1h",
    "report sets.json --fail-if-different",
    "compare sets.json sets.json --fail-if-different",
    "inspect a.onnx",
]
WORDS = {
    "pre_tokenizer": {"type": "BertPreTokenizer"},
    "model": {
        "type": "WordPiece",
        "unk_token": "?",
        "continuing_subword_prefix": "##",
        "max_input_chars_per_word": 100,
        "vocab": {"?": 0, "name": 1},
    },
}


def furnish(folder):
    shutil.copytree(FOLDER, folder, dirs_exist_ok=True)
    stages.dense(folder / "a.onnx")
    stages.dense(folder / "narrow.onnx", 8, 4)
    models.unary(folder / "broken.onnx", "NoSuchOperator")
    (folder / "words.json").write_text(json.dumps(WORDS))
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return furnish(tmp_path_factory.mktemp("released"))


def flags_of(command):
    rows = re.findall(r"^  (?:(-\w), |    )(--[\w-]+)", infermeter(command, "--help").stdout, re.M)
    return {flag for row in rows for flag in row if flag}


def keys_in(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys_in(item, f"{path}[]")}
    if isinstance(value, dict):
        return {key for name in value for key in keys_in(value[name], f"{path}.{name}")} | {path}
    return {path}


def work_in(result):
    """What a manifest or a problem asked for, which does not depend on the machine."""

    def per_call(record, key):
        return record.get(key) and round(record[key] * record["warm_latency_ms"]["p50"] * 1e6)

    cases = [
        {
            "name": c["name"],
            "status": c["status"],
            "inputs": [[i["name"], i["dtype"], i["shape"], i["source"]] for i in c["inputs"]],
            "bytes": per_call(c, "bandwidth_gb_per_sec"),
            "flops": per_call(c, "gflops"),
        }
        for c in result["cases"]
    ]
    return {
        "cases": cases,
        "manifest": result.get("pipeline", {}).get("manifest"),
        "targets": [s["target_speedup"] for s in result.get("submissions", [])],
    }


def csv_of(*args):
    return infermeter(*args, "--export-csv", "-").stdout


def check_cells(text, released):
    """Every column is where it was, and has what it had."""

    def cell(word):
        return (
            pytest.approx(float(word), rel=1e-9) if re.fullmatch(r"[\d.]+(e.\d+)?", word) else word
        )

    now, then = (list(csv.reader(io.StringIO(table))) for table in (text, released))
    assert len(now) == len(then)
    for ours, theirs in zip(now, then):
        expected = list(map(cell, theirs))
        found = [w if isinstance(e, str) or not w else float(w) for w, e in zip(ours, expected)]
        assert found == expected


@pytest.mark.parametrize("command", RELEASED["flags"])
def test_every_flag_is_still_taken(command):
    assert set(RELEASED["flags"][command].split()) <= flags_of(command)


@pytest.mark.parametrize("words", EXITS)
def test_the_exit_codes_are_the_same(folder, words):
    infermeter(*words.split(), cwd=folder, code=RELEASED["exits"][words])


@pytest.mark.parametrize("name", RUNS)
def test_every_key_is_still_written_for_the_same_work(folder, name):
    result = measure(*RUNS[name].split(), cwd=folder)
    assert set(RELEASED["keys"][name].split()) - keys_in(result) == set()
    if name in RELEASED["work"]:
        assert work_in(result) == RELEASED["work"][name]


@pytest.mark.parametrize("path", RESULTS, ids=lambda path: path.stem)
def test_a_saved_result_gives_the_same_figures(path):
    check_cells(csv_of("report", path), (FOLDER / f"{path.stem}.csv").read_text())


@pytest.mark.parametrize("name", ["model", "kernel", "tokenizers"])
def test_compare_gives_the_same_figures(name):
    path = ROOT / f"tests/report/results/{name}.json"
    check_cells(csv_of("compare", path, path), (FOLDER / f"compare_{name}.csv").read_text())
