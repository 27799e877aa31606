"""Every code path that computes a distance returns bitwise identical values."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array, random_array

from datasets import make_blobs, make_edge_case_data
from mlx.cluster import DBSCAN, OPTICS, KMeans, KMedoids, linkage
from mlx.metrics import pairwise_distances
from mlx.neighbors import NearestNeighbors

METRICS = [
    *("euclidean", "sqeuclidean", "manhattan", "chebyshev", "cosine", "correlation", "hamming"),
    *("canberra", "braycurtis", "nan_euclidean", "jaccard", "yule", "gower", "great_circle"),
    *("minkowski", "seuclidean", "mahalanobis"),
]


def make_metric_params(metric, n_features):
    weights = np.linspace(0.3, 7, n_features)
    return {
        "minkowski": {"p": 3, "w": weights},
        "seuclidean": {"V": weights},
        "mahalanobis": {"VI": np.diag(weights) + 0.1},
    }.get(metric, {})


def search_all_distances(queries, X, metric, params):
    """Returns the distance matrix from `queries` to `X`, as computed by the neighbor search."""
    model = NearestNeighbors(n_neighbors=X.shape[0], metric=metric, metric_params=params).fit(X)
    distances, indices = model.kneighbors(queries)
    return np.take_along_axis(distances, indices.argsort(1), 1)


def test_dbscan_eps_equal_to_pairwise_distance_includes_pair():
    X = [[0, 0], [0.1, 0.4]]
    eps = pairwise_distances(X)[0, 1]
    assert eps == np.sqrt(0.1 * 0.1 + 0.4 * 0.4)
    assert DBSCAN(eps, min_samples=2).fit_predict(X).tolist() == [0, 0]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", METRICS)
def test_pairwise_distances_equal_neighbor_search(metric, dtype):
    for n_features in [2] if metric == "great_circle" else [2, 7, 8, 19, 141]:
        X = make_blobs(45, n_features, dtype=dtype)[0]
        params = make_metric_params(metric, n_features)
        expected = search_all_distances(X, X, metric, params)
        assert_array_equal(pairwise_distances(X, metric=metric, **params), expected)
        assert_array_equal(pairwise_distances(X[:5], X, metric, **params), expected[:5])
        assert_array_equal(pairwise_distances(X, X[:5], metric, **params), expected[:, :5])


@pytest.mark.parametrize("dataset", ["blobs", "offset"])
@pytest.mark.parametrize("metric", ["minkowski", "seuclidean", "mahalanobis"])
def test_transformed_metrics_are_independent_of_queries(metric, dataset):
    X, queries = np.split(make_edge_case_data(dataset, 80, 5), 2)
    params = make_metric_params(metric, 5)
    expected = search_all_distances(queries, X, metric, params)
    assert_array_equal(pairwise_distances(queries, X, metric, **params), expected)


def test_float32_distances_agree_at_rounding_boundaries():
    # Each exact sum is just above the midpoint of two float32 values, so the order of the
    # additions decides how it is rounded.
    rng = np.random.default_rng(0)
    rows = rng.permuted(np.tile(np.r_[1, 2.0**-12, [2.0**-27] * 30], (50, 1)), axis=1)
    queries, X = rows.astype(np.float32), np.zeros((1, 32), np.float32)
    expected = search_all_distances(queries, X, "sqeuclidean", {})
    assert_array_equal(pairwise_distances(queries, X, "sqeuclidean"), expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize(("n_features", "density"), [(5, 0.5), (303, 0.02)])
def test_sparse_distances_equal_dense(metric, n_features, density):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, n_features)) * (rng.uniform(size=(300, n_features)) < density)
    X[::2, [3, -2]] = rng.normal(size=(150, 2))
    X[7] = 0
    sparse, expected = csr_array(X), pairwise_distances(X, metric=metric)
    assert_array_equal(pairwise_distances(sparse, metric=metric), expected)
    assert_array_equal(search_all_distances(sparse[:9], sparse, metric, {}), expected[:9])
    for left, right in [(sparse, sparse), (X, sparse), (sparse, X)]:
        assert_array_equal(pairwise_distances(left[:9], right, metric), expected[:9])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "minkowski", "mahalanobis", "gower"])
def test_radius_equal_to_pairwise_distance_includes_pair(metric, dtype):
    X = make_edge_case_data("offset" if metric == "minkowski" else "blobs", 60, 11, dtype)
    params = make_metric_params(metric, 11)
    options = {"metric": metric, "metric_params": params}
    D = pairwise_distances(X, metric=metric, **params)
    neighbors = NearestNeighbors(**options).fit(X)
    for eps in np.sort(D)[:8, 3].tolist():
        assert_array_equal(neighbors.radius_neighbors_graph(X, eps).toarray(), eps >= D)
        expected = DBSCAN(eps, min_samples=4, metric="precomputed").fit_predict(D)
        model = DBSCAN(eps, min_samples=4, **options).fit(X)
        assert_array_equal(model.labels_, expected)
        assert_array_equal(model.predict(X), expected)
        optics = OPTICS(min_samples=4, max_eps=eps, **options).fit(X)
        assert_array_equal(np.isfinite(optics.core_distances_), (eps >= D).sum(1) >= 4)


@pytest.mark.parametrize("n_samples", [40, 800])
@pytest.mark.parametrize("method", ["single", "complete", "average", "ward", "centroid"])
def test_linkage_merges_singletons_at_pairwise_distance(method, n_samples):
    X = make_blobs(n_samples, 11)[0]
    merges = linkage(X, method)
    # A row is (left child, right child, height, size), and size 2 means a merge of two samples.
    merges = merges[merges[:, 3] == 2]
    assert_array_equal(merges[:, 2], pairwise_distances(X)[*merges[:, :2].T.astype(int)])


def test_transform_equals_neighbor_search():
    X = make_edge_case_data("offset", 90, 11)
    kmeans = KMeans(4, random_state=0).fit(X)
    expected = search_all_distances(X, kmeans.cluster_centers_, "euclidean", {})
    assert_array_equal(kmeans.transform(X), expected)
    for metric in ["euclidean", "seuclidean", "mahalanobis", "gower"]:
        model = KMedoids(4, metric=metric, random_state=0).fit(X)
        expected = search_all_distances(X[:9], X, metric, {})[:, model.medoid_indices_]
        assert_array_equal(model.transform(X[:9]), expected)


def make_large_sparse_data(dtype, is_integer=False):
    """Large enough for the inverted index. Has duplicate, nearly equal and all-zero rows."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4000)) * (rng.uniform(size=(500, 4000)) < 0.03)
    X[1], X[2], X[3], X[4] = X[0], X[0] * (1 + 1e-6), -X[0], 0
    return (np.round(4 * X) if is_integer else X).astype(dtype)


@pytest.mark.parametrize(
    ("metric", "dtype", "is_integer"),
    [
        *((metric, np.float32, False) for metric in ["euclidean", "manhattan", "cosine"]),
        ("euclidean", np.float64, True),
        ("manhattan", np.float64, True),
        ("manhattan", np.float64, False),
    ],
)
def test_large_sparse_distances_equal_dense(metric, dtype, is_integer):
    X = make_large_sparse_data(dtype, is_integer)
    actual = pairwise_distances(csr_array(X), metric=metric)
    assert_array_equal(actual[:60], pairwise_distances(X[:60], X, metric))


@pytest.mark.parametrize("metric", ["euclidean", "sqeuclidean", "cosine"])
def test_large_sparse_float64_distances_are_tight_upper_bounds(metric):
    X = make_large_sparse_data(np.float64)
    expected = pairwise_distances(X[:60], X, metric)
    D = pairwise_distances(csr_array(X), metric=metric)
    assert_array_equal(D, D.T)
    for actual in [D[:60], pairwise_distances(csr_array(X), X[:60], metric).T]:
        assert (actual >= expected).all()
        assert (actual <= expected * (1 + 1e-10)).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
def test_large_sparse_to_dense_distances_are_tight_upper_bounds(metric, dtype):
    rng = np.random.default_rng(0)
    X = random_array((2000, 5000), density=0.002, format="csr", dtype=dtype, rng=rng)
    Y = rng.normal(size=(10, 5000)).astype(dtype)
    Y[0], Y[1] = X[[0]].toarray()[0], 0
    actual = pairwise_distances(X, Y, metric)[:200]
    expected = pairwise_distances(X[:200].toarray(), Y, metric)
    assert (actual >= expected).all()
    assert (actual <= expected * (1 + 1e-10)).all()
