"""Columns are matched by label, and dates, decimals and objects are read as the numbers that they stand for."""

import datetime
import pickle
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from support import MEANS, SAMPLED, bytes_of, table

from hedgerow import InputError, Model, Regressor

X, y = table(200, 3)
LABELS = {
    "text": ["a", "b", "c"],
    "years": [2021, 2022, 2023],
    "places": [0, 1, 2],
    "places out of order": [2, 0, 1],
    "mixed": [0.5, "b", ("c", 1)],
    "levels": pd.MultiIndex.from_tuples([("a", "low"), ("a", "high"), ("b", "low")]),
    "booleans": [False, True, 2],
    "dates": pd.date_range("2024-01-01", periods=3),
}


def fit(X, y=y, **arguments):
    return Regressor(n_jobs=1, **SAMPLED).fit(X, y, **arguments)


@pytest.mark.parametrize("labels", LABELS)
def test_columns_are_matched_by_label(labels):
    data = pd.DataFrame(X, columns=LABELS[labels])
    moved, model = data.iloc[:, [1, 2, 0]], fit(data, eval_set=[(data, y)])
    assert_array_equal(model.predict(moved), model.predict(X))
    assert_array_equal(pickle.loads(pickle.dumps(model)).shap_values(moved), model.shap_values(X))
    assert fit(data, eval_set=[(moved, y)]).evals_result_ == model.evals_result_
    assert bytes_of(fit(moved, init_model=model.model_)) == bytes_of(fit(data, init_model=model.model_))
    for wrong in (data.iloc[:, :2], data.iloc[:, [0, 1, 1]], data.set_axis([*data.columns[:2], "other"], axis=1)):
        with pytest.raises(InputError, match="must have the model's columns"):
            model.predict(wrong)


@pytest.mark.parametrize("form", [pa.table, pl.from_pandas])
def test_labels_are_matched_across_containers(form):
    data = pd.DataFrame(X, columns=[7, 8, 9])
    model = Model.from_bytes(bytes_of(fit(data)))
    assert_array_equal(model.predict(form(data.rename(columns=str).iloc[:, ::-1])), model.predict(X))


def test_columns_are_taken_as_they_come_where_one_side_has_no_labels():
    named, bare = fit(pd.DataFrame(X, columns=["a", "b", "c"])), fit(X)
    assert_array_equal(named.predict(pd.DataFrame(X)), bare.predict(X))
    assert_array_equal(bare.predict(pd.DataFrame(X, columns=["c", "b", "a"])), bare.predict(X))
    assert bytes_of(fit(pd.DataFrame(X, columns=[0, 1, 0]))) == bytes_of(bare)
    with pytest.raises(InputError, match="numbered out of order"):
        bare.predict(pd.DataFrame(X).iloc[:, ::-1])


def test_a_narrow_sparse_matrix_is_validated():
    wide = sparse.csr_array(np.nan_to_num(X) * [1, 1, 0])
    assert fit(wide, eval_set=[(wide[:, :2], y)]).evals_result_ == fit(wide, eval_set=[(wide, y)]).evals_result_


def test_constraints_take_labels_of_any_type():
    def constrained(labels, constraints):
        data = pd.DataFrame(X, columns=labels)
        return Regressor(monotone_constraints=constraints, **SAMPLED).fit(data, y).predict(X)

    expected = constrained([0, 1, 2], (-1, 0, 0))
    assert_array_equal(constrained([2021, 2022, 2023], {2021: -1}), expected)
    assert_array_equal(constrained(LABELS["levels"], {("a", "low"): -1}), expected)
    assert_array_equal(constrained([1, 2, 3], {"1": -1}), expected)
    with pytest.raises(InputError, match="both a column's label and another's place"):
        constrained([1, 2, 3], {1: -1})


def test_an_empty_list_of_sets_lets_no_features_interact():
    pairs = Regressor(interaction_constraints=[], **SAMPLED).fit(X, y).shap_values(X, interactions=True)
    assert abs(pairs[:, 1, 2]).max() < 1e-6 < abs(fit(X).shap_values(X, interactions=True)[:, 1, 2]).max()


MOMENTS = pd.Series(pd.to_datetime(["1969-12-31 18:00", "2024-03-01 00:00", "2024-09-01 12:00", None]))
DAYS = np.array([[-0.25], [19783], [19967.5], [np.nan]])
DATES = {
    "pandas": lambda: pd.DataFrame({"t": MOMENTS.astype("M8[ns]")}),
    "another zone": lambda: pd.DataFrame({"t": MOMENTS.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")}),
    "objects": lambda: pd.DataFrame({"t": MOMENTS.astype(object)}),
    "arrow-backed": lambda: pd.DataFrame({"t": MOMENTS.astype("timestamp[ms][pyarrow]")}),
    "arrow": lambda: pa.table({"t": pa.array(MOMENTS).cast(pa.timestamp("s", "America/Lima"))}),
    "polars": lambda: pl.DataFrame({"t": MOMENTS}),
    "numpy": lambda: MOMENTS.to_numpy("M8[h]")[:, None],
    "array of objects": lambda: MOMENTS.to_numpy(object)[:, None],
}


@pytest.mark.parametrize("form", DATES)
def test_dates_are_days_since_1970_and_are_remembered(form):
    labels, dates = [1, 2, 3, 4], DATES[form]()
    model, of_days = Regressor(**MEANS).fit(dates, labels), Regressor(**MEANS).fit(DAYS, labels)
    assert model.model_.attributes == {"absent_is_zero": "1", "date_features": "[0]"}
    assert model.model_.to_bytes("json").count(b"19967.5") == of_days.model_.to_bytes("json").count(b"19967.5") > 0
    for other in DATES.values():
        assert_array_equal(model.predict(other()), labels)
    assert_array_equal(model.predict(pd.DataFrame({"t": [np.nan]})), [4])
    for call in (
        lambda: Model.from_bytes(bytes_of(model)).predict(DAYS),
        lambda: model.predict(pd.DataFrame({"t": DAYS[:, 0]})),
        lambda: fit(dates, labels, eval_set=[(DAYS, labels)]),
        lambda: Regressor().fit(DAYS, labels, init_model=model.model_),
    ):
        with pytest.raises(InputError, match="has numbers, but had dates"):
            call()
    with pytest.raises(InputError, match="has dates, but had numbers"):
        of_days.predict(dates)


def test_days_without_times_and_durations_have_the_same_unit():
    days = [datetime.date(2024, 3, 1), datetime.date(2024, 3, 2)]
    model = Regressor(**MEANS).fit(pl.DataFrame({"t": days}), [1, 2])
    assert_array_equal(model.predict(pd.DataFrame({"t": days})), [1, 2])
    assert_array_equal(model.predict(np.array([["2024-03-01T23:00"], ["2024-03-02T00:00"]], "M8[m]")), [1, 2])
    spans = [datetime.timedelta(hours=6), datetime.timedelta(hours=18)]
    expected = bytes_of(Regressor(**MEANS).fit(pd.DataFrame({"t": [0.25, 0.75]}), [1, 2]))
    for values in (spans, [datetime.time(6), datetime.time(18)]):
        for form in (pd.DataFrame, pa.table, pl.DataFrame):
            model = Regressor(**MEANS).fit(form({"t": values}), [1, 2])
            assert model.model_.attributes == {"absent_is_zero": "1", "duration_features": "[0]"}
            model.model_._forest.attributes = {"absent_is_zero": "1"}
            assert bytes_of(model) == expected


def test_decimals_are_the_nearest_doubles():
    cents, labels = np.arange(1, 201), np.arange(200) % 7
    exact = [Decimal(cent).scaleb(-2) for cent in cents.tolist()]
    expected = bytes_of(fit(pd.DataFrame({"p": cents / 100}), labels))
    by_value = Regressor(**MEANS | {"max_cat_threshold": 200}).fit(
        pd.DataFrame({"p": pd.Categorical(cents.repeat(50) / 100)}), labels.repeat(50)
    )
    for form in (pa.table, pl.DataFrame, pd.DataFrame):
        assert bytes_of(fit(form({"p": exact}), labels)) == expected
        assert_array_equal(by_value.predict(form({"p": exact})), labels)


def test_objects_may_be_missing_in_any_way():
    objects = X.astype(object)
    objects[np.isnan(X)] = np.resize(np.array([None, pd.NA, np.nan, pd.NaT], object), np.isnan(X).sum())
    assert bytes_of(fit(objects)) == bytes_of(fit(pd.DataFrame(objects))) == bytes_of(fit(X))
    assert bytes_of(fit(X.astype(float).astype(str))) == bytes_of(fit(X))


IDS = 10**17 + np.arange(200)


@pytest.mark.parametrize(
    "data",
    [
        IDS[:, None],
        IDS[:, None].astype(object),
        (IDS[:, None] % 10**9 + 10**12).astype(">i8"),
        (IDS[:, None] % 10**9 + 10**12).astype(np.longdouble),
        sparse.csr_array(IDS[:, None] % 10**9 + 10**12),
        pd.DataFrame({"id": pd.array(IDS, "Int64")}),
        pa.table({"id": [Decimal(10**12 + row) for row in range(200)]}),
        pd.DataFrame({"t": pd.date_range("2024-01-01", periods=200, freq="s")}),
    ],
)
def test_values_reach_the_toolkit_before_they_are_narrowed(data):
    with pytest.raises(InputError, match="32-bit float"):
        fit(data)
