"""The three estimators."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from . import _core
from ._errors import InputError
from ._estimator import Estimator
from ._input import arrays, queries
from ._input import classes as _classes
from ._input.classes import Labelling
from ._input.rows import Part, Rows
from ._model import Model
from ._parameters import estimator, option
from ._team import Fitted, Team, Work


class _Scorer(Estimator):
    def predict(self, X: Any, *, rounds: int | None = None, base_margin: Any = None) -> Any:
        """Uses the first so many rounds; by default all, or those up to the best one."""
        return self._apply(Estimator._predict, X, output="value", rounds=rounds, base_margin=base_margin)


@estimator
@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(RegressorMixin, _Scorer):  # type: ignore[misc]
    """Boosted trees that predict numbers, by default under the squared error.

    y has a column for each target. For "survival:aft" it has two: the start and the end of an interval.
    """

    huber_slope: float | None = option("1", "For 'reg:pseudohubererror', where the loss turns from squared to linear.")
    quantile_alpha: float | Sequence[float] | None = option("none", "The quantiles that 'reg:quantileerror' predicts.")
    expectile_alpha: float | Sequence[float] | None = option(
        "none", "The expectiles that 'reg:expectileerror' predicts."
    )
    tweedie_variance_power: float | None = option("1.5", "For 'reg:tweedie', from 1 (Poisson) to below 2 (gamma).")
    aft_loss_distribution: Literal["normal", "logistic", "extreme"] | None = option(
        "'normal'", "For 'survival:aft', the noise in log time: 'normal', 'logistic' or 'extreme'."
    )
    aft_loss_distribution_scale: float | None = option("1", "The scale of that noise.")

    _xgboost_class = "XGBRegressor"

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, base_margin: Any = None) -> float:
        """R squared."""
        return self._score(r2_score, self.predict, Rows(X, y, sample_weight=sample_weight, base_margin=base_margin))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags

    def _coded(self, part: Part, labelling: Labelling | None) -> Part:
        if self.objective != "survival:aft":
            return part
        bounds = arrays.floats(part.y, "y")
        if bounds.shape[1:] != (2,):
            raise InputError("for survival:aft, y has two columns: the start and the end of each row's interval")
        return replace(part, y=bounds[:, 0], upper=bounds[:, 1])


def _is_binary(objective: str) -> bool:
    return objective.startswith(("binary:", "reg:logistic"))


def _labelling_of(model: Model) -> Labelling:
    binary = _is_binary(model.objective)
    if not binary and not model.objective.startswith("multi:"):
        raise InputError(f"a model of {model.objective} with {model.n_outputs} output(s) has no classes: use Regressor")
    return Labelling(
        _classes.from_attributes(model.attributes, max(2, model.n_outputs)), binary and model.n_outputs > 1
    )


@estimator
@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, Estimator):  # type: ignore[misc]
    """Boosted trees that predict classes, by default under the logistic or the softmax loss.

    y has whole numbers, booleans or text, and a Python objective or metric is given their places in `classes_`. For
    multilabel classes, y has a column of 0 and 1 for each, and so do the predictions.
    """

    class_weight: Mapping[Any, float] | Literal["balanced"] | None = option(
        "equal", "Multiplies the weights of each class's rows, in eval_set too: a dict, or 'balanced' to even them out."
    )
    num_class: int | None = option("counted", "The number of classes, which is only checked.")

    _xgboost_class = "XGBClassifier"

    def predict(self, X: Any, *, rounds: int | None = None, base_margin: Any = None) -> Any:
        """Uses the first so many rounds; by default all, or those up to the best one."""
        return self._apply(Classifier._best_classes, X, rounds=rounds, base_margin=base_margin)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, base_margin: Any = None) -> float:
        """The accuracy."""
        rows = Rows(X, y, sample_weight=sample_weight, base_margin=base_margin)
        return self._score(accuracy_score, self.predict, rows)

    def _gives_probabilities(self) -> bool:
        objective = self.model_.objective if hasattr(self, "model_") else self.objective
        return objective not in ("binary:hinge", "binary:logitraw", "multi:softmax")

    @available_if(_gives_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any, *, rounds: int | None = None, base_margin: Any = None) -> Any:
        """A column for each of `classes_`."""
        return self._apply(Classifier._probabilities, X, rounds=rounds, base_margin=base_margin)

    def decision_function(self, X: Any, *, rounds: int | None = None, base_margin: Any = None) -> Any:
        """The margins. With two classes there is one, which favours the second."""
        return self._apply(Classifier._margins, X, rounds=rounds, base_margin=base_margin)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _margins(self, X: Any, **options: Any) -> Any:
        margins = self._predict(X, "margin", **options)
        if margins.shape[1:] != (2,) or _is_binary(self.model_.objective):
            return margins
        with arrays.device_of(margins):
            return margins[:, 1] - margins[:, 0]

    def _best_classes(self, X: Any, **options: Any) -> Any:
        margins = self._margins(X, **options)
        with arrays.device_of(margins):
            one_of_many = margins.ndim == 2 and not _is_binary(self.model_.objective)
            codes = margins.argmax(1) if one_of_many else arrays.as_type(margins > 0, "int64")
        return _classes.decode(codes, self.classes_) if codes.ndim == 1 else codes

    def _probabilities(self, X: Any, **options: Any) -> Any:
        shares = self._predict(X, "value", **options)
        if shares.ndim == 2:
            return shares
        both = arrays.empty((len(shares), 2), shares)
        with arrays.device_of(shares):
            both[:, 0], both[:, 1] = 1 - shares, shares
        return both

    def _adopt(self, fitted: Fitted) -> None:
        self.classes_ = _labelling_of(fitted.model).classes if fitted.classes is None else fitted.classes
        super()._adopt(fitted)

    def _find_classes(self, team: Team, work: Work) -> Labelling:
        training, *validation = team.agree(
            lambda: [[_classes.labels_of(part.y) for part in parts] for parts in (work.training, *work.validation)]
        )
        unseen = [labels for of_set in validation for labels in of_set]
        widths = [
            width for of_rank in team.gather(lambda: [y.shape[1] for y in training if y.ndim == 2]) for width in of_rank
        ]
        if work.start is not None:
            labelling, unseen = _labelling_of(work.start), [*training, *unseen]
        elif widths:
            labelling, unseen = Labelling(np.arange(widths[0]), multilabel=True), [*training, *unseen]
        else:
            found = team.gather(lambda: list(map(_classes.classes_in, training)))
            labelling = Labelling(_classes.merged(some for of_rank in found for some in of_rank))

        def check() -> None:
            for labels in unseen:
                _classes.check_form(labels, labelling)
                if not labelling.multilabel:
                    _classes.check_known(labels, labelling.classes)

        team.agree(check)
        return labelling

    def _coded(self, part: Part, labelling: Labelling | None) -> Part:
        assert labelling is not None
        return replace(part, y=_classes.encode(_classes.labels_of(part.y), labelling.classes))

    def _weighted(self, team: Team, work: Work, labelling: Labelling | None) -> Work:
        assert labelling is not None
        if self.class_weight is None:
            return work
        if labelling.multilabel:
            raise InputError("class_weight is for a y of one column: use sample_weight or scale_pos_weight")
        count = len(labelling.classes)
        if isinstance(self.class_weight, Mapping):
            factors = _classes.weights_by_name(self.class_weight, labelling.classes)
        elif self.class_weight == "balanced":
            own = team.gather(
                lambda: [np.bincount(*_codes_and_weights(part), minlength=count) for part in work.training]
            )
            totals = np.sum([np.zeros(count), *(totals for of_rank in own for totals in of_rank)], 0)
            factors = np.divide(totals.sum() / np.count_nonzero(totals), totals, np.ones(count), where=totals > 0)
        else:
            raise InputError(f"class_weight={self.class_weight!r} is neither a dict nor 'balanced'")

        def weighted(part: Part) -> Part:
            codes, weights = _codes_and_weights(part)
            return replace(part, sample_weight=factors.astype(np.float32)[codes] * weights)

        training, *validation = team.agree(
            lambda: [list(map(weighted, parts)) for parts in (work.training, *work.validation)]
        )
        return replace(work, training=training, validation=validation)

    def _task(self, objective: str | None, labelling: Labelling | None) -> dict[str, Any]:
        assert labelling is not None
        count = len(labelling.classes)
        if self.num_class not in (None, count):
            raise InputError(f"num_class={self.num_class!r}, but y has {count} classes: leave it out")
        one_output_each = count > 2 and not labelling.multilabel
        if objective in (None, "binary:logistic"):  # the second is what XGBoost's estimator says until it has seen y
            objective = "multi:softprob" if one_output_each else "binary:logistic"
        if str(objective).startswith("multi:") and not labelling.multilabel:
            return {"objective": objective, "num_class": count}
        if one_output_each or not _is_binary(str(objective)):
            raise InputError(f"objective={objective!r} cannot tell these {count} classes apart: leave it out")
        return {"objective": objective, "num_class": None}


def _codes_and_weights(part: Part) -> tuple[Any, Any]:
    """Of a part whose labels are coded, on the host."""
    codes = arrays.to_numpy(part.y).astype(np.intp)
    if part.sample_weight is None:
        return codes, np.ones(len(codes), np.float32)
    weights = arrays.to_numpy(arrays.floats(part.sample_weight, "sample_weight"))
    if weights.size != len(codes):
        raise InputError(f"y has {len(codes)} rows, but sample_weight has the shape {weights.shape}")
    return codes, weights.ravel()


@estimator
@dataclass(kw_only=True, repr=False, eq=False)
class Ranker(_Scorer):
    """Boosted trees that order the rows of each query: LambdaMART, by default for NDCG.

    y has grades of relevance. The queries are in `qid`, or else in a column of X of that name.
    """

    lambdarank_pair_method: Literal["topk", "mean"] | None = option(
        "'topk'", "'topk' pairs a query's best-scored rows with all below them, and 'mean' draws partners for each row."
    )
    lambdarank_num_pair_per_sample: int | None = option("32, or 1 with 'mean'", "How many such rows, or partners.")
    lambdarank_normalization: bool | None = option("True", "Whether to even out the gradients of queries.")
    lambdarank_score_normalization: bool | None = option("True", "Whether pairs with close scores weigh more.")
    lambdarank_unbiased: bool | None = option(
        "False", "Whether y has clicks, to be corrected for the order in which each query's rows were shown."
    )
    lambdarank_bias_norm: float | None = option("1", "The higher, the milder that correction.")
    ndcg_exp_gain: bool | None = option("True", "Whether a row is worth 2^y - 1 in NDCG, instead of y.")

    _xgboost_class = "XGBRanker"

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, qid: Any = None, base_margin: Any = None) -> float:
        """The mean NDCG of the queries, over all their rows."""
        rows = self._completed(Part(X, y, sample_weight=sample_weight, base_margin=base_margin, qid=qid))
        return self._score(self._ndcg, self.predict, rows)

    def _ndcg(self, grades: Any, scores: Any, sample_weight: Any, qid: Any) -> float:
        weights = np.ones(len(scores)) if sample_weight is None else sample_weight
        rows = queries.grouped(Part(scores, grades, sample_weight=weights, qid=qid))
        columns = (np.ascontiguousarray(column, np.float32).ravel() for column in (rows.y, rows.X, rows.sample_weight))
        starts = np.append(queries.starts_of(rows.qid), len(rows.qid))
        return _core.ndcg(next(columns), next(columns), next(columns), starts, self.ndcg_exp_gain is not False)

    def _completed(self, part: Part) -> Part:
        if part.qid is not None:
            return part
        if not queries.has_qid_column(part.X):
            raise InputError(
                "a Ranker compares the rows within groups: give qid, or a column of X named 'qid'. "
                "In eval_set, write hedgerow.Rows(X, y, qid=...)"
            )
        return replace(part, X=queries.without_qid_column(part.X), qid=part.X["qid"])

    def _apply(self, method: Callable[..., Any], X: Any, **options: Any) -> Any:
        drops = queries.has_qid_column(X) and "qid" not in self._model().feature_names
        return super()._apply(method, queries.without_qid_column(X) if drops else X, **options)

    def _task(self, objective: str | None, labelling: Labelling | None) -> dict[str, Any]:
        return {"objective": objective or "rank:ndcg"}
