from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mlx.classic._attributes import Attributes
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import validate_priors
from mlx.classic._parameters import Options
from mlx.classic._read_only import make_read_only
from mlx.naive_bayes._base import GAUSSIAN, BaseNaiveBayes


class BaseGaussianNB(BaseNaiveBayes):
    """Exposes the parameters of the Gaussian features."""

    _density = GAUSSIAN

    @property
    def theta_(self) -> FloatArray:
        """The means, of shape (n_classes, n_gaussian_features)."""
        return self._get_field_by_class("gaussian_means")

    @property
    def var_(self) -> FloatArray:
        """The variances after applying `epsilon_`, of shape (n_classes, n_gaussian_features)."""
        apply_floor = np.add if self._get_field("gaussian_floors_are_added") else np.maximum
        return make_read_only(
            apply_floor(self._get_field_by_class("gaussian_variances"), self.epsilon_)
        )

    @property
    def epsilon_(self) -> FloatArray:
        """Each Gaussian feature's variance floor, or 0 if the feature is constant.

        With ``var_smoothing="auto"`` it is a lower bound. With a number it is added.
        """
        floors: FloatArray = self._get_field("gaussian_floors")
        return floors

    @property
    def class_prior_(self) -> FloatArray:
        """Prior probabilities, of shape (n_classes,). It can be assigned."""
        priors: FloatArray = np.exp(self._get_field("class_log_prior_"))
        return make_read_only(priors)

    @class_prior_.setter
    def class_prior_(self, priors: ArrayLike) -> None:
        probabilities = validate_priors("class_prior_", priors, self.classes_)
        if not (probabilities.min() >= 0 and np.isclose(probabilities.sum(), 1)):
            raise ValueError(f"class_prior_ must be probabilities that add up to 1, got {priors!r}")
        with np.errstate(divide="ignore"):
            self.class_log_prior_ = np.log(probabilities)


class GaussianNB(BaseGaussianNB):
    """Naive Bayes for continuous features, each of which is Gaussian within a class.

    Missing values, and features that were constant in training, do not affect a prediction.

    Parameters
    ----------
    priors : array-like of shape (n_classes,), optional
        Prior probabilities. By default the class frequencies.
    var_smoothing : "auto" or float, default="auto"
        With "auto", each variance is at least ``step**2 / 12``, where `step` is the smallest
        difference among the feature's 8 lowest distinct values. A number is the fraction of each
        feature's overall variance that is added to its variance in every class. Neither depends on
        the features' units.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        Total sample weight of each class.
    class_prior_, class_log_prior_ : ndarray of shape (n_classes,)
        Prior probability of each class, and its logarithm.
    theta_, var_ : ndarray of shape (n_classes, n_features)
        Mean and smoothed variance of each feature in each class.
    epsilon_ : ndarray of shape (n_features,)
        Variance floor of each feature.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.naive_bayes import GaussianNB
    >>> model = GaussianNB().fit([[1, 10], [2, 12], [7, 30], [9, 34]], ["a", "a", "b", "b"])
    >>> model.predict([[2, 11], [float("nan"), 31]]).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        *,
        priors: ArrayLike | None = None,
        var_smoothing: float | Literal["auto"] = "auto",
        n_jobs: int | None = None,
    ) -> None:
        self.priors = priors
        self.var_smoothing = var_smoothing
        self.n_jobs = n_jobs

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        options = super()._build_options(X, attributes)
        if len(priors := options["priors"]) and not np.isclose(priors.sum(), 1):
            raise ValueError(f"The sum of the priors should be 1, got {priors.sum()}")
        return options
