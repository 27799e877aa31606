"""Linear models that are trained as single neurons."""

from mlx.linear_model._adaline import Adaline
from mlx.linear_model._perceptron import Perceptron

__all__ = ["Adaline", "Perceptron"]
