"""A whole fit by each library: from rows in host memory to a model."""

from __future__ import annotations

import json
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np

from adapters.lightgbm import translated
from sweeping.cases import Case
from sweeping.inputs import Input, Rows
from tables.synthetic import Sparse

Fit = Callable[[Case, Input], int]  # on the device that the case's parameters name; it returns the model's rounds


def fit_hedgerow(case: Case, data: Input) -> int:
    library: Any = import_module("hedgerow")
    kinds = {"reg": library.Regressor, "rank": library.Ranker}
    kind = kinds.get(case.params["objective"].partition(":")[0], library.Classifier)
    params = {name: value for name, value in case.params.items() if name != "num_class"}  # it counts them
    if isinstance(case.table, Sparse):
        params["absent"] = "missing"  # as XGBoost has it
    rows, held = data.training, data.validation
    fitted = kind(n_estimators=case.rounds, feature_types=data.feature_types, **params).fit(
        rows.x,
        rows.y,
        sample_weight=rows.weights,
        qid=rows.queries,
        eval_set=held and [library.Rows(held.x, held.y, qid=held.queries)],
    )
    return int(fitted.model_.n_rounds)


def fit_xgboost(case: Case, data: Input) -> int:
    """Through its own interface, which is quicker than its estimators."""
    library: Any = import_module("xgboost")
    approx = case.params["tree_method"] == "approx"
    make = library.DMatrix if approx else partial(library.QuantileDMatrix, max_bin=case.params["max_bin"])
    options = {"feature_types": data.feature_types, "enable_categorical": True, "nthread": case.params["nthread"]}

    def matrix_of(rows: Rows, **cuts: Any) -> Any:
        return make(rows.x, rows.y, weight=rows.weights, qid=rows.queries, **options, **cuts)

    matrix = matrix_of(data.training)
    evals = [(matrix_of(data.validation, **({} if approx else {"ref": matrix})), "valid")] if data.validation else []
    model = library.train(case.params, matrix, case.rounds, evals=evals, verbose_eval=False)
    used = json.loads(model.save_config())["learner"]["generic_param"]["device"]
    if used == "cpu" and case.params["device"] != "cpu":
        raise RuntimeError("XGBoost fell back to the CPU")
    return int(model.num_boosted_rounds())


def fit_lightgbm(case: Case, data: Input) -> int:
    """On the CPU. It ends early once no leaf can split, which is not counted against it."""
    library: Any = import_module("lightgbm")
    rows, params = data.training, translated(case.params, case.params["nthread"])
    groups = None if rows.queries is None else np.bincount(rows.queries)
    categorical = [feature for feature, kind in enumerate(data.feature_types or ()) if kind == "c"]
    matrix = library.Dataset(rows.x, rows.y, weight=rows.weights, group=groups, categorical_feature=categorical)
    library.train(params, matrix, case.rounds, keep_training_booster=True)
    return case.rounds
