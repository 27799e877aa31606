"""The fitted attribute `narrow_features_`: features with a small range at magnitudes above 2**53.

In such a feature, rounding a query to float64 can change the prediction. The check at conversion
compares only the integers of one call, so it cannot detect that for a single row.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mlx.classic._column_readers import read_columns
from mlx.classic._precision import MAX_EXACT_INTEGER, check_exact_integers, has_small_range

_ATTRIBUTE_NAME = "narrow_features_"


def find_narrow_features(matrix: Any) -> dict[str, list[int]]:
    """Return a dict with the attribute `narrow_features_`, or an empty dict if there are none."""
    if not isinstance(matrix, np.ndarray) or matrix.dtype != np.float64 or not len(matrix):
        return {}
    indices = []
    for index in np.flatnonzero(~(abs(matrix[0]) < MAX_EXACT_INTEGER)).tolist():
        values = matrix[np.isfinite(matrix[:, index]), index]
        if has_small_range(values) and abs(values[0]) >= MAX_EXACT_INTEGER:
            indices.append(index)
    return {_ATTRIBUTE_NAME: indices} if indices else {}


def check_narrow_features(X: Any, attributes: Mapping[str, Any]) -> None:
    """Raise ValueError if float64 would round an integer of `X` in a narrow feature."""
    if _ATTRIBUTE_NAME not in attributes or hasattr(X, "tocsr"):
        return
    for index, column in enumerate(read_columns(X)):
        if index in attributes[_ATTRIBUTE_NAME] and column.has_large_integers():
            check_exact_integers(column.factorize()[1], column.name, "X")
