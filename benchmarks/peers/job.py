"""What a library is asked to do."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from tables.files import Table

Predictor = Callable[[], np.ndarray]  # of the test rows
WARM_UP_CELLS = 1 << 20
TRANSLATED = {"tree_method", "objective", "num_class", "eta", "max_depth", "max_leaves", "grow_policy", "max_bin"}
TRANSLATED |= {"subsample", "eval_metric"}


def is_cpu(device: str) -> bool:
    return device in ("cpu", "sycl:cpu")


class Unsupported(Exception):
    """The library cannot run this job."""


@dataclass(frozen=True)
class Job:
    table: Table
    params: dict[str, Any]  # in XGBoost's names
    rounds: int  # a job of none only bins
    device: str
    threads: int
    program: Path  # the hedgerow command
    ranks: int = 1

    @property
    def on_gpu(self) -> bool:
        return not is_cpu(self.device)

    @property
    def ordinal(self) -> int:
        return int(self.device.partition(":")[2] or 0)

    def shortened(self) -> Job:
        """Enough of the same work to create a context, start threads, and load or compile kernels."""
        training, validation = self.table.training, self.table.validation
        rows = max(1000, WARM_UP_CELLS // training.features)
        table = replace(self.table, training=training.first(rows), validation=validation and validation.first(rows))
        return replace(self, table=table, rounds=min(self.rounds, 2))

    def require_translatable(self, *extras: str) -> None:
        """For a library with its own names for parameters, which must not be timed on other work."""
        if self.params["tree_method"] != "hist":
            raise Unsupported("it has only hist")
        if others := set(self.params) - TRANSLATED - set(extras):
            raise Unsupported(f"the benchmark knows no counterpart of {', '.join(sorted(others))}")
        if self.params.get("eval_metric", "auc") != "auc":
            raise Unsupported("the benchmark translates no metric but auc")
