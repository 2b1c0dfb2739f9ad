"""Features with what is known of each row, and the toolkit's datasets of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any

from .. import _core
from .._errors import InputError
from . import arrays
from .matching import Matched, matched, unseen_in, warn_of
from .schema import Schema
from .tables import Absent, Stream, Table, tables_of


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


def tables_in(parts: Sequence[Part], missing: float | None, absent: Absent) -> list[Iterable[Table]]:
    def tables(X: Any) -> Iterable[Table]:
        return (
            Stream(lambda: chain.from_iterable(map(tables, X)))
            if isinstance(X, Stream)
            else tables_of(X, missing, absent)
        )

    return [tables(part.X) for part in parts]


@dataclass
class MatchedRows:
    """Parts whose features have been matched to a schema, or will be as they are read."""

    parts: Sequence[Part]
    matches: list[Iterable[Matched]]

    @staticmethod
    def of(parts: Sequence[Part], tables: Sequence[Iterable[Table]], schema: Schema) -> "MatchedRows":
        def matches(of_part: Iterable[Table]) -> Iterable[Matched]:
            each = Stream(lambda: (matched(table, schema) for table in of_part))
            return each if isinstance(of_part, Stream) else list(each)

        return MatchedRows(parts, list(map(matches, tables)))

    @property
    def are_streamed(self) -> bool:
        return any(isinstance(matches, Stream) for matches in self.matches)

    @property
    def rows(self) -> int:
        return sum(map(_rows_in, self.parts, self.matches))

    def unseen(self, schema: Schema) -> dict[int, set[str]]:
        return unseen_in(chain.from_iterable(self.matches), schema) if schema.categories else {}

    def batches(self, schema: Schema, stream: int | None) -> Iterator[_core.Batch]:
        """Their categories have the schema's codes."""
        for part, matches in zip(self.parts, self.matches, strict=True):
            yield from _batches_of(part, matches, schema, stream)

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


def _rows_in(part: Part, matches: Iterable[Matched]) -> int:
    """A stream is not read for this."""
    return len(part.y) if isinstance(matches, Stream) else sum(match.table.rows for match in matches)


def _batches_of(part: Part, matches: Iterable[Matched], schema: Schema, stream: int | None) -> Iterator[_core.Batch]:
    targets, first = _targets_of(part, _rows_in(part, matches)), 0
    for match in matches:
        if (count := match.table.rows) > 0:
            own = {name: arrays.lend(array[first : first + count], stream) for name, array in targets.items()}
            yield _core.Batch(match.coded(schema).lent(stream), **own)
        first += count
    if isinstance(matches, Stream) and first != len(part.y):
        raise InputError(f"X has {first} rows, but y has {len(part.y)}")
