"""A case's rows in host memory, as a user would hold them."""

from __future__ import annotations

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from sweeping.cases import Case
from tables.synthetic import Dense, Sparse, dense_rows, sparse_rows

LEAST_ROWS = 1000
VALIDATION_SHARE = 0.2
GRADE_QUANTILES = (0.5, 0.75, 0.9, 0.97)


@dataclass(frozen=True)
class Rows:
    x: Any  # NumPy's array or SciPy's CSR matrix
    y: np.ndarray
    weights: np.ndarray | None = None
    queries: np.ndarray | None = None

    def first(self, count: int) -> Rows:
        x = self.x[:count]
        weights, queries = (None if column is None else column[:count] for column in (self.weights, self.queries))
        return Rows(x.copy(order="K") if isinstance(x, np.ndarray) else x, self.y[:count], weights, queries)


@dataclass(frozen=True)
class Input:
    training: Rows
    validation: Rows | None
    feature_types: list[str] | None

    def first(self, count: int) -> Input:
        return Input(self.training.first(count), self.validation and self.validation.first(count), self.feature_types)


def _draw(table: Dense | Sparse, scale: float) -> Rows:
    rows = max(LEAST_ROWS, round(table.rows * scale))
    if isinstance(table, Dense):
        return Rows(*dense_rows(table, rows, seed=0, part=0))
    x, y = sparse_rows(table, rows, seed=0, part=0)
    arrays = x.values().ravel(), x.indices.ravel(), np.arange(rows + 1, dtype=np.int32) * table.entries
    return Rows(import_module("scipy.sparse").csr_matrix(arrays, shape=(rows, table.features)), y)


class Inputs:
    """Draws each table once, and all of them before anything is timed."""

    def __init__(self, cases: Iterable[Case], scale: float) -> None:
        tables = {repr(case.table): case.table for case in cases}
        with ThreadPoolExecutor() as pool:
            self._drawn = dict(zip(tables, pool.map(lambda table: _draw(table, scale), tables.values()), strict=True))

    def of(self, case: Case) -> Input:
        drawn = self._drawn[repr(case.table)]
        x, y, count = drawn.x, drawn.y, len(drawn.y)
        weights = queries = feature_types = None
        if isinstance(case.table, Dense):
            x = np.asarray(x, case.dtype, order="F" if case.column_major else "C")
            if case.table.categories:
                feature_types = ["q"] * case.table.numbers + ["c"] * len(case.table.categories)
        if case.weighted_share is not None:
            rng = np.random.default_rng(0)
            weights = (rng.uniform(0.5, 1.5, count) * (rng.random(count) < case.weighted_share)).astype(np.float32)
        if case.group_rows:
            y = np.searchsorted(np.quantile(y, GRADE_QUANTILES), y).astype(np.float32)
            queries = np.arange(count) // case.group_rows
        training = Rows(x, y, weights, queries)
        # Scoring rows takes as long whether or not they were trained on.
        validation = training.first(round(count * VALIDATION_SHARE)) if "eval_metric" in case.params else None
        return Input(training, validation, feature_types)
