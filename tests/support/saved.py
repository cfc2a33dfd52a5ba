"""Result files made up from given timings, so that what follows from them is known."""

import json

import numpy as np

SYSTEM = {"cpu": "Test CPU", "architecture": "x86_64", "usable_cores": 4, "os": "Test OS"}


def case(name="model", ns=1e6, machine=1.0, waiting=1.0, repeats=6, calls=100, seed=0, **more):
    """`machine` slows the calls and the yardstick; `waiting` slows only the calls' wall time."""
    rng = np.random.default_rng(seed)
    levels = ns * machine * rng.lognormal(0, 0.002, (repeats, 1))
    samples = np.rint(waiting * levels * rng.lognormal(0, 0.01, (repeats, calls))).astype(int)
    return {
        "name": name,
        "kind": "model",
        "group": 0,
        "params": {"threads": 1},
        "status": "ok",
        "warnings": [],
        "repeats": [
            {
                "load_ns": 5e6,
                "cpu_ns": row.sum() / waiting,
                "peak_bytes": 100 << 20,
                "slice_rounds": list(range(10)),
                "slice_samples": [calls // 10] * 10,
                "yardstick_ns": (60e3 * machine * rng.lognormal(0, 0.005, 10)).tolist(),
            }
            for row in samples
        ],
        "samples_ns": samples.tolist(),
        **more,
    }


def result(*cases, **more):
    group = {"label": "", "threshold": 0.02, "precision": 0.01, "t_level": 0.95}
    return {
        "schema": "infermeter/1",
        "command": ["model.onnx"],
        "system": SYSTEM,
        "groups": [group] * (1 + max(c["group"] for c in cases)),
        "cases": list(cases),
        **more,
    }


def save(path, *cases, **more):
    path.write_text(json.dumps(result(*cases, **more)))
    return path
