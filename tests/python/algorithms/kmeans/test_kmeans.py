"""`KMeans` against a reference Lloyd iteration and scikit-learn."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning

from datasets import EDGE_CASES, make_blobs, make_edge_case_data
from mlx.cluster import KMeans

pytestmark = pytest.mark.filterwarnings("ignore:.*stopped at max_iter")

SCIPY_METRICS = {
    "euclidean": "sqeuclidean",
    "manhattan": "cityblock",
    "cosine": "cosine",
    "correlation": "correlation",
}


def compute_center(samples, metric):
    if metric == "manhattan":
        return np.median(samples, axis=0)
    if metric == "euclidean":
        # Subtracting a sample first keeps the mean accurate at a large offset.
        return samples[0] + (samples - samples[0]).mean(axis=0)
    if metric == "correlation":
        samples = samples - samples.mean(axis=1, keepdims=True)
    direction = (samples / np.linalg.norm(samples, axis=1, keepdims=True)).sum(axis=0)
    return direction / np.linalg.norm(direction)


def run_reference_lloyd(X, centers, n_iter, metric="euclidean"):
    """Returns (centers, labels, inertia), recomputing all distances and centers in float64."""
    samples = X.astype(np.float64)
    for _ in range(n_iter):
        costs = cdist(samples, centers, SCIPY_METRICS[metric])
        labels, min_costs = costs.argmin(axis=1), costs.min(axis=1)
        # An empty cluster takes the sample that is farthest from its center, with its duplicates.
        for empty_cluster in sorted(set(range(len(centers))) - set(labels)):
            is_farthest = (samples == samples[min_costs.argmax()]).all(axis=1)
            labels[is_farthest], min_costs[is_farthest] = empty_cluster, 0
        centers = np.array(
            [compute_center(samples[labels == cluster], metric) for cluster in range(len(centers))]
        )
    costs = cdist(samples, centers.astype(X.dtype), SCIPY_METRICS[metric])
    return centers, costs.argmin(axis=1), costs.min(axis=1).sum()


def sample_distinct_rows(X, count):
    return np.random.default_rng(0).permutation(np.unique(X, axis=0))[:count]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("n_features", "n_clusters"), [(2, 4), (5, 160), (33, 9), (130, 70)])
@pytest.mark.parametrize("dataset", EDGE_CASES)
def test_kmeans_matches_reference_lloyd(dataset, n_features, n_clusters, dtype):
    X = make_edge_case_data(dataset, 2500, n_features, dtype)
    init = sample_distinct_rows(X, n_clusters)
    model = KMeans(n_clusters, init=init, max_iter=8, tol=0).fit(X)
    centers, labels, inertia = run_reference_lloyd(X, init, 8)
    assert_array_equal(model.labels_, labels)
    assert_allclose(model.cluster_centers_, centers, rtol=1e-7, atol=1e-9)
    assert model.inertia_ == pytest.approx(inertia, rel=1e-6)
    assert model.cluster_centers_.dtype == dtype


@pytest.mark.parametrize("metric", ["manhattan", "cosine", "correlation"])
@pytest.mark.parametrize(("n_features", "n_clusters"), [(4, 5), (40, 60)])
@pytest.mark.parametrize("dataset", ["blobs", "heavy_tails", "duplicates"])
def test_kmeans_matches_reference_lloyd_for_other_metrics(dataset, n_features, n_clusters, metric):
    X = make_edge_case_data(dataset, 1500, n_features)
    init = sample_distinct_rows(X, n_clusters)
    model = KMeans(n_clusters, init=init, max_iter=6, tol=0, metric=metric).fit(X)
    centers, labels, inertia = run_reference_lloyd(X, init, 6, metric)
    assert_array_equal(model.labels_, labels)
    assert_allclose(model.cluster_centers_, centers, atol=1e-9)
    assert model.inertia_ == pytest.approx(inertia)
    distances = cdist(X, centers, SCIPY_METRICS[metric])
    assert_allclose(model.transform(X), distances, atol=1e-9)
    assert model.score(X[:99]) == pytest.approx(-distances[:99].min(axis=1).sum())


def test_kmeans_matches_reference_lloyd_when_quantized_rows_are_not_cached():
    X = make_blobs(30_000, 300, 5, np.float32, center_std=0.1)[0]
    model = KMeans(4, init=X[:4], max_iter=3, tol=0).fit(X)
    assert_array_equal(model.labels_, run_reference_lloyd(X, X[:4], 3)[1])


@pytest.mark.parametrize("tol", [0, 1e-4, 1e-2])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_kmeans_matches_sklearn_from_same_init(tol, is_weighted):
    X = make_blobs(2000, 6, 5, center_std=1)[0]
    weights = np.random.default_rng(0).uniform(0.5, 1.5, len(X)) if is_weighted else None
    model, reference = (
        estimator_class(7, init=X[:7], tol=tol).fit(X, sample_weight=weights)
        for estimator_class in (KMeans, sklearn.cluster.KMeans)
    )
    assert_array_equal(model.labels_, reference.labels_)
    assert_allclose(model.cluster_centers_, reference.cluster_centers_)
    assert_allclose(model.transform(X), reference.transform(X))
    assert model.n_iter_ == reference.n_iter_
    assert model.inertia_ == pytest.approx(reference.inertia_)
    assert model.score(X, sample_weight=weights) == pytest.approx(-reference.inertia_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_kmeans_init_quality_is_comparable_to_sklearn(init):
    X = make_blobs(1000, 2, 25, center_std=30)[0]
    inertia, reference_inertia = (
        np.mean(
            [
                estimator_class(25, init=init, n_init=1, random_state=seed).fit(X).inertia_
                for seed in range(40)
            ]
        )
        for estimator_class in (KMeans, sklearn.cluster.KMeans)
    )
    assert inertia < 1.15 * reference_inertia


def test_kmeans_inertia_decreases_with_n_init():
    X = make_blobs(500, 2, 20, center_std=9)[0]
    inertias = [
        KMeans(20, init="random", n_init=n_init, random_state=0).fit(X).inertia_
        for n_init in (1, 4, 16)
    ]
    assert inertias == sorted(inertias, reverse=True)
    assert inertias[0] > inertias[-1]


def test_kmeans_separates_timestamps_with_large_offset():
    X = 1.7e9 + np.array([[0.0], [1], [2], [10], [11], [12]])
    assert sorted(KMeans(2, random_state=0).fit(X).cluster_centers_.ravel() - 1.7e9) == [1, 11]


def test_kmeans_assignment_is_exact_for_float32_with_offset():
    X = make_blobs(5000, 32, 20, np.float32, center_std=0.5)[0] + np.float32(1e4)
    model = KMeans(50, random_state=0).fit(X)
    assert_array_equal(model.labels_, cdist(X, model.cluster_centers_).argmin(axis=1))
    assert_array_equal(model.predict(X), model.labels_)


@pytest.mark.parametrize("metric", SCIPY_METRICS)
def test_kmeans_empty_cluster_relocation_treats_weights_as_repeats(metric):
    X = make_blobs(200)[0]
    repeats = np.random.default_rng(0).integers(0, 4, len(X))
    model = KMeans(6, init=X[[0, 0, 0, 0, 1, 1]], metric=metric)
    weighted = model.fit(X, sample_weight=repeats).cluster_centers_
    repeated = model.fit(X.repeat(repeats, axis=0)).cluster_centers_
    assert_allclose(weighted, repeated)
    assert len(set(model.labels_)) == 6


def test_kmeans_relocates_empty_cluster_to_farthest_sample():
    model = KMeans(2, init=[[1], [1e6]], max_iter=1).fit([[0], [1], [2], [9]])
    assert_array_equal(model.cluster_centers_, [[1], [9]])


@pytest.mark.parametrize("metric", SCIPY_METRICS)
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_kmeans_warns_and_terminates_on_too_few_distinct_samples(metric, init):
    X = make_blobs(3)[0].repeat(20, axis=0)
    weights = np.random.default_rng(0).uniform(size=60)
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(3\)"):
        model = KMeans(5, init=init, metric=metric, random_state=0).fit(X, sample_weight=weights)
    assert model.n_iter_ < 10
    assert model.inertia_ < 1e-20


@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_kmeans_centers_ignore_zero_weight_samples(init):
    X = np.r_[make_blobs(50)[0], np.full((50, 4), 1e6)]
    model = KMeans(5, init=init, random_state=0).fit(X, sample_weight=np.arange(100) < 50)
    assert np.abs(model.cluster_centers_).max() < 100


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_kmeans_is_invariant_to_weight_scale(scale):
    X = make_blobs()[0]
    unweighted, scaled = (
        KMeans(5, random_state=0).fit(X, sample_weight=weight) for weight in (None, scale)
    )
    assert_allclose(scaled.cluster_centers_, unweighted.cluster_centers_)
    assert scaled.inertia_ / scale == pytest.approx(unweighted.inertia_)


def test_kmeans_huge_outlier_does_not_reduce_center_precision():
    X = np.r_[[[1e30]], 1e-3 * np.array([[0], [1], [2], [10], [11], [12]])]
    model = KMeans(3, init=[[0], [0.002], [0.012]], tol=0).fit(X)
    assert_allclose(np.sort(model.cluster_centers_.ravel()), [0.001, 0.011, 1e30], rtol=1e-15)


def test_kmeans_breaks_ties_by_lowest_center_index():
    model = KMeans(2, init=[[2], [0]]).fit([[2], [0]])
    assert_array_equal(model.predict(np.ones((100, 1))), 0)


def test_kmeans_cosine_cost_of_zero_row_is_one():
    X = [[1, 0], [2, 0], [0, 3], [0, 0]]
    model = KMeans(2, init=[[1, 0], [0, 1]], metric="cosine").fit(X)
    assert_array_equal(model.cluster_centers_, [[1, 0], [0, 1]])
    assert model.inertia_ == 1


def test_kmeans_cosine_converges_despite_rounding_error():
    collinear = np.arange(1.0, 50)[:, None] * [5.1, 3.5, 1.4, 0.2]
    with warnings.catch_warnings(action="ignore"):
        assert KMeans(3, metric="cosine", random_state=0).fit(collinear).n_iter_ < 5
    X = np.random.default_rng(0).normal(size=(200, 5))
    X[:20] = 0
    for seed in range(20):
        assert KMeans(4, metric="cosine", tol=0, random_state=seed).fit(X).n_iter_ < 50


def test_kmeans_handles_subnormal_weights():
    model = KMeans(2, init=[[0], [10]]).fit(
        [[0], [1], [10], [11]], sample_weight=[1, 1, 1e-310, 1e-310]
    )
    assert_allclose(model.cluster_centers_, [[0.5], [10.5]])


def test_kmeans_calls_callable_init_for_each_restart():
    X = make_blobs()[0]
    # The first init is far from the data, so the second restart has the lower inertia.
    inits = iter([X[[0, 3, 6]] + 99, X[:3]])
    model = KMeans(
        3, init=lambda X, n_clusters, random_state: next(inits), n_init=2, max_iter=1
    ).fit(X)
    assert_allclose(model.cluster_centers_, run_reference_lloyd(X, X[:3], 1)[0])


@pytest.mark.parametrize(
    "make_random_state", [np.random.RandomState, np.random.default_rng, np.int64]
)
def test_kmeans_is_reproducible_for_each_random_state_type(make_random_state):
    X = make_blobs(center_std=0)[0]
    inertia, same_seed_inertia, other_seed_inertia = (
        KMeans(random_state=make_random_state(seed)).fit(X).inertia_ for seed in (1, 1, 2)
    )
    assert inertia == same_seed_inertia != other_seed_inertia


def test_kmeans_predict_uses_assigned_centers():
    X = make_blobs()[0]
    model = KMeans(3, random_state=0).fit(X)
    labels = model.predict(X)
    model.cluster_centers_ = model.cluster_centers_[::-1]
    # Reversing the three centers maps each label to 2 - label.
    assert_array_equal(model.predict(X), 2 - labels)
    model.cluster_centers_ = model.cluster_centers_ + np.c_[[0, 1e3, 1e3]]
    assert_array_equal(model.predict(X), 0)


def test_kmeans_transform_supports_pandas_output():
    frame = KMeans(2).set_output(transform="pandas").fit_transform(pd.DataFrame(make_blobs()[0]))
    assert list(frame.columns) == ["kmeans0", "kmeans1"]


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_clusters": 301}, "n_samples=300 should be >= n_clusters=301"),
        ({"n_clusters": 0}, "n_clusters must be at least 1, got 0"),
        ({"n_clusters": 2.5}, "n_clusters must be an integer, got 2.5"),
        ({"n_init": 0}, "n_init must be at least 1"),
        ({"max_iter": 0}, "max_iter must be at least 1"),
        ({"tol": np.nan}, "tol must be at least 0, got nan"),
        ({"n_jobs": 0}, "n_jobs must not be 0"),
        ({"random_state": -1}, "random_state"),
        ({"metric": "chebyshev"}, "metric='chebyshev' is not supported by k-means"),
        ({"init": np.zeros((8, 3))}, r"init must have the shape \(8, 4\)"),
        ({"init": np.full((8, 4), np.inf)}, "init contains infinity at row 0"),
    ],
)
def test_kmeans_rejects_invalid_params(params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        KMeans(**params).fit(make_blobs()[0])
