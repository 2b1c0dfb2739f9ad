"""CatBoost, set to grow trees as the others do instead of its symmetric ones."""

from __future__ import annotations

from typing import Any

from adapters.placement import Rows, time_binning
from job import Job, Predictor
from stopwatch import TRAIN, Stopwatch

LOSSES = {"binary:logistic": "Logloss", "reg:squarederror": "RMSE", "multi:softprob": "MultiClass"}
MOST_DEPTH = 16


def _translate(job: Job) -> dict[str, Any]:
    job.require_translatable()
    given = job.params
    params = {
        "loss_function": LOSSES[given["objective"]],
        "iterations": job.rounds,
        "learning_rate": given["eta"],
        "depth": given["max_depth"] or MOST_DEPTH,
        "grow_policy": "Depthwise",
        "score_function": "L2",
        "l2_leaf_reg": 1,
        "bootstrap_type": "No",
        "random_strength": 0,
        "leaf_estimation_iterations": 1,
        "metric_period": max(1, job.rounds),
        "thread_count": job.threads,
        "allow_writing_files": False,
        "logging_level": "Silent",
    }
    if job.on_gpu:  # by default it reserves nearly all the memory, while the other peers are warming up
        params |= {"task_type": "GPU", "devices": str(job.ordinal), "gpu_ram_part": 0.5}
    if "max_leaves" in given:
        params |= {"grow_policy": "Lossguide", "max_leaves": given["max_leaves"]}
    if "subsample" in given:
        params |= {"bootstrap_type": "Bernoulli", "subsample": given["subsample"]}
    if "eval_metric" in given:
        params |= {"eval_metric": "AUC", "metric_period": 1, "use_best_model": False}
    return params


def fit(library: Any, job: Job, watch: Stopwatch) -> Predictor | None:
    table, params = job.table, _translate(job)
    if table.categorical:
        watch.run.notes.append("is given categories as numbers")  # its own way adds features
    if "num_class" in job.params:
        watch.run.notes.append("grows one tree for all classes")

    def bin_all(training: Rows, validation: list[Rows]) -> list[Any]:
        pools = [library.Pool(*rows, thread_count=job.threads) for rows in (training, *validation)]
        pools[0].quantize(border_count=job.params["max_bin"] - 2)  # with 254 borders, its GPU keeps a cell in a byte
        return pools

    pool, *validation = time_binning(job, watch, bin_all, on_host=True)
    if job.rounds == 0:
        return None
    model = watch.time(TRAIN, lambda: library.CatBoost(params).fit(pool, eval_set=validation or None))
    kind = "RawFormulaVal" if job.params["objective"] == "reg:squarederror" else "Probability"
    return lambda: model.predict(table.test.x(), prediction_type=kind)
