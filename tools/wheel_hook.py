"""Has hatchling pack the program's installation, so that pip lays it into the environment."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class InstallationHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.prefix = Path(tempfile.mkdtemp())
        # pip isolates this process through PYTHONPATH, which must not reach the build's own Python.
        variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "DESTDIR")}
        command = ["make", "portable", f"PREFIX={self.prefix}", "COMPONENT=program"]
        subprocess.run(command, cwd=self.root, env=variables, check=True)
        for path in filter(Path.is_file, sorted(self.prefix.rglob("*"))):
            if path.parent == self.prefix / "bin":
                build_data["shared_scripts"][str(path)] = path.name
            else:
                build_data["shared_data"][str(path)] = str(path.relative_to(self.prefix))
        build_data["pure_python"] = False
        checker = [sys.executable, "tools/wheel_tag.py", str(self.prefix)]
        tag = subprocess.check_output(checker, cwd=self.root, text=True)
        build_data["tag"] = f"py3-none-{tag.strip()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        shutil.rmtree(self.prefix)
