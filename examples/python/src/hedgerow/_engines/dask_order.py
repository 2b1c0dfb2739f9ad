"""Dask pairs collections by the places of their rows. These checks refuse those whose places may differ."""

import re
from collections.abc import Mapping
from typing import Any

import dask.array
import numpy as np
from dask.base import is_dask_collection

from .._errors import InputError

# The tasks with which a data frame's shuffles and joins begin. Dask never fuses them with others, so their names last.
_SHUFFLE = re.compile(r"zpartd-|shuffle-transfer-|hash-join-transfer-|(group|inter)-.*(shuffle|broadcastjoin)-")


def _shuffles_in(collection: Any) -> frozenset[str]:
    keys = collection.__dask_graph__() if is_dask_collection(collection) else ()
    return frozenset(filter(_SHUFFLE.match, {str(key[0] if isinstance(key, tuple) else key) for key in keys}))


def check_same_shuffles(fields: Mapping[str, Any]) -> None:
    """Data frames are computed together and have an index. But each array taken from one has a shuffle of its own."""
    if all(is_dask_collection(value) and not isinstance(value, dask.array.Array) for value in fields.values()):
        return
    of_features = _shuffles_in(fields["X"])
    for name, value in fields.items():
        if name != "X" and _shuffles_in(value) != of_features:
            raise InputError(
                f"X and {name} do not come from one run of a shuffle or a join, so their rows may not be aligned: "
                "give them as columns of the data frame, or persist it before taking arrays from it"
            )


def _only_counts(index: Any) -> bool:
    """From 0, and perhaps from 0 again in each partition."""
    labels = index.to_numpy()
    return labels.dtype.kind == "i" and bool(((np.diff(labels, prepend=-1) == 1) | (labels == 0)).all())


def check_same_index(fields: Mapping[str, Any]) -> None:
    """Takes computed rows. An index that only counts them says nothing, unless the other is the same out of order."""
    indices = {name: value.index for name, value in fields.items() if hasattr(value, "iloc")}
    own = indices.get("X")
    for name, index in indices.items():
        if own is None or len(index) != len(own) or index.equals(own):
            continue
        if not (_only_counts(own) or _only_counts(index)) or (own.isin(index).all() and index.isin(own).all()):
            raise InputError(
                f"a partition of X and that of {name} differ in their index, so their rows are not aligned: take both "
                "from one data frame, and persist that rather than each. To pair them by place, reset both indices"
            )


def check_alike(of_features: int, name: str, partitions: int) -> None:
    if partitions != of_features:
        remedy = "divide them alike. If they come from one data frame, persist it before taking its columns"
        raise InputError(f"X has {of_features} partitions but {name} has {partitions}: {remedy}")
