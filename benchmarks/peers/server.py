"""The program that a Worker starts. It imports one library and does the jobs that it is sent."""

from __future__ import annotations

import gc
import os
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any

import numpy as np

from adapters import ADAPTERS, Adapter
from answer import ABSENT, Answer
from job import Job, Unsupported
from resident import PEAK, peak_bytes, restart_peak
from stopwatch import Stopwatch


def loss_of(objective: str, predictions: np.ndarray, labels: np.ndarray) -> float:
    """RMSE or log loss, computed here so that it means the same for every library."""
    p = np.asarray(predictions, np.float64).reshape(len(labels), -1)
    if objective == "reg:squarederror":
        return float(np.sqrt(np.mean((p[:, 0] - labels) ** 2)))
    shares = np.hstack([1 - p, p]) if p.shape[1] == 1 else p
    return float(-np.mean(np.log(np.maximum(shares[np.arange(len(labels)), labels.astype(int)], 1e-16))))


def _failure(error: Exception) -> str:
    reason = " ".join(str(error).partition("Stack trace:")[0].split())[:400] or repr(error)
    return f"{'unsupported' if isinstance(error, Unsupported) else 'failed'}: {reason}"


def _answer(adapter: Adapter, library: Any, watch: Stopwatch, job: Job, test: bool) -> Answer:
    version, loss = getattr(library, "__version__", ""), None
    try:
        before = restart_peak()
        predict = adapter.fit(library, job, watch)
        if library and before and not job.on_gpu:
            watch.run.memory[PEAK] = peak_bytes() - before
        if test and predict:
            watch.announce("predict")
            loss = loss_of(job.params["objective"], predict(), job.table.test.y())
    except Exception as error:
        return Answer(version=version, failure=_failure(error))
    return Answer(watch.run, loss, version)


def serve(adapter: Adapter, connection: Connection, folder: str) -> None:
    library, refusal = None, None
    try:
        library = adapter.module and import_module(adapter.module)
    except Exception as error:
        absent = isinstance(error, ModuleNotFoundError) and error.name == adapter.module
        refusal = Answer(failure=ABSENT if absent else f"not importable: {error}")
    os.chdir(folder)
    with suppress(EOFError, ConnectionError):
        while request := connection.recv():
            answer = refusal or _answer(adapter, library, Stopwatch(connection.send), *request)
            gc.collect()  # now, and not during a timed run
            connection.send(answer)


if __name__ == "__main__":
    serve(ADAPTERS[sys.argv[1]], Connection(int(sys.argv[2])), sys.argv[3])
