"""Batch self-organizing maps over chunks, with one pass per epoch."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from mlx.classic import _core
from mlx.classic._attributes import Attributes
from mlx.classic._input import convert_to_matrix, replace_masked_with_nan
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import resolve_seed
from mlx.classic._progress import ProgressBar
from mlx.dask._chunks import Chunk, ChunkedDataset, check_count_parameter
from mlx.dask._outliers import fit_outlier_filter
from mlx.dask._sampling import sample_rows

_SAMPLE_SIZE = 2048
_DEFAULT_EPOCH_COUNT = 10

type OutlierRows = dict[int, NDArray[np.intp]]
"""Row indices by chunk index."""


def fit_som(estimator: Any, dataset: ChunkedDataset) -> tuple[Any, Attributes]:
    """Returns the core's model and the fitted attributes."""
    if estimator.training == "online":
        raise ValueError("training must be 'batch' in mlx.dask.fit, got 'online'")
    check_count_parameter(estimator, "n_epochs", 0)
    seed = 0 if estimator.random_state is None else resolve_seed(estimator.random_state)
    sample, attributes = sample_rows(dataset, clone(estimator), _SAMPLE_SIZE, seed)
    # The initialization needs a value in every column.
    if len(all_missing_columns := np.flatnonzero(np.isnan(sample).all(axis=0))):
        extra_rows = dataset.map_chunks(_find_rows_with_values, all_missing_columns)
        sample = np.concatenate([sample, *extra_rows])
    model = clone(estimator).set_params(n_epochs=0, verbose=False).fit(sample.astype(float))._model
    medians, options = (
        np.nanmedian(sample.astype(float), axis=0),
        estimator._build_options(None, {}),
    )
    outliers = {} if estimator.metric == "cosine" else _find_isolated_outliers(dataset, medians)
    epoch_count = _DEFAULT_EPOCH_COUNT if estimator.n_epochs is None else estimator.n_epochs
    with ProgressBar(estimator.verbose) as progress:
        for epoch in range(epoch_count):
            sums = dataset.sum_chunks(_accumulate_sums, model, medians, outliers)
            model = _core.update_som(model, sums, medians, epoch, options)
            if progress:
                progress("epochs", epoch + 1, epoch_count)
    model = model.with_field("prototypes_", model.get_fields()["prototypes_"].astype(sample.dtype))
    hits = dataset.sum_chunks(_count_hits, model)
    model = model.with_field("labels_", []).with_field("hits_", hits)
    return model.with_field("n_steps_", int(epoch_count * hits.sum())), attributes


def _read_matrix(chunk: Chunk) -> FloatArray:
    return convert_to_matrix(replace_masked_with_nan(chunk.X))


def _find_rows_with_values(chunk: Chunk, columns: NDArray[np.intp]) -> FloatArray:
    """Returns, for each of `columns`, the first row of positive weight that has a value in it."""
    matrix = _read_matrix(chunk)
    has_value = ~np.isnan(matrix[:, columns]) & (chunk.get_row_weights() > 0)[:, None]
    return matrix[np.unique(has_value.argmax(axis=0)[has_value.any(axis=0)])]


def _compute_chunk_distances(medians: FloatArray, chunk: Chunk) -> FloatArray:
    return _core.compute_masked_squared_distances(_read_matrix(chunk), medians.copy())


def _find_isolated_outliers(dataset: ChunkedDataset, medians: FloatArray) -> OutlierRows:
    """Returns the outliers that belong to no small distant cluster. Training excludes them."""
    threshold = fit_outlier_filter(dataset, partial(_compute_chunk_distances, medians)).threshold
    if threshold == np.inf:
        return {}
    chunk_outliers = dataset.map_chunks(_collect_outliers, medians, threshold)
    chunk_indices, row_indices, rows, squared_distances = map(
        np.concatenate, zip(*chunk_outliers, strict=True)
    )
    isolated = _core.select_isolated_outliers(rows, medians, np.sqrt(squared_distances / threshold))
    chunk_indices, row_indices = chunk_indices[isolated], row_indices[isolated]
    return {index: row_indices[chunk_indices == index] for index in set(chunk_indices.tolist())}


def _collect_outliers(chunk: Chunk, medians: FloatArray, threshold: float) -> tuple[Any, ...]:
    """Returns the chunk index, row index, values and squared distance of each outlier."""
    matrix = _read_matrix(chunk)
    squared_distances = _core.compute_masked_squared_distances(matrix, medians.copy())
    rows = np.flatnonzero((squared_distances > threshold) & (chunk.get_row_weights() > 0))
    return np.full(len(rows), chunk.chunk_index), rows, matrix[rows], squared_distances[rows]


def _accumulate_sums(
    chunk: Chunk, model: Any, origin: FloatArray, outliers: OutlierRows
) -> FloatArray | None:
    """Returns each unit's sums relative to `origin`, or None if `chunk` has no usable row."""
    if chunk.chunk_index in outliers:
        weights = chunk.get_row_weights().copy()
        weights[outliers[chunk.chunk_index]] = 0
        chunk = chunk._replace(weights=weights)
    matrix = _read_matrix(chunk)
    if not chunk.get_row_weights()[~np.isnan(matrix).all(axis=1)].any():
        return None
    return _core.accumulate_som(model, matrix, chunk.weights, origin.copy())


def _count_hits(chunk: Chunk, model: Any) -> FloatArray:
    labels = model.predict(_read_matrix(chunk), 1)
    unit_count = len(model.get_fields()["hits_"])
    # Bin 0 collects the all-missing rows, whose label is -1.
    return np.bincount(labels + 1, chunk.get_row_weights(), unit_count + 1)[1:].astype(float)
