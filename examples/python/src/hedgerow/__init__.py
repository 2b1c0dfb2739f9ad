"""Gradient-boosted trees in scikit-learn's conventions.

`hedgerow.dask` and `hedgerow.spark` have the estimators for clusters, and `hedgerow.plot` draws models.
"""

from importlib import import_module
from typing import Any

from ._core import version as __version__
from ._dataset import Dataset
from ._errors import CollectiveError, DeviceError, Error, InputError, UnseenCategoryWarning
from ._estimator import cv
from ._estimators import Classifier, Ranker, Regressor
from ._functions import Metric
from ._input.rows import Rows
from ._model import Model
from ._progress import Progress
from ._team import CrossValidation

__all__ = [
    "Classifier",
    "CollectiveError",
    "CrossValidation",
    "Dataset",
    "DeviceError",
    "Error",
    "InputError",
    "Metric",
    "Model",
    "Progress",
    "Ranker",
    "Regressor",
    "Rows",
    "UnseenCategoryWarning",
    "__version__",
    "cv",
]


def __getattr__(name: str) -> Any:
    """matplotlib is imported only for those who plot."""
    if name != "plot":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(".plot", __name__)
