"""Puts a table where a peer bins it from."""

from __future__ import annotations

from functools import partial
from importlib import import_module
from typing import Any

from job import Job, Unsupported
from stopwatch import BIN, FROM_HOST, UPLOAD, Stopwatch


def _upload(cupy: Any, x: Any) -> Any:
    placed = cupy.empty(x.shape, x.dtype)
    placed.set(x)  # `asarray` would first pin a second copy
    return placed


def place(job: Job, watch: Stopwatch, on_host: bool = False) -> tuple[str, list[tuple[Any, Any]]]:
    """Returns the stage that binning counts as, and the features and labels for training and any validation.

    On a GPU, dense features become CuPy arrays unless the peer needs them `on_host`. Labels stay on the host, as the
    command's do.
    """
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
