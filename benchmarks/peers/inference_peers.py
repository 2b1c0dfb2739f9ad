"""The libraries that inference.py times from Python. Each prepares a call that predicts some rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from stopwatch import timed

Call = Callable[[], Any]  # returns once the device has finished
Timing = tuple[float, np.ndarray]  # the seconds of a call, and its predictions in one dimension
MOST_CALLS, ENOUGH_SECONDS = 200, 0.02  # as in inference_times.cpp


@dataclass(frozen=True)
class Peer:
    model_file: Path
    device: str
    threads: int

    @cached_property
    def arrays(self) -> Any:
        return import_module("cupy") if self.device == "cuda" else np

    def prepare(self, kind: str, x: np.ndarray) -> Call:
        raise NotImplementedError

    def time(self, call: Call) -> Timing:
        """The median of as many calls as are quick."""
        times: list[float] = []
        while len(times) < MOST_CALLS and sum(times) < ENOUGH_SECONDS:
            result = None  # so that a GPU's pool can lend the same memory again
            result, seconds = timed(call)
            times.append(seconds)
        return median(times), (self.arrays.asnumpy(result) if self.device == "cuda" else np.asarray(result)).ravel()


class XGBoost(Peer):
    @cached_property
    def module(self) -> Any:
        xgboost: Any = import_module("xgboost")
        if self.device == "cuda" and not xgboost.build_info()["USE_CUDA"]:
            raise SystemExit("this XGBoost has no CUDA, and would fall back to the CPU")
        return xgboost

    @cached_property
    def model(self) -> Any:
        return self.module.Booster({"device": self.device, "nthread": self.threads}, model_file=self.model_file)

    def prepare(self, kind: str, x: np.ndarray) -> Call:
        # A warm-up, which on a GPU also fills its pools of memory.
        self._call(kind, x if self.device == "cuda" else x[: max(1, len(x) // 100)])()
        return self._call(kind, x)

    def _call(self, kind: str, x: np.ndarray) -> Call:
        synchronise = self.arrays.cuda.Device().synchronize if self.device == "cuda" else lambda: None
        model, rows = self.model, self.arrays.asarray(x)
        matrix = None if kind == "batch" else self.module.DMatrix(rows)
        synchronise()

        def predict() -> Any:
            result = model.inplace_predict(rows) if matrix is None else model.predict(matrix, **{f"pred_{kind}": True})
            synchronise()
            return result

        return predict


class NvForest(Peer):
    """It gives only values. Its own search chooses its layout and chunk size for each size of batch."""

    MOST_TUNING_ROWS = 500_000

    @cached_property
    def model(self) -> Any:
        return import_module("nvforest").load_model(self.model_file, device="gpu", precision="single")

    def prepare(self, kind: str, x: np.ndarray) -> Call:
        rows = self.arrays.asarray(x)
        method = "predict_proba" if hasattr(self.model, "predict_proba") else "predict"
        tuned = self.model.optimize(data=rows[: self.MOST_TUNING_ROWS], predict_method=method, timeout=0.05)
        predict = getattr(tuned, method)
        predict(rows)
        return lambda: predict(rows)


class OneDal(Peer):
    """It gives only values, on a CPU."""

    @cached_property
    def model(self) -> Any:
        library: Any = import_module("daal4py")
        library.daalinit(self.threads)
        return library.mb.convert_model(XGBoost(self.model_file, self.device, self.threads).model)

    def prepare(self, kind: str, x: np.ndarray) -> Call:
        def predict(rows: np.ndarray) -> Any:
            if not self.model.is_classifier_:
                return self.model.predict(rows)
            chances = self.model.predict_proba(rows)
            return chances[:, 1] if chances.shape[1] == 2 else chances

        predict(x[: max(1, len(x) // 100)])
        return lambda: predict(x)
