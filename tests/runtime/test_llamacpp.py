"""llama.cpp as a runtime: finding a build, its shim, its settings and what is said of it."""

import os
import shutil
import subprocess

import ggufs
import pytest
from support import BRIEF, infermeter, measure, refusal

BUILD = ("--llama-lib", ggufs.LLAMA)
SHORT = ("--prompt-tokens", 8, "--new-tokens", 4, *BRIEF)


@pytest.fixture(scope="module")
def model():
    return ggufs.tiny() / "F32.gguf"


def checkout(folder, headers=True):
    """The same build, laid out as it is in llama.cpp's source tree."""
    (folder / "build/bin").mkdir(parents=True)
    for library in (ggufs.LLAMA / "lib").glob("lib*.so*"):
        (folder / "build/bin" / library.name).symlink_to(library)
    for place, pattern in [("include", "llama.h"), ("ggml/include", "gg*.h")] if headers else []:
        (folder / place).mkdir(parents=True)
        for header in (ggufs.LLAMA / "include").glob(pattern):
            shutil.copy(header, folder / place)
    return folder


def variables(**given):
    return {**os.environ, **{name: str(value) for name, value in given.items()}}


def test_a_file_alone_writes_what_llama_cpp_writes(model):
    prompt = "The 12 cafés"
    flags = ("--prompt", prompt, "--new-tokens", 12, *BRIEF)
    path = f"{ggufs.LLAMA / 'bin'}{os.pathsep}{os.environ['PATH']}"
    [case] = measure("generate", model, *flags, env=variables(PATH=path))["cases"]
    peer = [ggufs.LLAMA / "bin/llama-simple", "-m", model, "-n", "12", prompt]
    written = subprocess.run(peer, check=True, capture_output=True).stdout
    assert len(case["generated_ids"]) == 12
    expected = written.decode(errors="ignore")
    assert prompt + case["generated_text"].replace("\ufffd", "") + "\n" == expected


def test_two_builds_are_compared_and_say_what_they_use(model, tmp_path):
    other = checkout(tmp_path / "a checkout")
    result = measure("generate", model, "--llama-lib", f"{ggufs.LLAMA},{other}", *SHORT)
    assert len(result["comparisons"]) == 1
    libraries = [case["runtime"]["library"] for case in result["cases"]]
    assert libraries == [
        str(ggufs.LLAMA.resolve() / "lib/libllama.so"),
        str(other / "build/bin/libllama.so"),
    ]
    # conda-forge's build is for the oldest processors.
    case = result["cases"][0]
    assert case["runtime"]["instruction_sets"] == ["SSE3"]
    warned = [each["message"] for each in case["warnings"] if each["code"] == "instruction_sets"]
    best = {"avx2": "AVX2", "avx512": "AVX512"}.get(result["system"]["simd"])
    assert [f"the processor has {best};" in message for message in warned] == [True] * bool(best)
    assert "using SSE3; devices: cpu" in infermeter("doctor", *BUILD).stdout


def test_the_cache_grows_with_depth_and_with_its_type(model):
    types = ("--set", "type_k=f16", "--set", "type_k=f32", "--set", "n_batch=32")
    cases = measure("generate", model, *BUILD, "--depth", "0,200", *types, *SHORT)["cases"]
    assert len(cases) == 4
    for case in cases:
        tokens = case["params"]["depth"] + 8 + 3
        layers, width = 2, 32
        value_bytes = 2 + {"f16": 2, "f32": 4}[case["params"]["set"]["type_k"]]
        # llama.cpp also counts a few bytes a token for its place.
        expected = tokens * layers * width * value_bytes
        assert expected <= case["figures"]["cache_mb"]["value"] * 2**20 <= 1.1 * expected


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (("--device", "cuda"), 'has no device "cuda"; use cpu'),
        (("--set", "n_batch=0"), "n_batch"),
        (("--set", "batch=8"), 'no setting "batch"; use n_batch'),
        (("--set", "type_v=q8_0", "--set", "flash_attn=0"), "requires flash_attn"),
        (("--depth", 1000), "has a context of 256 tokens"),
    ],
)
def test_what_cannot_be_done_gets_one_message(model, flags, said):
    assert said in refusal("generate", model, *BUILD, *flags)


def test_run_points_to_generate(model):
    assert "`infermeter generate`" in refusal(model, *BUILD)


def test_a_missing_library_gets_one_message(model, tmp_path):
    both = ("generate", model, model.with_name("Q4_0.gguf"))
    assert "--llama-lib" in refusal(*both, env=variables(PATH=tmp_path))
    assert "there is no libllama.so at" in refusal(*both, "--llama-lib", tmp_path)
    bare = checkout(tmp_path / "bare", headers=False)
    assert "has no headers near it" in refusal(*both, "--llama-lib", bare)
    broken = checkout(tmp_path / "broken") / "build/bin/libllama.so"
    broken.unlink()
    broken.write_text("not a library")
    assert "name a working build" in refusal(*both, "--llama-lib", broken)


def test_a_compiler_is_needed_once(model, tmp_path):
    command = ("generate", model, *BUILD, *SHORT)
    without = variables(XDG_CACHE_HOME=tmp_path, CC="no-such-compiler")
    assert "no C compiler was found" in refusal(*command, env=without)
    assert "XDG_CACHE_HOME" in refusal(*command, env=variables(XDG_CACHE_HOME=model))
    infermeter(*command, env=variables(XDG_CACHE_HOME=tmp_path))
    infermeter(*command, env=without)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("llama_memory_clear(", "llama_renamed(", "cannot compile against"),
        ("uint32_t n_ubatch;", "uint32_t n_ubatch; uint64_t more;", "belongs to another build"),
    ],
)
def test_the_header_of_another_build_is_refused(model, tmp_path, old, new, said):
    header = checkout(tmp_path) / "include/llama.h"
    header.write_text(header.read_text().replace(old, new))
    environment = variables(XDG_CACHE_HOME=tmp_path)
    assert said in refusal("generate", model, "--llama-lib", tmp_path, env=environment)


def test_an_installation_has_the_shim(model, installed, tmp_path):
    command = [installed / "bin/infermeter", "generate", model, *BUILD, *SHORT]
    subprocess.run(list(map(str, command)), check=True, env=variables(XDG_CACHE_HOME=tmp_path))
    assert len(list(tmp_path.glob("infermeter/shims/*.so"))) == 1
