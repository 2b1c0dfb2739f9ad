"""Times a prediction for one NumPy row through each library's scikit-learn estimator, in microseconds.

The models have 100 trees of depth 6 on 28 features. Runs are interleaved, and times are medians.
"""

from __future__ import annotations

from functools import partial
from importlib import import_module
from statistics import median
from timeit import timeit
from typing import Any

import numpy as np

from views.markdown_table import print_table

HEADER = ["Library", "Regressor.predict", "Classifier.predict", "Classifier.predict_proba"]
LIBRARIES: dict[str, tuple[str, dict[str, Any]]] = {
    "hedgerow": ("", {}),
    "xgboost": ("XGB", {}),
    "lightgbm": ("LGBM", {"num_leaves": 64, "verbose": -1}),
}
CALLS = 1000


def main() -> None:
    x = np.random.default_rng(0).normal(size=(20_000, 28))
    y = np.sin(x).sum(1)
    calls = {}
    for library, (prefix, params) in LIBRARIES.items():
        regressor, classifier = (
            getattr(import_module(library), prefix + kind)(n_estimators=100, max_depth=6, **params).fit(x, labels)
            for kind, labels in (("Regressor", y), ("Classifier", y > 0))
        )
        for column, call in enumerate((regressor.predict, classifier.predict, classifier.predict_proba), 1):
            calls[library, HEADER[column]] = partial(call, x[:1])
    runs = [{key: timeit(call, number=CALLS) / CALLS for key, call in calls.items()} for _ in range(7)]
    rows = [
        {HEADER[0]: library} | {name: f"{1e6 * median(run[library, name] for run in runs):.1f}" for name in HEADER[1:]}
        for library in LIBRARIES
    ]
    print_table(HEADER, rows)


if __name__ == "__main__":
    main()
