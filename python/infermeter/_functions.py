"""Carries a live function or torch module to fresh workers, as a python: target."""

from __future__ import annotations

import functools
import os
import pickle
import re
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Callable

from ._result import Error
from ._words import is_array, new_path

# Importing it, and with it whatever the function needs, counts as the case's import.
CARRIER = """\
import pickle, sys
sys.path[:] = {search!r}
with open({pickled!r}, "rb") as file:
    globals()[{name!r}] = pickle.load(file)
"""


def name_of(function: object) -> str:
    function = function.func if isinstance(function, functools.partial) else function
    return re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__))


def factory(
    function: Any, args: Sequence[object], kwargs: Mapping[str, object], fed: bool
) -> Callable[[], object]:
    """`fed` says that it is passed the inputs of the models beside it."""

    # Being local, it travels whole, and the worker need not import this package.
    def load() -> object:
        torch: Any = sys.modules.get("torch")
        is_module = torch and isinstance(function, torch.nn.Module)
        if torch:
            torch.set_grad_enabled(False)
        if is_module:
            function.eval()
        if is_module and not (args or kwargs):
            return lambda *arrays: function(*map(torch.from_numpy, arrays))
        call = functools.partial(function, *args, **kwargs)
        return (lambda *_: call()) if fed and args else call

    return load


def carry(
    function: Any, args: Sequence[object], kwargs: Mapping[str, object], fed: bool, folder: Path
) -> str:
    import cloudpickle

    name = name_of(function)
    torch: Any = sys.modules.get("torch")
    if torch and isinstance(function, torch.nn.Module):
        args = [torch.as_tensor(each) if is_array(each) else each for each in args]
    carrier = new_path(folder, "infermeter_carried.py")
    pickled = carrier.with_suffix(".pickle")
    try:
        with open(pickled, "wb") as file:
            cloudpickle.dump(factory(function, args, kwargs, fed), file)
    except (pickle.PicklingError, TypeError, RuntimeError) as error:
        raise Error(
            f"{name} cannot be sent to another process: {error}; "
            "make that in a factory, and name it as python:FILE.py:FACTORY"
        ) from None
    search = [os.path.abspath(entry) for entry in sys.path]
    source = CARRIER.format(search=search, pickled=str(pickled), name=name)
    carrier.write_text(source, encoding="utf-8")
    return f"python:{carrier}:{name}"


def carry_all(targets: Sequence[Any], flags: dict[str, Any], folder: Path) -> list[Any]:
    """Returns the targets with the functions replaced. Takes args and kwargs out of the flags, and
    puts in what the functions need."""
    args, kwargs = flags.pop("args", None), flags.pop("kwargs", None) or {}
    if args is not None and not is_array(args) and not isinstance(args, (list, tuple)):
        raise Error(f"args is a {type(args).__name__}; give a tuple, as in args=(x,), or kwargs")
    args = [args] if is_array(args) else list(args or ())
    functions = sum(map(callable, targets))
    fed = functions < len(targets)
    if args and any(flags.get(key) is not None for key in ("inputs", "input", "shape")):
        raise Error("args are the inputs; give them, or else inputs, input or shape")
    if kwargs and fed:
        raise Error("a model's file takes no kwargs; give its inputs by name, as inputs={...}")
    if functions and flags.get("on"):
        raise Error("a function cannot go to another machine; name it as python:FILE.py:FACTORY")
    if args and fed:
        flags["inputs"] = tuple(args)
    if functions:
        flags.setdefault("python", sys.executable)
        names = [name_of(each) if callable(each) else Path(each).name for each in targets]
        flags.setdefault("name", names)
    return [carry(each, args, kwargs, fed, folder) if callable(each) else each for each in targets]
