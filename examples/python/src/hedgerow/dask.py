"""The estimators on Dask's arrays and data frames. They use the current `distributed.Client`."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import dask.array
import numpy as np
from dask.base import compute, is_dask_collection
from dask.delayed import delayed
from distributed import Client, default_client
from sklearn.metrics import accuracy_score, r2_score

from . import _arrays, _estimators
from ._dask_fit import fit_on_cluster
from ._dask_parts import check_alike, in_row_blocks
from ._errors import InputError
from ._estimator import Estimator
from ._progress import Callback
from ._training import Fitted, Work

__all__ = ["Classifier", "Ranker", "Regressor"]


def _call(X: Any, margins: Any, estimator: Estimator, method: Callable[..., Any], options: dict[str, Any]) -> Any:
    """The block of a matrix comes in a list of those across its rows, which is itself alone."""
    X, margins = (block[0] if isinstance(block, list) else block for block in (X, margins))
    return method(estimator, X, **options, **({} if margins is None else {"base_margin": margins}))


def _map_rows(X: Any, margins: Any, sample: Any, **arguments: Any) -> Any:
    is_array = isinstance(X, dask.array.Array)
    if margins is not None and isinstance(margins, dask.array.Array) != is_array:
        raise InputError("base_margin must be a Dask array if X is one, and otherwise a Dask series or data frame")
    if margins is not None:
        check_alike(X.npartitions, "base_margin", margins.npartitions)
    if not is_array:
        return X.map_partitions(_call, margins, meta=sample, enforce_metadata=False, **arguments)
    axes = dict(zip("abc", sample.shape[1:], strict=False))
    inputs = X, "rf", margins, None if margins is None else "rm"[: margins.ndim]
    meta = np.empty_like(X._meta, sample.dtype, shape=sample.shape) if hasattr(X._meta, "get") else sample  # CuPy's
    return dask.array.blockwise(_call, ("r", *axes), *inputs, new_axes=axes, align_arrays=False, meta=meta, **arguments)


@dataclass(kw_only=True, repr=False, eq=False)
class _OnDask(Estimator):
    collective: Literal["auto", "nccl", "staged"] | None = None
    """How GPUs talk. "staged" goes through the host, and lets workers share a GPU."""
    collective_timeout: float | None = None
    """Seconds that a worker waits for the others."""

    def _run(self, work: Work, show: Callback) -> Fitted:
        try:
            client: Client = default_client()
        except ValueError as error:
            raise InputError("there is no Dask client: start one, as with distributed.Client()") from error
        unfitted = type(self)(**self.get_params(deep=False))
        return fit_on_cluster(client, unfitted, work, show)

    def _apply(self, method: Callable[..., Any], X: Any, **options: Any) -> Any:
        """Gives a Dask array with a block for each partition. One on the host shows their shape and type."""
        if not is_dask_collection(X):
            return super()._apply(method, X, **options)
        if X.ndim != 2:
            raise InputError(f"X has {X.ndim} dimension(s). Reshape your data to rows by features")
        X = in_row_blocks(X)
        margins = in_row_blocks(options.pop("base_margin", None), X)
        on_host = copy.copy(self).set_params(device="cpu", n_jobs=1)
        sample = method(on_host, np.empty((0, X.shape[1])), **options)
        # Dask runs a task on each of a worker's threads.
        shared = delayed(copy.copy(self).set_params(n_jobs=self.n_jobs or 1), traverse=False)
        return _map_rows(X, margins, sample, estimator=shared, method=method, options=options)


def _score(metric: Callable[..., float], labels: Any, predictions: Any, weights: Any) -> float:
    columns = (compute(column)[0] for column in (labels, predictions, weights))
    labels, predictions, weights = (None if column is None else _arrays.to_numpy(column) for column in columns)
    return metric(labels, predictions, sample_weight=weights)


@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(_OnDask, _estimators.Regressor):
    """As `hedgerow.Regressor`."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared. The labels and the predictions are brought to the client."""
        return _score(r2_score, y, self.predict(X), sample_weight)


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(_OnDask, _estimators.Classifier):
    """As `hedgerow.Classifier`."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy. The labels and the predictions are brought to the client."""
        return _score(accuracy_score, y, self.predict(X), sample_weight)


@dataclass(kw_only=True, repr=False, eq=False)
class Ranker(_OnDask, _estimators.Ranker):
    """As `hedgerow.Ranker`. The rows of a query must be in one partition."""
