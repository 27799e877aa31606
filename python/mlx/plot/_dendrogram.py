"""Dendrogram plots, truncated for large trees."""

from dataclasses import dataclass, field
from heapq import heappop, heappush
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from matplotlib.collections import LineCollection, PolyCollection

from mlx.cluster import Dendrogram
from mlx.plot._inputs import get_final_estimator
from mlx.plot._style import FOREGROUND, Axes, colors, draw_legend, format_label, get_or_create_axes

_MAX_LABELED_LEAVES = 100


@dataclass
class _Subtree:
    """A node of the plot. It is drawn as a leaf, or collapsed, if it has no `children`."""

    node: int
    leaf_offset: int
    """The index of its first leaf in the leaf order."""
    n_leaves: int
    height: float
    label_range: NDArray[Any]
    """The distinct values among its minimum and maximum cluster label. Empty if all is noise."""
    children: list[_Subtree] = field(default_factory=list)
    x: float = 0

    @property
    def has_multiple_clusters(self) -> bool:
        return len(self.label_range) > 1

    @property
    def color(self) -> Any:
        if self.has_multiple_clusters:
            return FOREGROUND
        return colors(self.label_range[0] if len(self.label_range) else -1)


def dendrogram(
    model: Any, *, names: Any = None, max_leaves: int | None = 50, ax: Axes | None = None
) -> Any:
    """Plot a dendrogram with its cut, and with the branches colored by `labels_`.

    Parameters
    ----------
    model : estimator, Pipeline or Dendrogram
        A fitted model with a `dendrogram_`, or the dendrogram itself.
    names : sequence of length n_leaves, optional
        The name of each leaf. The default is its index, or its feature name if features were
        clustered.
    max_leaves : int or None, default=50
        A larger tree is truncated to at most this many subtrees, each drawn as a triangle and
        labeled with its size. Subtrees of only noise are then omitted. None draws all leaves.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    model = get_final_estimator(model)
    tree = model if isinstance(model, Dendrogram) else model.dendrogram_
    labels = np.asarray(getattr(model, "labels_", np.zeros(tree.n_leaves, int)))
    if names is None and hasattr(model, "inverse_transform"):  # FeatureAgglomeration
        names = getattr(model, "feature_names_in_", None)
    if names is not None and len(names := list(names)) != tree.n_leaves:
        raise ValueError(f"names must have {tree.n_leaves} entries, got {len(names)}")
    subtrees = _truncate_tree(tree, labels, max_leaves or tree.n_leaves)
    leaves = [subtree for subtree in subtrees if not subtree.children]
    leaves.sort(key=lambda leaf: leaf.leaf_offset)

    ax = get_or_create_axes(ax, (8, 4.4))
    _draw_subtrees(ax, subtrees, leaves)
    tick_labels = [
        f"({leaf.n_leaves:,})"
        if leaf.n_leaves > 1
        else format_label(leaf.node if names is None else names[leaf.node], 20)
        for leaf in (leaves if len(leaves) <= _MAX_LABELED_LEAVES else [])
    ]
    ax.set_xticks(range(len(tick_labels)), tick_labels, rotation=90, fontsize="small")
    ax.tick_params(axis="x", length=0)
    ax.set(ylabel="height", xlim=(-1, len(leaves)), ylim=(0, None))
    if (n_clusters := getattr(model, "n_clusters_", 1)) > 1:
        heights_around_cut = np.r_[0, np.sort(tree.heights)][tree.n_leaves - n_clusters :][:2]
        cut_height = getattr(model, "distance_threshold", None) or heights_around_cut.mean()
        ax.axhline(cut_height, color=FOREGROUND, linestyle="--", linewidth=1)
    if tree is not model:
        draw_legend(ax, labels)
    return ax


def _truncate_tree(tree: Dendrogram, labels: NDArray[Any], max_leaves: int) -> list[_Subtree]:
    """Expand the tree from the root to at most `max_leaves`, and list parents before children.

    Subtrees with multiple clusters are expanded first, and then the highest.
    """
    Z, n = tree.to_linkage(), tree.n_leaves
    is_truncated = n > max_leaves
    ordered_labels = labels[tree.leaf_order()]
    children = Z[:, :2].astype(int)
    sizes = np.r_[np.ones(n, int), Z[:, 3].astype(int)]
    max_finite_height = Z[np.isfinite(Z[:, 2]), 2].max(initial=0)
    heights = np.r_[np.zeros(n), np.minimum(Z[:, 2], max_finite_height)]
    # Prefix counts of non-noise leaves: the range [a, b) is all noise if entries a and b are equal.
    clustered_counts = np.r_[0, np.cumsum(ordered_labels >= 0)]

    def make_subtree(node: int, offset: int) -> _Subtree:
        # Descend past the merges in which one side is all noise.
        while node >= n and is_truncated and clustered_counts[-1]:
            left, right = children[node - n]
            right_offset = offset + sizes[left]
            if clustered_counts[right_offset] == clustered_counts[offset]:
                node, offset = right, right_offset
            elif clustered_counts[right_offset + sizes[right]] == clustered_counts[right_offset]:
                node = left
            else:
                break
        leaf_labels = ordered_labels[offset : offset + sizes[node]]
        clusters = leaf_labels[leaf_labels >= 0]
        label_range = np.unique([clusters.min(), clusters.max()]) if len(clusters) else clusters
        return _Subtree(node, offset, sizes[node], heights[node], label_range)

    subtrees = [make_subtree(2 * n - 2, 0)]
    heap = [(False, 0.0, 0)]  # (has at most one cluster, -height, index in subtrees)
    while heap and len(subtrees) < 2 * max_leaves - 1:
        subtree = subtrees[heappop(heap)[2]]
        if subtree.node < n:
            continue
        left, right = children[subtree.node - n]
        # Within one cluster, a split that separates under 5% of the leaves is uninformative.
        is_unbalanced = 20 * min(sizes[left], sizes[right]) < subtree.n_leaves < n
        if is_truncated and is_unbalanced and not subtree.has_multiple_clusters:
            continue
        subtree.children = [
            make_subtree(left, subtree.leaf_offset),
            make_subtree(right, subtree.leaf_offset + sizes[left]),
        ]
        for child in subtree.children:
            heappush(heap, (not child.has_multiple_clusters, -child.height, len(subtrees)))
            subtrees.append(child)
    return subtrees


def _draw_subtrees(ax: Axes, subtrees: list[_Subtree], leaves: list[_Subtree]) -> None:
    for x, leaf in enumerate(leaves):
        leaf.x = x
    links, link_colors = [], []
    for parent in reversed(subtrees):
        if parent.children:
            parent.x = (parent.children[0].x + parent.children[1].x) / 2
        for child in parent.children:
            links.append(
                [(child.x, child.height), (child.x, parent.height), (parent.x, parent.height)]
            )
            link_colors.append(child.color)
    linewidth = 1.4 if len(leaves) <= _MAX_LABELED_LEAVES else 0.6
    ax.add_collection(LineCollection(links, colors=link_colors, linewidths=linewidth))
    collapsed = [leaf for leaf in leaves if leaf.n_leaves > 1]
    triangles = [
        [(leaf.x - 0.4, 0), (leaf.x, leaf.height), (leaf.x + 0.4, 0)] for leaf in collapsed
    ]
    ax.add_collection(
        PolyCollection(triangles, facecolors=[leaf.color for leaf in collapsed], alpha=0.6)
    )
    ax.autoscale_view()
