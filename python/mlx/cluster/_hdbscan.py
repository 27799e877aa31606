from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
from sklearn.utils.validation import check_is_fitted

from mlx.classic._attributes import Attributes, ModelAttribute
from mlx.classic._clusterer import BaseClusterer
from mlx.classic._core import HdbscanModel
from mlx.classic._matrices import FloatArray
from mlx.classic._metric import BaseMetricEstimator
from mlx.classic._parameter_checks import check_choice, check_flag
from mlx.classic._parameters import Options, Parameter
from mlx.cluster._dendrogram import Dendrogram


class HDBSCAN(BaseClusterer, ClusterMixin, BaseMetricEstimator):
    """Hierarchical density-based clustering, which finds clusters of varying density and noise.

    The minimum spanning tree is exact, and edges of equal weight are removed together, so the
    partition does not depend on the order of the samples.

    Parameters
    ----------
    min_cluster_size : int, default=5
        Minimum number of samples in a cluster.
    min_samples : int, optional
        A sample's core distance is the distance to its `min_samples`-th nearest sample, counting
        itself. By default `min_cluster_size`.
    cluster_selection_epsilon : float, default=0.0
        Clusters that split below this distance are not separated.
    max_cluster_size : int, optional
        Maximum size of a cluster that "eom" selects.
    metric : str, default="euclidean"
        Any metric of `mlx.metrics.pairwise_distances`. A precomputed infinity means no edge.
    metric_params : dict, optional
        Parameters of the metric, as for `mlx.neighbors.NearestNeighbors`.
    alpha : float, default=1.0
        Divisor of the distances, but not of the core distances.
    algorithm, leaf_size
        Accepted for compatibility with scikit-learn. They have no effect.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.
    cluster_selection_method : {"eom", "leaf"}, default="eom"
        Select the clusters with the largest excess of mass, or the leaves of the condensed tree.
    allow_single_cluster : bool, default=False
        Whether the root of the condensed tree may be selected.
    store_centers : {"centroid", "medoid", "both"}, optional
        Which cluster centers to compute. A medoid takes time quadratic in the cluster's size.
    copy : bool, default=True
        Accepted for compatibility with scikit-learn. `X` is never modified.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Cluster of each sample, or -1 for noise.
    probabilities_ : ndarray of shape (n_samples,)
        Membership strength from 0 to 1: how long each sample persists in its cluster.
    dendrogram_ : Dendrogram
        The single-linkage tree of the mutual reachability distances.
    centroids_, medoids_ : ndarray of shape (n_clusters, n_features)
        Cluster centers, weighted by `probabilities_`. Defined only with `store_centers`. With
        "great_circle", "haversine", "cosine" and "correlation", a centroid is the spherical mean.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import HDBSCAN
    >>> X = [[0], [0.1], [0.2], [10], [12], [14], [99]]
    >>> HDBSCAN(min_cluster_size=3).fit_predict(X)
    array([ 0,  0,  0,  1,  1,  1, -1])
    """

    _model_type = HdbscanModel
    _model: HdbscanModel
    _accepts_sparse = True
    _parameters = (Parameter("copy", check=check_flag),)

    probabilities_ = ModelAttribute()
    centroids_ = ModelAttribute(is_defined=lambda centroids: centroids.shape[1] > 0)
    medoids_ = ModelAttribute(is_defined=lambda medoids: medoids.shape[1] > 0)

    def __init__(
        self,
        min_cluster_size: int = 5,
        min_samples: int | None = None,
        cluster_selection_epsilon: float = 0.0,
        max_cluster_size: int | None = None,
        metric: str = "euclidean",
        metric_params: dict[str, Any] | None = None,
        alpha: float = 1.0,
        algorithm: str = "auto",
        leaf_size: int = 40,
        n_jobs: int | None = None,
        cluster_selection_method: str = "eom",
        allow_single_cluster: bool = False,
        store_centers: str | None = None,
        copy: bool = True,
    ) -> None:
        self.min_cluster_size = min_cluster_size
        self.min_samples = min_samples
        self.cluster_selection_epsilon = cluster_selection_epsilon
        self.max_cluster_size = max_cluster_size
        self.metric = metric
        self.metric_params = metric_params
        self.alpha = alpha
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.n_jobs = n_jobs
        self.cluster_selection_method = cluster_selection_method
        self.allow_single_cluster = allow_single_cluster
        self.store_centers = store_centers
        self.copy = copy

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the clusters. The model stores a copy of `X` for `predict`.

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

    def dbscan_clustering(
        self, cut_distance: float, min_cluster_size: int = 5
    ) -> NDArray[np.int64]:
        """Return the labels of DBSCAN without border points, of shape (n_samples,).

        The clusters are the components that merge below `cut_distance`. Those with fewer than
        `min_cluster_size` samples are noise.
        """
        check_is_fitted(self)
        return self._model.dbscan_clustering(cut_distance, min_cluster_size)

    @property
    def dendrogram_(self) -> Dendrogram:
        """The full tree, which can be cut at any level without refitting."""
        check_is_fitted(self)
        return Dendrogram._from_model(self._model)

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        if self.store_centers is not None:
            check_choice("store_centers", self.store_centers, ("centroid", "medoid", "both"))
        return super()._build_options(X, attributes) | {
            "store_centroids": self.store_centers in ("centroid", "both"),
            "store_medoids": self.store_centers in ("medoid", "both"),
        }
