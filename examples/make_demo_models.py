"""Writes two small ONNX models into a folder: a keyword spotter in float32, and the same in int8.

The weights are random, since only the speed matters. The files are encoded here, field by field,
so that the demo needs nothing but Python.
"""

from __future__ import annotations

import array
import random
import sys
from pathlib import Path

WIDTHS = [80, 384, 384, 384, 384]
FRAMES = 200
KEYWORDS = 12
FLOAT32, INT8 = 1, 3


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def message(*fields: tuple[int, int | str | bytes]) -> bytes:
    """A protocol buffer from (field number, value) pairs; the numbers are those of onnx.proto."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def port(name: str, shape: list[int | str]) -> bytes:
    dims = [(1, message((1 if isinstance(size, int) else 2, size))) for size in shape]
    return message((1, name), (2, message((1, message((1, FLOAT32), (2, message(*dims)))))))


class Graph:
    def __init__(self) -> None:
        self.fields: list[tuple[int, int | str | bytes]] = [(2, "keyword_spotter")]

    def constant(self, dtype: int, shape: list[int], data: bytes) -> str:
        name = f"constant{len(self.fields)}"
        dims = [(1, size) for size in shape]
        self.fields.append((5, message(*dims, (2, dtype), (8, name), (9, data))))
        return name

    def node(self, op: str, *inputs: str, outputs: int = 1, **attributes: int) -> list[str]:
        names = [f"{op}{len(self.fields)}.{i}" for i in range(outputs)]
        fields: list[tuple[int, int | str | bytes]] = [(4, op)]
        fields += [(1, name) for name in inputs] + [(2, name) for name in names]
        fields += [(5, message((1, key), (3, value), (20, 2))) for key, value in attributes.items()]
        self.fields.append((1, message(*fields)))
        return names

    def dense(self, x: str, weights: list[float], shape: list[int], quantised: bool) -> str:
        if not quantised:
            matrix = self.constant(FLOAT32, shape, array.array("f", weights).tobytes())
            return self.node("MatMul", x, matrix)[0]
        # Seven bits, so that processors without VNNI do not saturate.
        step = max(map(abs, weights)) / 63
        levels = array.array("b", (round(weight / step) for weight in weights))
        q, scale, zero = self.node("DynamicQuantizeLinear", x, outputs=3)
        sums = self.node("MatMulInteger", q, self.constant(INT8, shape, levels.tobytes()), zero)
        scales = self.node(
            "Mul", scale, self.constant(FLOAT32, [], array.array("f", [step]).tobytes())
        )
        return self.node("Mul", *self.node("Cast", *sums, to=FLOAT32), *scales)[0]


def keyword_spotter(quantised: bool) -> bytes:
    numbers = random.Random(0)
    graph = Graph()
    x = "log_mel"
    for rows, columns in zip(WIDTHS, [*WIDTHS[1:], KEYWORDS]):
        weights = [numbers.gauss(0, (2 / rows) ** 0.5) for _ in range(rows * columns)]
        x = graph.dense(x, weights, [rows, columns], quantised)
        x = graph.node("Softmax" if columns == KEYWORDS else "Relu", x)[0]
    inputs = port("log_mel", ["batch", FRAMES, WIDTHS[0]])
    outputs = port(x, ["batch", FRAMES, KEYWORDS])
    body = message(*graph.fields, (11, inputs), (12, outputs))
    return message((1, 7), (7, body), (8, message((2, 13))))


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "keyword_fp32.onnx").write_bytes(keyword_spotter(quantised=False))
    (folder / "keyword_int8.onnx").write_bytes(keyword_spotter(quantised=True))
