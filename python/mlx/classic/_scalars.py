"""The canonical form of a single value, and the parser for values that are written as text."""

import datetime as dt
import re
from decimal import Decimal
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

type ColumnKind = Literal["number", "date", "duration", "boolean", "nominal", "ordinal"]
"""How a column is interpreted. An ordinal column is an ordered categorical."""
type Level = str | bool | int | float | np.datetime64 | np.timedelta64
"""A category in canonical form. Equal values have equal hashes, whatever their source."""

TIME_TYPES = (dt.date, dt.time, dt.timedelta)
CATEGORICAL_KINDS = {"nominal", "ordinal"}
TIME_KINDS = {"date", "duration"}
BOOLEAN_LITERALS = {"false": False, "true": True, "no": False, "yes": True}
_KIND_BY_TYPE: dict[type, ColumnKind] = {
    bool: "boolean",
    int: "number",
    float: "number",
    np.datetime64: "date",
    np.timedelta64: "duration",
}
_INTEGER_PATTERN = re.compile(r"([+-]?[0-9]{1,40})(?:\.0*)?")
_FLOAT_PATTERN = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
# Only year-first dates: 01/02/2024 is ambiguous.
_DATE_PATTERN = re.compile(r"[0-9]{4}([-/])[0-9]{2}\1[0-9]{2}(?:[Tt ].+)?")


def is_missing(value: object) -> bool:
    """Return whether `value` is None, NaN, NaT or pandas' NA."""
    # NaN and NaT are not equal to themselves, and for pandas' NA the comparison is NA.
    return value is None or str(value == value) != "True"


def get_type_kind(level_type: type) -> ColumnKind:
    """Return the kind of the levels of `level_type`, which is "nominal" for text."""
    return _KIND_BY_TYPE.get(level_type, "nominal")


def normalize_scalar(value: Any) -> Level | None:
    """Return the canonical form, or None if `value` is missing. Dates are converted to UTC."""
    if is_missing(value):
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, np.datetime64 | np.timedelta64):
        return value
    if isinstance(value, TIME_TYPES):
        return _normalize_time(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, np.float32):
        value = float(str(value))  # so that 0.1 is one category in float32 and float64
    if isinstance(value, Real | Decimal):
        return int(value) if abs(value) != np.inf and value == int(value) else float(value)  # type: ignore[arg-type]
    return str(value)


def list_labels(labels: NDArray[Any]) -> list[Any]:
    """Convert to a list. Times stay NumPy scalars: `tolist` turns nanoseconds into integers."""
    return list(labels) if labels.dtype.kind in "mM" else labels.tolist()


def normalize_keys(mapping: Any) -> dict[Any, Any]:
    """Return a dict whose date and duration keys compare equal to those of `list_labels`."""
    return {
        _normalize_time(key) if isinstance(key, TIME_TYPES) else key: value
        for key, value in dict(mapping).items()
    }


def parse_text(text: str) -> Level | None:
    """Return the number or the ISO 8601 date that `text` represents, or None."""
    text = text.strip()
    if integer := _INTEGER_PATTERN.fullmatch(text):
        return int(integer[1])
    return normalize_scalar(float(text)) if _FLOAT_PATTERN.fullmatch(text) else parse_date(text)


def parse_date(text: str) -> Level | None:
    """Return the ISO 8601 date that `text` represents, or None."""
    if not _DATE_PATTERN.fullmatch(text):
        return None
    try:
        return _normalize_time(dt.datetime.fromisoformat(text.upper().replace("/", "-")))
    except ValueError:
        return None


def _normalize_time(value: Any) -> Level:
    """Return a datetime64 in UTC, or a timedelta64 for a duration or a time of day."""
    if hasattr(value, "to_numpy"):  # pandas' Timestamp and Timedelta, which have nanoseconds
        return value.to_numpy()  # type: ignore[no-any-return]
    if isinstance(value, dt.time):
        value = dt.datetime.combine(dt.date(1970, 1, 1), value)
        return np.timedelta64(_normalize_time(value) - np.datetime64(0, "s"))  # type: ignore[operator]
    if isinstance(value, dt.timedelta):
        return np.timedelta64(value)
    if isinstance(value, dt.datetime) and (offset := value.utcoffset()) is not None:
        return np.datetime64(value.replace(tzinfo=None)) - np.timedelta64(offset)
    return np.datetime64(value)
