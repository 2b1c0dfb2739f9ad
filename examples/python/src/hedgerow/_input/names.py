"""A model knows columns and categories by text. These rules give equal values the same text, whatever their types."""

import datetime
import sys
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import numpy as np

_FRACTIONAL = float | np.floating | Decimal
_MAY_BE_NAN = _FRACTIONAL | datetime.datetime | np.datetime64 | np.timedelta64


def is_missing(value: Any) -> bool:
    if value is None or value is getattr(sys.modules.get("pandas"), "NA", None):
        return True
    return isinstance(value, _MAY_BE_NAN) and bool(value != value)


def as_numpy_time(value: Any) -> Any:
    """Dates become datetime64 in UTC, and durations and times of day timedelta64. Other values stay as they are."""
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value, None) - datetime.datetime.min
    if not isinstance(value, datetime.date | datetime.timedelta):
        return value
    if hasattr(value, "asm8"):  # pandas' types, whose nanoseconds NumPy's constructors drop
        return value.asm8
    if isinstance(value, datetime.datetime) and value.tzinfo is not None:
        value = value.astimezone(datetime.UTC).replace(tzinfo=None)
    return np.timedelta64(value) if isinstance(value, datetime.timedelta) else np.datetime64(value)


def name_of(value: Any) -> str:
    if isinstance(value, str):
        return str(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, tuple):
        return " ".join(map(name_of, value))  # as XGBoost names the columns of a MultiIndex
    if isinstance(value, _FRACTIONAL) and float(value).is_integer() and value == int(value):
        return str(int(value))
    if isinstance(value, Decimal):
        return str(float(value) if Decimal(str(float(value))) == value else value)
    value = as_numpy_time(value)
    if isinstance(value, np.datetime64):
        return str(np.datetime_as_string(value, "auto"))
    if isinstance(value, np.timedelta64):
        return f"{value / np.timedelta64(1, 's')} s"
    return str(value)


def other_names_of(value: Any) -> Iterator[str]:
    """What else a model may call the value: booleans equal integers, and files spell values in their own ways."""
    yield str(value)
    if isinstance(value, bool | np.bool_ | int | np.integer | _FRACTIONAL) and value in (0, 1):
        word = str(bool(value))
        yield from (str(int(value)), word, word.lower(), word.upper())
    if isinstance(value, float | np.floating):
        yield str(float(value))
        if abs(float(value)) <= float(np.finfo(np.float32).max) and float(np.float32(value)) == value:
            yield str(np.float32(value))
