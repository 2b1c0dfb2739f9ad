"""hessboost, which takes XGBoost's parameters. It bins on the host, and uploads the bins as it starts to train."""

from __future__ import annotations

from typing import Any

from adapters.placement import Rows, time_binning
from adapters.xgboost import feature_types
from job import Job, Predictor, Unsupported
from stopwatch import TRAIN, Stopwatch


def fit(library: Any, job: Job, watch: Stopwatch) -> Predictor | None:
    table, approx = job.table, job.params["tree_method"] == "approx"
    if approx and job.on_gpu:
        raise Unsupported("it has approx only on the CPU")
    if approx and job.rounds == 0:
        raise Unsupported("its approx bins nothing until it trains")
    options = feature_types(table) | {"copy": not table.training.dense}

    def bin_all(training: Rows, validation: list[Rows]) -> list[Any]:
        matrices = [library.DMatrix(*rows, **options) for rows in (training, *validation)]
        if not approx:
            # The GPU refuses a BinnedMatrix, but making one leaves its bins in the DMatrix, where training finds them.
            library.BinnedMatrix(matrices[0], job.params["max_bin"])
        return matrices

    matrix, *validation = time_binning(job, watch, bin_all, on_host=True)
    if job.rounds == 0:
        return None
    params, evals = job.params | {"device": job.device, "nthread": job.threads}, [(v, "valid") for v in validation]
    model = watch.time(TRAIN, lambda: library.train(params, matrix, job.rounds, evals=evals, verbose_eval=False))
    return lambda: model.predict(library.DMatrix(table.test.x(), **options))
