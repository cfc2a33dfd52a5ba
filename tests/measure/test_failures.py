"""Bad input is refused before timing; a worker's trouble stays its own; no process is left."""

import json
import os
import resource
import signal
import subprocess
import sys

import models
import onnx
import pytest
from processes import started, state, wait_until
from support import BRIEF, PROGRAM, infermeter, measure, refusal

LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:" + b"0" * 64 + b"\nsize 9\n"


@pytest.fixture
def relu(tmp_path):
    return models.unary(tmp_path / "relu.onnx")


@pytest.fixture
def endless(tmp_path):
    """Were anything timed, this would never end."""
    return models.endless(tmp_path / "endless.onnx")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "empty"),
        (
            b"<!DOCTYPE html><title>Not found</title>",
            "is text, in HTML or XML; give a model as ONNX",
        ),
        (LFS_POINTER, "git lfs pull"),
        (slice(5000), "cut short"),
    ],
)
def test_a_bad_model_file_gets_one_line(tmp_path, endless, content, cause):
    bad = tmp_path / "bad.onnx"
    if isinstance(content, slice):
        content = models.dense(bad).read_bytes()[content]
    if content is not None:
        bad.write_bytes(content)
    message = refusal(endless, bad)
    assert "bad.onnx" in message
    assert cause in message


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (("--thread", "2"), "did you mean --threads?"),
        (("—threads", "2"), "two hyphens: --threads"),
        (("--time", "5"), "needs a unit; write 5s"),
        (("--cpus", "999"), "core 999"),
        (("--ort-lib", "absent.so"), "absent.so"),
        (("--dim", "absent=3"), "absent"),
        (("-n", "a", "-n", "b"), "more of --name than models"),
        (("--export-json", "absent/out.json"), "folder does not exist"),
        (("--export-csv", "."), "is a folder"),
        (("--export-json", "endless.onnx"), "would overwrite the input"),
        (("--export-json", "-", "--export-csv", "-"), "two reports"),
    ],
)
def test_a_bad_flag_gets_one_line(endless, flags, cause):
    assert cause in refusal(endless, *flags, cwd=endless.parent)
    assert os.listdir(endless.parent) == ["endless.onnx"]


def test_a_misspelt_command_is_not_taken_for_a_model():
    assert "`infermeter doctor`" in refusal("docter")


def test_each_trouble_is_a_status_and_the_others_finish(tmp_path, relu, endless):
    unknown = onnx.load(relu)
    unknown.graph.node[0].op_type = "Imaginary"
    onnx.save(unknown, tmp_path / "unknown.onnx")
    targets = endless, tmp_path / "unknown.onnx", models.hungry(tmp_path / "hungry.onnx", 400)
    limits = "--timeout", "5s", "--max-memory", "200MB"
    result = measure(*targets, relu, relu, *BRIEF, *limits, code=1)
    assert [c["status"] for c in result["cases"]] == ["timeout", "failed", "failed", "ok", "ok"]
    for case, remedy in zip(result["cases"], ("--timeout", "Imaginary", "--max-memory")):
        assert remedy in case["error"]
        assert case["warm_latency_ms"] is None
    assert [(c["case"], c["reference"]) for c in result["comparisons"]] == [
        ("relu.onnx #2", "relu.onnx")
    ]


def test_the_runtimes_message_cites_no_path_of_its_builders(tmp_path, relu):
    broken = onnx.load(relu)
    del broken.opset_import[:]
    onnx.save(broken, tmp_path / "broken.onnx")
    (case,) = measure(tmp_path / "broken.onnx", *BRIEF, code=1)["cases"]
    assert "model.cc:" in case["error"]
    assert "/model.cc" not in case["error"]


def test_a_device_that_is_not_there_gives_no_figure(relu):
    (case,) = measure(relu, *BRIEF, "--device", "cuda", code=1)["cases"]
    assert (case["status"], case["warm_latency_ms"]) == ("failed", None)


def one_stopped_one_not(workers):
    pids = workers()
    return pids if sorted(state(pid) == "T" for pid in pids) == [False, True] else None


def test_no_worker_outlives_a_killed_supervisor(relu, endless):
    core = max(os.sched_getaffinity(0))
    with started(relu, endless, "--cpus", core) as (process, workers):
        pids = wait_until(lambda: one_stopped_one_not(workers))
        assert os.sched_getaffinity(pids[0]) == {core}
        process.kill()
        assert wait_until(lambda: all(state(pid) in ("gone", "Z") for pid in pids))


def wait_for_second_repeat(workers):
    seen = set()
    wait_until(lambda: seen.update(workers()) or len(seen) > 2)


@pytest.mark.parametrize("cause", [signal.SIGSEGV, signal.SIGKILL])
def test_a_crash_keeps_its_samples_and_spares_the_other(tmp_path, relu, cause):
    out = tmp_path / "out.json"
    with started(relu, relu, "--repeats", 4, "--export-json", out) as (process, workers):
        wait_for_second_repeat(workers)
        os.kill(wait_until(lambda: one_stopped_one_not(workers))[0], cause)
        assert "crashed" in process.communicate()[0]
    crashed, spared = sorted(json.loads(out.read_text())["cases"], key=lambda c: c["status"])
    assert (process.returncode, crashed["status"], spared["status"]) == (1, "crashed", "ok")
    assert crashed["samples_ns"][0]
    assert len(spared["samples_ns"]) == 4


def test_ctrl_c_saves_what_was_measured(tmp_path):
    out = tmp_path / "out.json"
    model = models.dense(tmp_path / "dense.onnx")
    flags = "--repeats", 1000, "--batch-size", "1,2", "--export-json", out
    with started(model, model, *flags) as (process, workers):
        wait_for_second_repeat(workers)
        process.send_signal(signal.SIGINT)
        assert "Interrupted" in process.communicate()[0]
    result = json.loads(out.read_text())
    assert (process.returncode, result["interrupted"]) == (130, True)
    assert [case["status"] for case in result["cases"]] == ["ok", "ok", "skipped", "skipped"]
    assert len(result["comparisons"]) == 1


def test_a_full_disk_does_not_lose_the_result(tmp_path, relu):
    env = {**os.environ, "TMPDIR": str(tmp_path)}
    done = infermeter(relu, *BRIEF, "--export-json", "/dev/full", code=2, env=env)
    (rescued,) = tmp_path.glob("infermeter-*.json")
    assert "disk is full" in done.stderr
    assert str(rescued) in done.stderr
    assert json.loads(rescued.read_text())["cases"][0]["status"] == "ok"


@pytest.mark.parametrize("cause", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_that_arrives_several_times_loses_nothing(tmp_path, relu, cause):
    out = tmp_path / "out.json"
    with started(relu, relu, "--repeats", 1000, "--export-json", out) as (process, workers):
        wait_for_second_repeat(workers)
        for _ in range(20):
            process.send_signal(cause)
            os.sched_yield()
        process.communicate()
    assert process.returncode == 130
    assert json.loads(out.read_text())["cases"][0]["samples_ns"][0]


def test_a_later_signal_ends_a_program_that_cannot_finish(tmp_path, relu):
    os.mkfifo(tmp_path / "unread")
    flags = "--repeats", 1000, "--export-json", tmp_path / "unread"
    with started(relu, *flags) as (process, workers):
        wait_until(workers)
        wait_until(lambda: process.terminate() or process.poll())
    assert process.returncode == -signal.SIGTERM


@pytest.mark.parametrize("how", ["renamed", "rewritten", "data"])
def test_a_model_that_changes_during_the_run_fails(tmp_path, relu, how):
    live, data, out = tmp_path / "live.onnx", tmp_path / "live.data", tmp_path / "out.json"
    model = onnx.load(models.dense(live))
    onnx.save(model, live, save_as_external_data=True, location=data.name)
    # The first target's load changes the second, which is loaded next.
    (tmp_path / "swap.py").write_text(f"""
import os, shutil
def make():
    if {how!r} == "renamed":
        os.rename(shutil.copy({str(relu)!r}, "new"), "live.onnx")
    else:
        with open({str(data if how == "data" else live)!r}, "r+b") as file:
            file.write(b"\\x08\\x07")
    return lambda *inputs: 0
""")
    flags = "--python", sys.executable, *BRIEF, "--export-json", out
    infermeter("python:swap.py:make", live, *flags, code=1, cwd=tmp_path)
    assert "live.onnx changed during the run" in json.loads(out.read_text())["cases"][1]["error"]


@pytest.mark.parametrize(
    ("name", "redirection"),
    [("/dev/stdout", ""), ("/dev/stderr", "2>&1"), ("/dev/fd/7", "7>&1"), ("/proc/self/fd/1", "")],
)
def test_an_export_to_a_stream_by_name_keeps_what_is_around_it(tmp_path, relu, name, redirection):
    script = f'(echo before; "$@" {redirection}; echo after) > log'
    command = [PROGRAM, relu, *BRIEF, "--export-csv", name]
    subprocess.run(["sh", "-c", script, "sh", *command], cwd=tmp_path, check=True)
    lines = (tmp_path / "log").read_text().splitlines()
    assert (lines[0], lines[-1]) == ("before", "after")
    assert "p50_ms" in lines[-3] and "relu.onnx" in lines[-2]


@pytest.mark.parametrize("flags", [("1,10",), ("1",), ("1,10", "--frontend", "kaldi")])
def test_a_length_of_audio_is_refused_where_no_audio_is_used(endless, flags):
    assert "--audio-seconds needs audio" in refusal(endless, "--audio-seconds", *flags)


@pytest.mark.parametrize("limit", range(8, 22))
def test_a_shortage_of_descriptors_is_named(relu, limit):
    def restrict():
        resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit))

    result = measure(relu, relu, *BRIEF, code=None, preexec_fn=restrict)
    assert all(case["status"] == "ok" or "ulimit -n" in case["error"] for case in result["cases"])


def test_a_value_that_is_replaced_is_mentioned(tmp_path, relu):
    done = infermeter(
        *(relu, *BRIEF, "--export-csv", "a.csv", "--export-csv", "b.csv"),
        *("--seed", 1, "--seed", 1, "--tag", "a=1", "--tag", "b=2", "--tag", "a=3"),
        cwd=tmp_path,
    )
    assert [line.split()[1] for line in done.stderr.splitlines()] == ["--export-csv", "--tag"]
    assert (tmp_path / "b.csv").exists()


def test_an_option_of_a_runtime_that_is_not_used_labels_nothing(tmp_path):
    (tmp_path / "user.py").write_text("def make():\n    return lambda: 1\n")
    target = (f"python:{tmp_path / 'user.py'}:make", "--python", sys.executable, *BRIEF)
    assert "runs none of these models" in refusal(*target, "--graph-opt", "none,all")
    (case,) = measure(*target, "--set", "a=1")["cases"]
    assert "unknown_setting" in [warning["code"] for warning in case["warnings"]]
    assert "crayon:cuda" in refusal("tokenizers", "native:gpt2", "--device", "cuda")
