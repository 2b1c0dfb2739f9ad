"""What a model remembers of its fit, and what an estimator keeps of one that fails."""

import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import r2_score
from support import SAMPLED, bytes_of, grades, squared_error, table

from hedgerow import Classifier, InputError, Model, Regressor

X, y = table()


def test_every_entry_point_answers_with_the_best_round():
    model = Regressor(early_stopping_rounds=5).fit(X, y, eval_set=[table(seed=1)])
    expected = Regressor(n_estimators=model.best_iteration_ + 1).fit(X, y)
    loaded = Model.from_bytes(bytes_of(model))
    assert_array_equal(loaded.predict(X), expected.predict(X))
    assert_array_equal(loaded.importance("weight"), expected.model_.importance("weight"))
    assert_array_equal(model.apply(X), expected.apply(X))


def test_a_pickle_of_the_first_release_predicts_as_it_did():
    """The file has a classifier that stopped early and kept its later rounds, and what it gave for these rows."""
    model, expected = pickle.loads((Path(__file__).parents[1] / "compatibility/models/classifier.pickle").read_bytes())
    rows = np.arange(60)
    shops, flags = pd.Categorical(np.array([30, 10, 20])[rows % 3]), pd.Categorical(rows % 2 == 0)
    data = pd.DataFrame({"x": rows % 7.0, "shop": shops, "flag": flags})
    assert model.best_iteration_ + 1 < model.model_.n_rounds
    for copy in (model, pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(data), expected)
        assert_array_equal(copy.model_.predict(data.to_numpy()), np.array(expected)[:, 1])


def test_a_model_of_base_margins_needs_them():
    margins = np.arange(len(y)) % 2 * 100.0
    model = Regressor(**SAMPLED).fit(X, y + margins, base_margin=margins)
    for call in (
        lambda: model.predict(X),
        lambda: model.shap_values(X),
        lambda: model.score(X, y + margins),
        lambda: Regressor().fit(X, y, init_model=model.model_),
        lambda: Regressor().fit(X, y, base_margin=margins, eval_set=[(X, y)]),
    ):
        with pytest.raises(InputError, match="base_margin"):
            call()
    expected = r2_score(y + margins, model.predict(X, base_margin=margins))
    assert model.score(X, y + margins, base_margin=margins) == expected > 0.99
    assert model.apply(X).shape == (len(y), 6)
    classifier = Classifier(n_estimators=1).fit(X, margins > 0, base_margin=margins - 50)
    assert classifier.score(X, margins > 0, base_margin=margins - 50) == 1


@pytest.mark.parametrize(
    ("objective", "classes"),
    [("multi:softmax", [4, 9, 20]), ("multi:softmax", list("cab")), ("binary:hinge", [3, 5, 5])],
)
def test_an_objective_that_chooses_gives_classes(objective, classes, tmp_path):
    labels = np.array(classes)[grades(y)]
    model = Classifier(objective=objective, **SAMPLED).fit(X, labels)
    assert model.score(X, labels) > 0.6
    model.save_model(tmp_path / "model.json")
    for other in (model.model_, Regressor().load_model(tmp_path / "model.json")):
        assert_array_equal(other.predict(X), model.predict(X))


@pytest.mark.parametrize("label", [1, True, "yes"])
def test_one_class_is_refused(label):
    with pytest.raises(InputError, match="1 class"):
        Classifier().fit(X, [label] * len(y))


@pytest.mark.parametrize("error", [ZeroDivisionError, SystemExit])
@pytest.mark.parametrize("culprit", ["callback", "objective"])
def test_an_exception_leaves_the_finished_rounds(culprit, error):
    finished = []

    def callback(progress):
        finished.append(progress.rounds)
        if culprit == "callback" and progress.rounds == 3:
            raise error

    def objective(labels, margins):
        if len(finished) == 3:
            raise error
        return squared_error(labels, margins)

    labels = np.where(y > 0, "up", "down")
    model, expected = (Classifier(objective=squared_error, n_estimators=rounds) for rounds in (9, 3))
    with pytest.raises(error):
        model.set_params(objective=objective).fit(X, labels, eval_set=[(X, labels)], callback=callback)
    assert bytes_of(model) == bytes_of(expected.fit(X, labels, eval_set=[(X, labels)]))
    assert model.evals_result_ == expected.evals_result_
    assert_array_equal(model.predict(X), expected.predict(X))


def test_an_exception_before_any_round_leaves_the_earlier_model():
    model = Regressor(n_estimators=2).fit(X, y)
    before = bytes_of(model)
    with pytest.raises(ZeroDivisionError):
        model.set_params(objective=lambda *_: 1 / 0).fit(X, -y)
    assert bytes_of(model) == before


@pytest.mark.parametrize(("n_jobs", "more_threads"), [(None, 0), (3, 2)])
def test_the_default_number_of_threads_obeys_the_environment(n_jobs, more_threads):
    script = f"""if True:
        import hedgerow, numpy as np, os
        X, count = np.arange(2e5).reshape(-1, 2), lambda *_: len(os.listdir("/proc/self/task"))
        before = count()
        model = hedgerow.Regressor(n_estimators=1, n_jobs={n_jobs})
        model.fit(X, X[:, 0], callback=lambda _: print(count() - before))"""
    output = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"OMP_NUM_THREADS": "1"})
    assert int(output) == more_threads
