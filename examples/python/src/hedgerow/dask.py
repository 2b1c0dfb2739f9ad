"""The estimators on Dask's arrays and data frames. They use the current `distributed.Client`."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import dask.array
import numpy as np
import pandas as pd  # type: ignore[import-untyped]
from dask.base import compute, is_dask_collection
from dask.delayed import delayed
from distributed import Client, default_client

from . import _estimators
from ._engines.cluster import threads_of
from ._engines.dask_fit import device_of_worker, fit_on_cluster
from ._engines.dask_order import check_alike, check_same_index, check_same_shuffles
from ._engines.dask_parts import computed_together, in_row_blocks
from ._errors import InputError
from ._estimator import Estimator, score_of
from ._input.rows import Rows
from ._parameters import estimator, option
from ._progress import Callback
from ._team import Outcome, Work

__all__ = ["Classifier", "Ranker", "Regressor"]


def _call(X: Any, margins: Any, estimator: Estimator, method: Callable[..., Any], options: dict[str, Any]) -> Any:
    """The block of a matrix comes in a list of those across its rows, which is itself alone."""
    X, margins = (block[0] if isinstance(block, list) else block for block in (X, margins))
    check_same_index({"X": X, "base_margin": margins})
    placed = copy.copy(estimator).set_params(device=device_of_worker(estimator.device))
    values = method(placed, X, **options, **({} if margins is None else {"base_margin": margins}))
    if not hasattr(X, "iloc") or values.ndim > 2:
        return values
    if values.ndim == 1:
        return pd.Series(values, X.index, name="prediction")
    return pd.DataFrame(values, X.index, placed.classes_ if method is _estimators.Classifier._probabilities else None)


def _map_rows(X: Any, margins: Any, sample: Any, **arguments: Any) -> Any:
    is_array = isinstance(X, dask.array.Array)
    if margins is not None and isinstance(margins, dask.array.Array) != is_array:
        raise InputError("base_margin must be a Dask array if X is one, and otherwise a Dask series or data frame")
    if margins is not None:
        check_same_shuffles({"X": X, "base_margin": margins})
        check_alike(X.npartitions, "base_margin", margins.npartitions)
    if not is_array:
        return X.map_partitions(_call, margins, meta=sample, enforce_metadata=False, **arguments)
    axes = dict(zip("abc", sample.shape[1:], strict=False))
    inputs = X, "rf", margins, None if margins is None else "rm"[: margins.ndim]
    meta = np.empty_like(X._meta, sample.dtype, shape=sample.shape) if hasattr(X._meta, "get") else sample  # CuPy's
    return dask.array.blockwise(_call, ("r", *axes), *inputs, new_axes=axes, align_arrays=False, meta=meta, **arguments)


@dataclass(kw_only=True, repr=False, eq=False)
class _OnDask(Estimator):
    collective: Literal["auto", "nccl", "staged"] | None = option(
        "'auto'", "How GPUs talk. 'staged' goes through the host, and lets workers share a GPU."
    )
    collective_timeout: float | None = option("300", "The seconds that a worker waits for the others.")

    def _run(self, work: Work, show: Callback) -> Outcome:
        try:
            client: Client = default_client()
        except ValueError as error:
            raise InputError("there is no Dask client: start one, as with distributed.Client()") from error
        unfitted = type(self)(**self.get_params(deep=False))
        return fit_on_cluster(client, unfitted, work, show)

    def _apply(self, method: Callable[..., Any], X: Any, **options: Any) -> Any:
        """Gives a block or a partition for each of X. An empty one on the host shows their shape and type."""
        if not is_dask_collection(X):
            return super()._apply(method, X, **options)
        if X.ndim != 2:
            raise InputError(f"X has {X.ndim} dimension(s). Reshape your data to rows by features")
        X = in_row_blocks(X)
        margins = in_row_blocks(options.pop("base_margin", None), X)
        if margins is None and self._model().needs_base_margin and options.get("output") != "leaf":
            raise InputError("the model was trained with a base_margin for each row: give these rows theirs")
        on_host = copy.copy(self).set_params(device="cpu", n_jobs=1)
        empty = np.empty((0, X.shape[1])) if isinstance(X, dask.array.Array) else X._meta
        sample = _call(empty, None, on_host, method, options)
        # Dask runs a task on each of a worker's threads.
        shared = delayed(copy.copy(self).set_params(n_jobs=threads_of(self.n_jobs, 1)), traverse=False)
        return _map_rows(X, margins, sample, estimator=shared, method=method, options=options)

    def _score(self, metric: Callable[..., float], predict: Callable[..., Any], rows: Rows) -> float:
        """The labels and the predictions are computed together, and brought to the client."""
        given = {name: value for name, value in vars(rows).items() if value is not None}
        check_same_shuffles(given)
        given["X"] = predict(rows.X, base_margin=given.pop("base_margin", None))
        columns = computed_together(given, lambda alike: compute(*alike))
        if is_dask_collection(rows.X):
            check_same_index(columns)
        return score_of(metric, columns["y"], columns["X"], columns.get("sample_weight"), columns.get("qid"))


@estimator
@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(_OnDask, _estimators.Regressor):
    """As `hedgerow.Regressor`."""


@estimator
@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(_OnDask, _estimators.Classifier):
    """As `hedgerow.Classifier`."""


@estimator
@dataclass(kw_only=True, repr=False, eq=False)
class Ranker(_estimators.Ranker, _OnDask):
    """As `hedgerow.Ranker`. The rows of a query must be in one partition."""
