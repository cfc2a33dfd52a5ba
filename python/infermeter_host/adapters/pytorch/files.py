"""Opens the forms of file, which are told apart by what they hold."""

from __future__ import annotations

import contextlib
import os
import pathlib
import pickle
import re
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from ...protocol import Json, Refusal
from ...user import search_first
from ...values import members
from .library import torch

NEEDS_LOADER = (
    "it holds weights but no model; give --loader MODULE:FUNCTION, "
    'which is called as FUNCTION(path, map_location="cpu") and returns the model'
)
# Bounds on what is recorded of a checkpoint, which may hold a vocabulary or a training history.
MOST_MEMBERS = 256
MOST_CHARACTERS = 1000
MOST_DEPTH = 5


def form_of(path: str) -> str:
    """One of "torchscript", "export", "checkpoint" and "pretrained"."""
    if os.path.isdir(path):
        return "pretrained"
    try:
        with zipfile.ZipFile(path) as archive:
            names = {name.split("/", 1)[-1] for name in archive.namelist()}
    except zipfile.BadZipFile:
        return "checkpoint"
    if names & {"archive_format", "serialized_exported_program.json"}:
        return "export"
    return "torchscript" if "constants.pkl" in names else "checkpoint"


@contextlib.contextmanager
def unpickling(trusted: bool) -> Iterator[None]:
    """Rules every torch.load within, a loader's and torch.export's too."""
    restrict, permit = "TORCH_FORCE_WEIGHTS_ONLY_LOAD", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"
    os.environ.update({restrict: str(int(not trusted)), permit: str(int(trusted))})
    try:
        yield
    except pickle.UnpicklingError as error:
        if trusted or "weights_only" not in str(error):
            raise
        named = re.search(r"GLOBAL (\S+)|but got <class '(\S+)'>", str(error))
        what = (named[1] or named[2]) if named else "more than tensors and plain values"
        raise Refusal(
            f"it holds {what}, and unpickling that can run any code; "
            "give --trust-pickle if you trust the file"
        ) from None


def open_torchscript(path: str, device: Any) -> Any:
    return torch.jit.load(path, map_location=device)


def open_export(path: str) -> Any:
    # By its path, PyTorch would insist on the extension.
    with open(path, "rb") as file:
        return torch.export.load(file)


def check_pickle(path: str) -> None:
    with open(path, "rb") as file:
        start = file.read(9)
    if start[8:] == b"{":  # safetensors
        raise Refusal(f"{NEEDS_LOADER}, or name its folder if that has a config.json")
    if start.startswith(b"PK") and not zipfile.is_zipfile(path):
        raise Refusal("the archive is cut short or damaged; copy or save it again")
    if not start.startswith((b"PK", pickle.PROTO)):
        raise Refusal(
            "it is not a file of torch.jit.save, torch.export.save or torch.save; "
            "give --loader MODULE:FUNCTION to open it with a function of your own"
        )


def open_pickled_model(path: str) -> Any:
    check_pickle(path)
    # The model's class is looked up as `python -m` would.
    search_first(os.getcwd())
    model = torch.load(path, map_location="cpu")
    if not isinstance(model, torch.nn.Module):
        raise Refusal(NEEDS_LOADER)
    return model


def open_with(loader: Callable[..., Any], path: str) -> tuple[Any, object]:
    """The model, and the checkpoint if the loader returned it."""
    returned = loader(pathlib.Path(path), map_location="cpu")
    is_pair = isinstance(returned, (tuple, list)) and len(returned) == 2
    model, checkpoint = returned if is_pair else (returned, None)
    if not callable(model):
        raise Refusal(
            f"the loader returned {type(model).__name__}; "
            "it must return a model, or (model, checkpoint)"
        )
    return model, checkpoint


def plain(value: Any, depth: int) -> Any:
    """None for tensors, and for what is too large or holds nothing plain."""
    if isinstance(value, (bool, int, float)):
        return value
    if isinstance(value, (str, os.PathLike)):
        return str(value) if len(str(value)) <= MOST_CHARACTERS else None
    if hasattr(value, "dtype"):
        is_number = not torch.is_tensor(value) and getattr(value, "ndim", None) == 0
        return plain(value.item(), depth) if is_number else None
    found = members(value) if depth < MOST_DEPTH and not callable(value) else {}
    if depth and len(found) > MOST_MEMBERS:
        return None
    kept = {key: plain(member, depth + 1) for key, member in found.items()}
    if isinstance(value, (list, tuple)) and not hasattr(value, "_fields"):
        return None if None in kept.values() else list(kept.values()) or None
    return {key: member for key, member in kept.items() if member is not None} or None


def plain_values(checkpoint: object) -> Json:
    """Its settings and metadata, without its weights or its optimiser's state."""
    if isinstance(checkpoint, Mapping):
        checkpoint = {key: item for key, item in checkpoint.items() if not is_optimiser(item)}
    values = plain(checkpoint, 0)
    return values if isinstance(values, dict) else {}


def is_optimiser(item: object) -> bool:
    return isinstance(item, Mapping) and "param_groups" in item
