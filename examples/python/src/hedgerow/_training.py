"""One rank's share of a fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from . import _arrays, _core
from ._classes import Classes
from ._errors import InputError
from ._model import Model
from ._parameters import Objective
from ._progress import Callback, Progress, asks_to_stop
from ._rows import Part, dataset_of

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
    interrupted: bool = False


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


def train(
    team: Team, settings: _core.Settings, work: Work, objective: Objective | None, attributes: dict[str, str]
) -> Fitted:
    history: dict[str, dict[str, list[float]]] = {}

    def after_round(rounds: int, scores: list[tuple[str, str, float]]) -> bool:
        latest: dict[str, dict[str, float]] = {}
        for name, metric, value in scores:
            latest.setdefault(name, {})[metric] = value
            history.setdefault(name, {}).setdefault(metric, []).append(value)
        return asks_to_stop(work.callback, Progress(rounds, latest))

    ranks = team.connect(settings)
    try:
        booster = _core.Booster.open(settings, ranks)
        stream = booster.stream
        (data, table), *others = team.agree(
            lambda: [dataset_of(parts, stream) for parts in (work.training, *work.validation)]
        )
        category_types = max(team.gather(table.category_types), key=len)
        forest = booster.fit(
            data,
            [(f"validation_{number}", rows) for number, (rows, _) in enumerate(others)],
            work.start._forest if work.start else None,
            _ObjectiveHooks(objective, work.training, stream) if objective else None,
            after_round,
            team.size == 1,
        )
    except BaseException as error:
        ranks.abort(type(error).__name__)
        raise
    team.gather(lambda: None)  # so that no rank hangs up on one that is still talking
    forest.category_types = category_types
    forest.attributes |= attributes
    return Fitted(Model(forest), history)
