"""A top-down plot of a decision tree, in scikit-learn's layout."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

lazy import matplotlib.pyplot as plt

from mlx.tree._layout import compute_node_positions
from mlx.tree._node_formatter import NodeFormatter
from mlx.tree._split_formatter import check_integer_option


def plot_tree(
    decision_tree: Any,
    *,
    max_depth: int | None = None,
    feature_names: Sequence[Any] | None = None,
    class_names: Sequence[Any] | bool | None = None,
    label: str = "all",
    filled: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rounded: bool = False,
    precision: int = 3,
    ax: Any = None,
    fontsize: int | None = None,
    fill_colors: Sequence[Any] | None = None,
) -> list[Any]:
    """Plot a decision tree from the top down. Requires matplotlib.

    `mlx.plot.tree` draws a more compact plot with fewer statistics.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier
        The fitted tree.
    max_depth : int, optional
        The maximum depth to draw. By default the whole tree.
    feature_names : sequence of length n_features, optional
        The default is `feature_names_in_`, or else "x[0]", "x[1]" and so on.
    class_names : sequence of length n_classes or bool, optional
        True uses `classes_`. By default the class of each node is omitted.
    label : {"all", "root", "none"}, default="all"
        The nodes in which the statistics are labeled, as in "samples = 2".
    filled : bool, default=False
        Color each node by its majority class. Purer nodes have more saturated colors.
    impurity : bool, default=True
        Show the impurity of each node.
    node_ids : bool, default=False
        Show the index of each node.
    proportion : bool, default=False
        Show fractions instead of sample counts and class weights.
    rounded : bool, default=False
        Round the corners of the boxes.
    precision : int, default=3
        The number of decimals, or of significant digits for magnitudes below 0.1.
    ax : Axes, optional
        The axes to clear and draw on. The default is the current axes.
    fontsize : int, optional
        The default is the largest size at which the boxes do not overlap.
    fill_colors : sequence of length n_classes, optional
        The matplotlib color of each class, used if `filled` is True.

    Returns
    -------
    list of matplotlib.text.Annotation
        The boxes of the nodes, and the labels of the root's two edges.

    Examples
    --------
    >>> from mlx.tree import DecisionTreeClassifier, plot_tree
    >>> tree = DecisionTreeClassifier().fit([[0], [1]], ["low", "high"])
    >>> plot_tree(tree, class_names=True)[0].get_text().splitlines()
    ['x[0] <= 0.5', 'gini = 0.5', 'samples = 2', 'value = [1, 1]', 'class = low']
    """
    formatter = NodeFormatter(
        decision_tree,
        max_depth=max_depth,
        feature_names=feature_names,
        class_names=False if class_names is None else class_names,
        label=label,
        impurity=impurity,
        node_ids=node_ids,
        proportion=proportion,
        precision=precision,
        fill_colors=fill_colors,
    )
    check_integer_option("fontsize", fontsize, allow_none=True)
    nodes = formatter.nodes
    # The level below max_depth is drawn as "(...)" placeholders.
    x_positions = compute_node_positions(nodes, formatter.max_depth + 1)
    n_leaves = max(x_positions.values()) + 1
    n_levels = nodes.depth[list(x_positions)].max() + 1
    ax = plt.gca() if ax is None else ax
    ax.clear()
    ax.set(xlim=(-0.5, n_leaves - 0.5), ylim=(n_levels - 0.5, -0.5))
    ax.set_axis_off()

    annotations = []

    def add_annotation(text: str, xy: tuple[float, float], **style: Any) -> None:
        annotations.append(
            ax.annotate(text, xy, va="center", fontsize=fontsize, parse_math=False, **style)
        )

    parents = {child: node for node in x_positions for child in nodes.get_children(node)}
    for node, x in x_positions.items():
        depth = nodes.depth[node]
        if node:
            x_parent = x_positions[parents[node]]
            ax.plot([x_parent, x], [depth - 1, depth], color="black", linewidth=0.8)
        bbox = {
            "boxstyle": "round" if rounded else "square",
            "facecolor": formatter.compute_fill_color(node) if filled else ax.get_facecolor(),
        }
        add_annotation("\n".join(formatter.format_node(node)), (x, depth), ha="center", bbox=bbox)
        if depth == 1:
            x_root = x_positions[0]
            edge_label, alignment = ("True  ", "right") if x < x_root else ("  False", "left")
            add_annotation(edge_label, ((x_root + x) / 2, 0.5), ha=alignment)
    if fontsize is None:
        node_annotations = [annotation for annotation in annotations if annotation.get_bbox_patch()]
        scale = _compute_font_scale(ax.bbox, n_levels, node_annotations)
        for annotation in annotations:
            annotation.set_fontsize(annotation.get_fontsize() * scale)
    return annotations


def _compute_font_scale(axes_bbox: Any, n_levels: int, annotations: list[Any]) -> float:
    """Return the largest font scale that keeps the boxes apart, and inside `axes_bbox`."""
    annotations = sorted(annotations, key=lambda annotation: annotation.xy[::-1])
    boxes = [annotation.get_window_extent() for annotation in annotations]
    levels = [annotation.xy[1] for annotation in annotations]
    max_scales = []
    for box in boxes:
        side_margin = min(box.x0 - axes_bbox.x0, axes_bbox.x1 - box.x1)
        # A box may fill 65% of the height of its level, and 90% of the width that the nearer side
        # of the axes allows.
        max_scales.append(0.65 * axes_bbox.height / n_levels / box.height)
        max_scales.append(0.9 + 1.8 * side_margin / box.width)
    for (left_level, left), (right_level, right) in pairwise(zip(levels, boxes, strict=True)):
        if left_level == right_level:
            # Adjacent boxes may fill 80% of the distance between their centers.
            twice_center_distance = right.x0 + right.x1 - left.x0 - left.x1
            max_scales.append(0.8 * twice_center_distance / (left.width + right.width))
    return float(min(max_scales))
