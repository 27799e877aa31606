"""Converts integers and times to float64, and rejects a conversion that would change a result."""

from math import ulp
from typing import Any

import numpy as np
from numpy.typing import NDArray

MAX_EXACT_INTEGER = 2**53
# Rounding is accepted if a column's range is at least this many float64 ULPs.
_MIN_RANGE_ULPS = 1000
# Up to this size, such as one row, a list is faster than two NumPy reductions.
_MAX_LIST_SIZE = 64


def has_large_values(values: NDArray[Any]) -> bool:
    """Return whether any magnitude is at least 2**53, above which float64 rounds integers."""
    if values.dtype.itemsize < 8 or not values.size:
        return False
    max_value, min_value = np.fmax.reduce(values, axis=None), np.fmin.reduce(values, axis=None)
    return bool(max_value >= MAX_EXACT_INTEGER or min_value <= -MAX_EXACT_INTEGER)


def has_large_integers(values: NDArray[Any]) -> bool:
    """Return whether `values` has an integer dtype and any magnitude of at least 2**53."""
    if values.dtype.kind not in "iu":
        return False
    if 0 < values.size <= _MAX_LIST_SIZE:
        return max(map(abs, values.ravel().tolist())) >= MAX_EXACT_INTEGER  # type: ignore[no-any-return]
    return has_large_values(values)


def check_integer_rounding(values: NDArray[Any], column_name: object, input_name: str) -> None:
    """Raise ValueError if float64 would merge distinct `values` or distort their differences.

    `values` is one column, of an integer dtype or of Python numbers, without missing values.
    """
    sorted_values = np.sort(values)
    is_first = np.r_[True, sorted_values[1:] != sorted_values[:-1]]
    distinct = sorted_values.compress(is_first)
    try:
        rounded = distinct.astype(float)
    except OverflowError as error:
        raise ValueError(
            f"column {column_name!r} of {input_name} exceeds the range of float64"
        ) from error
    if len(collisions := np.flatnonzero(rounded[1:] == rounded[:-1])):
        check_exact_integers(distinct[collisions[0] : collisions[0] + 2], column_name, input_name)
    elif has_small_range(rounded[is_large := abs(rounded) >= MAX_EXACT_INTEGER]):
        # The range is that of the large values only, so that a sentinel such as 0 has no effect.
        check_exact_integers(distinct[is_large], column_name, input_name)


def check_exact_integers(values: NDArray[Any], column_name: object, input_name: str) -> None:
    """Raise ValueError if float64 would round any of the closely spaced `values`."""
    for value in values.tolist():
        if isinstance(value, int) and value != float(value):
            raise ValueError(
                f"column {column_name!r} of {input_name} has integers above 2**53 that are too "
                f"close together for float64: {value} would become {float(value):.0f}. Subtract "
                "an offset such as the minimum, make the column categorical if it holds "
                "identifiers, or cast it to float to accept the rounding"
            )


def has_small_range(values: NDArray[np.float64]) -> bool:
    """Return whether `values` differ, but by too little for rounding to be negligible."""
    if not len(values):
        return False
    # Python floats overflow to infinity without a warning.
    value_range = float(values.max()) - float(values.min())
    return 0 < value_range < _MIN_RANGE_ULPS * ulp(values[0])


def convert_to_seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """Convert datetime64 to seconds since 1970 and timedelta64 to seconds, with NaN for NaT."""
    if np.datetime_data(times.dtype)[0] in ("Y", "M", "generic"):
        times = times.astype(f"{times.dtype.kind}8[s]")
    durations, second = times - np.zeros((), times.dtype), np.timedelta64(1, "s")
    seconds: NDArray[np.float64] = durations / second
    unit = np.timedelta64(1, np.datetime_data(times.dtype))  # type: ignore[arg-type]
    if unit < second and (is_large := abs(seconds) >= MAX_EXACT_INTEGER * (unit / second)).any():
        # These tick counts were rounded before the division, so the result depended on the unit.
        whole_seconds, remainder = np.divmod(durations[is_large].view(np.int64), second // unit)
        seconds[is_large] = whole_seconds + remainder / (second // unit)
    return seconds


def check_time_rounding(
    times: NDArray[Any], seconds: NDArray[np.float64], column_name: object, input_name: str
) -> None:
    """Raise ValueError if `times` differ only by nanoseconds that are lost in `seconds`."""
    earliest, latest = np.fmin.reduce(seconds), np.fmax.reduce(seconds)
    is_range_small = latest - earliest < _MIN_RANGE_ULPS * np.spacing(abs(earliest))
    if is_range_small and len(np.unique(seconds)) < len(np.unique(times)):
        raise ValueError(
            f"column {column_name!r} of {input_name} has times that are too close together for "
            "float64 seconds. Subtract an offset such as the earliest time"
        )
