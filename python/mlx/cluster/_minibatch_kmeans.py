from typing import Self

from numpy.typing import ArrayLike

from mlx.classic._attributes import ModelAttribute
from mlx.classic._core import MiniBatchKMeansModel
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import Seed
from mlx.classic._warnings import warn_caller
from mlx.cluster._kmeans_base import BaseKMeans, Init


class MiniBatchKMeans(BaseKMeans):
    """k-means on random mini-batches, or on a stream of batches.

    Each center is the running mean of the samples that have been assigned to it. The inertia is
    usually slightly higher than that of `KMeans`.

    Parameters
    ----------
    n_clusters : int, default=8
        Number of clusters.
    init : {"k-means++", "random"}, array-like or callable, default="k-means++"
        As for `KMeans`, but on a subset of `init_size` samples. A callable receives all samples.
    max_iter : int, default=100
        Maximum number of passes over the data. Reaching it raises a ``ConvergenceWarning``.
    batch_size : int, default=1024
        Number of samples per step, drawn with replacement in proportion to their weights.
    verbose : bool or int, default=0
        Whether to show a progress bar.
    compute_labels : bool, default=True
        Whether to label all samples at the end. If False, `labels_` is undefined and `inertia_` is
        an estimate.
    random_state : int, RandomState or Generator, optional
        Seeds the initialization, the batches and the reassignments.
    tol : float, default=0.0
        As for `KMeans`, but 0 disables this stopping criterion.
    max_no_improvement : int or None, default=10
        Stop after this many batches without a new minimum of the smoothed inertia.
    init_size : int, optional
        Number of samples for the initialization. By default ``3 * batch_size``. A value below
        `n_clusters` is replaced with ``3 * n_clusters``.
    n_init : "auto" or int, default="auto"
        Number of initializations, of which only the best is run. "auto" is 3 if `init` is "random"
        or a callable, and otherwise 1.
    reassignment_ratio : float, default=0.01
        A center whose weight is below this fraction of the largest moves to a random sample.
    metric : {"euclidean", "cosine", "correlation"}, default="euclidean"
        As for `KMeans`.
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Coordinates of the centers.
    labels_ : ndarray of shape (n_samples,)
        Cluster of each sample. After `partial_fit`, of each sample of the last batch.
    inertia_ : float
        As for `KMeans`.
    n_iter_ : int
        Number of passes over the data that `fit` started.
    n_steps_ : int
        Number of batches processed so far.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import MiniBatchKMeans
    >>> model = MiniBatchKMeans(2, init=[[0], [9]])
    >>> for batch in [[0], [10]], [[2], [12]]:
    ...     model = model.partial_fit(batch)
    >>> model.cluster_centers_.ravel()
    array([ 1., 11.])
    """

    _model_type = MiniBatchKMeansModel
    _default_callable_n_init = 3

    n_steps_ = ModelAttribute()

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Init = "k-means++",
        max_iter: int = 100,
        batch_size: int = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Seed = None,
        tol: float = 0.0,
        max_no_improvement: int | None = 10,
        init_size: int | None = None,
        n_init: int | str = "auto",
        reassignment_ratio: float = 0.01,
        metric: str = "euclidean",
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.metric = metric
        self.n_jobs = n_jobs

    def partial_fit(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take one step with all of `X` as the batch. The first call also initializes the centers.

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
        return self._fit(X, sample_weight=sample_weight, is_partial=True)

    def _get_initial_centers(
        self, X: FloatArray, n_init: int | None, seed: int
    ) -> list[FloatArray]:
        size, k = self.init_size, self.n_clusters
        if isinstance(size, int) and isinstance(k, int) and 0 < size < k:
            message = f"init_size={size} should be larger than n_clusters={k}, so {3 * k} is used."
            warn_caller(message, RuntimeWarning)
        return super()._get_initial_centers(X, n_init, seed)
