"""Features of every form as the toolkit's views. No value is copied if the toolkit can read its type."""

import sys
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.utils import check_array

from . import _arrays, _core
from ._errors import InputError

_Column = tuple[_core.Array, _core.Array | None, int, bool]


@dataclass
class Table:
    pieces: list[_core.Features]
    columns: int
    like: Any = None
    """An array beside which results belong, or None for NumPy."""
    names: list[str] = field(default_factory=list)
    levels: list[Any] = field(default_factory=list)
    """For each column of a data frame its categories, as a NumPy array, or None."""

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    def categories(self) -> list[list[str]]:
        return [[] if levels is None else list(map(_name_of, levels)) for levels in self.levels]

    def category_types(self) -> list[_core.CategoryType]:
        names = [
            of.dtype.name if of is not None and of.size and of.dtype.kind in "iu" else "text" for of in self.levels
        ]
        return [_core.CategoryType[name] for name in names] if set(names) - {"text"} else []


def _name_of(category: Any) -> str:
    """Equal values have one name, whatever their types."""
    if isinstance(category, np.datetime64):
        return str(np.datetime_as_string(category, "auto"))
    if isinstance(category, np.timedelta64):
        return f"{category / np.timedelta64(1, 's')} s"
    return str(int(category) if isinstance(category, float | np.floating) and category.is_integer() else category)


def _is_pandas(X: Any) -> bool:
    return isinstance(X, getattr(sys.modules.get("pandas"), "DataFrame", ()))


def names_of(X: Any) -> list[str]:
    names = list(X.column_names if hasattr(X, "column_names") else getattr(X, "columns", ()))
    return names if all(isinstance(name, str) for name in names) else []


def table_of(X: Any, stream: int | None) -> Table:
    if hasattr(X, "__dask_graph__"):
        raise InputError("X is a Dask collection: use the estimators of hedgerow.dask, or compute it first")
    if _is_pandas(X):
        return _of_pandas(X)
    if hasattr(X, "__arrow_c_stream__") and len(getattr(X, "shape", (0, 0))) == 2:
        return _of_arrow(X)
    if hasattr(X, "tocsr"):
        return _of_sparse(X, stream)
    if _arrays.library_of(X) is not np:
        X = _arrays.plain(X)
    elif not _arrays.on_gpu(X):
        try:
            X = check_array(_arrays.unmasked(X), ensure_all_finite=False, ensure_min_samples=0, input_name="X")
        except ValueError as error:
            raise InputError(str(error)) from error
    _check_is_matrix(X)
    return Table([_core.Features.dense(_arrays.lend(_arrays.numbers(X, "X"), stream))], X.shape[1], X)


def _check_is_matrix(X: Any) -> None:
    if X.ndim != 2:
        raise InputError(f"X has the shape {tuple(X.shape)}. Reshape your data to rows by features")


def _of_sparse(X: Any, stream: int | None) -> Table:
    _check_is_matrix(X)
    if X.format not in ("csr", "csc"):
        X = X.tocsr()
    offsets, indices, values = (
        _arrays.lend(part, stream) for part in (X.indptr, X.indices, _arrays.floats(X.data, "X"))
    )
    rows, columns = X.shape
    return Table([_core.Features.sparse(rows, columns, offsets, indices, values, X.format == "csc")], columns, X.data)


def _refuse(name: object, kind: object) -> InputError:
    return InputError(f"the column {name!r} has the type {kind}: convert it, as with astype('category'), or drop it")


def _of_pandas(frame: Any) -> Table:
    columns: list[_Column] = []
    levels = []
    for name, series in frame.items():
        kind = series.dtype
        if kind.name == "category":
            codes = series.array.codes
            columns.append((_core.Array(codes), _core.Array(np.packbits(codes >= 0, bitorder="little")), 0, False))
            levels.append(kind.categories.to_numpy())
        elif isinstance(kind, np.dtype) and kind.kind in "biuf":
            columns.append((_arrays.lend(_arrays.numbers(series.to_numpy(), name), None), None, 0, False))
            levels.append(None)
        elif hasattr(series.array, "__arrow_array__") and (
            kind.kind in "biuf" or kind.name.startswith(("dictionary", "decimal"))
        ):
            array = series.array.__arrow_array__()
            if hasattr(array, "chunks"):
                array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
            columns.append(_arrow_column(name, array))
            levels.append(_arrow_levels(array))
        else:
            raise _refuse(name, kind)
    return Table([_core.Features.columnar(len(frame), columns)], len(columns), None, names_of(frame), levels)


def _of_arrow(X: Any) -> Table:
    import pyarrow as pa

    table = pa.table(X).unify_dictionaries()
    batches = [batch for batch in table.to_batches() if batch.num_rows > 0]
    pieces = [
        _core.Features.columnar(len(batch), list(map(_arrow_column, table.column_names, batch.columns)))
        for batch in batches
    ]
    levels = [_arrow_levels(column) for column in batches[0].columns] if batches else []
    return Table(pieces, table.num_columns, None, table.column_names, levels)


def _arrow_levels(array: Any) -> Any:
    return array.dictionary.to_numpy(zero_copy_only=False) if hasattr(array, "dictionary") else None


def _arrow_column(name: object, array: Any) -> _Column:
    import pyarrow as pa

    array = getattr(array, "indices", array)
    if pa.types.is_null(array.type) or pa.types.is_float16(array.type) or pa.types.is_decimal(array.type):
        array = array.cast(pa.float32())
    bits = pa.types.is_boolean(array.type)
    if not (bits or pa.types.is_integer(array.type) or pa.types.is_floating(array.type)):
        raise _refuse(name, array.type)
    kind = np.dtype(np.uint8 if bits else {"float": "float32"}.get(str(array.type), str(array.type)))
    validity, content = array.buffers()
    values = np.frombuffer(content or b"", kind, len(content or b"") // kind.itemsize)
    present = _core.Array(np.frombuffer(validity, np.uint8)) if array.null_count else None
    return _arrays.lend(values, None), present, array.offset, bits
