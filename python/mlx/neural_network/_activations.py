import numpy as np
from numpy.typing import ArrayLike

from mlx.classic._core import apply_activation
from mlx.classic._input import convert_to_matrix
from mlx.classic._matrices import FloatArray


def activate(z: ArrayLike, activation: str, slope: float = 1.0) -> FloatArray:
    """Apply one of the networks' activation functions elementwise.

    Parameters
    ----------
    z : array-like of any shape
        The pre-activations.
    activation : str
        "identity"; "logistic", ``1 / (1 + exp(-slope z))``; "tanh"; "relu"; "softplus",
        ``ln(1 + exp(z))``; "piecewise_linear", ``1/2 + slope z`` clamped to [0, 1]; or "heaviside",
        which is 1 if ``z > 0`` and otherwise 0.
    slope : float, default=1.0
        Slope parameter of "logistic" and "piecewise_linear".

    Returns
    -------
    ndarray
        The activations, in the shape of `z`.

    Examples
    --------
    >>> from mlx.neural_network import activate
    >>> activate([-1, 0, 0.125], "piecewise_linear", slope=2).tolist()
    [0.0, 0.5, 0.75]
    """
    values = np.asarray(z)
    return apply_activation(
        convert_to_matrix(values.reshape(1, -1), "z"), activation, slope
    ).reshape(values.shape)
