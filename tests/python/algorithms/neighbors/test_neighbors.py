"""Nearest-neighbor search against brute force and scikit-learn."""

import gc
import pickle

import numpy as np
import pytest
import sklearn.neighbors
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from datasets import EDGE_CASES, make_blobs, make_edge_case_data, reference_distances
from mlx.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors


def select_k_nearest(distances, k):
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, indices, axis=1), indices


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("n_features", [2, 7, 20, 100])
@pytest.mark.parametrize("dataset", EDGE_CASES)
def test_neighbors_match_brute_force(dataset, n_features, dtype):
    X, queries = np.split(make_edge_case_data(dataset, 3200, n_features, dtype), [3000])
    D = reference_distances(queries, X)
    expected_distances, expected_indices = select_k_nearest(D, 100)
    model = NearestNeighbors().fit(X)
    for k in (1, 10, 100):
        distances, indices = model.kneighbors(queries, k)
        assert_array_equal(indices, expected_indices[:, :k])
        assert_allclose(distances, expected_distances[:, :k], 1e-7)
    # On the lattice, many distances equal the radius exactly.
    radius = np.quantile(D, 0.02, method="lower") * (1 if dataset == "lattice" else 1 + 1e-9)
    assert_array_equal(model.radius_neighbors_graph(queries, radius).toarray(), radius >= D)


@pytest.mark.parametrize("n_features", [3, 30, 80])
@pytest.mark.parametrize(
    ("metric", "params"),
    [
        *(
            (name, {})
            for name in ["manhattan", "chebyshev", "sqeuclidean", "cosine", "correlation"]
        ),
        *(("minkowski", {"p": p}) for p in [0.5, 3]),
        ("mahalanobis", {}),
        ("hamming", {}),
    ],
)
def test_neighbors_match_brute_force_for_each_metric(metric, params, n_features):
    X, queries = np.split(
        make_edge_case_data("lattice" if metric == "hamming" else "low_rank", 2300, n_features),
        [2200],
    )
    model = NearestNeighbors(metric=metric, **params).fit(X)
    if metric == "mahalanobis":
        params = {"VI": np.linalg.inv(np.cov(X.T))}
    all_distances = reference_distances(queries, X, metric, **params)
    distances, indices = model.kneighbors(queries, 7)
    assert_allclose(distances, select_k_nearest(all_distances, 7)[0], 1e-7, 1e-12)
    assert_allclose(np.take_along_axis(all_distances, indices, axis=1), distances, 1e-7, 1e-12)
    # The factor keeps the radius from equaling a distance, where rounding would decide the result.
    radius = np.quantile(all_distances, 0.01) * (1 + 1e-6)
    assert_array_equal(
        model.radius_neighbors_graph(queries, radius).toarray(), all_distances <= radius
    )


def test_great_circle_neighbors_cross_antimeridian_and_poles():
    X, queries = np.split(
        np.random.default_rng(0).uniform([-90, -180], [90, 180], (3000, 2)), [2500]
    )
    distances, indices = NearestNeighbors(metric="great_circle").fit(X).kneighbors(queries)
    expected_distances, expected_indices = select_k_nearest(
        reference_distances(queries, X, "great_circle"), 5
    )
    assert_array_equal(indices, expected_indices)
    assert_allclose(distances, expected_distances)
    with pytest.raises(ValueError, match="great_circle"):
        NearestNeighbors(metric="haversine").fit(X)
    with pytest.raises(ValueError, match="great_circle"):
        NearestNeighbors(metric="haversine").fit(np.radians(X)).kneighbors(queries)


def test_kneighbors_is_exact_for_float32_with_offset():
    X = make_blobs(5000, 32, 20, np.float32)[0] + np.float32(1e4)
    actual = NearestNeighbors(n_neighbors=10).fit(X).kneighbors(X[:500], return_distance=False)
    assert_array_equal(actual, select_k_nearest(reference_distances(X[:500], X), 10)[1])


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_neighbors_of_training_sample_exclude_itself(metric):
    X = make_edge_case_data("duplicates", 700, 3)
    all_distances = reference_distances(X, X)
    model = NearestNeighbors(metric=metric).fit(
        all_distances.copy() if metric == "precomputed" else X
    )
    np.fill_diagonal(all_distances, np.inf)
    assert_array_equal(
        model.kneighbors(return_distance=False), select_k_nearest(all_distances, 5)[1]
    )
    assert_array_equal(model.radius_neighbors_graph().toarray(), all_distances <= 1)


@pytest.mark.parametrize("n_features", [2, 70])
def test_kneighbors_breaks_ties_by_lowest_index(n_features):
    X = np.ones((400_000 // n_features, n_features))
    indices = NearestNeighbors(n_neighbors=2).fit(X).kneighbors()[1]
    assert_array_equal(indices[2:], np.broadcast_to([0, 1], indices[2:].shape))


@pytest.mark.parametrize("mode", ["connectivity", "distance"])
def test_neighbor_lists_and_graphs_match_sklearn(mode):
    X, queries = np.split(make_blobs()[0], [250])
    model, reference = (
        estimator_class(radius=1.5).fit(X)
        for estimator_class in (NearestNeighbors, sklearn.neighbors.NearestNeighbors)
    )
    for name in ("kneighbors_graph", "radius_neighbors_graph"):
        actual, expected = (
            getattr(estimator, name)(queries, mode=mode) for estimator in (model, reference)
        )
        assert type(actual) is type(expected)
        assert_allclose(actual.toarray(), expected.toarray())
    for actual, expected in zip(
        *(
            estimator.radius_neighbors(queries, sort_results=True)
            for estimator in (model, reference)
        ),
        strict=True,
    ):
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        assert_allclose(np.concatenate(actual), np.concatenate(expected))
    assert model.effective_metric_ == reference.effective_metric_


def test_neighbors_model_retains_and_pickles_strided_input():
    model = NearestNeighbors().fit(make_blobs(n_features=40)[0][::-2, :30])
    gc.collect()
    expected = NearestNeighbors().fit(make_blobs(n_features=40)[0][::-2, :30].copy()).kneighbors()
    assert_array_equal(model.kneighbors(), expected)
    assert_array_equal(pickle.loads(pickle.dumps(model)).kneighbors(), expected)


X, LABELS = make_blobs(20)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: NearestNeighbors().fit(X).kneighbors(X, 21), "n_samples_fit = 20, got 21"),
        (lambda: NearestNeighbors().fit(X).kneighbors(None, 20), "= 19 with X=None, got 20"),
        (lambda: NearestNeighbors().fit(X).kneighbors(X, 0), "n_neighbors must be at least 1"),
        (lambda: NearestNeighbors().fit(X).radius_neighbors(X, -1), "radius must be at least 0"),
        (lambda: NearestNeighbors().fit(X).kneighbors(X * 1e200), "rescale"),
        (lambda: NearestNeighbors(p=200).fit(X * 1e3).kneighbors(), "p=200"),
        (lambda: NearestNeighbors(metric="precomputed").fit(X), "must be square"),
        (lambda: NearestNeighbors(metric="precomputed").fit(-np.eye(9)), "row 0, column 0"),
        (lambda: KNeighborsClassifier(weights="near").fit(X, LABELS), "weights must be"),
        (lambda: KNeighborsClassifier().fit(X, LABELS[1:]), "n_samples = 20 values, got 19"),
        (lambda: KNeighborsClassifier().fit(X, np.c_[LABELS, LABELS]), "multi-output"),
        (lambda: KNeighborsRegressor().fit(X, LABELS * np.nan), "y contains NaN at row 0"),
    ],
)
def test_neighbors_estimators_reject_invalid_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_kneighbors_memory_error_reports_required_size():
    samples = np.zeros((10**6, 1))
    # 10**12 results, each of a float64 distance and an int64 index.
    with pytest.raises(MemoryError, match=r"16000\.0 GB"):
        NearestNeighbors().fit(samples).kneighbors(samples, len(samples))


def test_cosine_neighbors_are_exact_when_normalized_rows_are_not_cached():
    X = np.random.default_rng(0).random((8400, 1000), np.float32)
    distances, indices = NearestNeighbors(n_neighbors=3, metric="cosine").fit(X).kneighbors(X[:5])
    all_distances = cdist(X[:5], X, "cosine")
    assert_array_equal(indices, all_distances.argsort()[:, :3])
    assert_allclose(distances, np.sort(all_distances)[:, :3], atol=1e-7)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize(
    ("n_features", "convert"), [(2, np.asarray), (80, np.asarray), (30, csr_array)]
)
def test_radius_neighbors_accepts_per_query_radii(metric, n_features, convert):
    rng = np.random.default_rng(0)
    X, queries = rng.normal(size=(700, n_features)), rng.normal(size=(300, n_features))
    model = NearestNeighbors(metric=metric).fit(convert(X))
    for query_input, distances in (
        (convert(queries), reference_distances(queries, X, metric)),
        (None, reference_distances(X, X, metric) + np.diag([np.inf] * 700)),
    ):
        # Each radius is midway between two consecutive distances, at ranks of three magnitudes.
        shape = (len(distances), 1)
        ranks = rng.integers(len(X) - 2, size=shape) // 10 ** rng.integers(3, size=shape)
        radii = np.take_along_axis(np.sort(distances), ranks + np.arange(2), 1).mean(1)
        actual = model.radius_neighbors_graph(query_input, radii.tolist()).toarray()
        assert_array_equal(actual, distances <= radii[:, None])
    with pytest.raises(ValueError, match=r"radius must have the shape \(300,\)"):
        model.radius_neighbors(convert(queries), [1, 2])
    with pytest.raises(ValueError, match="radius must be at least 0"):
        model.radius_neighbors(convert(queries[:2]), [1, np.nan])


@pytest.mark.parametrize(
    "build_index",
    [
        sklearn.neighbors.KDTree,
        NearestNeighbors().fit,
        lambda X: NearestNeighbors().fit(csr_array(X)),
    ],
)
def test_neighbors_fit_accepts_fitted_index_as_input(build_index):
    X, y = make_blobs(50)
    expected = KNeighborsClassifier().fit(X, y).predict_proba(X + 1)
    assert_array_equal(KNeighborsClassifier().fit(build_index(X), y).predict_proba(X + 1), expected)
    with pytest.raises(ValueError, match="dropped or encoded"):
        NearestNeighbors().fit(KNeighborsClassifier(1, condense=True).fit(X, y))
