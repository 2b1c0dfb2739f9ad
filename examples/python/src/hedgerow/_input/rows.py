"""Features with what is known of each row, and the toolkit's datasets of them."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any

from .. import _core
from .._errors import InputError
from . import arrays
from .matching import Matched, matched, unseen_in, warn_of
from .schema import Schema
from .tables import Absent, Table, tables_of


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
    store: Any = None
    """Where the bins of a Dataset are kept."""


# For each field of a Part, that of a batch and how it is read.
_TARGETS = {
    "y": ("labels", arrays.floats),
    "upper": ("upper_labels", arrays.floats),
    "sample_weight": ("weights", arrays.floats),
    "base_margin": ("base_margin", arrays.floats),
    "qid": ("groups", arrays.ids),
    "row_ids": ("row_ids", arrays.ids),
}


def tables_in(parts: Sequence[Part], missing: float | None, absent: Absent) -> list[list[Table]]:
    return [tables_of(part.X, missing, absent) for part in parts]


@dataclass
class MatchedRows:
    """Parts whose features have been matched to a schema."""

    parts: Sequence[Part]
    matches: list[list[Matched]]

    @staticmethod
    def of(parts: Sequence[Part], tables: Sequence[Sequence[Table]], schema: Schema) -> "MatchedRows":
        return MatchedRows(parts, [[matched(table, schema) for table in of_part] for of_part in tables])

    @property
    def rows(self) -> int:
        return sum(match.table.rows for match in chain.from_iterable(self.matches))

    def unseen(self, schema: Schema) -> dict[int, set[str]]:
        return unseen_in(chain.from_iterable(self.matches), schema)

    def batches(self, schema: Schema, stream: int | None) -> list[_core.Batch]:
        """Their categories have the schema's codes."""
        both = zip(self.parts, self.matches, strict=True)
        return [batch for part, matches in both for batch in _batches_of(part, matches, schema, stream)]

    def infinite_columns(self, schema: Schema) -> list[str]:
        tables = (match.coded(schema) for match in chain.from_iterable(self.matches))
        return list(map(schema.label, sorted({at for table in tables for at in table.infinite_columns()})))


def warn_of_unseen(sets: Sequence[MatchedRows], schema: Schema) -> None:
    for rows in sets:
        warn_of(rows.unseen(schema), schema)


def _targets_of(part: Part, rows: int) -> dict[str, Any]:
    targets = {}
    for name, (target, read) in _TARGETS.items():
        if getattr(part, name) is None:
            continue
        array = targets[target] = read(getattr(part, name), name)
        if array.ndim not in (1, 2) or array.shape[0] != rows:
            raise InputError(f"X has {rows} rows, but {name} has the shape {tuple(array.shape)}")
    return targets


def targets_alone(part: Part, rows: int, stream: int | None) -> _core.Batch:
    """For features that are binned already."""
    lent = {name: arrays.lend(array, stream) for name, array in _targets_of(part, rows).items()}
    return _core.Batch(_core.Features(), **lent)


def _batches_of(part: Part, matches: list[Matched], schema: Schema, stream: int | None) -> list[_core.Batch]:
    targets = _targets_of(part, sum(match.table.rows for match in matches))
    batches, first = [], 0
    for match in matches:
        if (count := match.table.rows) > 0:
            own = {name: arrays.lend(array[first : first + count], stream) for name, array in targets.items()}
            batches.append(_core.Batch(match.coded(schema).lent(stream), **own))
        first += count
    return batches
