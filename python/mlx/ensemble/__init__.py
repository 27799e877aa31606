"""Ensembles of trees."""

from mlx.ensemble._forest import RandomForestClassifier

__all__ = ["RandomForestClassifier"]
