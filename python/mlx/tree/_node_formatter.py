"""The text and fill color of each node, shared by `export_graphviz` and `plot_tree`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib.colors import to_rgba_array

from mlx.classic._formatting import RGB_PALETTE
from mlx.classic._parameter_checks import check_choice
from mlx.tree._split_formatter import SplitFormatter, check_integer_option


class NodeFormatter(SplitFormatter):
    """Formats nodes in scikit-learn's layout. The parameters are those of `export_graphviz`."""

    def __init__(
        self,
        model: Any,
        *,
        max_depth: int | None,
        feature_names: Sequence[Any] | None,
        class_names: Sequence[Any] | bool | None,
        label: str,
        impurity: bool,
        node_ids: bool,
        proportion: bool,
        precision: int,
        fill_colors: Sequence[Any] | None,
    ) -> None:
        check_choice("label", label, ("all", "root", "none"))
        check_integer_option("max_depth", max_depth, allow_none=True)
        check_integer_option("precision", precision)
        user_class_names = None if isinstance(class_names, bool) else class_names
        super().__init__(model, feature_names, user_class_names, precision, "x[{}]")
        self.max_depth = np.inf if max_depth is None else max_depth
        self._label = label
        self._show_class = class_names is not False
        self._show_impurity = impurity
        self._show_node_ids = node_ids
        self._show_proportions = proportion
        entropy_name = "log_loss" if model.criterion == "log_loss" else "entropy"
        self._criterion_name = "gini" if model._get_field("criterion") == "gini" else entropy_name
        self._class_colors = _resolve_class_colors(fill_colors, len(self.class_names))

    def format_node(self, node: int, special_characters: bool = False) -> list[str]:
        """Return the lines of text in the box of `node`."""
        nodes = self.nodes
        if nodes.depth[node] > self.max_depth:
            return ["(...)"]
        show_names = self._label == "all" or (self._label == "root" and node == 0)
        lines = []
        if self._show_node_ids:
            lines.append(f"node #{node}" if show_names else f"#{node}")
        if nodes.feature[node] >= 0:
            condition, _ = self.format_conditions(node)
            if special_characters:
                name = self.feature_names[nodes.feature[node]]
                condition = condition.replace(f"{name} <=", f"{name} \u2264", 1)
            lines.append(condition)
        for name, text in self._format_statistics(node).items():
            lines.append(f"{name} = {text}" if show_names else text)
        return lines

    def compute_fill_color(self, node: int) -> str:
        """Return the majority class's hex color, blended with white as its margin decreases."""
        second_largest, largest = np.sort(np.append(self.nodes.value[node], 0))[-2:]
        alpha = (largest - second_largest) / (1 - second_largest)
        rgb = 255 + alpha * (self._class_colors[self.get_majority_class(node)] - 255)
        return "#" + bytes(rgb.round().astype(np.uint8)).hex()

    def format_number(self, value: float) -> str:
        """Use `precision` decimals, or significant digits below 0.1. Trim zeros down to "1.0"."""
        precision = self._decimals or 0
        use_significant_digits = precision and abs(value) < 0.1
        return np.format_float_positional(
            value, precision, fractional=not use_significant_digits, trim="0"
        )

    def _format_statistics(self, node: int) -> dict[str, str]:
        nodes, statistics = self.nodes, {}
        if self._show_impurity:
            statistics[self._criterion_name] = self.format_number(nodes.impurity[node])
        n_samples, class_weights = nodes.n_node_samples[node], nodes.value[node, 0]
        if self._show_proportions:
            statistics["samples"] = f"{n_samples / nodes.n_node_samples[0]:.1%}"
        else:
            statistics["samples"] = str(n_samples)
            class_weights = class_weights * nodes.weighted_n_node_samples[node]
        weight_texts = (self.format_number(weight).removesuffix(".0") for weight in class_weights)
        statistics["value"] = f"[{', '.join(weight_texts)}]"
        if self._show_class:
            statistics["class"] = self.class_names[self.get_majority_class(node)]
        return statistics


def _resolve_class_colors(fill_colors: Sequence[Any] | None, n_classes: int) -> NDArray[np.float64]:
    """Return RGB values in [0, 255], of shape (n_classes, 3)."""
    if fill_colors is None:  # Lighten the palette so that black text is legible.
        return 255 + 0.8 * (RGB_PALETTE[np.arange(n_classes) % len(RGB_PALETTE)] - 255)
    if isinstance(fill_colors, str) or len(fill_colors) != n_classes:
        raise ValueError(f"fill_colors must have {n_classes} colors, got {fill_colors!r}")
    rgb = to_rgba_array(list(fill_colors))[:, :3]
    return np.array(255 * rgb, float)
