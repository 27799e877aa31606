from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin

from mlx.classic._attributes import MetadataAttribute, ModelAttribute
from mlx.classic._core import RbfClassifierModel, RbfRegressorModel
from mlx.classic._estimator import CoreEstimator
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed
from mlx.classic._parameters import Parameter, convert_number_or_auto
from mlx.classic._supervised import BaseLinearClassifier, BaseRegressor


class BaseRBFNetwork(CoreEstimator):
    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("n_centers", infer=lambda fields: len(fields["centers_"])),
        Parameter("gamma", convert=convert_number_or_auto),
    )

    centers_ = ModelAttribute()
    gamma_ = ModelAttribute()
    n_features_in_ = MetadataAttribute(lambda fields: fields["centers_"].shape[1])

    def __init__(
        self,
        n_centers: int = 30,
        *,
        gamma: float | str = "auto",
        alpha: float = 1e-6,
        random_state: Seed = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_centers = n_centers
        self.gamma = gamma
        self.alpha = alpha
        self.random_state = random_state
        self.n_jobs = n_jobs

    def hidden_activations(self, X: ArrayLike) -> FloatArray:
        """Return the outputs of the Gaussian units, of shape (n_samples, n_centers)."""
        matrix = self._validate_predict_input(X)
        outputs: FloatArray = self._model.hidden_activations(matrix, self.n_jobs)
        return outputs


class RBFNetworkClassifier(BaseRBFNetwork, BaseLinearClassifier):
    """A radial basis function network: Gaussian units at k-means centers, and linear outputs.

    The output of each class is fitted by least squares.

    Parameters
    ----------
    n_centers : int, default=30
        Number of Gaussian units. It is reduced if there are fewer samples.
    gamma : float or "auto", default="auto"
        A unit outputs ``exp(-gamma * distance**2)``. "auto" makes the units overlap: it is
        ``1 / (2 * s)``, where `s` is the mean squared distance from a sample to its center plus
        that to the next center. Outliers are excluded from `s`.
    alpha : float, default=1e-6
        Strength of the L2 penalty on the output layer.
    random_state : int, RandomState or Generator, optional
        Seeds k-means.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    centers_ : ndarray of shape (n_centers, n_features)
        Centers of the Gaussian units.
    gamma_ : float
        The value of `gamma` that was used.
    coef_ : ndarray of shape (n_outputs, n_centers)
        Weights of the output layer. There is one output per class, or just one for two classes.
    intercept_ : ndarray of shape (n_outputs,)
        Biases of the output layer.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.neural_network import RBFNetworkClassifier
    >>> X, xor = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    >>> RBFNetworkClassifier(4).fit(X, xor).predict(X).tolist()
    [0, 1, 1, 0]
    """

    _model_type = RbfClassifierModel

    classes_ = MetadataAttribute(lambda fields: np.arange(fields["n_classes"]))

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centers, then fit the output layer.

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


class RBFNetworkRegressor(MultiOutputMixin, BaseRegressor, BaseRBFNetwork):
    """A radial basis function network for one or more targets.

    Its parameters and attributes are those of `RBFNetworkClassifier`, except for `classes_`.

    Examples
    --------
    >>> import numpy as np
    >>> from mlx.neural_network import RBFNetworkRegressor
    >>> x = np.linspace(0, 6, 200)
    >>> RBFNetworkRegressor(12).fit(x[:, None], np.sin(x)).score(x[:, None], np.sin(x)) > 0.999
    True
    """

    _model_type = RbfRegressorModel

    coef_ = ModelAttribute()
    intercept_ = ModelAttribute()

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centers, then fit the output layer.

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
