"""The source tree keeps to the order and the borders that docs/architecture.md gives."""

import graphlib
import json
import re
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest
from support import BUILD, ROOT

SOURCES = {
    str(path.relative_to(ROOT / "src")): path.read_text() for path in ROOT.glob("src/**/*.[ch]")
}
ARCHITECTURE = (ROOT / "docs/architecture.md").read_text()


def calls():
    """(module, module) for each symbol that one object file takes from another."""
    objects = {}
    for entry in json.loads((BUILD / "compile_commands.json").read_text()):
        source = Path(entry["directory"], entry["file"]).resolve()
        built = Path(entry["directory"], re.search(r" -o (\S+)", entry["command"])[1])
        if source.is_relative_to(ROOT / "src") and built.exists():
            objects[str(built)] = str(source.relative_to(ROOT / "src"))[:-2]
    listing = subprocess.check_output(["nm", "-AgP", *objects], text=True)
    defined, used = {}, []
    for built, symbol, kind in re.findall(r"^(.*): (\S+) (\w)", listing, re.M):
        if kind == "U":
            used.append((objects[built], symbol))
        # The library stands in for the registry of runtimes, which nothing else then sees.
        elif symbol not in defined or not objects[built].startswith("api/"):
            defined[symbol] = objects[built]
    return {(module, defined[symbol]) for module, symbol in used if symbol in defined}


@pytest.fixture(scope="module")
def uses():
    """A module is a .c and its .h. Calls show what a header with several .c files would hide."""
    found = calls()
    assert ("cli/main", "cli/help") in found
    for path, text in SOURCES.items():
        found |= {(path[:-2], used) for used in re.findall(r'^#include "(\w+/.*)\.h"', text, re.M)}
    return sorted((user, used) for user, used in found if user != used)


def orders():
    """The folders of src/ in order, and those within each folder that has a row of its own."""
    top = re.findall(r"^\| ((?:`\w+` ?)+) \|", ARCHITECTURE, re.M)
    inner = re.findall(r"^\| `(\w+/)` \| ((?:`\w+` ?)+) \|", ARCHITECTURE, re.M)
    assert {folder for folder, _ in inner} >= {"format/", "engine/", "measure/"}
    return [(folder, re.findall(r"\w+", row)) for folder, row in [("", " ".join(top)), *inner]]


@pytest.mark.parametrize(
    ("folder", "order"), orders(), ids=lambda x: x if isinstance(x, str) else ""
)
def test_uses_never_point_back(uses, folder, order):
    assert set(order) == {entry.stem for entry in (ROOT / "src" / folder).iterdir()}

    def place(module):
        return order.index(module.removeprefix(folder).split("/")[0])

    within = [pair for pair in uses if all(module.startswith(folder) for module in pair)]
    assert [f"{user} uses {used}" for user, used in within if place(used) > place(user)] == []


def test_no_modules_form_a_circle(uses):
    graph = defaultdict(set)
    for user, used in uses:
        graph[user].add(used)
    graphlib.TopologicalSorter(graph).prepare()


def folders_with(parent, mark):
    return {
        path.split("/")[1]
        for path, text in SOURCES.items()
        if path.startswith(parent) and path.count("/") > 1 and re.search(mark, text, re.M)
    }


# Python is left out: it is also the host of other runtimes, an option and a language of kernels.
NAMES = (
    folders_with("format/", r"^const im_format \w+ =") | folders_with("runtime/", r"\.formats =")
) - {"python"}
SHORT_NAMES = {"onnxruntime": ["ort"], "pytorch": ["torch"], "coreml": ["mlmodelc?", "mlpackage"]}
MAY_NAME = {
    # Their keys are frozen, and some hold such names.
    "report/flat/": NAMES,
    # All of it is help for users.
    "manual/": NAMES,
    # Some of this runtime's own providers are called so.
    "runtime/onnxruntime/": {"coreml", "openvino"},
    # Its title ends so.
    "format/executorch/": {"pytorch"},
    # A file of weights alone is opened by the user's loader.
    "format/pytorch/": {"safetensors"},
    # It is exported to that.
    "format/safetensors/": {"onnx"},
    # Kernels in Python use torch as a library of tensors.
    "workload/kernel/": {"pytorch"},
}
STRING = r'"(?:\\.|[^"\\\n])*"'


def code_of(text):
    """Without comments, the help of options and the examples of commands."""
    text = re.sub(rf"({STRING}|'\\?.')|/\*.*?\*/", lambda m: m[1] or " ", text, flags=re.S)
    return re.sub(
        rf"\.help =(\s*{STRING})+|\(const im_example\[\]\)\{{.*?\{{0\}}", "", text, flags=re.S
    )


def names_in(text):
    words = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", code_of(text))).lower()
    return {
        name
        for name in NAMES
        if re.search(rf"\b({'|'.join([' ?'.join(name), *SHORT_NAMES.get(name, [])])})\b", words)
    }


def allowed_in(path):
    """A folder may hold its own name, and a runtime's those of the formats that it runs."""
    if re.fullmatch(r"(format|runtime|inputs)/registry\.c", path):
        return NAMES
    allowed = set().union(*(names for start, names in MAY_NAME.items() if path.startswith(start)))
    parent, folder = path.split("/")[:2]
    if parent in ("format", "runtime", "inputs") and folder in NAMES:
        own = "".join(
            text for other, text in SOURCES.items() if other.startswith(f"{parent}/{folder}/")
        )
        allowed |= {
            folder,
            *re.findall(r"&im_(\w+)_format", "".join(re.findall(r"\.formats =[^}]*", own))),
        }
    return allowed


def test_no_code_names_a_runtime_or_a_format_outside_its_folder_and_its_registry():
    assert {"onnx", "onnxruntime", "coreml", "pytorch"} <= NAMES
    strays = {path: names_in(text) - allowed_in(path) for path, text in SOURCES.items()}
    assert {path: names for path, names in strays.items() if names} == {}


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("runtime == &im_onnxruntime", {"onnxruntime"}),
        ('im_str_ends(path, ".onnx")', {"onnx"}),
        ('#include "format/coreml/description.h"', {"coreml"}),
        ('im_fail(err, "Core ML cannot")', {"coreml"}),
        ('im_json_text(params, "ort_lib", NULL)', {"onnxruntime"}),
        ("OrtSession *session;", {"onnxruntime"}),
        ('"torch.set_num_threads"', {"pytorch"}),
        ('/* as in ONNX */ report(port, "torchaudio"); {.help = "an ONNX model"}', set()),
    ],
)
def test_a_name_is_found_in_any_spelling(code, names):
    assert names_in(code) == names
