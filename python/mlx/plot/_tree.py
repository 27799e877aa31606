"""A compact, left-to-right plot of a decision tree."""

from textwrap import fill
from typing import Any

import numpy as np

from mlx.plot._inputs import get_final_estimator
from mlx.plot._style import FOREGROUND, GRAY, Axes, colors, format_label, get_or_create_axes
from mlx.tree._layout import compute_node_positions
from mlx.tree._split_formatter import SplitFormatter, check_integer_option


def tree(
    model: Any,
    *,
    max_depth: int | None = 3,
    feature_names: Any = None,
    class_names: Any = None,
    ax: Axes | None = None,
) -> Any:
    """Plot a decision tree from left to right. Purer nodes have more saturated colors.

    Parameters
    ----------
    model : DecisionTreeClassifier or Pipeline
        A fitted model.
    max_depth : int or None, default=3
        The maximum depth to draw. An ellipsis marks truncated subtrees. None draws all nodes.
    feature_names : sequence of length n_features, optional
        The default is `feature_names_in_`, or else the indices.
    class_names : sequence of length n_classes, optional
        The default is `classes_`.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    check_integer_option("max_depth", max_depth, allow_none=True)
    formatter = SplitFormatter(
        get_final_estimator(model), feature_names, class_names, feature_name_template="column {}"
    )
    nodes = formatter.nodes
    y_positions = compute_node_positions(nodes, np.inf if max_depth is None else max_depth)
    n_leaves = max(y_positions.values()) + 1
    n_levels = int(nodes.depth[list(y_positions)].max()) + 1
    ax = get_or_create_axes(ax, (min(2.2 * n_levels + 0.4, 60), min(0.7 * n_leaves + 0.5, 100)))
    conditions: dict[int, str] = {}
    for node, y in y_positions.items():
        depth, children = nodes.depth[node], nodes.get_children(node)
        is_expanded = bool(children) and children[0] in y_positions
        if is_expanded:
            conditions.update(zip(children, formatter.format_conditions(node), strict=True))
            y_left, y_right = (y_positions[child] for child in children)
            # A bracket that joins the children and, after the NaN, a line to it from the parent.
            ax.plot(
                depth + np.array([1, 0.5, 0.5, 1, np.nan, 0, 0.5]),
                [y_left, y_left, y_right, y_right, 0, y, y],
                color=GRAY,
                zorder=1,
            )
        class_index, purity = formatter.get_majority_class(node), nodes.value[node, 0].max()
        class_name = format_label(formatter.class_names[class_index], 16)
        ellipsis = " …" if children and not is_expanded else ""
        summary = f"{class_name}: {purity:.0%} of {nodes.n_node_samples[node]:,}{ellipsis}"
        lines = [fill(format_label(conditions[node], 56), 30), summary] if node else [summary]
        # Blend the class color with white, more so for an impure node.
        facecolor = 1 - 0.55 * purity**2 * (1 - colors(class_index))
        ax.text(
            depth,
            y,
            "\n".join(lines),
            ha="center",
            va="center",
            fontsize=8,
            color=FOREGROUND,
            bbox={"boxstyle": "round,pad=0.4", "facecolor": facecolor, "edgecolor": GRAY},
        )
    ax.set(xlim=(-0.5, n_levels - 0.5), ylim=(n_leaves - 0.5, -0.5))
    ax.set_axis_off()
    return ax
