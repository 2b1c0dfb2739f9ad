"""The Arrow columns that Spark gives a task, as arrays and sparse matrices."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from .._errors import InputError


def numpy_of(column: Any, name: str) -> Any:
    """A column of lists is a matrix. A null is NaN."""
    if not hasattr(column, "value_lengths"):
        return column.to_numpy(zero_copy_only=False)
    width = _common_width(column.value_lengths(), name)
    return column.flatten().to_numpy(zero_copy_only=False).reshape(len(column), width)


def has_sparse_vectors(column: Any) -> bool:
    return pa.types.is_struct(column.type) and bool(pc.any(pc.equal(pc.struct_field(column, "type"), 0)).as_py())


def matrix_of(column: Any, name: str, sparse: bool) -> Any:
    """From lists, or from the fields of Spark's vectors. If any of those is sparse, `sparse` must be true."""
    if not pa.types.is_struct(column.type):
        return numpy_of(column, name)
    sizes, indices, values = (pc.struct_field(column, field) for field in ("size", "indices", "values"))
    if not sparse:
        return numpy_of(values, name)
    width = _common_width(pc.coalesce(sizes, values.value_lengths()), name)
    lengths, is_dense = values.value_lengths().to_numpy(), sizes.is_null().to_numpy(zero_copy_only=False)
    in_dense_row = np.repeat(is_dense, lengths)
    columns = np.empty(len(in_dense_row), np.int32)
    columns[in_dense_row] = np.arange(is_dense.sum() * width) % width
    columns[~in_dense_row] = indices.flatten()
    return csr_array((values.flatten().to_numpy(), columns, np.append(0, np.cumsum(lengths))), (len(column), width))


def _common_width(lengths: Any, name: str) -> int:
    least, most = (int(bound.as_py()) for bound in pc.min_max(lengths.fill_null(0)).values())
    if least != most or most == 0:
        raise InputError(f"every row of {name} must have as many values, but some have {least} and some {most}")
    return most
