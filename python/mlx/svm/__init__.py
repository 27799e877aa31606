"""Support vector machines."""

from mlx.svm._kernel import SVC
from mlx.svm._linear import LinearSVC

__all__ = ["SVC", "LinearSVC"]
