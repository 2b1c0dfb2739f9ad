"""The estimators on Dask's arrays and data frames. They use the current `distributed.Client`."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import dask.array
import numpy as np
from dask.base import is_dask_collection
from dask.delayed import delayed
from distributed import Client, default_client

from . import _estimators
from ._dask_fit import fit_on_cluster
from ._dask_parts import in_row_blocks
from ._errors import InputError
from ._estimator import Estimator
from ._progress import Callback
from ._training import Fitted, Work

__all__ = ["Classifier", "Ranker", "Regressor"]


def _blocks_of(collection: Any) -> list[Any]:
    return list(np.ravel(np.array(collection.to_delayed(), dtype=object)))


def _call(estimator: Estimator, method: Callable[..., Any], options: dict[str, Any], X: Any, margins: Any) -> Any:
    return method(estimator, X, **options, **({} if margins is None else {"base_margin": margins}))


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
        X, margins = in_row_blocks(X), options.pop("base_margin", None)
        is_array = isinstance(X, dask.array.Array)
        on_host = copy.copy(self).set_params(device="cpu", n_jobs=1)
        sample = method(on_host, np.empty((0, X.shape[1])), **options)
        blocks = _blocks_of(X)
        starts = [None] * len(blocks) if margins is None else _blocks_of(in_row_blocks(margins, X))
        if len(starts) != len(blocks):
            raise InputError(f"X has {len(blocks)} partitions but base_margin has {len(starts)}: divide them alike")
        # Dask runs a task on each of a worker's threads.
        shared = delayed(copy.copy(self).set_params(n_jobs=self.n_jobs or 1), traverse=False)
        meta = (
            np.empty_like(X._meta, sample.dtype, shape=sample.shape) if is_array and hasattr(X._meta, "get") else sample
        )
        return dask.array.concatenate(
            [
                dask.array.from_delayed(
                    delayed(_call)(shared, method, options, block, start), (rows, *sample.shape[1:]), meta=meta
                )
                for block, start, rows in zip(
                    blocks, starts, X.chunks[0] if is_array else [np.nan] * len(blocks), strict=True
                )
            ]
        )


@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(_OnDask, _estimators.Regressor):
    """As `hedgerow.Regressor`."""


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(_OnDask, _estimators.Classifier):
    """As `hedgerow.Classifier`."""


@dataclass(kw_only=True, repr=False, eq=False)
class Ranker(_OnDask, _estimators.Ranker):
    """As `hedgerow.Ranker`. The rows of a query must be in one partition."""
