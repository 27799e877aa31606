from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from mlx.classic import _core
from mlx.classic._attributes import ModelAttribute
from mlx.classic._clusterer import BaseClusterer
from mlx.classic._metric import BaseMetricEstimator, prepare_metric_input
from mlx.classic._parameters import Parameter
from mlx.classic._sparse import convert_to_dense_or_csr


class DBSCAN(BaseClusterer, ClusterMixin, BaseMetricEstimator):
    """Density-based clustering, which finds dense regions of any shape and labels the rest noise.

    Memory is linear at any `eps`. A border point joins its nearest core point, so the partition
    does not depend on the order of the samples.

    Parameters
    ----------
    eps : float, default=0.5
        Maximum distance between neighbors. `suggest_eps` estimates a value.
    min_samples : int, default=5
        Minimum total weight of a core point's neighbors, including itself.
    metric : str, default="euclidean"
        Any metric of `mlx.metrics.pairwise_distances`. With "great_circle", samples are latitude
        and longitude in degrees and `eps` is in meters. A precomputed infinity means no edge.
    metric_params : dict, optional
        Parameters of the metric, as for `mlx.neighbors.NearestNeighbors`.
    algorithm, leaf_size
        Accepted for compatibility with scikit-learn. They have no effect.
    p : float, optional
        Exponent of the Minkowski metric. By default 2.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster of each sample, or -1 for noise.
    point_types_ : ndarray of shape (n_samples,)
        "core", "border" or "noise".
    core_sample_indices_ : ndarray of shape (n_core_samples,)
        Indices of the core points.
    components_ : ndarray of shape (n_core_samples, n_features)
        The core points. It has no rows with precomputed distances.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import DBSCAN
    >>> model = DBSCAN(eps=1, min_samples=3).fit([[0], [1], [2], [9]])
    >>> model.point_types_.tolist()
    ['border', 'core', 'border', 'noise']
    >>> model.predict([[1.5], [5]])
    array([ 0, -1])
    """

    _model_type = _core.DbscanModel
    _model: _core.DbscanModel
    _accepts_sparse = True
    _parameters = (Parameter("eps", infer="eps"),)

    core_sample_indices_ = ModelAttribute()
    components_ = ModelAttribute()

    def __init__(
        self,
        eps: float = 0.5,
        *,
        min_samples: int = 5,
        metric: str = "euclidean",
        metric_params: dict[str, Any] | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        p: float | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.eps = eps
        self.min_samples = min_samples
        self.metric = metric
        self.metric_params = metric_params
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.p = p
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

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

    @property
    def point_types_(self) -> NDArray[np.str_]:
        """Whether each training sample is "core", "border" or "noise", of shape (n_samples,)."""
        check_is_fitted(self)
        return self._model.get_point_types()


def suggest_eps(
    X: ArrayLike,
    min_samples: int = 5,
    *,
    metric: str = "euclidean",
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """Estimate `eps` for `DBSCAN` as the knee of the k-distance curve.

    The curve is the sorted distance from each sample to its `min_samples`-th nearest sample,
    counting itself. The knee is the point farthest below the curve's chord. The largest 1% of the
    distances are excluded, so that a few outliers cannot move it.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The data to be clustered.
    min_samples : int, default=5
        The value that will be passed to `DBSCAN`; at least 2.
    metric, n_jobs, **kwds
        As for `mlx.metrics.pairwise_distances`.

    Returns
    -------
    float
        The distance at the knee.

    Examples
    --------
    >>> from mlx.cluster import suggest_eps
    >>> suggest_eps([[0], [1], [2], [3], [4], [20], [50]], min_samples=2)
    1.0
    """
    matrix, options, _ = prepare_metric_input(X, metric, kwds, convert_to_dense_or_csr)
    return _core.suggest_eps(matrix, min_samples, options, n_jobs)
