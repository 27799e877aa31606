from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin

from mlx.classic._attributes import Attributes, ModelAttribute
from mlx.classic._clusterer import BaseClusterer
from mlx.classic._core import OpticsModel
from mlx.classic._metric import BaseMetricEstimator
from mlx.classic._parameters import Parameter, check_is_none
from mlx.classic._warnings import warn_caller

if TYPE_CHECKING:
    from mlx.classic._core import Model


def _check_count_or_fraction(name: str, value: object) -> None:
    # The core would interpret the integer 1 as the fraction 1.0.
    if isinstance(value, Integral) and int(value) < 2:
        raise ValueError(f"{name} must be at least 2, or a fraction such as 0.05, got {value}")


class OPTICS(BaseClusterer, ClusterMixin, BaseMetricEstimator):
    """Orders the samples so that clusters of any density are valleys of the reachability plot.

    Parameters
    ----------
    min_samples : int or float, default=5
        A sample's core distance is the distance to its `min_samples`-th nearest sample, counting
        itself. A count of at least 2, or a fraction of the samples of at most 1.0.
    max_eps : float, default=inf
        Maximum distance between neighbors.
    metric : str, default="minkowski"
        Any metric of `mlx.metrics.pairwise_distances`. A precomputed infinity means no edge.
    p : float, default=2
        Exponent of the Minkowski metric.
    metric_params : dict, optional
        Parameters of the metric, as for `mlx.neighbors.NearestNeighbors`.
    cluster_method : {"xi", "dbscan"}, default="xi"
        Extract the valleys with steep sides, or the intervals with reachability below `eps`.
    eps : float, optional
        For "dbscan": the reachability threshold. By default `max_eps`.
    xi : float, default=0.05
        For "xi": the minimum relative change in reachability that counts as steep.
    predecessor_correction : bool, default=True
        For "xi": whether to trim samples whose predecessor is outside of their cluster.
    min_cluster_size : int or float, optional
        For "xi": a count or a fraction of the samples. By default `min_samples`.
    algorithm, leaf_size
        Accepted for compatibility with scikit-learn. They have no effect.
    memory : None
        Caching is not supported.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Innermost cluster of each sample, or -1 for noise.
    ordering_ : ndarray of shape (n_samples,)
        Sample indices in cluster order.
    reachability_, core_distances_ : ndarray of shape (n_samples,)
        Indexed by sample, and infinite beyond `max_eps`. The reachability plot is
        ``reachability_[ordering_]``.
    predecessor_ : ndarray of shape (n_samples,)
        The sample from which each sample was reached, or -1.
    cluster_hierarchy_ : ndarray of shape (n_clusters, 2)
        First and last index in `ordering_` of each xi cluster, inner clusters first.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import OPTICS
    >>> model = OPTICS(min_samples=2).fit([[0], [1], [2], [10], [12], [14]])
    >>> model.reachability_[model.ordering_]
    array([inf,  1.,  1.,  8.,  2.,  2.])
    >>> model.labels_
    array([0, 0, 0, 1, 1, 1])
    """

    _model_type = OpticsModel
    _accepts_sparse = True
    _parameters = (
        Parameter("memory", check=check_is_none),
        Parameter("min_samples", check=_check_count_or_fraction),
        Parameter("min_cluster_size", check=_check_count_or_fraction),
    )

    ordering_ = ModelAttribute()
    reachability_ = ModelAttribute()
    core_distances_ = ModelAttribute()
    predecessor_ = ModelAttribute()

    def __init__(
        self,
        *,
        min_samples: float = 5,
        max_eps: float = np.inf,
        metric: str = "minkowski",
        p: float = 2,
        metric_params: dict[str, Any] | None = None,
        cluster_method: str = "xi",
        eps: float | None = None,
        xi: float = 0.05,
        predecessor_correction: bool = True,
        min_cluster_size: float | None = None,
        algorithm: str = "auto",
        leaf_size: int = 30,
        memory: None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.min_samples = min_samples
        self.max_eps = max_eps
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.cluster_method = cluster_method
        self.eps = eps
        self.xi = xi
        self.predecessor_correction = predecessor_correction
        self.min_cluster_size = min_cluster_size
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.memory = memory
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Order the samples and extract clusters. The model stores a copy of `X` for `predict`.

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

    @property
    def cluster_hierarchy_(self) -> NDArray[np.int64]:
        """First and last index in `ordering_` of each xi cluster, of shape (n_clusters, 2)."""
        return np.array(self._get_field("cluster_ranges")).reshape(-1, 2)

    def _finalize_model(self, model: Model, attributes: Attributes, y: Any, weights: Any) -> Model:
        reachability = model.get_field("reachability_")
        if len(reachability) > 1 and np.isinf(reachability).all():
            warn_caller(
                f"All reachability values are infinite, so max_eps={self.max_eps} is too low."
            )
        return model
