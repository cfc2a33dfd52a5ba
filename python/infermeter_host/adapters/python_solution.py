"""Runs Solution().solve(spec_path), and finds the program in what it returns."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

from ..protocol import BaseAdapter, Json, Refusal
from ..user import import_file

FORMS = '{"code": ...}, {"program_path": ...}, a path, or the code itself'


def looks_like_path(text: str) -> bool:
    return os.path.isfile(text) or (text.endswith(".py") and "\n" not in text)


def from_text(text: str) -> object:
    if looks_like_path(text.strip()):
        return {"program_path": text.strip()}
    try:
        return json.loads(text)
    except ValueError:
        return {"code": text}


class Adapter(BaseAdapter):
    def load(self) -> None:
        os.environ.update(self.stage["environment"])
        sys.dont_write_bytecode = True
        solution = getattr(import_file(self.target), "Solution", None)
        if solution is None:
            self.artifact = {"program_path": os.path.abspath(self.target)}
        else:
            self.artifact = self.understand(solution().solve(Path(self.stage["spec_path"])))

    def understand(self, answer: object) -> Json:
        if isinstance(answer, os.PathLike):
            answer = {"program_path": answer}
        elif isinstance(answer, str):
            answer = from_text(answer)
        if isinstance(answer, dict) and isinstance(answer.get("code"), str):
            return {"code": answer["code"]}
        if isinstance(answer, dict) and isinstance(answer.get("program_path"), (str, os.PathLike)):
            return {"program_path": self.locate(os.fspath(answer["program_path"]))}
        raise Refusal(f"solve returned {answer!r:.80}; it must return {FORMS}")

    def locate(self, path: str) -> str:
        for folder in (os.getcwd(), os.path.dirname(os.path.abspath(self.target))):
            if os.path.isfile(os.path.join(folder, path)):
                return os.path.abspath(os.path.join(folder, path))
        raise Refusal(f"solve named {path}, which does not exist; check the path")

    def describe(self) -> Json:
        return {"runtime": {"name": "python"}, "artifact": self.artifact}
