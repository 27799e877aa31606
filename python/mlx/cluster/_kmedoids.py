from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin

from mlx.classic._attributes import Attributes, ModelAttribute
from mlx.classic._clusterer import BasePrototypeClusterer
from mlx.classic._core import KMedoidsModel
from mlx.classic._matrices import FloatArray
from mlx.classic._metric import BaseMetricEstimator
from mlx.classic._parameter_checks import Seed, validate_int_or_auto
from mlx.classic._parameters import Options, Parameter


class KMedoids(BasePrototypeClusterer, ClusterMixin, BaseMetricEstimator):
    """k-medoids clustering: selects samples that minimize the total distance to the nearest one.

    Parameters
    ----------
    n_clusters : int, default=8
        Number of clusters.
    metric : str, default="euclidean"
        Any metric of `mlx.metrics.pairwise_distances`.
    method : {"fasterpam", "clara"}, default="fasterpam"
        FasterPAM swaps medoids with other samples until no swap lowers the inertia. Its time is
        quadratic in `n_samples`, but its memory is not. CLARA runs it on random subsets and returns
        the best result.
    init : {"k-medoids++", "random"} or array-like of shape (n_clusters,), default="k-medoids++"
        The method that draws the initial medoids, or their sample indices.
    n_init : "auto" or int, default="auto"
        Number of restarts, or of CLARA's subsets. "auto" is 5 for CLARA, 1 for explicit indices,
        and otherwise ``300_000 / n_samples**2`` clipped to [1, 12].
    sample_size : int, optional
        Size of each of CLARA's subsets. By default ``1000 + 10 * n_clusters``.
    max_iter : int, default=300
        Maximum number of passes over the samples.
    random_state : int, RandomState or Generator, optional
        Seeds the initialization and CLARA's subsets.
    verbose : bool or int, default=False
        Whether to show a progress bar.
    metric_params : dict, optional
        Parameters of the metric, as for `mlx.neighbors.NearestNeighbors`.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    medoid_indices_ : ndarray of shape (n_clusters,)
        Indices of the medoids in `X`, in ascending order.
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The medoids. Empty with precomputed distances, and numerically encoded with "gower".
    labels_ : ndarray of shape (n_samples,)
        Cluster of each sample.
    inertia_ : float
        Weighted sum of the distances from the samples to their medoids.
    n_iter_ : int
        Number of passes over the samples.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import KMedoids
    >>> model = KMedoids(n_clusters=2, random_state=0).fit([[0], [1], [3], [20], [22], [23]])
    >>> model.medoid_indices_, model.inertia_
    (array([1, 4]), 6.0)
    >>> model.predict([[5], [19]])
    array([0, 1])
    """

    _model_type = KMedoidsModel
    _parameters = (
        Parameter("n_clusters", infer=lambda fields: len(fields["medoid_indices_"])),
        Parameter("n_init", convert=validate_int_or_auto),
    )

    medoid_indices_ = ModelAttribute()
    cluster_centers_ = ModelAttribute()
    inertia_ = ModelAttribute()
    n_iter_ = ModelAttribute()

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: str = "euclidean",
        method: str = "fasterpam",
        init: str | ArrayLike = "k-medoids++",
        n_init: int | str = "auto",
        sample_size: int | None = None,
        max_iter: int = 300,
        random_state: Seed = None,
        verbose: bool | int = False,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.method = method
        self.init = init
        self.n_init = n_init
        self.sample_size = sample_size
        self.max_iter = max_iter
        self.random_state = random_state
        self.verbose = verbose
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Select the medoids.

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

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        options = super()._build_options(X, attributes)
        if np.ndim(self.init):
            options["initial_medoids"] = indices = np.asarray(options.pop("init"))
            if indices.ndim != 1 or indices.dtype.kind not in "iu":
                raise TypeError(
                    f"init must be a method name or a list of sample indices, got {self.init!r}"
                )
        return options

    @property
    def _n_features_out(self) -> int:
        return len(self.medoid_indices_)
