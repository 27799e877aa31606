"""Positions of a tree's nodes in a plot."""

from mlx.tree._nodes import Nodes


def compute_node_positions(nodes: Nodes, max_depth: float) -> dict[int, float]:
    """Map the nodes down to `max_depth`, in preorder, to coordinates along the axis of the leaves.

    Consecutive leaves of the truncated tree are 1 apart. A parent is centered between its children.
    """
    is_expanded = (nodes.feature >= 0) & (nodes.depth < max_depth)
    positions, stack, n_leaves = {}, [0], 0
    while stack:
        node = stack.pop()
        positions[node] = float(n_leaves)
        if is_expanded[node]:
            stack += nodes.get_children(node)[::-1]
        else:
            n_leaves += 1
    for node in reversed(positions):
        if is_expanded[node]:
            positions[node] = sum(positions[child] for child in nodes.get_children(node)) / 2
    return positions
