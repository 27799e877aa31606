"""`LinearSVC` against liblinear at a tight tolerance."""

import numpy as np
import pytest
from sklearn import svm
from sklearn.datasets import load_breast_cancer

from datasets import make_blobs
from mlx.svm import LinearSVC

FORMULATIONS = [{}, {"loss": "hinge"}, {"penalty": "l1"}]


def compute_primal_objective(model, X, y):
    signs = np.where(y == 1, 1, -1)
    hinge_losses = np.maximum(0, 1 - signs * (X @ model.coef_[0] + model.intercept_[0]))
    coefficients = np.r_[model.coef_[0], model.intercept_]
    penalty = abs(coefficients).sum() if model.penalty == "l1" else coefficients @ coefficients / 2
    return penalty + model.C * (hinge_losses ** (1 if model.loss == "hinge" else 2)).sum()


@pytest.mark.parametrize("formulation", FORMULATIONS, ids=str)
@pytest.mark.parametrize(
    ("n_samples", "n_features", "n_classes"), [(600, 7, 2), (400, 19, 4), (90, 300, 3)]
)
@pytest.mark.parametrize(
    "extra_params",
    [{"class_weight": {1: 2}}, {"fit_intercept": False}, {"intercept_scaling": 3}],
    ids=str,
)
def test_linear_svc_matches_liblinear_optimum(
    formulation, n_samples, n_features, n_classes, extra_params
):
    X, y = make_blobs(n_samples, n_features, n_classes, center_std=0.4)
    weights = np.random.default_rng(0).integers(0, 3, n_samples)
    params = dict(C=0.1, random_state=0, **formulation, **extra_params)
    model = LinearSVC(tol=1e-6, **params).fit(X, y, weights)
    reference = svm.LinearSVC(tol=1e-7, max_iter=10**6, **params).fit(X, y, weights)
    np.testing.assert_allclose(model.coef_, reference.coef_, atol=1e-4)
    np.testing.assert_allclose(
        model.decision_function(X), reference.decision_function(X), atol=1e-3
    )
    np.testing.assert_array_equal(model.coef_ == 0, reference.coef_ == 0)
    assert (model.predict(X) == reference.predict(X)).mean() > 0.99  # samples on two margins tie


@pytest.mark.filterwarnings("ignore:Liblinear failed")
@pytest.mark.parametrize("formulation", FORMULATIONS, ids=str)
def test_linear_svc_converges_on_unscaled_features(formulation):
    X, y = load_breast_cancer(return_X_y=True)
    model, reference = (
        estimator_class(random_state=0, **formulation).fit(X, y)
        for estimator_class in (LinearSVC, svm.LinearSVC)
    )
    assert compute_primal_objective(model, X, y) <= compute_primal_objective(reference, X, y)
    assert model.score(X, y) > 0.95


def test_linear_svc_is_independent_of_n_jobs_in_high_dimensions():
    X, y = make_blobs(200, 500, 5, np.float32, center_std=0.1)
    serial, parallel = (
        LinearSVC(random_state=1, n_jobs=n_jobs).fit(X, y).coef_ for n_jobs in (1, 3)
    )
    np.testing.assert_array_equal(serial, parallel)


@pytest.mark.parametrize(
    "params",
    [
        {"multi_class": "crammer_singer"},
        {"penalty": "l1", "loss": "hinge"},
        {"intercept_scaling": 0},
        {"C": np.inf},
    ],
    ids=str,
)
def test_linear_svc_rejects_invalid_params(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        LinearSVC(**params).fit(*make_blobs())


@pytest.mark.parametrize(
    ("n_samples", "n_features", "formulation"),
    [(100, 1500, {}), (150, 200, FORMULATIONS[1]), (500, 20, FORMULATIONS[2])],
)
def test_linear_svc_handles_uncentered_features(n_samples, n_features, formulation):
    X, y = make_blobs(n_samples, n_features, 2, center_std=0.7)
    assert LinearSVC(**formulation).fit(X + 100, y).score(X + 100, y) > 0.95


def test_linear_svc_uses_assigned_coefficients():
    X, y = make_blobs(n_clusters=2)
    model = LinearSVC().fit(X, y)
    model.coef_, model.intercept_ = np.eye(1, 4, dtype=np.float32), 0.5
    np.testing.assert_array_equal(model.decision_function(X), X[:, 0] + 0.5)


def test_linear_svc_sparsify_and_densify_preserve_coefficients():
    X, y = make_blobs(90, 12)
    model = LinearSVC(penalty="l1", C=0.01).fit(X, y)
    dense_coef, expected = model.coef_, model.decision_function(X)
    assert model.sparsify().coef_.nnz == np.count_nonzero(dense_coef) < dense_coef.size
    np.testing.assert_array_equal(model.decision_function(X), expected)
    model.coef_ = 2 * model.coef_
    np.testing.assert_array_equal(model.sparsify().densify().coef_, 2 * dense_coef)
