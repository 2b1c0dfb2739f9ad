"""What the estimators have in common."""

import os
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, ClassVar, Self, get_args

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ._dataset import fields_of
from ._errors import InputError
from ._input import arrays, queries, streams
from ._input.classes import Labelling, as_attributes
from ._input.rows import Part, Rows
from ._model import Model, Output
from ._parameters import Importance, Parameters, check_choice
from ._progress import Callback, Progress, asks_to_stop, deferred_ctrl_c, progress_bar
from ._team import CrossValidation, Fitted, Outcome, Team, Work
from ._training import Run


def _in_order_of(training: Any, y: Any) -> Any:
    """Targets that have the training targets' labels are matched by them."""
    known, given = (list(getattr(of, "column_names", getattr(of, "columns", ()))) for of in (training, y))
    if known == given or len(set(known)) < len(known) or set(known) != set(given):
        return y
    return y.select(known) if hasattr(y, "select") else y[known]


def _part_of(rows: Rows | tuple[Any, Any]) -> Part:
    if isinstance(rows, Rows):
        return Part(**fields_of(rows))
    if streams.are_batches(rows):
        return Part(rows, None)
    if not isinstance(rows, tuple | list) or len(rows) != 2:
        raise InputError(
            "eval_set is a list, each item of which is a pair (X, y), a hedgerow.Rows, a Dataset or batches"
        )
    return Part(*rows)


def _training_part(X: Any, y: Any, **others: Any) -> Part:
    if not isinstance(X, Rows):
        return Part(X, y, **others)
    if given := [name for name, value in ({"y": y} | others).items() if value is not None]:
        raise InputError(f"a {type(X).__name__} has its own {', '.join(given)}: give them to it, and not beside it")
    return _part_of(X)


def model_in(given: Any) -> Model | None:
    if isinstance(given, str | os.PathLike):
        return Model.load(given)
    if isinstance(given, Estimator):
        return given._model()
    if hasattr(given, "get_booster"):  # XGBoost's estimators, and next its Booster
        given = given.get_booster()
    if hasattr(given, "save_raw"):
        return Model.from_bytes(given.save_raw())
    if not isinstance(given, Model | None):
        raise InputError(
            f"init_model must be a path, a fitted estimator or a hedgerow.Model, not {type(given).__name__}"
        )
    return given


def score_of(metric: Callable[..., float], *columns: Any) -> float:
    """Takes the labels, the predictions, the weights and any queries, from any device."""
    dense = (column.toarray() if hasattr(column, "toarray") else column for column in columns)
    labels, predictions, weights, qid = (None if of is None else arrays.to_numpy(arrays.adopted(of)) for of in dense)
    return float(metric(labels, predictions, sample_weight=weights, **({} if qid is None else {"qid": qid})))


@dataclass(kw_only=True, repr=False, eq=False)
class Estimator(Parameters, BaseEstimator):  # type: ignore[misc]
    _xgboost_class: ClassVar[str]

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        *,
        base_margin: Any = None,
        qid: Any = None,
        eval_set: Sequence[Rows | tuple[Any, Any]] | None = None,
        init_model: "Model | Estimator | str | os.PathLike[str] | None" = None,
        callback: Callback | None = None,
        verbose: bool = False,
    ) -> Self:
        """Trains `n_estimators` rounds. If Ctrl-C or an exception ends it early, the estimator keeps the finished ones.

        Args:
            X: A frame, an array or a sparse matrix; or a hedgerow.Dataset, which then also has y and the next three.
                For rows that do not fit in memory, give batches without y: a list, another iterable or a function that
                gives one, of pairs (X, y) or of hedgerow.Rows. Or give an Arrow dataset, with columns' names for y
                and the next three.
            sample_weight: One for each row. They also apply to a Python objective's result.
            base_margin: Margins start from these instead of the base score.
            qid: Each row's query, or other group, of any type and in any order.
            eval_set: Scored after each round. Early stopping watches the last metric of the last.
            init_model: A model, a fitted estimator or a model file to add the rounds to.
            callback: Gets a Progress after each round. It returns True to stop.
            verbose: Shows a progress bar.
        """
        training = _training_part(X, y, sample_weight=sample_weight, base_margin=base_margin, qid=qid)
        validation = [_part_of(rows) for rows in ([eval_set] if isinstance(eval_set, Rows) else eval_set or ())]
        if self.early_stopping_rounds and not validation and not self.validation_fraction:
            raise InputError("early_stopping_rounds needs a validation set: give eval_set, or set validation_fraction")
        fitted = self._carry_out(
            Work([training], [[part] for part in validation], model_in(init_model), callback), verbose
        )
        assert isinstance(fitted, Fitted)
        self._adopt(fitted)
        if fitted.failure is not None:
            raise fitted.failure
        return self

    def apply(self, X: Any, *, rounds: int | None = None) -> Any:
        """For each tree, the number of the node that a row reaches."""
        return self._apply(Estimator._predict, X, output="leaf", rounds=rounds)

    def shap_values(
        self, X: Any, *, interactions: bool = False, rounds: int | None = None, base_margin: Any = None
    ) -> Any:
        """Each feature's share of the margin, and then the bias. `Model.predict` gives the shape."""
        output = "interactions" if interactions else "contribs"
        return self._apply(Estimator._predict, X, output=output, rounds=rounds, base_margin=base_margin)

    def save_model(self, path: str | os.PathLike[str]) -> None:
        """Writes `model_`, which XGBoost can load too. Only a pickle keeps the parameters as well."""
        self._model().save(path)

    def load_model(self, path: str | os.PathLike[str]) -> Self:
        self._adopt(Fitted(Model.load(path)))
        return self

    def to_xgboost(self, *, coded: bool = False) -> Any:
        """XGBoost's estimator of the same kind, as in `Model.to_xgboost`. Its classes are places in `classes_`."""
        missing = self._model()._schema.missing if self.missing is None else self.missing
        theirs = getattr(import_module("xgboost"), self._xgboost_class)(
            enable_categorical=True, missing=np.nan if coded or missing is None else missing
        )
        theirs.load_model(self._model()._for_xgboost(coded))
        return theirs

    @property
    def n_features_in_(self) -> int:
        return self._model().n_features

    @property
    def feature_names_in_(self) -> NDArray[np.object_]:
        if not (names := self._model().feature_names):
            raise AttributeError("the features had no names")
        return np.array(names, dtype=object)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Of `importance_type`, as shares that add up to 1."""
        scores = self._model().importance(self.importance_type or "gain")
        return scores / (float(scores.sum()) or 1)

    @property
    def best_iteration_(self) -> int:
        """The round that early stopping found best, counting from 0. Predictions use the rounds up to it."""
        return int(self._best("best_iteration"))

    @property
    def best_score_(self) -> float:
        return float(self._best("best_score"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = tags.target_tags.required = True
        return tags

    def _model(self) -> Model:
        if not hasattr(self, "model_"):
            check_is_fitted(self, "model_")
        return self.model_

    def _best(self, name: str) -> str:
        if name not in (attributes := self._model().attributes):
            raise AttributeError(f"there is no {name}_ without early stopping")
        return attributes[name]

    def _adopt(self, fitted: Fitted) -> None:
        self.model_: Model = fitted.model
        self.evals_result_ = fitted.history
        self.paging_ = fitted.paging

    def _apply(self, method: Callable[..., Any], X: Any, **options: Any) -> Any:
        """Every prediction goes through here, so that a subclass can make it a partition at a time."""
        return method(self, X, **options)

    def _predict(self, X: Any, output: Output, rounds: int | None = None, base_margin: Any = None) -> Any:
        return self._model().predict(
            X,
            output=output,
            rounds=rounds,
            base_margin=base_margin,
            device=self.device or "cpu",
            n_jobs=self.n_jobs,
            missing=self.missing,
            absent=self.absent,
        )

    def _score(self, metric: Callable[..., float], predict: Callable[..., Any], rows: Rows) -> float:
        predictions = predict(rows.X, base_margin=rows.base_margin)
        return score_of(metric, rows.y, predictions, rows.sample_weight, rows.qid)

    def _rounds(self) -> int:
        if not isinstance(self.n_estimators, int | np.integer | None):
            raise InputError(f"n_estimators={self.n_estimators!r} is not a whole number")
        return 100 if self.n_estimators is None else int(self.n_estimators)

    def _carry_out(self, work: Work, verbose: bool) -> Outcome:
        """Checks what can be checked before any rank starts. Each set of rows is one part as yet."""
        training, *validation = (self._completed(streams.opened(part)) for (part,) in (work.training, *work.validation))
        if any(part.y is None for part in (training, *validation)):
            raise InputError(f"{type(self).__name__} requires y to be passed, but the target y is None")
        check_choice("importance_type", self.importance_type or "gain", get_args(Importance))
        work = replace(
            work,
            training=[training],
            validation=[[replace(part, y=_in_order_of(training.y, part.y))] for part in validation],
            steered=work.callback is not None,
        )
        shown = bool(verbose) or (isinstance(self.verbosity, int) and self.verbosity >= 2)
        with progress_bar(shown, work.start.n_rounds if work.start else 0, self._rounds()) as show:
            return self._run(work, show)

    def _run(self, work: Work, show: Callback) -> Outcome:
        def callback(progress: Progress) -> bool:
            show(progress)
            return asks_to_stop(work.callback, progress) or pressed.is_set()

        with deferred_ctrl_c() as pressed:
            outcome = self._train(Team(), replace(work, callback=callback))
        if not pressed.is_set():
            return outcome
        if isinstance(outcome, CrossValidation):
            raise KeyboardInterrupt
        return replace(outcome, failure=outcome.failure or KeyboardInterrupt())

    def _train(self, team: Team, work: Work, **overrides: Any) -> Outcome:
        """Every rank calls it, with the parameters that are its own."""
        labelling = self._find_classes(team, work)
        training, *validation = team.agree(
            lambda: [
                [self._coded(queries.grouped(part), labelling) for part in parts]
                for parts in (work.training, *work.validation)
            ]
        )
        work = self._with_callbacks(team, replace(work, training=training, validation=validation))
        parameters = self.get_params(deep=False) | {"n_estimators": self._rounds()} | overrides
        if isinstance(self.random_state, np.random.RandomState):
            parameters["random_state"] = self.random_state.randint(2**31)
        named, function = (None, self.objective) if callable(self.objective) else (self.objective, None)
        attributes = {} if labelling is None else as_attributes(labelling.classes)
        parameters |= self._task(named, labelling)
        work = self._weighted(team, work, labelling)
        outcome = Run(team, work, parameters, function, attributes, labelling is not None).outcome()
        return replace(outcome, classes=labelling.classes) if labelling and isinstance(outcome, Fitted) else outcome

    def _with_callbacks(self, team: Team, work: Work) -> Work:
        """Only the first rank calls the user's."""
        if not self.callbacks:
            return work
        given: Any = self.callbacks if isinstance(self.callbacks, list | tuple) else [self.callbacks]
        if not all(map(callable, given)):
            raise InputError("callbacks takes functions of a hedgerow.Progress, and not XGBoost's classes")
        callbacks = [*(given if team.rank == 0 else ()), work.callback]
        return replace(
            work, callback=lambda progress: sum(asks_to_stop(one, progress) for one in callbacks) > 0, steered=True
        )

    def _completed(self, part: Part) -> Part:
        return part

    def _find_classes(self, team: Team, work: Work) -> Labelling | None:
        return None

    def _coded(self, part: Part, labelling: Labelling | None) -> Part:
        """The part with its labels as the toolkit takes them."""
        return part

    def _weighted(self, team: Team, work: Work, labelling: Labelling | None) -> Work:
        return work

    def _task(self, objective: str | None, labelling: Labelling | None) -> dict[str, Any]:
        """The objective by name, which for a Python objective gives the link and the metric."""
        return {"objective": objective}


def cv(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    *,
    folds: int = 5,
    base_margin: Any = None,
    qid: Any = None,
    callback: Callback | None = None,
    verbose: bool = False,
) -> CrossValidation:
    """Scores each round of an estimator by cross-validation, and leaves the estimator as it was.

    The folds advance together, so its `early_stopping_rounds` watches their mean. They are dealt by `random_state`: as
    whole groups if there is a `qid`, else evenly by class for a classifier. The other arguments are those of `fit`.
    """
    if not isinstance(estimator, Estimator):
        raise InputError("cv takes an estimator first, as in cv(Regressor(max_depth=4), X, y)")
    if not isinstance(folds, int | np.integer) or estimator._rounds() < 1:
        raise InputError(f"cv needs a whole number of folds and at least one round, not folds={folds!r}")
    training = _training_part(X, y, sample_weight=sample_weight, base_margin=base_margin, qid=qid)
    candidate = copy(estimator)
    candidate.validation_fraction = None  # the folds take its place
    result = candidate._carry_out(Work([training], [], callback=callback, folds=int(folds)), verbose)
    assert isinstance(result, CrossValidation)
    return result
