"""Puts a table where a peer bins it from, and times the binning."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

from job import Job, Unsupported
from stopwatch import BIN, FROM_HOST, UPLOAD, Stopwatch

T = TypeVar("T")
Rows = tuple[Any, Any]  # features and labels


def _upload(cupy: Any, x: Any) -> Any:
    placed = cupy.empty(x.shape, x.dtype)
    placed.set(x)  # `asarray` would first pin a second copy
    return placed


def _place(job: Job, watch: Stopwatch, on_host: bool) -> tuple[str, list[Rows]]:
    """Returns the stage that binning counts as, and the rows for training and any validation."""
    rows = [(part.x(), part.y()) for part in job.table.binned]
    if not job.on_gpu:
        return BIN, rows
    if on_host or not job.table.training.dense:
        return FROM_HOST, rows
    try:
        cupy = import_module("cupy")
    except ImportError as error:
        raise Unsupported("binning from device memory needs CuPy") from error
    device = cupy.cuda.Device(job.ordinal)
    device.use()
    cupy.get_default_memory_pool().free_all_blocks()
    watch.wait_for_device = device.synchronize
    return BIN, [(watch.time(UPLOAD, partial(_upload, cupy, x)), y) for x, y in rows]


def time_binning(job: Job, watch: Stopwatch, bin_all: Callable[[Rows, list[Rows]], T], on_host: bool = False) -> T:
    """Gives `bin_all` the training rows and any validation rows, and then lets go of them, as the command does.

    On a GPU, dense features become CuPy arrays unless the peer needs them `on_host`. Labels stay on the host, as the
    command's do.
    """
    stage, (training, *validation) = _place(job, watch, on_host)
    return watch.time(stage, lambda: bin_all(training, validation))
