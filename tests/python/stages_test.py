"""The stages that parameters choose."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from support import bytes_of, table

from hedgerow import Classifier, InputError, Regressor

X, y = table()
CHOICES = [
    {"grow_policy": "symmetric"},
    {"extra_trees": True},
    {"min_child_samples": 20},
    {"booster": "dart", "rate_drop": 0.1, "skip_drop": 0.5},
    {"objective": "reg:absoluteerror", "leaf_estimation_method": "exact"},
]


def assert_xgboost_agrees(model):
    theirs, rows = xgboost.Booster(model_file=bytearray(bytes_of(model))), xgboost.DMatrix(X)
    assert_allclose(theirs.predict(rows), model.predict(X), atol=1e-5)
    assert_allclose(theirs.predict(rows, pred_contribs=True), model.shap_values(X), atol=1e-4)


@pytest.mark.parametrize("choice", CHOICES, ids=str)
def test_each_learns_another_model_that_xgboost_reads(choice):
    model = Regressor(n_estimators=30, **choice).fit(X, y)
    assert model.score(*table(seed=1)) > 0.5
    assert bytes_of(model) != bytes_of(Regressor(n_estimators=30, objective=model.objective).fit(X, y))
    order = np.random.default_rng(0).permutation(len(y))
    assert bytes_of(clone(model).fit(X[order], y[order])) == bytes_of(model)
    assert_xgboost_agrees(model)


@pytest.mark.parametrize("normalize_type", ["tree", "forest"])
def test_dropping_every_round_gives_xgboosts_model(normalize_type):
    few_values = np.round(X * 4)
    given = {"n_estimators": 5, "max_depth": 3, "rate_drop": 1.0, "normalize_type": normalize_type}
    ours, theirs = (kind(**given).fit(few_values, y) for kind in (Regressor, xgboost.XGBRegressor))
    assert_allclose(ours.predict(few_values), theirs.predict(few_values), atol=1e-4)


VECTORS = {"multi_strategy": "multi_output_tree"}
VECTOR_TASKS = {
    "classes": (Classifier, np.digitize(y, np.quantile(y, [0.2, 0.5, 0.7])), {}),
    "labels": (Classifier, np.column_stack([y > 0, X[:, 0] > 0, X[:, 2] > y]).astype(int), {}),
    "targets": (Regressor, np.column_stack([y, y * y, -y]), {}),
    "quantiles": (Regressor, y, {"objective": "reg:quantileerror", "quantile_alpha": [0.1, 0.5, 0.9]}),
}


@pytest.mark.parametrize(
    "more", [{}, {"multi_projection_ratio": 0.5, "rate_drop": 0.2, "tree_method": "approx"}], ids=str
)
@pytest.mark.parametrize("task", VECTOR_TASKS)
def test_xgboost_reads_vector_leaves(task, more):
    kind, labels, given = VECTOR_TASKS[task]
    model = kind(n_estimators=8, **VECTORS, **given, **more).fit(X, labels)
    theirs, rows = xgboost.Booster(model_file=bytearray(bytes_of(model))), xgboost.DMatrix(X)
    assert len(theirs.get_dump()) == 8
    assert_allclose(theirs.predict(rows, output_margin=True), model.model_.predict(X, output="margin"), atol=1e-5)
    assert bytes_of(pickle.loads(pickle.dumps(model))) == bytes_of(model)


@pytest.mark.parametrize("task", ["classes", "labels", "targets"])
def test_vector_leaves_are_xgboosts(task):
    (kind, labels, _), few_values = VECTOR_TASKS[task], np.round(X * 4)
    given = {"n_estimators": 3, "max_depth": 3, "min_child_weight": 3, "gamma": 0.5, **VECTORS}
    ours, theirs = (each(**given).fit(few_values, labels) for each in (kind, getattr(xgboost, f"XGB{kind.__name__}")))
    assert_allclose(
        ours.model_.predict(few_values, output="margin"), theirs.predict(few_values, output_margin=True), atol=1e-4
    )


def test_a_refit_to_few_rows_keeps_the_splits():
    first = Regressor(n_estimators=8).fit(X, y)
    refitted = Regressor(process_type="update").fit(X[:50], y[:50] + 100, init_model=first.model_)
    assert_array_equal(refitted.apply(X), first.apply(X))
    assert abs(refitted.predict(X[:50]).mean() - y[:50].mean() - 100) < 0.1
    assert_xgboost_agrees(refitted)
    with pytest.raises(InputError, match="process_type"):
        Regressor(process_type="update").fit(X, y)


def test_a_pickle_from_before_these_parameters_has_their_defaults():
    model, _ = pickle.loads((Path(__file__).parents[1] / "compatibility/models/classifier.pickle").read_bytes())
    assert clone(model).get_params()["extra_trees"] is None
