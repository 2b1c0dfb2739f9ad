"""A trained forest."""

import os
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from typing import Any, Literal, get_args
from weakref import WeakValueDictionary

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._errors import InputError
from ._input import arrays
from ._input import classes as _classes
from ._input.matching import check_width
from ._input.rows import MatchedRows, Part, warn_of_unseen
from ._input.schema import Schema, missing_of
from ._input.tables import Absent, Table, tables_of
from ._parameters import Importance, check_choice, settings_of
from ._trees import Node, nodes_of

Output = Literal["value", "margin", "leaf", "contribs", "interactions"]
_OUTPUTS = get_args(Output)
_KINDS = {name: _core.Output[name] for name in _OUTPUTS}
_FLOATS = (np.dtype(np.float32), np.dtype(np.float64))

# Models that predict on one device share its threads and memory. A forked child cannot use its parent's GPU context.
_boosters: WeakValueDictionary[tuple[int, str, int | None], _core.Booster] = WeakValueDictionary()


class Model:
    """It never changes and belongs to no device. An estimator has one as `model_`, and `load` reads one."""

    def __init__(self, forest: _core.Forest, numbered: bool = False) -> None:
        self._forest, self._schema = forest, Schema.of_forest(forest, numbered)
        self._best_rounds = forest.best_rounds
        self._prepared: dict[object, tuple[_core.Booster, _core.Predictor]] = {}

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Model":
        """Reads XGBoost's JSON or UBJSON."""
        return Model(_core.Forest.load(path))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes UBJSON if the name ends in .ubj, and otherwise JSON. A failure leaves an existing file as it was."""
        self._forest.save(path)

    @staticmethod
    def from_bytes(content: bytes | bytearray) -> "Model":
        return Model(_core.Forest.from_bytes(bytes(content)))

    def to_bytes(self, format: Literal["ubj", "json"] = "ubj") -> bytes:
        check_choice("format", format, ("ubj", "json"))
        return self._forest.to_bytes(format == "json")

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.to_bytes(), self._schema.numbered)

    def __setstate__(self, content: bytes) -> None:
        """Opens a pickle that holds only the model's bytes."""
        vars(self).update(vars(Model.from_bytes(content)))

    def __repr__(self) -> str:
        return f"<hedgerow.Model: {self.objective}, {self.n_rounds} rounds, {self.n_features} features>"

    @property
    def objective(self) -> str:
        return self._forest.objective

    @property
    def n_rounds(self) -> int:
        return self._forest.rounds

    @property
    def n_features(self) -> int:
        return self._forest.features

    @property
    def n_outputs(self) -> int:
        return self._forest.outputs

    @property
    def feature_names(self) -> list[str]:
        return self._forest.feature_names

    @property
    def needs_base_margin(self) -> bool:
        """Whether it was trained with base margins, and so predicts only with them."""
        return self._forest.needs_base_margin

    @property
    def attributes(self) -> dict[str, str]:
        return self._forest.attributes

    def slice(self, begin: int, end: int) -> "Model":
        """The model of the rounds from `begin` up to `end`."""
        return Model(self._forest.slice(begin, end), self._schema.numbered)

    def importance(self, kind: Importance = "gain") -> NDArray[np.float64]:
        """For each feature, as XGBoost's `get_score` defines it."""
        check_choice("importance_type", kind, get_args(Importance))
        scores = np.zeros(self.n_features)
        for feature, measures in self._forest.importance().items():
            scores[feature] = measures[kind]
        return scores

    def predict(
        self,
        X: Any,
        *,
        output: Output = "value",
        rounds: int | None = None,
        base_margin: Any = None,
        device: str = "cpu",
        n_jobs: int | None = None,
        missing: float | None = None,
        absent: Absent | None = None,
    ) -> Any:
        """Gives float32 where X lives, from the first so many rounds; by default all, or those up to the best one.

        Its axes are the rows, the outputs if there are several, and for "contribs" the features and then the bias.
        "interactions" has that last axis twice, and "leaf" is rows by trees. An objective that chooses a class gives
        the class itself as the "value", if the model knows its classes. `missing` and `absent` replace those of
        training.
        """
        check_choice("output", output, _OUTPUTS)
        if not isinstance(rounds, int | np.integer | None):
            raise InputError(f"rounds={rounds!r} is not a whole number")
        explains = output in ("contribs", "interactions")
        booster, predictor = self._predictor_on(device, n_jobs, explains)
        kind, rounds = _KINDS[output], self._best_rounds if rounds is None else int(rounds)
        schema = self._schema if (missing := missing_of(missing)) is None else replace(self._schema, missing=missing)
        if absent is not None:
            check_choice("absent", absent, get_args(Absent))
            schema = replace(schema, absent=absent)
        if output in ("value", "margin") and base_margin is None and self._takes_as_it_is(X, schema):
            values = predictor.predict_few(X, kind, rounds)
            return values if output == "margin" else self._as_classes(values)
        tables, matched = self._match(Part(X, None, base_margin=base_margin), schema)
        data, rows = _core.Dataset(list(matched.batches(schema, booster.stream)), [], []), matched.rows
        columns = predictor.columns(kind, rounds)
        result = arrays.empty((rows, columns), tables[0].like)
        if rows * columns > 0:
            # Ctrl-C is felt between batches, which are sized to take under a second.
            walks = (1 << 27 if booster.stream is None else 1 << 33) >> (8 if explains else 0)
            rows_at_once = max(1 << 11, walks // max(1, rounds * self.n_outputs))
            predictor.predict(data, arrays.lend(result, booster.stream), kind, rounds, rows_at_once)
        if output == "leaf":
            return result
        block = (self.n_features + 1,) * {"contribs": 1, "interactions": 2}.get(output, 0)
        outputs = self.n_outputs if explains else columns
        result = result.reshape(rows, *([outputs] if outputs > 1 else []), *block)
        return self._as_classes(result) if output == "value" else result

    def encode(self, X: Any) -> Any:
        """X as the trees see it: float32 in the model's order, with categories as codes and times as days."""
        _, matched = self._match(Part(X, None), self._schema)
        blocks = [match.coded(self._schema).as_array() for match in matched.matches[0]]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def to_xgboost(self, *, coded: bool = False) -> Any:
        """An `xgboost.Booster` with the rounds that predictions use.

        With `coded`, it has no names for features or categories, and takes the result of `encode`. That is the form
        that ONNX and Treelite need.
        """
        return import_module("xgboost").Booster(model_file=self._for_xgboost(coded))

    def trees_to_dataframe(self) -> Any:
        """A pandas frame with a row for each node of each tree."""
        return import_module("pandas").DataFrame(nodes_of(self._forest), columns=Node._fields)

    def _for_xgboost(self, coded: bool) -> bytearray:
        forest = self._forest.without_names() if coded else self._forest.slice(0, self._best_rounds)
        return bytearray(forest.to_bytes(False))

    def _match(self, part: Part, schema: Schema) -> tuple[list[Table], MatchedRows]:
        tables = tables_of(part.X, schema.missing, schema.absent)
        matched = MatchedRows.of([part], [tables], schema)
        check_width(tables[0], schema)
        warn_of_unseen([matched], schema)
        return tables, matched

    def _takes_as_it_is(self, X: Any, schema: Schema) -> bool:
        """Whether X is a few rows of floats that need no matching."""
        return (
            type(X) is np.ndarray
            and X.shape[1:] == (schema.features,)
            and 0 < len(X) <= 1 << 11
            and X.dtype in _FLOATS
            and X.flags.aligned
            and schema.missing is None
            and self._arrays_hold_codes
        )

    @cached_property
    def _arrays_hold_codes(self) -> bool:
        schema = self._schema
        return not (schema.times or schema.declared or any(of.may_be_numbers for of in schema.categories.values()))

    def _as_classes(self, values: Any) -> Any:
        if self.objective not in ("multi:softmax", "binary:hinge") or _classes.ATTRIBUTE not in self.attributes:
            return values
        classes = _classes.from_attributes(self.attributes, max(2, self.n_outputs))
        return _classes.decode(arrays.as_type(values, "int64"), classes)

    def _predictor_on(self, device: str, n_jobs: int | None, shap: bool) -> tuple[_core.Booster, _core.Predictor]:
        place = (os.getpid(), device, n_jobs)
        if (place, shap) not in self._prepared:
            booster = _boosters.get(place)
            if booster is None:
                settings = settings_of({"device": device, "n_jobs": n_jobs})
                booster = _boosters[place] = _core.Booster.open(settings, _core.Ranks())
            self._prepared[place, shap] = booster, booster.predictor(self._forest, shap)
        return self._prepared[place, shap]


def _unpickled(content: bytes, numbered: bool) -> Model:
    return Model(_core.Forest.from_bytes(content), numbered)
