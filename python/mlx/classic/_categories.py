"""Maps values to the integer codes of a column's fitted categories."""

import ast
import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import compress, repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlx.classic._precision import convert_to_seconds
from mlx.classic._scalars import (
    BOOLEAN_LITERALS,
    ColumnKind,
    Level,
    get_type_kind,
    list_labels,
    parse_date,
    parse_text,
)

# The codes of a value that matches no category, and of one that matches several.
UNSEEN, _AMBIGUOUS = -1, -2
_MAX_FORMATTED_LEVELS = 5
_KIND_NAMES = {"nominal": "text", "number": "numbers", "boolean": "booleans"}
_INTEGRAL_FLOAT_PATTERN = re.compile(r"([+-]?[0-9]+)\.0")
_INTERVAL_PATTERN = re.compile(r"([(\[]-?[0-9.]+?)(?:\.0)?(, -?[0-9.]+?)(?:\.0)?([)\]])")
_BYTES_LITERAL_PATTERN = re.compile(r"b'[^']*'|b\"[^\"]*\"")
_INVISIBLE_CHARACTER_PATTERN = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
# Version 0.1.0 saved date categories as seconds since 1970. Categories below this bound (in
# 1973) are interpreted as such dates only if the query's dates match them.
_MIN_EPOCH_SECONDS = 1e8


def list_levels(levels: NDArray[Any]) -> list[Level]:
    """Return the canonical forms of `levels`. An object array must already hold those."""
    if levels.dtype.kind != "f":
        return list_labels(levels)
    # The round trip through the shortest repr makes 0.1 one category in float32 and float64.
    numbers = (levels.astype(str) if levels.dtype == np.float32 else levels).astype(float)
    is_integral = np.isfinite(numbers) & (numbers == np.floor(numbers))
    canonical = numbers.astype(object)
    canonical[is_integral] = np.fromiter(map(int, canonical[is_integral]), object)
    return canonical.tolist()  # type: ignore[no-any-return]


def sort_levels(levels: Iterable[Level]) -> list[Level]:
    """Sort numbers and booleans first, then dates, durations and text, without duplicates."""
    distinct: list[Any] = list(dict.fromkeys(levels))
    if len(set(map(type, distinct))) == 1:
        return sorted(distinct)
    ranks = {np.datetime64: 1, np.timedelta64: 2, str: 3}
    return sorted(distinct, key=lambda level: (ranks.get(type(level), 0), level))


def format_levels(levels: Sequence[Level]) -> str:
    """Format the first few levels for an error message."""
    texts = [
        repr(level) if isinstance(level, str) else str(level)
        for level in levels[:_MAX_FORMATTED_LEVELS]
    ]
    return f"[{', '.join(texts)}{', ...' * (len(levels) > _MAX_FORMATTED_LEVELS)}]"


class CategoryIndex:
    """Hash tables from a value to its index in `categories`.

    The tables for other representations of a category, such as "1" for 1, are built on first use.
    """

    def __init__(self, categories: Sequence[Level]) -> None:
        self.categories = categories
        self._codes: dict[Any, int] = dict(zip(categories, range(len(categories)), strict=True))

    def find_codes(
        self, levels: NDArray[Any], column_name: object, fold_text: bool = True
    ) -> NDArray[np.intp]:
        """Return the code of the category that each level equals or represents, or `UNSEEN`.

        With `fold_text=False`, text matches a text category only if they are equal. Raises
        ValueError if the levels are of another type than the categories and do not match them.
        """
        values = list_levels(levels)
        codes = np.fromiter(map(self._codes.get, values, repeat(UNSEEN)), np.intp, len(values))
        if not self.categories:
            return codes
        if levels.dtype.kind == "f":
            self._check_float_precision(levels, column_name)
        if (is_unmatched := codes == UNSEEN).any():
            unmatched = compress(values, is_unmatched.tolist())
            codes[is_unmatched] = [*map(self._match_representation, unmatched, repeat(fold_text))]
            self._check_types(values, codes, column_name)
        return np.maximum(codes, UNSEEN)

    def _match_representation(self, value: Level, fold_text: bool) -> int:
        """Return the code that `value` has in the first normalized form that matches."""
        if isinstance(value, str):
            candidates = [(self._codes, parse_text(value))]
            if fold_text:
                candidates.insert(0, (self._codes_by_stripped_text, value.strip()))
                candidates.insert(1, (self._codes_by_folded_text, _fold_text(value)))
        else:
            candidates = [(self._codes_by_parsed_text, value)]
            if isinstance(value, bool):
                candidates.append((self._codes_by_folded_text, str(value).lower()))
            elif isinstance(value, np.datetime64 | np.timedelta64):
                candidates.append((self._codes_by_microseconds, _convert_to_microseconds(value)))
            elif isinstance(value, float) and fold_text:
                candidates.append((self._codes_by_shortest_float, _shorten_float32(value)))
        if self._codes_by_boolean and (fold_text or not self._has_fitted_kind(value)):
            candidates.append((self._codes_by_boolean, _parse_boolean(value)))
        return next((codes[key] for codes, key in candidates if key in codes), UNSEEN)

    def _check_types(self, values: list[Level], codes: NDArray[Any], column_name: object) -> None:
        """Raise ValueError if `values` of another kind than the categories do not match them.

        Such a value counts as an unseen category only if other values of its kind match.
        """
        for value_type in set(map(type, values)):
            kind = get_type_kind(value_type)
            if kind in self._kinds or self._may_be_saved_as_seconds(kind):
                continue
            is_selected = [get_type_kind(type(value)) == kind for value in values]
            selected, selected_codes = list(compress(values, is_selected)), codes[is_selected]
            if (selected_codes >= 0).all():
                continue
            unmatched = list(compress(selected, selected_codes < 0))
            # The integer codes 0, 1, 2 of the categories "1", "2", "3" would partially match.
            may_be_codes = kind == "number" and all(
                isinstance(value, int) and -1 <= value < len(self.categories) for value in selected
            )
            # "01/03/2024" or "1,000" may be a fitted category in another format, unlike "n/a".
            is_unparsed = kind == "nominal" and any(
                parse_text(text) is None and any(map(str.isdigit, text))
                for text in map(str, unmatched)
            )
            is_ambiguous = (selected_codes == _AMBIGUOUS).any()
            if may_be_codes or is_unparsed or is_ambiguous or len(unmatched) == len(selected):
                fitted_kinds = " and ".join(map(_format_kind, sorted(self._kinds)))
                raise ValueError(
                    f"column {column_name!r} held {fitted_kinds} at fit, with the categories "
                    f"{format_levels(self.categories)}, but now holds {_format_kind(kind)}, of "
                    f"which {format_levels(unmatched)} match no single category. "
                    "Pass the values in the type that they had at fit, not their integer codes"
                )

    def _check_float_precision(self, levels: NDArray[Any], column_name: object) -> None:
        """Raise ValueError if a float in `levels` may be a rounded integer category."""
        max_exact_integer = 2 ** (np.finfo(levels.dtype).nmant + 1)
        if not len(large_levels := levels[abs(levels) >= max_exact_integer]):
            return
        canonical = dict(zip(large_levels.tolist(), list_levels(large_levels), strict=True))
        max_value = float(np.finfo(levels.dtype).max)
        for category in (*self._codes, *self._codes_by_parsed_text):
            if type(category) is int and max_exact_integer < abs(category) <= max_value:
                rounded = float(levels.dtype.type(category))
                if canonical.get(rounded, category) != category:
                    raise ValueError(
                        f"column {column_name!r} holds {levels.dtype} values, which cannot "
                        f"represent its category {category}. Pass it with an integer dtype"
                    )

    def _has_fitted_kind(self, value: Level) -> bool:
        return get_type_kind(type(value)) in self._kinds

    def _may_be_saved_as_seconds(self, kind: ColumnKind) -> bool:
        """Return whether the categories may be times of `kind` that were saved as seconds."""
        if kind not in ("date", "duration") or self._kinds != {"number"}:
            return False
        return kind == "duration" or self._max_magnitude >= _MIN_EPOCH_SECONDS

    @cached_property
    def _kinds(self) -> set[ColumnKind]:
        return set(map(get_type_kind, set(map(type, self.categories))))

    @cached_property
    def _max_magnitude(self) -> float:
        return max(map(abs, self._codes))  # type: ignore[no-any-return]

    @cached_property
    def _text_codes(self) -> dict[str, int]:
        return {level: code for level, code in self._codes.items() if isinstance(level, str)}

    @cached_property
    def _codes_by_stripped_text(self) -> dict[Any, int]:
        return _build_lookup_table(map(str.strip, self._text_codes), self._text_codes.values())

    @cached_property
    def _codes_by_folded_text(self) -> dict[Any, int]:
        return _build_lookup_table(map(_fold_text, self._text_codes), self._text_codes.values())

    @cached_property
    def _codes_by_parsed_text(self) -> dict[Any, int]:
        return _build_lookup_table(map(parse_text, self._text_codes), self._text_codes.values())

    @cached_property
    def _codes_by_shortest_float(self) -> dict[Any, int]:
        floats = {level: code for level, code in self._codes.items() if type(level) is float}
        return _build_lookup_table(map(_shorten_float32, floats), floats.values())

    @cached_property
    def _codes_by_microseconds(self) -> dict[Any, int]:
        numbers = {
            level: code for level, code in self._codes.items() if type(level) in (int, float)
        }
        keys = (round(seconds * 1e6) if abs(seconds) < 1e18 else None for seconds in numbers)
        return _build_lookup_table(keys, numbers.values())

    @cached_property
    def _codes_by_boolean(self) -> dict[Any, int]:
        """Empty unless every category is a boolean: among countries, "NO" is not False."""
        if any(_parse_boolean(category) is None for category in self.categories):
            return {}
        return _build_lookup_table(map(_parse_boolean, self._codes), self._codes.values())


def _build_lookup_table(keys: Iterable[Any], codes: Iterable[int]) -> dict[Any, int]:
    """Map each key to its code, or to `_AMBIGUOUS` if it has several. Skip None."""
    keys, codes = list(keys), list(codes)
    table = dict(zip(keys, codes, strict=True))
    if len(table) < len(keys):
        is_repeated = np.fromiter(map(table.get, keys), np.intp, len(keys)) != codes
        table |= dict.fromkeys(compress(keys, is_repeated.tolist()), _AMBIGUOUS)
    table.pop(None, None)
    return table


def _fold_text(text: str) -> Level:
    """Remove differences of case, whitespace, Unicode form, encoding and ISO date format.

    Numbers are not parsed, because "1.10" and "1.1", or "07" and "7", may be distinct codes.
    """
    if _BYTES_LITERAL_PATTERN.fullmatch(text):  # the canonical form of bytes is their repr
        with suppress(SyntaxError, ValueError):
            text = ast.literal_eval(text).decode()
    text = _INVISIBLE_CHARACTER_PATTERN.sub("", unicodedata.normalize("NFKC", text))
    folded = " ".join(text.casefold().split())
    if interval := _INTERVAL_PATTERN.fullmatch(folded):  # pd.cut with integer or float bins
        return "".join(interval.groups())
    if integer := _INTEGRAL_FLOAT_PATTERN.fullmatch(folded):
        return integer[1]
    return folded if (date := parse_date(folded)) is None else date


def _shorten_float32(value: float) -> float:
    """Map a value that is exact in float32 to its shortest decimal form, such as 0.1."""
    with np.errstate(over="ignore"):
        float32_value = np.float32(value)
    return float(str(float32_value)) if float(float32_value) == value else value


def _parse_boolean(value: Level) -> bool | None:
    if isinstance(value, str):
        text = value.strip().casefold()
        return BOOLEAN_LITERALS.get(text, {0: False, 1: True}.get(parse_text(text)))  # type: ignore[arg-type]
    return bool(value) if type(value) in (bool, int) and value in (0, 1) else None


def _convert_to_microseconds(time: np.datetime64 | np.timedelta64) -> int:
    return round(float(convert_to_seconds(np.array([time]))[0]) * 1e6)


def _format_kind(kind: ColumnKind) -> str:
    return _KIND_NAMES.get(kind, f"{kind}s")
