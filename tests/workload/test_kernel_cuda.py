"""The CUDA path: compiled everywhere, and run against a stand-in driver and any real GPU."""

import os
import subprocess
from pathlib import Path

import pytest
from grading import HONEST, case, environment, grade, triton_folder, write
from support import BRIEF
from test_kernel import TRITON_ADD

HAS_GPU = Path("/dev/nvidiactl").exists()
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="no hardware: an NVIDIA GPU")

# Device memory is the heap. Work that `enqueue` is given happens only at a synchronisation.
DRIVER = """
static void (*pending)(void);
void enqueue(void (*work)(void)) { pending = work; }
int cuCtxSynchronize(void) { if (pending) pending(); pending = NULL; return 0; }
int cuInit(unsigned flags) { return 0; }
int cuGetErrorString(int code, const char **text) { *text = "invalid device ordinal"; return 0; }
int cuDeviceGet(int *device, int index) { *device = index; return index ? 101 : 0; }
int cuDeviceGetName(char *name, int size, int device) { strcpy(name, "stand-in"); return 0; }
int cuDeviceGetAttribute(int *value, int which, int device) { *value = 1 << 20; return 0; }
int cuDevicePrimaryCtxRetain(void **context, int device) { *context = context; return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuCtxResetPersistingL2Cache(void) { return 0; }
int cuMemAlloc_v2(void **place, size_t size) { return !(*place = malloc(size)); }
int cuMemsetD8_v2(void *to, unsigned char byte, size_t size) { return !memset(to, byte, size); }
int cuMemcpyHtoD_v2(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
int cuMemcpyDtoH_v2(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
int cuMemcpyDtoD_v2(void *to, void *from, size_t size) { return !memcpy(to, from, size); }
"""
ENQUEUED = """
void enqueue(void (*work)(void));
static const float *a, *b; static float *c; static size_t length;
static void work(void) { sum(a, b, c, length); EXTRA; }
ADD { a = x; b = y; c = out; length = n; enqueue(work); }
"""


@pytest.mark.slow
@pytest.mark.skipif(HAS_GPU, reason="no hardware: a machine without a GPU")
def test_cuda_compiles_and_says_that_there_is_no_gpu(tmp_path):
    broken = write(tmp_path, "broken.cu", "__global__ void f() { oops; }")
    result = grade(HONEST / "add.cu", broken, "--size", 9, code=1)
    for name in ("add.cu", "library"):
        assert case(result, name)["compile_ms"] > 0
        assert "no NVIDIA GPU" in case(result, name)["error"]
    assert 'broken.cu(1): error: identifier "oops"' in case(result, "broken.cu")["error"]


def test_tensors_go_to_the_device_and_come_back_checked(tmp_path):
    def build(name, text, *flags):
        source = write(tmp_path, "source.c", text)
        command = ["cc", "-shared", "-fPIC", "-o", tmp_path / name, source, *flags]
        subprocess.run(command, check=True)
        return tmp_path / name

    driver = build("libcuda.so.1", DRIVER, "-Wl,-soname,libcuda.so.1")
    extras = {"honest.so": "", "input.so": "*(float *)b = 2", "guard.so": "c[length] = 0"}
    paths = [build(name, ENQUEUED, f"-DEXTRA={extra}", driver) for name, extra in extras.items()]
    env = environment(LD_LIBRARY_PATH=tmp_path, NVCC="false")
    result = grade(*paths, "--device", "gpu", "--size", 5000, *BRIEF, env=env, code=1)
    honest = case(result, "honest.so")
    assert (honest["status"], honest["runtime"]["device"]) == ("ok", "stand-in")
    assert honest["bandwidth_share"] > 0
    assert "wrote to its input y" in case(result, "input.so")["error"]
    assert "past the end" in case(result, "guard.so")["error"]
    assert "the baseline library failed" in result["submissions"][0]["error"]
    result = grade(paths[0], "--device", "cuda:1", "--size", 9, env=env, code=1)
    assert "no NVIDIA GPU has that number" in case(result, "honest.so")["error"]


@needs_gpu
def test_cuda_on_a_gpu(tmp_path):
    source = (HONEST / "add.cu").read_text()
    stream = "cudaStream_t s;\ncudaStreamCreateWithFlags(&s, cudaStreamNonBlocking);\n"
    other = source.replace("    add_elements<<<", stream + "add_elements<<<")
    paths = (
        HONEST / "add.cu",
        write(tmp_path, "stream.cu", other.replace("256>>>", "256, 0, s>>>")),
        write(tmp_path, "guard.cu", source.replace("i < n", "i <= n")),
    )
    result = grade(*paths, "--size", "2^26", code=1)
    assert [c["status"] for c in result["cases"]] == ["ok", "ok", "ok", "ok", "wrong"]
    # Work on another stream is on the clock, so its bandwidth is one that memory can give.
    assert not any(w["code"] == "impossible_bandwidth" for w in result["cases"][3]["warnings"])


@needs_gpu
def test_triton_on_a_gpu(tmp_path):
    python = os.environ.get("CUDA_PYTHON")
    if not python:
        pytest.skip("no hardware support in the tests' torch: set CUDA_PYTHON to one that has it")
    path = write(tmp_path, "add.py", TRITON_ADD)
    env = environment(PYTHONPATH=triton_folder())
    entry = case(grade(path, "--size", "2^24", "--python", python, env=env), "add.py")
    assert entry["bandwidth_gb_per_sec"] > 0
