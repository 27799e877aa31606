"""The criteria by which `choose_k` scores each number of clusters and selects one."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlx.classic import _core
from mlx.classic._metric import prepare_metric_input
from mlx.cluster._k_sweep import KSweep
from mlx.metrics import calinski_harabasz_score, cluster_cohesion, davies_bouldin_score

_N_REFERENCE_DATASETS = 20
_MIN_LOG_ARGUMENT = np.finfo(float).tiny


class CriterionResult(NamedTuple):
    scores: dict[str, NDArray[Any]]
    """Named arrays of shape (n_ks,)."""
    best_index: int
    """The index of the selected k in `ks`."""
    sample_size: int | None = None
    """The number of scored samples, or None if all were scored."""


def _select_best_score(
    name: str,
    sweep: KSweep,
    score_labels: Callable[[Any], float],
    greater_is_better: bool = True,
    sample_indices: NDArray[np.int64] | None = None,
) -> CriterionResult:
    """Score the labels of each k. The score is NaN unless they have 2 to n - 1 clusters."""
    scores = np.full(len(sweep.ks), np.nan)
    for index, k in enumerate(sweep.ks):
        labels = sweep.get_labels(k)
        if sample_indices is not None:
            labels = labels[sample_indices]
        if 1 < np.count_nonzero(np.bincount(labels)) < len(labels):
            scores[index] = score_labels(labels)
    if np.isnan(scores).all():
        raise ValueError(
            f"criterion={name!r} requires 2 to n_samples - 1 clusters, "
            f"but no k in ks={sweep.ks.tolist()} produced that"
        )
    best_index = int(np.nanargmax(scores if greater_is_better else -scores))
    sample_size = None if sample_indices is None else len(sample_indices)
    return CriterionResult({name: scores}, best_index, sample_size)


def _evaluate_silhouette(sweep: KSweep, sample_size: int | None) -> CriterionResult:
    metric, n_jobs = sweep.params.get("metric", "euclidean"), sweep.params.get("n_jobs")
    X, params, _ = prepare_metric_input(sweep.X, metric, sweep.params.get("metric_params"))
    if (indices := sweep.subsample_indices(sample_size)) is not None:
        X = X[np.ix_(indices, indices) if metric == "precomputed" else indices]

    def score_labels(labels: Any) -> float:
        return _core.silhouette_score(X, labels.astype(np.int32), params, n_jobs)

    return _select_best_score("silhouette", sweep, score_labels, sample_indices=indices)


def _make_centroid_criterion(
    name: str, score_function: Callable[..., float], greater_is_better: bool
) -> Callable[[KSweep, int | None], CriterionResult]:
    def evaluate_criterion(sweep: KSweep, sample_size: int | None) -> CriterionResult:
        X, n_jobs = sweep.get_feature_matrix(name), sweep.params.get("n_jobs")
        score_labels = partial(score_function, X, n_jobs=n_jobs)
        return _select_best_score(name, sweep, score_labels, greater_is_better)

    return evaluate_criterion


def _compute_wcss(sweep: KSweep, criterion: str) -> NDArray[np.float64]:
    """Return the within-cluster sum of squares for each k."""
    X, n_jobs = sweep.get_feature_matrix(criterion), sweep.params.get("n_jobs")
    return np.array(
        [cluster_cohesion(X, sweep.get_labels(k), n_jobs=n_jobs).sum() for k in sweep.ks]
    )


def _compute_clipped_log(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.log(np.maximum(values, _MIN_LOG_ARGUMENT))


def _evaluate_gap_statistic(sweep: KSweep, sample_size: int | None) -> CriterionResult:
    """Tibshirani, Walther and Hastie (2001), with the rule of Dudoit and Fridlyand (2002)."""
    X = sweep.get_feature_matrix("gap")
    if (indices := sweep.subsample_indices(sample_size)) is not None:
        X = X[indices]
        sweep = sweep.clone_with_data(X)
    log_wcss = _compute_clipped_log(_compute_wcss(sweep, "gap"))

    # The reference data sets are uniform in the bounding box of X along its principal axes.
    mean = X.mean(axis=0, dtype=float)
    components = np.linalg.svd(X - mean, full_matrices=False)[2]
    X_rotated = (X - mean) @ components.T
    lower, upper = X_rotated.min(axis=0), X_rotated.max(axis=0)
    rng = np.random.default_rng([sweep.seed, 1])
    reference_log_wcss = np.empty((_N_REFERENCE_DATASETS, len(sweep.ks)))
    for i in range(_N_REFERENCE_DATASETS):
        X_reference = rng.uniform(lower, upper, X_rotated.shape) @ components + mean
        reference_wcss = _compute_wcss(sweep.clone_with_data(X_reference), "gap")
        reference_log_wcss[i] = _compute_clipped_log(reference_wcss)

    gap_statistics = reference_log_wcss.mean(axis=0) - log_wcss
    standard_errors = reference_log_wcss.std(axis=0) * np.sqrt(1 + 1 / _N_REFERENCE_DATASETS)
    # Select the smallest k whose gap statistic is within one standard error of the maximum.
    threshold = gap_statistics.max() - standard_errors[gap_statistics.argmax()]
    return CriterionResult(
        {"gap": gap_statistics, "error": standard_errors},
        best_index=int(np.argmax(gap_statistics >= threshold)),
        sample_size=None if indices is None else len(indices),
    )


def _evaluate_bic(sweep: KSweep, sample_size: int | None) -> CriterionResult:
    if hasattr(sweep.estimator, "bic"):
        bic = np.array([sweep.get_model(k).bic(sweep.X) for k in sweep.ks])
    else:
        bic = _compute_spherical_bic(sweep)
    bic = np.where(sweep.ks < max(sweep.n_samples, 2), bic, np.nan)
    return CriterionResult({"bic": bic}, int(np.nan_to_num(bic, nan=np.inf).argmin()))


def _compute_spherical_bic(sweep: KSweep) -> NDArray[Any]:
    """Return the BIC of equal-variance spherical Gaussians (X-means: Pelleg and Moore 2000)."""
    X = sweep.get_feature_matrix("bic")
    n = len(X)
    d = max(1, int(np.count_nonzero(X.min(axis=0) < X.max(axis=0))))  # Non-constant features.
    cluster_sizes = (np.bincount(sweep.get_labels(k)) for k in sweep.ks)
    log_priors = np.array([sizes @ _compute_clipped_log(sizes / n) for sizes in cluster_sizes])
    variance_terms = _compute_clipped_log(2 * np.pi * np.e * _compute_wcss(sweep, "bic") / (n * d))
    return np.asarray(n * d * variance_terms - 2 * log_priors + sweep.ks * (d + 1) * np.log(n))


def _evaluate_elbow(sweep: KSweep, sample_size: int | None) -> CriterionResult:
    ks = sweep.ks
    # k = n_samples is excluded: its inertia is always 0.
    n_valid = int(np.count_nonzero(ks < sweep.n_samples))
    if n_valid < 3:
        raise ValueError(
            f"criterion='elbow' requires at least 3 ks below n_samples, got {ks.tolist()}"
        )
    if hasattr(sweep.get_model(ks[-1]), "inertia_"):
        inertias = np.array([sweep.get_model(k).inertia_ for k in ks])
    else:
        inertias = _compute_wcss(sweep, "elbow")
    log_inertias = _compute_clipped_log(inertias)
    endpoints = [0, n_valid - 1]
    chord = np.interp(ks, ks[endpoints], log_inertias[endpoints], right=np.nan)
    distances_below_chord = chord - log_inertias
    return CriterionResult(
        {"inertia": inertias, "elbow": distances_below_chord},
        best_index=int(np.nanargmax(distances_below_chord)),
    )


CRITERIA: dict[str, Callable[[KSweep, int | None], CriterionResult]] = {
    "silhouette": _evaluate_silhouette,
    "calinski_harabasz": _make_centroid_criterion(
        "calinski_harabasz", calinski_harabasz_score, greater_is_better=True
    ),
    "davies_bouldin": _make_centroid_criterion(
        "davies_bouldin", davies_bouldin_score, greater_is_better=False
    ),
    "gap": _evaluate_gap_statistic,
    "bic": _evaluate_bic,
    "elbow": _evaluate_elbow,
}
