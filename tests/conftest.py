"""Loads with pytest alone, as on a machine that has only an installed wheel."""

import os
import signal
import subprocess

import pytest

# Reports would wrap. Python's readline sets it without telling os.environ.
os.environ.pop("COLUMNS", None)
os.unsetenv("COLUMNS")

# Under nohup or in the background these are ignored, which the processes of a test would inherit.
signal.signal(signal.SIGHUP, signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """In CI only missing hardware may skip a test."""
    report = yield
    if report.skipped and os.environ.get("CI") and "no hardware" not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """An installation that has since been moved."""
    from support import BUILD, CMAKE

    folder = tmp_path_factory.mktemp("installed")
    subprocess.run([CMAKE, "--install", BUILD, "--strip", "--prefix", folder / "first"], check=True)
    return (folder / "first").rename(folder / "prefix")


@pytest.fixture(scope="session")
def decimal_comma(tmp_path_factory):
    """The variables that select a German locale."""
    if not os.path.exists("/usr/share/i18n/locales/de_DE"):
        pytest.skip("the package locales is not installed")
    folder = tmp_path_factory.mktemp("locales")
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", folder / "de_DE"], check=True)
    return {"LOCPATH": str(folder), "LC_ALL": "de_DE"}


@pytest.fixture(scope="module")
def page():
    import browser

    if not browser.PROGRAM:
        pytest.skip("Chromium is not installed")
    with browser.chromium() as instance:
        yield instance
