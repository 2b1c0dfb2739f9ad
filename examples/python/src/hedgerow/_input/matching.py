"""Reading a table as a schema's features: columns by label, categories by value, and times only as times."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from .._errors import InputError, UnseenCategoryWarning, check_each
from . import text
from .categories import NONE_YET, NamedCodes
from .columns import Column
from .schema import Schema, listing, typed_column, usable_column
from .tables import Table


@dataclass
class Matched:
    table: Table
    """Its columns are in the schema's order."""
    converted: dict[int, Column] = field(default_factory=dict)
    categorical: dict[int, NamedCodes] = field(default_factory=dict)

    def coded(self, schema: Schema) -> Table:
        """The schema may have gained categories since the match."""
        recoded = {feature: codes.recoded(schema.categories[feature]) for feature, codes in self.categorical.items()}
        return self.table.with_columns(self.converted | recoded)


def check_width(table: Table, schema: Schema) -> None:
    if table.width != schema.features:
        raise InputError(f"X has {table.width} features, but hedgerow is expecting {schema.features} features as input")


def matched(table: Table, schema: Schema) -> Matched:
    table = schema.in_order(table)
    if not table.is_sparse or table.width > schema.features:  # a sparse one may end at its last stored column
        check_width(table, schema)
    result = Matched(table)

    def match(feature: int) -> None:
        if feature not in schema.categories:
            result.converted[feature] = _numeric_column(table, feature, schema)
        elif isinstance(column := _categorical_column(table, feature, schema), NamedCodes):
            result.categorical[feature] = column
        elif column is not None:
            result.converted[feature] = column

    features = sorted({*table.not_numbers(), *schema.categories, *schema.times}) if table.rows > 0 else []
    check_each([feature for feature in features if feature < table.width], match)
    return result


def _numeric_column(table: Table, feature: int, schema: Schema) -> Column:
    label = schema.label(feature)
    column = typed_column(table, feature, label)
    if column.is_text and (spelt := text.parsed(column, schema.times.get(feature, "numbers"))) is not None:
        column = spelt if schema.missing is None else spelt.without(schema.missing)
    if column.levels is None and column.time_kind == schema.times.get(feature):
        return column
    if column.is_empty():
        return Column.of(np.full(column.rows, np.nan, np.float32))
    given = "text" if column.is_text else "categories" if column.levels is not None else column.time_kind or "numbers"
    if column.is_text:
        given += f", such as {text.first_misspelt(column, schema.times.get(feature, 'numbers'))!r}"
    if kind := schema.times.get(feature):
        remedy = "to_datetime" if kind == "dates" else "to_timedelta"
        raise InputError(f"the column {label} has {given}, but had {kind} in training: convert it, as with {remedy}")
    raise InputError(f"the column {label} has {given}, but had numbers in training: give it the same numbers")


def _categorical_column(table: Table, feature: int, schema: Schema) -> NamedCodes | Column | None:
    """Bare numbers are values if the categories are numbers. Otherwise, in an array, they are the model's codes."""
    known, label = schema.categories[feature], schema.label(feature)
    takes_codes = table.labels is None and not known.may_be_numbers and feature not in schema.declared
    if takes_codes and feature not in table.not_numbers():
        return None
    column = usable_column(table, feature, label)
    if column.levels is not None:
        return NamedCodes.of(column, known, label)
    try:
        codes = NamedCodes.of(column.factorized, known, label)
    except TypeError as error:
        raise InputError(f"the column {label} holds objects that cannot be categories ({error})") from error
    assert codes.column.levels is not None
    values = codes.column.levels.values
    if feature in schema.declared or not all(map(_is_number, values)) or not (unseen := codes.unseen(known)):
        return codes
    if takes_codes:
        return column.typed
    if not known.may_be_numbers:
        raise InputError(
            f"the column {label} is a number, but had the categories {listing(known.names)}: give it those"
        )
    if known.names != NONE_YET and all(0 <= value < len(known.names) and value % 1 == 0 for value in values):
        raise InputError(
            f"the column {label} has {listing(sorted(unseen))}, which could be codes but are not among its categories, "
            f"{listing(known.names)}: give the categories themselves, in a categorical column if some are new"
        )
    return codes


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | np.number) and not isinstance(value, np.timedelta64)


def unseen_in(matches: Iterable[Matched], schema: Schema) -> dict[int, set[str]]:
    unseen: dict[int, set[str]] = defaultdict(set)
    for match in matches:
        for feature, codes in match.categorical.items():
            unseen[feature] |= codes.unseen(schema.categories[feature])
    return {feature: names for feature, names in unseen.items() if names}


def _level_of_caller() -> int:
    """The stack level, from the function that asks, of the first code outside this package."""
    level, frame = 1, sys._getframe(1)
    while frame.f_back is not None and Path(frame.f_code.co_filename).is_relative_to(Path(__file__).parents[1]):
        level, frame = level + 1, frame.f_back
    return level


def warn_of(unseen: Mapping[int, Iterable[str]], schema: Schema) -> None:
    warn = getattr(sys.modules.get("distributed"), "warn", warnings.warn)  # Dask's also reaches a worker's client
    for feature, names in unseen.items():
        message = f"the column {schema.label(feature)} has categories that training never saw, {listing(sorted(names))}"
        warn(f"{message}: they go the way of typical training rows", UnseenCategoryWarning, _level_of_caller())
