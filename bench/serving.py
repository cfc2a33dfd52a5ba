"""What the parts on capacity share: MiniLM under one limit, and LoadGen as the peer."""

from __future__ import annotations

import functools
import queue
import re
import tempfile
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

import mlperf_loadgen as loadgen
import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from support import measure

TOKENS = 16
SIZES = ("--dim", f"sequence_length={TOKENS}")
CALLS_IN_LIMIT = 10


def minilm() -> str:
    return str(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"))


@functools.cache
def limit_ms() -> int:
    """Several calls' time on this machine. Under a tighter limit, the calls' own tail on a shared
    machine would decide the capacity, and not the queue."""
    (case,) = measure(minilm(), *SIZES, "--iterations", 30)["cases"]
    return round(CALLS_IN_LIMIT * float(case["figures"]["p50"]["value"]))


def capacity(*flags: object) -> Any:
    """The result of a run on MiniLM, with the library that the peer uses."""
    library = Path(onnxruntime.__file__).parent
    return measure("capacity", minilm(), *SIZES, "--ort-lib", library, *flags, code=None)


def flags_of(params: dict[str, Any]) -> list[str]:
    keys = ("instances", "instances_as", "threads", "batch_size")
    return [f"--{key.replace('_', '-')}={params[key]}" for key in keys]


class Server:
    """Threads that serve one queue, as an application's would. A call releases the GIL."""

    def __init__(self, params: dict[str, Any]) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = params["threads"]
        count = params["instances"]
        own = 1 if params["instances_as"] == "threads" else count
        sessions = [onnxruntime.InferenceSession(minilm(), options) for _ in range(own)]
        self.batch_size: int = params["batch_size"]
        self.waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
        self.feeds = []
        for size in range(1, self.batch_size + 1):
            ids = np.random.default_rng(0).integers(0, 30522, (size, TOKENS))
            mask, types = np.ones_like(ids), np.zeros_like(ids)
            self.feeds.append({"input_ids": ids, "attention_mask": mask, "token_type_ids": types})
        for index in range(count):
            session = sessions[index % own]
            for feed in self.feeds * 10:
                session.run(None, feed)
            threading.Thread(target=self.serve, args=(session,), daemon=True).start()

    def serve(self, session: Any) -> None:
        while True:
            batch = [self.waiting.get()]
            while len(batch) < self.batch_size:
                try:
                    batch.append(self.waiting.get_nowait())
                except queue.Empty:
                    break
            session.run(None, self.feeds[len(batch) - 1])
            loadgen.QuerySamplesComplete([loadgen.QuerySampleResponse(i, 0, 0) for i in batch])

    def issue(self, samples: list[Any]) -> None:
        for sample in samples:
            self.waiting.put(sample.id)


class Step(NamedTuple):
    rate: float
    p50_ms: float
    p99_ms: float
    seconds: float


def loadgen_step(server: Any, rate: float, seconds: float) -> Step:
    """One run of the Server scenario, on anything that has `issue`."""
    start = time.monotonic()
    settings = loadgen.TestSettings()
    settings.scenario = loadgen.TestScenario.Server
    settings.mode = loadgen.TestMode.PerformanceOnly
    settings.server_target_qps = rate
    settings.min_duration_ms = round(1000 * seconds)
    settings.min_query_count = 1
    system = loadgen.ConstructSUT(server.issue, lambda: None)
    samples = loadgen.ConstructQSL(1, 1, lambda _: None, lambda _: None)
    with tempfile.TemporaryDirectory() as folder:
        log = loadgen.LogSettings()
        log.log_output.outdir = folder
        log.enable_trace = False
        loadgen.StartTestWithLogSettings(system, samples, settings, log)
        summary = Path(folder, "mlperf_log_summary.txt").read_text()
    loadgen.DestroyQSL(samples)
    loadgen.DestroySUT(system)
    p50_ns, p99_ns = re.findall(r"^(?:50|99).00 percentile latency \(ns\) *: (\d+)", summary, re.M)
    return Step(rate, int(p50_ns) / 1e6, int(p99_ns) / 1e6, time.monotonic() - start)
