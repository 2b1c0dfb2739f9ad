"""What Spark's ML attributes say of a vector column: its features' names, and the categories that indexers found."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from .._input.columns import Levels
from .._input.matching import warn_of
from .._input.schema import Schema
from .._input.tables import Absent, Matrix


@dataclass
class Attributes:
    names: list[str] | None = None
    levels: dict[int, Levels] = field(default_factory=dict)

    @staticmethod
    def of(frame: DataFrame, column: str) -> "Attributes":
        described = frame.select(column).schema[0].metadata.get("ml_attr", {})
        groups = described.get("attrs", {})
        names = {attribute["idx"]: attribute.get("name", "") for group in groups.values() for attribute in group}
        ordered = [names.get(feature, "") for feature in range(described.get("num_attrs", 0))]
        levels = {
            attribute["idx"]: Levels(np.array(values, object))
            for attribute in groups.get("nominal", ())
            if not attribute.get("ord")  # a Bucketizer's buckets have an order, and are best split as numbers
            and (values := attribute.get("vals") or range(attribute.get("num_vals", 0)))
        }
        return Attributes(ordered if ordered and all(ordered) and len(set(ordered)) == len(ordered) else None, levels)

    def for_model(self, schema: Schema) -> "Attributes":
        """Indices stay numbers where the model took them so, and are its own codes if the column describes nothing."""
        if self.names is None and not self.levels:
            return Attributes(None, {at: Levels(np.array(of.names, object)) for at, of in schema.categories.items()})
        by_name = self.names is not None and bool(schema.names)
        if by_name:
            schema.in_order(Matrix(np.empty((0, len(self.names or ()))), self.names))  # refuses other columns
        places = {name: feature for feature, name in enumerate(schema.names)}
        features = {at: places[self.names[at]] if self.names and by_name else at for at in self.levels}
        levels = {at: of for at, of in self.levels.items() if features[at] in schema.categories}
        unseen = {
            features[at]: {name for name in of.names if name is not None} - set(schema.categories[features[at]].names)
            for at, of in levels.items()
        }
        warn_of({feature: names for feature, names in unseen.items() if names}, schema)
        return replace(self, levels=levels)

    def table_of(self, matrix: Any, absent: Absent | None) -> Any:
        """What a vector leaves out is zero for any model, unless the user has said otherwise."""
        if self.names or self.levels or hasattr(matrix, "tocsr"):
            return Matrix(matrix, self.names, self.levels, absent or "zero")
        return matrix
