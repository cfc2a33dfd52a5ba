"""The ONNX Runtime that is shipped, older ones, and those of GPU wheels."""

import os
import subprocess
import sys
from pathlib import Path

import ml_dtypes
import models
import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import TensorProto, helper
from support import BRIEF, ROOT, measure, refusal

SHIPPED = next((ROOT / ".deps/onnxruntime").glob("libonnxruntime.*"))
OLDER = Path(onnxruntime.__file__).parent
# Notes each attempt to reach the network, and makes it fail.
WATCHER = r"""
#define _GNU_SOURCE
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static void note(const char *call) {
    FILE *log = fopen(getenv("NETWORK_LOG"), "a");
    fprintf(log, "%s\n", call);
    fclose(log);
}

int socket(int domain, int type, int protocol) {
    if (domain == AF_UNIX) return syscall(SYS_socket, domain, type, protocol);
    note("socket");
    errno = EACCES;
    return -1;
}

int getaddrinfo(const char *n, const char *s, const struct addrinfo *h, struct addrinfo **r) {
    note("getaddrinfo");
    return EAI_FAIL;
}
"""


def compile_library(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["cc", "-shared", "-fPIC", "-xc", "-", "-o", path]
    subprocess.run(command, input=source, text=True, check=True)
    return path


def casts(path, given, opset=25):
    """Gives back an input of that type, both as it is and as floats."""
    nodes = [
        helper.make_node("Cast", ["x"], ["floats"], to=TensorProto.FLOAT),
        helper.make_node("Cast", ["floats"], ["y"], to=given),
    ]
    outputs = [models.port("y", [8], given), models.port("floats", [8])]
    graph = helper.make_graph(nodes, "casts", [models.port("x", [8], given)], outputs)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)]), path)
    return path


def test_what_onnx_writes_today_loads_and_an_older_library_says_so_in_a_line(tmp_path):
    opset = onnx.defs.onnx_opset_version()
    model = casts(tmp_path / "m.onnx", TensorProto.INT8, opset)
    new, old = measure(model, *BRIEF, "--ort-lib", f"{SHIPPED},{OLDER}", code=1)["cases"]
    assert new["status"] == "ok"
    assert old["error"].startswith(f"ONNX Runtime 1.24.2 is too old for its opset {opset}; name")
    assert "--ort-lib" in old["error"] and "\n" not in old["error"]


@pytest.mark.parametrize(
    ("name", "dtype", "values", "library"),
    [
        *(("UINT2", ml_dtypes.uint2, [0, 1, 2, 3], library) for library in (SHIPPED, OLDER)),
        *(("INT2", ml_dtypes.int2, [-2, -1, 0, 1], library) for library in (SHIPPED, OLDER)),
        ("FLOAT8E8M0", ml_dtypes.float8_e8m0fnu, [0.25, 1, 2, 64], SHIPPED),
    ],
)
def test_the_latest_types_keep_their_values_both_ways(tmp_path, name, dtype, values, library):
    model = casts(tmp_path / "m.onnx", getattr(TensorProto, name))
    values = np.array(values * 2, "f")
    onnx.save_tensor(onnx.numpy_helper.from_array(values.astype(dtype)), tmp_path / "x.pb")
    twin = models.save(
        tmp_path / "twin.onnx",
        [helper.make_node("Identity", ["values"], [output]) for output in ("y", "floats")],
        [models.port("x", [8], getattr(TensorProto, name))],
        [models.port("y", [8]), models.port("floats", [8])],
        {"values": values},
    )
    result = measure(twin, model, *BRIEF, "--ort-lib", library, "--input", f"x={tmp_path}/x.pb")
    outputs = result["comparisons"][0]["outputs"]
    assert (outputs["max_abs"], outputs["elements"]) == (0, 16)


@pytest.mark.parametrize("key", ["cuda.enable_cuda_graph", "tensorrt.trt_cuda_graph_enable"])
def test_a_replayed_graph_is_refused(tmp_path, key):
    model = models.unary(tmp_path / "m.onnx")
    assert "stale results" in refusal(model, "--device", "cuda", "--set", f"{key}=1")
    assert measure(model, *BRIEF, "--set", f"{key}=0")["cases"][0]["status"] == "ok"


@pytest.mark.skipif(sys.platform != "linux", reason="no hardware: CUDA's wheels are for Linux")
def test_the_cuda_libraries_beside_a_gpu_wheel_are_loaded_in_order(tmp_path):
    packages, log = tmp_path / "site[1]", tmp_path / "log"
    for folder, name in [("cudnn", "cudnn.so.9"), ("cu13", "cublasLt.so.13")]:
        source = f"""#include <stdio.h>
            __attribute__((constructor)) static void note(void) {{
                FILE *log = fopen("{log}", "a"); fputs("{name} ", log); fclose(log);
            }}"""
        compile_library(packages / f"nvidia/{folder}/lib/lib{name}", source)
    capi = packages / "onnxruntime/capi"
    capi.mkdir(parents=True)
    (capi / "libonnxruntime.so.1").symlink_to(SHIPPED)
    (capi / "libonnxruntime_providers_cuda.so").touch()
    flags = (models.unary(tmp_path / "m.onnx"), *BRIEF, "--ort-lib", packages)
    measure(*flags)
    assert not log.exists()
    measure(*flags, "--device", "cuda", code=1)
    assert log.read_text().split()[:2] == ["cublasLt.so.13", "cudnn.so.9"]


@pytest.mark.skipif(sys.platform != "linux", reason="no hardware: it watches through LD_PRELOAD")
def test_a_worker_opens_no_socket_and_writes_no_device_id(tmp_path):
    assert b"events.data.microsoft.com" in SHIPPED.read_bytes()
    home, log = tmp_path / "home", tmp_path / "log"
    home.mkdir()
    # Nothing of the tests' own environment turns it off, and neither does a variable such as CI.
    env = {
        "PATH": os.environ["PATH"],
        "HOME": home,
        "TMPDIR": home,
        "NETWORK_LOG": log,
        "LD_PRELOAD": compile_library(tmp_path / "watcher.so", WATCHER),
    }
    model = models.unary(tmp_path / "m.onnx")
    flags = ("--python", sys.executable, "--time", "2s", "--repeats", 1)
    result = measure(model, "--runtime", "onnxruntime,openvino", *flags, env=env, cwd=home)
    assert [case["status"] for case in result["cases"]] == ["ok", "ok"]
    assert not log.exists() and not list(home.iterdir())

    (tmp_path / "open.py").write_text("import socket\ndef make(): return socket.socket\n")
    measure(f"python:{tmp_path}/open.py:make", *flags, env=env, code=1)
    assert "socket" in log.read_text()
