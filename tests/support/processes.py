"""Watches the program while it runs."""

import contextlib
import subprocess
import time
from pathlib import Path

from support import PROGRAM


def state(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0]
    except OSError:
        return "gone"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return found


@contextlib.contextmanager
def started(*args, **options):
    """The running program, and a function that lists its workers."""
    options = {"stdout": subprocess.PIPE, "text": True, **options}
    with subprocess.Popen([PROGRAM, *map(str, args)], **options) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
        try:
            yield process, lambda: [int(pid) for pid in children.read_text().split()]
        finally:
            process.kill()
