"""The examples of CONTRIBUTING.md, added to the program as it says."""

import json
import re
import shlex
import shutil
import subprocess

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


def test_a_runtime_a_workload_and_a_report_can_be_added(tmp_path):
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
        ("src/cli/command.c", "im_planner im_idle_plan;", row, '{"doctor", "",'),
        (
            "src/report/registry.c",
            "extern const im_report im_medians_report;",
            "&im_medians_report,",
            "&im_json_report,",
        ),
    ]
    build_with([runtime, workload, report, *(registry(*entry) for entry in registries)], tmp_path)

    def medians(*args):
        command = [tmp_path / "infermeter", *args, *BRIEF, "--export-medians", "-"]
        printed = subprocess.check_output(command, cwd=tmp_path, text=True)
        return re.findall(r"^(\S+) \d+$", printed, re.M)

    (tmp_path / "a.echo").write_text("a")
    (tmp_path / "b.echo").write_text("b")
    assert medians("idle", "a.echo", "b.echo") == ["a.echo", "b.echo"]
    assert medians("a.echo", "--shape", "x:1x8") == ["a.echo"]
