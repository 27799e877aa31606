"""Ratio, boolean and feature-weighted metrics, in each function and estimator that takes them."""

import numpy as np
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, squareform

from datasets import make_blobs
from mlx.classic import load, save
from mlx.cluster import DBSCAN, HDBSCAN, FeatureAgglomeration, KMedoids, linkage
from mlx.metrics import pairwise_distances, silhouette_samples
from mlx.neighbors import NearestNeighbors

BOOLEAN_METRICS = ["jaccard", "dice", "sokalsneath", "rogerstanimoto", "russellrao", "yule"]
FEATURE_WEIGHTS = np.arange(21) % 4 * 0.7
METRICS = [
    *(
        (name, {})
        for name in [*BOOLEAN_METRICS, "canberra", "braycurtis", "nan_euclidean", "seuclidean"]
    ),
    ("seuclidean", {"V": FEATURE_WEIGHTS + 1}),
    *(("minkowski", {"p": p, "w": FEATURE_WEIGHTS}) for p in (1, 2, 3, np.inf)),
]


def make_metric_data(metric, dtype=np.float64):
    X, y = make_blobs(300, 21, dtype=dtype, center_std=1)
    X[X < 0] = np.nan if metric == "nan_euclidean" else 0
    X[:, 0] += np.arange(300) % 2 if metric in BOOLEAN_METRICS else 0
    X[:, 1] = np.nan_to_num(X[:, 1]) + 1
    return X, y


def compute_reference_distances(X, metric, params):
    if metric == "nan_euclidean":
        return np.sqrt(np.nanmean((X[:, None].astype(float) - X) ** 2, axis=2) * X.shape[1])
    if metric == "seuclidean":
        params = {"V": X.var(axis=0, ddof=1, dtype=float)} | params
    values = X != 0 if metric in BOOLEAN_METRICS else X
    # The factor sets the distance between equal rows to 0, which SciPy's "russellrao" does not.
    return cdist(values, values, metric, **params) * (values[:, None] != values).any(axis=2)


@pytest.mark.parametrize(("metric", "params"), METRICS)
@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 1e-7), (np.float64, 1e-12)])
def test_metric_distances_and_neighbors_match_reference(metric, params, dtype, rtol, tmp_path):
    X = make_metric_data(metric, dtype)[0]
    expected = compute_reference_distances(X, metric, params)
    assert_allclose(pairwise_distances(X, metric=metric, **params), expected, rtol)
    p = params.get("p", 2)
    save(NearestNeighbors(metric=metric, p=p, metric_params=params).fit(X), tmp_path / "model")
    model = load(tmp_path / "model")
    assert_allclose(model.kneighbors(X[:70])[0], np.sort(expected[:70])[:, :5], rtol)
    fitted_params = model.effective_metric_params_
    assert_allclose(pairwise_distances(X[:9], X, metric, **fitted_params), expected[:9], rtol)


@pytest.mark.parametrize(("metric", "params"), METRICS)
def test_metric_clustering_matches_precomputed(metric, params):
    X, y = make_metric_data(metric)
    D = pairwise_distances(X, metric=metric, **params)
    eps = np.sort(D)[:, 4].mean()
    for make_model in (
        lambda **kwargs: DBSCAN(eps, **kwargs),
        HDBSCAN,
        lambda **kwargs: KMedoids(3, random_state=0, **kwargs),
    ):
        model = make_model(metric=metric, metric_params=params).fit(X)
        expected = make_model(metric="precomputed").fit(D).labels_
        assert (
            sklearn.metrics.adjusted_rand_score(model.labels_, expected) > 0.98
        )  # ties may differ
        assert_array_equal(model.predict(X), model.labels_)
    # For several metrics HDBSCAN labels every sample as noise, so compare its hierarchy too.
    assert_allclose(
        HDBSCAN(metric=metric, metric_params=params).fit(X).dendrogram_.heights,
        HDBSCAN(metric="precomputed").fit(D).dendrogram_.heights,
    )
    heights = linkage(X, "single", metric, **params)[:, 2]
    assert_allclose(heights, hierarchy.single(squareform(D))[:, 2])
    expected = sklearn.metrics.silhouette_samples(D, y, metric="precomputed")
    assert_allclose(silhouette_samples(X, y, metric=metric, **params), expected, atol=1e-12)


def test_jaccard_distance_equal_to_eps_is_within_radius():
    model = DBSCAN(0.5, min_samples=2, metric="jaccard")
    assert model.fit_predict([[1, 1, 0], [7, 0, 0]]).tolist() == [0, 0]


@pytest.mark.parametrize(
    ("metric", "a", "b", "expected"),
    [
        *((metric, [0, 0], [0, 0], 0) for metric in [*BOOLEAN_METRICS, "canberra", "braycurtis"]),
        # An undefined distance is reported as the largest float32 value.
        ("braycurtis", [1, -2], [-1, 2], np.finfo(np.float32).max),
        ("nan_euclidean", [1, np.nan], [np.nan, 2], np.finfo(np.float32).max),
        ("seuclidean", [1.7e9, 5], [1.7e9 + 2, 5], 2**0.5),
    ],
)
def test_metric_handles_zero_denominator(metric, a, b, expected):
    assert pairwise_distances([a, b], metric=metric)[0, 1] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("metric", "params"), [("seuclidean", {}), ("mahalanobis", {}), ("minkowski", {"w": [2, 2]})]
)
def test_weighted_metric_ties_are_independent_of_row_order(metric, params):
    rng = np.random.default_rng(0)
    X, model = rng.integers(0, 14, (90, 2)) + 1.7e9, HDBSCAN(4, metric=metric, metric_params=params)
    expected = model.fit_predict(X)
    assert expected.max() > 0
    for order in (rng.permutation(90) for _ in range(9)):
        assert (
            sklearn.metrics.adjusted_rand_score(model.fit_predict(X[order]), expected[order]) == 1
        )


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis"])
def test_fitted_metric_params_ignore_zero_weight_rows(metric):
    X, model = make_blobs(60)[0], KMedoids(3, metric=metric, random_state=0)
    expected = model.fit(X[:20]).inertia_
    X[20:] = 1e18
    assert model.fit(X, sample_weight=np.arange(60) < 20).inertia_ == pytest.approx(expected)


def test_nan_euclidean_rejects_undefined_distances_in_sums():
    X = [[0, 0], [0, np.nan], [np.nan, 0], [1, 1], [10, 10], [11, 11]]
    # The last merge is at the distance from (1, 1) to (10, 10).
    assert linkage(X, "single", "nan_euclidean")[-1, 2] == pytest.approx(9 * 2**0.5)
    for call in (
        lambda: linkage(X, "average", "nan_euclidean"),
        lambda: KMedoids(2, metric="nan_euclidean").fit(X),
        lambda: silhouette_samples(X, [0, 0, 0, 0, 1, 1], metric="nan_euclidean"),
    ):
        with pytest.raises(ValueError, match=r"no distance for rows [12] and [12]"):
            call()
    with pytest.raises(ValueError, match="only NaN at row 1"):
        HDBSCAN(2, metric="nan_euclidean").fit([[0, 0], [np.nan, np.nan]])


def test_feature_agglomeration_applies_metric_weights_to_rows():
    X, row_weights = make_blobs(20, 9)[0], np.arange(20) % 2
    model = FeatureAgglomeration(3, metric="minkowski", metric_params={"w": row_weights}).fit(X)
    assert_allclose(model.distances_, FeatureAgglomeration(3).fit(X[1::2]).distances_)


@pytest.mark.parametrize(
    ("metric", "params", "value", "message"),
    [
        ("jaccard", {}, np.nan, "NaN at row 1, column 0"),
        ("nan_euclidean", {}, np.inf, "infinity at row 1, column 0"),
        ("canberra", {}, 1e308, "too large"),
        ("nan_euclidean", {}, 1e-200, "too small"),
        ("seuclidean", {}, 1e-200, "variance of column 0"),
        ("seuclidean", {"V": [0, 1]}, 1, "1 / V must be"),
        ("minkowski", {"w": [-1, 1]}, 1, "w must be"),
        ("minkowski", {"w": [1e-4, 1], "p": 0.01}, 1, "p-th root of each element of w"),
        ("minkowski", {"w": [1]}, 1, "w must have the shape"),
    ],
)
def test_metric_rejects_invalid_input(metric, params, value, message):
    X = [[0, 0], [value, 0]]
    with pytest.raises(ValueError, match=message):
        pairwise_distances(X, metric=metric, **params)
    with pytest.raises(ValueError, match=message):
        NearestNeighbors(metric=metric, metric_params=params).fit(X)
