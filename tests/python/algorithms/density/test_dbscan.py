"""`DBSCAN` and `suggest_eps` against brute force and scikit-learn."""

import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_array_equal
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from datasets import EDGE_CASES, make_blobs, make_edge_case_data, reference_distances
from mlx.cluster import DBSCAN, suggest_eps


def run_reference_dbscan(X, distances, eps, min_samples, weights=None):
    """Returns (labels, core sample indices).

    A border point joins its nearest core point. Ties go to the lexicographically smallest row.
    """
    weights = np.ones(len(X)) if weights is None else weights
    is_neighbor = distances <= eps
    core_indices = np.flatnonzero((is_neighbor @ weights >= min_samples) & (weights > 0))
    core_labels = connected_components(is_neighbor[np.ix_(core_indices, core_indices)])[1]
    lexicographic_order = np.lexsort(X[core_indices].T[::-1])
    nearest_core = lexicographic_order[
        distances[:, core_indices[lexicographic_order]].argmin(axis=1)
    ]
    return np.where(
        is_neighbor[:, core_indices].any(axis=1), core_labels[nearest_core], -1
    ), core_indices


def choose_eps(distances, on_boundary=False):
    """Returns the 40% quantile of the positive distances to the sixth neighbor.

    Unless `on_boundary`, it is increased slightly, so that no distance is equal to it.
    """
    distances_to_sixth = np.sort(distances, axis=1)[:, 6]
    positive = distances_to_sixth[distances_to_sixth > 0] if distances_to_sixth.any() else [1]
    return np.quantile(positive, 0.4, method="lower") * (1 if on_boundary else 1 + 1e-9)


@pytest.mark.parametrize(("n_features", "dtype"), [(2, "f8"), (5, "f4"), (24, "f8"), (90, "f4")])
@pytest.mark.parametrize("dataset", EDGE_CASES)
def test_dbscan_matches_brute_force(dataset, n_features, dtype):
    X = make_edge_case_data(dataset, 2100, n_features, dtype)
    distances = reference_distances(X, X)
    eps = choose_eps(distances, on_boundary=dataset == "lattice")
    labels, core_indices = run_reference_dbscan(X, distances, eps, 7)
    model = DBSCAN(eps, min_samples=7).fit(X)
    assert_array_equal(model.labels_, labels)
    assert_array_equal(model.core_sample_indices_, core_indices)
    assert_array_equal(model.components_, X[core_indices], strict=True)
    assert_array_equal(model.predict(X), labels)


@pytest.mark.parametrize(
    "metric", ["manhattan", "chebyshev", "cosine", "mahalanobis", "great_circle", "precomputed"]
)
def test_dbscan_matches_brute_force_for_metrics_and_weights(metric):
    X = make_blobs(900, 2 if metric == "great_circle" else 12, 9)[0]
    weights = np.random.default_rng(0).integers(0, 8, len(X)) / 4
    # fweights must be integers, and the weights are multiples of 1/4.
    covariance = np.cov(X.T, fweights=4 * weights)
    params = {"VI": np.linalg.inv(covariance)} if metric == "mahalanobis" else {}
    distances = reference_distances(X, X, metric.replace("precomputed", "euclidean"), **params)
    eps = choose_eps(distances)
    data = distances if metric == "precomputed" else X
    model = DBSCAN(eps, metric=metric).fit(data, sample_weight=weights)
    # 5 is the default min_samples.
    assert_array_equal(model.labels_, run_reference_dbscan(X, distances, eps, 5, weights)[0])
    assert_array_equal(model.predict(data), model.labels_)


def test_dbscan_core_and_noise_points_match_sklearn():
    X = make_blobs(3000, 2, 9)[0]
    model, reference = (
        estimator_class(0.3, min_samples=8).fit(X)
        for estimator_class in (DBSCAN, sklearn.cluster.DBSCAN)
    )
    is_border = model.point_types_ == "border"
    assert_array_equal(np.flatnonzero(model.point_types_ == "core"), reference.core_sample_indices_)
    assert_array_equal(model.point_types_ == "noise", reference.labels_ == -1)
    assert_array_equal(model.labels_[~is_border], reference.labels_[~is_border])


def test_dbscan_separates_timestamps_with_large_offset():
    X = 1.7e9 + np.array([[0.0], [1], [2], [10], [11], [12]])
    assert_array_equal(DBSCAN(1.5, min_samples=2).fit_predict(X), [0, 0, 0, 1, 1, 1])


@pytest.mark.parametrize(("weight", "n_copies"), [(0.1, 10), (1 / 3, 3), (1e300, 1)])
def test_dbscan_sums_fractional_weights(weight, n_copies):
    model = DBSCAN(min_samples=1)
    assert_array_equal(model.fit_predict(np.ones((n_copies, 1)), sample_weight=weight), 0)
    assert_array_equal(model.fit_predict(np.ones((n_copies, 1)), sample_weight=0.99 / n_copies), -1)


def test_dbscan_predicts_noise_without_core_points():
    X = make_blobs()[0]
    model = DBSCAN(1e-3).fit(X)
    assert model.components_.shape == (0, 4)
    assert_array_equal(model.predict(X), -1)


def test_dbscan_uses_larger_of_asymmetric_distances():
    distances = np.array([[9, 1, 1], [1, 9, 5], [5, 1, 9]])
    assert_array_equal(
        DBSCAN(1, min_samples=2, metric="precomputed").fit(distances).core_sample_indices_, [0, 1]
    )


@pytest.mark.parametrize("outlier_value", [0, 1e9])
def test_suggest_eps_separates_clusters_from_noise(outlier_value):
    X, y = make_blobs(1500, 2, 5, center_std=30)
    X = np.r_[
        X, np.random.default_rng(0).uniform(-80, 80, (100, 2)), [[outlier_value, outlier_value]]
    ]
    labels = DBSCAN(suggest_eps(X, 8), min_samples=8).fit_predict(X)
    assert adjusted_rand_score(labels[:1500], y) > 0.97
    assert (labels[1500:] == -1).mean() > 0.9


def test_suggest_eps_returns_knee_of_k_distance_curve():
    X = make_edge_case_data("heavy_tails", 3000, 3)
    # Column 4 is for the default min_samples=5. The highest 1% of the distances are excluded.
    curve = np.sort(np.sort(reference_distances(X, X, "manhattan"), axis=1)[:, 4])[:-30]
    knee = curve[np.argmax(np.linspace(curve[0], curve[-1], len(curve)) - curve)]
    assert suggest_eps(X, metric="manhattan") == pytest.approx(knee)
    assert suggest_eps(np.ones((9, 2))) > 0


@pytest.mark.parametrize("params", [{"eps": 0}, {"eps": np.nan}, {"min_samples": 0}])
def test_dbscan_rejects_invalid_params(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        DBSCAN(**params).fit(make_blobs()[0])


def test_suggest_eps_ignores_sentinel_in_small_dataset():
    X = np.random.default_rng(0).normal(size=(60, 2))
    assert suggest_eps(np.r_[X, [[99999, 0]]]) == suggest_eps(X)
