"""`pairwise_distances` against SciPy and scikit-learn."""

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits

from datasets import make_blobs, make_edge_case_data
from mlx.metrics import pairwise_distances

METRICS = [
    *((name, {}) for name in ["euclidean", "sqeuclidean", "cityblock", "chebyshev", "hamming"]),
    *((name, {}) for name in ["cosine", "correlation", "minkowski"]),
    *(("minkowski", {"p": p}) for p in [0.5, 1, 1.5, 3, 40, np.inf]),
]


@pytest.mark.parametrize(("metric", "params"), METRICS)
@pytest.mark.parametrize(("dtype", "rtol"), [(np.float32, 1e-7), (np.float64, 1e-12)])
@pytest.mark.parametrize(
    ("dataset", "n_features"), [("blobs", 3), ("lattice", 37), ("offset", 300)]
)
def test_pairwise_distances_match_scipy(metric, params, dtype, rtol, dataset, n_features):
    X, Y = np.split(make_edge_case_data(dataset, 250, n_features, dtype), [101])
    for actual, expected in [
        (pairwise_distances(X, Y, metric, **params), cdist(X, Y, metric, **params)),
        (pairwise_distances(Y, metric=metric, **params), cdist(Y, Y, metric, **params)),
    ]:
        assert actual.dtype == dtype
        assert_allclose(actual, expected, rtol, 1e-12)


@pytest.mark.parametrize("metric", ["l1", "l2", "manhattan", "cosine", "haversine", "mahalanobis"])
def test_pairwise_distances_match_sklearn(metric):
    X = np.random.default_rng(0).uniform([-1.5, -3], [1.5, 3], (200, 2))
    actual = pairwise_distances(X, metric=metric)
    assert_allclose(actual, sklearn.metrics.pairwise_distances(X, metric=metric), atol=1e-9)
    assert_array_equal(actual, actual.T)
    assert_array_equal(actual.diagonal(), 0)


@pytest.mark.parametrize(
    ("n_samples_x", "n_samples_y", "n_features"), [(2, 70_000, 2), (70_000, 1, 2), (1500, 0, 900)]
)
def test_pairwise_distances_span_multiple_blocks(n_samples_x, n_samples_y, n_features):
    # n_samples_y=0 means Y=None.
    X, Y = (
        make_blobs(n_samples_x, n_features)[0],
        make_blobs(n_samples_y, n_features, seed=1)[0] if n_samples_y else None,
    )
    actual = pairwise_distances(X, Y)
    assert_allclose(actual[::50], cdist(X[::50], X if Y is None else Y))
    assert_array_equal(actual, pairwise_distances(X, Y, n_jobs=3))


@pytest.mark.parametrize("rank", [9, 4])
def test_mahalanobis_uses_explicit_inverse_covariance(rank):
    X, Y = np.split(make_edge_case_data("offset", 90, 9), 2)
    factor = np.random.default_rng(0).normal(size=(rank, 9))
    VI = factor.T @ factor
    assert_allclose(
        pairwise_distances(X, Y, "mahalanobis", VI=VI), cdist(X, Y, "mahalanobis", VI=VI)
    )


def test_mahalanobis_accepts_pseudo_inverse():
    X = load_digits().data
    VI = np.linalg.pinv(np.cov(X.T))
    expected = cdist(X[:40], X[:40], "mahalanobis", VI=VI)
    assert_allclose(pairwise_distances(X[:40], metric="mahalanobis", VI=VI), expected, 1e-6)


def test_great_circle_equals_haversine_in_degrees_and_meters():
    X = np.random.default_rng(0).uniform([-90, -180], [90, 360], (99, 2))
    # The factor is the mean radius of the Earth in meters.
    expected = 6_371_008.8 * sklearn.metrics.pairwise_distances(np.radians(X), metric="haversine")
    assert_allclose(pairwise_distances(X, metric="great_circle"), expected)
    with pytest.raises(ValueError, match="for degrees use metric='great_circle'"):
        pairwise_distances(X, metric="haversine")
    with pytest.raises(ValueError, match="latitude, then longitude"):
        pairwise_distances(X[:, ::-1], metric="great_circle")


def test_pairwise_distances_accept_sklearn_euclidean_keywords():
    assert pairwise_distances([[0]], [[3]], squared=True, Y_norm_squared=[9]) == 9


def test_mahalanobis_is_invariant_to_feature_scale():
    X = make_blobs(600, 5)[0]
    actual = pairwise_distances(X * [1e-9, 1, 1e9, 1, 1], metric="mahalanobis")
    assert_allclose(actual, cdist(X, X, "mahalanobis", VI=np.linalg.inv(np.cov(X.T))))


@pytest.mark.parametrize(
    ("dtype", "scale"), [("f4", 1e30), ("f4", 1e-30), ("f8", 1e200), ("f8", 1e-200)]
)
@pytest.mark.parametrize(
    ("metric", "params"), [("euclidean", {}), ("minkowski", {"p": 20}), ("cosine", {})]
)
def test_pairwise_distances_avoid_overflow_and_underflow(dtype, scale, metric, params):
    X = make_blobs(20)[0]
    actual = pairwise_distances((X * scale).astype(dtype), metric=metric, **params).astype("f8")
    expected = cdist(X, X, metric, **params)
    assert_allclose(actual / (1 if metric == "cosine" else scale), expected, atol=1e-5)


def test_cosine_and_correlation_handle_zero_norm_rows():
    expected = [[0, 0, 1], [0, 0, 1], [1, 1, 0]]
    assert_allclose(pairwise_distances([[0, 0], [0, 0], [1, 2]], metric="cosine"), expected)
    constant_rows = [[0.1] * 3, [7] * 3, [1, 2, 4]]
    assert_allclose(pairwise_distances(constant_rows, metric="correlation"), expected)


def test_pairwise_distances_promote_mixed_dtypes_to_float64():
    X = make_blobs(9)[0]
    assert pairwise_distances(X.astype("f4"), X).dtype == np.float64


def test_pairwise_distances_return_precomputed_input_unchanged():
    D = cdist(*[make_blobs(9)[0]] * 2)
    assert pairwise_distances(D, metric="precomputed") is D


def test_pairwise_distances_memory_error_reports_required_size():
    # 10**14 distances of 8 bytes each.
    with pytest.raises(MemoryError, match=r"needs 800000\.0 GB.*slices of X"):
        pairwise_distances(np.broadcast_to(np.zeros(2), (10**7, 2)))


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"metric": "taxicab"}, "metric='taxicab' is not supported"),
        ({"metric": len}, "callables are not supported"),
        ({"metric": "minkowski", "p": 0}, "p must be positive, got 0"),
        ({"metric": "cosine", "w": [1, 1, 1]}, "'w' is not supported"),
        ({"metric": "haversine"}, "requires 2 features"),
        ({"metric": "mahalanobis"}, "cannot invert the covariance"),
        ({"metric": "mahalanobis", "Y": np.ones((1, 3))}, "requires the parameter VI"),
        ({"metric": "mahalanobis", "VI": np.eye(2)}, r"VI must have the shape \(3, 3\)"),
        ({"metric": "mahalanobis", "VI": 1 - np.eye(3)}, "positive semi-definite"),
        ({"Y": np.ones((2, 4))}, "Y must have 3 columns, got 4"),
        ({"Y": [[1, np.nan, 1]], "metric": "chebyshev"}, "Y contains NaN at row 0, column 1"),
        ({"Y": np.float32([[1e30] * 3]), "metric": "sqeuclidean"}, "too large for float32"),
        ({"ensure_all_finite": False}, "ensure_all_finite"),
    ],
)
def test_pairwise_distances_reject_invalid_input(params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        pairwise_distances(np.ones((5, 3), np.float32), **params)


def test_pairwise_distances_reject_reordered_columns():
    frame = pd.DataFrame({"a": [0.0, 3.0], "b": [1.0, 5.0]})
    with pytest.raises(ValueError, match=r"but Y has \['b', 'a'\]"):
        pairwise_distances(frame, frame[["b", "a"]])
    assert pairwise_distances(frame, frame.add_prefix("other_"))[0, 1] == 5
