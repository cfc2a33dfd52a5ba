"""Who is blamed, which sizes are judged, and problems that are too easy to pass."""

import json
import platform

import pytest
from grading import (
    TRITON_ADD,
    case,
    codes,
    environment,
    grade,
    solution_form,
    triton_folder,
    write,
)
from support import BRIEF

EACH = "for (size_t i = 0; i < n; i++)"
MEAN = f"double s = 0; {EACH} s += x[i]; *out = s / n;"


def kernel(folder, name, body, lengths="size_t n"):
    return write(folder, name, f"void f(const float *x, float *out, {lengths}) {{ {body} }}")


def problem(folder, body, out=("n",), lengths="size_t n", **changes):
    """Returns the arguments that name it."""
    kernel(folder, "reference.c", body, lengths)
    description = {
        "function": "f",
        "dimensions": ["n"],
        "inputs": [{"name": "x", "shape": ["n"]}],
        "outputs": [{"name": "out", "shape": out}],
        "sizes": [50_000],
        "atol": 1e-6,
        "rtol": 1e-5,
        "reference": "reference.c",
        "target_speedup": 2,
    }
    write(folder, "problem.json", json.dumps(description | changes))
    return "--problem", folder, *BRIEF


def warnings(report):
    return {warning["code"]: warning["message"] for warning in report.get("warnings", [])}


@pytest.mark.parametrize(("size", "odd"), [(20_000, 19_999), (20_001, 19_999)])
def test_a_fast_path_is_checked_at_an_odd_size(tmp_path, size, odd):
    path = write(tmp_path, "a.c", "ADD { sum(x, y, out, n > 9000 && n % 4 == 3 ? n - 1 : n); }")
    entry = case(grade(path, "--size", size, *BRIEF, code=1), "a.c")
    assert entry["status"] == "wrong"
    assert entry["error"].startswith(f"at size {odd}: out[{odd - 1}]")


@pytest.mark.parametrize(
    ("flaw", "size"),
    [("m % 2 && n == 40", "29x40"), ("m == 30 && n % 2", "30x39"), ("m == 29 && n == 39", "29x39")],
)
def test_each_dimension_is_made_odd_unless_the_problem_lists_its_sizes(tmp_path, flaw, size):
    body, lengths = "for (size_t i = 0; i < m * n; i++) out[i] = 2 * x[i];", "size_t m, size_t n"
    shape = ["m", "n"]
    keys = {"dimensions": shape, "inputs": [{"name": "x", "shape": shape}], "sizes": [[30, 40]]}
    path = kernel(tmp_path, "a.c", f"if (!({flaw})) {body}", lengths)
    result = grade(path, *problem(tmp_path, body, shape, lengths, **keys), code=1)
    assert case(result, "a.c")["error"].startswith(f"at size {size}:")
    grade(path, *problem(tmp_path, body, shape, lengths, **keys, check_sizes=[[2, 4]]))


@pytest.mark.parametrize("otherwise", ["return", "abort()"])
def test_a_grading_script_judges_vector_add_at_the_graded_sizes_only(tmp_path, otherwise):
    path = write(tmp_path, "a.c", f"ADD {{ if (n != 4096) {otherwise}; sum(x, y, out, n); }}")
    report = solution_form(tmp_path, "--solution-path", path, "--size", 4096, *BRIEF)
    assert report["pass_all"] and "error" not in report
    assert warnings(report)["fails_at_other_size"].startswith("at size 1:")


def test_any_other_problem_is_judged_at_every_size(tmp_path):
    path = kernel(tmp_path, "a.c", f"if (n > 1) {{ {MEAN} }}")
    report = solution_form(tmp_path, "--solution-path", path, *problem(tmp_path, MEAN, [1]))
    assert (report["status"], report["pass_all"]) == ("success", False)


@pytest.mark.parametrize(
    ("body", "changes", "fake"),
    [
        (f"{EACH} out[i] = x[i] / n;", {"atol": 1e-3}, "zeros would pass"),
        (MEAN, {"out": [1], "atol": 0.05}, "the constant 0."),
        (f"{EACH} out[i] = x[i] * 1.001f;", {"rtol": 0.01}, "a copy of x would pass"),
        (f"{EACH} out[i] = i + x[i] / 100;", {"atol": 0.1}, "an earlier answer would pass"),
        (MEAN, {"out": [1]}, None),
        ("*out = x[0] > 0.5f;", {"out": [1]}, None),
        (f"{EACH} out[i] = i + 1 < n ? 0 : 1 + 9 * x[i];", {}, None),
    ],
)
def test_a_weak_problem_is_named_in_the_verdict(tmp_path, body, changes, fake):
    args = problem(tmp_path, body, **changes)
    report = solution_form(tmp_path, "--solution-path", "reference.c", *args)
    assert report["pass_all"]
    assert fake in warnings(report)["weak_problem"] if fake else not warnings(report)


def test_a_tolerance_can_weaken_vector_add(tmp_path):
    path = write(tmp_path, "a.c", "ADD { sum(x, y, out, n); }")
    assert "weak_problem" in codes(case(grade(path, "--size", 9999, "--atol", 2, *BRIEF), "a.c"))


def test_an_impossible_bandwidth_scores_nothing(tmp_path):
    path = kernel(tmp_path, "a.c", MEAN)
    args = problem(tmp_path, f"usleep(50000); {MEAN}", [1], bytes=1e15)
    report = solution_form(tmp_path, "--solution-path", path, *args)
    assert (report["pass_all"], report["score"]) == (True, 0)
    assert "impossible_bandwidth" in warnings(report)


@pytest.mark.parametrize(
    ("flaw", "reason"),
    [
        ("if (n == 7) abort();", "reference failed"),
        ("if (n == 999) abort();", "reference failed"),
        ("if (n == 7) return;", "mend the reference"),
    ],
)
def test_a_failure_of_the_reference_gives_no_verdict(tmp_path, flaw, reason):
    path = kernel(tmp_path, "a.c", MEAN)
    args = problem(tmp_path, flaw + MEAN, [1], sizes=[500, 999])
    report = solution_form(tmp_path, "--solution-path", path, *args, code=1)
    assert set(report) == {"status", "error", "score"}
    assert reason in report["error"]


def test_a_breakdown_that_the_baseline_shares_gives_no_verdict(tmp_path):
    path = kernel(tmp_path, "a.c", "abort();")
    args = problem(tmp_path, MEAN, [1], naive="a.c")
    assert solution_form(tmp_path, "--solution-path", path, *args, code=1)["status"] == "error"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "status", "reason"),
    [
        ("def add(x, y):\n    import no_such_package", "error", "install it"),
        (TRITON_ADD, "error", "Triton needs a GPU"),
        ("import triton\ndef add(x, y):\n    return 1 / 0", "success", "ZeroDivisionError"),
    ],
    ids=["package", "gpu", "its own"],
)
def test_what_the_machine_lacks_is_not_the_submissions_fault(tmp_path, code, status, reason):
    write(tmp_path, "solution.py", code)
    env = environment(PYTHONPATH=triton_folder(), TRITON_INTERPRET=0)
    args = ("--size", 99, "--device", "cpu", *BRIEF)
    report = solution_form(tmp_path, *args, env=env, code=int(status == "error"))
    assert report["status"] == status
    assert reason in report["error"]


@pytest.mark.slow
def test_a_large_python_result_costs_the_same_page_faults_in_every_call(tmp_path):
    if platform.libc_ver()[0] != "glibc":
        pytest.skip("only glibc's heap is trimmed")
    code = f"""
import resource
def add(x, y):
    before = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    z = x + y
    if len(x) == 1 << 18:
        with open({str(tmp_path / "faults")!r}, "a") as file:
            print((resource.getrusage(resource.RUSAGE_SELF).ru_minflt - before), file=file)
    return z
"""
    path = write(tmp_path, "a.py", code)
    grade(path, "--size", "2^18", "--device", "cpu", "-r", 20, "--repeats", 1)
    faults = list(map(int, (tmp_path / "faults").read_text().split()))
    assert len(faults) > 20
    assert min(faults) >= 0.9 * sorted(faults)[len(faults) // 2] > 0


def test_a_bound_on_bandwidth_judges_the_submission_alone(tmp_path):
    path = write(tmp_path, "a.c", "ADD { sum(x, y, out, n); }")
    result = grade(path, "--size", 9999, "--at-least", "bandwidth_gb_per_second=1e-9", *BRIEF)
    assert [check["case"] for check in result["gate"]["checks"]] == ["a.c"]
