"""Features with what is known of each row, and the toolkit's datasets of them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from . import _arrays, _core
from ._errors import InputError
from ._tables import Table, table_of


@dataclass(eq=False)
class Rows:
    """A validation set. Its fields are as the arguments of `fit`."""

    X: Any
    y: Any
    _: KW_ONLY
    sample_weight: Any = None
    base_margin: Any = None
    qid: Any = None


@dataclass(eq=False)
class Part(Rows):
    """Some of a rank's rows."""

    upper: Any = None
    row_ids: Any = None


# For each field of a Part, that of a batch and how it is read.
_TARGETS = {
    "y": ("labels", _arrays.floats),
    "upper": ("upper_labels", _arrays.floats),
    "sample_weight": ("weights", _arrays.floats),
    "base_margin": ("base_margin", _arrays.floats),
    "qid": ("groups", _arrays.ids),
    "row_ids": ("row_ids", _arrays.ids),
}


def _batches_of(part: Part, table: Table, stream: int | None) -> list[_core.Batch]:
    targets = {}
    for name, (target, read) in _TARGETS.items():
        if getattr(part, name) is None:
            continue
        array = targets[target] = read(getattr(part, name), name)
        if array.ndim not in (1, 2) or array.shape[0] != table.rows:
            raise InputError(f"X has {table.rows} rows, but {name} has the shape {tuple(array.shape)}")
    batches, first = [], 0
    for piece in table.pieces:
        if piece.rows > 0:
            own = {name: _arrays.lend(array[first : first + piece.rows], stream) for name, array in targets.items()}
            batches.append(_core.Batch(piece, **own))
        first += piece.rows
    return batches


def dataset_of(parts: Sequence[Part], stream: int | None, by_name: bool = True) -> tuple[_core.Dataset, Table]:
    """Also gives the first table that has rows, which describes them all.

    Without `by_name`, a data frame that has no categories does not say so, and is read as a bare array is.
    """
    tables = [table_of(part.X, stream) for part in parts]
    filled = [table for table in tables if table.rows > 0] or tables[:1] or [Table([], 0)]
    names, categories = filled[0].names, filled[0].categories()
    if any(table.names != names or table.categories() != categories for table in filled[1:]):
        raise InputError("the partitions differ in their columns or their categories: give them all the same")
    batches = [batch for part, table in zip(parts, tables, strict=True) for batch in _batches_of(part, table, stream)]
    return _core.Dataset(batches, names, categories if by_name or any(categories) else []), filled[0]
