"""Pictures of a model, by matplotlib. Each function draws on `ax`, or on a new figure, and returns the axes."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ._errors import InputError
from ._estimator import Estimator
from ._input import arrays
from ._input.schema import Schema
from ._model import Model
from ._parameters import Importance
from ._team import CrossValidation
from ._trees import Node, nodes_of

__all__ = ["importance", "learning_curves", "shap_values", "tree"]


def _model_in(fitted: Model | Estimator) -> Model:
    return fitted if isinstance(fitted, Model) else fitted._model()


def _axes(ax: Axes | None, width: float, height: float) -> Axes:
    return ax or pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _rows_for(model: Model, scores: Any, top: int, ax: Axes | None) -> tuple[Axes, Sequence[int]]:
    """A row for each of the features with the highest scores, from the top down."""
    features = [int(at) for at in np.argsort(-scores, kind="stable")[:top]]
    ax, names = _axes(ax, 7, 1.2 + 0.3 * len(features)), model.feature_names
    ax.set_yticks(range(len(features)), [names[at] if names else f"f{at}" for at in features], parse_math=False)
    ax.set_ylim(len(features) - 0.4, -0.6)
    return ax, features


def importance(
    fitted: Model | Estimator, kind: Importance = "total_gain", *, top: int = 20, ax: Axes | None = None
) -> Axes:
    """A bar for each of the most important features."""
    scores = _model_in(fitted).importance(kind)
    ax, features = _rows_for(_model_in(fitted), scores, top, ax)
    ax.barh(range(len(features)), scores[features])
    ax.set_xlabel(kind)
    return ax


def shap_values(fitted: Model | Estimator, X: Any, *, output: int = 0, top: int = 20, ax: Axes | None = None) -> Axes:
    """A dot for each row's SHAP value of each feature, coloured by the rank of the row's value if that is a number."""
    model = _model_in(fitted)
    if not isinstance(output, int | np.integer) or not 0 <= output < model.n_outputs:
        raise InputError(f"output={output!r} must be from 0 to {model.n_outputs - 1}: a class is its place in classes_")
    values = model.encode(X)
    rows = values.shape[0]
    zeros = np.zeros((rows, model.n_outputs), np.float32) if model.needs_base_margin else None  # they go to the bias
    shares = arrays.to_numpy(model.predict(X, output="contribs", base_margin=zeros))
    shares = shares.reshape(rows, model.n_outputs, -1)[:, output, :-1]
    ax, features = _rows_for(model, abs(shares).mean(0), top, ax)
    colours, jitter = (
        pyplot.get_cmap("coolwarm").with_extremes(bad="0.6"),
        np.random.default_rng(0).uniform(-0.3, 0.3, rows),
    )
    for place, feature in enumerate(features):
        column = arrays.to_numpy(
            values[:, [feature]].toarray() if hasattr(values, "toarray") else values[:, feature]
        ).ravel()
        present = np.sort(column[~np.isnan(column)])
        ranks = (present.searchsorted(column) + present.searchsorted(column, "right")) / (2 * max(1, len(present)))
        ranks[np.isnan(column) | (feature in model._schema.categories)] = np.nan
        dots = ax.scatter(
            shares[:, feature], place + jitter, 8, ranks, cmap=colours, vmin=0, vmax=1, plotnonfinite=True
        )
    ax.axvline(0, color="0.6", linewidth=0.8)
    named = getattr(fitted, "classes_", range(model.n_outputs))[output]
    ax.set_xlabel("SHAP value" + (f" for {named}" if model.n_outputs > 1 else ""), parse_math=False)
    ax.figure.colorbar(dots, ax=ax, label="The feature's value").set_ticks([0, 1], labels=["low", "high"])
    return ax


def learning_curves(fitted: Estimator | CrossValidation, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """A metric by round for each validation set, or its mean and deviation over folds. By default it is the last."""
    curves = {"folds": fitted.means} if isinstance(fitted, CrossValidation) else getattr(fitted, "evals_result_", {})
    if not curves:
        raise InputError("there are no scores to draw: fit with eval_set or validation_fraction")
    known = list(next(iter(curves.values())))
    if (metric := metric or known[-1]) not in known:
        raise InputError(f"the metric {metric!r} was not scored: choose from {', '.join(known)}")
    ax = _axes(ax, 7, 4)
    for name, scores in curves.items():
        values = np.array(scores[metric])
        rounds = np.arange(len(values)) + 1
        ax.plot(rounds, values, label=name)
        if isinstance(fitted, CrossValidation):
            ax.fill_between(rounds, values - fitted.deviations[metric], values + fitted.deviations[metric], alpha=0.25)
    if (best := getattr(fitted, "best_iteration", getattr(fitted, "best_iteration_", None))) is not None:
        ax.axvline(best + 1, color="0.6", linestyle=":", label="best round")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set_xlabel("Round")
    ax.set_ylabel(metric, parse_math=False)
    ax.legend()
    return ax


def _question(node: Node, schema: Schema) -> str:
    """One to which the rows that go left answer yes."""
    if node.categories is not None:
        more = f" and {len(node.categories) - 3} more" if len(node.categories) > 3 else ""
        return f"{node.feature} not in {{{', '.join(node.categories[:3])}{more}}}"
    assert node.threshold is not None
    if node.threshold == np.finfo(np.float32).min:
        return f"{node.feature} is missing"
    feature = schema.names.index(str(node.feature)) if schema.names else int(str(node.feature)[1:])
    if schema.times.get(feature) == "dates":
        return f"{node.feature} < {np.datetime_as_string(np.datetime64(round(node.threshold * 1440), 'm'), 'auto')}"
    return f"{node.feature} < {node.threshold:.6g}"


def _values(leaf: Node) -> str:
    """Of a vector, only the first three."""
    values = np.ravel(leaf.value or 0)
    return "\n".join([f"{value:.4g}" for value in values[:3]] + ["…"] * (len(values) > 3))


def tree(fitted: Model | Estimator, number: int = 0, *, max_depth: int = 3, ax: Axes | None = None) -> Axes:
    """The top of one tree. A row goes left if the answer is yes, and a missing value takes the dashed branch."""
    model = _model_in(fitted)
    if not 0 <= number < (count := len(model._forest.trees)):
        raise InputError(f"there is no tree {number}: the model has {count}")
    nodes = {node.node: node for node in nodes_of(model._forest, [number]) if node.depth <= max_depth}
    tips = sum(node.left not in nodes for node in nodes.values())
    depth = max(node.depth for node in nodes.values())
    axes, free = _axes(ax, max(4, 1.3 * tips), 1 + 1.1 * depth), iter(range(tips))

    def draw(node: Node) -> float:
        children = [child for child in (node.left, node.right) if child is not None and child in nodes]
        places = [draw(nodes[child]) for child in children]
        x = float(np.mean(places)) if places else next(free)
        for child, place in zip(children, places, strict=True):
            axes.plot([x, place], [node.depth, node.depth + 1], "--" if child == node.missing else "-", color="0.5")
        is_leaf = node.value is not None
        words = _values(node) if is_leaf else textwrap.fill(_question(node, model._schema), 18)
        box = {"boxstyle": "round", "facecolor": "#dcefdc" if is_leaf else "white", "edgecolor": "0.5"}
        words += "" if is_leaf or children else "\n…"
        axes.text(x, node.depth, words, ha="center", va="center", size=8, color="black", bbox=box, parse_math=False)
        return x

    draw(nodes[0])
    axes.set(
        xlim=(-0.6, tips - 0.4), ylim=(depth + 0.4, -0.4), title=f"Tree {number}: yes goes left, and missing is dashed"
    )
    axes.set_axis_off()
    return axes
