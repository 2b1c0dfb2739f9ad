"""One rank's share of a fit or of a cross-validation."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from . import _core
from ._dataset import Binned
from ._errors import InputError
from ._functions import Objective, ObjectiveHooks
from ._input.rows import MatchedRows, Part, tables_in, targets_alone, warn_of_unseen
from ._input.schema import Schema, missing_of
from ._input.tables import Stream
from ._model import Model
from ._parameters import settings_of
from ._progress import Progress, asks_to_stop
from ._team import CrossValidation, Fitted, Outcome, Team, Work

_DECIDE_THE_BINS = ("device", "n_jobs", "tree_method", "max_bin", "missing", "absent", "feature_types", "class_weight")
_DECIDE_THE_HELD_OUT = ("validation_fraction", "random_state", "objective")

Scores = list[tuple[str, str, float, float]]


@dataclass
class Run:
    team: Team
    work: Work
    parameters: Mapping[str, Any]
    objective: Objective | None
    attributes: dict[str, str]
    """For the model to keep."""
    whole_labels: bool
    _ranks: _core.Ranks = field(default_factory=_core.Ranks)
    _matched: list[MatchedRows] = field(default_factory=list)

    def outcome(self) -> Outcome:
        store = self._store()
        with store.lock if store else nullcontext(), self._ending_cleanly():
            data, *validation = self._open_on_bins() if store else self._open_on_features()
            stream = self._booster.stream
            hooks = ObjectiveHooks(self.objective, self.work.training, stream) if self.objective else None
            if self.work.folds is not None:
                return self._cross_validate(data, self.work.folds, hooks)
            return self._fit(data, validation, hooks)

    def _fit(self, data: _core.Dataset, validation: list[_core.Dataset], hooks: ObjectiveHooks | None) -> Fitted:
        """An exception after the first new round is part of the result, so that the finished rounds are kept."""
        history: dict[str, dict[str, list[float]]] = {}
        advanced = False

        def after_round(rounds: int, scores: Scores, rate: float) -> tuple[bool, float]:
            nonlocal advanced
            advanced = True
            for name, metric, value, _ in scores:
                history.setdefault(name, {}).setdefault(metric, []).append(value)
            return self._report(rounds, scores, rate, lambda: self._model_of(self._booster.forest()))

        named = [(f"validation_{number}", rows) for number, rows in enumerate(validation)]
        start = self.work.start._forest if self.work.start else None
        rate = self._settings.learning_rate if self.work.steered else None
        try:
            forest, paging = self._booster.fit(self._ranks, data, named, start, hooks, after_round, rate)
        except BaseException as error:
            if not advanced or self.parameters.get("process_type") == "update":  # a part of a refit cannot be resumed
                raise
            self._ranks.abort(type(error).__name__)
            return Fitted(self._model_of(self._booster.forest()), history, failure=error)
        self.team.gather(lambda: None)  # so that no rank hangs up on one that is still talking
        return Fitted(self._model_of(forest), history, paging=paging)

    def _cross_validate(self, data: _core.Dataset, folds: int, hooks: ObjectiveHooks | None) -> CrossValidation:
        means: dict[str, list[float]] = {}
        deviations: dict[str, list[float]] = {}

        def after_round(rounds: int, scores: Scores, rate: float) -> tuple[bool, float]:
            for _, metric, mean, deviation in scores:
                means.setdefault(metric, []).append(mean)
                deviations.setdefault(metric, []).append(deviation)
            stop, asked = self._report(rounds, scores, self._settings.learning_rate, None)
            if asked != self._settings.learning_rate:
                raise InputError("a callback cannot set the learning rate during cross-validation")
            return stop, rate

        best = self._booster.cross_validate(self._ranks, data, folds, hooks, after_round)
        self.team.gather(lambda: None)
        return CrossValidation(means, deviations, best)

    def _report(
        self, rounds: int, scores: Scores, rate: float, model: Callable[[], Model] | None
    ) -> tuple[bool, float]:
        progress = Progress(rounds, {}, rate, model)
        for name, metric, value, _ in scores:
            progress.scores.setdefault(name, {})[metric] = value
        try:
            return asks_to_stop(self.work.callback, progress), float(progress.learning_rate)
        finally:
            progress._read_model = None

    def _model_of(self, forest: _core.Forest) -> Model:
        self._schema.write_to(forest)
        forest.attributes |= self.attributes
        return Model(forest, self._schema.numbered)

    @contextmanager
    def _ending_cleanly(self) -> Iterator[None]:
        """Tells the other ranks of a failure. The toolkit stops at the first infinite value, so this finds all."""
        try:
            yield
        except BaseException as error:
            self._ranks.abort(type(error).__name__)
            if isinstance(error, InputError) and " is infinite or beyond" in str(error):
                labels = dict.fromkeys(chain.from_iterable(of.infinite_columns(self._schema) for of in self._matched))
                if len(labels) > 1:
                    raise InputError(f"{error}. The columns with such values are {', '.join(labels)}") from None
            raise

    def _match_training(self) -> MatchedRows:
        """The ranks agree on one schema: that of their tables, or that of the first model with their new categories."""
        team, work = self.team, self.work
        missing = missing_of(self.parameters["missing"])
        if missing is None and work.start is not None:
            missing = work.start._schema.missing
        if (absent := self.parameters["absent"]) is None:
            absent = work.start._schema.absent if work.start else "zero"
        tables = team.agree(lambda: tables_in(work.training, missing, absent))
        filled = Stream(lambda: (table for of_part in tables for table in of_part if table.rows > 0))
        labelled = team.gather(lambda: [Schema.of_labels(table) for table in islice(filled, 1)])
        if not any(labelled):
            raise InputError("there are no rows to train on")
        first = next(chain.from_iterable(labelled))
        if work.start is None:
            types = self.parameters["feature_types"]
            schema = first.merged(team.gather(lambda: first.with_kinds_of(map(first.in_order, filled), types)))
        else:
            schema = work.start._schema
            if not schema.names and not schema.numbered and schema.features == first.features:
                schema = replace(schema, names=first.names)  # for the constraints and the validation sets
        schema = replace(schema, missing=missing, absent=absent)
        rows = team.agree(lambda: MatchedRows.of(work.training, tables, schema))
        self._schema: Schema = schema.extended(team.gather(lambda: rows.unseen(schema)))
        self._matched.append(rows)
        return rows

    def _match_validation(self, parts: Sequence[Part]) -> MatchedRows:
        rows = MatchedRows.of(parts, tables_in(parts, self._schema.missing, self._schema.absent), self._schema)
        warn_of_unseen([rows], self._schema)
        self._matched.append(rows)
        return rows

    def _open(self, earlier: _core.Booster | None = None) -> None:
        parameters = {**self.parameters, "absent": self._schema.absent}
        start = self.work.start._forest if self.work.start else None
        self._settings = settings_of(parameters, self._schema.names, self.whole_labels, start)
        self._ranks = self.team.connect(self._settings)
        self._booster: _core.Booster = (
            earlier.with_settings(self._settings) if earlier else _core.Booster.open(self._settings, self._ranks)
        )

    def _features(self, rows: MatchedRows) -> _core.Dataset:
        schema = self._schema
        batches = partial(rows.batches, schema, self._booster.stream)
        if rows.are_streamed:
            return _core.Dataset.streamed(batches, schema.names, schema.lists())
        return _core.Dataset(list(batches()), schema.names, schema.lists())

    def _open_on_features(self) -> list[_core.Dataset]:
        """Gives the training rows, and then each validation set."""
        training = self._match_training()
        validation = self.team.agree(lambda: list(map(self._match_validation, self.work.validation)))
        self._open()
        return self.team.agree(lambda: list(map(self._features, (training, *validation))))

    def _store(self) -> Any:
        """Continuing a model needs the features themselves, and target encoding would have to bin them again anyway."""
        needs_features = self.work.start is not None or self.parameters["cat_encoding"] == "target"
        return None if needs_features or len(self.work.training) != 1 else self.work.training[0].store

    def _open_on_bins(self) -> list[_core.Dataset]:
        """Likewise, with the bins that a Dataset has kept, or will."""
        (part,) = self.work.training
        deciding = _DECIDE_THE_BINS + (_DECIDE_THE_HELD_OUT if self.parameters["validation_fraction"] else ())
        values: Iterator[Any] = (self.parameters.get(name) for name in deciding)
        key = os.getpid(), repr([value.tolist() if hasattr(value, "tolist") else value for value in values])
        if (kept := part.store.for_training) is not None and kept.key == key:
            self._schema = kept.schema
            self._open(kept.booster)
        else:
            part.store.for_training = None  # which frees its memory first
            rows = self._match_training()
            self._open()
            kept = part.store.for_training = self._binned(key, rows, None)
        return [self._with_bins(part, kept), *(self._validation_on_bins(one, kept) for (one,) in self.work.validation)]

    def _validation_on_bins(self, part: Part, training: Binned) -> _core.Dataset:
        if part.store is None:
            return self._features(self._match_validation([part]))
        if (kept := part.store.for_validation) is None or kept.key is not training.bins:
            kept = part.store.for_validation = self._binned(
                training.bins, self._match_validation([part]), training.bins
            )
        return self._with_bins(part, kept)

    def _binned(self, key: object, rows: MatchedRows, like: _core.Bins | None) -> Binned:
        return Binned(key, self._booster, self._schema, self._booster.bin(self._features(rows), like), rows.rows)

    def _with_bins(self, part: Part, binned: Binned) -> _core.Dataset:
        batch = targets_alone(part, binned.rows, self._booster.stream)
        return _core.Dataset([batch], self._schema.names, self._schema.lists(), binned.bins)
