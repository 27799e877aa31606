from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._attributes import MetadataAttribute
from mlx.classic._core import KNeighborsClassifierModel
from mlx.classic._matrices import FloatArray
from mlx.classic._supervised import BaseClassifier
from mlx.neighbors._base import BaseNeighborsPredictor


class KNeighborsClassifier(BaseClassifier, BaseNeighborsPredictor):
    """Classifies a sample by the vote of its exact nearest neighbors.

    A tied vote goes to the class with the nearest neighbor, regardless of the labels' sort order.
    That class's probability is raised by one unit in the last place, so that it is the maximum.

    Parameters
    ----------
    n_neighbors : int, default=5
        Number of neighbors that vote.
    weights : {"uniform", "distance"} or callable, default="uniform"
        Equal votes, or votes of 1 / distance; if any neighbors are at distance 0, only those vote.
        A callable maps distances of shape (n_queries, n_neighbors) to weights of the same shape.
    algorithm, leaf_size, p, metric, metric_params
        As for `NearestNeighbors`.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.
    condense : bool, default=False
        Whether to retain only the samples that the decision boundary needs, by Hart's rule with
        this classifier's vote. Every discarded sample is still classified correctly.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        Sorted class labels.
    kept_indices_ : ndarray of shape (n_retained,)
        Indices of the training samples that the model retains: all of them, unless `condense`.
    n_samples_fit_, effective_metric_, effective_metric_params_
        As for `NearestNeighbors`.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.neighbors import KNeighborsClassifier
    >>> X, y = [[0], [1], [2], [8], [9]], ["low", "low", "low", "high", "high"]
    >>> model = KNeighborsClassifier(1, condense=True).fit(X, y)
    >>> model.kept_indices_
    array([0, 3])
    >>> model.predict([[3], [7]]).tolist()
    ['low', 'high']
    """

    _model_type = KNeighborsClassifierModel
    _model: KNeighborsClassifierModel

    classes_ = MetadataAttribute(lambda fields: np.arange(fields["n_classes"]))

    def __init__(
        self,
        n_neighbors: int = 5,
        *,
        weights: str | Callable[[FloatArray], ArrayLike] | None = "uniform",
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float = 2,
        metric: str = "minkowski",
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
        condense: bool = False,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.condense = condense

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Index the samples. A float array is not copied, so do not modify it afterward.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,)
            Class labels.

        Returns
        -------
        self
        """
        return self._fit(X, y)

    def predict(self, X: ArrayLike | None) -> NDArray[Any]:
        """Return the classes, of shape (n_queries,).

        None predicts the training data leave-one-out.
        """
        if callable(self.weights):
            class_indices = self.predict_proba(X).argmax(axis=1)
        else:
            arguments = self._get_predict_args(X)
            class_indices = self._model.predict(*arguments)
        labels: NDArray[Any] = self.classes_[class_indices]
        return labels

    def predict_proba(self, X: ArrayLike | None) -> FloatArray:
        """Return each class's fraction of the vote, of shape (n_queries, n_classes)."""
        if callable(self.weights):
            return self._vote_with_callable_weights(X)
        arguments = self._get_predict_args(X)
        return self._model.predict_proba(*arguments)

    @property
    def kept_indices_(self) -> NDArray[np.int64]:
        """Indices of the training samples that the model retains."""
        return np.array(self._get_field("kept"))

    def _vote_with_callable_weights(self, X: ArrayLike | None) -> FloatArray:
        neighbors, weights = self._apply_callable_weights(X)
        rows, neighbor_classes = np.arange(len(weights)), self._get_field("classes")[neighbors]
        votes = np.zeros((len(rows), len(self.classes_)))
        np.add.at(votes, (rows[:, None], neighbor_classes), weights)
        # As in the core, the tied class with the nearest neighbor gains one unit in the last place.
        winners = neighbor_classes[rows, votes[rows[:, None], neighbor_classes].argmax(axis=1)]
        max_votes = votes[rows, winners]
        is_tied = (votes == max_votes[:, None]).sum(axis=1) > 1
        votes[rows, winners] = np.where(is_tied, np.nextafter(max_votes, 1), max_votes)
        return votes
