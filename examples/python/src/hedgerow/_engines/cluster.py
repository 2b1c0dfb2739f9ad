"""What Dask and Spark have in common: ranks that meet through an all-gather, and then talk by Gloo or NCCL."""

import importlib
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from .. import _core
from .._errors import CollectiveError, Error, InputError
from .._input.rows import Part
from .._team import Team

T = TypeVar("T")

FAILED = pickle.dumps((False, None))
"""What a rank whose step has failed tells the others."""

GRACE_SECONDS = 10
"""For the other workers to report, once one has failed."""

PLACE_BITS = 33
"""A row's position is its partition's number, and below that its place there, as in Spark's increasing ids."""


def _transport(name: str, remedy: str) -> Any:
    try:
        return importlib.import_module(f".._{name.lower()}", __package__)
    except ImportError as error:
        raise InputError(f"{name} cannot be used ({error}): install it and then hedgerow, or {remedy}") from error


@dataclass(kw_only=True)
class ClusterTeam(Team):
    rank: int = 0
    size: int = 1
    host: str
    all_gather: Callable[[bytes], list[bytes]]
    """The engine's own channel, which is trusted with pickles as it is with the tasks."""

    def gather(self, step: Callable[[], T]) -> list[T]:
        failure, result = None, None
        try:
            result = step()
        except Exception as error:
            failure = error
        outcomes = list(map(pickle.loads, self.all_gather(pickle.dumps((True, result)) if failure is None else FAILED)))
        if failure is not None:
            raise failure
        if failed := [rank for rank, (succeeded, _) in enumerate(outcomes) if not succeeded]:
            raise CollectiveError(f"rank {failed[0]} failed")
        return [theirs for _, theirs in outcomes]

    def connect(self, settings: _core.Settings) -> _core.Ranks:
        if self.size == 1:
            return _core.Ranks()
        gloo = self.agree(lambda: _transport("Gloo", "use one worker"))
        ranks: _core.Ranks = gloo.connect(self.all_gather, self.rank, self.size, self.host, settings)
        if settings.on_gpu and settings.collective != "staged" and _core.has_cuda:
            ranks = self.agree(lambda: _transport("NCCL", "use collective='staged'")).with_nccl(ranks, settings)
        return ranks

    def numbered(self, parts: Sequence[Part]) -> list[Part]:
        """Turns the parts' positions into the numbers that their rows would have in one table."""
        counts: Counter[int] = Counter()
        for part in parts:
            counts.update(dict(enumerate(np.bincount(part.row_ids >> PLACE_BITS).tolist())))
        counts = sum(self.gather(lambda: counts), Counter())
        starts = np.cumsum([0, *(counts[partition] for partition in range(max(counts, default=0)))])
        place = (1 << PLACE_BITS) - 1
        return [replace(part, row_ids=starts[part.row_ids >> PLACE_BITS] + (part.row_ids & place)) for part in parts]


def threads_of(n_jobs: int | None, granted: int) -> int:
    """Every core of a task is what its engine granted, whatever OMP_NUM_THREADS the engine also sets."""
    return granted if n_jobs is None or n_jobs in (0, -1) else n_jobs


def cause_among(errors: Iterable[BaseException]) -> BaseException:
    """The others' errors usually say only that one rank has failed."""
    return min(errors, key=lambda error: isinstance(error, Error) + isinstance(error, CollectiveError))
