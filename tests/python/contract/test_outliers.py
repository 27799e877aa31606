"""Each scale that a fit estimates excludes outliers, but not small clusters or heavy tails.

test_sentinel_robustness.py checks the resulting quality for every estimator.
"""

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse
import sklearn.svm
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score

import mlx.dask
from datasets import make_blobs
from estimators import assert_same_bits, fit_estimator, get_fitted_attributes, insert_sentinel
from mlx.cluster import KMeans, MiniBatchKMeans
from mlx.linear_model import Adaline, Perceptron
from mlx.maps import GrowingNeuralGas, NeuralGas, SelfOrganizingMap
from mlx.neural_network import MLPClassifier, MLPRegressor, RBFNetworkRegressor
from mlx.svm import SVC

X, Y = make_blobs(600, center_std=2)
LINEAR_TARGETS = X @ [1, 2, -1, 0.5]
BATCH_SOM = SelfOrganizingMap((5, 5), random_state=0)
GROWING_GAS = GrowingNeuralGas(25, random_state=0)
MAPS = [
    BATCH_SOM,
    SelfOrganizingMap((5, 5), training="online", random_state=0),
    NeuralGas(25, random_state=0),
    GROWING_GAS,
]


def fit_with_dask(model, X_train, chunks):
    with dask.config.set(scheduler="synchronous"):
        return mlx.dask.fit(clone(model), da.from_array(X_train, chunks))


@pytest.mark.parametrize("seed", range(20))
def test_svc_gamma_follows_the_outlier_rule(seed):
    # Symmetric heavy tails around a mode at 0, which is then the median of any large subsample.
    rng = np.random.default_rng(seed)
    tail = rng.pareto(0.7, 40)
    values = np.r_[np.zeros(150), tail, -tail]
    repeats = np.r_[np.full(150, 5), np.tile(rng.integers(0, 4, 40), 2)]
    repeated = values.repeat(repeats)
    # An outlier's deviation exceeds 5 times the one at index sqrt(n) / 3 in descending order.
    reference_deviation = np.sort(abs(repeated))[::-1][int(np.sqrt(len(repeated)) / 3)]
    expected = 1 / repeated[abs(repeated) <= 5 * reference_deviation].var()
    model = SVC().fit(values[:, None], np.arange(len(values)) % 2, repeats)
    assert model.gamma_ == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kernel", "value"), [("rbf", 99999), ("rbf", -1e12), ("sigmoid", 99999), ("poly", -999)]
)
def test_svc_gamma_excludes_a_sentinel(kernel, value):
    model = SVC(kernel=kernel).fit(*insert_sentinel(X, Y, value=value))
    # gamma="scale" is 1 / (n_features * X.var()).
    assert model.gamma_ == pytest.approx(1 / (4 * X.var()))
    assert model.score(X, Y) > sklearn.svm.SVC(kernel=kernel).fit(X, Y).score(X, Y) - 0.1


@pytest.mark.parametrize("sentinels", [[25], [99999], [-999, 99999, 1e12]], ids=str)
@pytest.mark.parametrize(("sentinel_target", "min_score"), [(0, 0.9999), (99999, 0.99)])
def test_rbf_network_fits_a_sine_despite_sentinels(sentinels, sentinel_target, min_score):
    x = np.linspace(-3, 3, 200)
    y = np.r_[np.sin(x), np.full(len(sentinels), sentinel_target)]
    model = RBFNetworkRegressor(random_state=0).fit(np.r_[x, sentinels][:, None], y)
    assert model.centers_.shape == (30, 1)  # the default n_centers
    assert model.score(x[:, None], np.sin(x)) > min_score


@pytest.mark.parametrize("model", MAPS, ids=str)
@pytest.mark.parametrize("missing_fraction", [0, 0.3])
def test_map_fit_excludes_a_sentinel(model, missing_fraction):
    X_clean = np.where(np.random.default_rng(0).random(X.shape) < missing_fraction, np.nan, X)
    X_corrupted = insert_sentinel(X_clean, Y, slice(1))[0]
    actual, expected = clone(model).fit(X_corrupted), clone(model).fit(X_clean)
    assert_allclose(actual.prototypes_, expected.prototypes_, atol=1e-9, equal_nan=False)
    assert_array_equal(actual.labels_, actual.predict(X_corrupted))
    assert_array_equal(actual.hits_, actual.hits(X_corrupted))


@pytest.mark.parametrize("model", [BATCH_SOM, GROWING_GAS], ids=str)
def test_map_partial_fit_excludes_a_sentinel(model):
    actual = clone(model).partial_fit(X).partial_fit(insert_sentinel(X[:20], Y)[0])
    expected = clone(model).partial_fit(X).partial_fit(X[:20])
    assert_allclose(actual.prototypes_, expected.prototypes_)


@pytest.mark.parametrize("model", MAPS, ids=str)
@pytest.mark.parametrize("cluster_size", [6, 15])
def test_map_covers_a_small_distant_cluster(model, cluster_size):
    X_distant = X[:cluster_size] + 1000
    assert clone(model).fit(np.r_[X, X_distant]).quantization_error(X_distant) < 100


@pytest.mark.parametrize("model", MAPS, ids=str)
def test_map_excludes_repeated_sentinel_codes(model):
    X_sentinels = X[:6].copy()
    X_sentinels[:, 0] = [9997, 9998, 9999] * 2
    actual, expected = clone(model).fit(np.r_[X, X_sentinels]), clone(model).fit(X)
    assert_allclose(actual.prototypes_, expected.prototypes_, atol=1e-9)


@pytest.mark.parametrize("n_samples", [600, 5000])
@pytest.mark.parametrize("container", ["dense", "sparse", "dask"])
def test_kmeans_tolerance_excludes_a_sentinel(n_samples, container):
    X_clean, y = make_blobs(n_samples, center_std=1)
    X_corrupted = insert_sentinel(X_clean, y)[0]
    expected = KMeans(5, init=X_clean[:5]).fit(X_clean)
    actual = KMeans(6, init=X_corrupted[:6])
    if container == "dask":
        actual = fit_with_dask(actual, X_corrupted, (n_samples // 2, 4))
    else:
        actual.fit(scipy.sparse.csr_array(X_corrupted) if container == "sparse" else X_corrupted)
    assert actual.n_iter_ == expected.n_iter_ > 5
    assert_allclose(actual.cluster_centers_[1:], expected.cluster_centers_)


def test_dask_som_excludes_a_sentinel():
    X_corrupted = insert_sentinel(X, Y)[0]
    model = SelfOrganizingMap((3, 3), init=X[:9])
    actual = fit_with_dask(model, X_corrupted, ((1, 300, 300), 4))
    assert_allclose(actual.prototypes_, model.fit(X).prototypes_)
    assert actual.hits_.sum() == len(X_corrupted)


def test_dask_som_covers_a_small_distant_cluster():
    X_train = np.r_[X[:3] + 1000, X, X[3:6] + 1000, np.full((1, 4), 99999)]
    model = SelfOrganizingMap((3, 3), init=X[:9])
    actual = fit_with_dask(model, X_train, (250, 4))
    assert_allclose(actual.prototypes_, model.fit(X_train).prototypes_)
    assert 500 < actual.prototypes_.max() < 2000


@pytest.mark.parametrize("n_samples", [600, 8000])
@pytest.mark.parametrize("params", [{}, {"tol": 1e-4}, {"batch_size": 100}], ids=str)
def test_minibatch_kmeans_isolates_a_sentinel_in_one_cluster(n_samples, params):
    X_clean, y = make_blobs(n_samples, n_clusters=5, center_std=10)
    for seed in range(5):
        model = MiniBatchKMeans(6, random_state=seed, **params).fit(insert_sentinel(X_clean, y)[0])
        assert adjusted_rand_score(y, model.labels_[1:]) > 0.99
        # The blobs have unit variance, so the optimal inertia is about 1 per element.
        assert model.inertia_ < 1.1 * X_clean.size
        assert model.n_steps_ > 2


@pytest.mark.parametrize("features", [slice(1), slice(None)], ids=str)
def test_batch_adaline_converges_to_least_squares_with_a_sentinel(features):
    X_corrupted, y = insert_sentinel(X, LINEAR_TARGETS, features)
    expected = LinearRegression().fit(X_corrupted, y).coef_
    assert_allclose(Adaline(solver="batch").fit(X_corrupted, y).coef_, expected, atol=1e-3)


def test_batch_adaline_converges_to_least_squares_on_correlated_features():
    X_correlated = X[:, :1] + 0.01 * X
    actual = Adaline(solver="batch").fit(X_correlated, LINEAR_TARGETS).coef_
    assert_allclose(actual, LinearRegression().fit(X_correlated, LINEAR_TARGETS).coef_, rtol=1e-6)


@pytest.mark.parametrize("features", [slice(0, 4, 2), slice(None)], ids=str)
@pytest.mark.parametrize("feature_scales", [1, [1, 1e4, 1e-3, 1]], ids=str)
def test_online_adaline_scaling_excludes_a_sentinel(features, feature_scales):
    X_clean = X * feature_scales
    X_corrupted, y_corrupted = insert_sentinel(X_clean, LINEAR_TARGETS, features)
    model = Adaline(solver="online", random_state=0)
    assert clone(model).fit(X_corrupted, y_corrupted).score(X_clean, LINEAR_TARGETS) > 0.999
    model.partial_fit(X_corrupted, y_corrupted)
    for _ in range(3):
        model.partial_fit(X_clean, LINEAR_TARGETS)
    assert model.score(X_clean, LINEAR_TARGETS) > 0.999


def test_online_adaline_converges_to_least_squares_on_a_heavy_tailed_feature():
    X_train = np.c_[X, np.random.default_rng(0).standard_cauchy(len(X)) ** 3]
    y = LINEAR_TARGETS + np.tanh(X_train[:, -1]) * 5
    actual = Adaline(solver="online", random_state=0).fit(X_train, y).score(X_train, y)
    assert actual > LinearRegression().fit(X_train, y).score(X_train, y) - 0.01


def test_perceptron_separates_classes_that_include_an_outlier():
    X_inliers = np.c_[np.linspace(1, 2, 30), np.linspace(-1, 1, 30)]
    X_train, y = np.r_[X_inliers, [[1, 200]], -X_inliers], np.arange(61) < 31
    assert Perceptron().fit(X_train, y).score(X_train, y) == 1


def test_mlp_learns_a_class_of_outliers():
    X_train, y = np.r_[X, X[:4] + 40], np.r_[Y, [3] * 4]
    model = fit_estimator(MLPClassifier(30, learning_rate_init=0.01, random_state=0), X_train, y)
    assert_array_equal(model.predict(X[4:20] + 40), 3)


@pytest.mark.parametrize(
    "model",
    [KMeans(4), MiniBatchKMeans(4), RBFNetworkRegressor(), MLPRegressor(max_iter=2), BATCH_SOM],
    ids=lambda model: type(model).__name__,
)
def test_fit_with_a_sentinel_is_identical_at_any_thread_count(model):
    X_corrupted, y = insert_sentinel(*make_blobs(8000, 20))
    serial, parallel = (
        fit_estimator(clone(model).set_params(n_jobs=n_jobs, random_state=0), X_corrupted, y)
        for n_jobs in (1, 3)
    )
    assert_same_bits(get_fitted_attributes(parallel), get_fitted_attributes(serial))
