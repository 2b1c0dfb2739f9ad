"""Objectives and metrics that are Python functions."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any

import numpy as np

from . import _core
from ._errors import InputError
from ._input import arrays
from ._input.rows import Part

Objective = Callable[[Any, Any], tuple[Any, Any]]
"""Takes the labels and the margins, and gives the gradients and the Hessians."""


class ObjectiveHooks:
    """The margins are given where the labels live."""

    def __init__(self, objective: Objective, parts: Sequence[Part], stream: int | None) -> None:
        self._objective, self._stream = objective, stream
        labels = [arrays.floats(part.y, "y") for part in parts if len(part.y) > 0] or [None]
        whole = labels[0] if len(labels) == 1 else arrays.library_of(labels[0]).concatenate(labels)
        self._labels = arrays.read_only(whole[:, 0] if whole is not None and whole.shape[1:] == (1,) else whole)
        self._margins: Any = None

    def room(self, rows: int, outputs: int) -> _core.Array:
        self._margins = arrays.empty((outputs, rows), self._labels)
        return arrays.lend(self._margins, self._stream)

    def derivatives(self) -> tuple[_core.Array, _core.Array]:
        margins = self._margins[0] if len(self._margins) == 1 else self._margins.T
        result = self._objective(self._labels, margins)
        if not isinstance(result, tuple | list) or len(result) != 2:
            raise InputError("an objective must return a pair: the gradients and the Hessians")
        pair = [arrays.floats(values, "an objective's result") for values in result]
        if any(array.ndim not in (1, 2) for array in pair):
            raise InputError(f"an objective's gradients and Hessians need the margins' shape, {tuple(margins.shape)}")
        return arrays.lend(pair[0], self._stream), arrays.lend(pair[1], self._stream)


@dataclass(frozen=True)
class Metric:
    """For `eval_metric`: a function of NumPy arrays `(y, predictions)`, with the direction in which it is better.

    A classifier's y has places in `classes_`, and its predictions are probabilities. The function also gets
    `sample_weight` and `qid` if it has parameters of those names; the first only if the rows' weights differ.
    """

    function: Callable[..., float]
    higher_is_better: bool | None = None
    """By default it is so only if the name ends in "_score", as is scikit-learn's convention."""
    name: str | None = None
    """By default the function's."""


Scorer = Metric | Callable[..., float]


def _name_of(function: Any) -> str:
    return _name_of(function.func) if isinstance(function, partial) else getattr(function, "__name__", "metric")


def set_metrics(settings: _core.Settings, given: str | Scorer | Sequence[str | Scorer], whole_labels: bool) -> None:
    """Functions of one name, as lambdas are, get a number after it."""
    items = list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    taken = {item for item in items if isinstance(item, str)}
    for item in items:
        if isinstance(item, str):
            settings.set("eval_metric", item)
            continue
        metric = item if isinstance(item, Metric) else Metric(item)
        if not callable(metric.function) or hasattr(metric.function, "_score_func"):  # as from make_scorer
            raise InputError(f"eval_metric has {item!r}, which is neither a name nor a function of (y, predictions)")
        own = metric.name or _name_of(metric.function)
        name = next(name for name in chain([own], (f"{own}_{number}" for number in count(2))) if name not in taken)
        taken.add(name)
        higher = own.endswith("_score") if metric.higher_is_better is None else metric.higher_is_better
        _core.add_metric(settings, name, _on_host_rows(metric.function, name, whole_labels), bool(higher))


def _on_host_rows(function: Callable[..., Any], name: str, whole_labels: bool) -> Callable[..., float]:
    takes = inspect.signature(function).parameters
    takes_weights = "sample_weight" in takes or any(of.kind == of.VAR_KEYWORD for of in takes.values())

    def score(*matrices: Any) -> float:
        y, predictions, weights, begins = (matrix[:, 0] if matrix.shape[1] == 1 else matrix for matrix in matrices)
        extras = {"qid": np.cumsum(begins, dtype=np.int64) - 1} if "qid" in takes else {}
        if takes_weights and (weights != weights[0]).any():
            extras["sample_weight"] = weights
        try:
            result = function(y.astype(np.int64) if whole_labels else y, predictions, **extras)
        except ValueError as error:
            if whole_labels:
                error.add_note(f"The metric {name} gets probabilities. If it needs classes, choose them from those.")
            raise
        if isinstance(result, tuple | list | str | None) or np.size(result) != 1 or np.isnan(result):
            raise InputError(f"the metric {name} must return one number, not {result!r}")
        return float(np.reshape(result, ()))

    return score
