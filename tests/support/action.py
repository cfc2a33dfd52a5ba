"""Runs a script of the GitHub action as a runner would."""

import os
import subprocess

import yaml
from support import ROOT

ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def run_step(name, folder, path, **inputs):
    (step,) = [step for step in ACTION["runs"]["steps"] if step.get("id") == name]
    given = {key: inputs.get(key, entry.get("default")) for key, entry in ACTION["inputs"].items()}
    variables = {key: given[text.split(".")[1].split()[0]] for key, text in step["env"].items()}
    for key in ("RUNNER_TEMP", "GITHUB_STEP_SUMMARY", "GITHUB_PATH"):
        variables[key] = str(folder / key)
    variables = {key: value for key, value in variables.items() if value is not None}
    variables["PATH"] = f"{path}:{os.environ['PATH']}"
    shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
    return subprocess.run(
        shell, cwd=folder, env=os.environ | variables, capture_output=True, text=True
    )
