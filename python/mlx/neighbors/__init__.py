"""Exact nearest neighbors."""

from mlx.neighbors._classifier import KNeighborsClassifier
from mlx.neighbors._nearest import NearestNeighbors
from mlx.neighbors._regressor import KNeighborsRegressor

__all__ = ["KNeighborsClassifier", "KNeighborsRegressor", "NearestNeighbors"]
