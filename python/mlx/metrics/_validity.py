"""Internal cluster validation: scores that need only the samples and their cluster labels."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic import _core
from mlx.classic._input import convert_to_matrix
from mlx.classic._labels import EncodedLabels, encode_labels, find_label_indices, validate_labels
from mlx.classic._matrices import FloatArray
from mlx.classic._metric import prepare_metric_input
from mlx.classic._parameter_checks import Seed, resolve_seed
from mlx.classic._sparse import convert_to_dense_or_csr


def _encode_clusters(labels: ArrayLike, noise_label: object) -> EncodedLabels:
    """Encode `labels` as consecutive indices in sorted order, and `noise_label` as -1."""
    unique_labels, indices = encode_labels(validate_labels(labels, "labels"), "labels")
    noise_index = find_label_indices(unique_labels, np.array([noise_label], object))[0]
    if noise_index > 0:
        return np.where(indices == noise_index, np.int32(-1), indices - (indices > noise_index))
    return indices - 1 if noise_index == 0 else indices


def silhouette_samples(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
    **kwds: Any,
) -> FloatArray:
    """Compute the silhouette coefficient of each sample, in linear memory.

    The coefficient is (b - a) / max(a, b), where a is the sample's mean distance to the rest of its
    cluster, and b is its smallest mean distance to another cluster.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features) or (n_samples, n_samples)
        The samples, or their distance matrix if `metric` is "precomputed".
    labels : array-like of shape (n_samples,)
        The cluster label of each sample. There must be 2 to n_samples - 1 clusters.
    metric : str, default="euclidean"
        Any metric of `pairwise_distances`.
    noise_label : object, default=-1
        Samples with this label are excluded. With None, -1 is an ordinary cluster.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.
    **kwds
        Parameters of the metric: see `pairwise_distances`.

    Returns
    -------
    ndarray of shape (n_samples,)
        In [-1, 1]. It is 0 in a singleton cluster, and NaN for noise.

    Examples
    --------
    >>> from mlx.metrics import silhouette_samples
    >>> silhouette_samples([[0], [1], [10], [99]], [0, 0, 1, -1]).round(2)
    array([0.9 , 0.89, 0.  ,  nan])
    """
    data, params, _ = prepare_metric_input(X, metric, kwds, convert_to_dense_or_csr)
    coefficients = _core.silhouette_samples(
        data, _encode_clusters(labels, noise_label), params, n_jobs
    )
    return coefficients.astype(data.dtype, copy=False)


def silhouette_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    sample_size: int | None = None,
    random_state: Seed = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """Compute the mean silhouette coefficient: see `silhouette_samples`.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features) or (n_samples, n_samples)
        The samples, or their distance matrix if `metric` is "precomputed".
    labels : array-like of shape (n_samples,)
        The cluster label of each sample. There must be 2 to n_samples - 1 clusters.
    metric : str, default="euclidean"
        Any metric of `pairwise_distances`.
    sample_size : int, optional
        Score a random subset of this size, and ignore the other samples. By default all are used.
    random_state : int, RandomState or Generator, optional
        Seeds the selection of the subset.
    noise_label : object, default=-1
        Samples with this label are excluded. With None, -1 is an ordinary cluster.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.
    **kwds
        Parameters of the metric: see `pairwise_distances`.

    Returns
    -------
    float
        In [-1, 1]. Higher is better.

    Examples
    --------
    >>> from mlx.metrics import silhouette_score
    >>> round(silhouette_score([[0], [1], [10], [11]], ["a", "a", "b", "b"]), 3)
    0.9
    """
    data, params, _ = prepare_metric_input(X, metric, kwds, convert_to_dense_or_csr)
    clusters = _encode_clusters(labels, noise_label)
    if sample_size is not None and (not isinstance(sample_size, Integral) or sample_size < 1):
        raise ValueError(f"sample_size must be None or a positive integer, got {sample_size!r}")
    if sample_size is not None and sample_size < len(clusters):
        permutation = np.random.default_rng(resolve_seed(random_state)).permutation(len(clusters))
        clusters[permutation[sample_size:]] = -1  # Exclude the other samples as noise.
    return _core.silhouette_score(data, clusters, params, n_jobs)


def calinski_harabasz_score(
    X: ArrayLike, labels: ArrayLike, *, noise_label: object = -1, n_jobs: int | None = None
) -> float:
    """Compute the Calinski-Harabasz index: between-cluster over within-cluster variance.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The samples.
    labels : array-like of shape (n_samples,)
        The cluster label of each sample. There must be 2 to n_samples - 1 clusters.
    noise_label : object, default=-1
        Samples with this label are excluded. With None, -1 is an ordinary cluster.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.

    Returns
    -------
    float
        Higher is better. It is infinite if the within-cluster variance is 0, but 1 if all samples
        are equal.

    Examples
    --------
    >>> from mlx.metrics import calinski_harabasz_score
    >>> calinski_harabasz_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    50.0
    """
    return _core.calinski_harabasz_score(
        convert_to_matrix(X), _encode_clusters(labels, noise_label), n_jobs
    )


def davies_bouldin_score(
    X: ArrayLike, labels: ArrayLike, *, noise_label: object = -1, n_jobs: int | None = None
) -> float:
    """Compute the Davies-Bouldin index: each cluster's maximum similarity to another, averaged.

    The similarity of two clusters is the sum of their mean distances to their centroids, divided by
    the distance between the centroids.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The samples.
    labels : array-like of shape (n_samples,)
        The cluster label of each sample. There must be 2 to n_samples - 1 clusters.
    noise_label : object, default=-1
        Samples with this label are excluded. With None, -1 is an ordinary cluster.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.

    Returns
    -------
    float
        Lower is better. It is infinite if two centroids coincide.

    Examples
    --------
    >>> from mlx.metrics import davies_bouldin_score
    >>> davies_bouldin_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    0.2
    """
    return _core.davies_bouldin_score(
        convert_to_matrix(X), _encode_clusters(labels, noise_label), n_jobs
    )


def dunn_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    noise_label: object = -1,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """Compute the Dunn index: the minimum distance between clusters over the maximum within one.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features) or (n_samples, n_samples)
        The samples, or their distance matrix if `metric` is "precomputed".
    labels : array-like of shape (n_samples,)
        The cluster label of each sample. There must be 2 to n_samples - 1 clusters.
    metric : str, default="euclidean"
        Any metric of `pairwise_distances`.
    noise_label : object, default=-1
        Samples with this label are excluded. With None, -1 is an ordinary cluster.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.
    **kwds
        Parameters of the metric: see `pairwise_distances`.

    Returns
    -------
    float
        Higher is better. It is infinite if each cluster consists of copies of a distinct sample.

    Examples
    --------
    >>> from mlx.metrics import dunn_score
    >>> dunn_score([[0], [2], [10], [12]], [0, 0, 1, 1])
    4.0
    """
    data, params, _ = prepare_metric_input(X, metric, kwds)
    return _core.dunn_score(data, _encode_clusters(labels, noise_label), params, n_jobs)


def dbcv_score(
    X: ArrayLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    dimensions: int | None = None,
    noise_label: object = -1,
    n_jobs: int | None = None,
    **kwds: Any,
) -> float:
    """Compute the density-based clustering validation index, for clusters of any shape.

    It compares the density sparseness of each cluster with its density separation from the nearest
    other cluster (Moulavi et al. 2014). Ties in a cluster's minimum spanning tree go to the densest
    sample, so the score does not depend on the order of the samples.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features) or (n_samples, n_samples)
        The samples, or their distance matrix if `metric` is "precomputed".
    labels : array-like of shape (n_samples,)
        The cluster label of each sample. There must be 2 to n_samples - 1 clusters.
    metric : str, default="euclidean"
        Any metric of `pairwise_distances`.
    dimensions : int, optional
        The exponent in the density estimate. The default is `n_features`. Required for precomputed
        distances.
    noise_label : object, default=-1
        Samples with this label count as 0 in the mean, as in the paper, so labeling samples as
        noise is penalized. With None, -1 is an ordinary cluster.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.
    **kwds
        Parameters of the metric: see `pairwise_distances`.

    Returns
    -------
    float
        In [-1, 1]. Higher is better.

    Examples
    --------
    >>> from mlx.metrics import dbcv_score
    >>> round(dbcv_score([[0], [1], [2], [20], [21], [22]], [0, 0, 0, 1, 1, 1]), 2)
    0.93
    """
    data, params, _ = prepare_metric_input(X, metric, kwds)
    return _core.dbcv_score(
        data, _encode_clusters(labels, noise_label), params | {"dimensions": dimensions}, n_jobs
    )


def cluster_cohesion(
    X: ArrayLike, labels: ArrayLike, *, noise_label: object = -1, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """Compute each cluster's sum of squared distances to its centroid.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The samples.
    labels : array-like of shape (n_samples,)
        The cluster label of each sample. One cluster is sufficient.
    noise_label : object, default=-1
        Samples with this label are excluded. With None, -1 is an ordinary cluster.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.

    Returns
    -------
    ndarray of shape (n_clusters,)
        In the order of the sorted labels. Lower means more compact.

    Examples
    --------
    >>> from mlx.metrics import cluster_cohesion
    >>> cluster_cohesion([[0], [2], [10], [14]], [0, 0, 1, 1])
    array([2., 8.])
    """
    return _core.compute_sums_of_squares(
        convert_to_matrix(X), _encode_clusters(labels, noise_label), n_jobs
    )[0]


def cluster_separation(
    X: ArrayLike, labels: ArrayLike, *, noise_label: object = -1, n_jobs: int | None = None
) -> NDArray[np.float64]:
    """Compute each cluster's size times the squared distance of its centroid to the overall mean.

    These values and those of `cluster_cohesion` add up to the total sum of squares.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The samples.
    labels : array-like of shape (n_samples,)
        The cluster label of each sample. One cluster is sufficient.
    noise_label : object, default=-1
        Samples with this label are excluded. With None, -1 is an ordinary cluster.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.

    Returns
    -------
    ndarray of shape (n_clusters,)
        In the order of the sorted labels.

    Examples
    --------
    >>> from mlx.metrics import cluster_separation
    >>> cluster_separation([[0], [2], [10]], [0, 0, 1])
    array([18., 36.])
    """
    return _core.compute_sums_of_squares(
        convert_to_matrix(X), _encode_clusters(labels, noise_label), n_jobs
    )[1]
