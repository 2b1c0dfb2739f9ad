"""XGBoost, whose names the parameters have."""

from __future__ import annotations

import json
from functools import partial
from typing import Any

from adapters.placement import Rows, time_binning
from job import Job, Predictor, Unsupported
from stopwatch import TRAIN, Stopwatch
from tables.files import Table


def feature_types(table: Table) -> dict[str, Any]:
    kinds = ["c" if feature in table.categorical else "q" for feature in range(table.training.features)]
    return {"feature_types": kinds, "enable_categorical": True} if table.categorical else {}


def fit(library: Any, job: Job, watch: Stopwatch) -> Predictor | None:
    table, approx = job.table, job.params["tree_method"] == "approx"
    if job.on_gpu and not library.build_info()["USE_CUDA"]:
        raise Unsupported("this build has no CUDA")
    if approx and job.rounds == 0:
        raise Unsupported("its approx bins nothing until it trains")
    options = feature_types(table) | {"nthread": job.threads}
    make = library.DMatrix if approx else partial(library.QuantileDMatrix, max_bin=job.params["max_bin"])

    def bin_all(training: Rows, validation: list[Rows]) -> tuple[Any, list[tuple[Any, str]]]:
        matrix = make(*training, **options)
        cuts = {} if approx else {"ref": matrix}
        return matrix, [(make(*rows, **cuts, **options), "valid") for rows in validation]

    matrix, evals = time_binning(job, watch, bin_all)
    if job.rounds == 0:
        return None
    params = job.params | {"device": job.device, "nthread": job.threads}
    model = watch.time(TRAIN, lambda: library.train(params, matrix, job.rounds, evals=evals, verbose_eval=False))
    if job.on_gpu and json.loads(model.save_config())["learner"]["generic_param"]["device"] == "cpu":
        raise RuntimeError("it fell back to the CPU")

    def predict() -> Any:
        """On the CPU, which reads the test rows in place."""
        model.set_param({"device": "cpu"})
        return model.inplace_predict(table.test.x())

    return predict
