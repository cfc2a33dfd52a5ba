"""Real language models, exported by their makers' tools. Each is made once and kept."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from support import CACHE, ROOT

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
OPTIMUM = """
import sys
from optimum.exporters.onnx import main_export
main_export(sys.argv[1], sys.argv[2], task=sys.argv[3] + "-with-past", do_validation=False)
"""


def packages(name):
    """The folder of tests/exporters/NAME.txt."""
    subprocess.run([ROOT / "tools/deps.sh", "exporters"], check=True)
    return ROOT / ".deps/exporters" / name


def python_with(name, *arguments):
    """Returns what it printed. A wheel would bring in a C++ library that is too old for torch."""
    variables = {
        "PYTHONPATH": str(packages(name)),
        "LD_LIBRARY_PATH": str(Path(sys.prefix) / "lib"),
        "ORT_DISABLE_TELEMETRY": "1",
        "HF_HUB_DISABLE_TELEMETRY": "1",
    }
    command = [sys.executable, *map(str, arguments)]
    return subprocess.check_output(command, env={**os.environ, **variables}, text=True)


def kept(name, make):
    folder = CACHE / "decoders" / name
    if not folder.exists():
        partial = folder.with_name(f"{name}.partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        make(partial)
        partial.rename(folder)
    return folder


def optimum(repository, task):
    def make(folder):
        python_with("optimum", "-c", OPTIMUM, repository, folder, task)

    return kept(f"{repository.split('/')[1]}-onnx", make)


def smollm2_int4():
    def make(folder):
        from huggingface_hub.constants import HF_HUB_CACHE

        builder = ("-m", "onnxruntime_genai.models.builder", "-p", "int4", "-e", "cpu")
        places = ("-m", SMOLLM2, "-o", folder, "-c", HF_HUB_CACHE)
        python_with("genai", *builder, *places, "--extra_options", "hf_token=false")

    return kept("smollm2-onnx-int4", make)
