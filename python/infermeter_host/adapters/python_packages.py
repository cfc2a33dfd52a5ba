"""Says which tokenizer libraries and devices this interpreter has. It runs nothing."""

from __future__ import annotations

import contextlib
import importlib.metadata
import importlib.util
import platform
import subprocess
import sys

from ..protocol import BaseAdapter, Json, require

MODULES = {
    "tiktoken": "tiktoken",
    "tokenizers": "tokenizers",
    "transformers": "transformers",
    "xerv-crayon": "crayon",
    "matplotlib": "matplotlib",
    "numpy": "numpy",
}


def version(package: str) -> str | None:
    if not importlib.util.find_spec(MODULES[package]):
        return None
    try:
        return importlib.metadata.version(package)
    except importlib.metadata.PackageNotFoundError:
        return "unknown"


def printed_by(*command: str) -> str | None:
    try:
        done = subprocess.run(command, capture_output=True, timeout=10, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").strip() or None


def backends() -> Json:
    """As much as can be learnt: a broken PyTorch is no reason not to time tokenizers."""
    found: Json = {}
    with contextlib.suppress(Exception):
        torch = require("torch")
        found["torch"] = str(torch.__version__)
        found["torch_cuda_is_available"] = torch.cuda.is_available()
        found["torch_cuda_device_count"] = torch.cuda.device_count()
        if torch.cuda.is_available():
            found["torch_cuda_device_name_0"] = torch.cuda.get_device_name(0)
    return found


class Adapter(BaseAdapter):
    def load(self) -> None:
        self.found: Json = {
            "python": platform.python_version(),
            "executable": sys.executable,
            "versions": {package: version(package) for package in MODULES},
        }
        if self.stage["devices"]:
            query = "--query-gpu=name,driver_version,memory.total"
            self.found["nvidia_smi"] = printed_by("nvidia-smi", query, "--format=csv,noheader")
            self.found["rocm_smi"] = printed_by("rocm-smi", "--showproductname")
            self.found["backends"] = backends()

    def describe(self) -> Json:
        return {"runtime": {}, **self.found}
