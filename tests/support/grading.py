"""What the tests of `infermeter kernel` share."""

import fcntl
import os
import subprocess
import sys
from pathlib import Path

from support import CACHE, ROOT, measure

EXAMPLES = ROOT / "examples"
HONEST = EXAMPLES / "vector-add"
TRITON = "triton==3.5.1"
PRELUDE = """
#define _GNU_SOURCE
#include <link.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#define ADD void add(const float *x, const float *y, float *out, size_t n)
static void sum(const float *x, const float *y, float *out, size_t n)
{
    for (size_t i = 0; i < n; i++) out[i] = x[i] + y[i];
}
"""


def environment(**variables):
    """With this environment's interpreter and its PoCL."""
    prefix = Path(sys.prefix)
    own = {"VIRTUAL_ENV": str(prefix), "OCL_ICD_VENDORS": str(prefix / "etc/OpenCL/vendors")}
    return {**os.environ, **own, **{name: str(value) for name, value in variables.items()}}


def write(folder, name, text):
    path = folder / name
    path.write_text(PRELUDE + text if name.endswith(".c") else text)
    return path


def grade(*args, env=None, **options):
    return measure("kernel", *args, env=env or environment(), **options)


def case(result, name):
    (found,) = (entry for entry in result["cases"] if entry["name"] == name)
    return found


def codes(entry):
    return {warning["code"] for warning in entry["warnings"]}


def triton_folder():
    """Triton stays off the usual path, where torch would pick it up in every other test."""
    folder = CACHE / TRITON.replace("==", "-")
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-compile"]
            subprocess.run([*pip, "--upgrade", "--target", f"{folder}.part", TRITON], check=True)
            os.rename(f"{folder}.part", folder)
    return folder
