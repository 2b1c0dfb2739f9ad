"""Categories are matched by value, whatever holds them."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import MEANS, SAMPLED, bytes_of, frame

from hedgerow import InputError, Regressor, UnseenCategoryWarning

pytestmark = pytest.mark.filterwarnings("error::hedgerow.UnseenCategoryWarning")


def declared(values, categories=None):
    return pd.DataFrame({"k": pd.Categorical(values, categories)})


def means(X, y, **arguments):
    return Regressor(**MEANS).fit(X, y, **arguments)


def dictionary(indices, names):
    return pa.table({"k": pa.DictionaryArray.from_arrays(pa.array(indices, pa.int8()), names)})


def test_the_order_of_a_list_does_not_matter():
    X, y = frame()
    model = Regressor(**SAMPLED).fit(X, y, eval_set=[(X, y)])
    assert model.feature_importances_[2] > 0.2
    other = X.assign(colour=X["colour"].cat.reorder_categories(X["colour"].cat.categories[::-1]))
    for given in (
        other,
        X.to_numpy(),
        X.astype({"colour": "str", "size": int}),
        pl.from_pandas(X.astype({"size": int})),
    ):
        assert_array_equal(model.predict(given), model.predict(X))
        assert Regressor(**SAMPLED).fit(X, y, eval_set=[(given, y)]).evals_result_ == model.evals_result_


NOON = pd.to_datetime(["2024-05-01 12:00", "2024-05-02 12:00"], utc=True)
EQUAL = {
    "integers and floats": ([7, 3], np.array([7, 3], np.float32)),
    "booleans and integers": ([True, False], [1, 0]),
    "zones": (NOON, NOON.tz_convert("Pacific/Auckland")),
    "no zone is UTC": (NOON, NOON.tz_localize(None).as_unit("s")),
    "days": ([datetime.date(2024, 5, 2), datetime.date(2024, 5, 1)], pd.to_datetime(["2024-05-02", "2024-05-01"])),
    "durations": (np.array([2, 1], "m8[s]"), np.array([2 * 10**9, 10**9], "m8[ns]")),
    "decimals": ([Decimal("0.10"), Decimal("2.00")], [0.1, 2]),
    "widened floats": (np.array([0.1, 0.7], np.float32), np.array([0.1, 0.7], np.float32).astype(float)),
    "bytes": (["é".encode(), b"a"], ["é", "a"]),
    "large integers": ([2**60 + 1, 2**60], np.array([2**60 + 1, 2**60], np.uint64)),
}
CONTAINERS = {
    "category": declared,
    "plain column": lambda values: pd.DataFrame({"k": values}),
    "array": lambda values: pd.DataFrame({"k": values}).to_numpy(),
    "objects": lambda values: np.array([[value] for value in values], object),
    "dictionary": lambda values: dictionary([0, 1], pa.array(values)),
    "arrow column": lambda values: pa.table({"k": pa.array(values)}),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("pair", EQUAL)
def test_equal_values_are_one_category(pair, container):
    for trained, given in (EQUAL[pair], EQUAL[pair][::-1]):
        assert_array_equal(means(declared(trained), [1, 2]).predict(CONTAINERS[container](given)), [1, 2])


@pytest.mark.parametrize("values", [pd.cut([1, 5], [0, 2, 6]), pd.period_range("2024-01", periods=2, freq="M")])
def test_intervals_and_periods_are_the_same_in_arrow(values):
    X = declared(values)
    assert_array_equal(means(X, [1, 2]).predict(pa.table(X)), [1, 2])


def test_numbers_are_values_if_the_categories_are_numbers():
    X = declared([3, 1, 2, None]).assign(x=0.5)
    model = means(X, [30, 10, 20, 40])
    numbers = X.to_numpy(float)
    before = numbers.copy()
    rows, columns = np.nonzero(numbers)
    stored = sparse.coo_array((numbers[rows, columns], (rows, columns)), numbers.shape)
    for given in (numbers, numbers.tolist(), X.to_numpy(), stored.tocsr(), stored.tocsc()):
        assert_array_equal(model.predict(given), [30, 10, 20, 40])
    assert_array_equal(numbers, before)
    with pytest.raises(InputError, match="'0', which could be codes"):
        model.predict(X.assign(k=X["k"].cat.codes)[:3].to_numpy())


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.int32])
@pytest.mark.parametrize("odd", [3, 50, 2**20, -1, 0.5])
def test_declared_numbers_are_the_same_categories_by_a_table_or_by_sorting(odd, dtype):
    values = np.array([7, 0, 2, 7, odd, 2], dtype)
    y = np.array([1.0, 2, 3, 1, 5, 3])
    text = pd.DataFrame({"k": [f"{value:.8g}" for value in values]})
    numbers = Regressor(feature_types=["c"], n_estimators=2).fit(pd.DataFrame({"k": values}), y)
    assert_array_equal(numbers.predict(text), numbers.predict(pd.DataFrame({"k": values})))
    assert_array_equal(numbers.predict(text), Regressor(feature_types=["c"], n_estimators=2).fit(text, y).predict(text))


def test_numbers_are_codes_only_in_an_array_for_categories_that_are_not_numbers():
    X = declared(["b", "a", "c"], ["c", "unused", "b", "a"])
    model, codes = means(X, [1, 2, 3]), X.assign(k=X["k"].cat.codes)
    for given in (codes.to_numpy(), codes.to_numpy(object), [["b"], ["a"], ["c"]]):
        assert_array_equal(model.predict(given), [1, 2, 3])
    with pytest.raises(InputError, match="'k' is a number, but had the categories"):
        model.predict(codes)
    with pytest.raises(InputError, match="'k' has categories, but had numbers"):
        means(codes, [1, 2, 3]).predict(X)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(("rare", "usual", "new"), [("a", "b", "c"), (10, 20, 30)])
def test_a_new_category_goes_with_most_rows_and_is_named_in_a_warning(container, rare, usual, new):
    X, y, given = declared([rare, usual, usual, None]), [9, 1, 1, 5], CONTAINERS[container]([new, rare])
    with pytest.warns(UnseenCategoryWarning, match=f"'k' .* never saw, '{new}'") as caught:
        assert_array_equal(means(X, y).predict(given), [1, 9])
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.warns(UnseenCategoryWarning):
        assert means(X, y, eval_set=[(given, [1, 9])]).evals_result_ == {"validation_0": {"rmse": [0]}}
    assert_array_equal(means(X, y).predict(declared([rare, rare], [new, rare])), [9, 9])


def test_a_column_with_no_category_in_training_may_have_some_later():
    empty = declared([None] * 2).assign(x=[0, 1])
    model, later = means(empty, [1, 2]), declared([5, 6]).assign(x=[0, 1])
    for given in (later, later.to_numpy()):
        with pytest.warns(UnseenCategoryWarning):
            assert_array_equal(model.predict(given), [1, 2])
    assert_array_equal(means(later.assign(x=0), [7, 8], init_model=model.model_).predict(later.assign(x=0)), [7, 8])


@pytest.mark.parametrize("nothing", [pd.Categorical([None]), [None], [np.nan], [pd.NaT], pd.array([None], "string")])
def test_a_column_without_values_may_have_any_type(nothing):
    for X in (declared(["a", None]), pd.DataFrame({"k": [1, np.nan]}), pd.DataFrame({"k": [NOON[0], None]})):
        assert_array_equal(means(X, [1, 2]).predict(pd.DataFrame({"k": nothing})), [2])


def test_of_a_long_list_a_model_keeps_the_names_in_use():
    pool = np.arange(80_000)[::-1].astype(str)
    X = declared(["79999", "5", "123"], pool)
    model = means(X, [1, 2, 3])
    assert bytes_of(model) == bytes_of(means(declared(["79999", "5", "123"]), [1, 2, 3]))
    assert_array_equal(model.predict(pa.table(X)), [1, 2, 3])
    with pytest.warns(UnseenCategoryWarning, match="79992 more"):
        assert_array_equal(model.predict(declared(pool))[[0, -6, -124]], [1, 2, 3])


@pytest.mark.parametrize("names", [["a", "b"], [b"a", b"b"], [2**60, 2**60 + 1]])
def test_a_dictionary_may_hold_nulls_and_repeats(names):
    (a, b), y = names, [1, 2, 1, 3, 3]
    expected = bytes_of(means(dictionary([0, 1, 0, None, None], [a, b]), y))
    whole = dictionary([1, 2, 3, 0, None], [None, a, b, a])
    chunks = pa.concat_tables([dictionary([1, 2], [None, a, b]), dictionary([1, 0, None], [None, a, a])])
    for X in (whole, chunks, *(table.to_pandas(types_mapper=pd.ArrowDtype) for table in (whole, chunks))):
        model = means(X, y)
        assert bytes_of(model) == expected
        assert_array_equal(model.predict(X), y)


def test_unequal_values_with_one_name_are_refused():
    with pytest.raises(InputError, match="categories 1 and '1'"):
        means(declared([1, "1"], [1, "1"]), [1, 2])


@pytest.mark.parametrize("values", [["m", "z", "a"], [5, 7, 1000]])
def test_continuing_takes_fewer_categories_and_new_ones(values):
    kept, dropped, new = values
    first = means(declared(pd.Series([kept, dropped], dtype=np.int8 if kept == 5 else None)), [1, 2]).model_
    model, every = means(declared([new, kept]), [30, 10], init_model=first), declared(values)
    assert_array_equal(model.predict(every)[[0, 2]], [10, 30])
    assert_array_equal(model.predict(every, rounds=1)[:2], [1, 2])
    assert bytes_of(means(np.array([[new], [kept]]), [30, 10], init_model=first)) == bytes_of(model)
    theirs = xgboost.Booster(model_file=bytearray(bytes_of(model)))
    assert_allclose(theirs.predict(xgboost.DMatrix(every, enable_categorical=True)), model.predict(every))
