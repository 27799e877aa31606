"""The RBF networks against k-means, Gaussian activations and ridge regression in sequence."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons
from sklearn.linear_model import Ridge, RidgeClassifier

from datasets import make_blobs
from mlx.cluster import KMeans
from mlx.neural_network import RBFNetworkClassifier, RBFNetworkRegressor

X, Y = make_blobs(500, center_std=1)


@pytest.mark.parametrize(
    ("estimator_class", "ridge_class", "y"),
    [
        (RBFNetworkRegressor, Ridge, X[:, 0] ** 2),
        (RBFNetworkRegressor, Ridge, np.sin(X)),
        (RBFNetworkClassifier, RidgeClassifier, Y),
        (RBFNetworkClassifier, RidgeClassifier, Y % 2),
    ],
)
def test_rbf_network_matches_kmeans_gaussian_ridge_pipeline(estimator_class, ridge_class, y):
    weights = np.arange(500) % 5
    model = estimator_class(17, alpha=0.1, random_state=3).fit(X, y, weights)
    centers = KMeans(17, random_state=3).fit(X, sample_weight=weights).cluster_centers_
    squared_distances = cdist(X, centers, "sqeuclidean")
    # The mean squared distance from a sample to its nearest center, plus that from a center to its
    # nearest other center.
    variance = (
        np.average(squared_distances.min(1), weights=weights)
        + np.sort(cdist(centers, centers, "sqeuclidean"))[:, 1].mean()
    )
    activations = np.exp(-squared_distances / (2 * variance))
    reference = ridge_class(alpha=0.1).fit(activations, y, weights)
    np.testing.assert_allclose(model.hidden_activations(X), activations)
    np.testing.assert_allclose(model.coef_.ravel(), reference.coef_.ravel(), atol=1e-8)
    np.testing.assert_allclose(model.predict(X), reference.predict(activations), atol=1e-8)


def test_rbf_network_defaults_fit_nonlinear_boundary():
    model = RBFNetworkClassifier(random_state=0).fit(*make_moons(400, noise=0.15, random_state=0))
    assert model.score(*make_moons(1000, noise=0.15, random_state=1)) > 0.97


@pytest.mark.parametrize("seed", range(5))
def test_rbf_network_without_penalty_returns_minimum_norm_solution(seed):
    rng = np.random.default_rng(seed)
    samples, y = rng.uniform(size=(15, 4)), rng.normal(size=15)
    # With a center per sample, the intercept makes the output layer underdetermined.
    model = RBFNetworkRegressor(15, gamma=3, alpha=0, random_state=0).fit(samples, y)
    activations = model.hidden_activations(samples)
    # Centering removes the intercept. 1e-10 is lstsq's rcond.
    expected = np.linalg.lstsq(activations - activations.mean(axis=0), y - y.mean(), 1e-10)[0]
    np.testing.assert_allclose(model.coef_[0], expected, rtol=0, atol=1e-8)
    np.testing.assert_allclose(model.predict(samples), y, rtol=0, atol=1e-8)
