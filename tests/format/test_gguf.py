"""GGUF files, whole, split, cut and damaged, against the gguf package."""

import shutil
import struct
import subprocess

import gguf
import ggufs
import numpy as np
import pytest
from support import infermeter, refusal


def write(path, tensors):
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_custom_alignment(64)
    writer.add_array("list", ["a", "bc"])
    for name, (data, kind) in tensors.items():
        writer.add_tensor(name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def test_inspect_counts_what_the_file_holds(tmp_path):
    path = shutil.copy(ggufs.tiny() / "Q4_0.gguf", tmp_path / "any.name")
    tensors = gguf.GGUFReader(path).tensors
    count = sum(tensor.n_elements for tensor in tensors)
    bits = 8 * sum(tensor.n_bytes for tensor in tensors) / count
    expected = f"llama, {count / 1000:.0f}k parameters of {bits:.1f} bits, a context of 256 tokens"
    said = infermeter("inspect", path).stdout
    assert expected in said
    assert "`infermeter generate`" in said


def test_one_byte_missing_is_seen_for_every_type_of_tensor(tmp_path):
    for kind, (_, block_bytes) in gguf.GGML_QUANT_SIZES.items():
        # The package gives this type, which no file stores, the size that it once had.
        if kind != gguf.GGMLQuantizationType.Q8_1:
            path = write(tmp_path / "m.gguf", {"w": (np.zeros((64, block_bytes), np.uint8), kind)})
            infermeter("inspect", path)
            path.write_bytes(path.read_bytes()[:-1])
            assert "is cut short" in refusal("inspect", path), kind


def test_a_file_that_is_cut_anywhere_is_named_so(tmp_path):
    whole = (ggufs.tiny() / "Q4_0.gguf").read_bytes()
    for size in [*range(4, 40, 5), *range(40, 9000, 701), len(whole) // 2]:
        (tmp_path / "cut.gguf").write_bytes(whole[:size])
        message = refusal("generate", tmp_path / "cut.gguf")
        assert "cut.gguf: is cut short" in message
        assert "download or convert it again" in message


KEY = struct.pack("<Q", 1) + b"k"


@pytest.mark.parametrize(
    ("rest", "said"),
    [
        (struct.pack("<IQQ", 3, 0, 0), "holds no weights"),
        (struct.pack(">IQQ", 3, 0, 0), "little-endian"),
        (struct.pack("<III", 1, 0, 0), "version 2 or 3"),
        (struct.pack("<IQQ", 3, 2**63, 2**63), "cut short or damaged"),
        (struct.pack("<IQQ", 3, 0, 1) + KEY + struct.pack("<I", 99), "damaged before byte"),
        (struct.pack("<IQQ", 3, 0, 1) + KEY + struct.pack("<IIQ", 9, 0, 2**63), "cut short"),
        (
            struct.pack("<IQQ", 3, 1, 0) + KEY + struct.pack("<I2QIQ", 2, 2**40, 2**40, 0, 0),
            "damaged",
        ),
    ],
)
def test_damage_is_named(tmp_path, rest, said):
    (tmp_path / "m.gguf").write_bytes(b"GGUF" + rest)
    assert said in refusal("generate", tmp_path / "m.gguf")


def test_a_split_model_needs_all_its_parts(tmp_path):
    whole = ggufs.tiny() / "F32.gguf"
    tool = ggufs.LLAMA / "bin/llama-gguf-split"
    subprocess.run([tool, "--split-max-tensors", "8", whole, tmp_path / "m"], check=True)
    first, second, third = sorted(tmp_path.glob("*.gguf"))
    summary = infermeter("inspect", whole).stdout.split(".gguf")[1]
    assert summary in infermeter("inspect", first).stdout
    assert "name the first" in refusal("generate", second)
    third.write_bytes(third.read_bytes()[:-100])
    assert f"{third.name}: is cut short" in refusal("generate", first)
    third.unlink()
    assert f"{third.name} is missing" in refusal("generate", first)
