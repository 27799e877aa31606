from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin
from sklearn.utils.metaestimators import available_if

from mlx.classic._attributes import MetadataAttribute
from mlx.classic._core import MlpClassifierModel, MlpRegressorModel
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed
from mlx.classic._parameters import Parameter
from mlx.classic._supervised import BaseClassifier, BaseRegressor
from mlx.neural_network._mlp_base import BaseMLP


class MLPClassifier(BaseClassifier, BaseMLP):
    """A multilayer perceptron that minimizes the cross-entropy by backpropagation.

    Scale the features first. It trains in float32 on float32 data, which is about twice as fast.

    Parameters
    ----------
    hidden_layer_sizes : sequence of int, default=(100,)
        Number of units in each hidden layer.
    activation : str, default="relu"
        Activation of the hidden layers: any that `activate` accepts, except "heaviside".
    slope : float, default=1.0
        Slope parameter of "logistic" and "piecewise_linear".
    solver : {"adam", "sgd", "lbfgs"}, default="adam"
        The optimizer. "lbfgs" is a full-batch method, which suits small data sets.
    alpha : float, default=1e-4
        Strength of the L2 penalty.
    batch_size : int or "auto", default="auto"
        Number of samples per update. "auto" is 200, 1 is online training, and `n_samples` or more
        is full-batch training.
    learning_rate : {"constant", "invscaling", "adaptive"}, default="constant"
        The schedule of "sgd": constant, inversely proportional to the number of samples seen to the
        power `power_t`, or divided by 5 at each plateau.
    learning_rate_init : float, default=1e-3
        Initial learning rate of "adam" and "sgd".
    power_t : float, default=0.5
        Exponent of "invscaling".
    max_iter : int, default=200
        Maximum number of epochs, or of "lbfgs" iterations.
    shuffle : bool, default=True
        Whether each epoch visits the samples in random order.
    random_state : int, RandomState or Generator, optional
        Seeds the initial weights, the order of the samples and the validation split.
    tol : float, default=1e-4
        Minimum change that counts as an improvement. For "lbfgs", the tolerance for the largest
        element of the gradient.
    verbose : bool or int, default=False
        Whether to show a progress bar.
    warm_start : bool, default=False
        Whether `fit` resumes from the current coefficients and the state of "adam" or "sgd".
    momentum : float, default=0.9
        Momentum of "sgd".
    nesterovs_momentum : bool, default=True
        Whether "sgd" uses Nesterov's momentum.
    early_stopping : bool, default=False
        Whether to evaluate each epoch on a validation set, and restore the best weights.
    validation_fraction : float, default=0.1
        Fraction of the samples in that validation set.
    beta_1, beta_2 : float, default=0.9, 0.999
        Decay rates of the first and second moment estimates of "adam".
    epsilon : float, default=1e-8
        Term that "adam" adds to its denominator for numerical stability.
    n_iter_no_change : int, default=10
        Training stops after more than this many epochs without an improvement.
    max_fun : int, default=15000
        Maximum number of loss evaluations of "lbfgs".
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    coefs_ : list of ndarray of shape (n_inputs, n_outputs)
        Weight matrix of each layer. The list and its elements can be assigned.
    intercepts_ : list of ndarray of shape (n_outputs,)
        Bias vector of each layer. The list and its elements can be assigned.
    loss_curve_ : list of float
        Training loss of each epoch.
    loss_ : float
        The last value of `loss_curve_`.
    best_loss_ : float or None
        The minimum of `loss_curve_`. None with `early_stopping`.
    validation_scores_ : list of float or None
        Validation score after each epoch. None without `early_stopping`.
    best_validation_score_ : float or None
        Their maximum. None without `early_stopping`.
    n_iter_ : int
        Number of epochs of the last fit.
    t_ : int
        Number of samples seen, summed over all fits.
    n_layers_ : int
        Number of layers, including the input and output layers.
    n_outputs_ : int
        Number of output units.
    out_activation_ : str
        Activation of the output layer.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.neural_network import MLPClassifier
    >>> X, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> MLPClassifier((8,), "tanh", solver="lbfgs", random_state=0).fit(X, xor).predict(X).tolist()
    [0, 1, 1, 0]
    """

    _model_type = MlpClassifierModel

    # The saved field "output" is the output activation, and "widths" holds the layer sizes.
    classes_ = MetadataAttribute(
        lambda fields: np.arange(2 if fields["output"] == "logistic" else fields["widths"][-1])
    )

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            Sample weights, which act as repetition counts.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    @available_if(BaseMLP._check_stochastic_solver)  # type: ignore[untyped-decorator]
    def partial_fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Train for one more epoch. The first call must list all `classes`."""
        return self._fit(X, y, sample_weight, is_partial=True, classes=classes)

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Return the probabilities of `classes_`, of shape (n_samples, n_classes)."""
        matrix = self._validate_predict_input(X)
        probabilities: FloatArray = self._model.predict_proba(matrix, self.n_jobs)
        return probabilities

    def predict_log_proba(self, X: ArrayLike) -> FloatArray:
        """Return the logarithm of `predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class MLPRegressor(MultiOutputMixin, BaseRegressor, BaseMLP):
    """A multilayer perceptron for one or more targets. With ``y=X`` it is an autoencoder.

    Its other parameters and its attributes are those of `MLPClassifier`, except for `classes_`.
    Early stopping uses the R^2 score.

    Parameters
    ----------
    loss : {"squared_error", "poisson"}, default="squared_error"
        The training loss. "poisson" is for counts, and has an exponential output activation.

    Examples
    --------
    >>> import numpy as np
    >>> from mlx.neural_network import MLPRegressor
    >>> X = np.linspace(-1, 1, 50)[:, None] * [1, 2, -1]
    >>> model = MLPRegressor(hidden_layer_sizes=(1,), activation="identity", solver="lbfgs")
    >>> model.fit(X, X).hidden_activations(X).shape, model.score(X, X) > 0.999
    ((50, 1), True)
    """

    _model_type = MlpRegressorModel
    _parameters = (
        Parameter(
            "loss", infer=lambda fields: "poisson" if fields["output"] == "exp" else "squared_error"
        ),
    )

    def __init__(
        self,
        loss: str = "squared_error",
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
        self.loss = loss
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

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train the network.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Target values.
        sample_weight : array-like of shape (n_samples,), optional
            Sample weights, which act as repetition counts.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    @available_if(BaseMLP._check_stochastic_solver)  # type: ignore[untyped-decorator]
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Train for one more epoch."""
        return self._fit(X, y, sample_weight, is_partial=True)
