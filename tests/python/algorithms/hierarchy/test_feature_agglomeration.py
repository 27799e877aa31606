"""`FeatureAgglomeration` against SciPy, scikit-learn and clustering of the transposed data."""

import numpy as np
import pytest
import sklearn.cluster
from scipy.cluster import hierarchy

import mlx.classic
from datasets import make_blobs
from estimators import assert_same_partition
from mlx.cluster import AgglomerativeClustering, FeatureAgglomeration


@pytest.mark.parametrize("pooling_func", [np.mean, np.median])
def test_feature_agglomeration_pooling_matches_sklearn(pooling_func, tmp_path):
    X = make_blobs(40, 25)[0].T
    mlx.classic.save(FeatureAgglomeration(6, pooling_func=pooling_func).fit(X), tmp_path / "model")
    model = mlx.classic.load(tmp_path / "model")
    reference = sklearn.cluster.FeatureAgglomeration(6, pooling_func=pooling_func).fit(X)
    assert_same_partition(model.labels_, reference.labels_)
    expected = reference.inverse_transform(reference.transform(X))
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)), expected)
    np.testing.assert_allclose(model.inverse_transform(model.transform(X)[0]), expected[0])


@pytest.mark.parametrize("n_features", [2, 9, 64, 65])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("method", "metric"),
    [
        ("ward", "euclidean"),
        ("average", "cityblock"),
        ("single", "sqeuclidean"),
        ("complete", "chebyshev"),
        ("average", "cosine"),
        ("average", "correlation"),
        ("average", "minkowski"),
        ("average", "canberra"),
        ("average", "braycurtis"),
        ("average", "seuclidean"),
    ],
)
def test_feature_agglomeration_matches_scipy_with_many_samples(n_features, dtype, method, metric):
    X = (make_blobs(3001, n_features)[0] + (0 if metric == "cosine" else 1e4)).astype(dtype)
    model = FeatureAgglomeration(1, linkage=method, metric=metric, compute_distances=True).fit(X)
    expected = hierarchy.linkage(X.T.astype(float), method, metric)
    np.testing.assert_array_equal(model.children_, expected[:, :2])
    np.testing.assert_allclose(model.distances_, expected[:, 2], 1e-12)


def test_feature_agglomeration_hamming_is_fraction_of_samples():
    X = np.arange(3000)[:, None] < [0, 300, 1500]
    model = FeatureAgglomeration(1, linkage="single", metric="hamming", compute_distances=True)
    np.testing.assert_allclose(model.fit(X).distances_, [0.1, 0.4])


@pytest.mark.parametrize(
    "metric",
    [
        *["euclidean", "seuclidean", "chebyshev", "cosine", "correlation", "hamming", "canberra"],
        *["braycurtis", "jaccard", "dice", "sokalsneath", "rogerstanimoto", "russellrao", "yule"],
    ],
)
def test_feature_agglomeration_matches_transposed_fit_with_constant_features(metric):
    X = np.c_[make_blobs(300, 3)[0].round(), np.zeros(300), np.ones(300)]
    params = {"metric": metric, "linkage": "average", "compute_distances": True}
    model = FeatureAgglomeration(**params)
    np.testing.assert_allclose(
        model.fit(X).distances_, AgglomerativeClustering(**params).fit(X.T).distances_
    )
    X[200, 1] = np.nan
    with pytest.raises(ValueError, match="NaN at row 200, column 1"):
        model.fit(X[:, :3])


@pytest.mark.parametrize(
    ("metric", "X", "message"),
    [
        ("braycurtis", [[1, -1, 2], [2, -2, 1]], "no distance"),
        ("seuclidean", [[1, 2, 4], [0, 1e-200, 0]], "variance"),
        ("seuclidean", [[1, 2, 4], [0, 1e200, 0]], "variance|too large"),
    ],
)
def test_feature_agglomeration_rejects_undefined_distances(metric, X, message):
    with pytest.raises(ValueError, match=message):
        FeatureAgglomeration(linkage="average", metric=metric).fit(X)
