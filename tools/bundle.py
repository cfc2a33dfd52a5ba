"""Copies libraries from a conda environment into an installation, with their licences.

Usage: bundle.py ENVIRONMENT PREFIX LIBRARY...; libraries outside the environment are passed over.
"""

from __future__ import annotations

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

Package = dict[str, Any]

DATA = ["fonts/DejaVuSans.ttf", "ssl/cacert.pem"]
OWN_BINARIES = ["infermeter-worker", "python/infermeter-worker.so", "../../bin/infermeter"]
# GCC's packages hold their exception to the GPL, but not the GPL.
GPL = Path("/usr/share/common-licenses/GPL-3")
NOTICE = """\
These builds from conda-forge are in lib/infermeter, each with its licence in the folder of its name
here. Their debugging information is removed, the path of the build environment is blanked in them,
and ICU's data is left empty. They are linked dynamically, and can be replaced. Sources are at the
addresses given.

"""
FROM_WHEEL = """
This one is its makers' own build, unchanged. infermeter turns its telemetry off.

onnxruntime (from PyPI): MIT; https://onnxruntime.ai
"""


def shed(library: Path, content: bytes) -> None:
    """ICU is here only for libcurl's cookies, which are never on, and its data takes over 30 MB.
    With no valid data, ICU's calls return an error."""
    if icu := re.match(r"libicudata\.so\.(\d+)", library.name):
        command = [*os.environ.get("CC", "cc").split(), "-shared", "-nostdlib", "-xc", "-"]
        empty = f"const double icudt{icu[1]}_dat[16] = {{0}};".encode()
        subprocess.run([*command, f"-Wl,-soname,{icu[0]}", "-o", library], input=empty, check=True)
    elif content.startswith(b"\x7fELF") and b"\0.debug_info\0" in content:
        subprocess.run(["strip", "--strip-unneeded", library], check=True)


def place(source: Path, target: Path, environment: Path) -> None:
    """Blanks the build's paths, lest whoever later owns them decide what the file loads."""
    content = source.read_bytes()
    folders = (environment, environment.with_name("onnxruntime"))
    for path in {bytes(form) for folder in folders for form in (folder, folder.resolve())}:
        content = content.replace(path, b"/dev/null/".ljust(len(path), b"_")[: len(path)])
    mode = 0o755 if source.stat().st_mode & 0o100 else 0o644
    # By rename, since a running program may have the old file mapped.
    fresh = target.with_name(target.name + ".new")
    fresh.write_bytes(content)
    shed(fresh, content)
    fresh.chmod(mode)
    if sys.platform == "darwin" and target.suffix not in (".ttf", ".pem"):
        subprocess.run(["codesign", "--force", "--sign", "-", fresh], check=True)
    fresh.replace(target)


def licence_files(package: Package, environment: Path) -> dict[str, Path]:
    folder = Path(package["extracted_package_dir"]) / "info/licenses"
    files = {str(path.relative_to(folder)): path for path in folder.rglob("*") if path.is_file()}
    installed = [name for name in package["files"] if name.startswith("share/licenses/")]
    return files | {Path(name).name: environment / name for name in installed}


def copy_licence(package: Package, packages: list[Package], environment: Path, to: Path) -> None:
    """Where one project is split into several packages, only some of them hold its licence."""
    parts = [p for p in packages if all(p[key] == package[key] for key in ("version", "license"))]
    files = next(filter(None, (licence_files(p, environment) for p in [package, *parts])), None)
    if not files:
        sys.exit(
            f"the licence of {package['name']} has gone from conda's package cache; "
            f"delete {environment} and run make again"
        )
    if package["license"].startswith("GPL-3") and GPL.exists():
        files[GPL.name] = GPL
    for name, path in files.items():
        (to / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, to / name)


def describe(package: Package) -> str:
    about = json.loads((Path(package["extracted_package_dir"]) / "info/about.json").read_text())
    return (
        f"{package['name']} {package['version']}: {package['license']}; {about.get('home', '')}\n"
    )


def main() -> None:
    environment, prefix, *libraries = map(Path, sys.argv[1:])
    home = environment.resolve()
    files = [path for path in libraries if home in path.resolve().parents]
    files += [environment / name for name in DATA if (environment / name).exists()]
    private = prefix / "lib/infermeter"
    for name, path in {path.name: path for path in files}.items():
        place(path, private / name, environment)
    for name in OWN_BINARIES:
        place(private / name, private / name, environment)

    names = {str(path.resolve().relative_to(home)) for path in files}
    packages = [json.loads(path.read_text()) for path in sorted(home.glob("conda-meta/*.json"))]
    owners = [package for package in packages if names.intersection(package["files"])]
    licences = prefix / "share/doc/infermeter/licenses"
    for package in owners:
        copy_licence(package, packages, environment, licences / package["name"])
    from_wheel = FROM_WHEEL if (licences / "onnxruntime").exists() else ""
    (licences / "NOTICE").write_text(NOTICE + "".join(map(describe, owners)) + from_wheel)


if __name__ == "__main__":
    main()
