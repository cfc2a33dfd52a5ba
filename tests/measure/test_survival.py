"""Whatever happens around a run: a clear message, no lost result, and nothing left behind."""

import contextlib
import json
import os
import random
import re
import resource
import signal
import subprocess
import time
from pathlib import Path

import models
import pytest
import saved
import stages
from grading import HONEST, environment, write
from grading import case as case_named
from processes import started, state, wait_until
from support import BRIEF, PROGRAM, infermeter, measure

pytestmark = pytest.mark.slow

MEASURING = ["run", "profile", "pipeline", "tokenizers", "kernel"]
WORDS = "def make():\n    return lambda text: list(map(len, text.split()))\n"
CHAIN = [
    {"name": "a", "model": "dense.onnx"},
    {"name": "b", "model": "dense.onnx", "inputs": {"x": "a.y"}},
]


def processes_that_mention(folder):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            words = (process / "environ").read_bytes() + (process / "cmdline").read_bytes()
            found += [int(process.name)] * (bytes(folder) in words)
    return found


@pytest.fixture
def env(tmp_path):
    """Its TMPDIR marks the run's processes. Afterwards none may live, and the folder is empty."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    yield environment(TMPDIR=folder)
    try:
        wait_until(lambda: not processes_that_mention(folder))
    finally:
        for pid in processes_that_mention(folder):
            os.kill(pid, signal.SIGKILL)
    assert list(folder.iterdir()) == []
    assert list(tmp_path.rglob(".infermeter-*")) == []


@pytest.fixture
def commands(tmp_path):
    model = stages.dense(tmp_path / "dense.onnx")
    result = saved.save(tmp_path / "saved.json", saved.case())
    words = f"python:{write(tmp_path, 'words.py', WORDS)}:make"
    text = write(tmp_path, "text.txt", "Some words to count.\n")
    return {
        "run": (model, model),
        "profile": (model, "--profile"),
        "pipeline": ("pipeline", stages.manifest(tmp_path, CHAIN)),
        "tokenizers": ("tokenizers", words, "--text", text),
        "kernel": ("kernel", HONEST / "add.c", "--size", 1000),
        "report": ("report", result),
        "compare": ("compare", result, result),
        "inspect": ("inspect", model),
        "doctor": ("doctor", "--python", "/bin/false"),
    }


def statuses(path):
    return {case["status"] for case in json.loads(path.read_text())["cases"]}


def take_rescued(message):
    path = Path(re.search(r"the result was saved as (.*)\)", message)[1])
    try:
        return statuses(path)
    finally:
        path.unlink()


def finish(*args, stdout, **options):
    """The exit code and standard error."""
    with started(*args, stdout=stdout, stderr=subprocess.PIPE, **options) as (process, _):
        message = process.communicate(timeout=600)[1]
    return process.returncode, message


def is_worker(pid):
    """Not a compiler, nor a child that has yet to become something."""
    with contextlib.suppress(OSError):
        words = Path(f"/proc/{pid}/cmdline").read_bytes()
        return b"infermeter-worker" in words or b"host.py" in words
    return False


@pytest.mark.parametrize("seed", range(int(os.environ.get("SURVIVAL_SEEDS", 2))))
@pytest.mark.parametrize("command", MEASURING)
def test_workers_killed_at_random_cost_only_their_cases(tmp_path, env, commands, command, seed):
    chance = random.Random(f"{command}{seed}")
    out = tmp_path / "out.json"
    args = *commands[command], "-w", 1, "-r", 8, "--repeats", 4, "--export-json", out
    spared, seen, killed = chance.randrange(4), set(), 0
    with started(*args, env=env, stderr=subprocess.PIPE) as (process, children):
        while process.poll() is None and killed < 2:
            workers = [pid for pid in children() if is_worker(pid)]
            seen.update(workers)
            if workers and len(seen) > spared:
                time.sleep(chance.expovariate(100))
                with contextlib.suppress(ProcessLookupError):
                    os.kill(chance.choice(workers), signal.SIGKILL)
                    killed += 1
                spared = len(seen) + chance.randrange(8)
            time.sleep(0.001)
        report, message = process.communicate(timeout=600)
    assert seen
    cases = json.loads(out.read_text())["cases"]
    lost = [case for case in cases if case["status"] not in ("ok", "skipped")]
    assert (process.returncode, message) == (1 if lost else 0, "")
    for case in lost:
        assert case["status"] in ("crashed", "failed")
        assert "was killed" in case["error"]
        assert "was killed" in report
    assert all(case["warm_latency_ms"] for case in cases if case["status"] == "ok")
    infermeter("report", out)


def test_a_killed_interpreter_is_not_taken_for_a_missing_one(tmp_path, commands):
    (tmp_path / "bin").mkdir()
    write(tmp_path, "bin/python", "#!/bin/sh\nkill -9 $$\n").chmod(0o755)
    result = measure(*commands["tokenizers"], code=1, env=environment(VIRTUAL_ENV=tmp_path))
    assert [case["status"] for case in result["cases"]] == ["crashed"]


@pytest.mark.parametrize("cause", [signal.SIGKILL, signal.SIGTERM])
def test_a_killed_supervisor_leaves_no_folder_and_no_grandchild(tmp_path, env, cause):
    mark = tmp_path / "forked"
    code = f'ADD {{ if (!fork()) fclose(fopen("{mark}", "w")); for (;;) pause(); }}'
    with started("kernel", write(tmp_path, "k.c", code), "--size", 9, env=env) as (process, _):
        wait_until(mark.exists)
        assert os.listdir(env["TMPDIR"])
        process.send_signal(cause)
        assert process.wait() == (130 if cause == signal.SIGTERM else -cause)


def test_a_worker_leaves_no_file_of_llvms_openmp(tmp_path, env):
    code = f"""import ctypes, glob, os, sys
ctypes.CDLL(sys.prefix + "/lib/libomp.so").omp_get_max_threads()
(own,) = glob.glob(f"/dev/shm/*_{{os.getpid()}}_*")
os.symlink(own, "{tmp_path}/own" + str(os.getpid()))
def make():
    return abs
"""
    infermeter(f"python:{write(tmp_path, 'f.py', code)}:make", "--shape", "0:1", *BRIEF, env=env)
    assert {link.exists() for link in tmp_path.glob("own*")} == {False}


def test_a_supervisor_killed_while_profiling_leaves_no_folder(tmp_path, env):
    model = models.convolutions(tmp_path / "m.onnx", layers=4)
    with started(model, *BRIEF, "--profile", env=env) as (process, _):
        wait_until(lambda: list(Path(env["TMPDIR"]).glob("*/*")) or state(process.pid) == "Z")
        process.kill()
        assert process.wait() == -signal.SIGKILL


@pytest.mark.parametrize("kind", ["json", "csv", "markdown", "html"])
def test_an_export_that_is_cut_short_leaves_the_former_file(tmp_path, env, commands, kind):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    out = write(tmp_path, "out", "former")
    args = *commands["run"], *BRIEF, f"--export-{kind}", out
    done = infermeter(*args, code=2, env=env, preexec_fn=limit)
    assert "p50" in done.stdout
    assert re.fullmatch(
        r"infermeter: cannot write .*out: .*`ulimit -f` \(nor could.*\n", done.stderr
    )
    assert out.read_text() == "former"


def test_an_export_keeps_the_former_files_permissions(tmp_path, commands):
    out = write(tmp_path, "out.json", "former")
    out.chmod(0o600)
    infermeter(*commands["report"], "--export-json", out)
    assert (statuses(out), out.stat().st_mode & 0o777) == ({"ok"}, 0o600)


def test_one_full_disk_spares_the_other_exports_and_the_samples(tmp_path, commands):
    exports = "--export-csv", "/dev/full", "--export-html", tmp_path / "page.html"
    env = environment(TMPDIR=tmp_path / "absent")
    done = infermeter(*commands["run"], *BRIEF, *exports, code=2, env=env)
    assert take_rescued(done.stderr) == {"ok"}
    assert "</html>" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_on_a_full_disk_is_an_error(env, option):
    with open("/dev/full", "w") as full:
        code, message = finish(option, stdout=full, env=env)
    assert (code, "the disk is full" in message) == (2, True)


@pytest.mark.parametrize("command", ["run", "report", "compare", "inspect"])
def test_standard_output_on_a_full_disk_is_an_error(env, commands, command):
    with open("/dev/full", "w") as full:
        args = *commands[command], *BRIEF * (command in MEASURING)
        code, message = finish(*args, stdout=full, env=env)
    assert code == 2
    assert "cannot write standard output: the disk is full" in message
    assert command not in MEASURING or take_rescued(message) == {"ok"}


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize("command", [*MEASURING, "report", "compare"])
def test_a_closed_pipe_spares_the_exports(tmp_path, env, commands, closed_pipe, command):
    out = tmp_path / "out.json"
    args = *commands[command], *BRIEF * (command in MEASURING), "--export-json", out
    assert finish(*args, stdout=closed_pipe, env=env) == (0, "")
    assert statuses(out) == {"ok"}


@pytest.mark.parametrize("command", ["run", "report", "inspect", "doctor"])
def test_a_closed_pipe_that_was_to_get_the_result_is_an_error(env, commands, closed_pipe, command):
    more = {"run": (*BRIEF, "--export-json", "-"), "report": ("--export-json", "-")}
    code, message = finish(*commands[command], *more.get(command, ()), stdout=closed_pipe, env=env)
    assert code == 2
    assert "its reader has closed the pipe" in message.splitlines()[-1]
    assert command != "run" or take_rescued(message) == {"ok"}


@pytest.mark.parametrize("command", ["run", "kernel"])
def test_a_run_needs_no_standard_stream(tmp_path, env, commands, command):
    out = tmp_path / "out.json"
    args = *commands[command], *BRIEF, "--export-json", out
    infermeter(*args, env=env, preexec_fn=lambda: os.closerange(0, 3))
    assert statuses(out) == {"ok"}


def test_a_slow_reader_of_a_non_blocking_pipe_gets_everything(tmp_path):
    result = saved.save(tmp_path / "saved.json", saved.case(calls=5000))
    args = "report", result, "--export-json", "-"
    options = {"stderr": subprocess.DEVNULL, "preexec_fn": lambda: os.set_blocking(1, False)}
    with started(*args, **options) as (process, _):
        wait_until(lambda: state(process.pid) in "SZ")
        assert len(json.load(process.stdout)["cases"][0]["samples_ns"][0]) == 5000


@pytest.fixture(scope="module")
def german(decimal_comma):
    return environment(**decimal_comma)


def test_a_decimal_comma_changes_no_report(german, commands):
    for kind in ("json", "csv", "markdown", "html"):
        args = *commands["compare"], "--threshold", "2.5%", f"--export-{kind}", "-"
        assert infermeter(*args, env=german).stdout == infermeter(*args).stdout


def test_a_decimal_comma_in_a_python_worker_changes_no_number(tmp_path, german):
    code = """import locale
locale.setlocale(locale.LC_ALL, "")
assert locale.localeconv()["decimal_point"] == ","
def make():
    return lambda x: x * 0 + 1.25
"""
    targets = (
        models.scaled(tmp_path / "m.onnx", 2.5),
        f"python:{write(tmp_path, 'f.py', code)}:make",
    )
    result = measure(*targets, "--input", "x=0.5", "--atol", "0.001", *BRIEF, env=german)
    assert result["comparisons"][0]["outputs"]["max_abs"] == 0
    assert all(case["load_ms"] > 0 for case in result["cases"])


def test_a_decimal_comma_in_a_native_worker_changes_no_number(tmp_path, german):
    code = """#include <locale.h>
__attribute__((constructor)) static void adopt(void)
{
    if (!setlocale(LC_ALL, "") || *localeconv()->decimal_point != ',') abort();
}
ADD { sum(x, y, out, n); }
"""
    result = measure("kernel", write(tmp_path, "k.c", code), "--size", 1000, *BRIEF, env=german)
    assert {case["status"] for case in result["cases"]} == {"ok"}


def confined(folder, env, *args):
    """Runs with a home and working folder that cannot be written, even by root."""
    home = folder / "home"
    home.mkdir(0o555, exist_ok=True)
    humble = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
    env = {k: v for k, v in env.items() if not k.startswith(("XDG_", "HF_"))} | {"HOME": str(home)}
    command = [*humble, PROGRAM, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, cwd=home, env=env)


@pytest.mark.parametrize("command", MEASURING)
def test_a_run_needs_no_writable_home(tmp_path, env, commands, command):
    charts = ("--out", tmp_path / "charts") * (command == "tokenizers")
    done = confined(tmp_path, env, *commands[command], *BRIEF, *charts)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    "args",
    [
        ("../dense.onnx", "--export-json", "out.json"),
        ("../dense.onnx", "--save-inputs", "inputs"),
        ("tokenizers", "python:../words.py:make", "--out", "charts"),
        ("kernel", "--solution-path", HONEST / "add.c"),
    ],
)
@pytest.mark.usefixtures("commands")
def test_an_unwritable_destination_is_refused_before_timing(tmp_path, env, args):
    done = confined(tmp_path, env, *args)
    assert (done.returncode, done.stdout) == (2, "")
    assert re.fullmatch(r".*[Pp]ermission denied; choose another place\n", done.stderr)


def test_an_unwritable_temporary_folder_names_the_remedy(tmp_path, commands):
    env = environment(TMPDIR=tmp_path / "home")
    for command, code in ("profile", 0), ("kernel", 1):
        done = confined(tmp_path, env, *commands[command], *BRIEF)
        assert done.returncode == code
        assert "set TMPDIR to a writable folder" in " ".join(done.stdout.split())


def test_threads_that_spin_on_the_next_stages_core_get_a_warning(tmp_path):
    """On one core, with calls that outlast the scheduler's slices, they cost several times over."""
    models.dense(tmp_path / "dense.onnx", 1024, 512)
    flags = "--threads", 8, "--cpus", max(os.sched_getaffinity(0)), *BRIEF
    result = measure("pipeline", stages.manifest(tmp_path, CHAIN), *flags)
    warnings = {w["code"]: w["message"] for w in case_named(result, "end to end")["warnings"]}
    assert "--set session.intra_op.allow_spinning=0" in warnings["spinning_threads"]
