"""Encodes class or cluster labels as consecutive integers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlx.classic._column_readers import read_vector
from mlx.classic._input import check_no_masked_values
from mlx.classic._scalars import is_missing, list_labels

type EncodedLabels = NDArray[np.int32]
"""For each sample, the index of its label among the sorted unique labels."""

# A lookup table replaces the sort if it has fewer than this many entries per sample.
_MAX_LOOKUP_ENTRIES_PER_SAMPLE = 4
# A subsample of this size usually contains every label, which saves a pass over all samples.
_SUBSAMPLE_SIZE = 4096


def convert_to_array(values: Any) -> NDArray[Any]:
    """Convert labels or weights from any container, without changing their values."""
    return read_vector(values, "y")


def validate_labels(values: Any, input_name: str) -> NDArray[Any]:
    """Return a 1-D array, from `values` of shape (n_samples,) or (n_samples, 1)."""
    check_no_masked_values(values, input_name)
    labels = read_vector(values, input_name)
    if labels.ndim == 2 and labels.shape[1] == 1:
        return labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(
            f"{input_name} must be 1D, with one label per sample, got shape {labels.shape}"
        )
    return labels


def encode_labels(labels: NDArray[Any], input_name: str) -> tuple[NDArray[Any], EncodedLabels]:
    """Return the sorted unique labels and each sample's index among them.

    Raises ValueError if a label is missing.
    """
    if labels.dtype.kind in "OU":
        return _encode_by_hashing(labels, input_name)
    if labels.dtype.kind in "fmM" and not (is_finite := np.isfinite(labels)).all():
        row = is_finite.argmin()
        value_name = "infinity" if np.isinf(labels[row]) else "NaN"
        raise ValueError(
            f"Input {input_name} contains {value_name}: it has a missing label at row {row}"
        )
    if labels.dtype.kind in "biuf" and len(labels) and (result := _encode_small_integers(labels)):
        return result
    unique_labels = np.unique(labels)
    return unique_labels, np.searchsorted(unique_labels, labels).astype(np.int32)


def find_label_indices(classes: NDArray[Any], labels: NDArray[Any]) -> EncodedLabels:
    """Return the index in `classes` of each label, or -1. Meant for a few unique `labels`."""
    indices = {label: index for index, label in enumerate(list_labels(classes))}
    return np.array([indices.get(label, -1) for label in list_labels(labels)], np.int32)


def _encode_small_integers(labels: NDArray[Any]) -> tuple[NDArray[Any], EncodedLabels] | None:
    """Use a lookup table, because a sort takes longer than many fits.

    Return None unless `labels` are integers in a small range.
    """
    min_label, max_label = labels.min().item(), labels.max().item()
    upper_bound = min(min_label + _MAX_LOOKUP_ENTRIES_PER_SAMPLE * len(labels), 2**30)
    if not -(2**30) < min_label <= max_label < upper_bound:
        return None
    offsets = labels.astype(np.int32)
    if labels.dtype.kind == "f" and (offsets != labels).any():
        return None
    if min_label:
        offsets -= int(min_label)
    is_used = np.zeros(int(max_label - min_label) + 1, bool)
    is_used[offsets[:: len(offsets) // _SUBSAMPLE_SIZE + 1]] = True
    if len(offsets) >= _SUBSAMPLE_SIZE and not is_used.all():
        is_used[offsets] = True
    unique_labels = (np.flatnonzero(is_used) + int(min_label)).astype(labels.dtype)
    encoded = offsets if is_used.all() else (is_used.cumsum(dtype=np.int32) - 1)[offsets]
    return unique_labels, encoded


def _encode_by_hashing(labels: NDArray[Any], input_name: str) -> tuple[NDArray[Any], EncodedLabels]:
    values = labels.tolist()
    unique_values = set(values)
    if any(map(is_missing, unique_values)):
        row = next(row for row, label in enumerate(values) if is_missing(label))
        raise ValueError(f"{input_name} has a missing label at row {row}")
    try:
        unique_labels = sorted(unique_values)
    except TypeError as error:
        raise TypeError(f"{input_name} must not mix strings and numbers: {error}") from error
    indices = {label: index for index, label in enumerate(unique_labels)}
    encoded = np.fromiter(map(indices.get, values), np.int32, len(values))
    return np.fromiter(unique_labels, labels.dtype, len(unique_labels)), encoded
