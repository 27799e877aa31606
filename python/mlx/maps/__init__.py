"""Vector quantizers with a neighborhood graph: self-organizing maps and neural gases."""

from mlx.maps._gas import GrowingNeuralGas, NeuralGas
from mlx.maps._som import SelfOrganizingMap

__all__ = ["GrowingNeuralGas", "NeuralGas", "SelfOrganizingMap"]
