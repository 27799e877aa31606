"""`linkage` and `AgglomerativeClustering` against SciPy, scikit-learn and the definitions."""

import numpy as np
import pytest
import sklearn.cluster
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_iris

from datasets import EDGE_CASES, make_blobs, make_edge_case_data, reference_distances
from estimators import assert_same_partition
from mlx.cluster import AgglomerativeClustering, FeatureAgglomeration, linkage
from reference_hierarchy import EUCLIDEAN_LINKAGES, LINKAGES, assert_greedy_merges

SCIPY_LINKAGES = LINKAGES[:-1]  # SciPy has no "median_pairwise"
ANY_METRIC_LINKAGES = [method for method in LINKAGES if method not in EUCLIDEAN_LINKAGES]
parametrize_linkage = pytest.mark.parametrize("method", LINKAGES)


def assert_same_linkage(actual, expected, rtol=1e-9):
    # The columns are (left child, right child, height, size).
    np.testing.assert_array_equal(actual[:, [0, 1, 3]], expected[:, [0, 1, 3]])
    np.testing.assert_allclose(actual[:, 2], expected[:, 2], rtol)


@pytest.mark.parametrize("method", SCIPY_LINKAGES)
@pytest.mark.parametrize(
    ("dataset", "n_samples", "n_features"),
    [
        ("blobs", 1500, 2),
        ("noise", 800, 12),
        ("heavy_tails", 600, 3),
        ("mixed_scales", 500, 7),
        ("low_rank", 2100, 70),
        ("noise", 400, 100),
        ("blobs", 2, 3),
    ],
)
def test_linkage_matches_scipy(method, dataset, n_samples, n_features):
    X = make_edge_case_data(dataset, max(n_samples, 5), n_features)[:n_samples]
    expected = hierarchy.linkage(X, method)
    assert_same_linkage(linkage(X, method), expected)
    assert_same_linkage(linkage(pdist(X), method), expected)


@parametrize_linkage
@pytest.mark.parametrize("dataset", EDGE_CASES)
def test_linkage_merges_closest_pair(method, dataset):
    X = make_edge_case_data(dataset, 45, 2, np.float32 if dataset == "offset" else float)
    assert_greedy_merges(linkage(X, method), X, method)
    assert_greedy_merges(linkage(pdist(X), method), X, method)


@pytest.mark.parametrize("method", ["single", "complete", "ward", "median"])
def test_linkage_neighbor_search_handles_ties_and_offset(method):
    # The points of a 13 x 20 grid, shuffled.
    X = np.random.default_rng(0).permutation(np.argwhere(np.ones((13, 20)))) + 1.7e9
    assert_greedy_merges(linkage(X, method), X, method)


@pytest.mark.parametrize("method", SCIPY_LINKAGES)
def test_linkage_handles_chain_of_sequential_merges(method):
    X = (np.arange(1500.0) ** 1.3 + np.random.default_rng(0).uniform(0, 1e-4, 1500))[:, None]
    assert_same_linkage(linkage(X, method), hierarchy.linkage(X, method), 1e-7)


@parametrize_linkage
def test_linkage_handles_equidistant_samples(method):
    assert_greedy_merges(linkage(np.eye(40), method), np.eye(40), method)


@pytest.mark.parametrize("method", EUCLIDEAN_LINKAGES)
def test_linkage_centroids_are_invariant_to_offset(method):
    X = make_blobs(400, 3)[0] + 1e13
    assert_same_linkage(linkage(X, method), linkage(X - 1e13, method), 1e-12)


@pytest.mark.parametrize("method", ANY_METRIC_LINKAGES)
@pytest.mark.parametrize(
    ("metric", "params"),
    [
        ("manhattan", {}),
        ("cosine", {}),
        ("sqeuclidean", {}),
        ("minkowski", {"p": 3}),
        ("mahalanobis", {"VI": np.diag([1, 9])}),
        ("great_circle", {}),
        ("hamming", {}),
    ],
)
def test_linkage_supports_other_metrics_and_precomputed(method, metric, params):
    X = make_edge_case_data("lattice" if metric == "hamming" else "blobs", 35, 2)
    D = reference_distances(X, X, metric, **params)
    assert_greedy_merges(linkage(X, method, metric, **params), X, method, D)
    assert_greedy_merges(linkage(D, method, "precomputed"), X, method, D)


@pytest.mark.parametrize("method", ANY_METRIC_LINKAGES)
def test_linkage_uses_larger_of_asymmetric_distances(method):
    D = np.random.default_rng(0).uniform(size=(70, 70))
    expected = linkage(squareform(np.maximum(D, D.T), checks=False), method)
    assert_same_linkage(linkage(D, method, "precomputed"), expected)


def test_median_pairwise_linkage_handles_large_clusters():
    X = make_edge_case_data("heavy_tails", 130, 3)
    assert_greedy_merges(linkage(X, "median_pairwise"), X, "median_pairwise")


@parametrize_linkage
def test_linkage_is_independent_of_n_jobs(method):
    X = np.round(make_blobs(2500, 3, 6)[0], 1)
    np.testing.assert_array_equal(linkage(X, method, n_jobs=1), linkage(X, method, n_jobs=3))


@parametrize_linkage
@pytest.mark.parametrize("n_samples", [60, 450])  # distance matrix path, neighbor search path
def test_agglomerative_weights_equal_repeated_rows(method, n_samples):
    X = make_blobs(n_samples, 2, center_std=1)[0]
    repeats = np.random.default_rng(0).integers(0, 5, len(X))
    weighted = AgglomerativeClustering(5, linkage=method).fit(X, sample_weight=repeats)
    repeated = AgglomerativeClustering(5, linkage=method).fit(X.repeat(repeats, axis=0))
    if n_samples < 100:  # the reference check is slow
        assert_greedy_merges(repeated.dendrogram_.to_linkage(), X.repeat(repeats, axis=0), method)
    np.testing.assert_allclose(
        *(model.distances_[model.distances_ > 0] for model in (weighted, repeated))
    )
    assert_same_partition(weighted.labels_, repeated.predict(X))
    np.testing.assert_array_equal(weighted.predict(X), weighted.labels_)


def test_agglomerative_zero_weight_rows_form_no_cluster():
    X, weights = [[0], [1], [50]], [1, 1, 0]
    model = AgglomerativeClustering(None, distance_threshold=0).fit(X, sample_weight=weights)
    assert model.labels_.tolist() == [0, 1, 1]
    with pytest.raises(ValueError, match="n_samples=2"):
        AgglomerativeClustering(3).fit(X, sample_weight=weights)


def test_agglomerative_matches_known_labels_on_iris_subset():
    X = load_iris().data[np.r_[0:10, 50:60, 100:110]]
    labels = AgglomerativeClustering(4, linkage="average").fit_predict(X)
    assert "".join(map(str, labels + 1)) == "111111111122232323234444443444"


def test_agglomerative_cut_through_inversion_has_n_clusters():
    model = AgglomerativeClustering(2, linkage="centroid").fit([(0, 0), (2, 0), (1, 1.8)])
    assert model.labels_.tolist() == [0, 0, 1]
    assert model.dendrogram_.cut(height=1.9).tolist() == [0, 1, 2]


@pytest.mark.parametrize("method", ["ward", "complete", "average", "single"])
@pytest.mark.parametrize(
    "cut_params", [{"n_clusters": 7}, {"n_clusters": None, "distance_threshold": 1.2}]
)
def test_agglomerative_attributes_match_sklearn(method, cut_params):
    X = make_blobs()[0]
    model = AgglomerativeClustering(linkage=method, **cut_params).fit(X)
    reference = sklearn.cluster.AgglomerativeClustering(
        linkage=method, compute_distances=True, **cut_params
    ).fit(X)
    assert_same_partition(model.labels_, reference.labels_)
    np.testing.assert_array_equal(model.children_, np.sort(reference.children_))
    np.testing.assert_allclose(model.distances_, reference.distances_)
    assert (model.n_clusters_, model.n_leaves_) == (reference.n_clusters_, reference.n_leaves_)


def test_agglomerative_does_not_merge_at_distance_threshold():
    model = AgglomerativeClustering(None, linkage="single", distance_threshold=2)
    assert model.fit_predict([[0], [1], [3]]).tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: linkage(np.eye(3), "mean"), "method must be one of"),
        (lambda: linkage(np.eye(3), "ward", "cosine"), "euclidean"),
        (lambda: linkage(np.eye(3), "centroid", "precomputed"), "euclidean"),
        (lambda: linkage(np.eye(3), optimal_ordering=True), "optimal_ordering"),
        (lambda: linkage([1.0, 2.0]), "but got 2"),
        (lambda: linkage([1, np.nan, 2]), "entry 1 is nan"),
        (lambda: linkage([1, 2, -1], "average"), "entry 2 is -1"),
        (lambda: linkage([1e-200] * 3, "ward"), "rescale"),
        (lambda: linkage([[0], [1], [1e9]], "average", "minkowski", p=50), "p=50"),
        (lambda: AgglomerativeClustering(distance_threshold=1).fit(np.eye(3)), "Exactly one"),
        (lambda: AgglomerativeClustering(None).fit(np.eye(3)), "Exactly one"),
        (lambda: FeatureAgglomeration(4).fit(np.eye(9, 3)), "n_features=3"),
        (lambda: FeatureAgglomeration().fit([[1, 2, 3], [4, 5, np.nan]]), "NaN at row 1, column 2"),
        (lambda: FeatureAgglomeration().fit([[np.inf, np.inf], [4, 5]]), "infinity at row 0"),
        (lambda: FeatureAgglomeration().fit(1e200 * np.eye(3)), "too large"),
        (lambda: FeatureAgglomeration().fit(1e-200 * np.eye(3)), "too small"),
    ],
)
def test_hierarchical_clustering_rejects_invalid_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("method", ["average", "median_pairwise"])
def test_linkage_memory_error_suggests_alternative(method):
    with pytest.raises(MemoryError, match=r"GB.*ward"):
        linkage(np.arange(3e6)[:, None], method)


@pytest.mark.parametrize("method", ["single", "ward"])
def test_linkage_with_many_ties_is_independent_of_n_jobs(method):
    X = np.random.default_rng(0).integers(300, size=(70_000, 2)).astype(float)
    np.testing.assert_array_equal(linkage(X, method, n_jobs=8), linkage(X, method, n_jobs=1))
