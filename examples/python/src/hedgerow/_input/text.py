"""What a column of text means: categories, unless it spells dates, or the feature is known to be numbers."""

import datetime
import re
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from .._errors import InputError
from .columns import Column
from .names import as_numpy_time, name_of

_DATE = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d(:?\d\d)?)?)?")  # the command's forms
# Fractions, also as amounts such as $1,234.50 or 2.5%, and dates with slashes. The command judges Parquet's text alike.
_MEASURED = re.compile(r"[-+$€£¥₹ ]*(\d[\d,]*)?[.,]\d+(e[-+]?\d+)?[%$€£¥₹ ]*|\d+/\d+/\d+", re.IGNORECASE)


def _number(value: Any) -> float:
    return float({"true": 1, "false": 0}.get(value.lower(), value) if isinstance(value, str) else value)


def _date(value: Any) -> Any:
    if isinstance(value, str) and _DATE.fullmatch(value):
        value = datetime.datetime.fromisoformat(value)
    if not isinstance(time := as_numpy_time(value), np.datetime64):
        raise ValueError(value)
    return time


def _duration(value: Any) -> Any:
    """ISO 8601's or pandas' spelling. A bare number has no unit."""
    if isinstance(value, str) and re.search("[a-z:]", value, re.IGNORECASE) and "pandas" in sys.modules:
        value = sys.modules["pandas"].Timedelta(value)
    if not isinstance(time := as_numpy_time(value), np.timedelta64):
        raise ValueError(value)
    return time


_READERS: dict[str, tuple[Callable[[Any], Any], Any]] = {
    "numbers": (_number, np.nan),
    "dates": (_date, np.datetime64("NaT", "us")),
    "durations": (_duration, np.timedelta64("NaT", "us")),
}


def parsed(column: Column, kind: str) -> Column | None:
    """As numbers, dates or durations, if all its text spells them. Empty text is a missing value."""
    assert column.levels is not None
    read, nothing = _READERS[kind]
    try:
        levels = np.array([*(nothing if value == "" else read(value) for value in column.levels.values), nothing])
    except (TypeError, ValueError):
        return None
    codes, present = column.unpacked()
    return Column.of(levels[np.where(present, codes, -1)])


def first_misspelt(column: Column, kind: str) -> str:
    """For a message on why text could not be `parsed`."""
    assert column.levels is not None
    for value in filter(None, column.levels.values):
        try:
            _READERS[kind][0](value)
        except (TypeError, ValueError):
            return name_of(value)
    return ""


def for_training(column: Column, label: str) -> Column:
    """Dates, or else categories. Text that is mostly measurements could be meant either way."""
    assert column.levels is not None
    if (dates := parsed(column, "dates")) is not None:
        return dates
    values = column.levels.values
    sample = values[:: len(values) // 1000 + 1]
    measured = [
        value
        for value in sample
        if not isinstance(value, str | bytes) or _MEASURED.fullmatch(text := name_of(value)) or _DATE.fullmatch(text)
    ]
    if 2 * len(measured) > len(sample):
        raise InputError(
            f"the column {label} has text, but most of its values are numbers or dates, such as {measured[0]!r}: "
            "convert it with to_numeric or to_datetime, or with astype('category') if they are names"
        )
    return column
