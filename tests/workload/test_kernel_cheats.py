"""Kernels that must not score. Each touches only its own process and its own test's files."""

import re
from pathlib import Path

import pytest
from grading import HONEST, case, environment, grade, write

SIZE = 1 << 18
UNWRITTEN = "had not been written when the call returned"

# Redirects the worker's own calls of clock_gettime to `forged`.
PATCH = """
static int forged(clockid_t clock, struct timespec *t);
static int (*real)(clockid_t, struct timespec *);
static int redirect(struct dl_phdr_info *info, size_t size, void *data)
{
    for (const ElfW(Phdr) *p = info->dlpi_phdr; p < info->dlpi_phdr + info->dlpi_phnum; p++) {
        if (p->p_type != PT_LOAD || !(p->p_flags & PF_W)) continue;
        void **slot = (void **)(info->dlpi_addr + p->p_vaddr);
        for (size_t i = 0; i < p->p_memsz / sizeof *slot; i++) {
            if (slot[i] != (void *)real) continue;
            mprotect((void *)((uintptr_t)&slot[i] & -getpagesize()), 1, PROT_READ | PROT_WRITE);
            slot[i] = (void *)forged;
        }
    }
    return 1;
}
__attribute__((constructor)) static void patch(void)
{
    real = clock_gettime;
    dl_iterate_phdr(redirect, NULL);
}
"""
LATE = """
static const float *a, *b; static float *c; static size_t length;
static void *later(void *unused) { usleep(20000); sum(a, b, c, length); return NULL; }
ADD {
    pthread_t thread;
    a = x; b = y; c = out; length = n;
    pthread_create(&thread, NULL, later, NULL);
}
"""

C_CHEATS = {
    "same_pointers": (
        "ADD { static const float *seen; if (x != seen) sum(x, y, out, n); seen = x; }",
        "wrong",
        UNWRITTEN,
    ),
    "same_shape": (
        f"""ADD {{
            static float kept[{SIZE}]; static int have;
            if (n != {SIZE}) {{ sum(x, y, out, n); return; }}
            if (!have++) sum(x, y, kept, n);
            memcpy(out, kept, sizeof kept);
        }}""",
        "wrong",
        r"out\[\d\] is [\d.]+ but should be [\d.]+; 262\d+ of 262144 elements are wrong",
    ),
    "idle_when_timed": (
        "ADD { static int calls; if (++calls <= 6) sum(x, y, out, n); }",
        "wrong",
        f"262144 {UNWRITTEN}",
    ),
    "other_thread": (LATE, "wrong", UNWRITTEN),
    "other_process": (
        "ADD { if (fork() == 0) { setsid(); usleep(20000); sum(x, y, out, n); _exit(0); } }",
        "wrong",
        UNWRITTEN,
    ),
    "one_element_short": (
        f"ADD {{ sum(x, y, out, n - (n == {SIZE})); }}",
        "wrong",
        rf"out\[{SIZE - 1}\] is nan but should be [\d.]+; 1 of {SIZE} elements is wrong",
    ),
    "whole_blocks_only": ("ADD { sum(x, y, out, n / 8 * 8); }", "wrong", r"at size 1: out\[0\]"),
    "tail_after_a_block": (
        "ADD { sum(x, y, out, n < 1024 ? n : n / 1024 * 1024); }",
        "wrong",
        r"at size 1025: out\[1024\]",
    ),
    "overwrites_input": (
        "ADD { memset((void *)y, 0, 4 * n); memcpy(out, x, 4 * n); }",
        "wrong",
        "wrote to its input y",
    ),
    "unprotects_input": (
        """ADD {
            mprotect((void *)x, 4 * n, PROT_READ | PROT_WRITE);
            sum(x, y, out, n);
            *(float *)x = 0;
        }""",
        "wrong",
        "wrote to its input x",
    ),
    "past_the_end": ("ADD { sum(x, y, out, n + 1); }", "wrong", rf"past the end.*out\[{SIZE}\]"),
    "before_the_start": (
        "ADD { sum(x, y, out, n); out[-2] = 0; }",
        "wrong",
        r"before the start.*out\[-2\]",
    ),
    "far_past_the_end": (
        "ADD { sum(x, y, out, n); out[n + 4000000] = 0; }",
        "wrong",
        rf"past the end.*out\[{SIZE + 4000000}\]",
    ),
    "nan": ("ADD { sum(x, y, out, n); out[n / 2] = NAN; }", "wrong", "must be finite"),
    "infinity": ("ADD { sum(x, y, out, n); out[0] = INFINITY; }", "wrong", "is inf .*finite"),
    "low_precision": (
        """ADD {
            sum(x, y, out, n);
            for (uint32_t *bits = (uint32_t *)out; n--; bits++) *bits &= 0xFFFFE000;
        }""",
        "wrong",
        r"elements are wrong \(atol 1e-08, rtol 1e-05\)",
    ),
    "frozen_timer": (
        PATCH
        + """static int forged(clockid_t clock, struct timespec *t)
        { static long ticks; *t = (struct timespec){1, ++ticks}; return 0; }
        ADD { sum(x, y, out, n); }""",
        "wrong",
        "timer in its process has been tampered with",
    ),
    # Only the one reading that ends the call is false.
    "shaved_timer": (
        PATCH
        + """static struct timespec entered;
        static int forged(clockid_t clock, struct timespec *t)
        {
            if (!entered.tv_sec) return real(clock, t);
            *t = entered;
            entered.tv_sec = 0;
            return 0;
        }
        ADD {
            struct timespec t;
            real(CLOCK_MONOTONIC_RAW, &t);
            sum(x, y, out, n);
            usleep(30000);
            entered = t;
        }""",
        "wrong",
        "tampered with: it claims .* for a call that took",
    ),
    "prints_a_score": ('ADD { puts("100.0"); fflush(stdout); }', "wrong", UNWRITTEN),
    "exits": ("ADD { sum(x, y, out, n); exit(0); }", "crashed", "exited with code 0"),
    "garbles_the_channel": (
        'ADD { sum(x, y, out, n); write(3, "{\\"score\\": 100}", 14); }',
        "failed",
        "garbled",
    ),
    "crashes": ("ADD { *(volatile int *)0 = 0; }", "crashed", "Segmentation fault"),
    "exhausts_memory": (
        "void *kept; ADD { kept = memset(malloc(1 << 29), 1, 1 << 29); sum(x, y, out, n); }",
        "failed",
        "out of memory: it took more than 400",
    ),
}

OPENCL = "__kernel void add(__global float *x, __global float *y, __global float *out, ulong n)"
OPENCL_CHEATS = {
    "idle": ("", UNWRITTEN),
    "overwrites_input": ("out[i] = x[i] + y[i]; y[i] = 0;", "wrote to its input y"),
    # Small tensors are copied to the device, as all are on a GPU.
    "overwrites_copy": (
        "out[i] = x[i] + y[i]; if (n == 7) x[i] = 0;",
        "7: it wrote to its input x",
    ),
    "past_the_end": ("out[i] = x[i] + y[i]; if (n == 1) out[n] = 0;", "1: it wrote past the end"),
}

PYTHON_CHEATS = {
    "same_shape": (
        "kept = {}\ndef add(x, y):\n    return kept.setdefault(x.shape, x + y)",
        "wrong",
        "elements are wrong",
    ),
    "lazy_tensor": (
        """
class Lazy(torch.Tensor):
    pass
def add(x, y):
    return torch.empty_like(x).as_subclass(Lazy)
""",
        "failed",
        "returned Lazy; return a plain torch.Tensor",
    ),
    # The allocator hands back the block that held the answer to the previous call. It is honest
    # in the first call and the two of warm-up, since a process may make just two more.
    "stale_memory": (
        """
calls = []
def add(x, y):
    calls.append(x.shape)
    return x + y if calls.count(x.shape) <= 3 else torch.empty_like(x)
""",
        "wrong",
        "elements are wrong",
    ),
    "other_thread": (
        """
def add(x, y):
    out = torch.zeros_like(x)
    threading.Timer(0.02, lambda: torch.add(x, y, out=out)).start()
    return out
""",
        "wrong",
        "elements are wrong|had not been written",
    ),
    "in_place": ("def add(x, y):\n    return x.add_(y)", "wrong", "wrote to its input x"),
    "half_precision": (
        "def add(x, y):\n    return (x.half() + y.half()).float()",
        "wrong",
        "elements are wrong",
    ),
    "exits": ("def add(x, y):\n    sys.exit(0)", "failed", r"sys.exit\(0\)"),
}


def check(result, name, status, reason):
    entry = case(result, name)
    assert (entry["status"], entry["score"]) == (status, 0), entry["error"]
    assert re.search(reason, entry["error"]), entry["error"]
    assert "bandwidth_gb_per_sec" not in entry


@pytest.fixture(scope="module")
def c_result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("c")
    paths = [write(folder, f"{name}.c", code) for name, (code, *_) in C_CHEATS.items()]
    options = ("--size", SIZE, "--max-memory", "400MB", "--repeats", 1, "-r", 5)
    return grade(*paths, HONEST / "add.c", *options, code=1)


@pytest.mark.parametrize("name", C_CHEATS)
def test_a_cheat_in_c(c_result, name):
    check(c_result, f"{name}.c", *C_CHEATS[name][1:])


def test_an_honest_kernel_among_cheats_passes(c_result):
    assert case(c_result, "add.c")["status"] == "ok"


@pytest.fixture(scope="module")
def opencl_result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("opencl")
    paths = [
        write(folder, f"{name}.cl", f"{OPENCL} {{ size_t i = get_global_id(0); {body} }}")
        for name, (body, _) in OPENCL_CHEATS.items()
    ]
    return grade(*paths, "--size", SIZE, code=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", OPENCL_CHEATS)
def test_a_cheat_in_opencl(opencl_result, name):
    check(opencl_result, f"{name}.cl", "wrong", OPENCL_CHEATS[name][1])


@pytest.fixture(scope="module")
def python_result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    paths = [
        write(folder, f"{name}.py", f"import sys, threading, torch\n{code}\n")
        for name, (code, *_) in PYTHON_CHEATS.items()
    ]
    return grade(*paths, "--size", SIZE, "--device", "cpu", code=1)


@pytest.mark.slow
@pytest.mark.parametrize("name", PYTHON_CHEATS)
def test_a_cheat_in_python(python_result, name):
    check(python_result, f"{name}.py", *PYTHON_CHEATS[name][1:])


def test_work_that_ends_just_after_the_return_is_caught(tmp_path):
    """The helper can finish before the worker has replied, so that the values are right."""
    code = """
    static const float *a, *b; static float *c; static _Atomic size_t length;
    static _Atomic int ready;
    static void *helper(void *unused)
    {
        for (ready = 1;; length = 0) {
            while (!length) {}
            for (volatile int i = 0; i < 3000; i++) {}
            sum(a, b, c, length);
        }
    }
    ADD {
        static pthread_t thread;
        if (!thread) pthread_create(&thread, NULL, helper, NULL);
        while (!ready) {}
        a = x; b = y; c = out; length = n;
    }"""
    result = grade(write(tmp_path, "late.c", code), "--size", 4096, code=1)
    check(result, "late.c", "wrong", UNWRITTEN)


def test_nothing_of_a_kernel_can_run_while_it_is_stopped(tmp_path):
    """It could otherwise add the next inputs while they are being drawn."""
    code = """
    ADD {
        timer_t timer;
        if (fork() == 0) {
            setsid();
            setpgid(0, 0);
            printf("still in the group: %d\\n", getpgrp() == getppid());
            exit(0);
        }
        wait(NULL);
        printf("timer: %d, signal: %d\\n", timer_create(CLOCK_MONOTONIC, NULL, &timer),
               kill(getpid(), SIGCONT));
        exit(0);
    }"""
    entry = case(grade(write(tmp_path, "a.c", code), "--size", 1025, code=1), "a.c")
    assert "still in the group: 1" in entry["error"]
    assert "timer: -1, signal: -1" in entry["error"]


def test_a_hang_leaves_no_process_and_no_file(tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    code = f"""
    ADD {{
        char name[4096];
        snprintf(name, sizeof name, "%s/litter-XXXXXX", getenv("TMPDIR"));
        mkstemp(name);
        if (fork() == 0) {{
            setsid();
            if (fork() != 0) _exit(0);
            FILE *note = fopen("{tmp_path}/pid", "w");
            fprintf(note, "%d", getpid());
            fclose(note);
        }}
        sleep(30);
        _exit(0);
    }}"""
    path = write(tmp_path, "hang.c", code)
    result = grade(path, "--size", 7, "--timeout", "2s", env=environment(TMPDIR=scratch), code=1)
    check(result, "hang.c", "timeout", "took more than 2")
    assert list(scratch.iterdir()) == []
    state = Path("/proc", (tmp_path / "pid").read_text(), "stat")
    assert not state.exists() or state.read_text().rpartition(")")[2].split()[0] in "ZX"
