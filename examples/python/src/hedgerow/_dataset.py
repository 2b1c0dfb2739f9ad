"""Rows that keep their bins from one fit to the next."""

import threading
from dataclasses import dataclass, field, fields
from typing import Any

from . import _core
from ._input.rows import Rows
from ._input.schema import Schema


@dataclass(eq=False)
class Binned:
    """Features in the memory of a booster's device."""

    key: object
    """All that decided the bins."""
    booster: _core.Booster
    schema: Schema
    bins: _core.Bins
    rows: int


@dataclass(eq=False)
class Store:
    for_training: Binned | None = None
    for_validation: Binned | None = None
    lock: Any = field(default_factory=threading.RLock)
    """Fits that share bins share a context, and so take turns."""

    def __reduce__(self) -> tuple[Any, ...]:
        return Store, ()


@dataclass(eq=False)
class Dataset(Rows):
    """Rows for many fits, as in a search. Give it to `fit` or `cv` in place of X and y, or put it in `eval_set`.

    The first fit bins the features, and later ones use those bins, unless their parameters need others. A fit's model
    is the one that X and y would give. So do not change the arrays afterwards.
    """

    def __post_init__(self) -> None:
        self._store = Store()


def fields_of(rows: Rows) -> dict[str, Any]:
    return {of.name: getattr(rows, of.name) for of in fields(Rows)} | {"store": getattr(rows, "_store", None)}
