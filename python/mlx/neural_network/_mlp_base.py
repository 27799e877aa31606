"""The base of the multilayer perceptrons."""

from collections.abc import Sequence
from itertools import pairwise
from numbers import Integral
from operator import index
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from mlx.classic._attributes import MetadataAttribute, ModelAttribute
from mlx.classic._estimator import CoreEstimator
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import (
    Seed,
    check_flag,
    validate_float_array,
    validate_int_or_auto,
)
from mlx.classic._parameters import Fields, Parameter

_DEFAULT_BATCH_SIZE = 200
_UNLIMITED_EPOCHS = 2**62


class _LayerList(list[FloatArray]):
    """The value of `coefs_` or `intercepts_`. Assigning to an element updates the network."""

    def __init__(self, network: BaseMLP, name: str) -> None:
        super().__init__(network._split_weights(network._get_field("parameters"))[name])
        self._network, self._name = network, name

    def __setitem__(self, layer_index: Any, value: Any) -> None:
        layers = list(getattr(self._network, self._name))
        layers[layer_index] = value
        setattr(self._network, self._name, layers)
        super().__setitem__(layer_index, getattr(self._network, self._name)[layer_index])

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


def _convert_layer_sizes(name: str, value: Any) -> list[int]:
    sizes = list(value) if hasattr(value, "__iter__") else [value]
    if not all(isinstance(size, Integral) for size in sizes):
        raise TypeError(f"{name} must be integers, got {value!r}")
    return sizes


def _convert_batch_size(name: str, value: Any) -> int:
    batch_size = validate_int_or_auto(name, value)
    return _DEFAULT_BATCH_SIZE if batch_size is None else batch_size


class BaseMLP(CoreEstimator):
    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("warm_start", check=check_flag),
        Parameter(
            "hidden_layer_sizes",
            convert=_convert_layer_sizes,
            # The saved field "widths" holds the sizes of the input, hidden and output layers.
            infer=lambda fields: tuple(fields["widths"][1:-1].tolist()),
        ),
        Parameter("activation", infer="activation"),
        Parameter("slope", infer="slope"),
        Parameter("batch_size", convert=_convert_batch_size),
        Parameter(
            "n_iter_no_change",
            convert=lambda _, count: _UNLIMITED_EPOCHS if count == np.inf else count,
        ),
    )

    loss_ = ModelAttribute()
    n_iter_ = ModelAttribute()
    t_ = ModelAttribute()
    n_features_in_ = MetadataAttribute(lambda fields: int(fields["widths"][0]))

    def __init__(
        self,
        hidden_layer_sizes: Sequence[int] | int = (100,),
        activation: str = "relu",
        *,
        slope: float = 1.0,
        solver: str = "adam",
        alpha: float = 1e-4,
        batch_size: int | str = "auto",
        learning_rate: str = "constant",
        learning_rate_init: float = 1e-3,
        power_t: float = 0.5,
        max_iter: int = 200,
        shuffle: bool = True,
        random_state: Seed = None,
        tol: float = 1e-4,
        verbose: bool | int = False,
        warm_start: bool = False,
        momentum: float = 0.9,
        nesterovs_momentum: bool = True,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        beta_1: float = 0.9,
        beta_2: float = 0.999,
        epsilon: float = 1e-8,
        n_iter_no_change: int = 10,
        max_fun: int = 15000,
        n_jobs: int | None = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.activation = activation
        self.slope = slope
        self.solver = solver
        self.alpha = alpha
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.learning_rate_init = learning_rate_init
        self.power_t = power_t
        self.max_iter = max_iter
        self.shuffle = shuffle
        self.random_state = random_state
        self.tol = tol
        self.verbose = verbose
        self.warm_start = warm_start
        self.momentum = momentum
        self.nesterovs_momentum = nesterovs_momentum
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.beta_1 = beta_1
        self.beta_2 = beta_2
        self.epsilon = epsilon
        self.n_iter_no_change = n_iter_no_change
        self.max_fun = max_fun
        self.n_jobs = n_jobs

    def hidden_activations(self, X: ArrayLike, layer: int | None = None) -> FloatArray:
        """Return the outputs of one hidden layer, of shape (n_samples, n_units).

        `layer` indexes the hidden layers, and may be negative. By default it is the smallest layer,
        which is the bottleneck of an autoencoder.
        """
        matrix = self._validate_predict_input(X)
        sizes = self._get_field("widths")[1:-1]
        if layer is None:
            layer = int(sizes.argmin()) if len(sizes) else 0
        layer_index = index(layer + len(sizes) if -len(sizes) <= layer < 0 else layer)
        outputs: FloatArray = self._model.hidden_activations(matrix, layer_index, self.n_jobs)
        return outputs

    @property
    def coefs_(self) -> list[FloatArray]:
        """Weight matrix of each layer, of shape (n_inputs, n_outputs)."""
        return _LayerList(self, "coefs_")

    @coefs_.setter
    def coefs_(self, layers: Sequence[ArrayLike]) -> None:
        self._assign_layers("coefs_", layers)

    @property
    def intercepts_(self) -> list[FloatArray]:
        """Bias vector of each layer, of shape (n_outputs,)."""
        return _LayerList(self, "intercepts_")

    @intercepts_.setter
    def intercepts_(self, layers: Sequence[ArrayLike]) -> None:
        self._assign_layers("intercepts_", layers)

    @property
    def n_layers_(self) -> int:
        """Number of layers, including the input and output layers."""
        return len(self._get_field("widths"))

    @property
    def n_outputs_(self) -> int:
        """Number of output units."""
        return int(self._get_field("widths")[-1])

    @property
    def out_activation_(self) -> str:
        """Activation of the output layer: "identity", "exp", "logistic" or "softmax"."""
        return str(self._get_field("output"))

    @property
    def loss_curve_(self) -> list[float]:
        """Training loss of each epoch."""
        return list(self._get_field("loss_curve").tolist())

    @property
    def validation_scores_(self) -> list[float] | None:
        """Validation score after each epoch, or None without early stopping."""
        return self._get_field("validation_scores").tolist() or None

    @property
    def best_loss_(self) -> float | None:
        """The minimum training loss, or None with early stopping."""
        return None if self.validation_scores_ else min(self.loss_curve_, default=self.loss_)

    @property
    def best_validation_score_(self) -> float | None:
        """The maximum validation score, or None without early stopping."""
        return max(self.validation_scores_ or (), default=None)

    def _split_weights(self, weights: FloatArray) -> dict[str, list[FloatArray]]:
        """Return views of the field "parameters": each layer's weight matrix, then its biases."""
        layers, remainder = [], weights[0]
        for input_count, output_count in pairwise(self._get_field("widths").tolist()):
            layers.append(remainder[: (input_count + 1) * output_count].reshape(-1, output_count))
            remainder = remainder[layers[-1].size :]
        return {
            "coefs_": [layer[:-1] for layer in layers],
            "intercepts_": [layer[-1] for layer in layers],
        }

    def _assign_layers(self, name: str, new_layers: Sequence[ArrayLike]) -> None:
        weights = self._get_field("parameters").copy()
        layers = self._split_weights(weights)[name]
        if len(new_layers) != len(layers):
            raise ValueError(f"{name} must have {len(layers)} arrays, got {len(new_layers)}")
        for layer, new_layer in zip(layers, new_layers, strict=True):
            layer[...] = validate_float_array(name, new_layer, layer.shape).reshape(layer.shape)
        self._model = self._model.with_field("parameters", weights)

    def _check_stochastic_solver(self) -> bool:
        if self.solver == "lbfgs":
            raise AttributeError("partial_fit is only available for stochastic optimizers")
        return True

    def _get_stop_reason(self, fields: Fields) -> str | None:
        if fields["n_iter_"] < self.max_iter:
            return f"it stopped at max_fun={self.max_fun}"
        return super()._get_stop_reason(fields)
