"""PyTorch itself, and our tensors as its own."""

from __future__ import annotations

from typing import Any

from ...protocol import Refusal, Tensor, require
from ...values import strings

torch = require("torch")


def to_torch(tensor: Tensor, device: Any) -> Any:
    """On the CPU it shares the tensor's memory. Strings and sequences become lists."""
    if tensor.data is None:
        return None if tensor.items is None else [to_torch(item, device) for item in tensor.items]
    if tensor.dtype == "string":
        return strings(tensor) if tensor.shape else strings(tensor)[0]
    dtype = getattr(torch, tensor.dtype, None)
    if dtype is None or tensor.dtype.endswith(("int4", "int2")):
        raise Refusal(f'PyTorch cannot take "{tensor.name}" as {tensor.dtype}; give another type')
    if len(tensor.data) == 0:
        return torch.empty(tensor.shape, dtype=dtype, device=device)
    return torch.frombuffer(tensor.data, dtype=dtype).view(tensor.shape).to(device)
