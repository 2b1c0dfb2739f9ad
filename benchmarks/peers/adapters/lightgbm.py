"""LightGBM, and Falcata, which is a fork with the same interface."""

from __future__ import annotations

from typing import Any

from adapters.placement import Rows, time_binning
from job import Job, Predictor, Unsupported
from stopwatch import TRAIN, Stopwatch

OBJECTIVES = {
    "binary:logistic": "binary",
    "reg:squarederror": "regression",
    "multi:softprob": "multiclass",
    "rank:ndcg": "lambdarank",
}


def translated(given: dict[str, Any], threads: int) -> dict[str, Any]:
    """With a leaf for every place in a full tree, growing leaf by leaf gives the depth-wise tree."""
    return {
        "objective": OBJECTIVES[given["objective"]],
        "num_class": given.get("num_class", 1),
        "metric": given.get("eval_metric", "None"),
        "learning_rate": given["eta"],
        "max_depth": given["max_depth"] or -1,
        "num_leaves": given.get("max_leaves") or 2 ** given["max_depth"],
        "max_bin": given["max_bin"] - 1,
        "feature_fraction": given.get("colsample_bytree", 1),
        "feature_fraction_bynode": given.get("colsample_bynode", 1),
        "bagging_fraction": given.get("subsample", 1),
        "bagging_freq": int("subsample" in given),
        "lambda_l2": 1,
        "min_data_in_leaf": 1,
        "min_sum_hessian_in_leaf": 1,
        "num_threads": threads,
        "verbosity": -1,
    }


def _translate(job: Job) -> dict[str, Any]:
    job.require_translatable("colsample_bytree", "colsample_bynode")
    return translated(job.params, job.threads) | {
        "device_type": "cuda" if job.on_gpu else "cpu",
        "gpu_device_id": job.ordinal,
    }


def _fit(library: Any, job: Job, watch: Stopwatch, params: dict[str, Any], on_host: bool) -> Predictor | None:
    options = {"params": params, "categorical_feature": list(job.table.categorical) or "auto"}

    def bin_all(training: Rows, validation: list[Rows]) -> tuple[Any, list[Any]]:
        matrix = library.Dataset(*training, **options).construct()
        return matrix, [library.Dataset(*rows, reference=matrix, **options).construct() for rows in validation]

    matrix, sets = time_binning(job, watch, bin_all, on_host)
    if job.rounds == 0:
        return None
    keep = {"keep_training_booster": True}  # which spares the model a round trip through text
    model = watch.time(TRAIN, lambda: library.train(params, matrix, job.rounds, valid_sets=sets, **keep))
    return lambda: model.predict(job.table.test.x())


def fit(library: Any, job: Job, watch: Stopwatch, quantised: bool = False) -> Predictor | None:
    try:
        return _fit(library, job, watch, _translate(job) | {"use_quantized_grad": quantised}, on_host=True)
    except library.basic.LightGBMError as error:
        if "not enabled in this build" in str(error):
            raise Unsupported("this build has no CUDA") from error
        raise


def fit_falcata(library: Any, job: Job, watch: Stopwatch) -> Predictor | None:
    """Only its GPU has fixed point."""
    params = _translate(job) | {"quant_mode": "fixedpoint" if job.on_gpu else "none"}
    return _fit(library, job, watch, params, on_host=False)
