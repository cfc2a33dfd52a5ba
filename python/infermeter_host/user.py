"""Finds the user's own code, named as MODULE:FUNCTION or FILE.py:FUNCTION."""

from __future__ import annotations

import importlib
import importlib.machinery
import importlib.util
import os
import sys
from types import ModuleType
from typing import Any, Callable

from .protocol import Refusal


def search_first(folder: str) -> None:
    if folder not in sys.path:
        sys.path.insert(0, folder)


def import_file(path: str) -> ModuleType:
    """Imports a file, which can import its neighbours and what is in the working folder."""
    path = os.path.abspath(path)
    if not os.path.isfile(path):
        raise Refusal(f"{path} does not exist; check the path")
    search_first(os.getcwd())
    search_first(os.path.dirname(path))
    name = os.path.splitext(os.path.basename(path))[0]
    while name in sys.modules:
        if getattr(sys.modules[name], "__file__", None) == path:
            return sys.modules[name]
        name += "_"
    loader = importlib.machinery.SourceFileLoader(name, path)
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


def import_module(name: str) -> ModuleType:
    """Looks in the working folder first, as `python -m` does, even for a name that is taken."""
    if os.path.isfile(f"{name}.py") and "." not in name:
        return import_file(f"{name}.py")
    search_first(os.getcwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise Refusal(
            f'there is no module "{name}" in the working folder or in {sys.prefix}; '
            "give its file as FILE.py, or name another interpreter with --python"
        ) from None


def find_function(reference: str) -> Callable[..., Any]:
    """FUNCTION may have dots, as in Model.load."""
    place, _, name = reference.rpartition(":")
    if not place or not name:
        raise Refusal(f'"{reference}" names no function; write MODULE:FUNCTION or FILE.py:FUNCTION')
    module = import_file(place) if place.endswith(".py") else import_module(place)
    found: Any = module
    for part in name.split("."):
        if not hasattr(found, part):
            origin = getattr(module, "__file__", None) or place
            raise Refusal(f'{origin} has no "{name}"; {suggest(part, found)}')
        found = getattr(found, part)
    if not callable(found):
        raise Refusal(f"{reference} is a {type(found).__name__}; name a function or a class")
    return found  # type: ignore[no-any-return]


def suggest(name: str, owner: object) -> str:
    import difflib

    near = difflib.get_close_matches(name, dir(owner), n=1)
    return f'did you mean "{near[0]}"?' if near else "check the name"
