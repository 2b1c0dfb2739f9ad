"""Every form of a table gives one model, and is read in place."""

import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from support import SAMPLED, bytes_of, frame, table

from hedgerow import InputError, Regressor


def fit(X, y, **arguments):
    return Regressor(**SAMPLED).fit(X, y, **arguments)


def stored(X, form):
    rows, columns = np.nonzero(X)
    return form((X[rows, columns], (rows, columns)), X.shape)


def read_only(X):
    X = X.copy()
    X.flags.writeable = False
    return X


def unaligned(X):
    records = np.zeros(len(X), [("flag", "i1"), ("values", "f4", X.shape[1])])
    records["values"] = X
    return records["values"]


FORMS = {
    "doubles": lambda X: X.astype(np.float64),
    "columns": np.asfortranarray,
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "big-endian": lambda X: X.astype(">f4"),
    "read-only": read_only,
    "unaligned": unaligned,
    "lists": lambda X: X.tolist(),
    "csr": lambda X: stored(X, sparse.csr_array),
    "csc": lambda X: stored(X, sparse.csc_matrix),
    "coo": lambda X: stored(X, sparse.coo_array),
    "frame of a matrix": lambda X: pd.DataFrame(X, copy=False),
    "nullable": lambda X: pd.DataFrame(X).astype("Float32"),
    "arrow-backed": lambda X: pd.DataFrame(X).astype("float32[pyarrow]"),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_agree(form):
    X, y = table()
    expected, found = fit(X, y), fit(FORMS[form](X), y)
    assert bytes_of(found) == bytes_of(expected)
    np.testing.assert_array_equal(expected.predict(FORMS[form](X)), expected.predict(X))


@pytest.mark.parametrize("kind", ["bool", "int8", "uint8", "int16", "uint32", "int64", "float16"])
def test_other_types_are_read_as_floats(kind):
    X, y = table()
    X = np.nan_to_num(abs(X) * 2).astype("int8").astype(kind)
    assert bytes_of(fit(X, y)) == bytes_of(fit(X.astype(np.float32), y))
    assert bytes_of(fit(X[::2, ::-2], y[::2])) == bytes_of(fit(X[::2, ::-2].astype(np.float32), y[::2]))


def in_chunks(X):
    """Slices at offsets that are not whole bytes, one of which is empty."""
    whole = pa.table(X)
    return pa.concat_tables([whole.slice(0, 13), whole.slice(13, 0), whole.slice(13, 250), whole.slice(263)])


@pytest.mark.parametrize("form", [pa.table, in_chunks, lambda X: pa.table(X).to_pandas(types_mapper=pd.ArrowDtype)])
def test_arrow_agrees_with_pandas(form):
    X, y = frame()
    X["count"] = X["count"].astype("Int16").mask(X["a"] > 1)
    X["flag"] = X["flag"].astype("boolean").mask(X["b"] > 1)
    weights = np.arange(len(y)) % 3
    expected = fit(X, y, sample_weight=weights)
    assert bytes_of(fit(form(X), y, sample_weight=weights)) == bytes_of(expected)
    np.testing.assert_array_equal(expected.predict(form(X), base_margin=y), expected.predict(X, base_margin=y))


def test_polars_is_read_through_arrow():
    X, y = frame()
    X = X.drop(columns="size")
    model = fit(X, y)
    np.testing.assert_array_equal(model.predict(pl.from_pandas(X)), model.predict(X))
    assert list(fit(pl.from_pandas(X), pl.Series(y)).feature_names_in_) == list(X.columns)


def test_what_a_mask_hides_is_missing():
    X, y = table()
    assert bytes_of(fit(np.ma.masked_array(np.nan_to_num(X, nan=999), np.isnan(X)), y)) == bytes_of(fit(X, y))
    with pytest.raises(InputError, match="label"):
        fit(X, np.ma.masked_greater(y, 1))


@pytest.mark.parametrize(
    "form",
    [
        *(
            FORMS[name]
            for name in ("doubles", "columns", "csr", "csc", "frame of a matrix", "nullable", "arrow-backed")
        ),
        lambda X: X,
        lambda X: (X > 0).astype(np.int32),
        lambda X: pd.DataFrame(X > 0).astype("category"),
        lambda X: in_chunks(pd.DataFrame(X).rename(columns=str)),
    ],
)
def test_features_are_not_copied(form):
    X, y = table(20_000, 50)
    given, model = form(X), Regressor(n_estimators=1, max_depth=2)
    before, pool = pa.default_memory_pool(), pa.proxy_memory_pool(pa.default_memory_pool())
    pa.set_memory_pool(pool)
    tracemalloc.start()
    try:
        model.fit(given, y).predict(given)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(before)
    assert peak + pool.max_memory() < X.size * 0.6, "a copy would take at least a byte a cell"


def test_bad_input_is_named_and_the_model_is_kept():
    X, y = frame()
    model = fit(X, y)
    before = bytes_of(model)
    infinite = X.assign(b=np.where(np.arange(len(X)) == 7, np.inf, 0))
    for cause, call in {
        "'note' has the type": lambda: model.fit(X.assign(note=1j), y),
        "'pair' has the type list": lambda: model.fit(pa.table({"pair": [[1, 2]]}), [0]),
        "'note' holds objects": lambda: model.fit(X.assign(note=[{}] * len(X)), y),
        "'b'.* row 7": lambda: model.fit(infinite, y),
        "600 rows, but y has the shape .601": lambda: model.fit(X, [*y, 0]),
        "sample_weight must hold numbers": lambda: model.fit(X, y, ["a"] * len(y)),
        "qid must be one column": lambda: model.fit(X, y, qid=np.c_[y, y]),
        "no rows": lambda: model.fit(X[:0], y[:0]),
        "each item of which is a pair": lambda: model.fit(X, y, eval_set=(X, y)),
        "lacks 'a' and also has 'A'": lambda: model.predict(X.rename(columns={"a": "A"})),
        "'colour'.* is a number": lambda: model.predict(X.assign(colour=1.0)),
        "not datetime64": lambda: model.fit(X, np.zeros(len(y), "M8[s]")),
        "Reshape your data": lambda: model.fit(pl.Series(y), y),
        "rounds=2.0": lambda: model.predict(X, rounds=2.0),
        "up to 7": lambda: model.predict(X, rounds=7),
    }.items():
        with pytest.raises(InputError, match=cause):
            call()
    assert bytes_of(model) == before
    assert model.predict(X[:0]).shape == model.predict(pa.table(X[:0])).shape == (0,)
