"""Converts dense `X` and `sample_weight` to the core's array types. The core checks the values."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._column_readers import read_columns, read_vector
from mlx.classic._containers import normalize_container
from mlx.classic._core import is_float_matrix
from mlx.classic._matrices import FloatArray, convert_numeric_input, stack_columns
from mlx.classic._parameter_checks import validate_float_array
from mlx.classic._precision import convert_to_seconds, has_large_integers


def convert_to_matrix(X: Any, input_name: str = "X") -> FloatArray:
    """Return a float matrix with contiguous rows: `X` itself if it is one, or else one copy."""
    if is_float_matrix(X):
        return X  # type: ignore[no-any-return]
    if type(X) is np.ndarray and X.dtype.kind in "biu" and X.ndim == 2 and X.size:
        if has_large_integers(X):
            return _convert_normalized_input(X, input_name)
        return X.astype(float, order="C")
    X = normalize_container(X)
    check_no_masked_values(X, input_name)
    return _convert_normalized_input(X, input_name)


def check_no_masked_values(values: object, input_name: str) -> None:
    """Raise ValueError if `values` is an array with a masked element or NaT."""
    if (mask := _find_masked_values(values)) is not None:
        row, column = [*np.argwhere(mask)[0], 0, 0][:2]
        raise ValueError(f"{input_name} has a missing value at row {row}, column {column}")


def replace_masked_with_nan(X: Any) -> Any:
    """Convert an array with masked elements or NaT to a matrix with NaN. Return others as is."""
    return X if _find_masked_values(X) is None else _convert_normalized_input(X, "X")


def validate_sample_weight(
    sample_weight: ArrayLike | None, n_samples: int
) -> NDArray[np.float64] | None:
    """Return a contiguous vector of shape (n_samples,), or None. A scalar is broadcast."""
    if sample_weight is None:
        return None
    check_no_masked_values(sample_weight, "sample_weight")
    try:
        values = read_vector(sample_weight, "sample_weight")
    except ValueError as error:
        raise TypeError(f"sample_weight must contain numbers: {error}") from error
    if values.dtype.kind == "m":
        values = convert_to_seconds(values)
    shape = () if isinstance(sample_weight, Real) else (n_samples,)
    weights = validate_float_array("sample_weight", values, shape)
    return np.require(np.broadcast_to(weights, n_samples), requirements=["C", "A"])


def _find_masked_values(values: object) -> Any:
    """Return the mask of the missing values that a cast would turn into numbers, or None."""
    if not isinstance(values, np.ndarray):
        return None
    mask = np.isnat(values) if values.dtype.kind in "mM" else np.ma.getmask(values)
    return mask if mask.any() else None


def _convert_normalized_input(X: Any, input_name: str) -> FloatArray:
    """Convert a result of `normalize_container`, with NaN for each missing value."""
    if (matrix := convert_numeric_input(X)) is not None:
        return matrix
    if isinstance(X, np.ndarray) and X.dtype.kind == "S":
        X = X.astype(str)
    columns = [column.get_numeric_values(input_name) for column in read_columns(X, input_name)]
    is_float32 = np.result_type(*{values.dtype for values in columns}) == np.float32
    return stack_columns(columns, np.float32 if is_float32 else np.float64)
