"""CuPy, PyTorch and Dask on a GPU. Skipped without one, unless HEDGEROW_REQUIRE_GPU is set."""

import os
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from support import SAMPLED, bytes_of, frame, grades, spread, squared_error, table

import hedgerow
from hedgerow import Classifier, InputError, Regressor

X, y = table()
y = y.astype(np.float32)
needed = import_module if os.environ.get("HEDGEROW_REQUIRE_GPU") else pytest.importorskip
cupy, torch, dask, distributed = needed("cupy"), needed("torch"), needed("dask"), needed("distributed")
if not os.environ.get("HEDGEROW_REQUIRE_GPU") and not torch.cuda.is_available():
    pytest.skip("there is no GPU", allow_module_level=True)

TO_GPU = {"cupy": cupy.asarray, "torch": lambda values: torch.as_tensor(values, device="cuda")}
in_both = pytest.mark.parametrize("to_gpu", TO_GPU.values(), ids=TO_GPU)


def assert_beside(found, like, expected):
    assert type(found) is type(like)
    assert found.device == like.device
    np.testing.assert_array_equal(found.tolist(), expected)


@in_both
@pytest.mark.parametrize("labels", [grades(y), grades(y) * 3 - 1, y > 0], ids=["codes", "others", "booleans"])
def test_results_are_the_cpus_and_come_back_where_the_input_lives(to_gpu, labels):
    data, weights = to_gpu(X), np.arange(len(y)) % 3
    expected = Classifier(**SAMPLED).fit(X, labels, weights, eval_set=[(X, labels)])
    model = Classifier(device="cuda", **SAMPLED)
    model.fit(data, to_gpu(labels), to_gpu(weights), eval_set=[(data, to_gpu(labels))])
    assert bytes_of(model) == bytes_of(expected)
    assert model.evals_result_ == expected.evals_result_
    for method in ("predict", "predict_proba", "decision_function", "apply", "shap_values"):
        assert_beside(getattr(model, method)(data), data, getattr(expected, method)(X))
        assert_beside(getattr(model, method)(X), X, getattr(expected, method)(X))
    with pytest.raises(InputError, match="device=cuda"):
        expected.predict(data)


@in_both
def test_strides_integers_halves_and_queries(to_gpu):
    whole, qid = np.nan_to_num(X * 9).astype(np.int16), np.arange(len(y), dtype=np.int32) // 20
    for data in (whole, whole.astype(np.float16), X.astype(np.float64)):
        expected = hedgerow.Ranker(**SAMPLED).fit(data[::2, 1:], grades(y)[::2], qid=qid[::2])
        model = hedgerow.Ranker(device="cuda", **SAMPLED)
        model.fit(to_gpu(data)[::2, 1:], to_gpu(grades(y))[::2], qid=to_gpu(qid)[::2])
        assert bytes_of(model) == bytes_of(expected)


def test_any_array_with_the_cuda_interface_is_read_on_its_device():
    class Foreign:
        def __init__(self, values):
            self.held = cupy.asarray(values)
            self.__cuda_array_interface__ = self.held.__cuda_array_interface__

    model = Regressor(device="cuda", **SAMPLED).fit(Foreign(X), Foreign(y))
    assert bytes_of(model) == bytes_of(Regressor(**SAMPLED).fit(X, y))
    assert_beside(model.predict(Foreign(X)), cupy.asarray(y), model.predict(X))


@in_both
def test_steering_and_shared_bins_give_the_cpus_model(to_gpu):
    def error(y, shares, sample_weight):
        return np.average(shares.argmax(1) != y, weights=sample_weight)

    marked, labels = np.nan_to_num(X, nan=-9), grades(y)
    parameters = SAMPLED | {"missing": -9, "class_weight": "balanced", "eval_metric": error, "early_stopping_rounds": 2}
    rows, scores = hedgerow.Dataset(to_gpu(marked), to_gpu(labels)), []
    for depth in (2, 4):
        own = parameters | {"max_depth": depth, "validation_fraction": 0.2}
        assert bytes_of(Classifier(device="cuda", **own).fit(rows)) == bytes_of(Classifier(**own).fit(marked, labels))
    for device, place in (("cuda", to_gpu), ("cpu", np.asarray)):
        scores.append(hedgerow.cv(Classifier(device=device, **parameters), place(marked), place(labels)))
        ranker = hedgerow.Ranker(device=device, **SAMPLED).fit(place(X), place(labels), qid=place(np.arange(600) % 30))
        several = Classifier(device=device, **SAMPLED).fit(place(X), place(np.stack([y > 0, y > 1], 1)))
        scores.append((bytes_of(ranker), several.predict(place(X)).tolist()))
    assert scores[:2] == scores[2:]


def test_frames_sparse_matrices_and_tensors_on_the_host():
    data, score = frame()
    matrix = sparse.csr_array(np.nan_to_num(X))
    on_gpu = import_module("cupyx.scipy.sparse").csr_matrix(matrix)
    for given, local in ((data, data), (matrix, matrix), (on_gpu, matrix), (torch.tensor(X, requires_grad=True), X)):
        expected, model = Regressor(**SAMPLED).fit(local, score), Regressor(device="cuda", **SAMPLED).fit(given, score)
        assert bytes_of(model) == bytes_of(expected)
        assert model.predict(given).tolist() == expected.predict(local).tolist()
    other = data.assign(colour=data["colour"].cat.reorder_categories(data["colour"].cat.categories[::-1]))
    model = Regressor(device="cuda", **SAMPLED).fit(data, score)
    np.testing.assert_array_equal(model.predict(other), model.set_params(device="cpu").predict(data))


@in_both
def test_categories_that_are_numbers_are_matched_by_value(to_gpu):
    data, score = frame()
    data = data.drop(columns="colour")
    model, array = Regressor(device="cuda", **SAMPLED).fit(data, score), to_gpu(data.to_numpy(float))
    assert_beside(model.predict(array), array, model.predict(data))


def test_values_that_narrowing_merges_are_found_in_uploaded_rows():
    ids, labels = np.array([[10**9], [10**9 + 1]]), [0, 1]
    for given in (ids, ids.astype(float), cupy.asarray(ids)):
        with pytest.raises(InputError, match="32-bit float"):
            Regressor(device="cuda").fit(given, labels)
    assert Regressor(device="cuda").fit(ids, labels, [1, 0]).predict(ids).tolist() == [0, 0]


@pytest.mark.parametrize("place", [np.asarray, *TO_GPU.values()], ids=["numpy", *TO_GPU])
def test_a_python_objective_gets_the_margins_beside_the_labels(place):
    def objective(labels, margins):
        assert type(margins) is type(labels) is type(place(y))
        return squared_error(labels, margins)

    for labels in (y, np.stack([y, -y], 1)):
        model = Regressor(device="cuda", objective=objective, **SAMPLED).fit(place(X), place(labels))
        assert bytes_of(model) == bytes_of(Regressor(**SAMPLED).fit(X, labels))


@pytest.mark.parametrize("library", TO_GPU)
def test_work_that_is_queued_on_the_callers_stream_comes_first(library):
    expected, model = Regressor(**SAMPLED).fit(X, y), Regressor(device="cuda", **SAMPLED)
    source, data, stream = TO_GPU[library](X), TO_GPU[library](X), torch.cuda.Stream()
    model.fit(source, y).predict(source)  # so that no loading of code waits for the stream

    def late():
        data[:] = 0
        torch.cuda.synchronize()
        torch.cuda._sleep(10**9)
        data[:] = source
        assert not stream.query()
        return data

    with torch.cuda.stream(stream), cupy.cuda.ExternalStream(stream.cuda_stream):
        assert_beside(model.predict(late()), data, expected.predict(X))
        assert bytes_of(model.fit(late(), y)) == bytes_of(expected)


@in_both
def test_rows_on_the_gpu_are_never_copied_to_the_host(to_gpu):
    model = Classifier(device="cuda", n_estimators=2)

    def peak_growth(rows):
        data = to_gpu(cupy.random.default_rng(0).random((rows, 4), np.float32))
        labels = (data[:, 0] > 0.5) * 2
        Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from what is resident now
        peak = resident_peak()
        assert int((model.fit(data, labels).predict(data) == labels).sum()) > 0.99 * rows
        return 1024 * (resident_peak() - peak)

    peak_growth(1_000_000)  # CuPy compiles its kernels on the host
    assert peak_growth(100_000_000) < 100_000_000, "a copy would take at least a byte a row"


def resident_peak():
    return int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])


def test_host_rows_that_fit_on_the_gpu_only_without_their_bins_are_streamed():
    data, labels = table(2_000_000, 100)
    model = Regressor(device="cuda", n_estimators=2)
    expected = bytes_of(model.fit(data, labels))
    cupy.get_default_memory_pool().free_all_blocks()
    torch.cuda.empty_cache()
    hog = cupy.cuda.Memory(cupy.cuda.Device().mem_info[0] - int(data.nbytes * 1.15))
    assert bytes_of(model.fit(data, labels)) == expected
    del hog


def test_a_pickle_from_a_gpu_loads_where_there_is_none():
    model = Regressor(device="cuda", **SAMPLED).fit(cupy.asarray(X), cupy.asarray(y))
    expected = model.predict(X)
    script = """if True:
        import hedgerow, pickle, pytest, sys
        model, X = pickle.load(sys.stdin.buffer)
        with pytest.raises(hedgerow.InputError, match="device=cpu"):
            model.predict(X)
        pickle.dump(model.set_params(device="cpu").predict(X), sys.stdout.buffer)"""
    hidden = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    output = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((model, X)), env=hidden)
    np.testing.assert_array_equal(pickle.loads(output), expected)


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    environment = {"NCCL_SOCKET_IFNAME": "lo", "NCCL_IB_DISABLE": "1"}
    with (
        dask.config.set({"distributed.scheduler.work-stealing": False}),  # so each block is uploaded where it was put
        distributed.LocalCluster(env=environment, **options) as cluster,
        distributed.Client(cluster) as connected,
    ):
        yield connected


def fit_on(client, places, **parameters):
    data, labels = (spread(client, values, (100, 0, 500), places).map_blocks(cupy.asarray) for values in (X, y))
    model = import_module("hedgerow.dask").Regressor(device="cuda", **SAMPLED, **parameters).fit(data, labels)
    expected = Regressor(**SAMPLED).fit(X, y)
    assert bytes_of(model) == bytes_of(expected)
    assert_beside(model.predict(data).compute(), cupy.empty(0), expected.predict(X))


def test_dask_trains_on_one_gpu_worker(client):
    fit_on(client, (0, 0, 0))


def test_two_workers_on_one_gpu_are_named_unless_they_opt_into_sharing(client):
    with pytest.raises(InputError, match="same CUDA device") as refusal:
        fit_on(client, (0, 1, 1))
    text = "\n".join([str(refusal.value), *refusal.value.__notes__])
    for worker, process in client.run(os.getpid).items():
        assert worker in text
        assert f"process {process}," in text
    assert "Under Dask" in text
    fit_on(client, (0, 1, 1), collective="staged")


def test_workers_that_nccl_takes_for_different_hosts_train_through_it(client):
    client.run(lambda: os.environ.update(NCCL_HOSTID=str(os.getpid())))
    fit_on(client, (1, 1, 0))
    assert all(client.run(lambda: "hedgerow._nccl" in sys.modules).values())
