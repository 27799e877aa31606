"""k-means over chunks: k-means|| initialization, then one pass per Lloyd iteration.

This module schedules the steps that kmeans.hpp declares. Their `sums` have one row per cluster, and
its last column is the inertia.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from mlx.classic import _core
from mlx.classic._attributes import Attributes
from mlx.classic._input import convert_to_matrix
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import resolve_seed, validate_int_or_auto
from mlx.classic._progress import ProgressBar
from mlx.dask._chunks import Chunk, ChunkedDataset, check_count_parameter
from mlx.dask._outliers import OutlierFilter, fit_outlier_filter
from mlx.dask._sampling import draw_exponential_variates, sample_rows

_MIN_SAMPLE_SIZE = 100
_OVERSAMPLING_ROUNDS = 4

type _RowsWithValues = tuple[FloatArray, FloatArray]
"""A matrix, and a sampling key or a weight for each of its rows."""


def fit_kmeans(estimator: Any, dataset: ChunkedDataset) -> tuple[Any, Attributes]:
    """Returns the core's model with the lowest inertia, and the fitted attributes."""
    check_count_parameter(estimator, "n_init", 1)
    seed, k = resolve_seed(estimator.random_state), estimator.n_clusters
    is_integer = isinstance(k, int | np.integer)
    sample_size = max(_MIN_SAMPLE_SIZE, 4 * k) if is_integer else _MIN_SAMPLE_SIZE
    sample, attributes = sample_rows(dataset, clone(estimator), sample_size, seed)
    # Fitting the sample validates the parameters, and gives a model whose centers can be replaced.
    trial = clone(estimator).set_params(verbose=0, n_init=1, random_state=seed)
    template = _core.KMeansModel.fit(sample, None, None, trial._build_options(sample, {}))
    template = template.with_field("labels_", [])
    tolerance = (
        estimator.tol * _compute_inlier_variance(dataset, template, sample) if estimator.tol else 0
    )
    is_random_init = isinstance(estimator.init, str) and estimator.init == "random"
    if isinstance(estimator.init, str) or callable(estimator.init):
        n_init = validate_int_or_auto("n_init", estimator.n_init) or (10 if is_random_init else 1)
    else:
        n_init = 1
    models = []
    for restart in range(n_init):
        restart_seed = (seed + restart) % 2**64
        if is_random_init:
            centers = sample_rows(dataset, clone(estimator), k, restart_seed)[0]
        elif isinstance(estimator.init, str):
            first_center = sample[[restart % len(sample)]]
            centers = _init_kmeans_parallel(dataset, template, first_center, k, restart_seed)
        else:
            centers = trial._get_initial_centers(sample, 1, restart_seed)[0]
        model = _run_lloyd(estimator, dataset, _replace_centers(template, centers), tolerance)
        models.append(_finalize_model(dataset, model, sample.dtype))
    best_model = min(models, key=lambda model: model.get_fields()["inertia_"])
    estimator._warn_if_not_converged(best_model.get_fields())
    return best_model, attributes


def _replace_centers(model: Any, centers: Any) -> Any:
    return model.with_field("cluster_centers_", centers)


def _get_centers(model: Any) -> FloatArray:
    return model.get_fields()["cluster_centers_"]  # type: ignore[no-any-return]


def _accumulate_sums(chunk: Chunk, model: Any) -> FloatArray:
    return _core.accumulate_kmeans(model, convert_to_matrix(chunk.X), chunk.weights)


def _compute_costs(model: Any, chunk: Chunk) -> FloatArray:
    return _core.compute_kmeans_costs(model, convert_to_matrix(chunk.X))


def _accumulate_inlier_sums(
    chunk: Chunk, model: Any, outlier_filter: OutlierFilter
) -> FloatArray | None:
    inliers = outlier_filter.exclude_outliers(chunk)
    return _accumulate_sums(inliers, model) if inliers.get_row_weights().any() else None


def _compute_inlier_variance(dataset: ChunkedDataset, template: Any, sample: FloatArray) -> float:
    """Returns the mean variance of the features, excluding outliers. `tol` is relative to it."""
    central_row = np.abs(sample - np.median(sample, axis=0)).sum(axis=1).argmin()
    model = _replace_centers(template, sample[[central_row]])
    outlier_filter = fit_outlier_filter(dataset, partial(_compute_costs, model))
    sums = dataset.sum_chunks(_accumulate_inlier_sums, model, outlier_filter)
    return _core.compute_mean_variance(model, sums)


def _copy_nonempty_parts(parts: Iterable[_RowsWithValues]) -> list[_RowsWithValues]:
    """The bindings reject empty arrays, and unaligned ones, which deserialization can produce."""
    return [(rows.copy(), values.copy()) for rows, values in parts if len(rows)]


def _init_kmeans_parallel(
    dataset: ChunkedDataset, template: Any, first_center: FloatArray, k: int, seed: int
) -> FloatArray:
    """Returns `k` initial centers by k-means|| (Bahmani et al. 2012).

    Each round samples 2k candidates in proportion to their cost. The candidates, weighted by the
    rows that are nearest to them, are then clustered in memory.
    """
    candidates = _replace_centers(template, first_center)
    merge = partial(_merge_candidates, 2 * k)
    for round_index in range(_OVERSAMPLING_ROUNDS):
        rows, _ = dataset.map_reduce(
            merge, _sample_candidates, candidates, 2 * k, seed, round_index
        )
        if len(rows):
            candidates = _core.append_centers(candidates, rows.copy())
    sums = dataset.sum_chunks(_accumulate_sums, candidates)
    return _get_centers(_core.recluster_candidates(candidates, sums, k, seed))


def _sample_candidates(chunk: Chunk, model: Any, count: int, *seed: int) -> _RowsWithValues:
    variates = draw_exponential_variates(chunk, *seed)
    matrix = convert_to_matrix(chunk.X)
    return _core.sample_candidates(model, matrix, count, variates, chunk.weights)


def _merge_candidates(count: int, *parts: _RowsWithValues) -> _RowsWithValues:
    nonempty_parts = _copy_nonempty_parts(parts)
    return _core.merge_candidates(nonempty_parts, count) if nonempty_parts else parts[0]


def _run_lloyd(estimator: Any, dataset: ChunkedDataset, model: Any, tolerance: float) -> Any:
    """Iterates until the total squared shift of the centers is within `tolerance`."""
    model, converged = model.with_field("n_iter_", 0), False
    with ProgressBar(estimator.verbose) as progress:
        for iteration in range(estimator.max_iter):
            sums, has_refilled = dataset.sum_chunks(_accumulate_sums, model), False
            if empty_count := len(_core.find_empty_clusters(model, sums)):
                rows, weights = _find_farthest_rows(dataset, model, empty_count)
                if has_refilled := len(rows) > 0:
                    sums = _core.reassign_farthest_rows(model, sums, rows, weights)
            previous, model = model, _core.update_kmeans(model, sums)
            converged = not has_refilled and _core.has_kmeans_converged(previous, model, tolerance)
            if progress:
                progress("k-means", iteration + 1, estimator.max_iter)
            if converged:
                break
    return model.with_field("converged", converged)


def _find_farthest_rows(dataset: ChunkedDataset, model: Any, count: int) -> _RowsWithValues:
    """Returns up to `count` distinct rows with the highest costs, and their total weights."""
    parts: list[_RowsWithValues] = dataset.map_chunks(_find_farthest_rows_in_chunk, model, count)
    nonempty_parts = _copy_nonempty_parts(parts)
    return _core.merge_farthest_rows(model, nonempty_parts, count) if nonempty_parts else parts[0]


def _find_farthest_rows_in_chunk(chunk: Chunk, model: Any, count: int) -> _RowsWithValues:
    return _core.find_farthest_rows(model, convert_to_matrix(chunk.X), count, chunk.weights)


def _finalize_model(dataset: ChunkedDataset, model: Any, dtype: Any) -> Any:
    """Casts the centers to `dtype`, relocates those of empty clusters, and computes the inertia."""
    model = _replace_centers(model, _get_centers(model).astype(dtype))
    was_relocated = np.zeros(len(_get_centers(model)), bool)
    while True:
        sums = dataset.sum_chunks(_accumulate_sums, model)
        empty_clusters = _core.find_empty_clusters(model, sums)
        # A relocated center may take all rows of another cluster. Each moves at most once.
        movable_clusters = empty_clusters[~was_relocated[empty_clusters]]
        if not len(movable_clusters):
            break
        rows, _ = _find_farthest_rows(dataset, model, len(movable_clusters))
        if not len(rows):
            break
        relocated_clusters = movable_clusters[: len(rows)]
        model = _core.relocate_centers(model, relocated_clusters, rows)
        was_relocated[relocated_clusters] = True
    inertia = sums[:, -1].sum()
    return model.with_field("inertia_", inertia).with_field("n_empty", len(empty_clusters))
