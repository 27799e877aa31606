"""One column of the input, in a form that does not depend on its container.

As in pandas and R, a level is a distinct value of a column, and a code is the index of a level.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlx.classic._categories import UNSEEN, CategoryIndex, list_levels, sort_levels
from mlx.classic._precision import (
    MAX_EXACT_INTEGER,
    check_integer_rounding,
    check_time_rounding,
    convert_to_seconds,
    has_large_integers,
)
from mlx.classic._scalars import (
    BOOLEAN_LITERALS,
    TIME_KINDS,
    ColumnKind,
    Level,
    get_type_kind,
    parse_text,
)

type Codes = NDArray[np.integer[Any]]
_KIND_BY_DTYPE: dict[str, ColumnKind] = {"b": "boolean", "M": "date", "m": "duration"}
_FLOAT_LITERALS: dict[str, Any] = {"nan": np.nan, "inf": np.inf, "-inf": -np.inf}


def get_array_kind(values: NDArray[Any]) -> ColumnKind:
    """Infer the kind. An object array must hold canonical levels; mixed kinds give "nominal"."""
    if values.dtype != object:
        return _KIND_BY_DTYPE.get(values.dtype.kind, "number")
    kinds = set(map(get_type_kind, set(map(type, values))))
    return kinds.pop() if len(kinds) == 1 else "nominal"


def look_up_codes(lookup_table: NDArray[Any], codes: Codes, missing_value: Any) -> NDArray[Any]:
    """Return `lookup_table[codes]`, with `missing_value` for the code -1."""
    values: NDArray[Any] = np.append(lookup_table, missing_value)[codes]
    return values


class Column(NamedTuple):
    """Holds either the values, with NaN or NaT for missing ones, or their dictionary encoding."""

    name: Any
    kind: ColumnKind
    values: NDArray[Any]
    """With `levels`, the indices into those, and -1 for a missing value."""
    levels: NDArray[Any] | None = None
    """The values that occur, in any order. An object array holds canonical levels."""
    read_declared_levels: Callable[[], list[Level]] | None = None
    """For an ordered categorical: returns all levels in order, including unused ones."""

    def get_value_kind(self) -> ColumnKind:
        """Return the kind of the values themselves, even if the column is categorical."""
        return get_array_kind(self.values if self.levels is None else self.levels)

    def find_missing(self) -> NDArray[np.bool_]:
        """Return the mask of the missing values."""
        return np.isnan(self.values) if self.levels is None else self.values < 0

    def has_large_integers(self) -> bool:
        """Return whether float64 may be unable to represent some of the column's integers."""
        if self.levels is None or self.levels.dtype != object:
            return has_large_integers(self.values if self.levels is None else self.levels)
        return _has_large_python_integers(self.levels)

    def factorize(self) -> tuple[Codes, NDArray[Any]]:
        """Return each row's code, which is -1 if it is missing, and the levels."""
        if self.levels is not None:
            return self.values, self.levels
        is_missing = self.find_missing()
        levels = np.unique(self.values[~is_missing])
        return np.where(is_missing, -1, np.searchsorted(levels, self.values)), levels

    def decode_values(self) -> NDArray[Any]:
        """Return each row's value. Missing ones are NaN, NaT or None."""
        if self.levels is None:
            return self.values
        if not self.find_missing().any():
            return np.asarray(self.levels[self.values])
        is_time = self.levels.dtype.kind in "mM"
        return look_up_codes(
            self.levels, self.values, np.array("NaT", self.levels.dtype) if is_time else None
        )

    def get_numeric_values(
        self, input_name: str = "X", text_kind: ColumnKind = "number"
    ) -> NDArray[Any]:
        """Return an array of any numeric dtype that can be cast to float64 safely.

        Dates and durations become seconds. Text is parsed as a value of `text_kind`.
        """
        values = self.values if self.levels is None else self.levels
        if values.dtype == object:
            values = self._parse_levels(values, input_name, text_kind)
        elif values.dtype.kind in "mM" and len(values):
            times, values = values, convert_to_seconds(values)
            check_time_rounding(times, values, self.name, input_name)
        elif has_large_integers(values):
            check_integer_rounding(values, self.name, input_name)
        if self.levels is None:
            return values
        return look_up_codes(values.astype(float), self.values, np.nan)

    def to_float_array(self) -> NDArray[np.floating[Any]]:
        """Return `get_numeric_values` as float64, except that float32 stays float32."""
        values = self.get_numeric_values()
        return values if values.dtype == np.float32 else values.astype(float, copy=False)

    def to_quantitative(self) -> Column:
        """Reinterpret a nominal column as numbers or times, since its codes are arbitrary."""
        if self.kind != "nominal":
            return self
        kind = self.get_value_kind()
        return self._replace(kind=kind if kind in ("date", "duration") else "number")

    def to_identifiers(self) -> Column:
        """Prepare a column that is compared only for equality.

        Times and large integers become categories, because float64 may round them.
        """
        is_large = self.kind == "number" and self.has_large_integers()
        is_time = self.kind in ("date", "duration")
        return self._replace(kind="nominal") if is_large or is_time else self

    def list_categories(self) -> list[Level]:
        """Return the declared levels of an ordinal column, or else those that occur, sorted."""
        if self.kind == "ordinal" and self.read_declared_levels:
            return self.read_declared_levels()
        return sort_levels(list_levels(self.factorize()[1]))

    def order_categories(self, categories: Sequence[Level]) -> list[Level]:
        """Return `categories` in the order that `list_categories` would give them.

        If the column is ordinal and does not declare them all, their order is unchanged.
        """
        if self.kind != "ordinal":
            return sort_levels(categories)
        declared = list(filter(set(categories).__contains__, self.list_categories()))
        return declared if len(declared) == len(set(categories)) else list(categories)

    def encode_with_index(self, index: CategoryIndex, unseen_code: float) -> NDArray[np.float64]:
        """Return each row's code in `index`: NaN if missing, and `unseen_code` if unmatched."""
        row_codes, levels = self.factorize()
        codes = index.find_codes(levels, self.name)
        return look_up_codes(
            np.where(codes == UNSEEN, float(unseen_code), codes), row_codes, np.nan
        )

    def encode_categories(
        self, categories: Sequence[Level], unseen_code: float
    ) -> NDArray[np.float64]:
        """Call `encode_with_index` with a temporary index of `categories`."""
        return self.encode_with_index(CategoryIndex(categories), unseen_code)

    def _parse_levels(
        self, levels: NDArray[Any], input_name: str, text_kind: ColumnKind
    ) -> NDArray[np.float64]:
        if get_array_kind(levels) != "number":
            numbers = (self._parse_level(level, input_name, text_kind) for level in levels)
            levels = np.fromiter(numbers, object, len(levels))
        if _has_large_python_integers(levels):
            check_integer_rounding(levels[levels == levels], self.name, input_name)
        return levels.astype(float)

    def _parse_level(self, level: Any, input_name: str, text_kind: ColumnKind) -> Any:
        value = level
        if isinstance(level, str):
            text = level.strip().casefold()
            literals = _FLOAT_LITERALS | (BOOLEAN_LITERALS if text_kind == "boolean" else {})
            value = literals[text] if text in literals else parse_text(text)
            is_date = isinstance(value, np.datetime64)
            if value is None or text_kind == "duration" or is_date != (text_kind == "date"):
                expected = f"{text_kind}s" if text_kind != "number" else "numbers or dates"
                raise ValueError(
                    f"column {self.name!r} should hold {expected}, but {input_name} contains the "
                    f"string {level!r}"
                )
        elif (kind := get_type_kind(type(level))) != text_kind and {kind, text_kind} & TIME_KINDS:
            raise TypeError(
                f"column {self.name!r} should hold {text_kind}s, but {input_name} contains the "
                f"{kind} {level}"
            )
        if isinstance(value, np.datetime64 | np.timedelta64):
            return convert_to_seconds(np.array([value]))[0]
        return value


def _has_large_python_integers(levels: NDArray[Any]) -> bool:
    return any(type(level) is int and abs(level) >= MAX_EXACT_INTEGER for level in levels)
