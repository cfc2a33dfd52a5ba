"""A result file as objects. They only read it: docs/results.md has the meaning of each key."""

from __future__ import annotations

import html
import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

Json = dict[str, Any]


@dataclass(frozen=True)
class Figure:
    value: float
    unit: str
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Case:
    name: str
    status: str
    error: str | None
    figures: dict[str, Figure]
    warnings: list[str]


@dataclass(frozen=True)
class Comparison:
    """`ratio` is the case's time over the reference's. With one repeat it has no bounds."""

    case: str
    reference: str
    verdict: Literal["faster", "slower", "same", "inconclusive"]
    ratio: float
    low: float | None
    high: float | None
    outputs_agree: bool | None  # None if they were not compared


def _case(entry: Json) -> Case:
    figures = {
        name: Figure(figure["value"], figure["unit"], figure["low"], figure["high"])
        for name, figure in entry.get("figures", {}).items()
    }
    warnings = [warning["message"] for warning in entry.get("warnings", ())]
    return Case(entry["name"], entry["status"], entry.get("error"), figures, warnings)


def _comparison(entry: Json) -> Comparison:
    fields = {key: entry[key] for key in ("case", "reference", "verdict", "ratio", "low", "high")}
    return Comparison(**fields, outputs_agree=(entry.get("outputs") or {}).get("agree"))


class Result:
    """It prints as the terminal's report, and shows as the page in a notebook."""

    def __init__(self, data: Json, text: str, page: str) -> None:
        self.data = data  # the whole file
        self.cases = [_case(entry) for entry in data.get("cases", ())]
        self.comparisons = [_comparison(entry) for entry in data.get("comparisons", ())]
        self._text, self._page = text, page

    def rows(self) -> list[Json]:
        """One flat row for each case, as `pandas.DataFrame` takes them."""
        compared = {comparison.case: vars(comparison) for comparison in self.comparisons}
        return [
            {
                "case": case.name,
                "status": case.status,
                **self.data["groups"][entry["group"]].get("axes", {}),
                **entry.get("axes", {}),
                **{name: figure.value for name, figure in case.figures.items()},
                **compared.get(case.name, {}),
            }
            for case, entry in zip(self.cases, self.data.get("cases", ()))
        ]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the result file, which `report`, `compare` and `trend` read."""
        Path(path).write_text(json.dumps(self.data), encoding="utf-8")

    def __repr__(self) -> str:
        return self._text.rstrip()

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and the notebook's leave each other alone.
        style = "width: 100%; height: 45em; border: 0; resize: vertical"
        page = html.escape(self._page)
        return f'<iframe title="infermeter" sandbox style="{style}" srcdoc="{page}"></iframe>'


class Error(Exception):
    """The program's message and exit code, with the result if there was one."""

    def __init__(self, message: str, exit_code: int = 2, result: Result | None = None) -> None:
        super().__init__(message)
        self.exit_code = exit_code
        self.result = result
