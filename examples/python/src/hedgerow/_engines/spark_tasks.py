"""What runs in Spark's tasks: a rank of a fit, and predictions for a batch of rows."""

import base64
import copy
import os
import threading
import traceback
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import BarrierTaskContext, TaskContext, cloudpickle

from .._errors import CollectiveError, Error
from .._estimator import Estimator
from .._input.rows import Part
from .._input.tables import Absent
from .._model import Model
from .._parameters import settings_of
from .._team import Fitted, Work
from .cluster import FAILED, GRACE_SECONDS, ClusterTeam, threads_of
from .spark_columns import has_sparse_vectors, matrix_of, numpy_of
from .spark_features import Attributes


class _Abandoned(CollectiveError):
    """A wait is still under way, so the task can make no other."""


def place_of_task(estimator: Estimator, context: TaskContext) -> dict[str, Any]:
    """The device and the threads that Spark gave the task. An ordinal or `n_jobs` of the user's own stands."""
    device, gpus = estimator.device or "cpu", context.resources().get("gpu")
    if device.lower() in ("cuda", "gpu") and gpus is not None:
        address, visible = gpus.addresses[0], os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",")
        device = f"cuda:{visible.index(address) if address in visible else address}"
    return {"device": device, "n_jobs": threads_of(estimator.n_jobs, context.cpus())}


def _parts_of(batches: Iterator[Any], attributes: Attributes, absent: Absent | None) -> tuple[list[Part], list[Part]]:
    """The columns have the names of a Part's fields. Validation rows have negative positions."""
    training: list[Part] = []
    validation: list[Part] = []
    waiting = deque(batches)
    sparse = any(has_sparse_vectors(batch["X"]) for batch in waiting)  # one dense batch would make all the bins dense
    while waiting:
        batch = waiting.popleft()
        held_out = pc.less(batch["row_ids"], 0)
        for parts, rows in ((training, pc.invert(held_out)), (validation, held_out)):
            own = batch if pc.all(rows).as_py() else batch.filter(rows)
            if own.num_rows > 0:
                targets = {name: numpy_of(own[name], name) for name in own.schema.names if name != "X"}
                parts.append(Part(attributes.table_of(matrix_of(own["X"], "X", sparse), absent), **targets))
    return training, [replace(part, row_ids=None) for part in validation]


def _sendable(error: Exception) -> Exception:
    error.add_note("".join(traceback.format_exception(error)))
    with suppress(Exception):
        received: Exception = cloudpickle.loads(cloudpickle.dumps(error))
        return received
    return Error(error.__notes__[-1])


def _gather_within(context: BarrierTaskContext, seconds: float, mine: bytes) -> list[bytes]:
    """Spark's own wait has no limit that a job can set."""
    texts: Future[list[str]] = Future()

    def gather() -> None:
        try:
            texts.set_result(context.allGather(base64.b64encode(mine).decode()))
        except Exception as error:
            texts.set_exception(error)

    threading.Thread(target=gather, daemon=True).start()
    try:
        return [base64.b64decode(text) for text in texts.result(seconds)]
    except TimeoutError:
        raise _Abandoned(f"rank {context.partitionId()} waited {seconds:g} s: see collective_timeout") from None


def _team_of(context: TaskContext, timeout: float) -> ClusterTeam:
    """A lone task is in no barrier stage."""
    if not isinstance(context, BarrierTaskContext):
        return ClusterTeam(rank=0, size=1, host="", all_gather=lambda mine: [mine])
    rank, tasks = context.partitionId(), context.getTaskInfos()
    host = tasks[rank].address.rpartition(":")[0].strip("[]")
    return ClusterTeam(rank=rank, size=len(tasks), host=host, all_gather=partial(_gather_within, context, timeout))


def train_rank(
    estimator: Estimator,
    start: Model | None,
    overrides: dict[str, Any],
    attributes: Attributes,
    validates: bool,
    batches: Iterator[Any],
) -> Iterator[Any]:
    """Errors are results, since Spark would report whichever task failed first, and that is seldom the cause.

    One is raised only if another task hangs, so that Spark ends the stage.
    """
    context, timeout = TaskContext.get(), settings_of(overrides).timeout
    assert context is not None
    team = _team_of(context, timeout)
    model, failure = None, None
    try:
        training, validation = team.agree(lambda: _parts_of(batches, attributes, estimator.absent))
        work = Work(team.numbered(training), [validation] if validates else [], start)
        fitted = estimator._train(team, work, **overrides, **place_of_task(estimator, context))
        assert isinstance(fitted, Fitted)
        model = replace(fitted, failure=None) if team.rank == 0 else None
        if fitted.failure is not None:
            raise fitted.failure
    except _Abandoned:
        raise
    except Exception as error:
        failure = _sendable(error)
        try:
            if isinstance(context, BarrierTaskContext):
                _gather_within(context, min(timeout, GRACE_SECONDS), FAILED)
        except _Abandoned:
            raise error from None
    yield pa.record_batch({"outcome": pa.array([cloudpickle.dumps((model, failure))], pa.binary())})


def predict_batch(estimator: Estimator, method: str, attributes: Attributes, X: Any, base_margin: Any = None) -> Any:
    """A matrix becomes a column of lists."""
    context = TaskContext.get()
    assert context is not None
    placed = copy.copy(estimator).set_params(**place_of_task(estimator, context))
    margins = None if base_margin is None else numpy_of(base_margin, "baseMarginCol")
    table = attributes.table_of(matrix_of(X, "featuresCol", has_sparse_vectors(X)), estimator.absent)
    values = getattr(placed, method)(table, base_margin=margins)
    if method == "decision_function" and values.ndim == 1:
        values = np.stack((-values, values), 1)
    flat = pa.array(values.astype(np.float64).ravel()) if values.dtype.kind in "biuf" else pa.array(values, pa.string())
    if values.ndim == 1:
        return flat
    return pa.ListArray.from_arrays(np.arange(0, values.size + 1, values[0].size, dtype=np.int32), flat)
