"""Each library behind one call: bin a table, train on it, and predict the test rows.

`bin` runs from raw floats in the device's memory to a trainable matrix, and `train` from there to a model on the host.
A sparse table reaches the peers in host memory, even on a GPU. A job of no rounds only bins.
"""

from __future__ import annotations

import json
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
MPIRUN = Path(__file__).resolve().parents[2] / "scripts" / "mpirun_here"


class Unsupported(Exception):
    """The library cannot run this job."""


@dataclass(frozen=True)
class Job:
    x: Any  # a NumPy array or a SciPy CSR matrix
    y: np.ndarray
    test_x: Any
    params: dict[str, Any]  # in XGBoost's names
    rounds: int
    device: str
    threads: int
    folder: Path  # holds the same data as x.npy, y.npy and test_x.npy, or as x.svm and test_x.svm

    @property
    def dense(self) -> bool:
        return isinstance(self.x, np.ndarray)


@dataclass(frozen=True)
class Result:
    bin: float
    train: float = 0.0
    predictions: np.ndarray | None = None
    peak_device_bytes: int | None = None


Contender = Callable[[Job], Result]


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def hedgerow(program: Path, job: Job, ranks: int = 1) -> Result:
    """Several ranks share the job's threads, on this host."""

    def run(*words: object) -> None:
        together = ranks > 1 and words[0] == "train"
        launcher = [str(MPIRUN), str(ranks)] if together else []
        where = [f"device={job.device}", f"nthread={max(1, job.threads // ranks)}"]
        command = [*launcher, str(program.resolve()), *map(str, words), "--model", "model.json", *where]
        done = subprocess.run(command, cwd=job.folder, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise (Unsupported if done.returncode == 2 else RuntimeError)(done.stderr.strip())

    params = [f"{name}={value}" for name, value in (job.params | {"num_round": job.rounds}).items()]
    data = ["x.npy", "--label", "y.npy"] if job.dense else ["x.svm"]
    run("train", "--data", *data, "--report", "report.json", *params)
    report = json.loads((job.folder / "report.json").read_text())
    seconds, peak = report["seconds"], report["peak_device_bytes"]
    if job.rounds == 0:
        return Result(seconds["bin"], peak_device_bytes=peak)
    run("predict", "--data", "test_x.npy" if job.dense else "test_x.svm", "--out", "predictions.npy")
    return Result(seconds["bin"], seconds["train"], np.load(job.folder / "predictions.npy"), peak)


def xgboost(library: Any, job: Job) -> Result:
    x, y = job.x, job.y
    if job.device != "cpu" and not library.build_info()["USE_CUDA"]:
        raise Unsupported("this build has no CUDA, and would fall back to the CPU")
    if job.rounds == 0 and job.params["tree_method"] == "approx":
        raise Unsupported("its approx bins nothing until it trains")
    if job.device != "cpu" and job.dense:
        try:
            cupy = import_module("cupy")
        except ImportError as error:
            raise Unsupported("binning from device memory needs CuPy") from error
        cupy.cuda.Device(int(job.device.partition(":")[2] or 0)).use()
        x, y = cupy.asarray(x), cupy.asarray(y)
        cupy.cuda.Device().synchronize()
    quantised = partial(library.QuantileDMatrix, max_bin=job.params["max_bin"])
    make = library.DMatrix if job.params["tree_method"] == "approx" else quantised
    matrix, binning = timed(lambda: make(x, y, nthread=job.threads))
    if job.rounds == 0:
        return Result(binning)
    params = job.params | {"device": job.device, "nthread": job.threads}
    model, training = timed(lambda: library.train(params, matrix, job.rounds))
    return Result(binning, training, model.predict(library.DMatrix(job.test_x)))


def lightgbm(library: Any, job: Job, quantised: bool = False) -> Result:
    if job.device != "cpu" or job.params["tree_method"] != "hist":
        raise Unsupported("its wheels have only hist on the CPU")
    objectives = {"binary:logistic": "binary", "reg:squarederror": "regression", "multi:softprob": "multiclass"}
    params = {
        "objective": objectives[job.params["objective"]],
        "num_class": job.params.get("num_class", 1),
        "learning_rate": job.params["eta"],
        "max_depth": job.params["max_depth"],
        "num_leaves": job.params.get("max_leaves") or 2 ** job.params["max_depth"],
        "max_bin": job.params["max_bin"] - 1,
        "lambda_l2": 1,
        "min_data_in_leaf": 0,
        "min_sum_hessian_in_leaf": 1,
        "use_quantized_grad": quantised,
        "num_threads": job.threads,
        "verbosity": -1,
    }
    matrix, binning = timed(lambda: library.Dataset(job.x, job.y, params=params).construct())
    if job.rounds == 0:
        return Result(binning)
    model, training = timed(lambda: library.train(params, matrix, job.rounds))
    return Result(binning, training, model.predict(job.test_x))


def catboost(library: Any, job: Job) -> Result:
    if job.params["tree_method"] != "hist":
        raise Unsupported("it has only hist")
    losses = {"binary:logistic": "Logloss", "reg:squarederror": "RMSE", "multi:softprob": "MultiClass"}
    params = {
        "loss_function": losses[job.params["objective"]],
        "iterations": job.rounds,
        "learning_rate": job.params["eta"],
        "depth": job.params["max_depth"] or 16,
        "grow_policy": "Depthwise",
        "l2_leaf_reg": 1,
        "bootstrap_type": "No",
        "random_strength": 0,
        "leaf_estimation_iterations": 1,
        "task_type": "CPU" if job.device == "cpu" else "GPU",
        "thread_count": job.threads,
        "allow_writing_files": False,
        "verbose": False,
    }
    if "max_leaves" in job.params:
        params |= {"grow_policy": "Lossguide", "max_leaves": job.params["max_leaves"]}
    pool = library.Pool(job.x, job.y, thread_count=job.threads)
    _, binning = timed(lambda: pool.quantize(border_count=job.params["max_bin"] - 2))
    if job.rounds == 0:
        return Result(binning)
    model, training = timed(lambda: library.CatBoost(params).fit(pool))
    if job.params["objective"] == "reg:squarederror":
        return Result(binning, training, model.predict(job.test_x))
    shares = model.predict(job.test_x, prediction_type="Probability")
    return Result(binning, training, shares[:, 1] if job.params["objective"] == "binary:logistic" else shares)


PEERS: dict[str, tuple[str, Callable[[Any, Job], Result]]] = {
    "xgboost": ("xgboost", xgboost),
    "lightgbm": ("lightgbm", lightgbm),
    "lightgbm-quantised": ("lightgbm", partial(lightgbm, quantised=True)),
    "catboost": ("catboost", catboost),
}


def installed(names: list[str]) -> dict[str, Contender]:
    """The named peers that can be imported, by name and version."""
    found: dict[str, Contender] = {}
    for name in names:
        module, run = PEERS[name]
        try:
            library = import_module(module)
        except ImportError:
            continue
        found[f"{name} {library.__version__}"] = partial(run, library)
    return found
