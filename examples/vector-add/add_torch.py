"""Allocating the result costs more than adding, so this keeps one buffer for each shape."""

import torch

buffers: dict[torch.Size, torch.Tensor] = {}


def add(x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    if x.shape not in buffers:
        buffers[x.shape] = torch.empty_like(x)
    return torch.add(x, y, out=buffers[x.shape])
