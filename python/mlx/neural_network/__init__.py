"""Neural networks."""

from mlx.neural_network._activations import activate
from mlx.neural_network._hopfield import Hopfield
from mlx.neural_network._mlp import MLPClassifier, MLPRegressor
from mlx.neural_network._rbf import RBFNetworkClassifier, RBFNetworkRegressor

__all__ = [
    "Hopfield",
    "MLPClassifier",
    "MLPRegressor",
    "RBFNetworkClassifier",
    "RBFNetworkRegressor",
    "activate",
]
