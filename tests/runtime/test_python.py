"""The Python host, through python:MODULE:FACTORY."""

import json
import os
import subprocess
import sys
import textwrap

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from support import BRIEF, infermeter, measure, refusal

HERE = ("--python", sys.executable)


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    """An environment with nothing installed."""
    folder = tmp_path_factory.mktemp("bare")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return folder


def write(source, path="user.py"):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w") as file:
        file.write(textwrap.dedent(source))


def save_onnx(op, dtype=TensorProto.FLOAT, shape=(2, 3), inputs=("x",)):
    ports = [helper.make_tensor_value_info(name, dtype, shape) for name in (*inputs, "y")]
    graph = helper.make_graph([helper.make_node(op, inputs, ["y"])], op, ports[:-1], ports[-1:])
    opset = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opset, ir_version=9), "model.onnx")


def case_of(*args, **options):
    return measure(*args, *BRIEF, **options)["cases"][0]


def failure(*args):
    return case_of(*args, code=1)["error"]


def agreement(*args):
    return [row["outputs"]["agree"] for row in measure(*args, *HERE, *BRIEF)["comparisons"]]


def environment(**changes):
    kept = {k: v for k, v in os.environ.items() if k not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    return {**kept, **{key: str(value) for key, value in changes.items()}}


def test_import_load_and_call_are_timed_apart(bare):
    write("""
        import time
        time.sleep(0.03)
        def make():
            time.sleep(0.02)
            return lambda: time.sleep(0.005)
    """)
    case = case_of("python:user:make", "--python", bare)
    assert case["import_ms"] >= 30
    assert case["load_ms"] >= 20
    assert case["warm_latency_ms"]["min"] >= 5
    assert case["empty_call_ns"] > 0
    assert case["runtime"]["python"] == sys.version.split()[0]


def test_one_process_loads_once_and_makes_the_calls_asked_for():
    write("""
        def note(letter):
            with open("log", "a") as log:
                log.write(letter)
        def make():
            note("L")
            return lambda: note("c")
    """)
    infermeter("python:user:make", *HERE, "-w", 2, "-r", 5)
    with open("log") as log:
        text = log.read()
    assert text.count("L") == 1
    assert 1 + 2 + 5 <= text.count("c") <= 2 * (1 + 2 + 5)


def test_inputs_arrive_by_position_as_arrays():
    write("""
        import numpy
        def make():
            return lambda *arrays: numpy.savez("seen", *arrays)
    """)
    given = np.arange(6, dtype=np.int16).reshape(3, 2)
    np.save("given.npy", given)
    case_of("python:user:make", *HERE, "--input", "1=given.npy", "--shape", "0:2x0x4")
    seen = np.load("seen.npz")
    assert (seen["arr_0"].dtype, seen["arr_0"].shape) == (np.float32, (2, 0, 4))
    np.testing.assert_array_equal(seen["arr_1"], given, strict=True)


@pytest.mark.parametrize(
    "result, agrees",
    [
        ("a - b", True),
        ("b - a", False),
        ("numpy.asfortranarray(a - b)", True),
        ("(a - b).astype('>f8')", True),
        ("numpy.broadcast_to(a - b, a.shape)", True),
        ("{'extra': 1, 'y': a - b}", True),
        ("(None, [a - b])", True),
        ("types.SimpleNamespace(_hidden=a, out=a - b)", True),
        ("(a - b).T", False),
        ("None", False),
    ],
)
def test_outputs_are_compared_with_an_onnx_model(result, agrees):
    save_onnx("Sub", inputs=("a", "b"))
    write(f"import numpy, types\ndef make(): return lambda a, b: {result}")
    assert agreement("model.onnx", "python:user:make") == [agrees]


@pytest.mark.parametrize(
    "dtype, shape",
    [
        (TensorProto.STRING, (2, 2)),
        (TensorProto.BOOL, (3,)),
        (TensorProto.FLOAT16, ()),
        (TensorProto.BFLOAT16, (4,)),
        (TensorProto.INT64, (0, 2)),
    ],
)
def test_values_survive_the_round_trip(dtype, shape):
    save_onnx("Identity", dtype, shape)
    write("def make(): return lambda x: x")
    # Empty outputs neither agree nor differ; a changed shape would differ.
    assert agreement("python:user:make", "model.onnx") == [None if 0 in shape else True]


def test_plain_results_are_compared_without_numpy(bare):
    write("""
        def make(last=3):
            loop = []
            loop.append(loop)
            return lambda: ([1, 2, last], 0.5, True, "é", 2**70, loop, print)
        def other():
            return make(4)
    """)
    targets = ("python:user:make", "python:user.py:make", "python:user:other")
    rows = measure(*targets, "--python", bare, *BRIEF)["comparisons"]
    assert [row["outputs"]["max_abs"] for row in rows] == [0, 1]


def test_prints_never_reach_the_result():
    write("""
        import os, sys
        print('{"error": "import"}')
        def make():
            return lambda: (os.write(1, b"\\xff" * 100_000), print("\\udcff", file=sys.stderr))
    """)
    done = infermeter("python:user:make", *HERE, *BRIEF, "--export-json", "-")
    assert json.loads(done.stdout)["cases"][0]["status"] == "ok"


@pytest.mark.parametrize("when", ["parse()", "def make(): parse()", "def make(): return parse"])
def test_an_exception_shows_only_the_users_frames(when):
    write(f"import json\ndef parse():\n    json.loads('nonsense')\n{when}")
    error = failure("python:user:make", *HERE)
    assert error.startswith("json.decoder.JSONDecodeError: Expecting value")
    assert "user.py\", line 3, in parse\n    json.loads('nonsense')" in error
    assert error.count("File ") == error.count("user.py")


@pytest.mark.parametrize(
    "source, words",
    [
        ("def make(): return 3", "returned int"),
        ("make = 3", "name a function"),
        ("def maker(): pass", 'did you mean "maker"'),
        ("def make(:", "SyntaxError"),
        ("import sys\ndef make(): return sys.exit", "sys.exit"),
        ("def make(): return make()", "RecursionError"),
        ("def make(): raise OSError('\\0\\udcff' * 9999)", "OSError"),
        ("import absent_library", "pip install"),
        ("def make(): return lambda x, y: x", "--shape 0:SIZES --shape 1:SIZES"),
        ("import numpy\ndef make(): return lambda: numpy.ones([1] * 13)", "13 dimensions"),
    ],
)
def test_a_broken_factory_says_why(source, words):
    write(source)
    assert words in failure("python:user:make", *HERE)


def test_a_crash_names_the_line_and_spares_the_other_cases():
    write("""
        import os
        def crash():
            print("last words")
            os.abort()
        def fine():
            return int
    """)
    crashed, fine = measure("python:user:crash", "python:user:fine", *HERE, *BRIEF, code=1)["cases"]
    assert (crashed["status"], fine["status"]) == ("crashed", "ok")
    assert "last words" in crashed["error"]
    assert 'user.py", line 5 in crash' in crashed["error"]


@pytest.mark.parametrize("name", ["host", "protocol", "adapters", "json", "ctypes"])
def test_no_module_of_the_host_hides_the_users(name):
    write("def make(): return int", f"{name}.py")
    assert case_of(f"python:{name}:make", *HERE)["status"] == "ok"


def test_a_file_finds_its_neighbours_and_a_package_its_modules():
    write("from host import Model", "a b:c/entry.py")
    write("class Model:\n    load = staticmethod(lambda: int)", "a b:c/host.py")
    write("def make(): return int", "package/inner.py")
    cases = measure("python:a b:c/entry.py:Model.load", "python:package.inner:make", *HERE, *BRIEF)[
        "cases"
    ]
    assert [case["status"] for case in cases] == ["ok", "ok"]


def test_threads_reach_the_libraries():
    write("""
        import os
        assert os.environ["OMP_NUM_THREADS"] == "2"
        def make(): return int
    """)
    cases = measure("python:user:make", *HERE, *BRIEF, "--threads", "1,2", code=1)["cases"]
    assert [case["status"] for case in cases] == ["failed", "ok"]


@pytest.mark.parametrize(
    "args, words",
    [
        (["python:user"], "MODULE:FUNCTION"),
        (["python:absent.py:make"], "absent.py does not exist"),
        (["python:folder/user:make"], "must end in .py"),
        (["python:user:make", "--python", "/absent/python"], "/absent/python"),
        (["python:user:make", "--device", "cuda"], "in the factory"),
        (["absent.pt"], "absent.pt"),
        (["user.pt", "--loader", "load"], "--loader"),
    ],
)
def test_what_is_plainly_wrong_is_refused_before_timing(args, words):
    write("text", "user.pt")
    assert words in refusal(*args)


def test_a_missing_package_says_what_to_install_and_where(bare):
    write("def make(): return lambda x: x")
    write("text", "model.pt")
    for target, package in (("model.pt", "torch"), ("python:user:make", "numpy")):
        error = failure(target, "--shape", "0:1", "--python", bare)
        assert f"{package} is not installed in {bare}" in error
        assert f"{bare}/bin/python -m pip install {package}" in error
    assert f'no module "absent" in the working folder or in {bare}' in failure(
        "python:absent:make", "--python", bare
    )


def test_the_interpreter_is_the_named_else_the_active_else_that_on_path(bare):
    def interpreter(*args, **variables):
        case = case_of("python:user:make", *args, env=environment(**variables))
        return case["runtime"]["interpreter"]

    write("def make(): return int")
    ours = os.path.dirname(sys.executable)
    assert interpreter(*HERE, VIRTUAL_ENV=bare) == sys.executable
    assert interpreter(VIRTUAL_ENV=bare, CONDA_PREFIX=sys.prefix, PATH=ours) == f"{bare}/bin/python"
    assert interpreter(CONDA_PREFIX=bare, PATH=ours) == f"{bare}/bin/python"
    assert interpreter(CONDA_PREFIX="/absent", PATH=f"/absent::{bare}/bin") == f"{bare}/bin/python3"


def test_everything_onnx_works_with_no_python(tmp_path):
    save_onnx("Relu")
    write("def make(): return int")
    env = environment(PATH=tmp_path)
    result = measure("model.onnx", "model.onnx", *BRIEF, env=env)
    assert result["comparisons"][0]["outputs"]["agree"]
    assert "Relu" in infermeter("inspect", "model.onnx", env=env).stdout
    doctor = infermeter("doctor", env=env).stdout
    assert "libonnxruntime" in doctor
    assert "python3 is not on PATH" in doctor
    assert "install Python 3.9" in refusal("python:user:make", env=env)


def test_inspect_says_when_nothing_is_declared():
    write("def make(): return int")
    assert "--shape" in infermeter("inspect", "python:user:make", *HERE).stdout


def test_doctor_names_the_interpreter_and_what_it_lacks(bare):
    text = " ".join(infermeter("doctor", "--python", bare).stdout.split())
    assert f"python {sys.version.split()[0]} at {bare}/bin/python" in text
    assert "pytorch not usable: torch is not installed" in text


def test_onnx_runtime_is_told_not_to_report_home(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    write("""
        import os

        assert os.getenv("ORT_DISABLE_TELEMETRY") == "1"

        def make():
            return lambda: None
    """)
    assert case_of("python:user:make", *HERE)["status"] == "ok"


@pytest.mark.parametrize(
    "call",
    [
        "coroutine",
        "lambda: coroutine()",
        "lambda: loop.create_task(coroutine())",
        "generator",
        "async_generator",
        "lambda: map(lambda _: work()[0], [0])",
        "lambda: pool.submit(work)",
    ],
)
def test_work_that_a_call_only_promises_is_done_within_it(call):
    """A sleep is never shorter than was asked, so this holds under any load."""
    write(f"""
        import asyncio, concurrent.futures, time
        loop, pool = asyncio.new_event_loop(), concurrent.futures.ThreadPoolExecutor(1)
        def work():
            time.sleep(0.02)
            return [7.0]
        async def coroutine():
            await asyncio.sleep(0)
            return work()
        def generator():
            yield from work()
        async def async_generator():
            yield (await coroutine())[0]
        def lazy(): return {call}
        def eager(): return work
    """)
    result = measure("python:user:lazy", "python:user:eager", *HERE, *BRIEF, "--fail-if-different")
    lazy = result["cases"][0]
    assert min(lazy["warm_latency_ms"]["min"], lazy["cold_first_inference_ms"]) >= 20


def test_a_generator_that_raises_fails_its_case():
    write("def make(): return lambda: (1 / n for n in (1, 0))")
    (case,) = measure("python:user:make", *HERE, *BRIEF, code=1)["cases"]
    assert "ZeroDivisionError" in case["error"]
