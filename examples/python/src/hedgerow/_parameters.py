"""The estimators' parameters, and their way into the toolkit, which checks them."""

import inspect
import os
import textwrap
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from functools import wraps
from typing import Any, Literal, TypeVar

import numpy as np

from . import _core
from ._errors import PYTHON_NAMES, InputError, check_each
from ._functions import Objective, Scorer, set_metrics
from ._input.names import name_of
from ._input.schema import FeatureTypes
from ._progress import Callback

Importance = Literal["weight", "gain", "cover", "total_gain", "total_cover"]
Class = TypeVar("Class", bound=type)
_ALIASES = PYTHON_NAMES | {"min_split_loss": "gamma", "min_child_samples": "min_data_in_leaf"}


def option(usual: str, meaning: str, default: Any = None) -> Any:
    """A parameter, with what `help` says of it. `usual` is the value that None stands for."""
    return field(default=default, metadata={"help": f"{meaning} Default: {usual}."})


def explanations(kind: Any) -> dict[str, str]:
    return {parameter.name: parameter.metadata["help"] for parameter in fields(kind)}


def by_python_names(kind: Any, given: Mapping[str, Any]) -> dict[str, Any]:
    """XGBoost's estimators also take its native names, and list them among their parameters."""
    known = {parameter.name for parameter in fields(kind)}
    result = {name: value for name, value in given.items() if name in known}

    def rename(other: str) -> None:
        if (name := _ALIASES.get(other)) is None:
            hint = "".join(f": did you mean {near!r}?" for near in get_close_matches(other, known, 1))
            raise InputError(f"{kind.__name__} has no parameter {other!r}{hint}")
        if result.get(name) is not None:
            raise InputError(f"{other} is another name for {name}: give only one")
        result[name] = given[other]

    check_each((name for name in given if name not in known and name != "use_label_encoder"), rename)
    return result


def estimator(kind: Class) -> Class:
    """Gives a dataclass of parameters a constructor that checks their names, and a docstring that explains them."""
    plain: Any = vars(kind)["__init__"]

    @wraps(plain)
    def construct(self: Any, **given: Any) -> None:
        plain(self, **by_python_names(kind, given))

    kind.__init__ = construct  # type: ignore[misc]
    entries = (
        f"{name}\n{textwrap.indent(textwrap.fill(meaning, 76), '    ')}" for name, meaning in explanations(kind).items()
    )
    heading = "Parameters\n----------\nNone stands for a parameter's default.\n"
    kind.__doc__ = "\n".join([inspect.cleandoc(kind.__doc__ or "") + "\n", heading, *entries])
    return kind


@dataclass(kw_only=True, repr=False, eq=False)
class Parameters:
    """Those that XGBoost has too have its names and meanings."""

    objective: str | Objective | None = option(
        "the estimator's own", "The loss: a name, or a function of (y, margins) that gives gradients and Hessians."
    )
    n_estimators: int | None = option("100", "The most rounds of boosting.", 100)
    device: str | None = option("'cpu'", "Where to work: 'cpu', 'cuda' or 'cuda:N'.", "cpu")
    n_jobs: int | None = option("every core, up to OMP_NUM_THREADS", "The number of CPU threads.")
    tree_method: Literal["hist", "approx"] | None = option(
        "'hist'", "'hist' finds the thresholds to try once, and 'approx' again in each round."
    )
    importance_type: Importance | None = option(
        "'gain'",
        "What feature_importances_ measures: 'weight', 'gain', 'cover', 'total_gain' or 'total_cover'.",
        "gain",
    )

    missing: float | None = option("NaN", "A number that stands for a missing value in X, as NaN always does.")
    absent: Literal["zero", "missing"] | None = option(
        "the model's, or else 'zero'", "What an entry stands for that a sparse X leaves out."
    )
    feature_types: FeatureTypes | None = option(
        "by the columns' types", "'c' for categories or 'q' for numbers: one for each column, or a dict by label."
    )

    eval_metric: str | Scorer | Sequence[str | Scorer] | None = option(
        "the objective's",
        "What to score: a name, a function of (y, predictions), a hedgerow.Metric, or a list of those.",
    )
    early_stopping_rounds: int | None = option(
        "never", "Stop after so many rounds in which the last metric of the last validation set did not improve."
    )
    early_stopping_tolerance: float | None = option(
        "0", "A round is an improvement only if it beats the best so far by more than this."
    )
    validation_fraction: float | None = option(
        "0", "The share of the rows to hold out and score, evenly by class, or as whole queries."
    )
    callbacks: Sequence[Callback] | None = option(
        "none", "Functions that get a hedgerow.Progress after each round, and return True to stop."
    )

    max_depth: int | None = option("6", "The most levels of splits in a tree; 0 is no limit.")
    max_leaves: int | None = option("0", "The most leaves in a tree; 0 is no limit.")
    grow_policy: Literal["depthwise", "lossguide", "symmetric"] | None = option(
        "'depthwise'",
        "Under max_leaves, 'depthwise' keeps the shallowest splits and 'lossguide' the best. 'symmetric' splits all "
        "the nodes of a level by one rule.",
    )
    extra_trees: bool | None = option("False", "Whether a node tries only one random threshold of each feature.")
    leaf_estimation_method: Literal["newton", "exact"] | None = option(
        "'newton'", "With 'exact', a leaf of the absolute or quantile error takes that quantile of its residuals."
    )
    process_type: Literal["default", "update"] | None = option(
        "'default'", "With 'update', fit keeps the splits of init_model and fits its leaves again."
    )
    max_bin: int | None = option("256", "The most bins of a feature, counting one for its missing values.")
    learning_rate: float | None = option("0.3", "Multiplies each leaf's value.")
    gamma: float | None = option("0", "The least gain of a split.")
    reg_lambda: float | None = option("1", "The L2 penalty on leaves.")
    reg_alpha: float | None = option("0", "The L1 penalty on leaves.")
    min_child_weight: float | None = option("1", "The least sum of Hessians in a child.")
    min_data_in_leaf: int | None = option("0", "The least number of rows in a leaf, whatever their weights.")
    max_delta_step: float | None = option("0", "The largest magnitude of a leaf before learning_rate; 0 is no limit.")
    max_cat_to_onehot: int | None = option("4", "A feature with fewer categories is split one from the rest.")
    max_cat_threshold: int | None = option("64", "The most categories that a split sets apart.")
    cat_encoding: Literal["native", "target"] | None = option(
        "'native'", "With 'target', trees see features of many categories as out-of-fold statistics of y."
    )
    num_parallel_tree: int | None = option("1", "The trees for each output in a round.")
    multi_strategy: Literal["one_output_per_tree", "multi_output_tree"] | None = option(
        "'one_output_per_tree'", "With 'multi_output_tree', one tree fits all outputs, with a vector in each leaf."
    )
    multi_projection_ratio: float | None = option(
        "1", "Below 1, such a tree searches on that many random projections for each output, which is quicker."
    )
    base_score: float | Sequence[float] | None = option("fitted", "The prediction before the first tree.")
    scale_pos_weight: float | None = option("1", "For a logistic objective, multiplies the weight of labels of 1.")
    histogram_budget: int | None = option("2 GiB", "The bytes that histograms may take. It never changes the model.")
    page_budget: int | None = option(
        "what is free", "The bytes of the device's memory for bins. The rest are streamed."
    )
    pinned_budget: int | None = option("3/4 of what is free", "The bytes of host memory for bins that a GPU streams.")
    page_folder: str | os.PathLike[str] | None = option("$TMPDIR, or /var/tmp", "Where bins beyond both are kept.")

    random_state: int | np.random.RandomState | None = option("0", "Seeds every random draw.")
    subsample: float | None = option("1", "The share of the rows that a tree is grown on.")
    sampling_method: Literal["uniform", "gradient_based"] | None = option(
        "'uniform'", "With 'gradient_based', subsample prefers the rows with large gradients."
    )
    colsample_bytree: float | None = option("1", "The share of the features that a tree may use.")
    colsample_bylevel: float | None = option("1", "The share of its tree's features that a level may use.")
    colsample_bynode: float | None = option("1", "The share of its level's features that a node may use.")
    feature_weights: Sequence[float] | None = option("equal", "Each feature's relative chance in those samples.")

    rate_drop: float | None = option("0", "The chance that a round's gradients leave out each earlier round.")
    one_drop: bool | None = option("False", "Whether dropout always leaves out at least one round.")
    skip_drop: float | None = option("0", "The chance that a round leaves out none.")
    sample_type: Literal["uniform", "weighted"] | None = option(
        "'uniform'", "With 'weighted', dropout prefers the rounds whose trees have high weights."
    )
    normalize_type: Literal["tree", "forest"] | None = option(
        "'tree'", "Whether new trees count as much as each dropped round, or as all of those together."
    )

    monotone_constraints: Sequence[int] | Mapping[Any, int] | str | None = option(
        "none", "For each feature, or by label: 1 if predictions must rise with it, -1 if they must fall, or 0."
    )
    interaction_constraints: Sequence[Sequence[Hashable]] | str | None = option(
        "none", "Lists of features. All those on a path from root to leaf are in one list."
    )

    booster: Literal["gbtree", "dart"] | None = option(
        "'gbtree'", "XGBoost's choice of model. These two are the same here: rate_drop turns dropout on."
    )
    enable_categorical: bool | None = option("True", "XGBoost's switch. Categories are always read here.")
    validate_parameters: bool | None = option("True", "XGBoost's switch. Parameters are always checked here.")
    verbosity: int | None = option("1", "From 2 up, a fit shows a progress bar.")


_NOT_THE_TOOLKITS = frozenset(
    (
        "importance_type",
        "missing",
        "feature_types",
        "callbacks",
        "class_weight",
        "enable_categorical",
        "validate_parameters",
    )
)


def check_choice(name: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"{name}={value!r} is not one of {', '.join(choices)}")


def _text_of(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return f"[{','.join(map(_text_of, value))}]"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)  # 1e6 is a whole number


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
        check_each(value.keys(), number_of)
        directions = {number_of(feature): direction for feature, direction in value.items()}
        return [directions.get(number, 0) for number in range(max(directions, default=-1) + 1)]
    if name == "interaction_constraints" and isinstance(value, list | tuple):
        check_each((feature for group in value if isinstance(group, list | tuple) for feature in group), number_of)
        return [list(map(number_of, group)) if isinstance(group, list | tuple) else group for group in value]
    return value


def settings_of(
    parameters: Mapping[str, Any],
    features: Sequence[str] = (),
    whole_labels: bool = False,
    start: _core.Forest | None = None,
) -> _core.Settings:
    """`whole_labels` says that a metric which is a function is to get y as integers. `start` is a model to continue."""
    settings = _core.Settings()
    if start is not None:
        settings.inherit_from(start)
    for name, value in parameters.items():
        if value is None or name in _NOT_THE_TOOLKITS:
            continue
        if name == "eval_metric":
            set_metrics(settings, value, whole_labels)
        elif name == "scale_pos_weight" and value == 1:  # which programs give whatever the objective
            settings.offer(name, "1")
        else:
            settings.set(name, _text_of(_by_number(name, value, list(features))))
    return settings
