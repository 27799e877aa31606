from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin

from mlx.classic._clusterer import BaseClusterer
from mlx.classic._core import DivisiveModel
from mlx.classic._metric import BaseMetricEstimator
from mlx.cluster._hierarchy import BaseHierarchy


class DivisiveClustering(BaseClusterer, ClusterMixin, BaseHierarchy, BaseMetricEstimator):
    """Top-down hierarchical clustering (DIANA): repeatedly splits the largest-diameter cluster.

    The height of a split is the diameter of the cluster that it splits.

    Parameters
    ----------
    n_clusters : int or None, default=2
        Number of clusters at which to cut the tree. None if `distance_threshold` is set.
    metric : str, default="euclidean"
        Any metric of `mlx.metrics.pairwise_distances`.
    distance_threshold : float, optional
        Clusters of at least this diameter are split.
    compute_full_tree : bool, default=True
        If False, splitting stops at the cut, and `dendrogram_` cannot be cut into more clusters.
    metric_params : dict, optional
        Parameters of the metric, as for `mlx.neighbors.NearestNeighbors`.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster of each sample.
    dendrogram_, children_, distances_, n_clusters_, n_leaves_, n_connected_components_
        As for `AgglomerativeClustering`: the splits are listed bottom-up, as merges.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import DivisiveClustering
    >>> model = DivisiveClustering(n_clusters=2).fit([[0], [1], [9], [11]])
    >>> model.labels_
    array([0, 0, 1, 1])
    >>> model.dendrogram_.heights
    array([ 1.,  2., 11.])
    """

    _model_type = DivisiveModel

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str = "euclidean",
        distance_threshold: float | None = None,
        compute_full_tree: bool = True,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.distance_threshold = distance_threshold
        self.compute_full_tree = compute_full_tree
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Build the tree and cut it. The model stores a copy of `X` for `predict`.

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
