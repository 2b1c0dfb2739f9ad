"""The ranks of a fit, what each is to do, and what comes of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from . import _core
from ._input.classes import Classes
from ._input.rows import Part
from ._model import Model
from ._progress import Callback

T = TypeVar("T")


class Team:
    """The ranks of a fit. This one is alone."""

    rank: int = 0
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
    steered: bool = False
    """Whether a callback of the user's may set the learning rate."""
    folds: int | None = None
    """With these, the work is to cross-validate."""


@dataclass
class Fitted:
    model: Model
    history: dict[str, dict[str, list[float]]] = field(default_factory=dict)
    classes: Classes | None = None
    failure: BaseException | None = None
    """What cut the fit short. It is raised once the estimator has the model."""
    paging: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class CrossValidation:
    """The scores of the held-out rows."""

    means: dict[str, list[float]]
    """For each metric and round, the mean over the folds."""
    deviations: dict[str, list[float]]
    """Likewise, the folds' standard deviation."""
    best_iteration: int
    """The best round by the last metric, counting from 0."""

    @property
    def best_score(self) -> float:
        return next(reversed(self.means.values()))[self.best_iteration]

    @property
    def n_estimators(self) -> int:
        """The number of rounds that gave the best score."""
        return self.best_iteration + 1


Outcome = Fitted | CrossValidation
