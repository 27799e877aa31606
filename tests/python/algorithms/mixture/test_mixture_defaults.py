"""The automatic variance floor and the restarts of Gaussian mixtures."""

import dask
import dask.array as da
import numpy as np
import pytest
import sklearn.mixture
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score

import mlx.dask
from datasets import make_blobs
from mlx.mixture import GaussianMixture, GaussianMixtureClassifier

parametrize_covariance_type = pytest.mark.parametrize(
    "covariance_type", ["full", "tied", "diag", "spherical"]
)


def fit_in_memory(model, X, sample_weight=None):
    return clone(model).fit(X, sample_weight=sample_weight)


def fit_with_dask(model, X, sample_weight=None):
    with dask.config.set(scheduler="synchronous"):
        chunked = da.from_array(X, (len(X) * 2 // 5, -1))
        return mlx.dask.fit(clone(model), chunked, sample_weight=sample_weight)


parametrize_fit_function = pytest.mark.parametrize("fit_model", [fit_in_memory, fit_with_dask])


def compute_group_covariances(X, y):
    return np.array([np.cov(X[y == label].T, bias=True) for label in np.unique(y)])


def make_bands(seed, n_samples=400, angle=0.0):
    """Returns two parallel, elongated clusters, rotated by `angle` radians, and their labels."""
    y = np.arange(n_samples) % 2
    X = np.random.default_rng(seed).normal(size=(n_samples, 2)) * [30, 0.3] + np.outer(y, [0, 3])
    return X @ [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]], y


@parametrize_covariance_type
@pytest.mark.parametrize("sentinel", [99999, -99999, 1e12])
def test_mixture_sentinel_row_does_not_affect_other_components(covariance_type, sentinel):
    X, _ = load_iris(return_X_y=True)
    means = X[::50]
    expected = GaussianMixture(3, covariance_type=covariance_type, means_init=means).fit(X)
    outlier = np.full((1, 4), sentinel)
    model = GaussianMixture(4, covariance_type=covariance_type, means_init=np.r_[means, outlier])
    assert_array_equal(model.fit(np.r_[X, outlier]).labels_[:-1], expected.labels_)


@parametrize_fit_function
def test_mixture_recovers_iris_species_with_sentinel_row(fit_model):
    X, y = load_iris(return_X_y=True)
    model = fit_model(GaussianMixture(4, random_state=0), np.r_[X, np.full((1, 4), 99999)])
    assert adjusted_rand_score(y, model.predict(X)) > 0.89


@parametrize_fit_function
def test_variance_floor_preserves_distant_compact_clusters(fit_model):
    # Latitudes and longitudes of two nearby sites in each of three cities.
    centers = np.c_[
        [48.85, 48.86, 40.7, 40.72, 35.7, 35.71], [2.35, 2.37, -74, -73.99, 139.7, 139.72]
    ]
    y = np.arange(600) % 6
    X = centers[y] + np.random.default_rng(0).normal(0, 0.002, (600, 2))
    model = fit_model(GaussianMixture(6, random_state=0), X)
    assert_allclose(
        model.covariances_[model.predict(centers)], compute_group_covariances(X, y), atol=1e-12
    )


@pytest.mark.parametrize(
    ("sizes", "standard_deviations"),
    [([950, 50], [1e3, 1e-3]), ([60, 5], [1e3, 1e-3]), ([20] * 600, [1e-3] * 600)],
    ids=["mixed", "tiny", "many"],
)
def test_variance_floor_preserves_small_compact_classes(sizes, standard_deviations):
    y = np.random.default_rng(1).permutation(np.repeat(np.arange(len(sizes)), sizes))
    X = (
        1e5 * y[:, None]
        + np.random.default_rng(0).normal(size=(len(y), 2)) * np.c_[standard_deviations][y]
    )
    model = GaussianMixtureClassifier().fit(X, y)
    assert_allclose(model.covariances_, compute_group_covariances(X, y), 1e-6, 1e-13)


def test_variance_floor_is_equal_for_diagonal_and_full_covariances():
    X, y = make_blobs(600, 3)
    X[y == 1, 0], X[y == 2, 1] = 0.5, 1e-5 * X[y == 2, 1]
    diagonal = GaussianMixtureClassifier(covariance_type="diag").fit(X, y).covariances_
    assert diagonal[1, 0] > 0
    full = GaussianMixtureClassifier().fit(X, y).covariances_
    assert_allclose(diagonal, np.diagonal(full, axis1=1, axis2=2), 1e-9)


def test_variance_floor_of_binary_feature_ignores_outliers():
    y = np.arange(200) % 2
    X = np.r_[y, 1e4 * np.arange(1, 11) ** 2][:, None]
    model = GaussianMixtureClassifier().fit(X, np.r_[y, [2] * 10])
    # The floor is step**2 / 12, the variance of rounding to the feature's step of 1.
    assert_allclose(model.covariances_.ravel()[:2], 1 / 12)


@parametrize_covariance_type
def test_mixture_gives_rare_duplicate_rows_a_component(covariance_type):
    y = np.repeat([0, 1], [5000, 2])
    model = GaussianMixture(2, covariance_type=covariance_type, random_state=0)
    assert adjusted_rand_score(y, model.fit_predict(np.c_[y, np.ones(len(y))])) == 1


def test_mixture_single_component_has_sample_covariance_of_discrete_features():
    X = np.random.default_rng(0).random((3000, 4)) < [0.5, 0.05, 0.005, 0.001]
    assert_allclose(GaussianMixture().fit(X).covariances_[0], np.cov(X.T, bias=True))


@pytest.mark.parametrize("covariance_type", ["full", "diag"])
def test_mixture_classifier_is_accurate_on_digits_at_any_scale(covariance_type):
    X, y = load_digits(return_X_y=True)
    model = GaussianMixtureClassifier(covariance_type=covariance_type)
    reference = clone(model).set_params(reg_covar=1e-6).fit(X[::2], y[::2])
    assert (
        model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > reference.score(X[1::2], y[1::2]) + 0.02
    )
    rescaled = X * np.where(X[::2].std(0) > 0, np.logspace(-9, 9, 64), 1)
    assert_allclose(
        clone(model).fit(rescaled[::2], y[::2]).predict_proba(rescaled),
        model.predict_proba(X),
        atol=1e-5,
    )


@parametrize_covariance_type
def test_variance_floor_is_equal_for_weights_repeats_and_chunks(covariance_type):
    X, y = make_blobs(3000, 2)
    rng = np.random.default_rng(0)
    # The last feature is zero in two clusters, so their variances depend on the sampled rows.
    X, weights = np.c_[X, (y == 0) * rng.exponential(size=3000)], rng.integers(0, 3, 3000)
    model = GaussianMixture(3, covariance_type=covariance_type, means_init=X[:3], tol=0.01)
    expected = fit_in_memory(model, X.repeat(weights, axis=0))
    for fit_model in (fit_in_memory, fit_with_dask):
        assert_allclose(fit_model(model, X, weights).precisions_, expected.precisions_, 1e-6, 1e-9)


@parametrize_fit_function
@pytest.mark.parametrize(("n_init", "angle"), [(1, 0), (3, 0), (3, 0.7)])
@pytest.mark.parametrize(("seed", "n_samples"), [(0, 400), (1, 400), (2, 5000)])
def test_mixture_separates_parallel_bands(fit_model, n_init, angle, seed, n_samples):
    X, y = make_bands(seed, n_samples, angle)
    model = fit_model(GaussianMixture(2, n_init=n_init, random_state=seed), X)
    assert adjusted_rand_score(y, model.predict(X)) == 1
    reference = sklearn.mixture.GaussianMixture(
        2,
        weights_init=[0.5, 0.5],
        means_init=[X[y == label].mean(0) for label in range(2)],
        precisions_init=np.linalg.inv(compute_group_covariances(X, y)),
    )
    assert model.bic(X) == pytest.approx(reference.fit(X).bic(X), abs=0.01)


@pytest.mark.parametrize("outlier", [[99999, 99999], [0, 99999]])
def test_mixture_separates_parallel_bands_with_sentinel_row(outlier):
    X, y = make_bands(0)
    model = GaussianMixture(3, random_state=0).fit(np.r_[X, [outlier]])
    assert adjusted_rand_score(y, model.predict(X)) == 1


def test_mixture_defaults_beat_sklearn_on_unscaled_wine():
    X, y = load_wine(return_X_y=True)
    model = GaussianMixture(3, random_state=0).fit(X)
    reference = sklearn.mixture.GaussianMixture(3, random_state=0).fit(X)
    assert model.score(X) > reference.score(X)
    assert (
        adjusted_rand_score(y, model.labels_) > adjusted_rand_score(y, reference.predict(X)) + 0.1
    )


def test_mixture_classifier_generalizes_with_fewer_samples_per_component_than_features():
    X, y = load_digits(return_X_y=True)
    model = GaussianMixtureClassifier(3, random_state=0).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.9
