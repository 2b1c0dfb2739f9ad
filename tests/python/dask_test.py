"""A cluster of two worker processes on loopback gives the model of one process."""

import os
import pickle
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, Event, LocalCluster, futures_of, get_worker
from support import SAMPLED, UNEVEN, bytes_of, frame, grades, spread, squared_error, table

import hedgerow
from hedgerow._engines.dask_fit import device_of_worker
from hedgerow.dask import Classifier, Ranker, Regressor

X, y = table()


@pytest.fixture(scope="module")
def cluster():
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as started:
        yield started


@pytest.fixture
def client(cluster):
    with Client(cluster) as connected:
        connected.wait_for_workers(2, timeout=60)
        yield connected


@pytest.mark.parametrize("method", ["hist", "approx"])
@pytest.mark.parametrize("places", [(1, 0, 0, 1, 1, 0), (0, 1, 0, 0, 1, 0)], ids=["mixed", "one has no rows"])
def test_arrays_give_the_single_process_model(client, method, places):
    weights, (held, labels) = np.arange(len(y)) % 3, table(seed=1)
    parameters = SAMPLED | {"tree_method": method, "n_estimators": 60, "early_stopping_rounds": 2}
    expected = hedgerow.Regressor(**parameters).fit(X, y, weights, eval_set=[(held, labels)])
    model = Regressor(**parameters).fit(
        spread(client, X, places=places),
        da.from_array(y, 77),
        spread(client, weights),
        eval_set=[(da.from_array(held, (250, 2)), da.from_array(labels))],
    )
    assert bytes_of(model) == bytes_of(expected)
    assert model.evals_result_ == expected.evals_result_
    np.testing.assert_array_equal(model.predict(spread(client, X)).compute(), expected.predict(X))


def test_partitions_stay_where_they_are_with_a_rank_on_each_worker(client):
    data, name = spread(client, X).persist(), "hedgerow-test-ranks"

    def objective(labels, margins):
        get_worker().log_event(name, len(labels))
        return squared_error(labels, margins)

    Regressor(objective=objective, n_estimators=1).fit(data, da.from_array(y))
    assert [len(holders) for holders in client.who_has(futures_of(data)).values()] == [1] * len(UNEVEN)
    client.run(lambda: None)
    assert {rows for _, rows in client.get_events(name)} == {200, 400}


def test_data_frames_with_categories_and_classes_that_a_worker_lacks(client):
    data, score = frame()
    order = np.argsort(score)
    data, labels = data.iloc[order].reset_index(drop=True), np.array(["low", "middle", "high"])[grades(score[order])]
    divided = dd.from_pandas(data.assign(label=labels), 5)
    kept = dd.concat([divided.loc[:110], divided[divided["count"] < 0], divided.loc[250:]])
    local = kept.compute()
    expected = hedgerow.Classifier(**SAMPLED).fit(local.drop(columns="label"), local["label"])
    model = Classifier(**SAMPLED).fit(kept.drop(columns="label"), kept["label"])
    assert bytes_of(model) == bytes_of(expected)
    for method in ("predict", "predict_proba", "decision_function", "apply", "shap_values"):
        found = getattr(model, method)(divided.drop(columns="label"))
        np.testing.assert_array_equal(found.compute(), getattr(expected, method)(data))
    assert model.score(divided.drop(columns="label"), divided["label"]) == expected.score(data, labels)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(model)).predict(data), expected.predict(data))


def test_unknown_categories_are_found(client):
    data, score = frame()
    divided = dd.from_pandas(data.assign(colour=data["colour"].astype("string"), y=score), 3).astype(
        {"colour": "category"}
    )
    model = Regressor(**SAMPLED).fit(divided.drop(columns="y"), divided["y"])
    known = divided.categorize(["colour"], index=False).compute().drop(columns="y")
    assert bytes_of(model) == bytes_of(hedgerow.Regressor(**SAMPLED).fit(known, score))


def test_columns_of_parquet_files_stay_aligned(client, tmp_path):
    names = [f"x{number}" for number in range(X.shape[1])]
    local = pd.DataFrame(X, columns=names).assign(y=y, start=y / 9)
    unread = {f"unread{number}": y for number in range(20)}  # Dask merges files of which it reads little
    dd.from_pandas(local.assign(**unread), 12).to_parquet(tmp_path)
    files = dd.read_parquet(tmp_path)
    expected = hedgerow.Regressor(**SAMPLED).fit(local[names], y, base_margin=y / 9)
    model = Regressor(**SAMPLED).fit(files[names], files["y"], base_margin=files["start"])
    assert bytes_of(model) == bytes_of(expected)
    found = model.predict(files[names], base_margin=files["start"])
    np.testing.assert_array_equal(found, expected.predict(X, base_margin=y / 9))
    np.testing.assert_array_equal(files.assign(found=found).compute()["found"], found)
    score = expected.score(X, y, base_margin=y / 9)
    assert model.score(files[names], files["y"], base_margin=files["start"]) == score
    with pytest.raises(hedgerow.InputError, match="base_margin"):
        model.predict(files[names])
    held = files.persist()
    for data, margins in ((held[names], held["start"]), (da.from_array(X, 100).persist(), da.from_array(y / 9))):
        found = model.shap_values(data, interactions=True, base_margin=margins)
        np.testing.assert_array_equal(found, expected.shap_values(X, interactions=True, base_margin=y / 9))


def test_a_ranker_and_base_margins(client):
    qid, parameters = np.arange(len(y)) // 20, SAMPLED | {"lambdarank_pair_method": "mean"}
    expected = hedgerow.Ranker(**parameters).fit(X, grades(y), qid=qid, base_margin=y / 9)
    data, margins = spread(client, X), da.from_array(y / 9)
    model = Ranker(**parameters).fit(data, da.from_array(grades(y)), qid=da.from_array(qid), base_margin=margins)
    assert bytes_of(model) == bytes_of(expected)
    np.testing.assert_array_equal(model.predict(data, base_margin=margins), expected.predict(X, base_margin=y / 9))


def assert_usable(client):
    model = Regressor(**SAMPLED).fit(spread(client, X), da.from_array(y))
    assert bytes_of(model) == bytes_of(hedgerow.Regressor(**SAMPLED).fit(X, y))


def test_fits_from_two_threads_take_turns(client):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(assert_usable, [client] * 4))


def test_a_fit_may_end_while_the_client_looks_for_lost_workers(client, monkeypatch):
    gate, look = Event("hedgerow-test-gate"), client.nthreads
    data = spread(client, X)

    def slow_look():
        gate.set()
        while any(client.processing().values()):
            time.sleep(0.01)
        return look()

    monkeypatch.setattr(client, "nthreads", slow_look)
    model = Regressor(n_estimators=1).fit(data, da.from_array(y), callback=lambda _: not gate.wait())
    assert model.model_.n_rounds == 1


def test_a_failure_on_one_worker_gives_its_cause(client):
    def fails_on_one(labels, margins):
        return squared_error(labels, margins) if len(labels) == 200 else 1 / 0

    for kind, cause, model, labels in [
        (hedgerow.InputError, "rank 0: .*label", Regressor(), np.r_[y[:-1], np.nan]),
        (hedgerow.InputError, "y must hold numbers", Regressor(), np.array([*y[:-1], "word"], object)),
        (hedgerow.Error, "(?s)rank 1: .*ZeroDivisionError", Regressor(objective=fails_on_one), y),
        (hedgerow.InputError, "max_depth", Regressor(max_depth=-1), y),
        (hedgerow.InputError, "how CUDA's GPUs talk", Regressor(collective="staged"), y),
    ]:
        with pytest.raises(kind, match=cause):
            model.fit(spread(client, X), spread(client, labels))
    with pytest.raises(hedgerow.InputError, match="y must be a Dask array"):
        Regressor().fit(spread(client, X), y)
    assert_usable(client)


@pytest.mark.parametrize("culprit", ["callback", "objective"])
def test_an_exception_on_a_worker_leaves_the_finished_rounds(client, culprit):
    expected = hedgerow.Regressor(n_estimators=3, base_score=0).fit(X, y)
    calls = []

    def objective(labels, margins):
        calls.append(None)
        return (
            1 / 0
            if culprit == "objective" and len(calls) > 3 and len(labels) == 400
            else squared_error(labels, margins)
        )

    model = Regressor(objective=objective, base_score=0)
    with pytest.raises((ZeroDivisionError, hedgerow.Error)):
        model.fit(
            spread(client, X), da.from_array(y), callback=lambda at: culprit == "callback" and 1 / (at.rounds - 3)
        )
    np.testing.assert_allclose(model.predict(X), expected.predict(X), atol=1e-4)
    assert model.model_.n_rounds == 3


def test_values_that_narrowing_merges_are_found_across_workers(client):
    ids = np.where(np.repeat([1, 0, 0, 1, 1, 0], UNEVEN), 10**9, 10**9 + 1)[:, None]
    with pytest.raises(hedgerow.InputError, match="32-bit float"):
        Regressor().fit(spread(client, ids), da.from_array(y))


@pytest.mark.parametrize(("device", "expected"), [("cuda", "cuda:0"), ("GPU", "cuda:0"), ("cuda:1",) * 2, ("cpu",) * 2])
def test_a_worker_of_dask_cuda_takes_its_first_gpu(device, expected, monkeypatch):
    assert device_of_worker(device) == device
    monkeypatch.setitem(sys.modules, "dask_cuda", ModuleType("dask_cuda"))
    assert device_of_worker(device) == expected


def test_ctrl_c_on_the_client_frees_the_workers_and_keeps_the_rounds(client, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("tqdm.std.tqdm.update", interrupt)
    model = Regressor(n_estimators=10**7)
    with pytest.raises(KeyboardInterrupt):
        model.fit(spread(client, X), da.from_array(y), verbose=True)
    assert bytes_of(model) == bytes_of(hedgerow.Regressor(n_estimators=model.model_.n_rounds).fit(X, y))
    assert_usable(client)


def test_a_worker_that_dies_is_named_and_the_cluster_goes_on(client):
    def dies_on_one(labels, margins):
        return squared_error(labels, margins) if len(labels) == 200 else os._exit(1)

    doomed = sorted(client.nthreads())[1]
    with pytest.raises(hedgerow.CollectiveError, match=f"{doomed} died"):
        Regressor(objective=dies_on_one).fit(spread(client, X), da.from_array(y))
    client.wait_for_workers(2, timeout=60)
    assert_usable(client)


def test_steering_gives_the_single_process_model(client):
    def slow_down(progress):
        progress.learning_rate = 0.3 / progress.model.n_rounds**0.5

    parameters = SAMPLED | {"n_estimators": 40, "early_stopping_rounds": 2, "class_weight": "balanced"}
    parameters |= {"eval_metric": lambda y, shares: np.mean(shares.argmax(1) != y)}
    steered = parameters | {"validation_fraction": 0.2, "callbacks": [slow_down]}
    rows = spread(client, X), spread(client, grades(y))
    expected, model = hedgerow.Classifier(**steered).fit(X, grades(y)), Classifier(**steered).fit(*rows)
    assert (bytes_of(model), model.evals_result_) == (bytes_of(expected), expected.evals_result_)
    assert hedgerow.cv(Classifier(**parameters), *rows) == hedgerow.cv(hedgerow.Classifier(**parameters), X, grades(y))


def test_text_columns_several_labels_and_named_queries(client):
    data = pd.DataFrame({"x": X[:, 0], "city": np.array(["Oslo", "Lima", "Bonn"])[grades(y)]}).sort_values("city")
    parts, flags = dd.from_pandas(data.reset_index(drop=True), npartitions=3), np.stack([y > 0, y > 1], 1)
    model = Classifier(**SAMPLED).fit(parts, dd.from_pandas(pd.DataFrame(flags), npartitions=3))
    expected = hedgerow.Classifier(**SAMPLED).fit(data, flags)
    np.testing.assert_array_equal(model.predict(parts).compute(), expected.predict(data))

    data = pd.DataFrame({"x": X[:, 0], "qid": [f"q{row // 200}-{row % 9}" for row in range(600)], "y": grades(y)})
    parts = dd.from_pandas(data, npartitions=3)
    model, expected = (
        Ranker(**SAMPLED).fit(parts[["x", "qid"]], parts.y),
        hedgerow.Ranker(**SAMPLED).fit(data[["x", "qid"]], data.y),
    )
    assert bytes_of(model) == bytes_of(expected)
    assert model.score(parts[["x", "qid"]], parts.y) == expected.score(data[["x", "qid"]], data.y)
