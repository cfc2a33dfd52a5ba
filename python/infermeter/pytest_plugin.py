"""The fixture `speed`, a summary of what it measured, and turns for it under xdist."""

from __future__ import annotations

import fcntl
import re
from collections.abc import Iterator, Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import Any

import pytest

from . import _Model, _program
from ._result import Error, Result

__all__ = ["Speed"]

PROPERTY = "infermeter"
NOTHING = 'nothing is asserted; give by, limit or at_least a value, as in limit={"p99": "20ms"}'
HEADINGS = ("test", "case", "p50", "ratio", "verdict", "gate")


class Speed:
    """Assertions on speed. Other keywords are as for `infermeter.run`. One that cannot be decided
    within `time` fails, since it has shown nothing."""

    def __init__(self, test: Any) -> None:
        self._test = test

    def not_slower(
        self, candidate: _Model, *, than: _Model, by: str = "5%", **flags: Any
    ) -> Result:
        __tracebackhide__ = True
        return self._judge([than, candidate], {**flags, "fail_if_slower": by})

    def within(
        self,
        *models: _Model,
        limit: Mapping[str, object] | None = None,
        at_least: Mapping[str, object] | None = None,
        **flags: Any,
    ) -> Result:
        __tracebackhide__ = True
        if not limit and not at_least:
            raise Error(NOTHING)
        return self._judge(list(models), {**flags, "limit": limit, "at_least": at_least})

    def _judge(self, models: list[_Model], flags: dict[str, Any]) -> Result:
        __tracebackhide__ = True
        try:
            result = _program.measure(flags.pop("command", "run"), models, flags | {"check": True})
        except Error as error:
            if error.result is None:
                raise
            self._keep(error.result)
            raise AssertionError(f"{error}\n\n{error.result}") from None
        self._keep(result)
        if not (result.data.get("gate") or {}).get("checks"):
            raise Error(NOTHING)
        return result

    def _keep(self, result: Result) -> None:
        # Properties reach the process that prints the summary, even from a worker of xdist.
        self._test.user_properties += [(PROPERTY, row) for row in summarise(result)]
        history = self._test.config.getoption("infermeter_save")
        if history:
            folder = self._test.config.invocation_params.dir / history
            folder /= re.sub(r"[^\w.-]+", "_", self._test.nodeid)[-200:]
            folder.mkdir(parents=True, exist_ok=True)
            # Tests whose cases have one name are still different series.
            result.data["run"] = self._test.nodeid
            result.save(folder / f"{datetime.now(timezone.utc):%Y%m%dT%H%M%S.%f}.json")


def summarise(result: Result) -> Iterator[list[str]]:
    checks = (result.data.get("gate") or {}).get("checks", ())
    for row in result.rows():
        outcomes = {check["outcome"] for check in checks if check["case"] == row["case"]}
        ratio = f"{row['ratio']:.3f}" if row.get("ratio") else ""
        if row.get("low") and row.get("high"):
            ratio += f" ({row['low']:.3f} to {row['high']:.3f})"
        yield [
            row["case"],
            f"{row['p50']:.4g} ms" if "p50" in row else row["status"],
            ratio,
            row.get("verdict", ""),
            next((each for each in ("failed", "undecided", "passed") if each in outcomes), ""),
        ]


@pytest.fixture  # type: ignore[untyped-decorator]
def speed(request: Any) -> Speed:
    """Asserts that a model or function is not slower than another, or is within limits."""
    return Speed(request.node)


def pytest_addoption(parser: Any) -> None:
    parser.getgroup("infermeter").addoption(
        "--infermeter-save",
        metavar="DIR",
        help="add each result of the fixture `speed` to its test's folder in DIR",
    )


class Turns:
    """A test that measures runs alone, and the others side by side."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)  # type: ignore[untyped-decorator]
    def pytest_runtest_protocol(self, item: Any) -> Iterator[None]:
        with open(self.folder / "infermeter-machine.lock", "w") as machine:
            # Whoever waits for the machine holds the queue, or it would never come free.
            with open(self.folder / "infermeter-queue.lock", "w") as queue:
                fcntl.flock(queue, fcntl.LOCK_EX)
                fcntl.flock(machine, fcntl.LOCK_EX if measures(item) else fcntl.LOCK_SH)
            yield
            # A process that the test forked may still have the file open.
            fcntl.flock(machine, fcntl.LOCK_UN)


def measures(item: Any) -> bool:
    return "speed" in getattr(item, "fixturenames", ())


def pytest_collection_finish(session: Any) -> None:
    config = session.config
    if hasattr(config, "workerinput") and any(map(measures, session.items)):
        # xdist gives each worker a folder within one that they share.
        shared = Path(config.option.basetemp).parent
        shared.mkdir(parents=True, exist_ok=True)
        config.pluginmanager.register(Turns(shared))


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = [report for group in terminalreporter.stats.values() for report in group]
    rows = [
        (report.nodeid, *row)
        for report in reports
        if getattr(report, "when", None) == "teardown"
        for name, row in report.user_properties
        if name == PROPERTY
    ]
    if not rows:
        return
    table = [HEADINGS, *sorted(rows, key=lambda row: row[0])]
    widths = [max(map(len, column)) for column in zip(*table)]
    terminalreporter.section("infermeter")
    for row in table:
        terminalreporter.line("  ".join(map(str.ljust, row, widths)).rstrip())
