"""Converts between tensors and Python's values. NumPy is imported only to make an array."""

from __future__ import annotations

import array
import ctypes
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from .protocol import Refusal, Tensor, require

MOST_DEPTH = 6
NUMBERS = {bool: ("bool", "B"), int: ("int64", "q"), float: ("float64", "d")}


def strings(tensor: Tensor) -> list[str]:
    return str(tensor.data, "utf-8", "replace").split("\0")[:-1]


def to_numpy(tensor: Tensor) -> Any:
    """An array on the tensor's own memory; a list of them for a sequence."""
    if tensor.data is None:
        return None if tensor.items is None else [to_numpy(item) for item in tensor.items]
    numpy = require("numpy")
    if tensor.dtype == "string":
        return numpy.array(strings(tensor), dtype=object).reshape(tensor.shape)
    dtype = tensor.dtype if tensor.dtype in numpy.sctypeDict else exotic_dtype(tensor)
    return numpy.frombuffer(tensor.data, dtype).reshape(tensor.shape)


def exotic_dtype(tensor: Tensor) -> Any:
    if not tensor.dtype.startswith(("bfloat", "float8")):
        raise Refusal(f'NumPy cannot hold "{tensor.name}", which is packed {tensor.dtype}')
    return getattr(require("ml_dtypes"), tensor.dtype)


def from_strings(name: str, shape: tuple[int, ...], items: Any) -> Tensor:
    texts = (item if isinstance(item, bytes) else str(item).encode() for item in items)
    return Tensor(
        name, "string", shape, b"".join(text.replace(b"\0", b"") + b"\0" for text in texts)
    )


def from_numpy(name: str, value: Any) -> Tensor:
    if value.dtype.kind in "OSUT":
        return from_strings(name, value.shape, value.flat)
    flat = value.astype(value.dtype.newbyteorder("="), order="C", copy=False).reshape(-1)
    return Tensor(name, value.dtype.name, value.shape, flat.view("uint8"))


def from_torch(name: str, value: Any) -> Tensor:
    """Needs no NumPy. An ordinary tensor on the CPU is not copied, lest it add to the peak."""
    torch = sys.modules["torch"]
    value = value.dequantize() if value.is_quantized else value.detach().to_dense()
    if type(value) is not torch.Tensor or value.device.type != "cpu":
        value = torch.empty(value.shape, dtype=value.dtype, device="cpu").copy_(value)
    value = value.resolve_conj().resolve_neg().contiguous()
    data: Any = b""
    if value.numel():
        data = (ctypes.c_char * (value.numel() * value.element_size())).from_address(
            value.data_ptr()
        )
        data.owner = value
    return Tensor(name, str(value.dtype).removeprefix("torch."), tuple(value.shape), data)


def from_numbers(name: str, shape: tuple[int, ...], items: Any) -> Tensor:
    dtype, code = NUMBERS[type(items[0])]
    try:
        return Tensor(name, dtype, shape, array.array(code, items))
    except OverflowError:
        return from_strings(name, shape, items)


def as_tensor(name: str, value: Any) -> Tensor | None:
    """None for a container, and for what cannot be read."""
    if isinstance(value, getattr(sys.modules.get("torch"), "Tensor", ())):
        return from_torch(name, value)
    if isinstance(value, (str, bytes)):
        return from_strings(name, (), [value])
    if type(value) in NUMBERS:
        return from_numbers(name, (), [value])
    if type(value) is list and len(set(map(type, value))) == 1 and type(value[0]) in NUMBERS:
        return from_numbers(name, (len(value),), value)
    # CuPy refuses to leave the GPU unless it is asked to.
    if "cupy" in sys.modules and isinstance(value, sys.modules["cupy"].ndarray):
        return from_numpy(name, value.get())
    if hasattr(value, "__array__") and "numpy" in sys.modules:
        return from_numpy(name, sys.modules["numpy"].asarray(value))
    return None


def members(value: Any) -> Mapping[Any, Any]:
    if isinstance(value, Mapping):
        return value
    if isinstance(value, (list, tuple)):
        return dict(zip(getattr(value, "_fields", range(len(value))), value))
    names = [*getattr(value, "__slots__", ()), *getattr(value, "__dict__", ())]
    return {name: getattr(value, name, None) for name in names if not name.startswith("_")}


def walk(path: tuple[str, ...], value: Any) -> Iterator[Tensor]:
    tensor = as_tensor(".".join(path) or "0", value)
    if tensor:
        yield tensor
    elif len(path) < MOST_DEPTH and not callable(value):
        for key, member in members(value).items():
            yield from walk((*path, str(key)), member)


def flatten(result: object) -> list[Tensor]:
    """Every array, number and string in a result, in order, named by its path, as in "past.0"."""
    return list(walk((), result))
