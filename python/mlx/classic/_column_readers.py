"""Reads data frames, arrays and lists of rows as columns."""

from functools import partial
from itertools import repeat
from numbers import Integral
from operator import is_
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from narwhals.stable.v2.dependencies import get_polars, is_pandas_index, is_pandas_series
from numpy.typing import NDArray
from sklearn.utils import check_array

from mlx.classic._categories import list_levels
from mlx.classic._column_data import Codes, Column, get_array_kind, look_up_codes
from mlx.classic._containers import (
    Frame,
    Series,
    convert_numeric_columns,
    convert_tensor,
    group_numeric_columns,
    is_arrow_backed,
    normalize_container,
    wrap_frame,
    wrap_series,
)
from mlx.classic._precision import has_large_integers, has_large_values
from mlx.classic._scalars import TIME_TYPES, Level, normalize_scalar

# With this many columns of a dtype, one copy of them all is faster than a view of each.
_MIN_BLOCK_COLUMNS = 32
_NUMBER_TYPES = {int, float, np.int64, np.float64, type(None)}


def read_columns(X: Any, input_name: str = "X") -> list[Column]:
    """Read a data frame, a 2-D array or tensor, or a list of rows."""
    X = normalize_container(X)
    if isinstance(X, nw.DataFrame):
        if 0 in X.shape:
            raise ValueError(
                f"{input_name} has no {'rows' if X.shape[1] else 'columns'}: its shape is {X.shape}"
            )
        return _read_frame(X)
    if isinstance(X, list | tuple) and any(map(isinstance, X, repeat(np.ndarray))):
        # NumPy would convert the datetime64[ns] of an array to integers, and drop its mask.
        X = [_list_elements(row) if isinstance(row, np.ndarray) else row for row in X]
    dtype = None if hasattr(X, "dtype") else object
    matrix = check_array(X, dtype=dtype, ensure_all_finite=False, input_name=input_name)
    masks = X.mask.T if np.ma.is_masked(X) else [None] * matrix.shape[1]
    return list(map(read_array, range(len(masks)), matrix.T, masks, strict=True))


def read_vector(values: Any, name: str) -> NDArray[Any]:
    """Read labels, targets or weights as an array of the same shape, without changing values.

    Dates become datetime64 in UTC, and durations timedelta64.
    """
    if isinstance(values, np.ndarray):
        array = np.asarray(values)
    elif isinstance(values, list | tuple):
        array = _convert_list(values)
    elif (frame := wrap_frame(values)) is not None:
        if frame.shape[1] != 1:
            return np.asarray(frame.to_native())
        return read_vector(frame[:, 0].to_native(), name)[:, None]
    elif (series := wrap_series(values)) is not None:
        # Other series bypass `read_series`, which would turn labels such as intervals into text.
        is_arrow_dictionary = series.implementation.is_pyarrow() and series.dtype == nw.Categorical
        if is_arrow_dictionary or series.dtype.is_integer():
            return read_series(name, series).decode_values()
        array = series.to_numpy()
    else:
        array = np.asarray(convert_tensor(values))
    return _infer_dtype(array, name) if array.dtype == object and array.size else array


def read_series(name: Any, series: Series) -> Column:
    """Read a narwhals series as the column `name`."""
    # narwhals does not expose a categorical's codes, without which each row would be hashed.
    native, implementation = series.to_native(), series.implementation
    if implementation.is_pandas_like():
        if is_arrow_backed(native):
            return _read_native_series(name, native)
        if (column := _read_pandas_values(name, native)) is not None:
            return column
    elif implementation.is_polars() and isinstance(enum := native.dtype, get_polars().Enum):
        codes = native.to_physical().cast(int).fill_null(-1).to_numpy()
        return _read_dictionary(name, codes, enum.categories, is_ordered=True)
    elif implementation.is_pyarrow() and series.dtype == nw.Categorical:
        array = native.unify_dictionaries().combine_chunks()
        codes = array.indices.cast("int64").fill_null(-1).to_numpy()
        return _read_dictionary(name, codes, array.dictionary, array.type.ordered)

    dtype = series.dtype
    if isinstance(dtype, nw.Int128 | nw.UInt128):
        return read_array(name, np.fromiter(series.to_list(), object))
    # `to_numpy` would convert these to floats or objects.
    if (dtype.is_integer() or dtype == nw.Boolean) and series.null_count():
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return read_array(name, filled.to_numpy(), series.is_null().to_numpy())
    return read_array(name, series.to_numpy())


def read_array(name: Any, values: NDArray[Any], is_missing: Any = None) -> Column:
    """Read a 1-D array as the column `name`. `is_missing` is an optional boolean mask."""
    if values.ndim != 1:
        raise TypeError(f"column {name!r} must hold single values, got shape {values.shape}")
    if values.dtype.kind == "c":
        raise ValueError(f"Complex data not supported, but column {name!r} is {values.dtype}")
    if is_missing is not None and is_missing.any():
        return _read_masked_array(name, values, is_missing)
    if values.dtype.kind in "biufmM":
        return Column(name, get_array_kind(values), values)
    return _read_objects(name, values)


def _read_frame(frame: Frame) -> list[Column]:
    names = frame.columns
    columns: dict[int, Column] = {}
    for indices in group_numeric_columns(frame) if len(names) >= _MIN_BLOCK_COLUMNS else ():
        is_large_group = len(indices) >= _MIN_BLOCK_COLUMNS
        if is_large_group and (block := convert_numeric_columns(frame, indices)) is not None:
            kind = get_array_kind(block)
            for index, values in zip(indices, block.T, strict=True):
                columns[index] = Column(names[index], kind, values)
    return [
        columns.get(index) or _read_frame_column(frame, name) for index, name in enumerate(names)
    ]


def _read_frame_column(frame: Frame, name: Any) -> Column:
    if not frame.implementation.is_pandas_like():
        return read_series(name, frame.get_column(name))
    native = frame.to_native()[name]
    # narwhals has no dtype for pandas' periods. Each is read as its start time.
    is_period = hasattr(native.dtype, "freq")
    return _read_native_series(name, native.dt.to_timestamp() if is_period else native)


def _read_native_series(name: Any, values: Any) -> Column:
    """Read a pandas or polars series, an Arrow array or a pandas Index."""
    # For one row, wrapping a pandas series takes as long as reading it.
    is_pandas = is_pandas_series(values) or is_pandas_index(values)
    if is_pandas and (column := _read_pandas_values(name, values)) is not None:
        return column
    series = wrap_series(values)
    return read_array(name, values.to_numpy()) if series is None else read_series(name, series)


def _read_pandas_values(name: Any, native: Any) -> Column | None:
    """Read a pandas Series or Index. Return None if narwhals converts it exactly and quickly."""
    dtype = native.dtype
    if isinstance(dtype, np.dtype):
        return read_array(name, native.to_numpy())
    if dtype.type is str and not is_arrow_backed(native):
        return read_array(name, np.asarray(native.array, object))
    if hasattr(dtype, "categories"):
        return _read_dictionary(name, native.array.codes, dtype.categories, dtype.ordered)
    if hasattr(dtype, "tz"):
        return read_array(name, native.to_numpy(dtype.base))  # in UTC
    if hasattr(dtype, "fill_value") and dtype.subtype.kind in "iuf":
        # `to_numpy` alone would promote the values to the type of the fill value.
        return read_array(name, native.fillna(0).to_numpy(dtype.subtype), np.asarray(native.isna()))
    return None


def _read_dictionary(name: Any, codes: Codes, dictionary: Any, is_ordered: bool) -> Column:
    """Convert only the entries that `codes` use, so that a large `dictionary` costs little."""
    # The extra last element is indexed by -1, the code of a missing value.
    is_used = np.zeros(len(dictionary) + 1, bool)
    is_used[codes] = True
    used_codes = np.flatnonzero(is_used[:-1])
    entries = (
        dictionary.take(used_codes)
        if hasattr(dictionary, "take")
        else dictionary.gather(used_codes)
    )
    level_codes, levels = _read_native_series(name, entries).factorize()
    code_map = np.full(len(is_used), -1)
    code_map[used_codes] = level_codes
    if not is_ordered:
        return Column(name, "nominal", code_map[codes], levels)
    return Column(
        name, "ordinal", code_map[codes], levels, partial(_list_declared_levels, name, dictionary)
    )


def _list_declared_levels(name: Any, dictionary: Any) -> list[Level]:
    """Return the levels of an ordered categorical, in their declared order."""
    codes, levels = _read_native_series(name, dictionary).factorize()
    return list(dict.fromkeys(list_levels(levels[codes[codes >= 0]])))


def _read_masked_array(name: Any, values: NDArray[Any], is_missing: NDArray[np.bool_]) -> Column:
    if values.dtype.kind in "iuf" and not has_large_integers(values):
        return Column(name, "number", np.where(is_missing, np.nan, values))
    if values.dtype.kind in "mM":
        return read_array(name, np.where(is_missing, np.array("NaT", values.dtype), values))
    unmasked = read_array(name, values[~is_missing])
    codes = np.full(len(values), -1)
    codes[~is_missing], levels = unmasked.factorize()
    return Column(name, unmasked.kind, codes, levels)


def _read_objects(name: Any, values: NDArray[Any]) -> Column:
    objects = values.tolist()
    if objects and type(objects[0]) in _NUMBER_TYPES and set(map(type, objects)) <= _NUMBER_TYPES:
        numbers = _convert_small_numbers(values)
        if numbers is not None and not np.isnan(numbers).all():
            return Column(name, "number", numbers)
    codes, unique_objects = _factorize_objects(name, objects)

    # Strings are already canonical. Every other unique object is normalized individually.
    is_present = np.ones(len(unique_objects), bool)
    if set(map(type, unique_objects)) != {str}:
        indices = np.flatnonzero(
            ~np.fromiter(map(is_, map(type, unique_objects), repeat(str)), bool)
        )
        unique_objects[indices] = np.fromiter(
            map(normalize_scalar, unique_objects[indices]), object
        )
        is_present[indices] = [level is not None for level in unique_objects[indices]]
        codes = look_up_codes(np.where(is_present, is_present.cumsum() - 1, -1), codes, -1)
    levels = unique_objects[is_present]
    kind = get_array_kind(levels)
    if kind == "boolean":
        levels = levels.astype(bool)
    elif kind in ("date", "duration"):
        levels = _convert_times(levels.tolist())
    return Column(name, kind, codes, levels)


def _convert_times(times: list[Any]) -> NDArray[Any]:
    """Use the finest unit of `times`, or microseconds if nanoseconds overflow (year 9999)."""
    finest = np.array(times)
    if np.datetime_data(finest.dtype)[0] != "ns":
        return finest
    microseconds = np.array(times, f"{finest.dtype.kind}8[us]")
    return finest if (finest.astype(microseconds.dtype) == microseconds).all() else microseconds


def _convert_small_numbers(values: NDArray[Any]) -> NDArray[np.float64] | None:
    """Cast to float64. Return None if the cast may have rounded an integer."""
    try:
        numbers = values.astype(float)
    except OverflowError:
        return None
    return None if has_large_values(numbers) else numbers


def _factorize_objects(name: Any, objects: list[Any]) -> tuple[Codes, NDArray[Any]]:
    try:
        unique_objects = dict.fromkeys(objects)
    except TypeError as error:
        raise TypeError(
            f"column {name!r} must hold single values: each argument must be a string, a number "
            f"or a date ({error})"
        ) from error
    codes = dict(zip(unique_objects, range(len(unique_objects)), strict=True))
    return (
        np.fromiter(map(codes.get, objects), np.intp, len(objects)),
        np.fromiter(unique_objects, object, len(unique_objects)),
    )


def _convert_list(values: Any) -> NDArray[Any]:
    """Fall back to dtype object where NumPy would turn numbers into text or round integers."""
    array = np.asarray(values)
    if array.dtype.kind != "U" and not (array.dtype.kind == "f" and has_large_values(array)):
        return array
    objects = np.asarray(values, object)
    expected_type = str if array.dtype.kind == "U" else float
    is_exact = all(
        issubclass(element_type, expected_type) for element_type in set(map(type, objects.flat))
    )
    return array if is_exact else objects


def _infer_dtype(objects: NDArray[Any], name: str) -> NDArray[Any]:
    """Cast an object array of times, integers or booleans to a native dtype, if that is exact."""
    first = objects.flat[0]
    if isinstance(first, (*TIME_TYPES, np.datetime64, np.timedelta64)):
        return read_array(name, objects.ravel()).decode_values().reshape(objects.shape)
    if isinstance(first, Integral | np.bool_):
        types = set(map(type, objects.flat))
        if all(issubclass(element_type, Integral | np.bool_) for element_type in types):
            array = np.array(objects.tolist())
            return array if array.dtype.kind in "biu" else objects
    return objects


def _list_elements(row: NDArray[Any]) -> Any:
    """Convert a masked or time array to a list, with None for each masked element."""
    if np.ma.is_masked(row):
        return [None if element is np.ma.masked else element for element in row]
    return list(row) if row.ndim and row.dtype.kind in "mM" else row
