"""The estimators' parameters, and their way into the toolkit, which checks them."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from . import _core
from ._errors import InputError
from ._names import name_of

Importance = Literal["weight", "gain", "cover", "total_gain", "total_cover"]

Objective = Callable[[Any, Any], tuple[Any, Any]]
"""Takes the labels and the margins, and gives the gradients and the Hessians."""


@dataclass(kw_only=True, repr=False, eq=False)
class Parameters:
    """They have XGBoost's names and meanings. None leaves one at its default."""

    objective: str | Objective | None = None
    n_estimators: int = 100
    eval_metric: str | Sequence[str] | None = None
    early_stopping_rounds: int | None = None
    device: str = "cpu"
    n_jobs: int | None = None
    tree_method: Literal["hist", "approx"] | None = None
    importance_type: Importance = "gain"

    max_depth: int | None = None
    max_leaves: int | None = None
    grow_policy: Literal["depthwise", "lossguide", "symmetric"] | None = None
    extra_trees: bool | None = None
    leaf_estimation_method: Literal["newton", "exact"] | None = None
    process_type: Literal["default", "update"] | None = None
    max_bin: int | None = None
    learning_rate: float | None = None
    gamma: float | None = None
    reg_lambda: float | None = None
    reg_alpha: float | None = None
    min_child_weight: float | None = None
    max_delta_step: float | None = None
    max_cat_to_onehot: int | None = None
    max_cat_threshold: int | None = None
    cat_encoding: Literal["native", "target"] | None = None
    num_parallel_tree: int | None = None
    base_score: float | Sequence[float] | None = None
    histogram_budget: int | None = None

    random_state: int | np.random.RandomState | None = None
    subsample: float | None = None
    sampling_method: Literal["uniform", "gradient_based"] | None = None
    colsample_bytree: float | None = None
    colsample_bylevel: float | None = None
    colsample_bynode: float | None = None
    feature_weights: Sequence[float] | None = None

    monotone_constraints: Sequence[int] | Mapping[Any, int] | str | None = None
    interaction_constraints: Sequence[Sequence[Hashable]] | str | None = None


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name}={value!r} is not one of {', '.join(choices)}")


def _text_of(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return f"[{','.join(map(_text_of, value))}]"
    return str(value)


def _by_number(name: str, value: Any, features: list[str]) -> Any:
    """Constraints may name their features."""

    def number_of(feature: Any) -> int:
        label = name_of(feature)
        is_place = isinstance(feature, int | np.integer) and 0 <= feature < len(features)
        if label in features:
            if is_place and features[feature] != label:
                raise InputError(
                    f"{name} has {feature}, which is both a column's label and another's place: "
                    f"write {label!r} for the first, or {features[feature]!r} for the second"
                )
            return features.index(label)
        if not label.isdecimal():  # Spark saves a number that is a key as text
            raise InputError(f"{name} names {feature!r}, which is not a column of X")
        return int(label)

    if isinstance(value, Mapping) and name != "monotone_constraints":
        raise InputError(f"{name} cannot be a mapping: give a list")
    if name == "monotone_constraints" and hasattr(value, "items"):
        directions = {number_of(feature): direction for feature, direction in value.items()}
        return [directions.get(number, 0) for number in range(max(directions, default=-1) + 1)]
    if name == "interaction_constraints" and isinstance(value, list | tuple):
        return [list(map(number_of, group)) if isinstance(group, list | tuple) else group for group in value]
    return value


def settings_of(parameters: Mapping[str, Any], features: Sequence[str] = ()) -> _core.Settings:
    settings = _core.Settings()
    for name, value in parameters.items():
        if value is None or name == "importance_type":
            continue
        if isinstance(value, np.random.RandomState):
            value = value.randint(2**31)
        for item in value if name == "eval_metric" and isinstance(value, list | tuple) else [value]:
            settings.set(name, _text_of(_by_number(name, item, list(features))))
    return settings
