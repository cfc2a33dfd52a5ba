"""libinfermeter as its users meet it: programs built from the installed files alone."""

import json
import math
import os
import re
import select
import shlex
import subprocess
import time

import numpy as np
import pytest
import sounds
import tokenizing
from support import ROOT, infermeter

BUILD_TOOLS = ROOT / ".deps" / "build" / "bin"
EXAMPLES = ROOT / "examples" / "library"
STRICT = ["-O2", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
BRIEF = ["warmup=1", "iterations=5", "repeats=2"]
TEXT = "Naïve tokenizers don't agree on 東京, 3.14 or 🙂."
# The values of the enumerations are part of the ABI.
OK, FAILED, CRASHED, TIMEOUT = range(4)
NONE, INCONCLUSIVE, SAME, FASTER, SLOWER = range(5)


def run(*command, code=0, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, timeout=300, **options)
    assert done.returncode == code, done.stdout.decode() + done.stderr.decode()
    return (done.stderr if code else done.stdout).decode()


def pkg_config(prefix, *args):
    env = os.environ | {"PKG_CONFIG_PATH": str(prefix / "lib/pkgconfig")}
    return shlex.split(run(BUILD_TOOLS / "pkg-config", *args, "infermeter", env=env))


def compile_against(prefix, compiler, source, program):
    rpath = "-Wl,-rpath," + pkg_config(prefix, "--variable=libdir")[0]
    flags = pkg_config(prefix, "--cflags", "--libs")
    run(*compiler, *STRICT, source, *flags, rpath, "-o", program)


@pytest.fixture(scope="module")
def by_pkg_config(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("pkg-config")
    for source in EXAMPLES.glob("*.c"):
        compile_against(installed, ["cc", "-std=c99"], source, folder / source.stem)
    return folder


@pytest.fixture(scope="module")
def by_cmake(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("cmake")
    run(BUILD_TOOLS / "cmake", "-S", EXAMPLES, "-B", folder, f"-DCMAKE_PREFIX_PATH={installed}")
    run(BUILD_TOOLS / "cmake", "--build", folder)
    return folder


@pytest.fixture(params=["by_pkg_config", "by_cmake"])
def examples(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="module")
def caller_folder(installed, tmp_path_factory):
    folder = tmp_path_factory.mktemp("caller")
    source = ROOT / "tests/api/caller.cpp"
    compile_against(installed, ["c++", "-std=c++11", "-pthread"], source, folder / "caller")
    return folder


@pytest.fixture
def caller(caller_folder, tmp_path, decimal_comma):
    """Runs tests/api/caller.cpp under a decimal comma, and gives what it saw."""

    def call(*args, **variables):
        env = os.environ | decimal_comma | variables
        command = [caller_folder / "caller", *args]
        done = subprocess.run(
            command, capture_output=True, text=True, timeout=300, env=env, cwd=tmp_path
        )
        assert (done.returncode, done.stderr) == (0, "")
        lines = [line.split("\t") for line in done.stdout.splitlines()]
        seen = {k: float(v) if re.fullmatch(r"-?\d+\.\d+|nan", v) else v for k, v in lines}
        assert len(seen) == len(lines), "buffered output was written twice"
        assert seen.pop("point") == ","
        assert f"infermeter {seen.pop('version')}\n" == infermeter("--version").stdout
        return seen

    return call


@pytest.fixture(scope="module")
def bert():
    return tokenizing.locate("bert-base-uncased")


def test_it_exports_the_header_and_nothing_else(installed):
    header = (installed / "include/infermeter/infermeter.h").read_text()
    declared = set(re.findall(r"(infermeter_\w+)\(", header)) - {"infermeter_function"}
    symbols = run("nm", "-D", "--defined-only", installed / "lib/libinfermeter.so").splitlines()
    assert {line.split()[-1] for line in symbols} == declared
    manual = (ROOT / "docs/library.md").read_text()
    assert [name for name in declared if name not in manual] == []


def test_it_links_only_what_it_uses_and_can_be_moved(installed):
    dynamic = run("readelf", "-d", installed / "lib/libinfermeter.so")
    needed = set(re.findall(r"Shared library: \[lib([\w-]+)", dynamic))
    assert needed - {"c", "m", "dl", "pthread"} == {
        *("jansson", "crypto", "curl", "pcre2-8", "utf8proc")
    }
    assert "[libinfermeter.so.0]" in dynamic
    assert "path: [$ORIGIN/infermeter]" in dynamic
    for path in [installed / "lib/pkgconfig/infermeter.pc", *installed.glob("lib/cmake/*/*")]:
        assert str(installed) not in path.read_text()
        assert str(ROOT) not in path.read_text()


def test_the_comparing_example(examples):
    text = run(examples / "compare", "warmup", "1", "iterations", "3", "repeats", "2")
    assert text.count("6 calls in 2 processes") == 2
    assert re.search(r"^rows .*columns", text, re.M)


def test_the_tokenizing_example(examples):
    ids = run(examples / "tokenize", "cl100k_base", TEXT).split()
    assert list(map(int, ids)) == tokenizing.load_reference("cl100k_base")(TEXT)


def test_the_log_mel_example(examples):
    from transformers.audio_utils import mel_filter_bank, spectrogram, window_function

    audio = sounds.noise()
    filters = mel_filter_bank(201, 128, 0, 8000, sounds.RATE, "slaney", "slaney")
    logs = spectrogram(
        audio, window_function(400), 400, 160, power=2, mel_filters=filters, log_mel="log10"
    )[:, :-1]
    expected = (np.maximum(logs, logs.max() - 8) + 4) / 4
    text = run(examples / "logmel", "whisper", "n_mels", "128", input=audio.tobytes())
    np.testing.assert_allclose(np.loadtxt(text.splitlines()), expected, atol=1e-3)


@pytest.mark.parametrize("special", [True, False])
def test_a_tokenizers_settings(by_pkg_config, bert, special):
    from tokenizers import Tokenizer

    reference = Tokenizer.from_file(bert)
    reference.enable_truncation(6)
    settings = ["add-special-tokens", str(special).lower(), "max-length", "6"]
    ids = run(by_pkg_config / "tokenize", bert, TEXT, *settings).split()
    assert list(map(int, ids)) == reference.encode(TEXT, add_special_tokens=special).ids


def test_a_known_ratio_is_found_and_can_be_reported(caller, tmp_path):
    settings = ["warmup=2", "iterations=21", "repeats=4", "threshold=2.5%"]
    seen = caller("compare", "long", "short", *settings)
    assert (seen["long.status"], seen["long.message"], seen["long.verdict"]) == (OK, "", NONE)
    assert seen["long.median"] == pytest.approx(400e3, rel=0.1)
    assert seen["short.median"] == pytest.approx(100e3, rel=0.1)
    assert seen["short.ratio"] == pytest.approx(0.25, rel=0.1)
    assert seen["short.verdict"] == FASTER

    result = json.loads(seen["json"])
    assert result["groups"][0]["threshold"] == 0.025
    assert [len(samples) for samples in result["cases"][1]["samples_ns"]] == [21] * 4
    mean_ns = np.mean(result["cases"][1]["samples_ns"])
    assert result["cases"][1]["examples_per_second"] == pytest.approx(1e9 / mean_ns)
    for key in ("ratio", "low", "high"):
        assert seen[f"short.{key}"] == pytest.approx(result["comparisons"][0][key], abs=1e-6)
    (tmp_path / "result.json").write_text(seen["json"])
    assert infermeter("report", tmp_path / "result.json").stdout.replace("\n", " ") == seen["text"]
    # A setup in each of eight processes, and the exit handler in the caller alone.
    assert (tmp_path / "setups").read_text() == "s" * 8 + "x"


@pytest.mark.parametrize(
    ("setting", "verdict"),
    [("threshold=2%", SLOWER), ("threshold=900%", SAME), ("repeats=1", INCONCLUSIVE)],
)
def test_verdicts(caller, setting, verdict):
    seen = caller("compare", "short", "long", "warmup=2", "iterations=21", "repeats=4", setting)
    assert seen["long.verdict"] == verdict
    assert math.isnan(seen["long.low"]) == (verdict == INCONCLUSIVE)


def test_the_stopping_rule_chooses_the_repeats(caller):
    seen = caller("compare", "short", "long", "warmup=2", "time=0.2s")
    result = json.loads(seen["json"])
    assert result["groups"][0]["stopped_by"] in ("precision", "budget")
    assert result["comparisons"][0]["repeats"] >= 5


@pytest.mark.parametrize("sigchld", [[], ["sigchld=ignore"], ["sigchld=reap"]])
def test_bad_functions_harm_nobody(caller, tmp_path, sigchld):
    expected = {
        "fails": (FAILED, "a call returned 7"),
        "unready": (FAILED, "its setup returned 9"),
        "crashes": (CRASHED, "(signal 11); it printed: last words"),
        "exits": (CRASHED, "exit() was called"),
        "throws": (CRASHED, "std::runtime_error"),
        "beyond": (FAILED, "no function of this number"),
    }
    seen = caller("compare", "short", *list(expected)[:-1], "long", *BRIEF, *sigchld)
    for name, (status, words) in expected.items():
        assert (seen[f"{name}.status"], seen[f"{name}.verdict"]) == (status, NONE)
        assert words in seen[f"{name}.message"]
        assert math.isnan(seen[f"{name}.median"])
    assert seen["long.ratio"] > 0
    assert (seen["handler kept"], seen["children"]) == (1, 0)
    assert (tmp_path / "log").read_text() == "buffered;"
    assert (tmp_path / "setups").read_text() == "ssssx"


def test_limits(caller):
    seen = caller("compare", "hangs", "timeout=0.5s")
    assert seen["hangs.status"] == TIMEOUT
    assert "500 ms" in seen["hangs.message"]
    seen = caller("compare", "grows", "max-memory=100MB")
    assert seen["grows.status"] == FAILED
    assert "out of memory" in seen["grows.message"]


def test_workers_die_with_the_caller(caller_folder, tmp_path, decimal_comma):
    # Every fork holds the pipe, which therefore ends when the last of them does.
    ours, theirs = os.pipe()
    command = [caller_folder / "caller", "compare", "hangs"]
    env = os.environ | decimal_comma
    with subprocess.Popen(command, env=env, cwd=tmp_path, pass_fds=[theirs]) as process:
        os.close(theirs)
        setups = tmp_path / "setups"
        while process.poll() is None and not (setups.exists() and setups.read_text()):
            time.sleep(0.01)
        process.kill()
    assert setups.read_text() == "s"
    assert select.select([ours], [], [], 30)[0] == [ours]
    os.close(ours)


def test_nothing_is_compared_with_a_first_function_that_failed(caller):
    seen = caller("compare", "fails", "short", "long", *BRIEF)
    assert (seen["long.status"], seen["long.verdict"]) == (OK, NONE)
    assert math.isnan(seen["long.ratio"])


def test_a_run_that_cannot_be_made_is_an_error(caller):
    assert "supervising process was killed" in caller("compare", "orphans")["error"]
    assert "may not use core 60000" in caller("compare", "short", "cpus=60000")["error"]
    assert "set TMPDIR" in caller("compare", "short", TMPDIR="absent")["error"]


def test_a_bad_setting_is_refused_and_changes_nothing(caller):
    refusals = {
        "threshold=2,5%": "a percentage such as 2%",
        "repeats=0": "--repeats",
        "treshold=5%": "use one of warmup, iterations",
        "show-output=1": 'there is no setting "show-output"',
    }
    seen = caller("compare", "short", *BRIEF, "threshold=3%", *refusals)
    for setting, words in refusals.items():
        assert words in seen[setting]
    result = json.loads(seen["json"])
    assert (result["groups"][0]["threshold"], len(result["cases"][0]["repeats"])) == (0.03, 2)


def test_missing_arguments_are_refused(caller, bert):
    seen = caller("misuse", bert)
    assert len(seen) == 13
    for call, message in seen.items():
        assert call.startswith("infermeter_")
        assert re.search("is NULL|nothing to measure|name is empty", message)


def test_handles_are_used_again(caller, bert):
    # Silence lies on the floor, and Whisper gives (log10(floor) + 4) / 4.
    assert caller("reuse", bert) == {
        **{"first": "80x10", "first.last": -1.5},
        **{"longer": "80x100", "longer.last": 0.5},
        **{"changed": "128x5", "changed.last": 0.5},
        **{"ids of nothing": 2, "ids around a NUL": 4},
    }


def test_threads(caller, bert):
    seen = caller("threads", bert)
    assert [(seen[f"status {i}"], seen[f"ids {i}"]) for i in range(3)] == [(OK, 5)] * 3


def test_bad_tokenizers(by_pkg_config, bert, tmp_path):
    (tmp_path / "cut.json").write_text('{"model": {"type": "BP')
    for args, words in [
        ([tmp_path / "absent.json", "a"], "absent.json"),
        ([tmp_path / "cut.json", "a"], "cut.json"),
        ([bert, "a", "max-length", "1"], "use a greater length"),
        ([bert, "a", "max-length", "-1"], "--max-length"),
        ([bert, "a", "add-special-tokens", "maybe"], "maybe"),
    ]:
        assert words in run(by_pkg_config / "tokenize", *args, code=1)


@pytest.mark.parametrize(
    ("args", "samples", "words"),
    [
        (["wisper"], [0] * 400, "use one of whisper"),
        (["whisper", "n_mel", "80"], [0] * 400, "did you mean n_mels"),
        (["whisper", "win_length", "401"], [0] * 400, "from 2 to n_fft"),
        (["kaldi"], [0] * 399, "one frame needs 400"),
        (["smart-turn"], [], "there are 0 samples"),
        (["whisper"], [0] * 400 + [math.nan], "sample 400 is nan"),
    ],
)
def test_bad_audio(by_pkg_config, args, samples, words):
    audio = np.array(samples, np.float32).tobytes()
    assert words in run(by_pkg_config / "logmel", *args, input=audio, code=1)
