"""The public functions of `mlx.dask`."""

from copy import copy
from operator import getitem
from typing import Any

import dask
import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted
lazy import pandas as pd

from mlx.classic._estimator import CoreEstimator
from mlx.cluster import KMeans
from mlx.dask._alignment import get_blocks, is_frame
from mlx.dask._chunks import ChunkedDataset, validate_collection
from mlx.dask._forest import fit_forest
from mlx.dask._kmeans import fit_kmeans
from mlx.dask._mixture import fit_mixture
from mlx.dask._naive_bayes import fit_naive_bayes
from mlx.dask._row_order import RowOrder, inspect_row_order
from mlx.dask._som import fit_som
from mlx.ensemble import RandomForestClassifier
from mlx.maps import SelfOrganizingMap
from mlx.mixture import GaussianMixture
from mlx.naive_bayes._base import BaseNaiveBayes
lazy from mlx.dask._paired_predictions import require_pairing

_FIT_FUNCTIONS = {
    KMeans: fit_kmeans,
    GaussianMixture: fit_mixture,
    SelfOrganizingMap: fit_som,
    BaseNaiveBayes: fit_naive_bayes,
    RandomForestClassifier: fit_forest,
}


def fit(estimator: Any, X: Any, y: Any = None, sample_weight: Any = None) -> Any:
    """Fit over the chunks of a Dask array or frame, on the current Dask scheduler.

    Each iteration reads `X` again, so persist it if it fits in the workers' memory.

    Parameters
    ----------
    estimator : KMeans, GaussianMixture, SelfOrganizingMap, naive Bayes or RandomForestClassifier
        The estimator to fit in place.
    X : Dask array or frame of shape (n_samples, n_features)
        Training data, with dense chunks.
    y, sample_weight : Dask array or series, or array-like, of shape (n_samples,), optional
        In the row order of `X`. After a shuffle or a merge, pass columns of the same Dask frame.

    Returns
    -------
    estimator
        The fitted `estimator`. It has no `labels_`; `predict` computes the labels lazily.

    Examples
    --------
    >>> import dask.array as da
    >>> import mlx.dask
    >>> from mlx.cluster import KMeans
    >>> X = da.from_array([[0.0], [1.0], [8.0], [9.0]], chunks=2)
    >>> model = mlx.dask.fit(KMeans(2, init=[[0], [9]]), X)
    >>> mlx.dask.predict(model, X).compute().tolist()
    [0, 0, 1, 1]
    """
    for estimator_class, fit_function in _FIT_FUNCTIONS.items():
        if issubclass(type(estimator), estimator_class):
            return estimator._set_fitted_state(
                *fit_function(estimator, ChunkedDataset(X, y, sample_weight))
            )
    raise TypeError(
        f"mlx.dask.fit does not support {type(estimator).__name__}; it supports KMeans, "
        "GaussianMixture, SelfOrganizingMap, naive Bayes and RandomForestClassifier"
    )


def predict(model: Any, X: Any) -> Any:
    """Apply a fitted model's `predict` lazily to each chunk of `X`.

    If the row order of `X` can change between computations, as after a shuffle or a merge, assign
    the result to the frame or aggregate it. Computing it alone raises ValueError.

    Parameters
    ----------
    model : estimator or pipeline
        Any fitted model that has a `predict` method.
    X : Dask array or frame of shape (n_samples, n_features)
        The samples, with dense chunks.

    Returns
    -------
    Dask array, series or frame
        An array if `X` is an array. Otherwise a series, or a frame if there are several outputs.
    """
    if not hasattr(model, "predict"):
        raise TypeError(f"{type(model).__name__} has no predict method")
    check_is_fitted(model)
    X, model = validate_collection(X), _copy_single_threaded(model)
    delayed_model = dask.delayed(model, traverse=False)
    empty_result = _infer_empty_result(model, X)
    row_order = inspect_row_order(get_blocks(X, optimize_graph=False))
    if is_frame(X):
        predictions = X.map_partitions(
            _predict_frame,
            delayed_model,
            empty_result,
            meta=_predict_frame(X._meta, model, empty_result),
        )
        return (
            require_pairing(predictions) if row_order.may_differ_from(RowOrder()) else predictions
        )
    if row_order.has_disk_shuffle:
        raise ValueError(
            "X comes from a disk shuffle, whose row order changes with each computation, so the "
            "predictions would not correspond to its rows; persist X, or pass it as a Dask frame"
        )
    shape_options = (
        {"drop_axis": 1}
        if empty_result.ndim == 1
        else {"chunks": (X.chunks[0], empty_result.shape[1:])}
    )
    return X.map_blocks(
        _predict_block,
        model=delayed_model,
        empty_result=empty_result,
        meta=empty_result,
        **shape_options,
    )


def _infer_empty_result(model: Any, X: Any) -> Any:
    """Returns a prediction of zero rows, which gives Dask the dtype and shape of the output."""
    # A synthetic row needs no computation. A real one is read only if the model rejects it.
    try:
        row = X._meta_nonempty.head(1) if is_frame(X) else np.zeros((1, X.shape[1]), X.dtype)
        return model.predict(row)[:0]
    except ValueError:
        return model.predict(_compute_first_row(X))[:0]


def _copy_single_threaded(model: Any) -> Any:
    """Sets `n_jobs=1` on shallow copies of this library's estimators, as Dask runs the threads."""
    if isinstance(model, Pipeline):
        return copy(model).set_params(
            steps=[(name, _copy_single_threaded(step)) for name, step in model.steps]
        )
    return copy(model).set_params(n_jobs=1) if isinstance(model, CoreEstimator) else model


def _compute_first_row(X: Any) -> Any:
    rows = (dask.delayed(getitem)(block, slice(1)).compute() for block in get_blocks(X))
    if (row := next(filter(len, rows), None)) is None:
        raise ValueError("X has no rows")
    return row


def _predict_block(X: Any, model: Any, empty_result: Any) -> Any:
    return model.predict(X) if len(X) else empty_result


def _predict_frame(X: Any, model: Any, empty_result: Any) -> Any:
    container_type = pd.Series if empty_result.ndim == 1 else pd.DataFrame
    return container_type(_predict_block(X, model, empty_result), X.index)
