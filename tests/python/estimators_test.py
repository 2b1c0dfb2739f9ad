"""Training, predicting and keeping models."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import xgboost
from scipy.special import expit, softmax
from sklearn.metrics import log_loss, ndcg_score
from support import SAMPLED, bytes_of, frame, grades, squared_error, table

from hedgerow import Classifier, InputError, Model, Ranker, Regressor, Rows

X, y = table()


def test_the_binding_uses_only_public_headers():
    sources = list((Path(__file__).parents[2] / "examples/python/binding").iterdir())
    assert len(sources) > 5
    assert [source.name for source in sources if "detail" in source.read_text()] == []


def test_cpu_work_loads_neither_cuda_nor_a_transport():
    script = """if True:
        import hedgerow, pickle, numpy as np
        X = np.arange(8.0).reshape(4, 2)
        pickle.loads(pickle.dumps(hedgerow.Regressor().fit(X, X[:, 0]))).shap_values(X)
        print(open("/proc/self/maps").read())"""
    # Without a GPU there is no driver to load, unless the build's empty one is named.
    folders = filter(None, map(os.environ.get, ("DRIVER_STAND_IN", "LD_LIBRARY_PATH")))
    environment = os.environ | {"LD_LIBRARY_PATH": ":".join(folders)}
    maps = subprocess.check_output([sys.executable, "-c", script], text=True, env=environment)
    assert "hedgerow/_core" in maps
    assert [name for name in ("libcuda", "libnccl", "libgloo") if name in maps] == []


@pytest.mark.parametrize(
    "labels", [grades(y), np.array(["x", "é", "a"])[grades(y)], grades(y) * 2.0 - 5, y > 0, np.where(y > 0, 7, -1)]
)
def test_classes_come_back_from_a_pickle_and_a_file(labels, tmp_path):
    model = Classifier(n_estimators=30).fit(X, labels, eval_set=[(X, labels)])
    assert model.predict(X).dtype == labels.dtype
    assert model.score(X, labels) > 0.95
    (losses,) = model.evals_result_["validation_0"].values()
    assert losses[-1] == pytest.approx(log_loss(labels, model.predict_proba(X)), 1e-4)
    model.save_model(tmp_path / "model.ubj")
    for copy in (pickle.loads(pickle.dumps(model)), Classifier().load_model(tmp_path / "model.ubj")):
        np.testing.assert_array_equal(copy.predict(X), model.predict(X))
        assert bytes_of(copy) == bytes_of(model)


def test_a_class_may_first_appear_late():
    labels = np.r_[np.arange(5000) % 2, 5]
    assert Classifier(n_estimators=1).fit(labels[:, None], labels).classes_.tolist() == [0, 1, 5]
    with pytest.raises(InputError, match="class 3"):
        Classifier().fit(labels[:, None], labels, eval_set=[([[0]], [3])])


def test_labels_that_are_not_classes_are_refused():
    with pytest.raises(InputError, match="missing labels"):
        Classifier().fit(X, ["a", "b", np.nan] * 200)
    with pytest.raises(InputError, match=r"class 0\.5"):
        Classifier().fit(X, (y > 0) * 1, eval_set=[(X[:1], [0.5])])


def test_a_classifier_offers_what_its_objective_gives():
    assert not hasattr(Classifier(objective="binary:hinge"), "predict_proba")
    model = Classifier(objective="multi:softprob", n_estimators=3).fit(X, y > 0)
    np.testing.assert_allclose(expit(model.decision_function(X)), model.predict_proba(X)[:, 1], atol=1e-6)


def test_xgboost_reads_the_model_and_agrees(tmp_path):
    data, score = frame()
    model = Classifier(**SAMPLED).fit(data, grades(score))
    model.save_model(tmp_path / "model.json")
    theirs, matrix = xgboost.Booster(model_file=tmp_path / "model.json"), xgboost.DMatrix(data, enable_categorical=True)
    np.testing.assert_allclose(model.predict_proba(data), theirs.predict(matrix), atol=1e-6)
    np.testing.assert_array_equal(model.apply(data), theirs.predict(matrix, pred_leaf=True))
    np.testing.assert_allclose(model.shap_values(data), theirs.predict(matrix, pred_contribs=True), atol=1e-5)
    np.testing.assert_allclose(
        model.shap_values(data, interactions=True), theirs.predict(matrix, pred_interactions=True), atol=1e-5
    )
    for kind in ("weight", "gain", "cover", "total_gain", "total_cover"):
        scores = np.array([theirs.get_score(importance_type=kind).get(name, 0) for name in data.columns])
        np.testing.assert_allclose(
            model.set_params(importance_type=kind).feature_importances_, scores / sum(scores), 1e-5
        )


def test_early_stopping_watches_the_last_set_and_predicts_with_the_best_round():
    held, labels = table(seed=1)
    model = Regressor(early_stopping_rounds=3, eval_metric=["mae", "rmse"])
    weights = np.arange(len(held)) % 4
    model.fit(X, y, eval_set=[(X, y), Rows(held, labels, sample_weight=weights)])
    losses = model.evals_result_["validation_1"]["rmse"]
    assert model.best_iteration_ == np.argmin(losses) == model.model_.n_rounds - 1 == len(losses) - 4
    assert model.best_score_ == pytest.approx(np.average((model.predict(held) - labels) ** 2, weights=weights) ** 0.5)
    assert not hasattr(Regressor(n_estimators=1).fit(X, y), "best_iteration_")


def test_a_python_objective_gives_the_built_in_model():
    weights, targets = np.arange(len(y)) % 3, np.stack([y, -2 * y], 1).astype(np.float32)
    for labels in (targets[:, 0], targets[:, :1], targets):
        expected = Regressor(**SAMPLED).fit(X, labels, weights)
        assert bytes_of(Regressor(objective=squared_error, **SAMPLED).fit(X, labels, weights)) == bytes_of(expected)

    def cross_entropy(codes, margins):
        gradients = softmax(margins, 1) - np.eye(3)[codes.astype(int)]
        return gradients, abs(gradients)

    own, built_in = (Classifier(objective=loss, n_estimators=2).fit(X, grades(y) + 4) for loss in (cross_entropy, None))
    np.testing.assert_allclose(own.predict_proba(X), built_in.predict_proba(X), atol=1e-3)


def test_an_objective_that_fails_is_reported_as_it_is():
    with pytest.raises(ZeroDivisionError):
        Regressor(objective=lambda *_: 1 / 0).fit(X, y)
    with pytest.raises(InputError, match="600 by 1"):
        Regressor(objective=lambda y, margins: (y[:3], y[:3])).fit(X, y)
    with pytest.raises(InputError, match="must return a pair"):
        Regressor(objective=np.subtract).fit(X, y)
    with pytest.raises(InputError, match="the margins' shape"):
        Regressor(objective=lambda y, margins: (margins - y, 1)).fit(X, y)
    with pytest.raises(ValueError, match="read-only"):
        Regressor(objective=lambda y, _: y.fill(0)).fit(X, y)


def test_continuing_and_stopping_by_a_callback():
    first = Regressor(**SAMPLED).fit(X, y, callback=lambda progress: progress.rounds == 2 or "logged")
    rest = Regressor(**SAMPLED | {"n_estimators": 4}).fit(X, y, init_model=first.model_)
    assert bytes_of(rest) == bytes_of(Regressor(**SAMPLED).fit(X, y))
    assert rest.model_.slice(0, 2).to_bytes("json") == first.model_.to_bytes("json")


@pytest.mark.parametrize(
    ("kind", "objective", "own"),
    [
        (Regressor, "reg:tweedie", {"tweedie_variance_power": 1.2}),
        (Regressor, "count:poisson", {"max_delta_step": 0.01}),
        (Classifier, None, {"scale_pos_weight": 3}),
        (Ranker, None, {"lambdarank_unbiased": True}),
    ],
)
def test_a_continued_model_keeps_its_objectives_parameters_unless_others_are_given(kind, objective, own):
    def fit(rounds, start=None, **given):
        groups = {"qid": np.arange(len(y)) // 20} if kind is Ranker else {}
        return kind(objective=objective, n_estimators=rounds, **given).fit(X, 1 * (y > 0), init_model=start, **groups)

    first, whole = fit(2, **own), bytes_of(fit(4, **own))
    assert bytes_of(fit(2, first)) == whole
    others = {name: False if value is True else 1 for name, value in own.items()}
    assert bytes_of(fit(2, first, **others)) != whole


def test_quantiles_intervals_and_queries():
    quantiles = Regressor(objective="reg:quantileerror", quantile_alpha=np.array([0.2, 0.8]), max_depth=2).fit(X, y)
    np.testing.assert_allclose((y[:, None] < quantiles.predict(X)).mean(0), [0.2, 0.8], atol=0.05)
    intervals = np.stack([np.exp(y), np.where(y > 1, np.inf, np.exp(y))], 1)
    assert np.corrcoef(np.log(Regressor(objective="survival:aft").fit(X, intervals).predict(X)), y)[0, 1] > 0.9
    rows = Rows(X, grades(y), qid=np.arange(len(y)) // 20)
    ranker = Ranker(n_estimators=3, eval_metric="ndcg").fit(X, rows.y, qid=rows.qid, eval_set=[rows])
    gains, scores = 2.0 ** rows.y.reshape(-1, 20) - 1, ranker.predict(X).reshape(-1, 20)
    assert ranker.evals_result_["validation_0"]["ndcg"][-1] == pytest.approx(ndcg_score(gains, scores), abs=0.01)
    assert ndcg_score(gains, scores) > 0.9


def test_constraints_may_name_their_features():
    data, score = frame()
    named = Regressor(
        monotone_constraints={"b": -1}, interaction_constraints=[["a", "count"], [1, "colour"]], **SAMPLED
    )
    numbered = Regressor(monotone_constraints=(0, -1), interaction_constraints="[[0,4],[1,2]]", **SAMPLED)
    assert bytes_of(named.fit(data, score)) == bytes_of(numbered.fit(data, score))
    assert bytes_of(named) != bytes_of(Regressor(**SAMPLED).fit(data, score))


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Regressor(max_depth=2.5), "max_depth='2.5'"),
        (Regressor(device="tpu"), "not a device"),
        (Regressor(device="cuda:99"), "cuda"),
        (Regressor(huber_slope=2), "no effect"),
        (Regressor(monotone_constraints={"a": 1}), "not a column"),
        (Regressor(monotone_constraints={-1: 1}), "not a column"),
        (Regressor(feature_weights={0: 1}), "cannot be a mapping"),
        (Regressor(n_estimators=2.5), "n_estimators=2.5"),
        (Regressor(importance_type="size"), "total_gain"),
        (Classifier(objective="binary:hinge"), "3 classes"),
    ],
)
def test_bad_parameters_are_named(model, cause):
    with pytest.raises(InputError, match=cause):
        model.fit(X, grades(y))


def test_a_damaged_or_unfitting_model_is_refused(tmp_path):
    with pytest.raises(InputError):
        Model.from_bytes(bytes_of(Regressor(n_estimators=1).fit(X, y))[:-9])
    Regressor(n_estimators=1).fit(X, y).save_model(tmp_path / "model.json")
    with pytest.raises(InputError, match="use Regressor"):
        Classifier().load_model(tmp_path / "model.json")
    with pytest.raises(InputError, match=r"absent\.json"):
        Regressor().load_model(tmp_path / "absent.json")


def test_progress_is_shown_only_if_asked_for(capfd):
    Regressor(n_estimators=3).fit(X, y, eval_set=[(X, y)])
    assert capfd.readouterr() == ("", "")
    Regressor(n_estimators=3).fit(X, y, eval_set=[(X, y)], verbose=True)
    shown = capfd.readouterr().err
    assert "3/3" in shown
    assert "rmse=" in shown


@pytest.fixture
def usual_ctrl_c():
    """A shell's background jobs start with the signal ignored."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.parametrize("objective", [None, squared_error])
def test_ctrl_c_ends_a_fit_and_keeps_its_rounds(objective, usual_ctrl_c):
    model, started = Regressor(objective=objective, n_estimators=10**7, max_depth=1), threading.Event()
    threading.Thread(target=lambda: started.wait() and os.kill(os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y, eval_set=[(X, y)], callback=lambda _: started.set())
    assert 0 < model.model_.n_rounds == len(model.evals_result_["validation_0"]["rmse"]) < 10**7
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_ctrl_c_ends_a_long_explanation(usual_ctrl_c):
    model = Regressor(n_estimators=50, n_jobs=1).fit(X, y)
    endless = np.broadcast_to(X[:1], (10**7, X.shape[1]))
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        model.shap_values(endless)


def test_other_threads_run_during_a_round_and_a_prediction():
    """With so long an interval, a thread gets the GIL only if another gives it up."""
    model, (data, labels) = Regressor(n_estimators=1, n_jobs=1), table(300_000)
    inside, done = set(), threading.Event()
    main = threading.get_ident()

    def watch():
        while not done.is_set():
            inside.add(sys._current_frames()[main].f_code.co_qualname)
            time.sleep(0.0005)

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    threading.Thread(target=watch).start()
    try:
        model.fit(data, labels).shap_values(data)
    finally:
        done.set()
        sys.setswitchinterval(interval)
    assert {"Run._fit", "Model.predict"} <= inside


def test_threads_share_a_model():
    model = Regressor(**SAMPLED).fit(*table(20_000))
    data = table(20_000, seed=1)[0]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.predict, [data] * 16))
    np.testing.assert_array_equal(found, [model.predict(data)] * 16)
