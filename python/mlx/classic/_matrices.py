"""Builds the float matrices that are passed to the core."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import DTypeLike, NDArray

from mlx.classic._containers import convert_numeric_columns, group_numeric_columns
from mlx.classic._core import is_float_matrix
from mlx.classic._precision import has_large_integers, has_large_values

type FloatArray = NDArray[np.floating[Any]]
"""A float32 or float64 array."""

# Columns are transposed in blocks of rows that fit in the cache.
_BLOCK_ELEMENTS, _MIN_BLOCK_ROWS = 2**16, 1024
_BLOCK_COLUMNS = 256


def convert_numeric_input(X: Any) -> FloatArray | None:
    """Convert in one step, or return None if `X` must be read column by column.

    `X` is a result of `normalize_container`. One step is enough for a nonempty array, list of
    rows or frame of one dtype, if it holds only numbers that float64 represents exactly.
    """
    if isinstance(X, nw.DataFrame):
        groups = group_numeric_columns(X)
        is_uniform = len(groups) == 1 and len(groups[0]) == X.shape[1] and len(X) > 0
        X = convert_numeric_columns(X, groups[0]) if is_uniform else None
    elif isinstance(X, list | tuple):
        X = _convert_rows(X)
    if not isinstance(X, np.ndarray) or X.dtype.kind not in "biuf" or X.ndim != 2 or not X.size:
        return None
    if is_float_matrix(array := np.asarray(X)) and not np.ma.is_masked(X):
        return array  # possibly a memory map, or with a row stride
    if has_large_integers(array):
        return None
    is_float32 = array.dtype.kind == "f" and array.dtype.itemsize == 4
    matrix = np.empty(array.shape, np.float32 if is_float32 else np.float64)
    # A frame's values are column-major. With many columns, transposing in blocks is faster.
    block_columns = (
        _BLOCK_COLUMNS if array.flags.f_contiguous and len(array) > 1 else array.shape[1]
    )
    for start in range(0, array.shape[1], block_columns):
        matrix[:, start : start + block_columns] = array[:, start : start + block_columns]
    if np.ma.is_masked(X):
        np.putmask(matrix, np.ma.getmask(X), np.nan)
    return matrix


def stack_columns(columns: list[NDArray[Any]], dtype: DTypeLike) -> FloatArray:
    """Return a C-contiguous matrix of `dtype` with `columns`."""
    matrix = np.empty((len(columns[0]), len(columns)), dtype)
    block_rows = max(_BLOCK_ELEMENTS // len(columns), _MIN_BLOCK_ROWS)
    for start in range(0, len(matrix), block_rows):
        rows = slice(start, start + block_rows)
        block = [values[rows] for values in columns]
        matrix[rows] = np.array(block, dtype).T
    return matrix


def _convert_rows(rows: Any) -> NDArray[Any] | None:
    """Convert a list of rows. Return None if that fails, drops a mask or may round integers."""
    if any(issubclass(row_type, np.ma.MaskedArray) for row_type in set(map(type, rows))):
        return None
    try:
        array = np.asarray(rows)
    except TypeError, ValueError:  # ragged rows, or dates mixed with numbers
        return None
    if array.dtype.kind != "f":
        return array
    # NumPy has rounded any large integers that are mixed with floats.
    return None if has_large_values(array) else array.astype(float, copy=False)
