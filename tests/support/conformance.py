"""The test models that the onnx package carries, and how many of them run with no flags."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import onnx
from onnx import numpy_helper
from support import BRIEF, infermeter

DATA = Path(onnx.__file__).parent / "backend" / "test" / "data"


def every_model():
    """Names such as node/test_add."""
    return sorted(str(path.parent.relative_to(DATA)) for path in DATA.glob("*/*/model.onnx"))


def read_value(path, declared):
    kind = declared.type.WhichOneof("value")
    message, convert = {
        "sequence_type": (onnx.SequenceProto(), numpy_helper.to_list),
        "optional_type": (onnx.OptionalProto(), numpy_helper.to_optional),
    }.get(kind, (onnx.TensorProto(), numpy_helper.to_array))
    message.ParseFromString(path.read_bytes())
    return convert(message)


def runs_on_its_own_data(name):
    """Whether ONNX Runtime's Python package can run it at all."""
    import onnxruntime

    onnxruntime.set_default_logger_severity(4)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    graph = onnx.load(DATA / name / "model.onnx").graph
    defaults = {tensor.name for tensor in graph.initializer}
    inputs = [value for value in graph.input if value.name not in defaults]
    try:
        feed = {
            value.name: read_value(DATA / name / "test_data_set_0" / f"input_{i}.pb", value)
            for i, value in enumerate(inputs)
        }
        onnxruntime.InferenceSession(DATA / name / "model.onnx", options).run(None, feed)
    except Exception:
        return False
    return True


def runnable(names):
    """Asks in another process, since the runtime prints."""
    asked = subprocess.run([sys.executable, __file__, *names], capture_output=True, check=True)
    return json.loads(asked.stdout)


def attempt(name, folder):
    """Runs a copy of the model, away from its data. Returns its case, or only an error."""
    copy = shutil.copy(DATA / name / "model.onnx", folder / "model.onnx")
    done = infermeter(copy, *BRIEF, "--timeout", "20s", "--export-json", "-", code=None)
    if not done.stdout:
        return {"status": "refused", "error": done.stderr.strip()}
    return json.loads(done.stdout)["cases"][0]


def cause(case):
    """A failure without its particulars, so that like ones fall together."""
    operator = re.findall(r"running (\w+) node", case["error"])
    if case["status"] == "failed" and operator:
        return f"no inputs found for {operator[-1]}"
    return case["status"] + ": " + re.sub(r'"[^"]*"|\d+', "_", case["error"])[:80]


if __name__ == "__main__":
    print(json.dumps([name for name in sys.argv[1:] if runs_on_its_own_data(name)]))
