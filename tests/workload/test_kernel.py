"""`infermeter kernel` with honest submissions: forms, reports, scores, problems and bad input."""

import json
import shutil
import statistics
import subprocess

import pytest
from grading import (
    EXAMPLES,
    HONEST,
    TRITON_ADD,
    TRITON_TUNED,
    case,
    codes,
    environment,
    grade,
    solution_form,
    triton_folder,
    write,
)
from support import BRIEF, infermeter, refusal

PLAIN = "ADD { sum(x, y, out, n); }"
TORCH = "def add(x, y):\n    return x + y\n"
MEANS = {
    "geometric_mean_bandwidth_ratio",
    "arithmetic_mean_bandwidth_ratio",
    "geometric_mean_custom_vs_cpu",
    "geometric_mean_pytorch_vs_cpu",
}
COMMON = {"status", "artifact_path", "score", "pass_all", "total_tests", "passed_tests", "results"}


def test_submissions_and_baselines_share_a_group(tmp_path):
    library = tmp_path / "add.so"
    subprocess.run(["cc", "-shared", "-o", library, write(tmp_path, "a.c", PLAIN)], check=True)
    saved = tmp_path / "saved.json"
    args = (HONEST / "add.c", "add.so", "--size", "2^16", "-r", 2, "--export-json", saved)
    shown = infermeter("kernel", *args, cwd=tmp_path).stdout
    result = json.loads(saved.read_text())
    assert [c["name"] for c in result["cases"]] == ["naive", "library", "add.c", "add.so"]
    limit = result["groups"][0]["bandwidth_limit_gb_per_sec"]
    for entry in result["cases"]:
        assert [len(samples) for samples in entry["samples_ns"]] == [2] * 5
        median = statistics.median(sum(entry["samples_ns"], []))
        assert entry["bandwidth_gb_per_sec"] == pytest.approx(12 * 65536 / median)
        assert entry["bandwidth_share"] == pytest.approx(entry["bandwidth_gb_per_sec"] / limit)
    for speedup in case(result, "add.c")["speedup"].values():
        assert speedup["low"] < speedup["ratio"] < speedup["high"]
    assert case(result, "add.c")["compile_ms"] > 0
    assert case(result, "add.so")["compile_ms"] is None
    assert "add.c scores" in shown
    assert infermeter("report", saved).stdout == shown


def test_the_flat_report_and_its_score(tmp_path):
    args = ("--solution-path", HONEST / "add.c", "--size", "1000,2^22", *BRIEF)
    report = solution_form(tmp_path, *args)
    assert set(report) == COMMON | MEANS
    assert (report["status"], report["pass_all"]) == ("success", True)
    assert (report["total_tests"], report["passed_tests"]) == (2, 2)
    rows = report["results"]
    assert [row["size"] for row in rows] == [1000, 1 << 22]
    for row in rows:
        assert row["is_correct"] is True
        for who in ("pytorch", "cpu", "custom"):
            expected = 12 * row["size"] / row[f"{who}_ms"] / 1e6
            assert row[f"{who}_bandwidth"] == pytest.approx(expected)
        assert row["speedup"] == pytest.approx(row["pytorch_ms"] / row["custom_ms"])
        assert row["bandwidth_ratio"] == pytest.approx(row["cpu_ms"] / row["custom_ms"])
    ratios = [row["bandwidth_ratio"] for row in rows]
    c = statistics.geometric_mean(ratios)
    p = statistics.geometric_mean(row["cpu_ms"] / row["pytorch_ms"] for row in rows)
    assert report["geometric_mean_bandwidth_ratio"] == pytest.approx(c)
    assert report["geometric_mean_custom_vs_cpu"] == pytest.approx(c)
    assert report["arithmetic_mean_bandwidth_ratio"] == pytest.approx(statistics.mean(ratios))
    assert report["geometric_mean_pytorch_vs_cpu"] == pytest.approx(p)
    score = 100 * min(max((c - 1) / (max(2 * p, 1 + 1e-12) - 1), 0), 1)
    assert report["score"] == pytest.approx(score)
    artifact = json.loads((tmp_path / report["artifact_path"]).read_text())
    assert artifact == {"program_path": str(HONEST / "add.c")}


def test_a_kernel_that_is_wrong_at_one_size_loads_and_scores_nothing(tmp_path):
    path = write(tmp_path, "a.c", 'ADD { sum(x, y, out, n); if (n == 99) out[42] = 5; puts("9"); }')
    report = solution_form(tmp_path, "--solution-path", path, "--size", "50,99", *BRIEF)
    assert set(report) == COMMON | {"error"}
    assert (report["status"], report["pass_all"], report["score"]) == ("success", False, 0)
    assert (report["total_tests"], report["passed_tests"]) == (2, 1)
    assert [row["is_correct"] for row in report["results"]] == [True, False]
    assert "out[42] is 5 but should be" in report["error"]
    assert "1 of 99" in report["error"]


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("a.c", "ADD { oops; }", "a.c:"),
        ("a.c", "void sub(void) {}", "no function named add"),
        ("a.so", "text", "cannot load it"),
        ("a.cl", "__kernel void add() { oops; }", "oops"),
        ("a.py", "class Solution:\n    def solve(self, path):\n        return 7", "returned 7"),
        ("a.py", "class Solution(:", "SyntaxError"),
        ("a.py", None, "does not exist"),
    ],
)
def test_a_submission_that_does_not_load(tmp_path, name, text, reason):
    if text:
        write(tmp_path, name, text)
    report = solution_form(tmp_path, "--solution-path", name, "--size", 9, code=1)
    assert set(report) == {"status", "error", "score"}
    assert (report["status"], report["score"]) == ("error", 0)
    assert reason in report["error"]


def solution(expression):
    return f"""
import json, pathlib
CODE = {TORCH!r}
class Solution:
    def solve(self, spec_path):
        assert isinstance(spec_path, pathlib.Path)
        assert json.loads(spec_path.read_text())["evaluation"]["timeout_seconds"] > 0
        return {expression}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("expression", "key"),
    [
        ('{"code": CODE}', "code"),
        ('{"program_path": "program.py"}', "program_path"),
        ("CODE", "code"),
        ('json.dumps({"program_path": "program.py"})', "program_path"),
    ],
)
def test_what_solve_may_return(tmp_path, expression, key):
    program = write(tmp_path, "program.py", TORCH)
    write(tmp_path, "solution.py", solution(expression))
    report = solution_form(tmp_path, "--size", 1000, "--device", "cpu", *BRIEF)
    assert report["pass_all"], report
    artifact = json.loads((tmp_path / report["artifact_path"]).read_text())
    assert artifact == {key: TORCH if key == "code" else str(program)}
    assert not (tmp_path / "__pycache__").exists()


@pytest.mark.slow
@pytest.mark.parametrize("code", [TRITON_ADD, TRITON_TUNED], ids=["plain", "tuned"])
def test_triton_passes_in_its_interpreter_and_is_not_a_timing(tmp_path, code):
    write(tmp_path, "solution.py", solution(repr(json.dumps({"code": code}))))
    env = environment(PYTHONPATH=triton_folder())
    args = ("--size", 5000, "--device", "cpu", "--export-json", "all.json")
    infermeter("kernel", *args, env=env, cwd=tmp_path)
    entry = case(json.loads((tmp_path / "all.json").read_text()), "solution.py")
    assert (entry["status"], entry["score"]) == ("ok", 0)
    assert "not_a_timing" in codes(entry)
    assert "bandwidth_gb_per_sec" not in entry
    report = json.loads((tmp_path / "result.json").read_text())
    assert report["pass_all"] and report["not_a_timing"]
    assert report["results"][0]["custom_ms"] is None
    infermeter("report", tmp_path / "all.json", "--limit", "max=999s", code=4)


@pytest.mark.slow
def test_opencl_on_the_processor():
    result = grade(HONEST / "add.cl", "--size", 70001, "--device", "cpu", *BRIEF)
    assert [c["runtime"]["name"] for c in result["cases"]] == ["c", "opencl", "opencl"]
    assert case(result, "add.cl")["compile_ms"] > 0


def test_the_spec_limits_the_submission_alone(tmp_path):
    (tmp_path / "resources").mkdir()
    spec = {"evaluation": {"timeout_seconds": 2, "memory_limit_mb": 50}}
    (tmp_path / "resources/submission_spec.json").write_text(json.dumps(spec), encoding="utf-16")
    greedy = "void *kept; ADD { kept = memset(malloc(1 << 26), 1, 1 << 26); sum(x, y, out, n); }"
    paths = write(tmp_path, "greedy.c", greedy), write(tmp_path, "slow.c", "ADD { sleep(30); }")
    result = grade(*paths, "--size", 9, cwd=tmp_path, code=1)
    assert [c["status"] for c in result["cases"]] == ["ok", "ok", "failed", "timeout"]
    assert "more than 50" in case(result, "greedy.c")["error"]
    assert "may use 50" in refusal("kernel", paths[0], "--size", "2^24", cwd=tmp_path)
    grade(paths[0], "--size", 9, "--max-memory", "1GB", *BRIEF, cwd=tmp_path)


def test_a_spec_that_requires_a_gpu(tmp_path):
    spec = write(tmp_path, "spec.json", '{"requirements": {"gpu_required": true}}')
    args = ("--solution-path", HONEST / "add.c", "--spec-path", spec, "--size", 9)
    assert "does not run on a GPU" in solution_form(tmp_path, *args, code=1)["error"]
    assert solution_form(tmp_path, *args, "--device", "cpu", *BRIEF)["pass_all"]


def test_the_softmax_example(tmp_path):
    unstable = """void softmax(const float *x, float *out, size_t rows, size_t cols) {
        for (size_t r = 0; r < rows; r++, x += cols, out += cols) {
            float total = 0;
            for (size_t c = 0; c < cols; c++) total += out[c] = expf(x[c]);
            for (size_t c = 0; c < cols; c++) out[c] /= total;
        }
    }"""
    folder = EXAMPLES / "softmax"
    paths = folder / "fast.c", write(tmp_path, "unstable.c", unstable)
    result = grade(*paths, "--problem", folder, "--size", "33x130", *BRIEF, code=1)
    assert [c["status"] for c in result["cases"]] == ["ok", "ok", "wrong"]
    naive, fast = (case(result, name)["warm_latency_ms"]["p50"] for name in ("naive", "fast.c"))
    score = 100 * min(max((naive / fast - 1) / 19, 0), 1)
    assert case(result, "fast.c")["score"] == pytest.approx(score)
    assert case(result, "fast.c")["gflops"] == pytest.approx(5 * 33 * 130 / fast / 1e6)


@pytest.mark.slow
def test_a_python_reference_judges_c(tmp_path):
    """Torch's own softmax, which also shows that the example is right."""
    folder = shutil.copytree(EXAMPLES / "softmax", tmp_path / "problem")
    problem = json.loads((folder / "problem.json").read_text())
    problem.update(reference="reference.py", naive="reference.c")
    write(folder, "problem.json", json.dumps(problem))
    write(folder, "reference.py", "def softmax(x):\n    return x.double().softmax(1).numpy()\n")
    grade(folder / "fast.c", "--problem", folder, "--size", "9x300", *BRIEF)


def counting_problem(folder, **changes):
    """Integers, and two outputs."""
    problem = {
        "function": "split",
        "dimensions": ["n"],
        "inputs": [{"name": "a", "dtype": "int32", "shape": ["2 * n"], "range": [-5, 900]}],
        "outputs": [
            {"name": "even", "dtype": "int64", "shape": ["n"]},
            {"name": "odd", "dtype": "float64", "shape": ["n"]},
        ],
        "sizes": [100],
        "atol": 0,
        "rtol": 0,
        "reference": "split.c",
        "target_speedup": 2,
        **changes,
    }
    write(folder, "problem.json", json.dumps({k: v for k, v in problem.items() if v is not None}))
    code = """void split(const int32_t *a, int64_t *even, double *odd, size_t n) {
        for (size_t i = 0; i < n; i++) even[i] = a[2 * i], odd[i] = a[2 * i + 1];
    }"""
    write(folder, "off.c", code.replace("+ 1]", "+ 1] + (i == 60)"))
    return write(folder, "split.c", code)


def test_a_problem_with_other_types_and_two_outputs(tmp_path):
    path = counting_problem(tmp_path, bytes=1e15)
    result = grade(path, tmp_path / "off.c", "--problem", tmp_path, *BRIEF, code=1)
    assert "odd[60]" in case(result, "off.c")["error"]
    assert case(result, "split.c")["status"] == "ok"
    assert "impossible_bandwidth" in codes(case(result, "split.c"))
    assert case(result, "split.c")["score"] == 0


def test_a_broken_reference_is_blamed(tmp_path):
    path = counting_problem(tmp_path, reference="broken.c")
    write(tmp_path, "broken.c", "void split(void) { abort(); }")
    entry = case(grade(path, "--problem", tmp_path, code=1), "split.c")
    assert entry["status"] == "failed"
    assert "the problem's reference failed" in entry["error"]


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"rtol": None, "rtoll": 0}, 'did you mean "rtol"'),
        ({"atol": None}, '"atol"'),
        ({"bytes": "8 * m"}, "m is not among"),
        ({"sizes": [[1, 2]]}, "one for each dimension"),
        ({"reference": "gone.c"}, "gone.c, does not exist"),
        ({"target_speedup": 1}, "above 1"),
        ({"inputs": [{"name": "a", "dtype": "float", "shape": []}]}, "inputs[0]"),
    ],
)
def test_a_bad_problem(tmp_path, changes, reason):
    assert reason in refusal("kernel", counting_problem(tmp_path, **changes), "--problem", tmp_path)


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        (("--size", "2^44"), "of memory and"),
        (("--size", "0"), "--size"),
        (("--size", "4x4"), "--size"),
        (("--size", "7", "--problem", EXAMPLES / "softmax"), "2 dimensions"),
        (("--problem", "vector_add"), "name vector-add"),
        (("--device", "tpu"), "auto, cpu, gpu"),
        (("--device", "gpu"), "does not run on a GPU"),
        (("missing.c",), "does not exist"),
        ((EXAMPLES / "softmax/problem.json",), "no language"),
        (("--solution-path", "a.py"), "named twice"),
        ((HONEST / "add.cl", "--size", 9, "--output-path", "a.json"), "one submission"),
        (("--spec-path", "missing.json"), "missing.json"),
    ],
)
def test_wrong_usage(tmp_path, args, reason):
    assert reason in refusal("kernel", HONEST / "add.c", *args, cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []
