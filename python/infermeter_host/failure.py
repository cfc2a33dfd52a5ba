"""Turns an exception into a message: what went wrong, and where in the user's code."""

from __future__ import annotations

import os
import sys
import sysconfig
import traceback
from types import TracebackType

from .protocol import how_to_install

# A message is cut at 4 kB, and should keep its frames.
MOST_FRAMES = 8
MOST_CHARACTERS = 1500
HOST = os.path.dirname(__file__) + os.sep
LIBRARIES = tuple(sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "platlib"))


def summarise(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"the code called sys.exit({error.code!r}); it must return instead"
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return f"{error} in {sys.prefix}; if it is a package, {how_to_install('PACKAGE')}"
    text = "".join(traceback.format_exception_only(type(error), error)).strip()
    # TorchScript puts its cause after a long listing.
    half = MOST_CHARACTERS // 2
    return text if len(text) <= MOST_CHARACTERS else f"{text[:half]}\n...\n{text[-half:]}"


def worth_showing(frames: TracebackType | None) -> list[traceback.FrameSummary]:
    """The user's own frames; failing that, the last one in a library."""
    outside = [
        frame
        for frame in traceback.extract_tb(frames)
        if not frame.filename.startswith((HOST, "<frozen ")) and frame.name != "import_module"
    ]
    own = [frame for frame in outside if not frame.filename.startswith(LIBRARIES)]
    return own[-MOST_FRAMES:] or outside[-1:]


def describe(error: BaseException, frames: TracebackType | None) -> str:
    lines = [summarise(error)]
    for frame in worth_showing(frames):
        lines.append(f'  File "{frame.filename}", line {frame.lineno}, in {frame.name}')
        if frame.line:
            lines.append(f"    {frame.line[:160]}")
    if error.__cause__:
        lines.append(f"caused by {summarise(error.__cause__)}")
    return "\n".join(lines)
