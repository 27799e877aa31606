from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin

from mlx.classic._attributes import Attributes, MetadataAttribute
from mlx.classic._core import KNeighborsRegressorModel
from mlx.classic._matrices import FloatArray
from mlx.classic._targets import validate_regression_targets
from mlx.neighbors._base import BaseNeighborsPredictor


class KNeighborsRegressor(MultiOutputMixin, RegressorMixin, BaseNeighborsPredictor):
    """Predicts the mean target of a sample's exact nearest neighbors.

    Parameters
    ----------
    n_neighbors : int, default=5
        Number of neighbors to average.
    weights : {"uniform", "distance"} or callable, default="uniform"
        Equal weights, or 1 / distance; if any neighbors are at distance 0, only those count. A
        callable maps distances of shape (n_queries, n_neighbors) to weights of the same shape.
    algorithm, leaf_size, p, metric, metric_params
        As for `NearestNeighbors`.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    outputs_2d_ : bool
        Whether `y` was two-dimensional, in which case the predictions are too.
    n_samples_fit_, effective_metric_, effective_metric_params_
        As for `NearestNeighbors`.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.neighbors import KNeighborsRegressor
    >>> KNeighborsRegressor(2).fit([[0], [1], [5]], [10, 20, 90]).predict([[0.4]])
    array([15.])
    """

    _model_type = KNeighborsRegressorModel
    _model: KNeighborsRegressorModel

    outputs_2d_ = MetadataAttribute(lambda fields: fields["targets"].shape[1] > 1)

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
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.metric = metric
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Index the samples. A float array is not copied, so do not modify it afterward.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            Target values.

        Returns
        -------
        self
        """
        return self._fit(X, y)

    def predict(self, X: ArrayLike | None) -> FloatArray:
        """Return the predictions, of shape (n_queries,) or (n_queries, n_outputs).

        None predicts the training data leave-one-out.
        """
        if callable(self.weights):
            neighbors, weights = self._apply_callable_weights(X)
            targets = self._get_field("targets")
            means: FloatArray = np.einsum("rn,rnt->rt", weights, targets[neighbors]).astype(
                targets.dtype
            )
        else:
            arguments = self._get_predict_args(X)
            means = self._model.predict(*arguments)
        return means if self.outputs_2d_ else means.ravel()

    def _encode_targets(
        self, y: Any, attributes: Attributes, is_partial: bool, classes: ArrayLike | None
    ) -> Any:
        targets, is_vector = validate_regression_targets(y)
        attributes["outputs_2d_"] = not is_vector
        return targets
