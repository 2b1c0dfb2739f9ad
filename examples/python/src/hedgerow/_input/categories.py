"""Matching a column's categories to a feature's by value."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .columns import Column, Levels, spread
from .names import other_names_of

LONG = 65_535
"""Of a longer list of categories, only those in use are kept."""

NONE_YET = [""]
"""The list of a feature whose training rows had no category. The toolkit would take an empty one for numbers."""

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?|true|false", re.IGNORECASE)


class Categories:
    """The names of a feature's categories, in the order of their codes."""

    def __init__(self, names: list[str]) -> None:
        self.names = names

    @cached_property
    def codes(self) -> dict[str, int]:
        return {name: code for code, name in enumerate(self.names)}

    @cached_property
    def may_be_numbers(self) -> bool:
        return self.names == NONE_YET or any(map(_NUMBER.fullmatch, self.names))

    def names_for(self, levels: Levels) -> list[str | None]:
        """Each level's name, in this feature's spelling where it has the level."""
        if levels.names == self.names or all(map(self.codes.__contains__, levels.names)):
            return levels.names
        return [
            name
            if name is None or name in self.codes
            else next(filter(self.codes.__contains__, other_names_of(value)), name)
            for name, value in zip(levels.names, levels.values, strict=True)
        ]


def _codes_of(column: Column, label: str) -> NDArray[np.int64]:
    """-1 is a missing value."""
    assert column.levels is not None
    values, present = column.unpacked()
    given, count = values if present.all() else values[present], len(column.levels.source)
    if given.size > 0 and (given.min() < 0 or given.max() >= count or (given.dtype.kind == "f" and (given % 1).any())):
        raise InputError(
            f"the column {label} has {count} categories, but holds a number that is not one of their codes"
        )
    return spread(given, present)


def _only_used(column: Column, label: str) -> Column:
    assert column.levels is not None
    codes = _codes_of(column, label)
    used = np.flatnonzero(np.bincount(codes + 1)[1:])
    places = np.full(len(column.levels.source) + 1, -1)
    places[used] = np.arange(len(used))
    return Column.of_codes(places[codes], Levels(column.levels.values[used]))


def listed_in(column: Column, label: str) -> list[str]:
    """The names that a training column gives its feature: its own list, unless that is too long or came from text."""
    assert column.levels is not None
    too_long = len(column.levels.source) > LONG
    levels = _only_used(column, label).levels if too_long else column.levels
    assert levels is not None
    firsts: dict[str, Any] = {}
    for name, value in zip(levels.names, levels.values, strict=True):
        if name is not None and (first := firsts.setdefault(name, value)) is not value and first != value:
            raise InputError(f"the column {label} has the categories {first!r} and {value!r}: rename or merge them")
    return sorted(firsts) if too_long or column.is_text else list(firsts)


def merged(lists: Iterable[list[str]]) -> list[str]:
    """The one list that the partitions share, or else all their names in byte order."""
    distinct = set(map(tuple, filter(None, lists)))
    if len(distinct) == 1:
        return list(distinct.pop())
    return sorted({name for names in distinct for name in names})


@dataclass
class NamedCodes:
    """A column of codes, with the name that a feature has or would have for each."""

    column: Column
    names: list[str | None]
    label: str

    @staticmethod
    def of(column: Column, known: Categories, label: str) -> "NamedCodes":
        assert column.levels is not None
        if len(column.levels.source) > min(column.rows, LONG):
            column = _only_used(column, label)
        assert column.levels is not None
        return NamedCodes(column, known.names_for(column.levels), label)

    def unseen(self, known: Categories) -> set[str]:
        """The names that some row has and the feature lacks."""
        lacking = {code: name for code, name in enumerate(self.names) if name is not None and name not in known.codes}
        if not lacking:
            return set()
        counts = np.bincount(_codes_of(self.column, self.label) + 1, minlength=len(self.names) + 1)
        return {name for code, name in lacking.items() if counts[code + 1] > 0}

    def recoded(self, known: Categories) -> Column:
        """With the feature's codes. The one after its last stands for every name that it lacks."""
        if self.names == known.names and self.column.values.dtype.kind != "f":
            return self.column
        codes = [np.nan if name is None else known.codes.get(name, len(known.names)) for name in self.names]
        return Column.of(np.array([*codes, np.nan], np.float32)[_codes_of(self.column, self.label)])
