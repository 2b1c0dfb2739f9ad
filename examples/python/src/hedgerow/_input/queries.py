"""The toolkit knows a query by an integer, and needs its rows together. Users' queries are of any type and order."""

from dataclasses import replace
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from . import arrays
from .columns import Column
from .rows import Part
from .tables import Stream


def _id_of(name: str) -> int:
    """A hash needs no table that the ranks would have to share."""
    return int.from_bytes(
        blake2b(name.encode(errors="backslashreplace"), digest_size=8).digest(), "little", signed=True
    )


def ids_of(qid: Any) -> NDArray[np.int64]:
    values = arrays.to_numpy(arrays.plain(qid))
    if values.ndim != 1:
        raise InputError(f"qid must be one column, but it has the shape {values.shape}")
    if values.dtype.kind in "iu":
        return np.asarray(values, np.int64)
    column = Column.of(values).factorized
    assert column.levels is not None
    if (lacking := np.flatnonzero(column.values < 0)).size > 0:
        raise InputError(f"qid is missing in row {lacking[0]}: give every row its query")
    ids = np.array([_id_of(str(name)) for name in column.levels.names], np.int64)
    return np.asarray(ids[column.values])


def starts_of(ids: NDArray[np.int64]) -> NDArray[np.int64]:
    """Of each run of equal ids."""
    return np.flatnonzero(np.append(True, ids[1:] != ids[:-1])[: len(ids)])


def gathering_order(ids: NDArray[np.int64]) -> NDArray[np.int64] | None:
    """Queries come as they first appear, and their rows keep their order. None if they are so already."""
    if len(np.unique(runs := ids[starts_of(ids)])) == len(runs):
        return None
    _, firsts, queries = np.unique(ids, return_index=True, return_inverse=True)
    return np.argsort(firsts[queries], kind="stable")


def grouped(part: Part) -> Part:
    if part.qid is None:
        return part
    part = replace(part, qid=ids_of(part.qid))
    if (order := gathering_order(part.qid)) is None:
        return part
    if isinstance(part.X, Stream):
        raise InputError("rows that come in batches cannot be reordered: give each query's rows together")
    given = {name: value for name, value in vars(part).items() if value is not None and name != "store"}
    for name, value in given.items():
        if (rows := value.shape[0] if hasattr(value, "shape") else len(value)) != len(order):
            raise InputError(f"qid has {len(order)} rows, but {name} has {rows}")
    moved = {name: arrays.rows_of(value, order) for name, value in given.items()}
    return Part(**vars(part) | {"row_ids": order} | moved)


def has_qid_column(X: Any) -> bool:
    return "qid" in list(getattr(X, "column_names", getattr(X, "columns", ())))


def without_qid_column(X: Any) -> Any:
    return X.drop(columns="qid") if hasattr(X, "loc") else X.drop("qid")
