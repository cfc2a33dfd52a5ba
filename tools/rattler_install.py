"""Installs the conda-forge packages listed on standard input into a folder, without conda."""

import asyncio
import os
import sys

from rattler import MatchSpec, VirtualPackage, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    # Strict parsing refuses the NAME=VERSION=BUILD of environment files.
    wanted = [MatchSpec(spec, strict=False) for spec in specs]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, prefix, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.stdin.read().split()))
    # At times rattler's threads crash an interpreter that is shutting down.
    os._exit(0)
