"""`KNeighborsClassifier` and `KNeighborsRegressor`: voting, weights and condensing."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.neighbors
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

import mlx.neighbors
from datasets import make_blobs, reference_distances
from mlx.neighbors import KNeighborsClassifier, KNeighborsRegressor


@pytest.mark.parametrize("weights", ["uniform", "distance"])
def test_kneighbors_predictions_match_sklearn(weights):
    X, y = make_blobs(600, n_clusters=4, center_std=1)
    queries = np.r_[X[:5], make_blobs(200, seed=1, center_std=1)[0]]
    targets = np.c_[X[:, 0] ** 2, y]
    for X_test in (queries, None):
        model, reference = (
            estimator_class(6, weights=weights).fit(X, y)
            for estimator_class in (KNeighborsClassifier, sklearn.neighbors.KNeighborsClassifier)
        )
        assert_allclose(model.predict_proba(X_test), reference.predict_proba(X_test))
        model, reference = (
            estimator_class(6, weights=weights).fit(X, targets)
            for estimator_class in (KNeighborsRegressor, sklearn.neighbors.KNeighborsRegressor)
        )
        assert_allclose(model.predict(X_test), reference.predict(X_test))


@pytest.mark.parametrize("labels", [["a", "b"], ["b", "a"]])
def test_kneighbors_classifier_breaks_tie_toward_nearer_class_by_one_ulp(labels):
    model = KNeighborsClassifier(2).fit([[0], [3]], labels)
    assert model.predict([[1], [2]]).tolist() == labels
    assert sorted(model.predict_proba([[1]])[0]) == [0.5, np.nextafter(0.5, 1)]


def test_kneighbors_regressor_avoids_overflow():
    model = KNeighborsRegressor(2, weights="distance", p=1).fit(
        [[0], [4e-320], [1]], [1.6e308, 1.2e308, 0]
    )
    # The two neighbors have weights in the ratio 3 to 1.
    assert_allclose(model.predict([[1e-320]]), [1.5e308])


def run_reference_condensing(X, y, k, weights):
    """Returns the indices that Hart's condensed nearest neighbor rule retains."""
    retained, previous_size = list(range(k)), 0
    model = KNeighborsClassifier(k, weights=weights).fit(X[retained], y[retained])
    while previous_size < len(retained):
        previous_size = len(retained)
        for row in range(len(X)):
            if row not in retained and model.predict(X[[row]]) != y[row]:
                retained = sorted([*retained, row])
                model.fit(X[retained], y[retained])
    return retained


@pytest.mark.parametrize(
    ("k", "weights", "n_features"), [(1, "uniform", 2), (4, "uniform", 3), (5, "distance", 20)]
)
def test_kneighbors_classifier_condensing_matches_hart_rule(k, weights, n_features):
    X, y = make_blobs(400, n_features, center_std=8 / n_features)
    X = np.round(X * 2)
    model = KNeighborsClassifier(k, weights=weights, condense=True).fit(X, y)
    retained = model.kept_indices_
    assert retained.tolist() == run_reference_condensing(X, y, k, weights)
    assert len(retained) < 300
    assert_array_equal(np.delete(model.predict(X), retained), np.delete(y, retained))
    nearest = reference_distances(X, X[retained]).argsort(axis=1, kind="stable")[:, :k]
    assert_array_equal(model.kneighbors(X)[1], retained[nearest])

    D = reference_distances(X, X)
    precomputed = KNeighborsClassifier(k, weights=weights, condense=True, metric="precomputed").fit(
        D, y
    )
    assert_array_equal(pickle.loads(pickle.dumps(precomputed)).predict(D), model.predict(X))
    with pytest.raises(ValueError, match="condense"):
        model.kneighbors()


def test_kneighbors_classifier_cross_validates_precomputed_distances():
    X, y = make_blobs(center_std=1)
    actual = cross_val_score(
        KNeighborsClassifier(metric="precomputed"), reference_distances(X, X), y
    )
    assert_array_equal(actual, cross_val_score(KNeighborsClassifier(), X, y))


def test_kneighbors_classifier_params_change_without_refit():
    X, y = make_blobs(center_std=1)
    changed = KNeighborsClassifier(1).fit(X, y).set_params(n_neighbors=9, weights="distance")
    refitted = KNeighborsClassifier(9, weights="distance").fit(X, y)
    assert_array_equal(changed.predict_proba(X + 1), refitted.predict_proba(X + 1))


@pytest.mark.parametrize("dtype", ["category", "string", object])
def test_kneighbors_classifier_accepts_pandas_labels(dtype):
    y = pd.Series(["x", "y", "y"], dtype=dtype)
    assert KNeighborsClassifier(1).fit([[0], [1], [2]], y).predict([[0]]).tolist() == ["x"]
    y[1] = None
    with pytest.raises(ValueError, match="y has a missing label at row 1"):
        KNeighborsClassifier(1).fit([[0], [1], [2]], y)


def test_kneighbors_predictions_support_callable_weights():
    def compute_gaussian_weights(distances):
        return np.exp(-(distances**2))

    X, y = make_blobs(200, center_std=1)
    for class_name, method in [
        ("KNeighborsClassifier", "predict_proba"),
        ("KNeighborsClassifier", "predict"),
        ("KNeighborsRegressor", "predict"),
    ]:
        model, reference = (
            getattr(module, class_name)(weights=compute_gaussian_weights).fit(X[50:], y[50:])
            for module in (mlx.neighbors, sklearn.neighbors)
        )
        assert_allclose(getattr(model, method)(X[:50]), getattr(reference, method)(X[:50]))
    uniform = KNeighborsClassifier(2, weights=np.ones_like).fit([[0], [1]], ["b", "a"])
    assert uniform.predict([[0.1], [0.9]]).tolist() == ["b", "a"]
    for weights in (np.zeros_like, lambda distances: np.where(distances > 0, -1, 9)):
        with pytest.raises(ValueError, match="weights of row 0's neighbors"):
            KNeighborsClassifier(weights=weights).fit(X, y).predict(X)
