"""Classification metrics: accuracy and the confusion matrix."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._core import ContingencyTable
from mlx.classic._input import validate_sample_weight
from mlx.classic._labels import (
    EncodedLabels,
    convert_to_array,
    encode_labels,
    find_label_indices,
    validate_labels,
)
from mlx.classic._parameter_checks import check_choice, check_flag
from mlx.classic._scalars import list_labels

_NORMALIZATION_AXES = {"true": 1, "pred": 0, "all": None}


def _encode_targets(y: ArrayLike, name: str) -> tuple[NDArray[Any], EncodedLabels]:
    """Return the sorted classes of `y`, and the class index of each sample."""
    classes, class_indices = encode_labels(validate_labels(y, name), name)
    if not len(class_indices):
        raise ValueError(f"{name} must not be empty, got no labels")
    if classes.dtype.kind == "f" and (classes % 1).any():
        raise ValueError(f"{name} must contain class labels, got continuous values")
    return classes, class_indices


def _validate_selected_labels(labels: ArrayLike, true_classes: NDArray[Any]) -> NDArray[Any]:
    selected_labels = validate_labels(labels, "labels")
    if not (find_label_indices(true_classes, selected_labels) >= 0).any():
        raise ValueError("At least one label specified must be in y_true")
    return selected_labels


def _count_label_pairs(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    sample_weight: ArrayLike | None,
    labels: ArrayLike | None = None,
) -> tuple[int, ContingencyTable]:
    """Return the number of classes, and the contingency table with `labels` on both axes.

    `labels` defaults to the sorted union of `y_true` and `y_pred`. All other labels share one
    additional last index.
    """
    true_classes, true_indices = _encode_targets(y_true, "y_true")
    pred_classes, pred_indices = _encode_targets(y_pred, "y_pred")
    combined = np.fromiter([*list_labels(true_classes), *list_labels(pred_classes)], object)
    classes, _ = encode_labels(combined, "y_true with y_pred")
    if labels is not None:
        classes = _validate_selected_labels(labels, true_classes)

    def remap_indices(source_classes: NDArray[Any], indices: EncodedLabels) -> EncodedLabels:
        # The modulo maps -1, for a label that is not in classes, to the last index.
        mapping = find_label_indices(classes, source_classes) % np.int32(len(classes) + 1)
        return indices if np.array_equal(mapping, np.arange(len(mapping))) else mapping[indices]

    weights = validate_sample_weight(sample_weight, len(true_indices))
    rows = remap_indices(true_classes, true_indices)
    columns = remap_indices(pred_classes, pred_indices)
    return len(classes), ContingencyTable(rows, columns, weights)


def accuracy_score(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    normalize: bool = True,
    sample_weight: ArrayLike | None = None,
) -> float:
    """Compute the fraction of correctly classified samples.

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true class of each sample.
    y_pred : array-like of shape (n_samples,)
        The predicted class of each sample.
    normalize : bool, default=True
        If False, return the number of correctly classified samples, or their total weight.
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each sample. The default is 1.

    Returns
    -------
    float
        Higher is better.

    Examples
    --------
    >>> from mlx.metrics import accuracy_score
    >>> accuracy_score(["a", "a", "b", "b"], ["a", "b", "b", "b"])
    0.75
    """
    check_flag("normalize", normalize)
    _, contingency = _count_label_pairs(y_true, y_pred, sample_weight)
    return contingency.get_diagonal_weight() / (contingency.get_total_weight() if normalize else 1)


def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: str | None = None,
    match_clusters: bool = False,
) -> NDArray[Any]:
    """Count the samples by true class (rows) and predicted class (columns).

    Parameters
    ----------
    y_true : array-like of shape (n_samples,)
        The true class of each sample.
    y_pred : array-like of shape (n_samples,)
        The predicted class of each sample.
    labels : array-like of shape (n_classes,), optional
        The classes to include, in order. The default is all classes that occur, sorted.
    sample_weight : array-like of shape (n_samples,), optional
        The weight of each sample. The default is 1.
    normalize : {"true", "pred", "all"}, optional
        Divide the counts by the sum of each row, of each column, or of the whole matrix.
    match_clusters : bool, default=False
        Treat `y_pred` as arbitrary cluster labels, and match the clusters one-to-one with the
        classes so that the trace is maximal. If there are too few clusters, an unmatched class gets
        a column of zeros. Unmatched clusters follow in sorted order. Noise (-1) is never matched,
        and comes last.

    Returns
    -------
    ndarray of shape (n_classes, n_classes)
        With `match_clusters` there may be more columns. The dtype is int64, or float64 with
        `normalize` or floating-point weights.

    Examples
    --------
    >>> from mlx.metrics import confusion_matrix
    >>> confusion_matrix(["a", "a", "b", "b", "b"], [1, 1, 0, 0, -1], match_clusters=True)
    array([[2, 0, 0],
           [0, 2, 1]])
    """
    check_flag("match_clusters", match_clusters)
    if normalize is not None:
        check_choice("normalize", normalize, tuple(_NORMALIZATION_AXES))
    if match_clusters:
        matrix = _compute_matched_matrix(y_true, y_pred, sample_weight, labels)
    else:
        n_classes, contingency = _count_label_pairs(y_true, y_pred, sample_weight, labels)
        matrix = contingency.to_dense(n_classes, n_classes)[:n_classes, :n_classes]
    if normalize is not None:
        sums = matrix.sum(_NORMALIZATION_AXES[normalize], keepdims=True)
        return np.divide(matrix, sums, out=np.zeros_like(matrix), where=sums > 0)
    has_integer_counts = (
        sample_weight is None or convert_to_array(sample_weight).dtype.kind in "biu"
    )
    return matrix.astype(np.int64) if has_integer_counts else matrix


def _compute_matched_matrix(
    y_true: ArrayLike, y_pred: ArrayLike, sample_weight: ArrayLike | None, labels: ArrayLike | None
) -> NDArray[np.float64]:
    """Return the confusion matrix for `match_clusters=True`."""
    classes, class_indices = _encode_targets(y_true, "y_true")
    clusters, cluster_indices = _encode_targets(y_pred, "y_pred")
    # Column 0 of the contingency table is noise, and the matching starts at column 1.
    is_noise = find_label_indices(np.array([-1]), clusters) == 0
    cluster_columns = np.where(is_noise, 0, np.cumsum(~is_noise)).astype(np.int32)
    weights = validate_sample_weight(sample_weight, len(class_indices))
    contingency = ContingencyTable(class_indices, cluster_columns[cluster_indices], weights)
    # The table is padded with a last row and a last column of zeros. Index -1 selects them, for a
    # label that is not in y_true and for a class without a cluster.
    matched_columns = np.append(contingency.find_best_matching(1), -1)
    rows = (
        np.arange(len(classes))
        if labels is None
        else find_label_indices(classes, _validate_selected_labels(labels, classes))
    )
    unmatched_columns = np.setdiff1d(cluster_columns[~is_noise], matched_columns)
    columns = [*matched_columns[rows], *unmatched_columns, *cluster_columns[is_noise]]
    padded_table = contingency.to_dense(len(classes) + 1, len(clusters) + 2)
    return padded_table[rows].take(columns, axis=1)
