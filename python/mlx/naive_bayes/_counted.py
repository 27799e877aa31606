"""Naive Bayes for count features and binary features."""

from numpy.typing import ArrayLike

from mlx.classic._matrices import FloatArray
from mlx.naive_bayes._base import BERNOULLI, MULTINOMIAL, BaseNaiveBayes


class MultinomialNB(BaseNaiveBayes):
    """Naive Bayes for counts, such as word counts. A missing value counts as 0.

    Parameters
    ----------
    alpha : float or array-like of shape (n_features,), default=1.0
        Additive smoothing of every count. 0 is replaced with the smallest positive float.
    force_alpha : bool, default=True
        If False, `alpha` is raised to at least 1e-10.
    fit_prior : bool, default=True
        If False, the class priors are uniform.
    class_prior : array-like of shape (n_classes,), optional
        Prior probabilities. Overrides `fit_prior`.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    class_count_ : ndarray of shape (n_classes,)
        Total sample weight of each class.
    class_log_prior_ : ndarray of shape (n_classes,)
        Log prior probability of each class.
    feature_count_ : ndarray of shape (n_classes, n_features)
        Weighted sum of each feature in each class.
    feature_log_prob_ : ndarray of shape (n_classes, n_features)
        Smoothed log-probability of each feature given the class.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.naive_bayes import MultinomialNB
    >>> model = MultinomialNB().fit([[3, 0, 1], [0, 4, 1]], ["ham", "spam"])
    >>> model.predict([[1, 2, 0]]).tolist()
    ['spam']
    """

    _density = MULTINOMIAL
    _accepts_sparse = True

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_jobs = n_jobs

    @property
    def feature_count_(self) -> FloatArray:
        """Weighted sum of each feature in each class, of shape (n_classes, n_features)."""
        return self._get_field_by_class("multinomial_counts")

    @property
    def feature_log_prob_(self) -> FloatArray:
        """Smoothed log-probability of each feature, of shape (n_classes, n_features)."""
        return self._get_field_by_class("multinomial_logs")


class BernoulliNB(BaseNaiveBayes):
    """Naive Bayes for binary features. A missing value counts as neither 0 nor 1.

    Parameters
    ----------
    alpha, force_alpha, fit_prior, class_prior
        As for `MultinomialNB`.
    binarize : float or None, default=0.0
        A value above this threshold counts as 1. With None, values must be 0 or 1.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    classes_, class_count_, class_log_prior_
        As for `MultinomialNB`.
    feature_count_ : ndarray of shape (n_classes, n_features)
        Total weight of the samples of each class in which the feature is 1.
    feature_log_prob_ : ndarray of shape (n_classes, n_features)
        Smoothed log-probability that the feature is 1, given the class.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.naive_bayes import BernoulliNB
    >>> model = BernoulliNB().fit([[1, 0], [1, 1], [0, 1], [0, 0]], ["a", "a", "b", "b"])
    >>> model.predict_proba([[1, 0]])
    array([[0.75, 0.25]])
    """

    _density = BERNOULLI
    _accepts_sparse = True

    def __init__(
        self,
        *,
        alpha: ArrayLike = 1.0,
        force_alpha: bool = True,
        binarize: float | None = 0.0,
        fit_prior: bool = True,
        class_prior: ArrayLike | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.force_alpha = force_alpha
        self.binarize = binarize
        self.fit_prior = fit_prior
        self.class_prior = class_prior
        self.n_jobs = n_jobs

    @property
    def feature_count_(self) -> FloatArray:
        """Total weight of the ones, of shape (n_classes, n_features)."""
        return self._get_field_by_class("bernoulli_counts")[:, : self.n_features_in_]

    @property
    def feature_log_prob_(self) -> FloatArray:
        """Smoothed log-probability of a one, of shape (n_classes, n_features)."""
        return self._get_field_by_class("bernoulli_logs")[:, : self.n_features_in_]
