"""On PYTHONPATH, makes an interpreter pass for a Mac's. coremltools is the real one, but for the
binary that calls Core ML: its stand-in computes the model of bundles.py, and logs each call."""

import json
import os
import platform
import sys
import tempfile
import types

platform.system = lambda: "Darwin"
# coremltools imports these if it can, which takes seconds.
for unused in ("torch", "torchaudio", "torchvision", "sklearn", "transformers", "scipy"):
    sys.modules[unused] = None


class Proxy:
    def __init__(self, path, units, function, hints, asset):
        assert os.path.isdir(path), path
        self.units = units

    @staticmethod
    def compileModel(path):
        if "rejected" in path:
            raise RuntimeError("Error compiling model")
        stem = os.path.splitext(os.path.basename(path))[0]
        return tempfile.mkdtemp(prefix=stem, suffix=".mlmodelc")

    @staticmethod
    def maximum_supported_specification_version():
        return 99

    def get_load_duration_in_nano_seconds(self):
        return 1

    def predict(self, data, state):
        import numpy as np

        data = {name: np.asarray(value) for name, value in data.items()}
        seen = {
            name: [a.dtype.name, a.shape, int(a.min()), int(a.max())] for name, a in data.items()
        }
        with open(os.environ["COREML_LOG"], "a") as log:
            print(json.dumps({"units": self.units, **seen}), file=log)
        if "image" in data:
            return {"bright": data["image"].astype("float32")}
        return {
            "gain": np.tanh(data["style"]),
            "hidden": (data["tokens"] * data["mask"]).astype("float32") + 1,
        }


class Binary(types.ModuleType):
    def __getattr__(self, name):
        if name.startswith("_ML"):
            return Proxy
        raise AttributeError(name)


sys.modules["coremltools.libcoremlpython"] = Binary("coremltools.libcoremlpython")

import coremltools  # noqa: E402

coremltools.models._compiled_model._macos_version = lambda: (15, 0)
coremltools.models.utils._macos_version = lambda: (15, 0)
