"""A workload's rows as files, which the command reads and the peers' processes map."""

from __future__ import annotations

import mmap
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from tables.real import Real
from tables.sparse import write_libsvm
from tables.synthetic import Dense, Sparse, sparse_rows, write_dense
from tables.workloads import Workload

TEST_ROWS = 50_000


def _mapped(path: Path, rows: int) -> np.ndarray:
    """Touches every page, so that no library is timed while it faults them in."""
    array = np.asarray(np.load(path, mmap_mode="r"))[:rows]
    array.reshape(-1)[:: mmap.PAGESIZE // array.itemsize].max()
    return array


@dataclass(frozen=True)
class Part:
    """The rows for training, testing or validation."""

    stem: Path
    rows: int
    features: int
    dense: bool

    def file(self, kind: str) -> Path:
        return self.stem.with_suffix(f".{kind}")

    def first(self, rows: int) -> Part:
        """For `x` and `y`. The files stay whole."""
        return replace(self, rows=min(self.rows, rows))

    def x(self) -> Any:
        """A read-only NumPy array or a SciPy CSR matrix."""
        if self.dense:
            return _mapped(self.file("x.npy"), self.rows)
        values, indices = (np.load(self.file(f"{kind}.npy"), "r")[: self.rows] for kind in ("values", "indices"))
        arrays = (values.flatten(), indices.flatten(), np.arange(self.rows + 1) * values.shape[1])
        return import_module("scipy.sparse").csr_matrix(arrays, shape=(self.rows, self.features))

    def y(self) -> np.ndarray:
        return np.array(np.load(self.file("y.npy"), "r")[: self.rows])


@dataclass(frozen=True)
class Table:
    training: Part
    test: Part
    validation: Part | None = None
    categorical: tuple[int, ...] = ()

    @property
    def binned(self) -> list[Part]:
        return [self.training, self.validation] if self.validation else [self.training]


def _synthetic_part(stem: Path, spec: Dense | Sparse, rows: int, seed: int, number: int) -> Part:
    """The labels are written last, so they show that an earlier run finished the part."""
    part = Part(stem.with_name(f"{stem.name}-seed{seed}-part{number}-{rows}"), rows, spec.features, type(spec) is Dense)
    if part.file("y.npy").exists():
        return part
    if isinstance(spec, Dense):
        labels = write_dense(part.file("x.npy"), spec, rows, seed, number)
    else:
        x, labels = sparse_rows(spec, rows, seed, number)
        write_libsvm(part.file("svm"), x, labels)
        np.save(part.file("values.npy"), x.values())
        np.save(part.file("indices.npy"), x.indices)
    np.save(part.file("part.npy"), labels)
    part.file("part.npy").replace(part.file("y.npy"))
    return part


def _real_part(stem: Path, x: np.ndarray, y: np.ndarray) -> Part:
    part = Part(stem, len(x), x.shape[1], dense=True)
    np.save(part.file("x.npy"), x.astype(np.float32))
    np.save(part.file("y.npy"), y.astype(np.float32))
    return part


def write_table(folder: Path, workload: Workload, scale: float, seed: int, data: Path) -> Table:
    """A synthetic validation set has a tenth of the training set's size. Real data is validated on its test rows."""
    source, stem, validated = workload.source, folder / workload.table, "eval_metric" in workload.params
    if isinstance(source, Real):
        arrays = source.load(data)
        x, y, split = arrays["x"], arrays["y"], int(arrays["training_rows"])
        rows = max(1, int(split * min(scale, 1)))
        training = _real_part(stem, x[:rows], y[:rows])
        test = _real_part(folder / f"{workload.table}-test", x[split:], y[split:])
        return Table(training, test, test if validated else None, tuple(arrays["categorical"].tolist()))
    rows = max(1, int(source.rows * scale))
    sizes = [rows, TEST_ROWS, max(1, rows // 10)][: 3 if validated else 2]
    parts = [_synthetic_part(stem, source, size, seed, number) for number, size in enumerate(sizes)]
    categorical = tuple(range(source.numbers, source.features)) if isinstance(source, Dense) else ()
    return Table(parts[0], parts[1], parts[2] if validated else None, categorical)
