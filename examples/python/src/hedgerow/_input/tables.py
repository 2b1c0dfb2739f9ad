"""Features of every form as the toolkit's views. No value is copied if the toolkit can read its type."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Literal, Self, TypeVar

import numpy as np
from sklearn.utils import check_array

from .. import _core
from .._errors import InputError
from . import arrays
from .columns import Column, Levels, column_of_arrow, column_of_pandas

_LARGEST = float(np.finfo(np.float32).max)
_ROWS_WORTH_A_VIEW = 10_000  # a shorter column is quicker to copy than to describe to the toolkit

T = TypeVar("T")

Absent = Literal["zero", "missing"]
"""What an entry stands for that a sparse matrix leaves out."""


@dataclass(eq=False)
class Frame:
    """Rows whose columns have types of their own."""

    columns: list[Column]
    rows: int
    labels: Sequence[Any] | None
    """None for an array of objects or times."""
    like = None
    is_sparse = False

    @property
    def width(self) -> int:
        return len(self.columns)

    def not_numbers(self) -> Iterable[int]:
        return (at for at, of in enumerate(self.columns) if of.levels is not None or of.values.dtype.kind in "mMO")

    def column(self, feature: int) -> Column:
        return self.columns[feature]

    def reordered(self, order: list[int]) -> Self:
        return replace(self, columns=[self.columns[at] for at in order], labels=_taken(self.labels, order))

    def with_columns(self, changed: Mapping[int, Column]) -> Self:
        return replace(self, columns=[changed.get(at, column) for at, column in enumerate(self.columns)])

    def without(self, missing: float) -> Self:
        return replace(self, columns=[column.without(missing) for column in self.columns])

    def infinite_columns(self) -> Iterable[int]:
        floats = ((at, column.unpacked()) for at, column in enumerate(self.columns) if column.values.dtype.kind == "f")
        return (at for at, (values, present) in floats if (abs(values[present]) > _LARGEST).any())

    def as_array(self) -> Any:
        """Of float32, once all its columns are numbers, times or codes."""
        array = np.empty((self.rows, self.width), np.float32)
        for at, column in enumerate(self.columns):
            values, present = replace(column, values=column.numbers()).unpacked()
            array[:, at] = np.where(present, values, np.nan)
        return array

    def lent(self, stream: int | None) -> _core.Features:
        return _core.Features.columnar(self.rows, [column.lent() for column in self.columns])


@dataclass(eq=False)
class Matrix:
    """Rows of numbers, dense or sparse, on the host or a GPU. Only Spark's have labels and levels."""

    array: Any
    labels: Sequence[Any] | None = None
    levels: Mapping[int, Levels] = field(default_factory=dict)
    absent: Absent | None = None
    """None until a schema has said."""
    _columns: dict[int, Column] = field(default_factory=dict, init=False)
    """Those that have been asked for, so that each is coded only once."""

    @property
    def rows(self) -> int:
        return int(self.array.shape[0])

    @property
    def width(self) -> int:
        return int(self.array.shape[1])

    @property
    def is_sparse(self) -> bool:
        return hasattr(self.array, "tocsr")

    @property
    def like(self) -> Any:
        """An array beside which results belong."""
        return self.array.data if self.is_sparse else self.array

    def not_numbers(self) -> Iterable[int]:
        return self.levels

    def column(self, feature: int) -> Column:
        """On the host."""
        if feature not in self._columns:
            with arrays.device_of(self.like):
                values = self._sparse_column(feature) if self.is_sparse else self.array[:, feature]
            self._columns[feature] = Column(arrays.to_numpy(values), len(values), levels=self.levels.get(feature))
        return self._columns[feature]

    def reordered(self, order: list[int]) -> Self:
        levels = {feature: self.levels[at] for feature, at in enumerate(order) if at in self.levels}
        return replace(self, array=self.array[:, order], labels=_taken(self.labels, order), levels=levels)

    def with_columns(self, changed: Mapping[int, Column]) -> "Table":
        if not changed:
            return self
        if isinstance(self.array, np.ndarray) and self.rows >= _ROWS_WORTH_A_VIEW:
            return Frame(list(map(Column.of, self.array.T)), self.rows, self.labels).with_columns(changed)
        copy = self._as_own_floats()

        def cells_of(column: Column) -> Any:
            values, present = column.unpacked()
            return arrays.beside(np.where(present, values, np.nan).astype(f"f{copy.like.itemsize}"), copy.like)

        with arrays.device_of(self.like):
            if self.is_sparse:
                return copy._with_entries((feature, cells_of(column)) for feature, column in changed.items())
            for feature, column in changed.items():
                copy.array[:, feature] = cells_of(column)
        return copy

    def without(self, missing: float) -> Self:
        copy = self._as_own_floats()
        with arrays.device_of(self.like):
            copy.like[self.like == missing] = np.nan
        return replace(copy, absent="missing") if missing == 0 else copy

    def infinite_columns(self) -> Iterable[int]:
        with arrays.device_of(self.like):
            found = abs(arrays.floats(self.like, "X")) > _LARGEST
            if not self.is_sparse:
                return map(int, np.flatnonzero(arrays.to_numpy(found.any(0))))
            return map(int, np.unique(arrays.to_numpy(self.array.tocoo().col[found])))

    def as_array(self) -> Any:
        return self.array.astype(np.float32) if self.is_sparse else arrays.as_type(self.array, "float32")

    def lent(self, stream: int | None) -> _core.Features:
        X = self.array
        if not self.is_sparse:
            return _core.Features.dense(arrays.lend(arrays.numbers(X, "X"), stream))
        offsets, indices, values = (arrays.lend(of, stream) for of in (X.indptr, X.indices, arrays.floats(X.data, "X")))
        by_column, omits_zeros = X.format == "csc", self.absent == "zero"
        return _core.Features.sparse(self.rows, self.width, offsets, indices, values, by_column, omits_zeros)

    def _as_own_floats(self) -> Self:
        with arrays.device_of(self.like):
            array = self.array.copy() if self.is_sparse else arrays.copy_as_floats(self.array)
            if self.is_sparse:
                array.data = arrays.floats(array.data, "X")
        return replace(self, array=array)

    def _sparse_column(self, feature: int) -> Any:
        stored, library = self.array[:, feature : feature + 1].tocoo(), arrays.library_of(self.like)
        values = library.full(self.rows, 0.0 if self.absent == "zero" else np.nan, np.result_type(stored.dtype, "f4"))
        values[stored.row] = stored.data
        return values

    def _with_entries(self, columns: Iterable[tuple[int, Any]]) -> Self:
        """Stores only the cells that differ from an absent one."""
        old, library = self.array.tocoo(), arrays.library_of(self.like)
        new, is_kept = [], library.ones(self.width, bool)
        for feature, cells in columns:
            rows = library.flatnonzero(cells != 0 if self.absent == "zero" else ~library.isnan(cells))
            new.append((cells[rows], rows, library.full(len(rows), feature)))
            is_kept[feature] = False
        kept = is_kept[old.col]
        data, row, col = map(
            library.concatenate, zip((old.data[kept], old.row[kept], old.col[kept]), *new, strict=True)
        )
        return replace(self, array=type(old)((data, (row, col)), shape=old.shape).tocsr())


Table = Frame | Matrix


@dataclass(eq=False)
class Stream(Generic[T]):
    """Items that are made again whenever they are read, and so need not all be in memory."""

    read: Callable[[], Iterator[T]]

    def __iter__(self) -> Iterator[T]:
        return self.read()


def _taken(labels: Sequence[Any] | None, order: list[int]) -> list[Any] | None:
    return None if labels is None else [labels[at] for at in order]


def tables_of(X: Any, missing: float | None = None, absent: Absent | None = None) -> list[Table]:
    """At least one, and for Arrow one for each batch."""
    tables = [
        replace(table, absent=absent) if isinstance(table, Matrix) and table.absent is None else table
        for table in _tables_as_given(X)
    ]
    return tables if missing is None else [table.without(missing) for table in tables]


def _tables_as_given(X: Any) -> list[Table]:
    if isinstance(X, Table):
        return [X]
    if hasattr(X, "__dask_graph__"):
        raise InputError("X is a Dask collection: use the estimators of hedgerow.dask, or compute it first")
    if hasattr(X, "scanner"):
        raise InputError("only fit and cv read an Arrow dataset: predict each of its to_batches(columns=features)")
    if type(X) is dict or (isinstance(X, list) and X and isinstance(X[0], dict)):
        raise InputError("X holds records: give pandas.DataFrame(records), with columns= if some may lack a key")
    X = arrays.adopted(X)
    pandas_frame: Any = getattr(sys.modules.get("pandas"), "DataFrame", ())
    if isinstance(X, pandas_frame):
        return [Frame([column_of_pandas(series) for _, series in X.items()], len(X), list(X.columns))]
    if hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", (0, 0))) == 2:
        return _of_arrow(X)
    if arrays.library_of(X) is not np:
        X = arrays.plain(X)
    elif not hasattr(X, "tocsr") and not arrays.on_gpu(X):
        X = _on_host(X)
    if X.ndim != 2:
        raise InputError(f"X has the shape {tuple(X.shape)}. Reshape your data to rows by features")
    if hasattr(X, "tocsr") and X.format not in ("csr", "csc"):
        X = X.tocsr()
    if isinstance(X, np.ndarray) and X.dtype.kind in "mMO":
        return [Frame([Column.of(values) for values in X.T], len(X), None)]
    return [Matrix(X)]


def _on_host(X: Any) -> Any:
    try:
        array = np.asarray(arrays.unmasked(X))
        if array.dtype.kind in "SUT":  # NumPy would turn the numbers in a list into text too
            return np.array(X, object)
        if array.dtype.kind in "mMO":
            return array
        return check_array(array, ensure_all_finite=False, ensure_min_samples=0, input_name="X")
    except ValueError as error:
        raise InputError(str(error)) from error


def _of_arrow(X: Any) -> list[Table]:
    import pyarrow as pa

    table = pa.table(X)
    # pandas stores a frame's index as such a column. It is no feature, and may give the labels away.
    table = table.select([at for at, name in enumerate(table.column_names) if not name.startswith("__index_level_")])
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):  # each batch then keeps its own
        table = table.unify_dictionaries()
    batches = [batch for batch in table.to_batches() if batch.num_rows > 0]
    frames: list[Frame] = []
    for batch in batches or [pa.RecordBatch.from_pylist([], table.schema)]:
        columns = list(map(column_of_arrow, batch.columns))
        for column, earlier in zip(columns, frames[-1].columns if frames else (), strict=False):
            if column.levels and earlier.levels and column.levels.source.equals(earlier.levels.source):
                column.levels = earlier.levels  # so that they are named once
        frames.append(Frame(columns, len(batch), table.column_names))
    return [*frames]
