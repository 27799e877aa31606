"""Export of a decision tree in Graphviz's DOT language."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from mlx.classic._formatting import format_single_line
from mlx.tree._node_formatter import NodeFormatter

# Graphviz interprets backslashes and HTML entities even in a quoted string.
_DOT_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"', ord("&"): "&amp;"}


def export_graphviz(
    decision_tree: Any,
    out_file: str | PathLike[str] | TextIO | None = None,
    *,
    max_depth: int | None = None,
    feature_names: Sequence[Any] | None = None,
    class_names: Sequence[Any] | bool | None = None,
    label: str = "all",
    filled: bool = False,
    leaves_parallel: bool = False,
    impurity: bool = True,
    node_ids: bool = False,
    proportion: bool = False,
    rotate: bool = False,
    rounded: bool = False,
    special_characters: bool = False,
    precision: int = 3,
    fontname: str = "helvetica",
    fill_colors: Sequence[Any] | None = None,
) -> str | None:
    r"""Export a decision tree in Graphviz's DOT language.

    Names are escaped, so they may contain any character.

    Parameters
    ----------
    decision_tree : DecisionTreeClassifier
        The fitted tree.
    out_file : str, path-like or file object, optional
        The output file. A path is written in UTF-8. By default the text is returned.
    max_depth : int, optional
        The maximum depth to export. By default the whole tree.
    feature_names : sequence of length n_features, optional
        The default is `feature_names_in_`, or else "x[0]", "x[1]" and so on.
    class_names : sequence of length n_classes or bool, optional
        The default is `classes_`. False omits the class of each node.
    label : {"all", "root", "none"}, default="all"
        The nodes in which the statistics are labeled, as in "samples = 2".
    filled : bool, default=False
        Color each node by its majority class. Purer nodes have more saturated colors.
    leaves_parallel : bool, default=False
        Align all leaves at the same level.
    impurity : bool, default=True
        Show the impurity of each node.
    node_ids : bool, default=False
        Show the index of each node.
    proportion : bool, default=False
        Show fractions instead of sample counts and class weights.
    rotate : bool, default=False
        Orient the tree from left to right instead of top-down.
    rounded : bool, default=False
        Round the corners of the boxes.
    special_characters : bool, default=False
        Write "<=" as the Unicode less-than-or-equal sign.
    precision : int, default=3
        The number of decimals, or of significant digits for magnitudes below 0.1.
    fontname : str, default="helvetica"
        The font of all text.
    fill_colors : sequence of length n_classes, optional
        The matplotlib color of each class, used if `filled` is True.

    Returns
    -------
    str or None
        The DOT source, if `out_file` is None.

    Examples
    --------
    >>> from mlx.tree import DecisionTreeClassifier, export_graphviz
    >>> tree = DecisionTreeClassifier().fit([[0], [1]], ["low", "high"])
    >>> print(export_graphviz(tree, label="none", impurity=False).splitlines()[3])
    0 [label="x[0] <= 0.5\n2\n[1, 1]\nlow"] ;
    """
    formatter = NodeFormatter(
        decision_tree,
        max_depth=max_depth,
        feature_names=feature_names,
        class_names=class_names,
        label=label,
        impurity=impurity,
        node_ids=node_ids,
        proportion=proportion,
        precision=precision,
        fill_colors=fill_colors,
    )
    nodes = formatter.nodes
    style = ", ".join(["filled"] * filled + ["rounded"] * rounded)
    font = f"fontname={_quote_lines([format_single_line(fontname)])}"
    lines = ["digraph Tree {", f'node [shape=box, style="{style}", {font}] ;', f"edge [{font}] ;"]
    if rotate:
        lines.append("rankdir=LR ;")
    # The level below max_depth is drawn as "(...)" placeholders.
    visible_nodes = np.flatnonzero(nodes.depth <= formatter.max_depth + 1)
    for node in visible_nodes.tolist():
        node_label = _quote_lines(formatter.format_node(node, special_characters))
        fill = f', fillcolor="{formatter.compute_fill_color(node)}"' if filled else ""
        lines.append(f"{node} [label={node_label}{fill}] ;")
        if nodes.depth[node] <= formatter.max_depth:
            for child, outcome in zip(nodes.get_children(node), ("True", "False"), strict=False):
                edge_label = f" [label={outcome}]" if node == 0 else ""
                lines.append(f"{node} -> {child}{edge_label} ;")
    if leaves_parallel:
        leaves = visible_nodes[nodes.feature[visible_nodes] < 0]
        lines.append(f"{{rank=same ; {'; '.join(map(str, leaves))}}} ;")
    dot_source = "\n".join([*lines, "}"])
    if out_file is None:
        return dot_source
    if isinstance(out_file, str | PathLike):
        Path(out_file).write_text(dot_source, encoding="utf-8")
    else:
        out_file.write(dot_source)
    return None


def _quote_lines(lines: list[str]) -> str:
    """Join `lines` into one escaped DOT string literal."""
    return '"' + "\\n".join(line.translate(_DOT_ESCAPES) for line in lines) + '"'
