"""`Adaline` against least squares and the delta rule."""

import numpy as np
import pytest
import sklearn.linear_model

from datasets import make_blobs
from mlx.linear_model import Adaline

parametrize_solver = pytest.mark.parametrize("solver", ["analytic", "batch", "online"])
X = make_blobs(400, 11, center_std=0.3)[0]
TARGETS = X @ np.arange(11) + 3 + np.random.default_rng(1).normal(size=400)


@parametrize_solver
@pytest.mark.parametrize("momentum", [0, 0.5])
@pytest.mark.parametrize("seed", range(5))
def test_adaline_fits_textbook_line(solver, momentum, seed):
    model = Adaline(solver, fit_intercept=False, momentum=momentum, random_state=seed)
    model.fit([[0.1], [0.9], [2.1], [2.9], [4.1]], [0, 1, 2, 3, 4])
    # The least-squares slope through the origin is sum(x * y) / sum(x * x) = 30.2 / 30.45.
    assert model.coef_[0] == pytest.approx(0.99179, abs=0.02 if solver == "online" else 1e-5)
    assert model.intercept_ == 0


@parametrize_solver
@pytest.mark.parametrize("momentum", [0, 0.9])
def test_adaline_default_learning_rate_handles_any_feature_scale(solver, momentum):
    samples = X * np.geomspace(1e-6, 1e6, 11) + np.geomspace(1, 1e9, 11)
    weights = np.arange(400) % 4 / 3
    model = Adaline(solver, momentum=momentum, random_state=0).fit(samples, TARGETS, weights)
    expected = sklearn.linear_model.LinearRegression().fit(X, TARGETS, weights).predict(X)
    tolerance = {"analytic": 1e-8, "batch": 0.05, "online": 0.3}[solver]
    assert np.std(model.predict(samples) - expected) < tolerance


def test_adaline_analytic_solver_handles_collinear_and_constant_features():
    samples = np.c_[X, X[:, 0], np.ones(400), X[:, 1] + 1e-5 * X[::-1, 2]]
    expected = (
        sklearn.linear_model.LinearRegression(tol=1e-12).fit(samples, TARGETS).predict(samples)
    )
    np.testing.assert_allclose(
        Adaline().fit(samples, TARGETS).predict(samples), expected, atol=1e-6
    )


RANK_DEFICIENT_SAMPLES = {
    "15x30": np.random.default_rng(0).uniform(size=(15, 30)),
    "square": np.random.default_rng(0).uniform(size=(40, 40)),
    "100x300": np.random.default_rng(0).normal(size=(100, 300)),
    "duplicate": np.c_[X, X[:, 0]],
    "linear_combination": np.c_[X, 0.3 * X[:, 0] - 7 * X[:, 1]],
    "one_hot": np.c_[X, np.eye(3)[np.arange(400) % 3]],
    "mixed_units": np.c_[X, X[:, :3]] * np.geomspace(1e-8, 1e8, 14),
}


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("name", RANK_DEFICIENT_SAMPLES)
def test_adaline_analytic_solver_returns_minimum_norm_solution(name, fit_intercept):
    samples = RANK_DEFICIENT_SAMPLES[name]
    rng = np.random.default_rng(2)
    y, weights = rng.normal(size=len(samples)), rng.integers(0, 4, len(samples))
    repeated_rows = rng.permutation(np.repeat(np.arange(len(samples)), weights))
    X_repeated, y_repeated = samples[repeated_rows], y[repeated_rows]
    X_offset, y_offset = fit_intercept * X_repeated.mean(axis=0), fit_intercept * y_repeated.mean()
    # The solution has the minimum norm on standardized features. 1e-10 is lstsq's rcond.
    scales = np.sqrt(np.mean((X_repeated - X_offset) ** 2, axis=0))
    expected = np.linalg.lstsq((X_repeated - X_offset) / scales, y_repeated - y_offset, 1e-10)[0]
    for model in (
        Adaline(fit_intercept=fit_intercept).fit(samples, y, weights),
        Adaline(fit_intercept=fit_intercept).fit(X_repeated, y_repeated),
    ):
        np.testing.assert_allclose(model.coef_ * scales, expected, rtol=0, atol=1e-10)
        assert model.intercept_ == pytest.approx(y_offset - X_offset / scales @ expected, abs=1e-9)


@pytest.mark.parametrize("solver", ["batch", "online"])
@pytest.mark.parametrize("momentum", [0, 0.6])
def test_adaline_fixed_learning_rate_follows_delta_rule(solver, momentum):
    params = {
        "learning_rate": 0.01,
        "momentum": momentum,
        "shuffle": False,
        "record_path": True,
        "tol": None,
    }
    design_matrix, path, velocity = np.c_[X, np.ones(400)], [np.zeros(12)], 0
    # Two epochs, each of 400 single-sample batches or of one full batch.
    for batch in 2 * (np.arange(400)[:, None].tolist() if solver == "online" else [np.arange(400)]):
        residuals = TARGETS[batch] - design_matrix[batch] @ path[-1]
        velocity = momentum * velocity + 0.01 * residuals @ design_matrix[batch] / len(batch)
        path.append(path[-1] + velocity)
    for model in (
        Adaline(solver, max_iter=2, **params).fit(X, TARGETS),
        Adaline(solver, **params).partial_fit(X, TARGETS).partial_fit(X, TARGETS),
    ):
        np.testing.assert_allclose(model.path_, path, atol=1e-10)
        np.testing.assert_array_equal(np.r_[model.coef_, model.intercept_], model.path_[-1])
        assert model.loss_curve_[1] < model.loss_curve_[0]


@pytest.mark.parametrize("batch_size", [1, 50])
def test_adaline_partial_fit_converges_with_default_learning_rate(batch_size):
    model = Adaline("online", random_state=0)
    # Five epochs.
    for batch in 5 * np.arange(400).reshape(-1, batch_size).tolist():
        model.partial_fit(1000 * X[batch] + 1e5, TARGETS[batch])
    assert model.score(1000 * X + 1e5, TARGETS) > 0.99


@pytest.mark.parametrize(
    ("solver", "learning_rate"), [("batch", 1.7), ("batch", 50), ("online", 0.25), ("online", 50)]
)
def test_adaline_raises_on_divergence(solver, learning_rate):
    with pytest.raises(ValueError, match=f"diverged: learning_rate={learning_rate} "):
        Adaline(solver, learning_rate=learning_rate, random_state=0).fit(X, TARGETS)


@pytest.mark.parametrize(("solver", "learning_rate"), [("batch", 0.01), ("online", "auto")])
def test_adaline_does_not_mistake_oscillation_for_convergence(solver, learning_rate):
    model = Adaline(
        solver, learning_rate=learning_rate, momentum=0.95, fit_intercept=False, random_state=0
    )
    model.fit([[0.1], [0.9], [2.1], [2.9], [4.1]], [0, 1, 2, 3, 4])
    assert model.coef_[0] == pytest.approx(0.99179, abs=0.02)  # the least-squares slope


@parametrize_solver
def test_adaline_coefficients_are_invariant_to_target_offset(solver):
    reference, shifted = (
        Adaline(solver, random_state=0).fit(X, TARGETS + shift) for shift in (0, 1.7e9)
    )
    np.testing.assert_allclose(shifted.coef_, reference.coef_, atol=1e-5)


def test_adaline_detects_divergence_across_partial_fit_calls():
    model = Adaline("batch", learning_rate=1.7)
    with pytest.raises(ValueError, match="diverged"):
        [model.partial_fit(X, TARGETS) for _ in range(200)]
