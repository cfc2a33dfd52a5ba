"""`capacity` with real instances. test_capacity.c holds its figures to theory, on a fake clock.

The models here sleep, and for so long that a busy machine's late waking stays a small part of it.
"""

import json
import os
import signal
import sys

import models
import numpy as np
import pytest
from processes import started, state, wait_until
from support import infermeter, measure, refusal

ENGINES = """
import mmap, os, time

def note(*words):
    with open("calls.txt", "a") as log:
        print(os.getpid(), time.monotonic(), *words, file=log)

def slow():
    with open("weights.bin", "rb") as file:
        weights = mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ)
    weights.find(b"x")
    def call(weights=weights):
        note(*os.sched_getaffinity(0))
        time.sleep(0.2)
    return call

def medium():
    return lambda: time.sleep(0.08)

def quick():
    return lambda: time.sleep(0.02)

def quicker():
    return lambda: time.sleep(0.002)

def rows():
    def call(x):
        note(int(x[0]))
        time.sleep(0.05)
    return call

def batches():
    def call(input_ids, attention_mask):
        note(len(input_ids))
        time.sleep(0.15)
    return call
"""
PLAIN = ("--threads", 1, "-w", 0, "--python", sys.executable)
ONCE = (*PLAIN, "--repeats", 1)
WEIGHTS_MB = 48


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "engines.py").write_text(ENGINES)
    (tmp_path / "weights.bin").write_bytes(bytes(WEIGHTS_MB << 20))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def calls(folder, count):
    """The last so many: process, time, and what the model noted."""
    lines = (folder / "calls.txt").read_text().splitlines()[-count:]
    return [[float(word) for word in line.split()] for line in lines]


def values(case):
    return {name: figure["value"] for name, figure in case["figures"].items()}


def test_sixteen_instances_serve_one_queue_and_share_their_pages(folder):
    load = ("--instances", 16, "--rate", "40/s", "--arrivals", "even", "-r", 50)
    (case,) = measure("capacity", "python:engines:slow", *load, *ONCE)["cases"]
    served = calls(folder, 55)
    assert len({pid for pid, *_ in served}) == 16
    assert max(sum(0 <= at - other < 0.2 for _, other, *_ in served) for _, at, *_ in served) >= 6
    assert (case["params"]["instances"], case["params"]["rate"], case["requests"]) == (16, 40, 50)

    response = np.array(case["samples_ns"][0])
    waiting, service = (np.array(stage["samples_ns"][0]) for stage in case["stages"])
    assert (response == waiting + service).all()
    assert waiting.min() >= 0
    assert service.min() >= 0.2e9
    figures = values(case)
    assert figures["response_mean_ms"] == pytest.approx(response.mean() / 1e6)
    assert figures["response_p99_ms"] == pytest.approx(np.percentile(response, 99) / 1e6)
    assert "capacity_per_second" not in figures

    alone = values(measure("python:engines:slow", "-r", 1, *ONCE)["cases"][0])["peak"]
    assert alone > WEIGHTS_MB
    assert alone < figures["peak"] < 16 * (alone - WEIGHTS_MB) + 2 * WEIGHTS_MB


def test_instances_are_pinned_within_the_mask(folder):
    core = max(os.sched_getaffinity(0))
    flags = ("capacity", "python:engines:slow", "-r", 1, *ONCE)
    result = measure(*flags, preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    assert result["cases"][0]["params"]["instances"] == 1
    assert calls(folder, 1)[0][2:] == [core]


def test_requests_take_the_rows_in_turn_and_queue_from_when_they_were_due(folder):
    for row in range(3):
        np.savez(f"{row}.npz", x=np.full(1, row, np.float32))
    (folder / "times.csv").write_text("time,path\n" + "7.0,/a\n" * 6 + "9.0,/b\n")
    sets = [word for row in range(3) for word in ("--inputs", f"{row}.npz")]
    load = ("--instances", 1, "--arrivals", "times.csv")
    (case,) = measure("capacity", "python:engines:rows", *sets, *load, *ONCE)["cases"]
    assert [row for *_, row in calls(folder, 7)] == [0, 1, 2, 0, 1, 2, 0]
    assert case["params"]["rate"] == 3
    assert all(ns >= 0.05e9 * (i + 1) for i, ns in enumerate(case["samples_ns"][0][:6]))


def test_a_batch_holds_what_is_queued_and_no_more(folder):
    vocabulary = {"type": "WordPiece", "unk_token": "a", "vocab": {"a": 0}}
    vocabulary |= {"continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    tokenizer = {"model": vocabulary, "pre_tokenizer": {"type": "BertPreTokenizer"}}
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "times.txt").write_text("0\n" * 6 + "1\n")
    inputs = ("--tokenizer", "tokenizer.json", "--lengths", 4)
    load = ("--instances", 1, "--batch-size", 4, "--arrivals", "times.txt")
    measure("capacity", "python:engines:batches", *inputs, *load, "-r", 7, *ONCE)
    assert [size for *_, size in calls(folder, 3)] == [4, 2, 1]


def test_a_search_confirms_its_winner_and_sizes_a_larger_load(folder):
    flags = ("--instances", 2, "--limit", "p50=2s", "--rate", 1000, "-r", 4, *PLAIN)
    reports = ("--export-json", "out.json", "--export-html", "page.html")
    command = ("capacity", "python:engines:medium", *flags, "--repeats", 2)
    printed = infermeter(*command, *reports, code=3).stdout
    result = json.loads((folder / "out.json").read_text())
    found, beyond = result["cases"]
    capacity = found["figures"]["capacity_per_second"]
    assert result["best"] == found["name"]
    assert capacity["low"] <= capacity["value"] <= min(capacity["high"], 2 / 0.08)
    assert (len(found["samples_ns"]), found["requests"]) == (2, 8)
    assert "best: 2 instances x 1 thread, batch 1: " in printed
    assert "In your own code: 2 processes that serve one queue" in printed

    assert "cannot keep up with 1.00k/s" in beyond["error"]
    assert set(beyond["figures"]) == {"served_per_second"}
    machines = int(np.ceil(1000 / capacity["low"]))
    assert f"1.00k/s needs {machines} machines like this one" in printed
    page = (folder / "page.html").read_text()
    assert all(f">{words}<" in page for words in ("2x1, batch 1", "limit", "winner"))
    assert infermeter("report", "out.json").stdout == printed


def test_models_are_compared_by_their_capacity(folder):
    engines = ("python:engines:quick", "python:engines:quicker")
    flags = ("--instances", 1, *PLAIN, "-r", 10, "--repeats", 2)
    result = measure("capacity", *engines, *flags)
    slow, fast = (values(case)["capacity_per_second"] for case in result["cases"])
    (comparison,) = result["comparisons"]
    assert slow <= 50
    assert comparison["figures"]["capacity_per_second"]["ratio"] == pytest.approx(fast / slow)
    assert comparison["ratio"] == pytest.approx(slow / fast)
    assert result["groups"][0]["compared_by"] == "capacity_per_second"
    assert (
        result["best"]
        == max(result["cases"], key=lambda c: values(c)["capacity_per_second"])["name"]
    )
    assert "response_p99_ms" not in result["cases"][0]["figures"]


@pytest.mark.parametrize(("command", "advised"), [("run", True), ("capacity", False)])
def test_compare_advises_more_repeats_only_where_they_give_an_interval(folder, command, advised):
    alone = ("--instances", 1) if command == "capacity" else ()
    infermeter(command, "python:engines:quick", *alone, *ONCE, "-r", 10, "--export-json", "a.json")
    result = measure("compare", "a.json", "a.json")
    assert result["comparisons"][0]["verdict"] == "inconclusive"
    assert ("noise" in [warning["code"] for warning in result["cases"][1]["warnings"]]) == advised


def test_threads_share_a_session_and_take_less_memory(tmp_path):
    model = models.dense(tmp_path / "dense.onnx", width=1536, rows=1)
    ways = ("--instances", 3, "--instances-as", "threads,processes", "-r", 6, "--threads", 1)
    threads, processes = measure("capacity", model, *ways, "-w", 0, "--repeats", 1)["cases"]
    assert threads["params"]["instances_as"] == "threads"
    assert values(processes)["peak"] > values(threads)["peak"] + 2 * 9


def test_every_sensible_setting_is_surveyed_without_lists(tmp_path):
    model = models.unary(tmp_path / "relu.onnx", shape=("batch", 16))
    (case,) = measure("capacity", model, "-w", 0, "-r", 64, "--repeats", 1)["cases"]
    tried = {(s["instances"], s["threads"], s["batch_size"]) for s in case["settings"]}
    cores = max(instances for instances, _, _ in tried)
    assert tried >= {(cores, 1, 1), (cores, 1, 2), (1, cores, 1)}
    assert cores <= len(os.sched_getaffinity(0))


def test_a_limit_below_one_call_gives_the_best_that_is_possible(folder):
    flags = ("--instances", 1, "--limit", "p99=5ms", "-r", 5)
    result = measure("capacity", "python:engines:quick", *flags, *ONCE, code=3)
    (case,) = result["cases"]
    assert "the limit of 5.00 ms is below one call's latency" in case["error"]
    assert case["best_possible_ms"] >= 20
    assert (case["figures"], result["best"]) == ({}, None)


def test_overload_ends_long_before_its_requests_could_be_served(folder):
    load = ("--instances", 1, "--rate", 1000, "-r", 100000)
    (case,) = measure("capacity", "python:engines:slow", *load, *ONCE, code=1)["cases"]
    assert "cannot keep up" in case["error"]
    assert values(case)["served_per_second"] <= 5
    assert case["machines"]["count"] >= 200
    assert len(calls(folder, 1000)) < 100


@pytest.mark.parametrize("victim", ["instance", "supervisor"])
def test_a_death_leaves_nothing_running(folder, victim):
    load = ("--instances", 2, "--rate", 1, "-r", 1000, "--export-json", "-")
    with started("capacity", "python:engines:slow", *load, *ONCE) as (process, workers):
        crew = wait_until(lambda: len(found := workers()) == 2 and found)
        os.kill(crew[1] if victim == "instance" else process.pid, signal.SIGKILL)
        printed, _ = process.communicate(timeout=60)
    wait_until(lambda: all(state(pid) in ("gone", "Z") for pid in crew))
    if victim == "instance":
        (case,) = json.loads(printed)["cases"]
        assert (process.returncode, case["status"], case["figures"]) == (1, "crashed", {})


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--rate 0", "--rate"),
        ("--rate fast", "--rate"),
        ("--instances 0", "--instances"),
        ("--arrivals bursty --rate 5", "poisson, even or a file"),
        ("--arrivals engines.py", "line 2 does not start with a time"),
        ("--arrivals even", "add --rate or --limit"),
        ("--interval 5ms", "--arrivals even"),
        ("--instances-as threads", "use processes"),
        ("--batch-size 4", "no free batch dimension"),
        ("--batch-size 5000", "over 4096"),
        ("--fail-if-slower 5%", "capacity_per_second"),
    ],
)
def test_bad_options_are_refused(folder, flags, words):
    assert words in refusal("capacity", "python:engines:quick", *flags.split())


def test_a_paced_run_reports_a_backlog_that_grows_across_its_slices(folder):
    flags = ("python:engines:quick", "-r", 21, *ONCE)
    figures = values(measure(*flags, "--interval", "5ms")["cases"][0])
    assert figures["lateness_p50_ms"] >= 10 * (20 - 5)
    assert figures["lateness_p99_ms"] >= 19 * (20 - 5)
    assert "lateness_p50_ms" not in measure(*flags)["cases"][0]["figures"]


def test_the_times_of_a_search_decide_no_gate(folder):
    flags = ("--instances", "2,1", *PLAIN, "-r", 10, "--repeats", 3, "--export-json", "o.json")
    infermeter("capacity", "python:engines:quick", *flags, "--fail-if-worse", "p50=90%", code=4)
    infermeter("report", "o.json", "--limit", "p50=1s", code=4)
    infermeter("report", "o.json", "--export-github-benchmark", "tracked.json")
    case = json.loads((folder / "o.json").read_text())["cases"][0]
    tracked = {e["name"]: e["value"] for e in json.loads((folder / "tracked.json").read_text())}
    inverse = 1e3 / case["figures"]["capacity_per_second"]["value"]
    assert tracked[f"{case['name']} 1/capacity_per_second"] == pytest.approx(inverse)


def test_a_few_calls_do_not_bound_the_tail_of_lateness(folder):
    flags = ("-r", 3, "--interval", "50ms", "--limit", "lateness_p99_ms=10s", *PLAIN)
    infermeter("run", "python:engines:quicker", *flags, code=4)


def test_a_given_shape_keeps_its_batch(folder):
    model = models.unary(folder / "relu.onnx", shape=("batch", 16))
    flags = ("--shape", "x:6x16", "--instances", 1, "--threads", 1, "-r", 3, "--repeats", 1)
    (case,) = measure("capacity", model, *flags)["cases"]
    assert case["inputs"][0]["shape"] == [6, 16]


def test_a_long_pause_among_the_arrivals_is_not_waited_out(folder):
    (folder / "gap.txt").write_text("0\n0.1\n0.2\n36000\n")
    flags = ("--instances", 1, *PLAIN, "--repeats", 1, "--arrivals", "gap.txt", "--time", "1s")
    (case,) = measure("capacity", "python:engines:medium", *flags, code=None)["cases"]
    assert case["params"]["rate"] < 1e-3
