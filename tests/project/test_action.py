"""The GitHub action and the workflows."""

import re
import shutil
import subprocess

import models
import pytest
from action import ACTION, run_step
from support import PROGRAM, ROOT

CHECKERS = ROOT / ".deps/actions/bin"


def check(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    return done.stdout + done.stderr if done.returncode else None


def test_actionlint_passes_the_workflows_and_the_docs_use_of_the_action(tmp_path):
    shutil.copytree(ROOT / ".github", tmp_path / ".github")
    shutil.copy(ROOT / "action.yml", tmp_path)
    (tmp_path / ".git").mkdir()
    (job,) = re.findall(r"^```yaml\n(.*?)^```", (ROOT / "docs/ci.md").read_text(), re.M | re.S)
    job, uses = re.subn(r"OWNER/infermeter@\w+", "./", job)
    assert uses == 1
    workflow = tmp_path / ".github/workflows/speed.yml"
    lint = (CHECKERS / "actionlint", f"-shellcheck={CHECKERS}/shellcheck")
    workflow.write_text(job)
    assert check(*lint, cwd=tmp_path) is None
    workflow.write_text(job.replace("fail-if-slower:", "slower:"))
    assert '"slower" is not defined' in check(*lint, cwd=tmp_path)


def test_the_scripts_pass_shellcheck_and_hold_no_expression():
    scripts = [step["run"] for step in ACTION["runs"]["steps"] if "run" in step]
    assert scripts and not any("${{" in script for script in scripts)
    for script in scripts:
        assert (
            check(CHECKERS / "shellcheck", "--shell=bash", "-", input=f"set -e\n{script}") is None
        )


@pytest.mark.parametrize("base, change, code", [(20, 1, 0), (1, 20, 3), (None, 1, 2)])
def test_the_gate_judges_a_pull_request(tmp_path, base, change, code):
    name = "-a $(model).onnx"
    (tmp_path / ".infermeter-base").mkdir()
    models.convolutions(tmp_path / name, layers=change)
    if base:
        models.convolutions(tmp_path / ".infermeter-base" / name, layers=base)
    done = run_step("gate", tmp_path, PROGRAM.parent, model=name, arguments="-w 1\n-r 5")
    assert done.returncode == code, done.stdout + done.stderr
    if base:
        assert "change" in (tmp_path / "GITHUB_STEP_SUMMARY").read_text()
        assert len(list((tmp_path / "RUNNER_TEMP/infermeter/reports").iterdir())) == 3
