"""The calls that the manual shows for Python. `make test-python` runs it."""

from pathlib import Path

import numpy as np
import pytest

import hedgerow
from hedgerow import Classifier, Model, Progress, Ranker, Regressor, Rows

MODELS = Path(__file__).with_name("models")
X = np.arange(40.0).reshape(20, 2)
y = X[:, 0]


def test_the_estimators():
    seen = []
    ones, zeros = np.ones(20), np.zeros(20)
    model = Regressor(n_estimators=3, early_stopping_rounds=2).fit(
        X,
        y,
        sample_weight=ones,
        base_margin=zeros,
        eval_set=[Rows(X, y, base_margin=zeros), Rows(X, y, sample_weight=ones, base_margin=zeros, qid=None)],
        init_model=None,
        callback=seen.append,
        verbose=False,
    )
    assert isinstance(seen[-1], Progress) and seen[-1].rounds == 3 and seen[-1].scores
    assert (model.best_iteration_, model.best_score_) == (2, model.evals_result_["validation_1"]["rmse"][2])
    assert model.predict(X, rounds=1, base_margin=zeros).shape == (20,) and model.apply(X).shape == (20, 3)
    assert model.shap_values(X, interactions=True, base_margin=zeros).shape == (20, 3, 3)
    assert model.feature_importances_[0] == 1 and model.score(X, y, base_margin=zeros) > 0
    assert model.model_.needs_base_margin and Regressor(n_estimators=1).fit(X, y, eval_set=[(X, y)]).evals_result_
    classifier = Classifier().fit(X, y > 19)
    assert classifier.classes_.tolist() == [False, True] and classifier.predict_proba(X).shape == (20, 2)
    assert np.array_equal(classifier.decision_function(X) > 0, classifier.predict(X))
    assert np.ptp(Ranker().fit(X, y // 10, qid=np.zeros(20, int)).predict(X)) > 0


def test_a_model(tmp_path):
    estimator = Regressor(n_estimators=2).fit(X, y)
    assert estimator.n_features_in_ == 2 and estimator.score(X, y) > 0
    estimator.save_model(path=tmp_path / "first.json")
    Model.load(path=tmp_path / "first.json").save(path=tmp_path / "second.ubj")
    model = Model.from_bytes(Regressor().load_model(path=tmp_path / "second.ubj").model_.to_bytes(format="json"))
    assert (model.objective, model.n_rounds, model.n_features, model.n_outputs) == ("reg:squarederror", 2, 2, 1)
    assert (model.feature_names, model.slice(begin=0, end=1).n_rounds) == ([], 1)
    assert model.attributes == {"absent_is_zero": "1"}
    assert model.importance(kind="weight")[0] > 0
    for output, axes in {"value": 1, "margin": 1, "leaf": 2, "contribs": 2, "interactions": 3}.items():
        assert model.predict(X, output=output, rounds=2, base_margin=None, device="cpu", n_jobs=1).ndim == axes


def test_the_commands_classes():
    classifier = Classifier().load_model(MODELS / "classes.ubj")
    assert classifier.classes_.tolist() == ["high", "low", "middle"]
    assert classifier.feature_names_in_.tolist() == classifier.model_.feature_names


def test_errors():
    assert hedgerow.__version__ and issubclass(hedgerow.UnseenCategoryWarning, UserWarning)
    assert all(issubclass(kind, hedgerow.Error) for kind in (hedgerow.DeviceError, hedgerow.CollectiveError))
    with pytest.raises(hedgerow.InputError):
        Regressor(max_depth=-1).fit(X, y)
