"""Prints the platform tag that the binaries under a folder have earned, or says why they have not.

Usage: wheel_tag.py FOLDER
"""

from __future__ import annotations

import platform
import re
import subprocess
import sys
from pathlib import Path

GLIBC = (2, 28)
OF_GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv|util)\.so|ld-linux")
ELF, MACH_O = b"\x7fELF", b"\xcf\xfa\xed\xfe"


def binaries(folder: Path, magic: bytes) -> list[Path]:
    files = filter(Path.is_file, sorted(folder.rglob("*")))
    return [path for path in files if path.read_bytes().startswith(magic)]


def versions(pattern: str, text: str) -> list[tuple[int, int]]:
    return [(int(major), int(minor)) for major, minor in re.findall(pattern, text)]


def linux(folder: Path) -> str:
    """Each binary may ask only for the others, and for symbols that the oldest glibc has."""
    files = binaries(folder, ELF)
    carried = {path.name for path in files}
    for path in files:
        headers = subprocess.check_output(["objdump", "--private-headers", path], text=True)
        for name in re.findall(r"NEEDED +(\S+)", headers):
            if name not in carried and not OF_GLIBC.match(name):
                sys.exit(f"{path.name} needs {name}, which is not carried along")
        newest = max(versions(r"GLIBC_(\d+)\.(\d+)", headers), default=GLIBC)
        if newest > GLIBC or "GLIBC_ABI_" in headers:
            sys.exit(f"{path.name} needs a glibc newer than {GLIBC[0]}.{GLIBC[1]}")
    return f"manylinux_{GLIBC[0]}_{GLIBC[1]}_{platform.machine()}"


def macos(folder: Path) -> str:
    """From macOS 11 on, pip knows only whole versions."""
    commands = subprocess.check_output(["otool", "-l", *binaries(folder, MACH_O)], text=True)
    major, minor = max(versions(r"minos (\d+)\.(\d+)", commands))
    return f"macosx_{major + (minor > 0)}_0_{platform.machine()}"


if __name__ == "__main__":
    print((macos if sys.platform == "darwin" else linux)(Path(sys.argv[1])))
