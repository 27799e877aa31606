from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._attributes import MetadataAttribute, ModelAttribute
from mlx.classic._core import HopfieldModel
from mlx.classic._estimator import CoreEstimator
from mlx.classic._matrices import FloatArray


class Hopfield(CoreEstimator):
    """An associative memory, which stores binary patterns and recalls them from corrupted cues.

    Its capacity is about ``0.14 * n_features`` random patterns, and less for correlated ones.

    Parameters
    ----------
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    weights_ : ndarray of shape (n_features, n_features)
        The Hebbian weight matrix.
    n_patterns_ : int
        Number of stored patterns.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.neural_network import Hopfield
    >>> memory = Hopfield().fit([[1, 1, 1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 1, 0, 1, 0]])
    >>> memory.predict([[1, 1, 1, 1, 0, 0, 0, 1]]).astype(int).tolist()
    [[1, 1, 1, 1, 0, 0, 0, 0]]
    """

    _model_type = HopfieldModel
    _model: HopfieldModel

    n_patterns_ = ModelAttribute()
    # The saved field "agreements" is the sum of outer products, (n_features, n_features).
    n_features_in_ = MetadataAttribute(lambda fields: len(fields["agreements"]))

    def __init__(
        self,
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Store the rows of `X` as patterns. Their values are 1 and -1, or 1 and 0.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        return self._fit(X)

    def partial_fit(self, X: ArrayLike, y: object = None) -> Self:
        """Store additional patterns."""
        return self._fit(X, is_partial=True)

    def predict(self, X: ArrayLike) -> FloatArray:
        """Return the state that each cue converges to when its units are updated in index order.

        Each value is rounded to the nearer of the two states. One that is midway, or NaN, is
        unknown. The result has the shape of `X`.
        """
        matrix = self._validate_predict_input(X)
        return self._model.recall(matrix, self.n_jobs)

    def energy(self, X: ArrayLike) -> NDArray[np.float64]:
        """Return ``-s @ weights_ @ s / 2`` for each row `s`, read as +1 and -1.

        Recall never increases it.
        """
        matrix = self._validate_predict_input(X)
        return self._model.energy(matrix, self.n_jobs)

    @property
    def weights_(self) -> NDArray[np.float64]:
        """The sum of the patterns' outer products divided by `n_features`, with a zero diagonal."""
        outer_product_sum: NDArray[np.float64] = self._get_field("agreements")
        return outer_product_sum / len(outer_product_sum)
