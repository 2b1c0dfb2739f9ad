"""Each library behind one call, which bins a job's table and trains on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from adapters import bonsai, catboost, hedgerow, hessboost, lightgbm, xgboost
from job import Job, Predictor
from stopwatch import Stopwatch


@dataclass(frozen=True)
class Adapter:
    module: str | None  # what to import and pass to `fit`
    fit: Callable[[Any, Job, Stopwatch], Predictor | None]


OURS, YARDSTICK = "hedgerow", "xgboost"
PEERS = {
    YARDSTICK: Adapter("xgboost", xgboost.fit),
    "lightgbm": Adapter("lightgbm", lightgbm.fit),
    "lightgbm-quantised": Adapter("lightgbm", partial(lightgbm.fit, quantised=True)),
    "catboost": Adapter("catboost", catboost.fit),
    "falcata": Adapter("falcata", lightgbm.fit_falcata),
    "bonsai-gbt": Adapter("bonsai", bonsai.fit),
    "hessboost": Adapter("hessboost", hessboost.fit),
}
ADAPTERS = {OURS: Adapter(None, hedgerow.fit), **PEERS}
