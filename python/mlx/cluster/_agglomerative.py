from typing import Any, Self

from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin

from mlx.classic._clusterer import BaseClusterer
from mlx.classic._core import AgglomerativeModel
from mlx.classic._metric import BaseMetricEstimator
from mlx.cluster._hierarchy import AGGLOMERATIVE_PARAMETERS, BaseHierarchy


class AgglomerativeClustering(BaseClusterer, ClusterMixin, BaseHierarchy, BaseMetricEstimator):
    """Bottom-up hierarchical clustering, which repeatedly merges the two nearest clusters.

    Single, Ward, centroid and median linkage need only linear memory.

    Parameters
    ----------
    n_clusters : int or None, default=2
        Number of clusters at which to cut the tree. None if `distance_threshold` is set.
    metric : str, default="euclidean"
        Any metric of `mlx.metrics.pairwise_distances`. Ward, centroid and median linkage are
        Euclidean only.
    memory, connectivity
        Only None is supported.
    compute_full_tree, compute_distances
        Accepted for compatibility with scikit-learn. The full tree and its heights are always
        computed.
    linkage : str, default="ward"
        The distance between two clusters.

        - "single", "complete", "average", "median_pairwise": the minimum, maximum, mean or median
          distance between their members.
        - "weighted": the mean of the distances to the two clusters that were merged last.
        - "ward": the square root of twice the increase in the within-cluster sum of squares.
        - "centroid": the distance between their means.
        - "median": as "centroid", but a merged cluster's center is the midpoint of the two centers.
    distance_threshold : float, optional
        Clusters at this linkage distance or above are not merged.
    metric_params : dict, optional
        Parameters of the metric, as for `mlx.neighbors.NearestNeighbors`.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster of each sample. Clusters are numbered in the order of their first samples.
    dendrogram_ : Dendrogram
        The full tree.
    children_ : ndarray of shape (n_samples - 1, 2)
        The two nodes that merge i joins into node ``n_samples + i``.
    distances_ : ndarray of shape (n_samples - 1,)
        Height of each merge.
    n_clusters_ : int
        Number of clusters in `labels_`.
    n_leaves_ : int
        Number of training samples.
    n_connected_components_ : int
        Always 1.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import AgglomerativeClustering
    >>> model = AgglomerativeClustering(n_clusters=2).fit([[0], [1], [9], [11]])
    >>> model.labels_
    array([0, 0, 1, 1])
    >>> model.dendrogram_.cut(n_clusters=3)
    array([0, 0, 1, 2])
    """

    _model_type = AgglomerativeModel
    _parameters = AGGLOMERATIVE_PARAMETERS

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str = "euclidean",
        memory: None = None,
        connectivity: None = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Build the tree and cut it. The model stores a copy of `X` for `predict`.

        A sample of weight 0 is merged with its nearest other sample at height 0, and has no other
        effect.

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
