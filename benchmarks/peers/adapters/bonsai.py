"""bonsai, which is `bonsai-gbt` to pip."""

from __future__ import annotations

from typing import Any

from adapters.placement import Rows, time_binning
from job import Job, Predictor, Unsupported
from stopwatch import TRAIN, Stopwatch

OBJECTIVES = {"binary:logistic": "logloss", "reg:squarederror": "mse", "multi:softprob": "softmax"}
ANY_DEPTH = 255


def _translate(job: Job) -> dict[str, Any]:
    job.require_translatable("colsample_bytree")
    given = job.params
    grower = "leafwise" if given.get("grow_policy") == "lossguide" else "depthwise"
    params = {
        "dispatch.objective_name": OBJECTIVES[given["objective"]],
        "dispatch.grower_name": f"cuda_{grower}" if job.on_gpu else grower,
        "booster.n_iters": job.rounds,
        "booster.learning_rate": given["eta"],
        "tree.max_depth": given["max_depth"] or ANY_DEPTH,
        "tree.max_leaves": given.get("max_leaves") or 2 ** given["max_depth"],
        "tree.feature_fraction": given.get("colsample_bytree", 1.0),
        "tree.lambda_l2": 1.0,
        "tree.min_child_hess": 1.0,
        "tree.min_data_in_leaf": 1,
        "parallel.n_threads": job.threads,
        "parallel.device_id": job.ordinal,
    }
    if "num_class" in given:
        params["objective.n_classes"] = given["num_class"]
    if "subsample" in given:
        params |= {"dispatch.sampler_name": "bernoulli", "sampler.subsample": given["subsample"]}
    return params


def fit(library: Any, job: Job, watch: Stopwatch) -> Predictor | None:
    table, params = job.table, _translate(job)
    if not table.training.dense:
        raise Unsupported("it takes only dense tables")
    if table.categorical:
        watch.run.notes.append("takes categories as numbers")
    if table.validation:
        watch.run.notes.append("scores its loss, not AUC")
    where = {"device": "cuda", "device_id": job.ordinal} if job.on_gpu else {"device": "cpu"}

    def bin_all(training: Rows, validation: list[Rows]) -> tuple[Any, Any]:
        # One bin fewer, as in its own default and benchmarks.
        matrix = library.Dataset(*training, max_bin=job.params["max_bin"] - 1, n_threads=job.threads, **where)
        return matrix, library.Dataset(*validation[0], reference=matrix, n_threads=job.threads) if validation else None

    matrix, eval_set = time_binning(job, watch, bin_all)
    if job.rounds == 0:
        return None
    model = watch.time(TRAIN, lambda: library.train(params, matrix, eval_set=eval_set))
    predict = model.predict if job.params["objective"] == "reg:squarederror" else model.predict_proba
    return lambda: predict(table.test.x())
