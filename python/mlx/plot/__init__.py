"""Plots of fitted models. Each function draws on `ax` or a new figure, and returns the axes."""

from mlx.plot._classifiers import confusion_matrix, decision_regions, learning_curve
from mlx.plot._clusters import clusters, turn
from mlx.plot._curves import choose_k, k_distance, reachability, silhouette
from mlx.plot._dendrogram import dendrogram
from mlx.plot._maps import component_planes, hits, lattice, prototypes, u_matrix
from mlx.plot._style import colors
from mlx.plot._tree import tree

__all__ = [
    "choose_k",
    "clusters",
    "colors",
    "component_planes",
    "confusion_matrix",
    "decision_regions",
    "dendrogram",
    "hits",
    "k_distance",
    "lattice",
    "learning_curve",
    "prototypes",
    "reachability",
    "silhouette",
    "tree",
    "turn",
    "u_matrix",
]
