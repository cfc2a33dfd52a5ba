"""Turns keywords into the program's words, and arrays into files that they can name."""

from __future__ import annotations

import os
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ._result import Error


def new_path(folder: Path, name: str) -> Path:
    """In a numbered folder of its own, so that names cannot clash."""
    path = folder / str(len(os.listdir(folder))) / name
    path.parent.mkdir()
    return path


def is_array(value: object) -> bool:
    """NumPy's own numbers count as numbers."""
    return hasattr(value, "__array__") and hasattr(value, "__len__")


def save_arrays(arrays: Any, folder: Path) -> str:
    """From a mapping by name, or a sequence by position."""
    import numpy

    if not isinstance(arrays, Mapping):
        arrays = {f"arr_{position}": array for position, array in enumerate(arrays)}
    path = new_path(folder, "inputs.npz")
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            value = numpy.asarray(array.detach().cpu() if hasattr(array, "detach") else array)
            if value.dtype.hasobject:
                raise Error(f'input "{name}" is a {type(array).__name__}; give an array')
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                numpy.save(file, value)
    return str(path)


def listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple, range)) else [value]


def input_sets(value: Any, folder: Path) -> list[str]:
    """A set is a path, an array, or a tuple or mapping of arrays. A list holds several sets."""
    return [
        os.fspath(each)
        if isinstance(each, (str, os.PathLike))
        else save_arrays(each if isinstance(each, (Mapping, tuple)) else [each], folder)
        for each in (value if isinstance(value, list) else [value])
    ]


def text(value: Any) -> str:
    if isinstance(value, bool):
        return str(int(value))
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def pairs(key: str, name: object, value: Any, folder: Path) -> list[str]:
    if key == "shape":
        several = isinstance(value, list) and all(isinstance(each, (list, tuple)) for each in value)
        shapes = value if several else [value]
        return [f"{name}:{'x'.join(map(str, listed(shape)))}" for shape in shapes]
    if key == "input" and is_array(value):
        return [f"{name}={save_arrays({name: value}, folder)}"]
    if key == "input":
        return [f"{name}={','.join(map(text, listed(value)))}"]
    return [f"{name}={text(each)}" for each in listed(value)]


def values(key: str, value: Any, folder: Path) -> list[str]:
    if key == "inputs":
        return input_sets(value, folder)
    if isinstance(value, Mapping):
        return [pair for name, each in value.items() for pair in pairs(key, name, each, folder)]
    return [text(each) for each in listed(value.tolist() if is_array(value) else value)]


def words(flags: Mapping[str, Any], folder: Path) -> Iterator[str]:
    """A value shares its flag's word, so that none is taken for a flag."""
    for key, value in flags.items():
        flag = f"--{key.replace('_', '-')}"
        if value is True:
            yield flag
        elif value is not None and value is not False:
            yield from (f"{flag}={each}" for each in values(key, value, folder))
