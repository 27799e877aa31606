from itertools import pairwise
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._core import NeighborsModel
from mlx.classic._parameter_checks import check_choice, validate_float_array
from mlx.classic._parameters import Parameter
from mlx.neighbors._base import BaseNeighbors, NeighborLists


def _check_radius(name: str, radius: object) -> None:
    if radius is not None and not (isinstance(radius, Real) and float(radius) >= 0):
        raise ValueError(f"{name} must be a non-negative number, got {radius!r}")


class NearestNeighbors(BaseNeighbors):
    """Exact k-nearest-neighbor and radius search.

    The result is that of a brute-force search in double precision. The search method is selected
    automatically.

    Parameters
    ----------
    n_neighbors : int, default=5
        Default number of neighbors for `kneighbors`.
    radius : float, default=1.0
        Default radius for `radius_neighbors`.
    algorithm, leaf_size
        Accepted for compatibility with scikit-learn. They have no effect.
    metric : str, default="minkowski"
        Any metric of `mlx.metrics.pairwise_distances`. With "precomputed", each row holds the
        distances to the training samples.
    p : float, default=2
        Exponent of the Minkowski metric.
    metric_params : dict, optional
        Parameters of the metric, as `pairwise_distances` takes them. Values that the metric
        estimates, such as Gower's ranges, come from the training data and are reused for queries.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    n_samples_fit_ : int
        Number of training samples.
    effective_metric_ : str
        Canonical name of the metric, such as "euclidean" for "minkowski" with ``p=2``.
    effective_metric_params_ : dict
        Parameters of `effective_metric_`.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.neighbors import NearestNeighbors
    >>> paris, london, rome = (48.857, 2.352), (51.507, -0.128), (41.903, 12.496)
    >>> model = NearestNeighbors(n_neighbors=1, metric="great_circle").fit([london, rome])
    >>> meters, rows = model.kneighbors([paris])
    >>> rows.item(), round(meters.item() / 1000)
    (0, 343)
    """

    _model_type = NeighborsModel
    # scikit-learn allows None for the parameter of the query type that is not used.
    _parameters = (
        Parameter("n_neighbors", convert=lambda _, k: 1 if k is None else k, infer="n_neighbors"),
        Parameter("radius", check=_check_radius),
    )

    def __init__(
        self,
        *,
        n_neighbors: int = 5,
        radius: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 30,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.radius = radius
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Index the samples. A float array is not copied, so do not modify it afterward.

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

    def radius_neighbors(
        self,
        X: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        return_distance: bool = True,
        sort_results: bool = False,
    ) -> Any:
        """Find the training samples at a distance of at most `radius`.

        Parameters
        ----------
        X : array-like of shape (n_queries, n_features), optional
            The queries. By default the training samples, each of which is then not its own
            neighbor.
        radius : float or array-like of shape (n_queries,), optional
            By default the estimator's `radius`.
        return_distance : bool, default=True
            Whether to return the distances.
        sort_results : bool, default=False
            Whether to sort the neighbors by distance rather than by index.

        Returns
        -------
        distances : ndarray of shape (n_queries,), of arrays
            Returned only with `return_distance`.
        indices : ndarray of shape (n_queries,), of arrays
            Indices into the training data.
        """
        distances, indices, offsets = self._query_radius(X, radius, sort_results)
        index_arrays = _split_by_query(indices, offsets)
        return (
            (_split_by_query(distances.ravel(), offsets), index_arrays)
            if return_distance
            else index_arrays
        )

    def radius_neighbors_graph(
        self,
        X: ArrayLike | None = None,
        radius: ArrayLike | None = None,
        mode: str = "connectivity",
        sort_results: bool = False,
    ) -> Any:
        """Return `radius_neighbors` as a CSR matrix of shape (n_queries, n_samples_fit_).

        Its entries are ones, or with ``mode="distance"`` the distances.
        """
        check_choice("mode", mode, ("connectivity", "distance"))
        return self._build_graph(self._query_radius(X, radius, sort_results), mode)

    def _query_radius(
        self, X: ArrayLike | None, radius: ArrayLike | None, sort_results: bool
    ) -> NeighborLists:
        queries = self._validate_queries(X)
        radii = self.radius if radius is None else radius
        if not isinstance(radii, float) and np.ndim(radii):
            query_count = self.n_samples_fit_ if queries is None else len(queries)
            radii = validate_float_array("radius", radii, (query_count,))
        elif isinstance(radii, np.ndarray):
            radii = radii.item()
        return self._model.radius_neighbors(queries, radii, bool(sort_results), self.n_jobs)


def _split_by_query(values: NDArray[Any], offsets: NDArray[np.int64]) -> NDArray[np.object_]:
    slices = (values[begin:end] for begin, end in pairwise(offsets.tolist()))
    return np.fromiter(slices, dtype=object, count=len(offsets) - 1)
