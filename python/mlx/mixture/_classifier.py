from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from mlx.classic._attributes import Attributes, MetadataAttribute, ModelAttribute
from mlx.classic._core import MixtureClassifierModel
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed, validate_priors
from mlx.classic._parameters import Options, Parameter
from mlx.classic._supervised import BaseBayesClassifier
from mlx.mixture._base import BaseMixture, encode_with_same_shape


class GaussianMixtureClassifier(BaseBayesClassifier, BaseMixture):
    """Fits a Gaussian mixture to each class, and predicts the most probable class by Bayes' rule.

    Parameters
    ----------
    n_components : int, default=1
        Number of components per class. A class with fewer samples gets one component per sample.
    covariance_type, tol, reg_covar, max_iter, n_init, init_params, random_state
        As for `GaussianMixture`. "tied" ties the components within each class. All classes share
        the variance floor of ``reg_covar="auto"``.
    priors : array-like of shape (n_classes,), optional
        Prior probabilities. By default the class frequencies.
    verbose : bool or int, default=0
        Whether to show a progress bar.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    class_prior_ : ndarray of shape (n_classes,)
        Prior probability of each class.
    component_classes_ : ndarray of shape (n_total_components,)
        The components of all classes are concatenated. This is the class index of each.
    weights_, means_, covariances_, precisions_, precisions_cholesky_ : ndarray
        As for `GaussianMixture`, but the weights sum to 1 within each class, and a tied matrix is
        repeated for each of its components.
    n_iter_ : int
        Maximum number of EM iterations over the classes.
    converged_ : bool
        Whether EM converged for every class.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.mixture import GaussianMixtureClassifier
    >>> X, y = [[-9], [-8], [8], [9], [-1], [0], [1], [2]], ["outer"] * 4 + ["inner"] * 4
    >>> model = GaussianMixtureClassifier(n_components=2, random_state=0).fit(X, y)
    >>> model.predict([[-7], [0.5], [7]]).tolist()
    ['outer', 'inner', 'outer']
    """

    _model_type = MixtureClassifierModel
    _parameters = (
        Parameter(
            "n_components",
            infer=lambda fields: int(np.bincount(fields["component_classes_"]).max()),
        ),
    )

    component_classes_ = ModelAttribute(encode=encode_with_same_shape)
    class_prior_ = ModelAttribute(encode=encode_with_same_shape)
    classes_ = MetadataAttribute(lambda fields: np.arange(len(fields["class_prior_"])))

    def __init__(
        self,
        n_components: int = 1,
        *,
        covariance_type: str = "full",
        priors: ArrayLike | None = None,
        tol: float = 1e-3,
        reg_covar: float | Literal["auto"] = "auto",
        max_iter: int = 100,
        n_init: int = 1,
        init_params: str = "kmeans",
        random_state: Seed = None,
        verbose: bool | int = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.covariance_type = covariance_type
        self.priors = priors
        self.tol = tol
        self.reg_covar = reg_covar
        self.max_iter = max_iter
        self.n_init = n_init
        self.init_params = init_params
        self.random_state = random_state
        self.verbose = verbose
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the mixture of each class.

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

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        priors = validate_priors("priors", self.priors, attributes["classes_"])
        return super()._build_options(X, attributes) | {"priors": priors}
