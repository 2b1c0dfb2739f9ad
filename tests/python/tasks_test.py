"""Multilabel classes, class weights, queries, and XGBoost's parameters."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xgboost
from scipy import sparse
from sklearn.metrics import ndcg_score
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.utils.class_weight import compute_sample_weight
from support import SAMPLED, bytes_of, frame, grades, table

from hedgerow import Classifier, InputError, Ranker, Regressor

X, y = table()
QUERIES = np.arange(len(y)) // 20


@pytest.mark.parametrize("count", [2, 3])
def test_each_of_several_labels_is_learnt_as_it_would_be_alone(count, tmp_path):
    flags = np.stack([y > 0, y > 1, X[:, 3] > 0][:count], 1)
    model = Classifier(n_estimators=5).fit(X, flags)
    alone = np.stack([Classifier(n_estimators=5).fit(X, column).predict_proba(X)[:, 1] for column in flags.T], 1)
    np.testing.assert_array_equal(model.predict_proba(X), alone)
    model.save_model(tmp_path / "a.json")
    np.testing.assert_array_equal(Classifier().load_model(tmp_path / "a.json").predict(X), alone > 0.5)
    assert bytes_of(Classifier(n_estimators=5).fit(X, sparse.csr_array(flags))) == bytes_of(model)
    assert model.score(X, flags) == ((alone > 0.5) == flags).all(1).mean()
    with pytest.raises(InputError, match="only 0 and 1"):
        Classifier().fit(X, flags * 2)
    with pytest.raises(InputError, match=f"{count} columns"):
        Classifier().fit(X, flags, eval_set=[(X, y > 0)])


@pytest.mark.parametrize("class_weight", ["balanced", {"a": 4, "c": 0.5}])
def test_class_weights_multiply_those_of_the_rows(class_weight):
    names = np.array(["a", "b", "c"])[grades(y)]
    weights = compute_sample_weight(class_weight, names)
    model = Classifier(class_weight=class_weight, **SAMPLED).fit(X, names, np.full(len(y), 2))
    assert bytes_of(model) == bytes_of(Classifier(**SAMPLED).fit(X, names, 2 * weights.astype(np.float32)))
    with pytest.raises(InputError, match=r"class_weight names \['d'\]"):
        Classifier(class_weight={"d": 1}).fit(X, names)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, pl.DataFrame, sparse.coo_array])
@pytest.mark.parametrize("spell", [int, float, "q{}".format, lambda number: np.datetime64(int(number), "D")])
def test_queries_are_of_any_type_and_in_any_order(form, spell):
    dealt = np.arange(len(y)).reshape(-1, 20).T.ravel()
    expected = Ranker(n_estimators=3).fit(form(X), grades(y), qid=QUERIES)
    qid = [spell(query) for query in QUERIES[dealt]]
    model = Ranker(n_estimators=3).fit(form(X[dealt]), pd.Series(grades(y)[dealt], dealt), qid=qid)
    assert bytes_of(model) == bytes_of(expected)


def test_a_rankers_score_is_its_mean_ndcg_and_a_column_may_give_the_queries():
    data = pd.DataFrame(X, columns=list("abcde")).assign(qid=[f"q{query}" for query in QUERIES])
    model = Ranker(n_estimators=30).fit(data, grades(y))
    assert model.feature_names_in_.tolist() == list("abcde")
    expected = ndcg_score((2 ** grades(y) - 1).reshape(-1, 20), model.predict(data).reshape(-1, 20))
    for given in (data, pl.from_pandas(data), pa.table(data)):
        assert model.score(given, grades(y)) == pytest.approx(expected, 1e-3)
    assert model.score(X, grades(y), qid=QUERIES) == model.score(data, grades(y))
    assert (cross_val_score(model, data, grades(y), groups=QUERIES, cv=GroupKFold(2)) > 0.8).all()
    with pytest.raises(InputError, match="qid is missing in row 1"):
        Ranker().fit(X[:2], [0, 1], qid=["a", None])


def test_xgboosts_parameters_are_taken_whole():
    given = {"n_estimators": 3, "max_depth": 2, "reg_lambda": 5}
    for ours, theirs, labels, extras in (
        (Classifier, xgboost.XGBClassifier, grades(y), {}),
        (Regressor, xgboost.XGBRegressor, y, {}),
        (Ranker, xgboost.XGBRanker, grades(y), {"qid": QUERIES}),
    ):
        expected = bytes_of(ours(**given).fit(X, labels, **extras))
        for model in (theirs(**given), theirs(**given).fit(X, labels, **extras)):
            assert bytes_of(ours(**model.get_params()).fit(X, labels, **extras)) == expected
    assert Regressor(**xgboost.XGBRegressor().get_params()).fit(X, y).model_.n_rounds == 100
    with pytest.raises(InputError, match="booster=gblinear"):
        Regressor(booster="gblinear").fit(X, y)


@pytest.mark.parametrize("kind", [Classifier, Ranker, Regressor])
def test_help_explains_every_parameter_and_its_default_is_true(kind):
    entries = " ".join(inspect.getdoc(kind).replace("\n    ", " ").split("default.\n")[1].split(" ")).split("\n")
    defaults = {entry.split()[0]: entry.split("Default: ")[1].removesuffix(".") for entry in entries if entry}
    assert set(defaults) == set(kind().get_params())
    data, score = frame()
    rows = {"X": data, "y": grades(score), "qid": QUERIES if kind is Ranker else None}
    expected = bytes_of(kind(n_estimators=2).fit(**rows))
    checked = 0
    for name, text in defaults.items():
        if name == "n_estimators" or not (
            text[0] == "'" or text in ("True", "False") or text.replace(".", "").isdigit()
        ):
            continue
        try:
            found = bytes_of(kind(n_estimators=2, **{name: eval(text)}).fit(**rows))
        except InputError as error:
            assert "has no effect" in str(error)  # as with this objective
        else:
            assert found == expected, name
            checked += 1
    assert checked > 25


def test_few_rows_predict_as_many_do():
    for model in (Classifier(**SAMPLED).fit(X, grades(y)), Regressor(**SAMPLED).fit(X, np.stack([y, -y], 1))):
        many = np.tile(X, (4, 1))
        for few in (X[:1], X[:7].astype(float), np.asfortranarray(X[:7])):
            for output in ("value", "margin"):
                expected = model.model_.predict(many, output=output, rounds=4)[: len(few)]
                np.testing.assert_array_equal(model.model_.predict(few, output=output, rounds=4), expected, strict=True)


def test_xgboosts_native_names_and_idle_settings_are_taken():
    theirs = xgboost.XGBClassifier(n_estimators=3, eta=0.1, seed=4, use_label_encoder=False, scale_pos_weight=1)
    expected = Classifier(n_estimators=3, learning_rate=0.1, random_state=4).fit(X, grades(y))
    assert bytes_of(Classifier(**theirs.get_params()).fit(X, grades(y))) == bytes_of(expected)
    with pytest.raises(InputError, match=r"(?s)'max_dept': did you mean 'max_depth'.*'zzz'"):
        Classifier(max_dept=3, zzz=1)
    with pytest.raises(InputError, match="give only one"):
        Classifier(eta=0.1, learning_rate=0.2)
