"""Export of a decision tree as indented text."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlx.tree._split_formatter import SplitFormatter, check_integer_option


def export_text(
    decision_tree: Any,
    *,
    feature_names: Sequence[Any] | None = None,
    class_names: Sequence[Any] | None = None,
    max_depth: int | None = 10,
    spacing: int = 3,
    decimals: int | None = None,
    show_weights: bool = False,
) -> str:
    """Export the rules of a decision tree as indented text.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier
        The fitted tree.
    feature_names : sequence of length n_features, optional
        The default is `feature_names_in_`, or else "feature_0", "feature_1" and so on.
    class_names : sequence of length n_classes, optional
        The default is `classes_`.
    max_depth : int or None, default=10
        Each deeper subtree is truncated to one line. None exports the whole tree.
    spacing : int, default=3
        The number of spaces per level of indentation.
    decimals : int, optional
        The number of decimals. The default is 2, or 6 significant digits if they are more precise.
    show_weights : bool, default=False
        Show the weight of each class in each leaf.

    Returns
    -------
    str

    Examples
    --------
    >>> from mlx.tree import DecisionTreeClassifier, export_text
    >>> tree = DecisionTreeClassifier().fit([["red"], ["green"], ["red"]], ["stop", "go", "stop"])
    >>> print(export_text(tree, feature_names=["light"]), end="")
    |--- light is green
    |   |--- class: go
    |--- light is not green
    |   |--- class: stop
    """
    check_integer_option("max_depth", max_depth, allow_none=True)
    check_integer_option("spacing", spacing, min_value=1)
    check_integer_option("decimals", decimals, allow_none=True)
    formatter = SplitFormatter(decision_tree, feature_names, class_names, decimals)
    nodes = formatter.nodes
    # Children have higher indices than their parent, so reverse order visits them first.
    subtree_depths = np.ones(nodes.node_count, int)
    for node in np.flatnonzero(nodes.feature >= 0)[::-1].tolist():
        left, right = nodes.children_left[node], nodes.children_right[node]
        subtree_depths[node] += max(subtree_depths[left], subtree_depths[right])

    lines = []

    def add_line(depth: int, text: str) -> None:
        lines.append(f"{('|' + ' ' * spacing) * depth}|{'-' * spacing} {text}\n")

    stack = [(0, "")]
    while stack:
        node, condition = stack.pop()
        depth = nodes.depth[node]
        if condition:
            add_line(depth - 1, condition)
        if nodes.feature[node] < 0:
            leaf_text = f"class: {formatter.class_names[formatter.get_majority_class(node)]}"
            if show_weights:
                class_weights = nodes.value[node, 0] * nodes.weighted_n_node_samples[node]
                weight_texts = map(formatter.format_number, class_weights)
                leaf_text = f"weights: [{', '.join(weight_texts)}] {leaf_text}"
            add_line(depth, leaf_text)
        elif max_depth is not None and depth > max_depth:
            add_line(depth, f"truncated branch of depth {subtree_depths[node]}")
        else:
            left_condition, right_condition = formatter.format_conditions(node)
            stack.append((nodes.children_right[node], right_condition))
            stack.append((nodes.children_left[node], left_condition))
    return "".join(lines)
