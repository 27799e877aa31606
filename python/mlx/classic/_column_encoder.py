"""Encodes columns of mixed kinds as a float matrix, with NaN for each missing value."""

from functools import cached_property
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlx.classic._categories import UNSEEN, CategoryIndex, format_levels, list_levels
from mlx.classic._column_data import Column
from mlx.classic._column_readers import read_columns
from mlx.classic._containers import normalize_container
from mlx.classic._core import is_float_matrix
from mlx.classic._matrices import FloatArray, convert_numeric_input, stack_columns
from mlx.classic._scalars import CATEGORICAL_KINDS, TIME_KINDS, ColumnKind, Level


# A subclass of a NamedTuple has the instance dict that `cached_property` needs.
class _ColumnSchema(NamedTuple):
    kinds: list[ColumnKind]
    categories: list[list[Level] | None]
    """None for a column that is not categorical."""


class ColumnEncoder(_ColumnSchema):
    """Encodes samples according to the kind and the categories of each training column.

    An instance caches its hash tables, so reuse it across calls.
    """

    @classmethod
    def from_columns(cls, columns: list[Column], empty_categories: bool = False) -> ColumnEncoder:
        """With `empty_categories`, each categorical column starts without any category."""
        categories: list[list[Level] | None] = [None] * len(columns)
        for index, column in enumerate(columns):
            if column.kind in CATEGORICAL_KINDS:
                categories[index] = [] if empty_categories else column.list_categories()
        return cls([column.kind for column in columns], categories)

    @classmethod
    def from_numeric_columns(cls, column_count: int) -> ColumnEncoder:
        """Return the encoder of an all-numeric matrix."""
        return cls(["number"] * column_count, [None] * column_count)

    def extend_categories(
        self, columns: list[Column], weights: NDArray[np.float64] | None
    ) -> ColumnEncoder:
        """Return an encoder with the new categories of the rows of positive weight appended."""
        categories = list(self.categories)
        for index, (column, existing) in enumerate(zip(columns, categories, strict=False)):
            if existing is not None:
                categories[index] = existing + self._find_new_categories(index, column, weights)
        return ColumnEncoder(self.kinds, categories)

    def encode_matrix(
        self,
        X: Any,
        input_name: str = "X",
        columns: list[Column] | None = None,
        unseen_code: float = UNSEEN,
        estimator: object = None,
    ) -> FloatArray:
        """Encode `X`, with `unseen_code` for each value that matches no category.

        `columns` is the result of `read_columns(X)`, if the caller already has it. `input_name`
        and `estimator` are used only in error messages.
        """
        if self._is_numeric and (columns is None or is_float_matrix(X)):
            matrix = X if is_float_matrix(X) else convert_numeric_input(X := normalize_container(X))
            if matrix is not None:
                self.check_column_count(matrix.shape[1], input_name, estimator)
                return matrix
        columns = columns or read_columns(X, input_name)
        self.check_column_count(len(columns), input_name, estimator)
        encoded = [
            _convert_quantitative_column(column, kind, input_name)
            if index is None
            else _encode_categorical_column(column, kind, index, unseen_code)
            for column, kind, index in zip(columns, self.kinds, self._category_indexes, strict=True)
        ]
        is_float32 = all(values.dtype == np.float32 for values in encoded)
        return stack_columns(encoded, np.float32 if is_float32 else np.float64)

    def check_column_count(self, column_count: int, input_name: str, estimator: object) -> None:
        """Raise scikit-learn's ValueError if `column_count` is not that of the training data."""
        if column_count != len(self.kinds):
            consumer = type(estimator).__name__ if estimator is not None else "the metric"
            raise ValueError(
                f"{input_name} has {column_count} features, but {consumer} is expecting "
                f"{len(self.kinds)} features as input"
            )

    @cached_property
    def _is_numeric(self) -> bool:
        return set(self.kinds) <= {"number", "boolean"}

    @cached_property
    def _category_indexes(self) -> list[CategoryIndex | None]:
        return [None if levels is None else CategoryIndex(levels) for levels in self.categories]

    def _find_new_categories(
        self, column_index: int, column: Column, weights: NDArray[np.float64] | None
    ) -> list[Level]:
        codes, levels = column.factorize()
        if weights is not None:
            if len(weights) != len(codes):
                raise ValueError(
                    f"y must have shape (n_samples,) = ({len(codes)},), got ({len(weights)},)"
                )
            levels = levels[np.unique(codes[(weights > 0) & (codes >= 0)])]
        index = self._category_indexes[column_index] or CategoryIndex([])
        # Without text folding, "pro" after "Pro" is a new category, as it is in a single fit.
        is_new = index.find_codes(levels, column.name, fold_text=False) == UNSEEN
        return column.order_categories([*compress(list_levels(levels), is_new.tolist())])


def _convert_quantitative_column(
    column: Column, fitted_kind: ColumnKind, input_name: str
) -> NDArray[Any]:
    """Return the numeric values of a column that was not categorical at fit."""
    if column.kind != fitted_kind and not column.find_missing().all():
        value_kind = column.get_value_kind()
        # Version 0.1.0 saved the kind "number" for a categorical column of dates that it treated
        # as quantitative.
        is_compatible = value_kind in (fitted_kind, "nominal") or (
            column.kind in CATEGORICAL_KINDS and fitted_kind == "number"
        )
        if not is_compatible and {fitted_kind, value_kind} & TIME_KINDS:
            raise TypeError(
                f"column {column.name!r} should be of the kind {fitted_kind!r}, got {value_kind!r}"
            )
    return column.get_numeric_values(input_name, fitted_kind)


def _encode_categorical_column(
    column: Column, fitted_kind: ColumnKind, index: CategoryIndex, unseen_code: float
) -> NDArray[np.float64]:
    codes = column.encode_with_index(index, unseen_code)
    if fitted_kind == "ordinal" and len(unseen_rows := np.flatnonzero(codes == UNSEEN)):
        row = unseen_rows[0]
        raise ValueError(
            f"row {row} of the ordered column {column.name!r} must be one of "
            f"{format_levels(index.categories)}, got {str(column.decode_values()[row])!r}"
        )
    return codes
