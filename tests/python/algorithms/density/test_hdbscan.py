"""`HDBSCAN` against its definition and scikit-learn."""

import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

from datasets import EDGE_CASES, make_blobs, make_edge_case_data, reference_distances
from estimators import assert_same_partition
from mlx.cluster import DBSCAN, HDBSCAN


def run_reference_hdbscan(distances, min_cluster_size, min_samples, alpha=1.0):
    """Returns (labels, probabilities), computed top-down as in the paper.

    All edges of the largest weight are removed at once.
    """
    core_distances = np.sort(distances, axis=1)[:, min_samples - 1]
    mutual_reachability = np.maximum(
        distances / alpha, np.maximum.outer(core_distances, core_distances)
    )
    merge_heights = squareform(
        cophenet(linkage(squareform(mutual_reachability, checks=False), "single"))
    )
    n_samples = len(distances)
    exit_heights = np.zeros(n_samples)

    def select_clusters(members, birth_height):
        """Returns the subtree's maximum stability, and (rows, death height) of its clusters."""
        stability, children = 0.0, [members]
        while len(children) == 1:
            rows = children[0]
            height = merge_heights[rows[0], rows].max()
            exit_heights[rows] = height
            component_ids = connected_components(merge_heights[np.ix_(rows, rows)] < height)[1]
            large_ids = np.flatnonzero(np.bincount(component_ids) >= min_cluster_size)
            children = [rows[component_ids == component_id] for component_id in large_ids]
            n_exiting = len(rows) - (len(children[0]) if len(children) == 1 else 0)
            # The density level lambda is 1 / height.
            stability += n_exiting * (1 / height - 1 / birth_height) if height else np.inf
        child_results = [select_clusters(child, height) for child in children]
        child_stability = sum(value for value, _ in child_results)
        if stability >= child_stability and birth_height < np.inf:
            return stability, [(members, height)]
        return child_stability, [cluster for _, clusters in child_results for cluster in clusters]

    labels, probabilities = np.full(n_samples, -1), np.zeros(n_samples)
    for label, (rows, death_height) in enumerate(select_clusters(np.arange(n_samples), np.inf)[1]):
        labels[rows] = label
        probabilities[rows] = [
            death_height / height if height > death_height else 1 for height in exit_heights[rows]
        ]
    return labels, probabilities


@pytest.mark.parametrize(
    ("n_features", "min_cluster_size", "min_samples"), [(2, 8, 8), (4, 4, 2), (20, 5, 3)]
)
@pytest.mark.parametrize("dataset", EDGE_CASES)
def test_hdbscan_matches_reference(dataset, n_features, min_cluster_size, min_samples):
    X = make_edge_case_data(dataset, 330, n_features)
    labels, probabilities = run_reference_hdbscan(
        reference_distances(X, X), min_cluster_size, min_samples
    )
    model = HDBSCAN(min_cluster_size, min_samples).fit(X)
    assert_same_partition(model.labels_, labels)
    assert_allclose(model.probabilities_, probabilities)


@pytest.mark.parametrize("alpha", [1, 0.7, 1.5])
@pytest.mark.parametrize("metric", ["manhattan", "cosine", "great_circle", "precomputed"])
def test_hdbscan_matches_reference_for_metrics_and_alpha(metric, alpha):
    X = make_blobs(300, 2, 6)[0]
    distances = reference_distances(X, X, metric.replace("precomputed", "euclidean"))
    data = distances if metric == "precomputed" else X
    model = HDBSCAN(6, metric=metric, alpha=alpha).fit(data)
    assert_same_partition(model.labels_, run_reference_hdbscan(distances, 6, 6, alpha)[0])
    assert_array_equal(model.predict(data), model.labels_)


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize("params", [{}, {"max_cluster_size": 60}])
def test_hdbscan_matches_sklearn_without_ties(method, params):
    # With min_samples=1 the edge weights are the distances themselves, so none tie.
    X = make_blobs(900, 2, 9, center_std=6)[0]
    model, reference = (
        estimator_class(15, 1, cluster_selection_method=method, copy=True, **params).fit(X)
        for estimator_class in (HDBSCAN, sklearn.cluster.HDBSCAN)
    )
    assert_same_partition(model.labels_, reference.labels_)
    assert_same_partition(model.dbscan_clustering(0.4, 7), reference.dbscan_clustering(0.4, 7))


@pytest.mark.parametrize("method", ["eom", "leaf"])
@pytest.mark.parametrize(
    ("epsilon", "allow_single_cluster", "expected"),
    [
        (0, False, [0, 1, 2, 3]),
        (4, False, [0, 0, 1, 2]),
        (9, False, [0, 0, 1, 1]),
        (99, False, [0, 0, 1, 1]),
        (99, True, [0, 0, 0, 0]),
    ],
)
def test_hdbscan_selection_epsilon_merges_close_clusters(
    method, epsilon, allow_single_cluster, expected
):
    # Four compact clusters, separated by distances of 3, 50 and 6.
    X = (np.array([[0], [3.4], [53.8], [60.2]]) + 0.1 * np.arange(5)).reshape(-1, 1)
    model = HDBSCAN(
        4, 2, epsilon, cluster_selection_method=method, allow_single_cluster=allow_single_cluster
    )
    assert_array_equal(model.fit_predict(X), np.repeat(expected, 5))


def test_hdbscan_returns_single_cluster_only_if_allowed():
    X = np.random.default_rng(0).normal(size=(200, 2))
    model, reference = (
        estimator_class(60, 1, allow_single_cluster=True, copy=True).fit(X)
        for estimator_class in (HDBSCAN, sklearn.cluster.HDBSCAN)
    )
    assert model.labels_.max() == 0
    assert_array_equal(model.labels_, reference.labels_)
    assert_allclose(model.probabilities_, reference.probabilities_)
    assert_array_equal(HDBSCAN(60, 1).fit_predict(X), -1)


def test_hdbscan_nearly_matches_sklearn_with_ties():
    X = make_blobs(3000, 3, 8, center_std=6)[0]
    actual, expected = (
        estimator_class(20, copy=True).fit_predict(X)
        for estimator_class in (HDBSCAN, sklearn.cluster.HDBSCAN)
    )
    assert adjusted_rand_score(actual, expected) > 0.99


@pytest.mark.parametrize("n_features", [2, 12])
def test_hdbscan_cut_matches_dbscan_on_core_points(n_features):
    X = make_edge_case_data("low_rank", 30_000, n_features)
    dbscan = DBSCAN(0.1 if n_features == 2 else 0.9, min_samples=6).fit(X)
    core_indices = dbscan.core_sample_indices_
    assert dbscan.labels_.max() > 20
    labels = HDBSCAN(6).fit(X).dbscan_clustering(dbscan.eps, 1)
    assert_same_partition(labels[core_indices], dbscan.labels_[core_indices])


def test_hdbscan_stores_weighted_centroids_and_medoids():
    X = make_blobs(400, 3, 4, center_std=9)[0]
    model = HDBSCAN(20, store_centers="both").fit(X)
    assert len(model.centroids_) > 1
    for label in range(len(model.centroids_)):
        members, weights = X[model.labels_ == label], model.probabilities_[model.labels_ == label]
        assert_allclose(model.centroids_[label], np.average(members, axis=0, weights=weights))
        assert_array_equal(
            model.medoids_[label],
            members[np.argmin(reference_distances(members, members) @ weights)],
        )
    assert not hasattr(model.set_params(store_centers="medoid").fit(X), "centroids_")


@pytest.mark.parametrize(
    ("metric", "units_per_degree"), [("great_circle", 1), ("haversine", np.pi / 180)]
)
def test_hdbscan_geographic_centroids_are_spherical_means(metric, units_per_degree):
    antimeridian = [[0, 179.9], [0, -179.9]] * 3
    around_pole = [[89.9, longitude] for longitude in (0, 90, 180, -90)] * 2
    X = units_per_degree * np.array([*antimeridian, *around_pole, *[[-30, -60]] * 5])
    centroids = (
        HDBSCAN(metric=metric, store_centers="centroid").fit(X).centroids_ / units_per_degree
    )
    assert_allclose(centroids[[0, 2]], [[0, 180], [-30, -60]], atol=1e-9)
    assert centroids[1, 0] == pytest.approx(90)


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_hdbscan_angular_centroids_ignore_row_norms(metric):
    X = make_blobs(200, 5, center_std=9)[0] * np.random.default_rng(0).lognormal(0, 3, (200, 1))
    model = HDBSCAN(20, metric=metric, store_centers="centroid").fit(X)
    directions = X - (metric == "correlation") * X.mean(1, keepdims=True)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    # Row c is the probability-weighted sum of the directions in cluster c.
    sums = (model.labels_ == np.c_[:3]) * model.probabilities_ @ directions
    assert_allclose(model.centroids_, sums / np.linalg.norm(sums, axis=1, keepdims=True))


def test_hdbscan_model_is_independent_of_input_array():
    X = make_blobs(n_features=30)[0]
    X_copy = X.copy()
    model = HDBSCAN().fit(X_copy)
    X_copy[:] = 0
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize(
    "params",
    [
        {"min_cluster_size": 1},
        {"min_samples": 301},
        {"alpha": 0},
        {"cluster_selection_epsilon": -1},
    ],
)
def test_hdbscan_rejects_invalid_params(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        HDBSCAN(**params).fit(make_blobs()[0])
