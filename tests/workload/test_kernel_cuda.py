"""The CUDA path: compiled, and run against a stand-in driver. tests/gpu needs a real one."""

import json
import shutil
import subprocess
import sys

import pytest
from grading import HAS_GPU, HONEST, case, environment, grade, solution_form, write
from support import BRIEF, measure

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
int cuDevicePrimaryCtxGetState(int device, unsigned *flags, int *active) { *active = 1; return 0; }
int cuCtxPushCurrent_v2(void *context) { return 0; }
int cuCtxPopCurrent_v2(void **context) { return 0; }
int cuCtxSetCurrent(void *context) { return 0; }
int cuCtxResetPersistingL2Cache(void) { return 0; }
int cuMemAlloc_v2(void **at, size_t size) { return size <= MEMORY && (*at = malloc(size)) ? 0 : 2; }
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
@pytest.mark.skipif(not shutil.which("nvcc"), reason="the CUDA toolkit is not installed")
@pytest.mark.skipif(HAS_GPU, reason="no hardware: a machine without a GPU")
def test_cuda_compiles_and_says_that_there_is_no_gpu(tmp_path):
    broken = write(tmp_path, "broken.cu", "__global__ void f() { oops; }")
    result = grade(HONEST / "add.cu", broken, "--size", 9, code=1)
    for name in ("add.cu", "library"):
        assert case(result, name)["compile_ms"] > 0
        assert "no NVIDIA GPU" in case(result, name)["error"]
    assert 'broken.cu(1): error: identifier "oops"' in case(result, "broken.cu")["error"]


def build(folder, name, text, *flags):
    source = write(folder, "source.c", text)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", folder / name, source, *flags], check=True)
    return folder / name


def build_driver(folder, memory=1 << 40):
    return build(folder, "libcuda.so.1", DRIVER, f"-DMEMORY={memory}", "-Wl,-soname,libcuda.so.1")


def test_tensors_go_to_the_device_and_come_back_checked(tmp_path):
    driver = build_driver(tmp_path)
    extras = {"honest.so": "", "input.so": "*(float *)b = 2", "guard.so": "c[length] = 0"}
    paths = [
        build(tmp_path, name, ENQUEUED, f"-DEXTRA={extra}", driver)
        for name, extra in extras.items()
    ]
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


def test_a_full_gpu_is_not_the_submissions_fault(tmp_path):
    path = build(tmp_path, "a.so", ENQUEUED, "-DEXTRA=", build_driver(tmp_path, memory=5 << 20))
    env = environment(LD_LIBRARY_PATH=tmp_path, NVCC="false")
    args = ("--solution-path", path, "--device", "gpu", "--size", "2^20")
    report = solution_form(tmp_path, *args, env=env, code=1)
    assert report["status"] == "error"
    assert "cannot allocate on the GPU" in report["error"]


def test_a_python_function_is_timed_until_the_gpu_has_finished(tmp_path):
    code = f"""
import ctypes, time
def make():
    work = ctypes.CFUNCTYPE(None)(lambda: time.sleep(0.02))
    return lambda: ctypes.CDLL({json.dumps(str(build_driver(tmp_path)))}).enqueue(work)
"""
    target = f"python:{write(tmp_path, 'queue_it.py', code)}:make"
    (entry,) = measure(target, "--python", sys.executable, *BRIEF)["cases"]
    assert min(entry["warm_latency_ms"]["min"], entry["cold_first_inference_ms"]) >= 20
