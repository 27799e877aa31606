from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import DensityMixin
from sklearn.utils.validation import check_is_fitted

from mlx.classic._attributes import ModelAttribute
from mlx.classic._clusterer import BaseClusterer
from mlx.classic._core import MixtureModel
from mlx.classic._estimator import FitInput
from mlx.classic._input import validate_sample_weight
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed, check_flag, resolve_seed, validate_float_array
from mlx.classic._parameters import Parameter, check_positive_integer
from mlx.mixture._base import BaseMixture, encode_with_same_shape, get_component_shapes

# Each parameter of initial values, and the attribute whose shape it has.
_INITIAL_VALUES = {
    "weights_init": "weights_",
    "means_init": "means_",
    "precisions_init": "covariances_",
}


class GaussianMixture(DensityMixin, BaseClusterer, BaseMixture):
    """A weighted sum of Gaussian densities, fitted by expectation-maximization (EM).

    Parameters
    ----------
    n_components : int, default=1
        Number of components.
    covariance_type : {"full", "tied", "diag", "spherical"}, default="full"
        A matrix per component, one shared matrix, a variance per component and feature, or a single
        variance per component.
    tol : float, default=1e-3
        EM stops when the mean log-likelihood changes by less than this.
    reg_covar : "auto" or float, default="auto"
        With "auto", each variance is at least ``step**2 / 12``, where `step` is the typical
        difference between the feature's adjacent values. That floor scales with the feature's unit,
        but not with outliers or the distance between clusters. A number is added to every variance,
        as in scikit-learn.
    max_iter : int, default=100
        Maximum number of EM iterations.
    n_init : int, default=1
        Number of restarts, of which the most likely result is returned. With k-means, they
        alternate between raw, standardized and whitened features.
    init_params : {"kmeans", "k-means++", "random", "random_from_data"}, default="kmeans"
        Initialize from the clusters of k-means, from its seeding, from random responsibilities, or
        from random samples.
    weights_init, means_init, precisions_init : array-like, optional
        Initial values, in the shapes of `weights_`, `means_` and `precisions_`. With `means_init`,
        the other values are estimated from the samples that are nearest to each mean.
    random_state : int, RandomState or Generator, optional
        Seeds the initialization and `sample`.
    warm_start : bool, default=False
        Whether `fit` continues from the previous fit.
    verbose : bool or int, default=0
        Whether to show a progress bar.
    verbose_interval : int, default=10
        Accepted for compatibility with scikit-learn. The progress bar shows every iteration.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    weights_ : ndarray of shape (n_components,)
        Mixing proportions.
    means_ : ndarray of shape (n_components, n_features)
        Mean of each component.
    covariances_, precisions_, precisions_cholesky_ : ndarray
        The covariances, their inverses, and the Cholesky factors of the inverses. The shape is
        (n_components, n_features, n_features) for "full", (n_features, n_features) for "tied",
        (n_components, n_features) for "diag", and (n_components,) for "spherical".
    labels_ : ndarray of shape (n_samples,)
        Most probable component of each training sample.
    lower_bound_ : float
        Mean log-likelihood before the last iteration.
    lower_bounds_ : ndarray of shape (n_iter_,)
        The same for every iteration.
    converged_ : bool
        Whether EM reached `tol`.
    n_iter_ : int
        Number of EM iterations of the best restart.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.mixture import GaussianMixture
    >>> X = [[0], [1], [2], [20], [24]]
    >>> model = GaussianMixture(n_components=2, means_init=[[0], [30]]).fit(X)
    >>> model.weights_, model.means_.ravel()
    (array([0.6, 0.4]), array([ 1., 22.]))
    >>> model.predict([[3], [15]]).tolist()
    [0, 1]
    """

    _model_type = MixtureModel
    _model: MixtureModel
    _parameters = (
        Parameter("n_components", infer=lambda fields: len(fields["weights_"])),
        Parameter("verbose_interval", check=check_positive_integer),
        Parameter("warm_start", check=check_flag),
    )

    lower_bound_ = ModelAttribute()
    lower_bounds_ = ModelAttribute(encode=encode_with_same_shape)

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        tol: float = 1e-3,
        reg_covar: float | Literal["auto"] = "auto",
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        weights_init: ArrayLike | None = None,
        means_init: ArrayLike | None = None,
        precisions_init: ArrayLike | None = None,
        random_state: Seed = None,
        warm_start: bool = False,
        verbose: bool | int = 0,
        verbose_interval: int = 10,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.weights_init = weights_init
        self.means_init = means_init
        self.precisions_init = precisions_init
        self.random_state = random_state
        self.warm_start = warm_start
        self.verbose = verbose
        self.verbose_interval = verbose_interval
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Estimate the components.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional
            Sample weights, which act as repetition counts.

        Returns
        -------
        self
        """
        return self._fit(X, sample_weight=sample_weight)

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Return the posterior probabilities, of shape (n_samples, n_components)."""
        matrix = self._validate_predict_input(X)
        return self._model.predict_proba(matrix, "probability", self.n_jobs)

    def score_samples(self, X: ArrayLike) -> FloatArray:
        """Return the log-density of the mixture at each sample, of shape (n_samples,)."""
        matrix = self._validate_predict_input(X)
        return self._model.score_samples(matrix, self.n_jobs).astype(matrix.dtype, copy=False)

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the weighted mean of `score_samples`."""
        arguments = self._get_score_args(X, sample_weight)
        return self._model.score(*arguments)

    def bic(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the Bayesian information criterion on `X`. Lower is better."""
        arguments = self._get_score_args(X, sample_weight)
        return self._model.bic(*arguments)

    def aic(self, X: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the Akaike information criterion on `X`. Lower is better."""
        arguments = self._get_score_args(X, sample_weight)
        return self._model.aic(*arguments)

    def sample(self, n_samples: int = 1) -> tuple[FloatArray, NDArray[np.int32]]:
        """Draw random samples from the mixture, sorted by component.

        Returns
        -------
        X : ndarray of shape (n_samples, n_features)
            The samples.
        y : ndarray of shape (n_samples,)
            Their components.
        """
        check_is_fitted(self)
        return self._model.sample(n_samples, resolve_seed(self.random_state), self.n_jobs)

    def _get_score_args(
        self, X: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[FloatArray, NDArray[np.float64] | None, int | None]:
        matrix = self._validate_predict_input(X)
        return matrix, validate_sample_weight(sample_weight, len(matrix)), self.n_jobs

    def _prepare_fit_input(self, X: Any, is_resumed: bool) -> FitInput:
        fit_input = super()._prepare_fit_input(X, is_resumed)
        shapes = get_component_shapes(self.covariance_type, self.n_components, fit_input.X.shape[1])
        for name, attribute_name in _INITIAL_VALUES.items():
            fit_input.options[name] = validate_float_array(
                name, getattr(self, name), shapes[attribute_name]
            )
        return fit_input
