"""The toolkit's exceptions."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")

PYTHON_NAMES = {
    "eta": "learning_rate",
    "lambda": "reg_lambda",
    "alpha": "reg_alpha",
    "nthread": "n_jobs",
    "num_round": "n_estimators",
    "seed": "random_state",
}
_QUOTED_OR_PARAMETER = re.compile(r"(?<!\w)'.*?'(?!\w)|\b(eta|lambda|nthread|num_round|(?:alpha|seed)(?==))\b")


class Error(Exception):
    """The base of the others."""


class InputError(Error, ValueError):
    """Data, a parameter, a device name or a model file is wrong."""


class DeviceError(Error, RuntimeError):
    """The device failed, or ran out of memory."""


class CollectiveError(Error, RuntimeError):
    """Another worker failed or did not answer."""


class UnseenCategoryWarning(UserWarning):
    """Rows to predict or to validate have a category that the model lacks."""


def in_python_names(message: str) -> str:
    """The toolkit's messages have XGBoost's names for parameters. What they quote is the user's, and stays."""
    return _QUOTED_OR_PARAMETER.sub(lambda found: PYTHON_NAMES.get(found[1], found[0]), message)


def check_each(items: Iterable[T], step: Callable[[T], object]) -> None:
    """Takes the step for every item, and then raises all their faults at once."""
    faults = []
    for item in items:
        try:
            step(item)
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(dict.fromkeys(faults)))
