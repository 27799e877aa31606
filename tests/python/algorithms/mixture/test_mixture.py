"""`GaussianMixture` and its classifier against a reference EM step, scikit-learn and mclust."""

import numpy as np
import pytest
import sklearn.mixture
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal

from datasets import EDGE_CASES, FAITHFUL, make_blobs, make_edge_case_data
from mlx.mixture import GaussianMixture, GaussianMixtureClassifier

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
parametrize_covariance_type = pytest.mark.parametrize(
    "covariance_type", ["full", "tied", "diag", "spherical"]
)
FITTED_ATTRIBUTES = ["weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_"]


def get_full_covariances(model):
    """Returns the covariances with shape (n_components, n_features, n_features)."""
    n_components, n_features = model.means_.shape
    if model.covariance_type in ("full", "tied"):
        return np.broadcast_to(model.covariances_, (n_components, n_features, n_features))
    return model.covariances_.reshape(n_components, -1, 1) * np.eye(n_features)


def run_reference_em_step(X, weights, means, covariances, covariance_type, reg_covar):
    """Returns (weights, means, covariances) after one EM step, and the lower bound before it."""
    log_densities = []
    for mean, covariance in zip(means, covariances, strict=True):
        squared_mahalanobis = np.sum((X - mean) * np.linalg.solve(covariance, (X - mean).T).T, 1)
        log_determinant = np.linalg.slogdet(2 * np.pi * covariance)[1]
        log_densities.append(-0.5 * (squared_mahalanobis + log_determinant))
    log_joint = np.log(weights) + np.transpose(log_densities)
    responsibilities = softmax(log_joint, axis=1)
    weights, means = (
        responsibilities.mean(0),
        responsibilities.T @ X / responsibilities.sum(0)[:, None],
    )
    regularization = reg_covar * np.eye(X.shape[1])
    covariances = np.array(
        [np.cov(X.T, aweights=w, bias=True) + regularization for w in responsibilities.T]
    )
    if covariance_type == "tied":
        covariances[:] = np.tensordot(weights, covariances, 1)
    elif covariance_type == "diag":
        covariances *= np.eye(X.shape[1])
    elif covariance_type == "spherical":
        # The identity matrix times each component's mean variance.
        covariances = np.einsum("kii,ab->kab", covariances, np.eye(X.shape[1])) / X.shape[1]
    return weights, means, covariances, logsumexp(log_joint, axis=1).mean()


def make_identity_init(means, covariance_type):
    n_components, n_features = means.shape
    precisions = {
        "full": [np.eye(n_features)] * n_components,
        "tied": np.eye(n_features),
        "diag": np.ones((n_components, n_features)),
        "spherical": np.ones(n_components),
    }
    return {
        "weights_init": np.full(n_components, 1 / n_components),
        "means_init": means,
        "precisions_init": np.array(precisions[covariance_type]),
    }


@parametrize_covariance_type
@pytest.mark.parametrize("n_features", [1, 2, 5, 10, 11, 16, 23, 37])
def test_mixture_em_steps_match_sklearn(covariance_type, n_features):
    X = make_blobs(1500, n_features, 5, center_std=2 / n_features**0.5)[0]
    params = make_identity_init(X[:5], covariance_type) | {
        "covariance_type": covariance_type,
        "max_iter": 6,
        "tol": 0,
    }
    params["reg_covar"] = 0.01
    model = GaussianMixture(5, **params).fit(X)
    reference = sklearn.mixture.GaussianMixture(5, **params).fit(X)
    for name in [*FITTED_ATTRIBUTES, "lower_bounds_", "lower_bound_", "n_iter_", "converged_"]:
        assert_allclose(getattr(model, name), getattr(reference, name), 1e-8, 1e-10, err_msg=name)
    for method in ("predict", "predict_proba", "score_samples", "score", "bic", "aic"):
        assert_allclose(getattr(model, method)(X), getattr(reference, method)(X), 1e-8, 1e-10)


@parametrize_covariance_type
@pytest.mark.parametrize("dataset", EDGE_CASES)
@pytest.mark.parametrize("n_features", [3, 13])
def test_mixture_em_step_matches_reference_on_edge_case_data(covariance_type, dataset, n_features):
    X = make_edge_case_data(dataset, 700, n_features)
    reg_covar = 1e-6 * X.var(0).min()
    model = GaussianMixture(
        4,
        covariance_type=covariance_type,
        reg_covar=reg_covar,
        max_iter=1,
        warm_start=True,
        random_state=0,
    ).fit(X)
    origin = X[0]
    weights, means, covariances, lower_bound = run_reference_em_step(
        X - origin,
        model.weights_,
        model.means_ - origin,
        get_full_covariances(model),
        covariance_type,
        reg_covar,
    )
    model.fit(X)
    assert_allclose(model.weights_, weights, 1e-6)
    assert_allclose((model.means_ - origin) / X.std(0), means / X.std(0), atol=1e-6)
    # scales[k, i, j] is the product of the standard deviations of features i and j in component k.
    scales = np.sqrt(np.einsum("kii,kjj->kij", covariances, covariances))
    assert_allclose(get_full_covariances(model) / scales, covariances / scales, atol=1e-6)
    assert model.lower_bound_ == pytest.approx(lower_bound, 1e-8)


@pytest.mark.parametrize("n_features", [2, 12])
@pytest.mark.parametrize("offset", [12, 1e9])
def test_mixture_em_step_is_exact_from_distant_init(n_features, offset):
    X = make_blobs(400, n_features, center_std=0.3)[0]
    means = np.zeros((2, n_features))
    # A small offset moves only the second mean. A large one moves both, so neither becomes empty.
    means[:, 0] = (0, offset) if offset < 100 else offset
    model = GaussianMixture(2, reg_covar=1e-6, max_iter=1, **make_identity_init(means, "full")).fit(
        X
    )
    reference_step = run_reference_em_step(
        X, [0.5, 0.5], means, [np.eye(n_features)] * 2, "full", 1e-6
    )
    for actual, expected in zip(
        (model.weights_, model.means_, model.covariances_), reference_step, strict=False
    ):
        # The absolute tolerance is 0 for the weights, which are the only 1D array.
        assert_allclose(actual, expected, 1e-6, 1e-9 * abs(expected).max() * (actual.ndim > 1))


@pytest.mark.parametrize(
    ("covariance_type", "log_likelihood", "n_parameters"),
    [
        ("full", -1130.2639602, 11),
        ("tied", -1140.1867594, 8),
        ("diag", -1147.8063525, 9),
        ("spherical", -1709.5292822, 7),
    ],
)
def test_mixture_matches_mclust_on_old_faithful(covariance_type, log_likelihood, n_parameters):
    model = GaussianMixture(
        2, covariance_type=covariance_type, tol=1e-12, max_iter=1000, random_state=0
    ).fit(FAITHFUL)
    # FAITHFUL has 272 samples, and `score` is the mean log-likelihood.
    assert model.score(FAITHFUL) * 272 == pytest.approx(log_likelihood, abs=1e-5)
    assert model.bic(FAITHFUL) == pytest.approx(n_parameters * np.log(272) - 2 * log_likelihood)


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag"])
def test_mixture_is_invariant_to_feature_scale(covariance_type):
    X, scales = make_blobs(center_std=1.5)[0], np.array([1e-9, 1, 1e6, 1e-3])
    model = GaussianMixture(
        3, covariance_type=covariance_type, init_params="random", random_state=0, max_iter=30, tol=0
    )
    assert_allclose(
        model.fit(X * scales).predict_proba(X * scales), model.fit(X).predict_proba(X), atol=1e-7
    )


@parametrize_covariance_type
def test_mixture_constant_feature_does_not_inflate_small_variances(covariance_type):
    X, y = make_blobs(center_std=8)
    X = np.c_[X * 1e-7, np.full(300, 5.0)]
    model = GaussianMixture(3, covariance_type=covariance_type, random_state=0).fit(X)
    assert model.predict_proba(X).max(1).min() > 0.999
    assert len(set(zip(model.labels_, y, strict=True))) == 3


@parametrize_covariance_type
@pytest.mark.parametrize("reg_covar", [0, 1e-6, "auto"])
@pytest.mark.parametrize("init_params", ["kmeans", "k-means++", "random", "random_from_data"])
def test_mixture_stays_finite_when_components_collapse(covariance_type, reg_covar, init_params):
    collinear = np.arange(30.0)[:, None] * [1, 2, 3]
    for X in (
        np.repeat(np.eye(3), 10, axis=0),
        collinear,
        np.r_[collinear, [[1e6, 0, 0]]],
        np.eye(14)[:6],
    ):
        model = GaussianMixture(
            5,
            covariance_type=covariance_type,
            reg_covar=reg_covar,
            init_params=init_params,
            random_state=0,
        ).fit(X)
        assert all(np.isfinite(getattr(model, name)).all() for name in FITTED_ATTRIBUTES)
        assert_allclose(model.predict_proba(X).sum(1), 1)


def test_mixture_tied_covariance_is_accurate_for_distant_clusters_without_floor():
    X, y = make_blobs(900, 12, center_std=1e8)
    model = GaussianMixture(3, covariance_type="tied", reg_covar=0, random_state=0).fit(X)
    assert_allclose(
        model.covariances_,
        np.mean([np.cov(X[y == label].T, bias=True) for label in range(3)], 0),
        atol=1e-6,
    )


def test_mixture_keeps_best_restart():
    X = make_blobs(400, 2, 8)[0]
    lower_bounds = [
        GaussianMixture(8, n_init=n_init, init_params="random_from_data", random_state=0)
        .fit(X)
        .lower_bound_
        for n_init in (1, 3, 20)
    ]
    assert lower_bounds[0] <= lower_bounds[1] <= lower_bounds[2] > lower_bounds[0]


def test_mixture_warm_start_continues_em():
    X = make_blobs(center_std=1)[0]
    model = GaussianMixture(3, max_iter=2, tol=0, warm_start=True, random_state=0).fit(X).fit(X)
    assert_array_equal(
        model.means_, GaussianMixture(3, max_iter=4, tol=0, random_state=0).fit(X).means_
    )
    with pytest.raises(ValueError, match="n_components"):
        model.set_params(n_components=2).fit(X)


def test_mixture_preserves_means_init_order_even_with_empty_component():
    X = np.r_[
        make_blobs(n_features=1, n_clusters=1, center_std=0)[0],
        make_blobs(100, 1, 1, center_std=0)[0] + 9,
    ]
    for means in ([[9], [0]], [[18], [8]]):
        assert_allclose(
            GaussianMixture(2, means_init=means, tol=1e-9, max_iter=999).fit(X).weights_,
            [0.25, 0.75],
            atol=0.01,
        )


@parametrize_covariance_type
def test_mixture_samples_match_fitted_distribution(covariance_type):
    X = make_blobs(300, 3)[0] @ [[1, 1, 0], [0, 2, 1], [0, 0, 1]]
    model = GaussianMixture(3, covariance_type=covariance_type, random_state=0).fit(
        X[:250], sample_weight=np.arange(250) % 3 + 1
    )
    samples, components = model.sample(90_000)
    assert_allclose(np.bincount(components) / 90_000, model.weights_, atol=0.01)
    for component, covariance in enumerate(get_full_covariances(model)):
        assert_allclose(
            samples[components == component].mean(0), model.means_[component], atol=0.08
        )
        assert_allclose(np.cov(samples[components == component].T), covariance, 0.05, 0.12)


def test_mixture_predict_uses_assigned_parameters():
    X = make_blobs()[0]
    model = GaussianMixture(3, random_state=0).fit(X)
    for name in ("weights_", "means_", "covariances_", "precisions_cholesky_"):
        setattr(model, name, getattr(model, name)[::-1])
    # Reversing the three components maps each label to 2 - label.
    assert_array_equal(model.predict(X), 2 - model.labels_)
    for invalid_means in (np.zeros((2, 4)), None):
        with pytest.raises(ValueError, match="means_ must have the shape"):
            model.means_ = invalid_means
    assert_array_equal(model.predict(X), 2 - model.labels_)


def test_mixture_preserves_float32_and_predict_agrees_on_near_tie():
    model = GaussianMixture(2, means_init=[[-1], [1]]).fit(np.float32([[-2], [-1], [1], [2]]))
    assert {getattr(model, name).dtype for name in FITTED_ATTRIBUTES} == {np.dtype("f4")}
    samples = np.float32([[1e-10], [-1e-10]])
    assert (
        model.predict_proba(samples).argmax(1).tolist() == model.predict(samples).tolist() == [1, 0]
    )


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"weights_init": [0.5, 0.6]}, "weights_init must sum to 1"),
        ({"weights_init": [1.5, -0.5]}, "weights_init must be at least 0"),
        ({"means_init": np.zeros((4, 2))}, r"means_init must have the shape \(2, 4\)"),
        ({"means_init": np.full((2, 4), np.nan)}, "means_init contains nan"),
        ({"precisions_init": np.ones((2, 4, 4))}, "positive-definite"),
        ({"precisions_init": np.triu(np.ones((2, 4, 4)))}, "symmetric"),
        ({"precisions_init": [1, 0], "covariance_type": "spherical"}, "should be positive"),
        ({"reg_covar": -1}, "reg_covar must be at least 0"),
        ({"n_components": 301}, "n_samples = 300"),
    ],
)
def test_mixture_rejects_invalid_params(params, message):
    with pytest.raises(ValueError, match=message):
        GaussianMixture(**{"n_components": 2} | params).fit(make_blobs()[0])


def test_mixture_rejects_excessive_memory_and_overflow():
    with pytest.raises(MemoryError, match="use covariance_type='diag'"):
        GaussianMixture().fit(np.zeros((2, 2_000_000)))
    with pytest.raises(ValueError, match="rescale"):
        GaussianMixture().fit([[0], [1e-100]]).predict([[1e100]])


@parametrize_covariance_type
def test_mixture_classifier_applies_bayes_rule(covariance_type):
    X, y = make_blobs(600, 3, 6, center_std=2)
    priors = [0.2, 0.5, 0.3]
    model = GaussianMixtureClassifier(
        2, covariance_type=covariance_type, priors=priors, random_state=0
    ).fit(X, y % 3)
    # The classifier stores one covariance per component even if they are tied within a class.
    model.covariance_type = covariance_type.replace("tied", "full")
    densities = np.array(
        [
            multivariate_normal(mean, covariance).pdf(X)
            for mean, covariance in zip(model.means_, get_full_covariances(model), strict=True)
        ]
    )
    # Sums the 2 components of each of the 3 classes.
    joint = (model.weights_[:, None] * densities).reshape(3, 2, -1).sum(1).T * priors
    assert_allclose(model.predict_joint_log_proba(X), np.log(joint))
    assert_allclose(model.predict_proba(X), joint / joint.sum(1, keepdims=True), atol=1e-12)
    class_mixture = GaussianMixture(2, covariance_type=covariance_type, random_state=0).fit(
        X[y % 3 == 1]
    )
    assert_allclose(model.means_[model.component_classes_ == 1], class_mixture.means_, atol=1e-4)


def test_mixture_classifier_handles_tiny_and_zero_weight_classes():
    X, y = make_blobs()
    # Class 3 has one sample and gets one component. Class 4 has zero weight and gets none.
    y[0], y[1] = 3, 4
    model = GaussianMixtureClassifier(2, random_state=0).fit(X, y, np.arange(300) != 1)
    assert np.bincount(model.component_classes_).tolist() == [2, 2, 2, 1]
    assert model.predict(X[:1]) == 3
    assert not model.predict_proba(X)[:, 4].any()


@pytest.mark.parametrize("n_features", [1, 7, 8, 37])
def test_mixture_score_samples_is_independent_of_batch_size(n_features):
    X = make_blobs(300, n_features)[0]
    model = GaussianMixture(3, random_state=0).fit(X)
    batch_scores = [model.score_samples(batch) for batch in np.split(X[:20], 10)]
    assert_array_equal(np.concatenate(batch_scores), model.score_samples(X[:20]))


@pytest.mark.parametrize("n_features", [48, 49, 96, 301])
@pytest.mark.parametrize("max_exponent", [0, 130])
def test_mixture_cholesky_factor_matches_numpy_in_high_dimensions(n_features, max_exponent):
    rng = np.random.default_rng(n_features)
    X = rng.normal(size=(2 * n_features, n_features)) + rng.normal(size=(2 * n_features, 1))
    scales = np.logspace(-max_exponent, max_exponent, n_features)
    model = GaussianMixture().fit(X * scales)
    covariance = np.cov(X.T, bias=True)
    expected = np.linalg.inv(np.linalg.cholesky(covariance)).T
    assert_allclose(model.precisions_cholesky_[0] * scales[:, None], expected, atol=1e-10)
