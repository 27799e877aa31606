"""External cluster validation: the agreement between a clustering and known classes.

The scores do not depend on the values of the labels, which may have any type. -1 is not special.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._core import ContingencyTable
from mlx.classic._labels import encode_labels, validate_labels


def _compute_contingency(labels_true: ArrayLike, labels_pred: ArrayLike) -> ContingencyTable:
    _, class_indices = encode_labels(validate_labels(labels_true, "labels_true"), "labels_true")
    _, cluster_indices = encode_labels(validate_labels(labels_pred, "labels_pred"), "labels_pred")
    return ContingencyTable(class_indices, cluster_indices, None)


def purity_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Compute the fraction of samples that belong to the majority class of their cluster.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true class of each sample.
    labels_pred : array-like of shape (n_samples,)
        The cluster label of each sample. -1 is an ordinary label.

    Returns
    -------
    float
        In (0, 1]. Higher is better.

    Examples
    --------
    >>> from mlx.metrics import purity_score
    >>> purity_score(["a", "a", "b", "b"], [0, 0, 0, 1])
    0.75
    """
    return _compute_contingency(labels_true, labels_pred).purity()


def cluster_entropy(labels_true: ArrayLike, labels_pred: ArrayLike) -> NDArray[np.float64]:
    """Compute the entropy of the class distribution within each cluster.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true class of each sample.
    labels_pred : array-like of shape (n_samples,)
        The cluster label of each sample. -1 is an ordinary label.

    Returns
    -------
    ndarray of shape (n_clusters,)
        The entropies in bits, in the order of the sorted cluster labels.

    Examples
    --------
    >>> from mlx.metrics import cluster_entropy
    >>> cluster_entropy(["a", "a", "a", "b"], [0, 0, 1, 1])
    array([0., 1.])
    """
    return _compute_contingency(labels_true, labels_pred).cluster_entropies()


def homogeneity_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Compute the homogeneity, 1 - H(class | cluster) / H(class).

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true class of each sample.
    labels_pred : array-like of shape (n_samples,)
        The cluster label of each sample. -1 is an ordinary label.

    Returns
    -------
    float
        In [0, 1]. It is 1 if each cluster contains only one class.

    Examples
    --------
    >>> from mlx.metrics import homogeneity_score
    >>> homogeneity_score([0, 0, 1, 1], [0, 0, 1, 2])
    1.0
    """
    return _compute_contingency(labels_true, labels_pred).homogeneity()


def completeness_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Compute the completeness, 1 - H(cluster | class) / H(cluster).

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true class of each sample.
    labels_pred : array-like of shape (n_samples,)
        The cluster label of each sample. -1 is an ordinary label.

    Returns
    -------
    float
        In [0, 1]. It is 1 if each class is contained in one cluster.

    Examples
    --------
    >>> from mlx.metrics import completeness_score
    >>> completeness_score([0, 0, 1, 2], [1, 1, 0, 0])
    1.0
    """
    return _compute_contingency(labels_true, labels_pred).completeness()


def v_measure_score(labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: float = 1.0) -> float:
    """Compute the V-measure, the weighted harmonic mean of homogeneity and completeness.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true class of each sample.
    labels_pred : array-like of shape (n_samples,)
        The cluster label of each sample. -1 is an ordinary label.
    beta : float, default=1.0
        The weight of completeness relative to homogeneity in the V-measure.

    Returns
    -------
    float
        In [0, 1]. Higher is better.

    Examples
    --------
    >>> from mlx.metrics import v_measure_score
    >>> round(v_measure_score([0, 0, 1, 1], [0, 0, 1, 2]), 3)
    0.8
    """
    return _compute_contingency(labels_true, labels_pred).v_measure(beta)


def homogeneity_completeness_v_measure(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, beta: float = 1.0
) -> tuple[float, float, float]:
    """Compute the homogeneity, the completeness and the V-measure in one pass.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true class of each sample.
    labels_pred : array-like of shape (n_samples,)
        The cluster label of each sample. -1 is an ordinary label.
    beta : float, default=1.0
        The weight of completeness relative to homogeneity in the V-measure.

    Returns
    -------
    homogeneity, completeness, v_measure : float
        Each in [0, 1]. Higher is better.

    Examples
    --------
    >>> from mlx.metrics import homogeneity_completeness_v_measure
    >>> homogeneity_completeness_v_measure([0, 0, 1], [5, 5, 3])
    (1.0, 1.0, 1.0)
    """
    contingency = _compute_contingency(labels_true, labels_pred)
    return contingency.homogeneity(), contingency.completeness(), contingency.v_measure(beta)


def normalized_mutual_info_score(
    labels_true: ArrayLike, labels_pred: ArrayLike, *, average_method: str = "arithmetic"
) -> float:
    """Compute the mutual information of two labelings, divided by an average of their entropies.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true class of each sample.
    labels_pred : array-like of shape (n_samples,)
        The cluster label of each sample. -1 is an ordinary label.
    average_method : {"min", "geometric", "arithmetic", "max"}, default="arithmetic"
        How the two entropies are averaged.

    Returns
    -------
    float
        In [0, 1]. Higher is better.

    Examples
    --------
    >>> from mlx.metrics import normalized_mutual_info_score
    >>> normalized_mutual_info_score([0, 0, 1, 1], [0, 1, 0, 1])
    0.0
    """
    return _compute_contingency(labels_true, labels_pred).normalized_mutual_information(
        average_method
    )


def adjusted_rand_score(labels_true: ArrayLike, labels_pred: ArrayLike) -> float:
    """Compute the Rand index, the agreement on pairs of samples, adjusted for chance.

    Parameters
    ----------
    labels_true : array-like of shape (n_samples,)
        The true class of each sample.
    labels_pred : array-like of shape (n_samples,)
        The cluster label of each sample. -1 is an ordinary label.

    Returns
    -------
    float
        1 for identical partitions, and about 0 for independent ones.

    Examples
    --------
    >>> from mlx.metrics import adjusted_rand_score
    >>> adjusted_rand_score([0, 0, 1, 1], ["b", "b", "a", "a"])
    1.0
    """
    return _compute_contingency(labels_true, labels_pred).adjusted_rand()
