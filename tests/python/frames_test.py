"""A frame as it comes: text, sparse columns, markers for missing values, and JSON records."""

import io
import json
import os
import subprocess

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from support import bytes_of, table

from hedgerow import Classifier, InputError, Model, Regressor, UnseenCategoryWarning

X, y = table()
FEW = {"n_estimators": 5}


def orders(rows=600):
    draw = np.random.default_rng(0)
    data = pd.DataFrame(
        {
            "city": draw.choice(["Oslo", "Lima", "Århus", "Bonn", "Kyiv", None], rows),
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(draw.integers(0, 700, rows), "D"),
            "wait": pd.to_timedelta(draw.integers(0, 99, rows), "h"),
            "price": draw.integers(0, 9999, rows) / 100,
            "paid": draw.random(rows) < 0.5,
        }
    )
    return data, (data.city == "Lima") * 3.0 + data.day.dt.month / 4 + data.wait.dt.days + data.price / 30 + data.paid


def test_text_is_categories_in_every_container():
    data, score = orders()
    expected = bytes_of(Regressor(**FEW).fit(data.astype({"city": "category"}), score))
    in_batches = pa.Table.from_batches(pa.table(data).to_batches(50))
    for given in (data, data.astype({"city": object}), pl.from_pandas(data), in_batches):
        assert bytes_of(Regressor(**FEW).fit(given, score)) == expected
    with pytest.warns(UnseenCategoryWarning, match="Rome"):
        Regressor(**FEW).fit(data, score).predict(data.assign(city="Rome"))


def test_json_records_predict_as_the_frame_does():
    data, score = orders()
    model = Regressor().fit(data, score)
    records = json.loads(data.head(40).to_json(orient="records", date_format="iso"))
    np.testing.assert_array_equal(model.predict(pd.DataFrame(records).iloc[:, ::-1]), model.predict(data.head(40)))
    spelt = pd.DataFrame([record | {name: str(record[name]) for name in ("price", "paid")} for record in records])
    np.testing.assert_array_equal(model.predict(spelt), model.predict(data.head(40)))
    nothing = pd.DataFrame([dict.fromkeys(data.columns)])
    assert model.predict(nothing) == model.predict(data.head(1).astype({"paid": float}).mask([[True] * 5]))


@pytest.mark.skipif("HEDGEROW" not in os.environ, reason="it needs the command")
@pytest.mark.parametrize("classes", [None, ["b", "a", "c"], [10, 2, 1]])
def test_the_command_trains_the_same_model(tmp_path, classes):
    data, score = orders()
    data["y"] = score if classes is None else np.array(classes)[np.digitize(score, [4, 7])]
    data.to_parquet(tmp_path / "a.parquet")
    data.drop(columns="wait").to_csv(tmp_path / "a.csv", index=False)
    for name, read in (("a.parquet", pd.read_parquet), ("a.csv", pd.read_csv)):
        words = f"train --data {name} --label y --model a.ubj n_estimators=5 validation_fraction=0.2".split()
        objective = ["objective=multi:softprob"] if classes else []
        subprocess.run([os.environ["HEDGEROW"], *words, *objective], cwd=tmp_path, check=True)
        rows = read(tmp_path / name)
        model = (Classifier if classes else Regressor)(validation_fraction=0.2, **FEW).fit(
            rows.drop(columns="y"), rows.y
        )
        assert bytes_of(model) == (tmp_path / "a.ubj").read_bytes()


def test_sparse_columns_hold_their_fill_value():
    dense = pd.DataFrame(np.where(X > 0.5, X, [np.nan, np.nan, 0, 0, 0]), columns=list("abcde"))
    packed = dense.astype({"a": "Sparse[float]", "c": pd.SparseDtype(float, 0)})
    assert bytes_of(Regressor(**FEW).fit(packed, y)) == bytes_of(Regressor(**FEW).fit(dense, y))


@pytest.mark.parametrize(
    "form", [np.asarray, pd.DataFrame, pl.DataFrame, sparse.csr_array, lambda of: of.astype(object)]
)
def test_a_number_may_stand_for_missing_and_the_model_remembers_it(form):
    marked = form(np.nan_to_num(X, nan=-999))
    expected = Regressor(**FEW).fit(X, y).predict(X)
    model = Regressor(missing=-999, **FEW).fit(marked, y)
    np.testing.assert_array_equal(model.predict(marked), expected)
    np.testing.assert_array_equal(Model.from_bytes(bytes_of(model)).predict(marked), expected)
    np.testing.assert_array_equal(Regressor(**FEW).fit(X, y).set_params(missing=-999).predict(marked), expected)


@pytest.mark.skipif("HEDGEROW" not in os.environ, reason="it needs the command")
def test_the_command_obeys_a_models_missing(tmp_path):
    marked = np.nan_to_num(X, nan=-999)
    model = Regressor(missing=-999, **FEW).fit(marked, y)
    model.save_model(tmp_path / "a.json")
    np.save(tmp_path / "x.npy", marked)
    words = [os.environ["HEDGEROW"], "predict", "--model=a.json", "--data=x.npy"]
    printed = subprocess.check_output(words, cwd=tmp_path)
    np.testing.assert_array_equal(np.loadtxt(io.BytesIO(printed), np.float32), model.predict(X))


def test_feature_types_make_numbers_categories():
    shop = np.random.default_rng(0).choice([0, 1, 3, 4, 5, 6], len(y))
    data, score = pd.DataFrame({"x": X[:, 0], "shop": shop}), y + 3 * (shop % 3)
    expected = Regressor(**FEW).fit(data.astype({"shop": "category"}), score).predict(data.astype({"shop": "category"}))
    for given, types in ((data, {"shop": "c"}), (data, ["q", "c"]), (data.to_numpy(), ["float", "c"])):
        model = Regressor(feature_types=types, **FEW).fit(given, score)
        np.testing.assert_array_equal(model.predict(given), expected)
    with pytest.warns(UnseenCategoryWarning, match="'2'"):
        Model.from_bytes(bytes_of(model)).predict(np.array([[0.0, 2]]))
    spelt = data.assign(x=data.x.map(str))
    assert Regressor(feature_types=["q", "c"], **FEW).fit(spelt, score).model_.encode(spelt)[0, 0] == X[0, 0]
    for types, cause in ((["q"], "1 entries"), ({"shed": "c"}, "'shed'"), (["q", "cat"], "for 'shop'")):
        with pytest.raises(InputError, match=cause):
            Regressor(feature_types=types).fit(data, score)


def test_one_error_names_every_column_at_fault():
    good = pd.DataFrame(X, columns=list("abcde"))
    odd = good.assign(a=good.a.map(str), c=[[1]] * len(y), e=good.e.astype(complex))
    for data in (
        odd,
        good.assign(a=np.inf, c=-np.inf, e=1e300),
        good.assign(**dict.fromkeys("ace", 1e12 + good.index)),
    ):
        with pytest.raises(InputError, match=r"(?s)'a'.*'c'.*'e'"):
            Regressor().fit(data, y)
    model = Regressor(**FEW).fit(good, y)
    with pytest.raises(InputError, match=r"(?s)'b' has text.*'d' has dates"):
        model.predict(good.assign(b="high", d=pd.Timestamp(0)))
    wide = pd.DataFrame(np.zeros((4, 9)), columns=list("abcdefghi"))
    with pytest.raises(InputError, match=r"lacks 'b'.*'i'$"):
        Regressor(**FEW).fit(wide, y[:4]).predict(wide[["a"]])


def test_repeated_and_unknown_labels_are_all_named():
    with pytest.raises(InputError, match=r"'a'.*'b'"):
        Regressor().fit(pd.DataFrame(X, columns=list("ababa")), y)
    with pytest.raises(InputError, match=r"(?s)'p'.*'q'"):
        Regressor(monotone_constraints={"p": 1, "q": 1}).fit(pd.DataFrame(X, columns=list("abcde")), y)


@pytest.mark.parametrize("cell", ["1.5", "$1,234.50", "12,5 €", "2.5%", "31/01/2024"])
def test_measurements_as_text_are_not_taken_for_names(cell):
    with pytest.raises(InputError, match="most of its values are numbers or dates"):
        Regressor().fit(pd.DataFrame({"x": [cell, cell]}), [0, 1])


@pytest.mark.parametrize("cell", ["02134", "1.2.3", "10.0.0.1", "18-25", "12 Main St."])
def test_names_with_digits_are_names(cell):
    assert Regressor().fit(pd.DataFrame({"x": [cell, cell]}), [0, 1]).model_.encode(pd.DataFrame({"x": [cell]})) == 0


@pytest.mark.parametrize("name", ["learning_rate", "reg_lambda", "reg_alpha", "n_estimators", "n_jobs"])
def test_errors_use_pythons_names(name):
    with pytest.raises(InputError, match=f"^{name}=-2"):
        Regressor(**{name: -2}).fit(X, y)


def test_a_cudf_frame_is_told_the_way_round():
    frame = type("DataFrame", (), {"__module__": "cudf.core.dataframe", "ndim": 2})()
    with pytest.raises(InputError, match="to_arrow"):
        Regressor().fit(frame, y)
