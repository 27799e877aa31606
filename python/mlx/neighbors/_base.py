"""The bases of the nearest-neighbor estimators."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config
from sklearn.utils.validation import check_is_fitted

from mlx.classic._core import NeighborsModel
from mlx.classic._estimator import FitInput
from mlx.classic._matrices import FloatArray
from mlx.classic._metric import BaseMetricEstimator, infer_metric_params
from mlx.classic._parameter_checks import check_choice
from mlx.classic._parameters import Parameter

type NeighborLists = tuple[FloatArray, NDArray[np.int64], NDArray[np.int64]]
"""Concatenated distances and sample indices, and the offset at which each query's list starts."""

_MINKOWSKI_SPECIAL_CASES = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}


class BaseNeighbors(BaseMetricEstimator):
    """Provides the k-nearest-neighbor queries."""

    _model: NeighborsModel
    _accepts_sparse = True
    _parameters: ClassVar[tuple[Parameter, ...]] = (Parameter("n_neighbors", infer="n_neighbors"),)

    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """Find the nearest training samples, sorted by distance. Ties go to the lowest index.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features), optional
            The queries. By default the training samples, each of which is then not its own
            neighbor.
        n_neighbors : int, optional
            Number of neighbors. By default the estimator's `n_neighbors`.
        return_distance : bool, default=True
            Whether to return the distances.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Returned only with `return_distance`.
        indices : ndarray of shape (n_queries, n_neighbors)
            Indices into the training data.
        """
        distances, indices, offsets = self._query_kneighbors(X, n_neighbors)
        shape = (len(offsets) - 1, -1)
        indices = indices.reshape(shape)
        return (distances.reshape(shape), indices) if return_distance else indices

    def kneighbors_graph(
        self, X: ArrayLike | None = None, n_neighbors: int | None = None, mode: str = "connectivity"
    ) -> Any:
        """Return `kneighbors` as a CSR matrix of shape (n_queries, n_samples_fit_).

        Its entries are ones, or with ``mode="distance"`` the distances.
        """
        check_choice("mode", mode, ("connectivity", "distance"))
        return self._build_graph(self._query_kneighbors(X, n_neighbors), mode)

    @property
    def n_samples_fit_(self) -> int:
        """Number of samples that were passed to `fit`."""
        return int(self._get_field("n_samples"))

    @property
    def effective_metric_(self) -> str:
        """The canonical name of the metric, or of the special case that a Minkowski metric is."""
        metric: str = self._get_field("metric")
        if metric != "minkowski" or len(self._get_field("column_weights")):
            return metric
        return _MINKOWSKI_SPECIAL_CASES.get(self._get_field("p"), metric)

    @property
    def effective_metric_params_(self) -> dict[str, Any]:
        """The parameters of `effective_metric_`."""
        is_special_case = self.effective_metric_ != self._get_field("metric")
        return {} if is_special_case else infer_metric_params(self._model.get_fields())

    def _prepare_fit_input(self, X: Any, is_resumed: bool) -> FitInput:
        return super()._prepare_fit_input(_unwrap_index(X), is_resumed)

    def _validate_queries(self, X: ArrayLike | None) -> FloatArray | None:
        if X is not None:
            return self._validate_predict_input(X)
        check_is_fitted(self)
        return None

    def _query_kneighbors(self, X: ArrayLike | None, n_neighbors: int | None) -> NeighborLists:
        queries = self._validate_queries(X)
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        return self._model.kneighbors(queries, k, self.n_jobs)

    def _build_graph(self, neighbor_lists: NeighborLists, mode: str) -> Any:
        distances, indices, offsets = neighbor_lists
        entries = distances.ravel() if mode == "distance" else np.ones(len(indices))
        shape = (len(offsets) - 1, self.n_samples_fit_)
        graph = csr_matrix((entries, indices, offsets), shape=shape)
        return csr_array(graph) if get_config().get("sparse_interface") == "sparray" else graph


def _unwrap_index(X: Any) -> Any:
    """Return the samples of a fitted neighbors estimator, `KDTree` or `BallTree`, or else `X`."""
    if hasattr(type(X), "query_radius"):
        return np.asarray(X.data)
    if not isinstance(X, BaseNeighbors):
        return X
    if (samples := X._get_field("rows")).shape[0] < X.n_samples_fit_ or X._has_encoded_features():
        raise ValueError(
            "X is a model that has dropped or encoded its samples; pass the samples instead"
        )
    return samples


def _convert_weights(name: str, weights: Any) -> Any:
    """Return the weighting for the core. A callable is applied in Python instead."""
    return "uniform" if weights is None or callable(weights) else weights


class BaseNeighborsPredictor(BaseNeighbors):
    """Predicts from the targets of the nearest neighbors, weighted according to `weights`."""

    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter(
            "weights",
            convert=_convert_weights,
            # The saved field "by_distance" holds the value of `weights`.
            infer=lambda fields: fields["by_distance"],
        ),
    )

    def _get_predict_args(
        self, X: ArrayLike | None
    ) -> tuple[FloatArray | None, int, str, int | None]:
        """Use the current `n_neighbors` and `weights`: as in scikit-learn, they need no refit."""
        weights = _convert_weights("weights", self.weights)
        return self._validate_queries(X), self.n_neighbors, weights, self.n_jobs

    def _apply_callable_weights(self, X: ArrayLike | None) -> tuple[NDArray[np.int64], FloatArray]:
        """Return the neighbors' indices among the retained samples, and normalized weights."""
        distances, indices = self.kneighbors(X)
        weights = np.asarray(self.weights(distances), float)
        if weights.shape != distances.shape:
            raise ValueError(
                f"weights must return the shape {distances.shape}, got {weights.shape}"
            )
        totals = weights.sum(axis=1, keepdims=True)
        is_valid = np.isfinite(totals) & (totals > 0) & (weights >= 0)
        if not is_valid.all():
            row = is_valid.all(axis=1).argmin()
            raise ValueError(
                f"the weights of row {row}'s neighbors must be finite, non-negative and not all "
                f"zero, got {weights[row]}"
            )
        # The saved field "kept" holds the sorted indices of the retained training samples.
        return np.searchsorted(self._get_field("kept"), indices), weights / totals
