"""Installations, used from outside the checkout: a prefix, the archive, the wheel and a git URL."""

import json
import os
import platform
import re
import subprocess
import sys
import sysconfig
import venv

import models
import numpy as np
import pytest
import scipy.ndimage
from action import run_step
from PIL import Image
from support import BRIEF, BUILD, ROOT

CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE")
TOKENIZER = """
import pathlib, sys

def make():
    pathlib.Path("prefix.txt").write_text(sys.prefix)
    return lambda text: list(text.encode())
"""


def output(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def use(prefix, folder, *args, **more):
    """With no environment active, no certificates named and no fonts configured."""
    unset = (*CERTIFICATES, "VIRTUAL_ENV", "CONDA_PREFIX", "HF_HUB_CACHE")
    variables = {name: value for name, value in os.environ.items() if name not in unset}
    variables |= {"HF_HOME": str(folder / "hub"), "FONTCONFIG_FILE": str(folder / "none.conf")}
    variables |= more
    command = [prefix / "bin/infermeter", *map(str, args), "--export-json", "out.json"]
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return json.loads((folder / "out.json").read_text())


def letter_shapes(chart):
    """In the title. A missing font leaves none, or one box many times."""
    ink = np.asarray(Image.open(chart).convert("L"))[:70] < 128
    boxes = scipy.ndimage.find_objects(scipy.ndimage.label(ink)[0])
    return {ink[box].shape for box in boxes}


def check_stands_alone(prefix, folder):
    private = prefix / "lib/infermeter"
    binaries = [prefix / "bin/infermeter", private / "infermeter-worker", *private.rglob("*.so*")]
    for path in binaries:
        assert bytes(ROOT) + b"/" not in path.read_bytes(), path
    for name, found in re.findall(r"(\S+) => (\S+)", output("ldd", *binaries)):
        from_glibc = re.match(r"lib(c|m|dl|rt|pthread|resolv)\.", name)
        assert from_glibc or os.path.realpath(found).startswith(f"{private}/"), name

    small, large = (models.dense(folder / f"{rows}.onnx", rows=rows) for rows in (16, 256))
    result = use(prefix, folder, small, large, "--time", "2s")
    assert result["comparisons"][0]["verdict"] == "slower"
    assert f"{private}/libonnxruntime" in output(prefix / "bin/infermeter", "doctor")

    (folder / "mine.py").write_text(TOKENIZER)
    result = use(prefix, folder, "tokenizers", "python:mine:make", *BRIEF, "--out", "charts")
    assert all(case["tokens_produced"] == case["bytes_processed"] for case in result["cases"])
    assert len(letter_shapes(folder / "charts/tokens_per_sec.png")) > 5


def check_downloads(prefix, folder):
    result = use(prefix, folder, "hf://Xenova/all-MiniLM-L6-v2/onnx/model_quantized.onnx", *BRIEF)
    assert result["cases"][0]["status"] == "ok"
    assert list(folder.glob("hub/hub/models--Xenova*/snapshots/*/onnx/*.onnx"))


def python_examples(folder):
    """The docs' blocks, whose last is for pytest. Also makes the models that they name."""
    models.convolutions(folder / "old.onnx", layers=20)
    models.convolutions(folder / "new.onnx", layers=1)
    return re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)


def without_program(**more):
    return {name: value for name, value in os.environ.items() if name != "INFERMETER"} | more


def check_python(prefix, folder):
    """NumPy, pandas and pytest are borrowed from this environment."""
    (packages,) = prefix.glob("lib/python*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert (packages / "infermeter/py.typed").exists()
    *blocks, tests = python_examples(folder)
    (folder / "test_speed.py").write_text(tests)
    options = {"cwd": folder, "env": without_program()}
    printed = output(prefix / "bin/python", "-c", "".join(blocks), **options)
    assert re.search(r"^faster 0\.\d+ .*^\w+ True$", printed, re.M | re.S), printed
    printed = output(prefix / "bin/python", "-m", "pytest", "test_speed.py", **options)
    assert "2 passed" in printed and "= infermeter =" in printed


def check_with_pip(requirement, folder):
    prefix = folder / "venv"
    venv.create(prefix)
    pip = (sys.executable, "-m", "pip", "--python", prefix / "bin/python")
    output(*pip, "install", "--no-cache-dir", requirement)
    check_stands_alone(prefix, folder)
    assert (folder / "prefix.txt").read_text() == str(prefix)
    check_downloads(prefix, folder)
    check_python(prefix, folder)
    output(*pip, "uninstall", "--yes", "infermeter")
    assert not [
        path
        for path in prefix.rglob("*")
        if "infermeter" in str(path.relative_to(prefix)) and path.is_file()
    ]


def test_a_moved_installation_stands_alone(installed, tmp_path):
    check_stands_alone(installed, tmp_path)


def test_a_link_to_the_program_serves(installed, tmp_path):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/infermeter").symlink_to(installed / "bin/infermeter")
    result = use(tmp_path, tmp_path, models.unary(tmp_path / "m.onnx"), *BRIEF)
    assert result["cases"][0]["status"] == "ok"


def test_every_library_has_its_licence(installed):
    licences = installed / "share/doc/infermeter/licenses"
    owners = {}
    for record in (ROOT / ".deps/build/conda-meta").glob("*.json"):
        package = json.loads(record.read_text())
        owners |= dict.fromkeys(package["files"], package["name"])
    libraries = list((installed / "lib/infermeter").glob("lib*"))
    assert len(libraries) > 10
    for library in libraries:
        source = (ROOT / ".deps/build/lib" / library.name).resolve()
        from_wheel = library.name.startswith("libonnxruntime")
        owner = "onnxruntime" if from_wheel else owners[f"lib/{source.name}"]
        assert any(path.is_file() for path in (licences / owner).rglob("*")), owner
        assert re.search(rf"^{owner} ", (licences / "NOTICE").read_text(), re.M)


@pytest.mark.slow
def test_the_archive(tmp_path):
    output("make", "package", cwd=ROOT)
    newest = max(BUILD.glob("infermeter-*.tar.gz"), key=os.path.getmtime)
    output("tar", "-xf", newest, cwd=tmp_path)
    (prefix,) = tmp_path.iterdir()
    check_stands_alone(prefix, tmp_path)
    check_downloads(prefix, tmp_path)


@pytest.fixture(scope="module")
def wheel():
    output("make", "wheel", cwd=ROOT)
    return max(BUILD.glob("infermeter-*.whl"), key=os.path.getmtime)


@pytest.mark.slow
def test_the_wheel(wheel, tmp_path):
    assert wheel.name.endswith(f"-py3-none-manylinux_2_28_{platform.machine()}.whl")
    assert wheel.stat().st_size < 50e6
    check_with_pip(wheel, tmp_path)


@pytest.mark.large
def test_the_action_installs_the_wheel(wheel, tmp_path):
    done = run_step("install", tmp_path, tmp_path, package=str(wheel))
    assert done.returncode == 0, done.stderr
    path = (tmp_path / "GITHUB_PATH").read_text().strip()
    python_examples(tmp_path)
    done = run_step("gate", tmp_path, path, model="new.onnx", baseline="old.onnx")
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.large
def test_a_notebook_shows_the_page(wheel, tmp_path):
    python = ROOT / ".deps/large/notebook/bin/python"
    output(python, "-m", "pip", "install", "--no-deps", "--prefix", tmp_path / "prefix", wheel)
    (packages,) = tmp_path.glob("prefix/lib/python*/site-packages")
    cell = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [cell | {"source": code} for code in (*python_examples(tmp_path)[:-1], "result")]
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": cells}
    (tmp_path / "speed.ipynb").write_text(json.dumps(notebook))
    variables = without_program(PYTHONPATH=str(packages), HOME=str(tmp_path))
    convert = ("-m", "nbconvert", "--execute", "--to=notebook", "--stdout", "speed.ipynb")
    executed = json.loads(output(python, *convert, cwd=tmp_path, env=variables))
    (shown,) = executed["cells"][-1]["outputs"]
    assert "&lt;svg" in "".join(shown["data"]["text/html"])


@pytest.mark.slow
def test_the_wheel_runs_on_the_oldest_glibc(wheel, tmp_path):
    """Its programs are made to name that glibc's loader, by a path relative to where they run."""
    pip = (sys.executable, "-m", "pip", "install", "--ignore-installed")
    output(*pip, "--prefix", tmp_path, wheel)
    (loader,) = ROOT.glob(".deps/portable/*/sysroot/lib64/ld-2.28.so")
    (tmp_path / "old").symlink_to(loader)
    for program in (tmp_path / "bin/infermeter", tmp_path / "lib/infermeter/infermeter-worker"):
        usual = re.search(rb"/lib(64)?/ld-linux[^\0]+", content := program.read_bytes())[0]
        program.write_bytes(content.replace(usual, b"old".ljust(len(usual), b"\0"), 1))
    variables = {"LD_LIBRARY_PATH": str(loader.parent), "LD_BIND_NOW": "1"}
    small, large = (models.dense(tmp_path / f"{rows}.onnx", rows=rows) for rows in (16, 256))
    result = use(tmp_path, tmp_path, small, large, "--time", "2s", **variables)
    assert result["comparisons"][0]["verdict"] == "slower"


@pytest.mark.parametrize(
    "source, flags, complaint",
    [
        ("int gettid(void); int f(void) { return gettid(); }", [], "newer than 2.28"),
        (
            "int deflate(void); int f(void) { return deflate(); }",
            [ROOT / ".deps/build/lib/libz.so"],
            "needs libz.so.1",
        ),
    ],
)
def test_a_binary_that_needs_more_earns_no_tag(tmp_path, source, flags, complaint):
    output(
        "cc",
        "-shared",
        "-fPIC",
        "-xc",
        "-",
        "-xnone",
        *flags,
        "-o",
        tmp_path / "f.so",
        input=source,
    )
    checker = [sys.executable, ROOT / "tools/wheel_tag.py", tmp_path]
    done = subprocess.run(checker, capture_output=True, text=True)
    assert done.returncode == 1 and complaint in done.stderr


@pytest.mark.slow
def test_a_git_url(tmp_path):
    """pip builds the last commit in a clone, which it then deletes."""
    check_with_pip(f"git+{ROOT.as_uri()}", tmp_path)
