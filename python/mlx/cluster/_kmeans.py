from mlx.classic._core import KMeansModel
from mlx.classic._parameter_checks import Seed, check_flag
from mlx.classic._parameters import Parameter
from mlx.cluster._kmeans_base import BaseKMeans, Init


class KMeans(BaseKMeans):
    """k-means clustering, including spherical k-means and k-medians.

    Every iteration gives the labels of a plain Lloyd iteration in double precision, and the result
    does not depend on the number of threads.

    Parameters
    ----------
    n_clusters : int, default=8
        Number of clusters.
    init : {"k-means++", "random"}, array-like or callable, default="k-means++"
        Greedy k-means++, random samples, initial centers of shape (n_clusters, n_features), or a
        function ``init(X, n_clusters, random_state)`` that returns them.
    n_init : "auto" or int, default="auto"
        Number of runs, of which the one with the lowest inertia is returned. "auto" is 10 if `init`
        is "random" or a callable, and otherwise 1.
    max_iter : int, default=300
        Maximum number of iterations per run. Reaching it raises a ``ConvergenceWarning``.
    tol : float, default=1e-4
        A run ends when the sum of the squared center shifts is at most `tol` times the mean
        variance of the features, excluding outliers. With 0 it ends when no center moves.
    verbose : bool or int, default=0
        Whether to show a progress bar.
    random_state : int, RandomState or Generator, optional
        Seeds the initialization.
    copy_x : bool, default=True
        Accepted for compatibility with scikit-learn. `X` is never modified.
    algorithm : {"lloyd", "elkan"}, default="lloyd"
        Accepted for compatibility with scikit-learn. Both use the same method and result.
    metric : {"euclidean", "cosine", "correlation", "manhattan"}, default="euclidean"
        With "cosine" and "correlation", a center is the mean direction of its samples, of unit
        length. With "manhattan", it is their feature-wise median.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Coordinates of the centers.
    labels_ : ndarray of shape (n_samples,)
        Cluster of each sample.
    inertia_ : float
        Weighted sum of the distances from the samples to their centers, squared if Euclidean.
    n_iter_ : int
        Number of iterations of the best run.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import KMeans
    >>> model = KMeans(2, init=[[0], [9]]).fit([[0], [1], [2], [10], [11], [12]])
    >>> model.cluster_centers_.ravel()
    array([ 1., 11.])
    >>> model.predict([[3], [8]])
    array([0, 1], dtype=int32)
    """

    _model_type = KMeansModel
    _default_callable_n_init = 10
    _parameters = (
        Parameter("algorithm", choices=("lloyd", "elkan")),
        Parameter("copy_x", check=check_flag),
    )

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 300,
        tol: float = 1e-4,
        verbose: int = 0,
        random_state: Seed = None,
        copy_x: bool = True,
        algorithm: str = "lloyd",
        metric: str = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.n_jobs = n_jobs
