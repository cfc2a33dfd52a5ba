"""A file is taken for what it holds, and one that we do not take is named for what it is."""

import gzip
import io
import json
import struct
import tarfile
import zipfile

import models
import numpy as np
import pytest
from support import infermeter, refusal


def zipped():
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("model.onnx", "x")
    return stream.getvalue()


def tarred():
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        archive.addfile(tarfile.TarInfo("model.onnx"))
    return stream.getvalue()


def array():
    stream = io.BytesIO()
    np.save(stream, np.zeros(3))
    return stream.getvalue()


def safetensors(header_bytes):
    header = json.dumps({"w": {"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}})
    return struct.pack("<Q", header_bytes) + header.ljust(header_bytes).encode() + bytes(4)


STRANGERS = [
    (safetensors(80), "a safetensors file"),
    # Its first bytes read as the version with which an ONNX model starts.
    (safetensors(0x0708), "a safetensors file"),
    (zipped(), "a zip archive"),
    (tarred(), "a tar archive"),
    (gzip.compress(b"model"), "a gzip archive"),
    (array(), "a NumPy array"),
    ("a note on the modèl\r\n".encode(), "text"),
    (b'{"model_type": "bert"}', "text"),
    (bytes(64), "binary data of an unknown kind"),
    (b"", "empty"),
]


@pytest.mark.parametrize("name", ["m.onnx", "m.data"])
@pytest.mark.parametrize(("content", "kind"), STRANGERS, ids=[kind for _, kind in STRANGERS])
def test_a_file_that_is_not_taken_is_named_with_those_that_are(tmp_path, name, content, kind):
    (tmp_path / name).write_bytes(content)
    message = refusal(tmp_path / name)
    assert f"{name}: is {kind};" in message
    assert all(taken in message for taken in ("ONNX (.onnx)", ".pt2", ".mlpackage", "python:"))


def test_a_model_is_found_by_its_content_under_any_name(tmp_path):
    model = models.dense(tmp_path / "m.onnx").rename(tmp_path / "weights.bin")
    assert "MatMul" in infermeter("inspect", model).stdout


def test_a_pipeline_names_such_a_file_and_goes_on(tmp_path):
    models.dense(tmp_path / "a.onnx")
    (tmp_path / "b.zip").write_bytes(zipped())
    manifest = tmp_path / "pipeline.json"
    manifest.write_text(json.dumps({"stages": [{"model": "a.onnx"}, {"model": "b.zip"}]}))
    done = infermeter("pipeline", manifest, "-w", "1", "-r", "2", "--export-json", "-", code=1)
    good, bad = json.loads(done.stdout)["cases"]
    assert (good["status"], bad["status"]) == ("ok", "failed")
    assert "is a zip archive" in bad["error"]
