"""A classifier's labels and their codes. Labels on a GPU stay there, but for the first few."""

import json
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import DataConversionWarning

from .._errors import InputError
from . import arrays
from .names import name_of, other_names_of

Classes = NDArray[Any]
ATTRIBUTE = "class_names"  # which the command reads and writes too


@dataclass
class Labelling:
    classes: Classes
    multilabel: bool = False
    """Then y has a column of 0 and 1 for each class."""


def labels_of(y: Any) -> Any:
    """One column, or for multilabel classes several."""
    labels = arrays.plain(y.toarray() if hasattr(y, "toarray") else y)
    if isinstance(y, list | tuple) and labels.dtype.kind == "U":
        labels = labels if all(isinstance(label, str) for label in np.array(y, object).flat) else np.array(y, object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected: give y the shape (n_samples,)"
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        return labels[:, 0]
    if labels.ndim not in (1, 2):
        raise InputError(f"y should be a 1d array of classes, but it has the shape {tuple(labels.shape)}")
    return labels


def check_form(labels: Any, labelling: Labelling) -> None:
    wanted = (len(labelling.classes),) if labelling.multilabel else ()
    if tuple(labels.shape[1:]) != wanted:
        form = f"{wanted[0]} columns" if wanted else "one column"
        raise InputError(f"y has the shape {tuple(labels.shape)}, but the model's labels have {form}")
    with arrays.device_of(labels):
        if labelling.multilabel and not ((labels == 0) | (labels == 1)).all():
            raise InputError(
                "a y of several columns must hold only 0 and 1. For more classes, fit a model to each column"
            )


def _others(labels: Any, classes: Classes) -> Any:
    """The labels that are none of the classes. Counting is the quickest way to find that there are none."""
    library = arrays.library_of(labels)
    count = np.count_nonzero if library is np else library.sum  # which CuPy does not have to compile first
    if len(classes) <= 16 and sum(int(count(labels == one)) for one in classes.tolist()) == len(labels):
        return labels[:0]
    return labels[~library.isin(labels, arrays.beside(classes, labels))]


def classes_in(labels: Any) -> Classes:
    """Sorting all the labels would take a good part of a fit, and the first few usually have every class."""
    try:
        with arrays.device_of(labels):
            first: Classes = np.unique(arrays.to_numpy(labels[:4096]))
            if len(labels) <= 4096 or len(others := _others(labels, first)) == 0:
                return first
            return np.union1d(first, arrays.to_numpy(arrays.library_of(labels).unique(others)))
    except TypeError as error:
        raise InputError(f"Unknown label type: y mixes types, or has missing labels ({error})") from error


def merged(found: Iterable[Classes]) -> Classes:
    classes: Classes = np.unique(np.concatenate([some for some in found if len(some) > 0] or [np.empty(0)]))
    if classes.dtype.kind == "c":
        raise InputError("Complex data not supported: classes are whole numbers, booleans or text")
    if classes.dtype.kind == "f" and not np.isfinite(classes).all():
        raise InputError("y contains NaN or infinity, which is not a class")
    if classes.dtype.kind == "f" and (classes % 1 != 0).any():
        raise InputError("Unknown label type: continuous. A classifier needs classes: use Regressor for numbers")
    if classes.dtype.kind not in "biufU" and not all(isinstance(name, str) for name in classes):
        raise InputError(f"Unknown label type: {classes.dtype}. Classes are whole numbers, booleans or text")
    if len(classes) < 2:
        raise InputError(f"y has {len(classes)} class{'' if len(classes) else 'es'}, and a classifier needs at least 2")
    return classes


def _are_codes(classes: Classes) -> bool:
    return classes.dtype.kind in "iuf" and np.array_equal(classes, np.arange(len(classes)))


def check_known(labels: Any, classes: Classes) -> None:
    with arrays.device_of(labels):
        if len(unknown := _others(labels, classes)) > 0:
            raise InputError(f"y has the class {unknown[:1].tolist()[0]!r}, which the model does not")


def encode(labels: Any, classes: Classes) -> Any:
    if _are_codes(classes) or classes.dtype.kind == "b" or len(labels) == 0:
        return arrays.as_type(labels, "float32") if len(labels) > 0 else np.empty(0)
    with arrays.device_of(labels):
        codes = arrays.library_of(labels).searchsorted(arrays.beside(classes, labels), labels)
    return arrays.as_type(codes, "float32")


def decode(codes: Any, classes: Classes) -> Any:
    """Text can only be in a NumPy array."""
    if classes.dtype.kind not in "biuf":
        return classes[arrays.to_numpy(codes)]
    with arrays.device_of(codes):
        return arrays.beside(classes, codes)[codes]


def weights_by_name(class_weight: Mapping[Any, float], classes: Classes) -> NDArray[np.float64]:
    """Keys are matched as categories are, since Spark saves them as text."""
    places = {name: at for at, value in enumerate(classes) for name in (*other_names_of(value), name_of(value))}
    if unknown := [key for key in class_weight if name_of(key) not in places]:
        raise InputError(f"class_weight names {unknown}, but the classes of y are {classes.tolist()}")
    weights = np.ones(len(classes))
    for key, weight in class_weight.items():
        if not isinstance(weight, Real) or not 0 <= float(weight) < np.inf:
            raise InputError(f"class_weight gives {key!r} the weight {weight!r}: use a number of 0 or more")
        weights[places[name_of(key)]] = weight
    return weights


def as_attributes(classes: Classes) -> dict[str, str]:
    """As the command would write them: plain codes need none."""
    if _are_codes(classes):
        return {}
    values = classes.astype(np.int64) if classes.dtype.kind == "f" and abs(classes).max() < 2**63 else classes
    return {ATTRIBUTE: json.dumps(values.tolist(), separators=(",", ":"), ensure_ascii=False)}


def from_attributes(attributes: dict[str, str], count: int) -> Classes:
    if ATTRIBUTE not in attributes:
        return np.arange(count)
    try:
        classes = np.array(json.loads(attributes[ATTRIBUTE]))
    except ValueError:
        classes = np.empty(0)
    if classes.shape != (count,):
        raise InputError(f"the model's attribute {ATTRIBUTE!r} is not a list of {count} classes")
    return classes
