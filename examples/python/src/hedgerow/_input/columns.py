"""One column of a table, and the readers of pandas' and Arrow's."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core
from . import arrays
from .names import as_numpy_time, is_missing, name_of

_EPOCH, _DAY = np.datetime64(0, "D"), np.timedelta64(1, "D")
_SMALL = 1 << 20


def _small_naturals(values: NDArray[Any]) -> NDArray[np.intp] | None:
    """The values as indices, if all are small whole numbers from 0. Most categories that are numbers are such."""
    if (
        values.dtype.kind not in "iuf"
        or values.size == 0
        or not 0 <= float(values.min()) <= float(values.max()) < _SMALL
    ):
        return None
    integers = values.astype(np.intp)
    return integers if values.dtype.kind != "f" or np.array_equal(np.floor(values), values) else None


def _distinct(values: NDArray[Any]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The distinct values in order, and the place of each value among those. A table is quicker than sorting."""
    if (integers := _small_naturals(values)) is None or integers.max() > 8 * len(values):
        return np.unique(values, return_inverse=True)
    seen = np.bincount(integers) > 0
    return np.flatnonzero(seen).astype(values.dtype), (np.cumsum(seen) - 1)[integers]


def spread(codes: NDArray[Any], present: NDArray[np.bool_]) -> NDArray[np.int64]:
    """The codes of the rows that are present, with -1 for the others."""
    if len(codes) == len(present):
        return codes.astype(np.int64, copy=False)
    every = np.full(len(present), -1)
    every[present] = codes
    return every


@dataclass(eq=False)
class Levels:
    """The values that a column's codes stand for. They may repeat, and may be missing values."""

    source: Any
    """A NumPy or Arrow array."""

    @cached_property
    def values(self) -> NDArray[Any]:
        if isinstance(self.source, np.ndarray):
            return self.source
        if hasattr(self.source, "storage"):  # an extension type, as for pandas' intervals and periods
            return np.asarray(self.source.to_pandas())
        return np.asarray(self.source.to_numpy(zero_copy_only=False))

    @cached_property
    def names(self) -> list[str | None]:
        if (integers := _small_naturals(self.values)) is not None:
            return list(map(str, integers.tolist()))
        return [None if is_missing(value) else name_of(value) for value in self.values]


@dataclass(eq=False)
class Column:
    """It has Arrow's layout, but the values may also be of NumPy's types for times and objects."""

    values: NDArray[Any]
    rows: int
    validity: NDArray[np.uint8] | None = None
    offset: int = 0
    bits: bool = False
    levels: Levels | None = None
    """With these, the values are codes."""
    is_text: bool = False
    """The codes were made from plain text, which the user has not declared to be categories."""
    unusable_type: str | None = None
    """The name of a type that cannot be a feature's. The values are then placeholders."""

    @staticmethod
    def of(values: NDArray[Any]) -> "Column":
        return Column(values, len(values))

    @staticmethod
    def of_codes(codes: NDArray[Any], levels: Levels) -> "Column":
        """A negative code is a missing value."""
        return Column(codes, len(codes), np.packbits(codes >= 0, bitorder="little"), levels=levels)

    @staticmethod
    def unusable(kind: object, rows: int) -> "Column":
        return Column(np.full(rows, None), rows, unusable_type=str(kind))

    @property
    def time_kind(self) -> str | None:
        """Whether it holds dates or durations, in those words."""
        return {"M": "dates", "m": "durations"}.get(self.values.dtype.kind)

    @property
    def is_objects(self) -> bool:
        return self.values.dtype.kind == "O"

    def unpacked(self) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """A value for each row, and whether it is present."""
        rows = slice(self.offset, self.offset + self.rows)

        def flags(packed: NDArray[Any]) -> NDArray[np.bool_]:
            return np.unpackbits(packed, count=rows.stop, bitorder="little")[rows].view(bool)

        values = flags(self.values) if self.bits else self.values[rows]
        present = ~np.fromiter(map(is_missing, values), bool, self.rows) if self.is_objects else values == values
        return values, present if self.validity is None else present & flags(self.validity)

    def is_empty(self) -> bool:
        """Such a column's type says nothing of its feature."""
        return not self.unpacked()[1].any()

    @cached_property
    def typed(self) -> "Column":
        """Objects as the numbers, dates, durations or text that they are. Raises a TypeError for any others."""
        if not self.is_objects:
            return self
        values, present = self.unpacked()
        samples = dict(zip(map(type, given := values[present]), given, strict=True)).values()
        if any(isinstance(sample, str | bytes) for sample in samples):
            return replace(self.factorized, is_text=True)
        types = {type(as_numpy_time(sample)) for sample in samples}
        if not types & {np.datetime64, np.timedelta64}:
            if all(issubclass(kind, int | np.signedinteger) for kind in types):
                with suppress(OverflowError):  # a double would round large ids before the toolkit could notice
                    integers = np.where(present, values, 0).astype(np.int64)
                    return Column(integers, self.rows, np.packbits(present, bitorder="little"))
            return Column.of(np.where(present, values, np.nan).astype(np.float64))
        if len(types) > 1:
            raise TypeError("dates, durations and numbers cannot share a column")
        times = np.array(list(map(as_numpy_time, given)))
        whole = np.full(self.rows, "NaT", times.dtype)
        whole[present] = times
        return Column.of(whole)

    @cached_property
    def factorized(self) -> "Column":
        """Codes for the distinct values."""
        values, present = replace(self, values=np.ascontiguousarray(self.values)).unpacked()
        if self.is_objects:
            places: dict[object, int] = {}
            given = np.array([places.setdefault(value, len(places)) for value in values[present]], np.intp)
            distinct = np.fromiter(places, object, len(places))
        else:
            distinct, given = _distinct(values if present.all() else values[present])
        return Column.of_codes(spread(given, present), Levels(distinct))

    def without(self, missing: float) -> "Column":
        """With the numbers that equal `missing` as missing values."""
        try:
            column = self.typed
        except (TypeError, ValueError):
            return self  # it is refused, or matched to categories, later
        if column.levels is not None or column.time_kind is not None or self.unusable_type is not None:
            return self
        values, present = column.unpacked()
        return Column(values, self.rows, np.packbits(present & (values != missing), bitorder="little"))

    def numbers(self) -> NDArray[Any]:
        """Dates are days since 1970, as the command reads them, and durations are days."""
        values = self.values - _EPOCH if self.time_kind == "dates" else self.values
        numbers: NDArray[Any] = values / _DAY if values.dtype.kind == "m" else arrays.numbers(values, "X")
        return numbers

    def lent(self) -> tuple[_core.Array, _core.Array | None, int, bool]:
        validity = None if self.validity is None else _core.Array(self.validity)
        return arrays.lend(self.numbers(), None), validity, self.offset, self.bits


def column_of_pandas(series: Any) -> Column:
    kind = series.dtype
    if kind.name == "category":
        return Column.of_codes(series.array.codes, Levels(kind.categories.to_numpy()))
    if hasattr(series, "sparse"):
        return column_of_pandas(series.sparse.to_dense())
    if isinstance(kind, np.dtype) and kind.kind in "biufmMO":
        return Column.of(series.to_numpy())
    if getattr(kind, "tz", None) is not None:
        return Column.of(series.dt.tz_convert(None).to_numpy())
    if kind.name in ("str", "string"):
        codes, distinct = series.factorize()
        return replace(Column.of_codes(codes, Levels(distinct.to_numpy())), is_text=True)
    if not hasattr(series.array, "__arrow_array__"):
        return Column.unusable(kind, len(series))
    array = series.array.__arrow_array__()
    if hasattr(array, "chunks"):
        array = _joined(array)
    return column_of_arrow(array)


def _joined(chunked: Any) -> Any:
    """Arrow cannot join dictionaries that hold nulls."""
    import pyarrow as pa

    if chunked.num_chunks == 1:
        return chunked.chunk(0)
    if pa.types.is_dictionary(chunked.type):
        chunked = pa.chunked_array(map(_without_null_levels, chunked.chunks), chunked.type)
    return chunked.combine_chunks()


def _without_null_levels(array: Any) -> Any:
    import pyarrow as pa

    if array.dictionary.null_count == 0:
        return array
    valid = array.dictionary.is_valid().to_numpy(zero_copy_only=False)
    places = pa.array(np.maximum(np.cumsum(valid) - 1, 0), array.type.index_type, mask=~valid)
    return pa.DictionaryArray.from_arrays(
        places.take(array.indices), array.dictionary.drop_null(), ordered=array.type.ordered
    )


def column_of_arrow(array: Any) -> Column:
    import pyarrow as pa

    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        array = _without_null_levels(array)
        return replace(column_of_arrow(array.indices), levels=Levels(array.dictionary))
    if str(kind).removeprefix("large_").startswith(("string", "binary", "fixed_size_binary")):
        return replace(column_of_arrow(array.dictionary_encode()), is_text=True)
    if types.is_time(kind):
        array = array.cast(pa.time64("ns")).view(pa.duration("ns"))
    if types.is_timestamp(kind) or types.is_date(kind) or types.is_duration(array.type):
        return Column.of(array.to_numpy(zero_copy_only=False))
    if types.is_decimal(kind):
        array = array.cast(pa.string()).cast(pa.float64())  # Arrow's direct casts do not round to the nearest
    if types.is_null(kind) or types.is_float16(kind):
        array = array.cast(pa.float32())
    bits = types.is_boolean(kind)
    if not (bits or types.is_integer(array.type) or types.is_floating(array.type)):
        return Column.unusable(kind, len(array))
    element = np.dtype(np.uint8 if bits else {"float": "float32"}.get(str(array.type), str(array.type)))
    validity, content = array.buffers()
    values = np.frombuffer(content or b"", element, len(content or b"") // element.itemsize)
    return Column(
        values, len(array), np.frombuffer(validity, np.uint8) if array.null_count else None, array.offset, bits
    )
