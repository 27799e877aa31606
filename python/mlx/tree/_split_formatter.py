"""Formats the splits of a tree as text, with the names of features, categories and classes."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlx.classic._formatting import format_seconds_as_time, format_single_line
from mlx.tree._nodes import Nodes


def check_integer_option(
    name: str, value: object, min_value: int = 0, allow_none: bool = False
) -> None:
    if value is None and allow_none:
        return
    if not isinstance(value, Integral) or int(value) < min_value:
        raise ValueError(f"{name} must be an integer of at least {min_value}, got {value!r}")


class SplitFormatter:
    """Formats the split conditions and feature values of a fitted decision tree.

    Parameters
    ----------
    model : DecisionTreeClassifier
    feature_names, class_names : sequence, optional
        Replace the model's `feature_names_in_` and `classes_`.
    decimals : int, optional
        The number of decimals. By default it depends on the value: see `format_number`.
    feature_name_template : str, default="feature_{}"
        Formats the index of a feature that has no name.
    """

    def __init__(
        self,
        model: Any,
        feature_names: Sequence[Any] | None = None,
        class_names: Sequence[Any] | None = None,
        decimals: int | None = None,
        feature_name_template: str = "feature_{}",
    ) -> None:
        check_is_fitted(model)
        if not isinstance(getattr(model, "tree_", None), Nodes):
            raise TypeError(f"expected a DecisionTreeClassifier of mlx.tree, got {model!r}")
        self.nodes: Nodes = model.tree_
        generated_names = [feature_name_template.format(j) for j in range(model.n_features_in_)]
        default_names = getattr(model, "feature_names_in_", generated_names)
        self.feature_names = _resolve_names("feature_names", feature_names, default_names)
        self.class_names = _resolve_names("class_names", class_names, model.classes_)
        self._feature_kinds = model.column_kinds_
        self._categories = model.categories_
        self._missing_value_features = set(model._get_field("gappy"))
        self._tie_break_order = model._get_field("precedence")
        self._decimals = decimals

    def get_majority_class(self, node: int) -> int:
        """Return the index of the class that `node` predicts, with ties broken as in `predict`."""
        order = self._tie_break_order
        return int(order[self.nodes.value[node, 0, order].argmax()])

    def format_conditions(self, node: int) -> tuple[str, str]:
        """Return the conditions that lead to the left child and to the right child of `node`."""
        feature, threshold = int(self.nodes.feature[node]), float(self.nodes.threshold[node])
        name = self.feature_names[feature]
        if threshold == np.inf:
            return f"{name} is present", f"{name} is missing"
        is_categorical_split = np.isnan(threshold)
        if is_categorical_split:
            codes = self.nodes.get_left_categories(node)
            categories = [self.format_value(feature, code) for code in codes]
            subset = categories[0] if len(codes) == 1 else f"one of {{{', '.join(categories)}}}"
            left, right = f"is {subset}", f"is not {subset}"
        elif self._feature_kinds[feature] == "boolean":
            left, right = "is False", "is True"
        else:
            threshold_text = self.format_value(feature, threshold)
            left, right = f"<= {threshold_text}", f">  {threshold_text}"
        if feature in self._missing_value_features:
            if self.nodes.missing_go_to_left[node]:
                left += " or missing"
            else:  # "is not a or missing" would be ambiguous.
                right += " or is missing" if is_categorical_split else " or missing"
        return f"{name} {left}", f"{name} {right}"

    def format_value(self, feature: int, value: float) -> str:
        """Decode and format an encoded `value` of `feature`."""
        kind, categories = self._feature_kinds[feature], self._categories[feature]
        if np.isnan(value):
            return "missing" if categories is None else "missing or new"
        if categories is not None:
            label = format_single_line(categories[int(value)])
            needs_quotes = not label or label != label.strip(" ") or set(label) & set(",{}")
            return f'"{label}"' if needs_quotes else label
        if kind in ("date", "duration"):
            return format_seconds_as_time(kind, value)
        return str(bool(value)) if kind == "boolean" else self.format_number(value)

    def format_number(self, value: float) -> str:
        """Use `decimals`. By default use 2, or 6 significant digits if they are more precise."""
        if self._decimals is not None:
            return f"{value:.{self._decimals}f}"
        two_decimals, six_digits = f"{value:.2f}", f"{value:.6g}"
        is_more_precise = abs(value) < 1000 and float(six_digits) != float(two_decimals)
        return six_digits if is_more_precise else two_decimals


def _resolve_names(
    parameter: str, names: Sequence[Any] | None, default_names: Sequence[Any]
) -> list[str]:
    """Validate `names`, and return them, or else `default_names`, as single-line strings."""
    if names is None:
        names = default_names
    elif isinstance(names, str | bool) or len(names) != len(default_names):
        actual = repr(names) if isinstance(names, str | bool) else len(names)
        raise ValueError(f"{parameter} must contain {len(default_names)} elements, got {actual}")
    return [format_single_line(name) for name in names]
