"""Starts the program, and turns what it leaves into a Result or an Error."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ._functions import carry_all
from ._result import Error, Result
from ._words import new_path, words

NAME = "infermeter"
EXIT_USAGE, EXIT_INTERRUPTED = 2, 130


def find_program() -> str:
    """That of this package's own wheel, whose environment need not be active."""
    import importlib.metadata

    if os.environ.get("INFERMETER"):
        return os.environ["INFERMETER"]
    for wheel in importlib.metadata.distributions(name=NAME):
        for file in wheel.files or ():
            if file.name == NAME and os.path.isfile(str(file.locate())):
                return str(file.locate())
    program = shutil.which(NAME)
    if not program:
        raise Error(
            "the program is not installed; install the wheel, or set INFERMETER to its path"
        )
    return program


def has_refused(process: subprocess.Popen[str]) -> bool:
    try:
        return process.wait(0.5) == EXIT_USAGE
    except subprocess.TimeoutExpired:
        return False


def relay(process: subprocess.Popen[str]) -> str:
    """Passes on progress and notices, and returns the last message, which may be a refusal."""
    assert process.stderr
    message, refused = "", False
    for line in process.stderr:
        if line.startswith(f"{NAME}: "):
            message, refused = "", has_refused(process)
        message += line.removeprefix(f"{NAME}: ")
        if not refused:
            sys.stderr.write(line)
    return message.strip()


def end(process: subprocess.Popen[str]) -> None:
    """It gets the time to cancel its jobs and write its exports, unless Ctrl-C comes again."""
    try:
        process.send_signal(signal.SIGINT)
        process.communicate()
    finally:
        process.kill()


def as_target(target: Any, folder: Path) -> str:
    if isinstance(target, Result):
        target.save(path := new_path(folder, "result.json"))
        return str(path)
    if not isinstance(target, (str, os.PathLike)):
        raise Error(f"a {type(target).__name__} cannot be measured; give a path or a function")
    return os.fspath(target)


def call(
    command: str, targets: Sequence[Any], flags: dict[str, Any], folder: Path
) -> tuple[int, str]:
    """Its exit code, for a run that gave a result, and what it printed."""
    named = [as_target(target, folder) for target in targets]
    line = [find_program(), command, *words(flags, folder), "--", *named]
    # Models that need Python then find the caller's, as a notebook's is seldom the active one.
    variables = {**os.environ, "VIRTUAL_ENV": sys.prefix}
    printed = new_path(folder, "printed.txt")
    with open(printed, "wb") as output:
        process = subprocess.Popen(
            line,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
        )
    with process:
        try:
            message = relay(process)
            code = process.wait()
        except BaseException:
            end(process)
            raise
    if code in (EXIT_INTERRUPTED, -signal.SIGINT):
        raise KeyboardInterrupt
    if code < 0:
        raise Error(f"the program was ended by signal {-code}", code)
    if code == EXIT_USAGE:
        raise Error(message, code)
    return code, printed.read_text(encoding="utf-8", errors="replace")


def describe(command: str, targets: Sequence[Any], flags: dict[str, Any]) -> str:
    with tempfile.TemporaryDirectory(prefix=f"{NAME}-") as folder:
        return call(command, targets, flags, Path(folder))[1]


def failures(result: Result) -> str:
    checks = (result.data.get("gate") or {}).get("checks", ())
    lines = [
        f"{case.name}: {case.error}"
        for case in result.cases
        if case.status not in ("ok", "skipped")
    ]
    lines = lines or [
        f"{check['case']}: {check['outcome']}: {check['message']}"
        for check in checks
        if check["outcome"] != "passed"
    ]
    return "\n".join(lines) or repr(result)


def measure(command: str, targets: Sequence[Any], flags: dict[str, Any]) -> Result:
    check = flags.pop("check", True)
    with tempfile.TemporaryDirectory(prefix=f"{NAME}-") as name:
        folder = Path(name)
        for key in ("export_json", "export_html"):
            flags[key] = flags.get(key) or new_path(folder, key)
        if any(key.startswith("export_") and str(value) == "-" for key, value in flags.items()):
            raise Error("an export cannot go to standard output from Python; name a file")
        code, text = call(command, carry_all(targets, flags, folder), flags, folder)
        result = Result(
            json.loads(Path(flags["export_json"]).read_bytes()),
            text,
            Path(flags["export_html"]).read_text(encoding="utf-8"),
        )
    if code and check:
        raise Error(failures(result), code, result)
    return result
