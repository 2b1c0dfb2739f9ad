"""Finding which worker holds each partition of Dask's arrays and data frames."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import dask.array
import numpy as np
from dask.base import is_dask_collection
from distributed import Client, futures_of, wait

from .._errors import InputError
from .._input.rows import Part
from .cluster import PLACE_BITS
from .dask_order import check_alike, check_same_index, check_same_shuffles

Partition = tuple[int, dict[str, Any]]
"""Its number, and the fields of a Part: as futures on the client, and as their values on a worker."""


def in_row_blocks(collection: Any, like: Any = None) -> Any:
    """An array gets one block across, and the rows of `like` if both are known."""
    if not isinstance(collection, dask.array.Array):
        return collection
    rows = collection.chunks[0]
    if isinstance(like, dask.array.Array) and like.shape[0] == collection.shape[0]:  # NaN if it is not known
        rows = like.chunks[0]
    chunks = (rows, *((size,) for size in collection.shape[1:]))
    return collection if chunks == collection.chunks else collection.rechunk(chunks)


def _with_known_categories(X: Any) -> Any:
    if isinstance(X, dask.array.Array) or X.ndim != 2:
        return X
    unknown = [name for name, kind in X.dtypes.items() if kind == "category" and not X[name].cat.known]
    return X.categorize(columns=unknown, index=False) if unknown else X


def computed_together(collections: dict[str, Any], run: Callable[[list[Any]], Sequence[Any]]) -> dict[str, Any]:
    """Runs the arrays at once, and the data frames. Each kind then shares its tasks, and is partitioned alike."""
    results: dict[str, Any] = {}
    for arrays in (True, False):
        if alike := {name: of for name, of in collections.items() if isinstance(of, dask.array.Array) == arrays}:
            results |= zip(alike, run(list(alike.values())), strict=True)
    return results


def partitions_by_worker(client: Client, whole: Part) -> dict[str, list[Partition]]:
    """Waits for the features, which then stay where they are. The other fields are fetched to them."""
    if whole.store is not None:
        raise InputError("a hedgerow.Dataset keeps its bins in one process: on Dask, persist X and give it with y")
    given = {name: value for name, value in vars(whole).items() if value is not None}
    for name, value in given.items():
        if not is_dask_collection(value):
            raise InputError(f"{name} must be a Dask array, data frame or series, not {type(value).__name__}")
    check_same_shuffles(given)
    X = given["X"] = _with_known_categories(in_row_blocks(whole.X))
    persisted = computed_together({name: in_row_blocks(value, X) for name, value in given.items()}, client.persist)
    futures = {name: sorted(futures_of(of), key=attrgetter("key")) for name, of in persisted.items()}
    for name, own in futures.items():
        check_alike(len(futures["X"]), name, len(own))
    for future in wait([future for own in futures.values() for future in own]).done:
        if future.status != "finished":
            future.result()
    holders = client.who_has(futures["X"])
    partitions: dict[str, list[Partition]] = defaultdict(list)
    for number, future in enumerate(futures["X"]):
        least_busy = min(holders[future.key], key=lambda worker: (len(partitions.get(worker, ())), worker))
        partitions[least_busy].append((number, {name: own[number] for name, own in futures.items()}))
    return partitions


def parts_of(partitions: list[Partition]) -> list[Part]:
    for _, fields in partitions:
        check_same_index(fields)
    return [
        Part(**fields, row_ids=np.arange(fields["X"].shape[0]) + (number << PLACE_BITS))
        for number, fields in partitions
    ]
