"""Extracts estimators, labels and samples from the arguments of the plotting functions."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from mlx.classic._containers import normalize_container, wrap_frame
from mlx.classic._labels import encode_labels, find_label_indices, validate_labels

# Larger integer labels are encoded, because the legend calls np.bincount on the labels.
_MAX_UNENCODED_LABEL = 2**20 - 1


def get_final_estimator(model: Any) -> Any:
    """Return the last step of a possibly nested pipeline, or else `model` itself."""
    return get_final_estimator(model[-1]) if isinstance(model, Pipeline) else model


def has_preprocessing(model: Any) -> bool:
    return isinstance(model, Pipeline) and len(model) > 1


def apply_preprocessing(model: Any, X: Any) -> Any:
    """Transform `X` by all but the last step of `model`, if it is a pipeline."""
    return model[:-1].transform(X) if has_preprocessing(model) else X


def check_label_count(labels: Any, X: Any) -> None:
    n_samples = X.shape[0] if hasattr(X, "shape") else len(normalize_container(X))
    if len(labels) != n_samples:
        raise ValueError(f"expected {n_samples} labels, one per sample of X, got {len(labels)}")


def predict_encoded_labels(model: Any, X: Any) -> tuple[NDArray[Any], list[Any] | None]:
    """Return an integer label for each sample (-1 for noise), and the names of those integers.

    `model` is an estimator, a pipeline or the labels themselves. The names are None if the labels
    needed no encoding.
    """
    estimator = get_final_estimator(model)
    if getattr(estimator, "metric", "") == "precomputed" and hasattr(estimator, "labels_"):
        labels = estimator.labels_
    elif hasattr(model, "predict"):
        labels = model.predict(X)
    else:
        labels = validate_labels(getattr(model, "labels_", model), "labels")
    check_label_count(labels, X)
    if hasattr(model, "classes_"):
        return find_class_indices(model.classes_, labels), list(model.classes_)
    if labels.dtype.kind in "iu" and labels.min() >= -1 and labels.max() <= _MAX_UNENCODED_LABEL:
        return labels.astype(int), None
    unique_labels, encoded_labels = encode_labels(labels, "labels")
    return encoded_labels, list(unique_labels)


def find_class_indices(classes: NDArray[Any], labels: Any) -> NDArray[Any]:
    """Return the index in `classes` of each label, or -1 if it is absent."""
    unique_labels, encoded_labels = encode_labels(validate_labels(labels, "y"), "y")
    return find_label_indices(classes, unique_labels)[encoded_labels]


def subsample_indices(n_samples: int, max_samples: int) -> NDArray[Any]:
    """Return up to `max_samples` sorted indices, drawn with a fixed seed."""
    if n_samples <= max_samples:
        return np.arange(n_samples)
    return np.sort(np.random.default_rng(0).choice(n_samples, max_samples, replace=False))


def take_rows(X: Any, indices: NDArray[Any]) -> Any:
    """Return the rows of `X` at `indices`. A data frame keeps its type."""
    X = normalize_container(X)
    return _safe_indexing(X, indices) if wrap_frame(X) is None else X[indices].to_native()
