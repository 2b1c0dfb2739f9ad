"""Metrics that are functions, callbacks, held-out rows, cross-validation, and datasets that keep their bins."""

import pickle

import numpy as np
import optuna
import pytest
import xgboost
from sklearn.metrics import log_loss, make_scorer, mean_absolute_error, roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from support import SAMPLED, bytes_of, frame, grades, squared_error, table

import hedgerow
from hedgerow import Classifier, Dataset, InputError, Metric, Ranker, Regressor, Rows

X, y = table()
held, labels = table(seed=1)
STOPPED = {"n_estimators": 200, "early_stopping_rounds": 3}


def test_a_function_scores_and_stops_as_the_metric_of_its_name():
    rows = Rows(held, labels > 0, sample_weight=np.arange(len(labels)) % 3)

    def fitted(metric):
        return Classifier(eval_metric=["error", metric], **STOPPED).fit(X, y > 0, eval_set=[rows])

    def area(y, predictions, sample_weight):
        return roc_auc_score(y, predictions, sample_weight=sample_weight)

    for name, function in (("auc", roc_auc_score), ("auc", Metric(area, True)), ("logloss", log_loss)):
        ours, theirs = fitted(name), fitted(function)
        assert theirs.best_iteration_ == ours.best_iteration_ > 0
        scores = [list(model.evals_result_["validation_0"].values()) for model in (theirs, ours)]
        np.testing.assert_allclose(*scores, 1e-5)
    assert list(fitted(Metric(area, name="mine")).evals_result_["validation_0"]) == ["error", "mine"]
    assert fitted(lambda y, predictions: y.mean()).best_score_ == np.mean(rows.y[rows.sample_weight > 0])
    with pytest.raises(InputError, match="one number"):
        fitted(lambda y, predictions, **_: ("name", 1))


def test_a_function_gets_classes_and_queries_and_may_fail():
    seen = []

    def note(y, predictions, qid):
        seen.append((y, predictions.shape, qid))
        return 1 / (len(seen) < 4)

    names = np.array(["a", "b", "c"])[grades(y)]
    Classifier(eval_metric=note, n_estimators=1).fit(X, names, eval_set=[(X, names)])
    assert (seen[0][0].tolist(), seen[0][1]) == (grades(y).tolist(), (600, 3))
    rows, ranker = Rows(X, grades(y), qid=np.arange(600) // 20 * 7), Ranker(eval_metric=note)
    with pytest.raises(ZeroDivisionError):
        ranker.fit(rows, eval_set=[rows])
    assert seen[1][2].tolist() == (np.arange(600) // 20).tolist()
    assert ranker.model_.n_rounds == 3


def test_a_callback_saves_checkpoints_and_sets_the_rate(tmp_path):
    data, score = frame()
    names, kept = np.where(score > 1, "late", "early"), []

    def steer(progress):
        kept.append(progress)
        if progress.rounds == 3:
            progress.model.save(tmp_path / "checkpoint.json")
            progress.learning_rate /= 3

    steered = Classifier(callbacks=[steer], **SAMPLED).fit(data, names)
    assert [progress.learning_rate for progress in kept] == [0.3] * 2 + [0.3 / 3] * 4
    rest = Classifier(**SAMPLED | {"n_estimators": 3, "learning_rate": 0.3 / 3})
    assert bytes_of(rest.fit(data, names, init_model=tmp_path / "checkpoint.json")) == bytes_of(steered)
    with pytest.raises(InputError, match="only during the callback"):
        _ = kept[0].model
    with pytest.raises(InputError, match="learning_rate=-1"):
        Regressor().fit(X, y, callback=lambda progress: setattr(progress, "learning_rate", -1))


def test_init_model_is_a_path_or_an_estimator_of_either_library(tmp_path):
    first = Regressor(n_estimators=2).fit(X, y)
    first.save_model(tmp_path / "first.ubj")
    expected = bytes_of(Regressor(n_estimators=5).fit(X, y))
    for start in (first, str(tmp_path / "first.ubj"), first.model_):
        assert bytes_of(Regressor(n_estimators=3).fit(X, y, init_model=start)) == expected
    theirs = xgboost.XGBRegressor(n_estimators=2).fit(X, y)
    assert Regressor(n_estimators=3).fit(X, y, init_model=theirs).model_.n_rounds == 5


def test_a_tolerance_stops_sooner():
    model = Regressor(learning_rate=0.05, early_stopping_tolerance=0.01, **STOPPED).fit(X, y, eval_set=[(held, labels)])
    scores = model.evals_result_["validation_0"]["rmse"]
    assert model.best_score_ - 0.01 <= scores[-1] < model.best_score_


def test_held_out_rows_are_scored_and_never_learnt():
    seen = []

    def note(y, predictions):
        seen.append(y)
        return mean_absolute_error(y, predictions)

    model = Regressor(validation_fraction=0.25, eval_metric=note, n_estimators=5).fit(X, y)
    out = np.isin(y.astype(np.float32), seen[0])
    assert out.sum() == 150
    expected = Regressor(eval_metric="mae", n_estimators=5).fit(X[~out], y[~out], eval_set=[(X[out], y[out])])
    assert bytes_of(model) == bytes_of(expected)
    np.testing.assert_allclose(
        model.evals_result_["held_out"]["note"], expected.evals_result_["validation_0"]["mae"], 1e-5
    )
    with pytest.raises(InputError, match="give eval_set, or set validation_fraction"):
        Regressor(**STOPPED).fit(X, y)


def test_early_stopping_works_inside_a_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), Classifier(validation_fraction=0.2, **STOPPED))
    search = GridSearchCV(pipeline, {"classifier__max_depth": [2, 4]}, cv=2, error_score="raise").fit(X, grades(y))
    assert 0 < search.best_estimator_[-1].best_iteration_ < 100


def test_cv_stops_by_the_mean_of_the_folds():
    estimator = Regressor(eval_metric=["mae", mean_absolute_error, "rmse"], **STOPPED)
    result = hedgerow.cv(estimator, X, y, folds=3)
    assert result.best_score == min(result.means["rmse"])
    assert len(result.means["rmse"]) == result.n_estimators + 3 < 200
    np.testing.assert_allclose(result.deviations["mean_absolute_error"], result.deviations["mae"], atol=1e-6)
    assert not hasattr(estimator, "model_")
    own = hedgerow.cv(Regressor(objective=squared_error, **STOPPED), X, y, folds=3)
    np.testing.assert_allclose(own.means["rmse"], result.means["rmse"], 1e-3)


@pytest.mark.parametrize(
    "changes",
    [
        {"max_depth": 2, "subsample": 0.5},
        {"max_bin": 8},
        {"tree_method": "approx"},
        {"validation_fraction": 0.3},
        {"validation_fraction": 0.3, "tree_method": "approx"},
        {"class_weight": {"late": 9}},
        {"cat_encoding": "target"},
        {"missing": 3},
    ],
    ids=str,
)
def test_a_dataset_gives_the_model_of_its_arrays_whatever_changes(changes):
    (data, score), (other, other_score) = frame(), frame(seed=1)
    names, other_names = (np.where(of > 1, "late", "early") for of in (score, other_score))
    training, validation = Dataset(data, names), Dataset(other, other_names)
    for parameters in (STOPPED, STOPPED | changes, STOPPED | changes | {"random_state": 4}):
        expected = Classifier(**parameters).fit(data, names, eval_set=[(other, other_names)])
        model = Classifier(**parameters).fit(training, eval_set=[validation])
        assert (bytes_of(model), model.evals_result_) == (bytes_of(expected), expected.evals_result_)
    assert bytes_of(Classifier().fit(pickle.loads(pickle.dumps(training)))) == bytes_of(Classifier().fit(data, names))


def test_an_optuna_search_reads_the_features_once():
    class Counted:
        reads = 0

        def __array__(self, *_, **__):
            self.reads += 1
            return X

    features = Counted()
    training, validation = Dataset(features, y), Dataset(held, labels)

    def loss(trial):
        estimator = Regressor(max_depth=trial.suggest_int("depth", 1, 6), **STOPPED)
        trial.set_user_attr("cv", hedgerow.cv(estimator, training, folds=2).best_score)
        return estimator.fit(training, eval_set=[validation]).best_score_

    study = optuna.create_study(sampler=optuna.samplers.RandomSampler(0))
    study.optimize(loss, n_trials=8, n_jobs=2)
    assert features.reads == 1
    expected = Regressor(max_depth=study.best_params["depth"], **STOPPED).fit(X, y, eval_set=[(held, labels)])
    assert study.best_value == expected.best_score_


def test_functions_of_one_name_are_all_scored_and_the_last_is_watched():
    def logloss(y, predictions):
        return 7

    metrics = ["logloss", logloss, lambda y, p: log_loss(y, p), Metric(lambda y, p: roc_auc_score(y, p), True)]
    model = Classifier(eval_metric=metrics, early_stopping_rounds=3, validation_fraction=0.3).fit(X, y > 0)
    scores = model.evals_result_["held_out"]
    assert list(scores) == ["logloss", "logloss_2", "<lambda>", "<lambda>_2"]
    np.testing.assert_allclose(scores["logloss"], scores["<lambda>"], 1e-5)
    assert set(scores["logloss_2"]) == {7} and model.best_score_ == pytest.approx(max(scores["<lambda>_2"]))


def test_slips_in_steering_are_errors():
    for metric, cause in ((lambda y, p: np.nan, "not nan"), (make_scorer(roc_auc_score), "neither a name")):
        with pytest.raises(InputError, match=cause):
            Classifier(eval_metric=metric, validation_fraction=0.3).fit(X, y > 0)
    with pytest.raises(AttributeError, match="eta"):
        Regressor(callbacks=lambda progress: setattr(progress, "eta", 0.1)).fit(X, y)


def test_the_folds_take_the_place_of_held_out_rows():
    plain = Regressor(n_estimators=3)
    assert hedgerow.cv(Regressor(n_estimators=3, validation_fraction=0.2), X, y) == hedgerow.cv(plain, X, y)
