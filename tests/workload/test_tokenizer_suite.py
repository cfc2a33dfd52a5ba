"""`infermeter tokenizers`: real libraries, the check of ids, and every key of the --out folder."""

import csv
import json
import os
import re
import statistics
import subprocess
import sys

import pytest
from PIL import Image
from support import BRIEF, NEWEST, infermeter, measure, refusal
from tokenizing import digest, load_reference, locate

PYTHON = ("--python", sys.executable)
TEXT = "Él said <|endoftext|> and left — 日本語も。\n\tdef f(x): return x**2\n" * 20
RESULT_KEYS = [
    *("impl", "case", "status", "cold_load_time_ms", "warm_load_time_ms", "tokens_produced"),
    *("bytes_processed", "avg_time_ms", "tokens_per_sec", "mb_per_sec", "notes"),
]
SUMMED = ["tokens_per_sec", "cold_load_time_ms", "warm_load_time_ms", "mb_per_sec"]
CHARTS = ["tokens_per_sec.png", "mb_per_sec.png", "load_time_ms.png", "tokens_produced.png"]
MINE = """
import itertools, os, time

def lengths():
    return lambda text: [len(word) for word in text.split()]

def slow_to_load_once():
    time.sleep(0 if os.environ.pop("LOADED", "") else 0.05)
    os.environ["LOADED"] = "yes"
    return lengths()

def altered(change):
    def factory():
        import tiktoken
        encode = tiktoken.get_encoding("p50k_base").encode_ordinary
        return lambda text: change(encode(text))
    factory.vocabulary = "p50k_base"
    return factory

one_off = altered(lambda ids: [*ids[:7], 5, *ids[8:]])
short = altered(lambda ids: ids[:-1])

def stale_cache():
    count = itertools.count()
    return lambda text: [min(next(count), 1)]

def by_process():
    return lambda text: [os.getpid()]

def lazy():
    return lambda text: map(lambda number: time.sleep(0.01) or number, range(3))

def words():
    return str.split

def raises():
    return lambda text: 1 / 0
"""


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text(TEXT)
    (tmp_path / "mine.py").write_text(MINE)
    return tmp_path


@pytest.fixture
def bare(here):
    """An interpreter with no packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    return ("--python", here / "bare")


def suite(*args, python=PYTHON, **options):
    result = measure("tokenizers", "--text", "text.txt", *python, *BRIEF, *args, **options)
    return {case["params"]["implementation"]: case for case in result["cases"]}


def table(folder, name):
    """The rows of the JSON file, once they are seen to be those of the CSV file."""
    rows = json.loads((folder / f"{name}.json").read_text())
    with open(folder / f"{name}.csv", newline="") as file:
        for row, line in zip(rows, csv.DictReader(file), strict=True):
            assert list(row) == list(line)
            read = {key: type(row[key])(value) for key, value in line.items()}
            assert read == pytest.approx(row)
    return rows


def test_one_vocabulary_gives_one_list_of_ids_however_the_file_was_saved(here):
    (here / "text.txt").write_bytes(TEXT.replace("\n", "\r\n").encode("utf-16"))
    cases = suite("native:cl100k_base", "tiktoken:cl100k_base", "native:p50k_base")
    ids = load_reference("cl100k_base")(TEXT)
    ours, theirs, other = cases.values()
    assert ours["ids_sha256"] == theirs["ids_sha256"] == digest(ids) != other["ids_sha256"]
    assert ours["ids_checked_against"] == "tiktoken:cl100k_base"
    assert (other["status"], other["ids_checked_against"]) == ("ok", None)
    assert (ours["result_type"], theirs["result_type"]) == ("C array", "Python list")
    assert (ours["tokens_produced"], ours["repeated"]) == (len(ids), False)
    size = len(TEXT.encode()) / 2**20
    assert ours["mb_per_sec"] == pytest.approx(size * 1e3 / ours["warm_latency_ms"]["mean"])
    first_ms = ours["cold_first_inference_ms"]
    assert ours["first_pass_mb_per_sec"] == pytest.approx(size * 1e3 / first_ms)


@pytest.mark.slow
@pytest.mark.parametrize("path, release", [("", "0.23."), (NEWEST, "1.")], ids=["0.23", "1"])
def test_stored_padding_and_truncation_are_not_applied(here, path, release):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(locate("bert-base-uncased"))
    ids = tokenizer.encode(TEXT).ids
    tokenizer.enable_truncation(16)
    tokenizer.enable_padding(length=4096)
    tokenizer.save("tokenizer.json")
    cases = suite("hf:tokenizer.json", "native:.", env=os.environ | {"PYTHONPATH": str(path)})
    assert cases["hf:tokenizer.json"]["runtime"]["version"].startswith(release)
    assert [case["ids_sha256"] for case in cases.values()] == [digest(ids)] * 2
    assert cases["native:."]["ids_checked_against"] == "hf:tokenizer.json"


@pytest.mark.slow
def test_transformers_builds_a_tokenizer_from_older_files(here):
    (here / "old").mkdir()
    (here / "old/vocab.txt").write_text("[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nhello\n")
    (here / "old/tokenizer_config.json").write_text('{"tokenizer_class": "BertTokenizer"}')
    (here / "text.txt").write_text("Hello there")
    assert suite("hf:old")["hf:old"]["ids_sha256"] == digest([2, 5, 1, 3])


@pytest.mark.parametrize("step", [1, -1])
def test_the_one_that_departs_from_the_original_is_wrong_in_any_order(here, step):
    names = ["python:mine:one_off", "native:p50k_base", "python:mine:short", "tiktoken:p50k_base"]
    cases = suite(*names[::step], code=1)
    ids = load_reference("p50k_base")(TEXT)
    assert [cases[name]["status"] for name in names] == ["wrong", "ok", "wrong", "ok"]
    assert f"at index 7: 5 instead of {ids[7]} " in cases[names[0]]["error"]
    assert f"index {len(ids) - 1}: nothing instead of {ids[-1]} " in cases[names[2]]["error"]
    assert cases[names[0]]["mb_per_sec"] is None


def test_ids_are_compared_even_if_the_last_to_start_fails(here):
    cases = suite("python:mine:one_off", "native:p50k_base", "python:mine:raises", code=1)
    assert [case["status"] for case in cases.values()] == ["wrong", "ok", "failed"]


def test_a_saved_result_prints_as_the_run_did(here):
    names = ["python:mine:lengths", "native:p50k_base", "tiktoken:p50k_base"]
    args = ("--text", "text.txt", *PYTHON, *BRIEF, "--repeats", 2, "--export-json", "out.json")
    printed = infermeter("tokenizers", *names, *args).stdout
    assert printed in infermeter("report", "out.json").stdout
    _, ours, theirs = json.loads((here / "out.json").read_text())["cases"]
    against = ours["against_same_vocabulary"]
    assert against["low"] <= against["ratio"] <= against["high"]
    assert "against_same_vocabulary" not in theirs
    speed = re.search(r"same ids as tiktoken:p50k_base, and replays at ([\d.]+)x", printed)[1]
    assert float(speed) == pytest.approx(1 / against["ratio"], rel=0.01)


def test_ids_that_change_or_are_not_ids_do_not_count(here):
    expected = {
        "stale_cache": ("wrong", "when it was replayed"),
        "by_process": ("wrong", "in a fresh process"),
        "words": ("failed", "no list or array of ids"),
        "raises": ("failed", "ZeroDivisionError"),
    }
    names = [f"python:mine:{name}" for name in [*expected, "lengths"]]
    *bad, good = suite(*names, "--repeats", 2, code=1).values()
    assert good["status"] == "ok"
    for case, (status, words) in zip(bad, expected.values(), strict=True):
        assert case["status"] == status and words in case["error"]


def test_lazy_ids_are_made_on_the_clock(here):
    (case,) = suite("python:mine:lazy").values()
    assert case["tokens_produced"] == 3
    assert case["warm_latency_ms"]["min"] >= 30


def test_crayon_runs_and_is_never_on_the_cpu_under_another_label(here):
    from crayon.core.vocabulary import CrayonVocab

    vocabulary = CrayonVocab(device="cpu")
    vocabulary.load_profile("lite")
    names = ["crayon:cpu:lite", "crayon:rocm:lite", "crayon:cpu:nonesuch"]
    real, fallen, unknown = suite(*names, code=1).values()
    assert real["ids_sha256"] == digest(list(vocabulary.tokenize(TEXT)))
    assert fallen["status"] == "failed" and "fell back to the CPU" in fallen["error"]
    assert "'nonesuch' not found" in unknown["error"]


def test_every_key_of_the_folder(here, bare):
    names = ["python:mine:slow_to_load_once", "tiktoken:p50k_base", "python:mine:raises"]
    case = suite(*names, "--repeats", 3, "--out", "a/b", python=bare, code=1)[names[0]]
    folder = here / "a/b"
    rows = table(folder, "benchmark_results")
    assert [list(row) for row in rows] == [RESULT_KEYS] * 6
    tokens, size = len(TEXT.split()), len(TEXT.encode())
    for row, repeat, samples in zip(rows[:3], case["repeats"], case["samples_ns"], strict=True):
        seconds = statistics.mean(samples) / 1e9
        assert row["cold_load_time_ms"] >= 50 and row["warm_load_time_ms"] > 0
        values = [names[0], "text.txt", "OK", repeat["load_ns"] / 1e6, row["warm_load_time_ms"]]
        values += [tokens, size, seconds * 1e3, tokens / seconds, size / 2**20 / seconds]
        assert list(row.values()) == pytest.approx([*values, "ids in: Python list"])
    assert [row["warm_load_time_ms"] for row in rows[:3]] == case["warm_loads_ms"]
    for row in rows[3:]:
        assert list(row.values())[:-1] == [names[2], "text.txt", "FAIL", *[0] * 7]
        assert "ZeroDivisionError" in row["notes"]

    expected = {"impl": names[0], "case": "text.txt", "n": 3}
    for key in [*SUMMED, "tokens_produced"]:
        expected[f"{key}_mean"] = statistics.mean(row[key] for row in rows[:3])
        expected[f"{key}_std"] = statistics.stdev(row[key] for row in rows[:3])
    (summary,) = table(folder, "benchmark_summary")
    assert list(summary) == list(expected) and summary == pytest.approx(expected)

    for name in CHARTS:
        colours = {colour for _, colour in Image.open(folder / name).getcolors(1 << 16)}
        assert {(0x00, 0x72, 0xB2), (0x1F, 0x23, 0x28)} <= colours, "a bar and some text"


@pytest.mark.slow
def test_every_key_of_the_metadata(here):
    from importlib.metadata import version

    (here / "nvidia-smi").write_text("#!/bin/sh\necho A card\n")
    (here / "nvidia-smi").chmod(0o755)
    suite(
        "native:p50k_base", "--out", ".", "--device", "AUTO", env=os.environ | {"PATH": str(here)}
    )
    metadata = json.loads((here / "metadata.json").read_text())
    versions, backends = metadata.pop("versions"), metadata.pop("backends")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", metadata.pop("timestamp"))
    assert os.uname().release in metadata.pop("platform") and metadata.pop("processor")
    assert metadata == {
        "cwd": str(here),
        "device_arg": "auto",
        "python": sys.version.split()[0],
        "cpu_count_logical": os.cpu_count(),
        "ram_total_bytes": os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGESIZE"),
        "nvidia_smi": "A card",
        "rocm_smi": None,
    }
    assert "matplotlib" in versions
    assert all(versions[name] == version(name) for name in ("tiktoken", "transformers"))
    assert version("torch").startswith(backends.pop("torch")[:5])
    assert backends == {
        "torch_cuda_is_available": False,
        "torch_cuda_device_count": 0,
        "torch_cuda_device_name_0": None,
    }


@pytest.mark.slow
def test_with_nothing_named_what_is_missing_is_skipped_and_a_folder_is_made(here, bare):
    done = infermeter("tokenizers", *bare, *BRIEF)
    (folder,) = (here / "benchmark_results").iterdir()
    assert re.fullmatch(r"\d{8}_\d{6}", folder.name) and folder.name in done.stderr
    rows = table(folder, "benchmark_results")
    assert [(row["case"], row["impl"]) for row in rows] == [
        (text, f"native:{name}_base")
        for text in ("english", "code", "unicode", "mixed")
        for name in ("p50k", "cl100k", "o200k")
    ]
    assert all(0.6 * 2**20 < row["bytes_processed"] < 1.4e6 for row in rows)
    assert all(row["notes"].startswith("repeated text") for row in rows)
    assert len(re.findall(r"^(crayon:cpu|tiktoken):.* skipped$", done.stdout, re.M)) == 4 * 5
    assert done.stdout.count("is not installed") == 2
    for block in done.stdout.split("\n\n"):
        rates = [float(rate) for rate in re.findall(r"^native:\S+ +([\d.]+) ", block, re.M)]
        assert "repeated" in block and len(rates) == 3 and rates == sorted(rates, reverse=True)


def test_without_python_the_native_engine_still_runs(here):
    env = {"TIKTOKEN_CACHE_DIR": os.environ["TIKTOKEN_CACHE_DIR"], "PATH": ""}
    cases = suite("tiktoken:p50k_base", "native:p50k_base", "--out", ".", python=(), env=env)
    assert [case["status"] for case in cases.values()] == ["skipped", "ok"]
    assert json.loads((here / "metadata.json").read_text())["python"] is None
    suite("tiktoken:p50k_base", python=(), env=env, code=1)


@pytest.mark.parametrize(
    "args, words",
    [
        (["text.txt"], "names no tokenizer"),
        (["crayon:lite"], "crayon:DEVICE:PROFILE"),
        (["native:absent/tokenizer.json"], "absent/tokenizer.json"),
        (["hf:p50k_base"], "use tiktoken:"),
        (["python:absent.py:f"], "absent.py does not exist"),
        (["native:p50k_base", "--text", "absent.txt"], "no such file"),
        (["native:p50k_base", "--text", "empty.txt"], "is empty"),
        (["native:p50k_base", "--out", "text.txt/x"], "a file has that name"),
    ],
)
def test_bad_requests_are_refused(here, bare, args, words):
    (here / "empty.txt").write_text("\ufeff")
    python = bare if "--out" in args else PYTHON
    assert words in refusal("tokenizers", *args, *python, env=os.environ | {"HF_HUB_OFFLINE": "1"})
