"""Rows whose features are never held whole: an iterable of batches, or an Arrow dataset.

Their labels and other targets are read once and kept. Their features are read again for each pass.
"""

import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._errors import InputError
from . import arrays
from .rows import Part, Rows
from .tables import Stream

_FIELDS = ("y", "sample_weight", "base_margin", "qid")
_ARROW_BATCH_CELLS = 1 << 22


def opened(part: Part) -> Part:
    """With a Stream for X, if it is one of those."""
    if isinstance(part.X, getattr(sys.modules.get("pyarrow.dataset"), "Dataset", ())):
        return _of_arrow(part)
    if part.y is not None or not are_batches(part.X):
        return part
    if given := [name for name in _FIELDS if getattr(part, name) is not None]:
        raise InputError(f"each batch has its own {', '.join(given)}: write hedgerow.Rows(X, y, {given[0]}=...)")
    if isinstance(part.X, Iterator):
        raise InputError(
            "an iterator can be read only once, and a fit reads its batches several times: "
            "give the function that makes it, or a list"
        )
    return _of_batches(part, part.X if callable(part.X) else part.X.__iter__)


def are_batches(X: Any) -> bool:
    """A list is a table's rows unless its first item is a batch."""
    if isinstance(X, list | tuple):
        first = X[0] if X else None
        return isinstance(first, Rows) or (isinstance(first, tuple) and len(first) == 2 and _is_table(first[0]))
    is_something_else = any(hasattr(X, name) for name in ("shape", "__array__", "keys", "split"))
    return not is_something_else and (callable(X) or isinstance(X, Iterable))


def _is_table(X: Any) -> bool:
    return len(getattr(X, "shape", ())) == 2


def _batch_of(item: Any, first_row: int) -> tuple[Any, dict[str, Any]]:
    """Its features, and its targets on the host."""
    if isinstance(item, tuple | list) and len(item) == 2:
        item = Rows(*item)
    if not isinstance(item, Rows) or item.y is None or not _is_table(item.X):
        raise InputError(f"the batch from row {first_row} must be a pair (X, y) or a hedgerow.Rows, with a table for X")
    given = {name: value for name in _FIELDS if (value := getattr(item, name)) is not None}
    targets = {name: arrays.to_numpy(arrays.plain(value)) for name, value in given.items()}
    for name, values in targets.items():
        if values.shape[:1] != (item.X.shape[0],):
            raise InputError(
                f"in the batch from row {first_row}, X has {item.X.shape[0]} rows, "
                f"but {name} has the shape {values.shape}"
            )
    return item.X, targets


def _of_batches(part: Part, source: Callable[[], Iterable[Any]]) -> Part:
    def batches() -> Iterator[tuple[int, Any, dict[str, Any]]]:
        first = 0
        for item in source():
            X, targets = _batch_of(item, first)
            if X.shape[0] > 0:
                yield first, X, targets
            first += X.shape[0]

    pieces: dict[str, list[Any]] = {}
    for first, _, targets in batches():
        shapes = {name: values.shape[1:] for name, values in targets.items()}
        if pieces and shapes != {name: earlier[0].shape[1:] for name, earlier in pieces.items()}:
            raise InputError(f"the batch from row {first} has other targets than those before it: give all the same")
        for name, values in targets.items():
            pieces.setdefault(name, []).append(values.copy())  # the source may reuse its memory
    if not pieces:
        raise InputError("the batches have no rows")
    whole: dict[str, Any] = {name: np.concatenate(pieces.pop(name)) for name in list(pieces)}

    def features() -> Iterator[Any]:
        end = 0
        for first, X, targets in batches():
            end = first + X.shape[0]
            if targets.keys() != whole.keys() or any(_differ(whole[name][first:end], targets[name]) for name in whole):
                raise _changed(f"has other targets from row {first}")
            yield X
        if end != len(whole["y"]):
            raise _changed(f"has {end} rows where it had {len(whole['y'])}")

    return replace(part, X=Stream(features), **whole)


def _differ(earlier: Any, now: Any) -> bool:
    """A missing target is refused later."""
    return bool(earlier.shape != now.shape or ((earlier != now) & (earlier == earlier)).any())


def _changed(how: str) -> InputError:
    return InputError(f"the source must give the same rows on every pass, but it now {how}")


def _of_arrow(part: Part) -> Part:
    """A target may be the name of a column, or a list of names. The other columns are the features."""
    dataset, columns = part.X, part.X.schema.names
    named = {name: _names_in(getattr(part, name)) for name in _FIELDS}
    taken = [column for names in named.values() for column in names]
    if lacking := [column for column in taken if column not in columns]:
        raise InputError(f"the dataset has no column {lacking[0]!r}")
    targets: dict[str, Any] = {}
    for name, names in named.items():
        if names:
            values = [column.to_numpy() for column in dataset.to_table(columns=names).columns]
            targets[name] = values[0] if len(values) == 1 else np.column_stack(values)

    def features() -> Iterator[Any]:
        options = {"columns": [column for column in columns if column not in taken], "use_threads": False}
        for scanner in _scanners(dataset, batch_size=max(_ARROW_BATCH_CELLS // len(columns), 1), **options):
            yield from scanner.to_batches()

    return replace(part, X=Stream(features), **targets)


def _scanners(dataset: Any, **options: Any) -> Iterator[Any]:
    """One for each of Parquet's row groups, since a scanner reads as far ahead as it can."""
    try:
        fragments = dataset.get_fragments()
    except ValueError:  # a filtered dataset does not tell them
        yield dataset.scanner(**options)
        return
    for fragment in fragments:
        for piece in fragment.split_by_row_group() if hasattr(fragment, "split_by_row_group") else [fragment]:
            yield piece.scanner(schema=dataset.schema, **options)


def _names_in(given: Any) -> list[str]:
    if isinstance(given, str):
        return [given]
    return given if isinstance(given, list) and all(isinstance(name, str) for name in given) else []
