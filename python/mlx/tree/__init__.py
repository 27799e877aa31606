"""Decision trees."""

from mlx.tree._classifier import DecisionTreeClassifier
from mlx.tree._graphviz import export_graphviz
from mlx.tree._plot import plot_tree
from mlx.tree._text import export_text

__all__ = ["DecisionTreeClassifier", "export_graphviz", "export_text", "plot_tree"]
