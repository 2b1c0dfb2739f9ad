"""What a model knows of its features, and how training tables decide it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .. import _core
from .._errors import InputError, check_each
from . import categories as _categories
from . import text
from .categories import Categories
from .columns import Column
from .names import name_of
from .tables import Absent, Table

TIME_ATTRIBUTES = {"dates": "date_features", "durations": "duration_features"}  # the command uses the first too
PLAIN_ATTRIBUTE, MISSING_ATTRIBUTE = "declared_categorical_features", "missing"

FeatureTypes = Sequence[str] | Mapping[Any, str]


@dataclass
class Schema:
    features: int = 0
    names: list[str] = field(default_factory=list)
    numbered: bool = False
    """The columns were labelled 0, 1, 2... as pandas labels an array's. A model keeps no such names."""
    categories: dict[int, Categories] = field(default_factory=dict)
    integer_types: dict[int, str] = field(default_factory=dict)
    """Of the features whose categories are integers. XGBoost matches only those of the same type."""
    times: dict[int, str] = field(default_factory=dict)
    """The features that are dates or durations, and which."""
    declared: set[int] = field(default_factory=set)
    """The categorical features that came as plain numbers, and so will come as values and never as codes."""
    missing: float | None = None
    """A number that stands for a missing value, as NaN does."""
    absent: Absent = "zero"

    @staticmethod
    def of_forest(forest: _core.Forest, numbered: bool) -> "Schema":
        return Schema(
            forest.features,
            forest.feature_names,
            numbered,
            {feature: Categories(names) for feature, names in enumerate(forest.categories) if names},
            {feature: kind.name for feature, kind in enumerate(forest.category_types) if kind.name != "text"},
            {feature: kind for kind, name in TIME_ATTRIBUTES.items() for feature in _features_in(forest, name)},
            _features_in(forest, PLAIN_ATTRIBUTE),
            missing_of(forest.attributes.get(MISSING_ATTRIBUTE)),
            "zero" if "absent_is_zero" in forest.attributes else "missing",
        )

    @staticmethod
    def of_labels(table: Table) -> "Schema":
        labels = table.labels
        if labels is None or _are_positions(labels):
            return Schema(table.width, numbered=labels is not None)
        if len(set(labels)) < len(labels) and not all(isinstance(label, str) for label in labels):
            return Schema(table.width)  # as after joining unlabelled frames, only the places tell the columns apart
        return Schema(table.width, list(map(name_of, labels)))

    def label(self, feature: int) -> str:
        return repr(self.names[feature]) if self.names else str(feature)

    def lists(self) -> list[list[str]]:
        if not self.categories:
            return []
        return [self.categories[at].names if at in self.categories else [] for at in range(self.features)]

    def in_order(self, table: Table) -> Table:
        """Matches columns by label. Where either side has none, they are taken as they come."""
        if table.labels is None:
            return table
        given, positions = list(map(name_of, table.labels)), list(map(str, range(self.features)))
        known = self.names or positions
        if given == known:
            return table
        if sorted(given) == sorted(known):
            if not self.names and not self.numbered:
                raise InputError(
                    "the columns of X are numbered out of order, and the model has no labels to match them to: "
                    "use X.sort_index(axis=1) to go by their numbers, or X.to_numpy() to go by their places"
                )
            places = {name: at for at, name in enumerate(given)}
            return table.reordered([places[name] for name in known])
        unlabelled = self.numbered or _are_positions(table.labels)
        if not (self.names or self.numbered) or (unlabelled and set(given).isdisjoint(known)):
            return table
        lacking, extra = sorted(set(known) - set(given)), sorted(set(given) - set(known))
        faults = [
            f"{verb} {listing(names, len(names))}" for verb, names in (("lacks", lacking), ("also has", extra)) if names
        ]
        raise InputError(f"X must have the model's columns, but it {' and '.join(faults) or 'repeats one'}")

    def with_kinds_of(self, tables: Iterable[Table], feature_types: FeatureTypes | None) -> "Schema":
        """Finds the categories and dates in tables whose columns are in order. It holds one table at a time."""
        asked = self._categorical_by_feature(feature_types)
        found = self.merged([])
        for table in tables:
            found = self.merged([found, self._kinds_in(table, asked)])
        return found

    def _kinds_in(self, table: Table, asked: Mapping[int, bool]) -> "Schema":
        schema = self.merged([])
        features = sorted({*table.not_numbers(), *(at for at in asked if asked[at] and at < table.width)})
        check_each(features, lambda feature: schema._learn(table, feature, asked.get(feature)))
        return schema

    def _learn(self, table: Table, feature: int, categorical: bool | None) -> None:
        """`categorical` is what the user has said, if anything."""
        label = self.label(feature)
        column = typed_column(table, feature, label)
        if categorical and column.levels is None:
            column = replace(column.factorized, is_text=True)
            self.declared.add(feature)
        elif column.is_text and not categorical:
            # NumPy's own conversions read numbers from text, so those of an array are numbers here too.
            numbers = text.parsed(column, "numbers") if categorical is False or table.labels is None else None
            column = numbers or text.for_training(column, label)
        if column.time_kind is not None:
            self.times[feature] = column.time_kind
        elif column.levels is not None:
            if categorical is False:
                raise InputError(f"the column {label} has names, but feature_types calls it a number: write 'c' there")
            self.categories[feature] = Categories(_categories.listed_in(column, label))
            if column.levels.values.dtype.kind in "iu":
                self.integer_types[feature] = column.levels.values.dtype.name

    def _categorical_by_feature(self, feature_types: FeatureTypes | None) -> dict[int, bool]:
        if feature_types is None:
            return {}
        if isinstance(feature_types, Mapping):
            places = {name: at for at, name in enumerate(self.names or map(str, range(self.features)))}
            if unknown := [label for label in map(name_of, feature_types) if label not in places]:
                raise InputError(f"feature_types names {listing(unknown, len(unknown))}, which X lacks")
            kinds = {places[name_of(label)]: kind for label, kind in feature_types.items()}
        elif len(kinds := dict(enumerate(feature_types))) != self.features:
            raise InputError(f"feature_types has {len(kinds)} entries, but X has {self.features} columns")
        if wrong := [self.label(at) for at, kind in kinds.items() if kind not in ("c", "q", "float", "int", "i")]:
            raise InputError(f"feature_types takes 'c' or 'q', but has something else for {', '.join(wrong)}")
        return {feature: kind == "c" for feature, kind in kinds.items()}

    def merged(self, schemas: Sequence["Schema"]) -> "Schema":
        """With the categories and dates of them all."""
        categories = {
            feature: Categories(
                _categories.merged(of.categories[feature].names for of in schemas if feature in of.categories)
            )
            for feature in {feature for schema in schemas for feature in schema.categories}
        }
        types = {feature: kind for schema in schemas for feature, kind in schema.integer_types.items()}
        # Text that spells dates in only some of the tables is names in all.
        times = {
            feature: kind for schema in schemas for feature, kind in schema.times.items() if feature not in categories
        }
        declared = {feature for schema in schemas for feature in schema.declared}
        return replace(self, categories=categories, integer_types=types, times=times, declared=declared)

    def extended(self, unseen: Iterable[Mapping[int, set[str]]]) -> "Schema":
        """With new categories after the others, in byte order."""
        found = list(unseen)
        categories = {
            feature: Categories(
                known.names + sorted({name for some in found for name in some.get(feature, ())}) or _categories.NONE_YET
            )
            for feature, known in self.categories.items()
        }
        return replace(self, categories=categories)

    def write_to(self, forest: _core.Forest) -> None:
        """Adds what the toolkit does not learn from a dataset."""
        types = [_type_for(names, self.integer_types.get(at)) for at, names in enumerate(forest.categories)]
        forest.category_types = [_core.CategoryType[name] for name in types] if set(types) - {"text"} else []
        lists = {name: {at for at in self.times if self.times[at] == kind} for kind, name in TIME_ATTRIBUTES.items()}
        for name, features in (lists | {PLAIN_ATTRIBUTE: self.declared}).items():
            if features:
                forest.attributes |= {name: json.dumps(sorted(features), separators=(",", ":"))}
        if self.missing is not None:
            forest.attributes |= {MISSING_ATTRIBUTE: repr(self.missing)}


def missing_of(given: Any) -> float | None:
    """NaN needs no marking."""
    try:
        number = np.nan if given is None else float(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"missing={given!r} is not a number") from error
    return None if np.isnan(number) else number


def listing(names: Sequence[str], most: int = 5) -> str:
    return ", ".join(map(repr, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def usable_column(table: Table, feature: int, label: str) -> Column:
    if (column := table.column(feature)).unusable_type is not None:
        raise InputError(f"the column {label} has the type {column.unusable_type}: convert it, or drop it")
    return column


def typed_column(table: Table, feature: int, label: str) -> Column:
    """Of numbers, times, text or declared categories."""
    column = usable_column(table, feature, label)
    try:
        column = column.typed
    except (TypeError, ValueError) as error:
        if table.labels is None and isinstance(error, TypeError):
            raise  # as scikit-learn asks of arrays
        raise InputError(
            f"the column {label} holds objects that are not features ({error}): convert or drop it"
        ) from error
    return Column.of(np.full(column.rows, np.nan, np.float32)) if column.is_text and column.is_empty() else column


def _are_positions(labels: Sequence[Any]) -> bool:
    return all(isinstance(label, int | np.integer) and str(label) == str(at) for at, label in enumerate(labels))


def _features_in(forest: _core.Forest, attribute: str) -> set[int]:
    with suppress(ValueError, TypeError):
        features = set(json.loads(forest.attributes.get(attribute, "[]")))
        if all(type(feature) is int and 0 <= feature < forest.features for feature in features):
            return features
    raise InputError(f"the model's attribute {attribute!r} is not a list of the numbers of its features")


def _type_for(names: list[str], declared: str | None) -> str:
    """Names from other partitions or later fits may not fit the declared type."""
    if declared is not None:
        with suppress(ValueError):
            numbers = list(map(int, names))
            for kind in (declared, "int64") if list(map(str, numbers)) == names else ():
                if np.iinfo(kind).min <= min(numbers) and max(numbers) <= min(np.iinfo(kind).max, 2**63 - 1):
                    return kind
    return "text"
