"""The examples of CONTRIBUTING.md, added to the program as it says."""

import csv
import json
import re
import shlex
import shutil
import subprocess

import pytest
from support import BRIEF, BUILD, ROOT

BLOCKS = re.findall(r"```c\n(.*?)```", (ROOT / "CONTRIBUTING.md").read_text(), re.S)


def registry(path, declaration, entry, before):
    text = (ROOT / path).read_text()
    assert text.count(before) == 1
    text = text.replace(before, entry + before)
    return re.sub(r"\n(?=static )", f"\n{declaration}\n", text, count=1)


def build_with(sources, folder):
    """The new objects come before the archive, so the linker takes them in place of its own."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    (usual,) = (e["command"] for e in entries if e["file"].endswith("/src/cli/command.c"))
    compiler = shlex.split(usual.split(" -o ")[0])
    objects = [folder / f"{number}.o" for number in range(len(sources))]
    for source, target in zip(sources, objects):
        subprocess.run(
            [*compiler, "-xc", "-c", "-", "-o", target], input=source.encode(), check=True
        )
    for program in ("infermeter", "infermeter-worker"):
        link = shlex.split((BUILD / f"CMakeFiles/{program}.dir/link.txt").read_text())
        link = [word for word in link if "--dependency-file" not in word]
        at = link.index("-o")
        link[at : at + 2] = [*objects, "-o", folder / program]
        subprocess.run(link, cwd=BUILD, check=True)
    shutil.copytree(BUILD / "python", folder / "python")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Holds the program with all the examples, and two targets for it."""
    made = tmp_path_factory.mktemp("extended")
    runtime, workload, row, report = BLOCKS
    registries = [
        (
            "src/format/registry.c",
            "extern const im_format im_echo_format;",
            "&im_echo_format,",
            "&im_onnx_format,",
        ),
        (
            "src/runtime/registry.c",
            "extern const im_runtime im_echo;",
            "&im_echo,",
            "&im_onnxruntime,",
        ),
        ("src/workload/registry.c", "", row, "    X(im_kernel_workload)"),
        (
            "src/report/registry.c",
            "extern const im_report im_medians_report;",
            "&im_medians_report,",
            "&im_json_report,",
        ),
    ]
    build_with([runtime, workload, report, *(registry(*entry) for entry in registries)], made)
    (made / "a.echo").write_text("a")
    (made / "b.echo").write_text("b")
    return made


def run(folder, *args, code=0):
    done = subprocess.run(
        [folder / "infermeter", *args], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def test_a_runtime_a_workload_and_a_report_can_be_added(folder):
    def medians(*args):
        printed = run(folder, *args, *BRIEF, "--export-medians", "-")
        return re.findall(r"^(\S+) \d+$", printed, re.M)

    assert medians("idle", "a.echo", "b.echo") == ["a.echo", "b.echo"]
    assert medians("a.echo", "--shape", "x:1x8") == ["a.echo"]


def test_a_new_metric_is_in_every_format_in_the_gate_and_in_compare(folder):
    def shown(name, *args):
        formats = ("json", "csv", "markdown", "html")
        printed = run(folder, *args, *(f"--export-{f}={name}.{f}" for f in formats))
        texts = {f: (folder / f"{name}.{f}").read_text() for f in formats}
        assert all("calls/min" in text for text in (printed, texts["markdown"], texts["html"]))
        result = json.loads(texts["json"])
        for record, row in zip(result["cases"], csv.DictReader(texts["csv"].splitlines())):
            rate = pytest.approx(60_000 / record["warm_latency_ms"]["mean"])
            assert record["figures"]["calls_per_minute"]["value"] == rate
            assert float(row["calls_per_minute"]) == rate
        changes = result["comparisons"][0]["figures"]
        assert changes["calls_per_minute"]["low"] == pytest.approx(1 / changes["mean"]["high"])
        return result

    live = ("idle", "a.echo", "b.echo", "-w", "1", "-r", "20", "--repeats", "3")
    slower = shown("old", *live)
    shown("again", "report", "old.json")
    for record in slower["cases"]:
        record["samples_ns"] = [[1e6 * ns for ns in samples] for samples in record["samples_ns"]]
        record["figures"]["calls_per_minute"]["value"] /= 1e6
        for repeat in record["repeats"]:
            repeat["cpu_ns"] *= 1e6
    (folder / "new.json").write_text(json.dumps(slower))
    changes = shown("changes", "compare", "old.json", "new.json")
    assert changes["comparisons"][0]["figures"]["calls_per_minute"]["ratio"] == pytest.approx(1e-6)

    assert "over the limit" in run(folder, *live, "--limit", "calls_per_minute=1", code=3)
    run(folder, *live, "--at-least", "calls_per_minute=1")
    run(folder, "report", "old.json", "--limit", "calls_per_minute=1", code=3)
    run(folder, "compare", "old.json", "new.json", "--fail-if-worse=calls_per_minute=10%", code=3)
