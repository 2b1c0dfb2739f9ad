"""One rank's share of a fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, TypeVar

from . import _arrays, _core
from ._classes import Classes
from ._errors import InputError
from ._model import Model
from ._parameters import Objective, settings_of
from ._progress import Callback, Progress, asks_to_stop
from ._rows import MatchedRows, Part, tables_in, warn_of_unseen
from ._schema import Schema

T = TypeVar("T")


class Team:
    """The ranks of a fit. This one is alone."""

    size: int = 1

    def gather(self, step: Callable[[], T]) -> list[T]:
        """Gives every rank's result. If the step fails on any rank, it fails on all."""
        return [step()]

    def agree(self, step: Callable[[], T]) -> T:
        """The same, but each keeps its own result."""
        own: list[T] = []
        self.gather(lambda: own.append(step()))
        return own[0]

    def connect(self, settings: _core.Settings) -> _core.Ranks:
        return _core.Ranks()


@dataclass
class Work:
    training: Sequence[Part]
    validation: Sequence[Sequence[Part]]
    start: Model | None = None
    callback: Callback | None = None


@dataclass
class Fitted:
    model: Model
    history: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    classes: Classes | None = None
    failure: BaseException | None = None
    """What cut the fit short. It is raised once the estimator has the model."""


class _ObjectiveHooks:
    """The margins are given where the labels live."""

    def __init__(self, objective: Objective, parts: Sequence[Part], stream: int | None) -> None:
        self._objective, self._stream = objective, stream
        labels = [_arrays.floats(part.y, "y") for part in parts if len(part.y) > 0] or [None]
        whole = labels[0] if len(labels) == 1 else _arrays.library_of(labels[0]).concatenate(labels)
        self._labels = _arrays.read_only(whole[:, 0] if whole is not None and whole.shape[1:] == (1,) else whole)
        self._margins: Any = None

    def room(self, rows: int, outputs: int) -> _core.Array:
        self._margins = _arrays.empty((outputs, rows), self._labels)
        return _arrays.lend(self._margins, self._stream)

    def derivatives(self) -> tuple[_core.Array, _core.Array]:
        margins = self._margins[0] if len(self._margins) == 1 else self._margins.T
        result = self._objective(self._labels, margins)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise InputError("an objective must return a pair: the gradients and the Hessians")
        arrays = [_arrays.floats(values, "an objective's result") for values in result]
        if any(array.ndim not in (1, 2) for array in arrays):
            raise InputError(f"an objective's gradients and Hessians need the margins' shape, {tuple(margins.shape)}")
        return _arrays.lend(arrays[0], self._stream), _arrays.lend(arrays[1], self._stream)


def _training_rows(team: Team, work: Work) -> tuple[MatchedRows, Schema]:
    """The ranks agree on one schema: that of their tables, or that of the first model with their new categories."""
    tables = team.agree(lambda: tables_in(work.training))
    filled = [table for of_part in tables for table in of_part if table.rows > 0]
    labelled = team.gather(lambda: [Schema.of_labels(table) for table in filled[:1]])
    if not any(labelled):
        raise InputError("there are no rows to train on")
    first = next(chain.from_iterable(labelled))
    if work.start is None:
        schema = first.merged(team.gather(lambda: first.with_kinds_of(list(map(first.in_order, filled)))))
    else:
        schema = work.start._schema
        if not schema.names and not schema.numbered and schema.features == first.features:
            schema = replace(schema, names=first.names)  # for the constraints and the validation sets
    rows = team.agree(lambda: MatchedRows.of(work.training, tables, schema))
    return rows, schema.extended(team.gather(lambda: rows.unseen(schema)))


def train(
    team: Team, parameters: Mapping[str, Any], work: Work, objective: Objective | None, attributes: dict[str, str]
) -> Fitted:
    """An exception after the first new round is part of the result, so that the finished rounds are kept."""
    history: dict[str, dict[str, list[float]]] = {}
    advanced = False

    def after_round(rounds: int, scores: list[tuple[str, str, float]]) -> bool:
        nonlocal advanced
        advanced = True
        latest: dict[str, dict[str, float]] = {}
        for name, metric, value in scores:
            latest.setdefault(name, {})[metric] = value
            history.setdefault(name, {}).setdefault(metric, []).append(value)
        return asks_to_stop(work.callback, Progress(rounds, latest))

    training, schema = _training_rows(team, work)
    validation = team.agree(lambda: [MatchedRows.of(parts, tables_in(parts), schema) for parts in work.validation])
    team.agree(lambda: warn_of_unseen(validation, schema))
    settings = settings_of(parameters, schema.names)
    ranks, failure = team.connect(settings), None
    try:
        booster = _core.Booster.open(settings, ranks)
        stream = booster.stream
        data, *others = team.agree(
            lambda: [
                _core.Dataset(rows.batches(schema, stream), schema.names, schema.lists())
                for rows in (training, *validation)
            ]
        )
        forest = booster.fit(
            data,
            [(f"validation_{number}", rows) for number, rows in enumerate(others)],
            work.start._forest if work.start else None,
            _ObjectiveHooks(objective, work.training, stream) if objective else None,
            after_round,
            team.size == 1,
        )
    except BaseException as error:
        ranks.abort(type(error).__name__)
        if not advanced or parameters.get("process_type") == "update":  # a part of a refit could not be resumed
            raise
        forest, failure = booster.forest(), error
    else:
        team.gather(lambda: None)  # so that no rank hangs up on one that is still talking
    schema.write_to(forest)
    forest.attributes |= attributes
    return Fitted(Model(forest, schema.numbered), history, failure=failure)
