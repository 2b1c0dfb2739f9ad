"""What a sparse matrix leaves out is zero, unless a parameter or an earlier model says that it is missing."""

import numpy as np
import pytest
import xgboost
from scipy import sparse

from hedgerow import Dataset, InputError, Model, Regressor

_random = np.random.default_rng(0)
X = (_random.normal(size=(1500, 40)) * (_random.random((1500, 40)) < np.geomspace(0.99, 0.01, 40))).astype("f4")
y = np.abs(X[:, :20]).sum(1) + 3 * (X[:, 5] == 0)
BLANKED = np.where(X == 0, np.nan, X)


def fit(features, **parameters):
    return Regressor(n_estimators=8, **parameters).fit(features, y)


@pytest.mark.parametrize("form", [sparse.csr_array, sparse.csc_matrix, sparse.coo_array])
@pytest.mark.parametrize("tree_method", ["hist", "approx"])
def test_both_forms_give_one_model_and_one_prediction(form, tree_method):
    model = fit(form(X), tree_method=tree_method)
    assert model.model_.to_bytes() == fit(X, tree_method=tree_method).model_.to_bytes()
    assert np.array_equal(model.predict(form(X)), model.predict(X))
    assert np.array_equal(model.shap_values(form(X[:9])), model.shap_values(X[:9]))


def test_a_stored_nan_is_still_missing():
    holed = np.where(X > 1.5, np.nan, X)
    model = fit(sparse.csr_array(holed))
    assert model.model_.to_bytes() == fit(holed).model_.to_bytes()
    assert np.array_equal(model.predict(sparse.csr_array(holed)), model.predict(holed))


def test_xgboost_agrees_on_both_forms():
    model = fit(X)
    for features in (X, sparse.csr_matrix(X)):
        assert np.allclose(model.to_xgboost().predict(features), model.predict(X), atol=1e-5)


def test_a_parameter_keeps_the_other_meaning_and_the_model_remembers_it():
    model = fit(sparse.csr_array(X), absent="missing").model_
    assert model.to_bytes() == fit(BLANKED, absent="missing").model_.to_bytes()
    loaded = Model.from_bytes(model.to_bytes())
    assert np.array_equal(loaded.predict(sparse.csr_array(X)), model.predict(BLANKED))
    assert np.array_equal(loaded.predict(sparse.csr_array(X), absent="zero"), model.predict(X))
    assert not np.array_equal(model.predict(X), model.predict(BLANKED))


@pytest.mark.parametrize("absent", [0, False, "", "Zero"])
def test_no_other_value_stands_for_zero(absent):
    with pytest.raises(InputError, match="not one of missing, zero"):
        fit(sparse.csr_array(X), absent=absent)


def test_zero_as_the_mark_of_a_missing_value_covers_absent_entries():
    assert fit(sparse.csr_array(X), missing=0).model_.to_bytes() == fit(X, missing=0).model_.to_bytes()


def test_a_model_of_xgboost_keeps_its_meaning_also_when_continued():
    rows = sparse.csr_matrix(X)
    theirs = xgboost.train({}, xgboost.DMatrix(rows, y), 5)
    model = Model.from_bytes(theirs.save_raw())
    assert np.allclose(model.predict(rows), theirs.predict(xgboost.DMatrix(rows)), atol=1e-5)
    longer = Regressor(n_estimators=2).fit(rows, y, init_model=model)
    assert np.array_equal(longer.predict(rows), longer.predict(BLANKED))
    with pytest.raises(InputError, match="trained with absent=missing"):
        Regressor(absent="zero").fit(rows, y, init_model=model)


def test_an_absent_category_is_the_category_zero():
    coded = np.column_stack([np.round(X[:, 5]).clip(-1, 1) * 7, X[:, 1]])
    model = fit(sparse.csr_array(coded), feature_types=["c", "q"])
    assert model.model_.to_bytes() == fit(coded, feature_types=["c", "q"]).model_.to_bytes()
    assert np.array_equal(model.predict(sparse.csr_array(coded)), model.predict(coded))


def test_a_dataset_is_binned_again_for_the_other_meaning():
    rows = Dataset(sparse.csr_array(X), y)
    for absent, dense in (("zero", X), ("missing", BLANKED)):
        model = Regressor(n_estimators=8, absent=absent).fit(rows)
        assert model.model_.to_bytes() == fit(dense, absent=absent).model_.to_bytes()


def test_an_unknown_meaning_is_refused():
    with pytest.raises(InputError, match="absent='nan' is not one of"):
        fit(X, absent="nan")
