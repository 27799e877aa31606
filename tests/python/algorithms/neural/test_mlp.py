"""`MLPClassifier` and `MLPRegressor` against finite differences and scikit-learn."""

import copy
from types import SimpleNamespace

import numpy as np
import pytest
import sklearn.neural_network
from scipy.special import expit
from sklearn.datasets import load_iris
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

import mlx.classic
from datasets import make_blobs
from estimators import get_fitted_attributes
from mlx.neural_network import MLPClassifier, MLPRegressor, activate

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

SLOPE = 0.7
REFERENCE_ACTIVATIONS = {
    "identity": lambda z: z,
    "logistic": lambda z: expit(SLOPE * z),
    "tanh": np.tanh,
    "relu": lambda z: np.maximum(z, 0),
    "softplus": lambda z: np.logaddexp(0, z),
    "piecewise_linear": lambda z: np.clip(0.5 + SLOPE * z, 0, 1),
    "heaviside": lambda z: np.heaviside(z, 0),
}
X, Y = make_blobs(70, 5, center_std=0.5)
SAMPLE_WEIGHT = np.random.default_rng(0).uniform(0.5, 2, len(X))
TARGETS_BY_TASK = {
    "binary": Y % 2,
    "multiclass": Y,
    "regression": np.sin(X[:, :2]),
    "poisson": 1.0 * Y,
}


def make_mlp(task, module=None, **params):
    """Returns the estimator for `task`, from `module` if that is not None."""
    estimator_class = MLPClassifier if task in ("binary", "multiclass") else MLPRegressor
    estimator_class = getattr(module, estimator_class.__name__, estimator_class)
    return estimator_class(
        random_state=0, **params, **({"loss": "poisson"} if task == "poisson" else {})
    )


@pytest.mark.parametrize("name", REFERENCE_ACTIVATIONS)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_activate_matches_reference(name, dtype):
    magnitudes = np.geomspace(1e-20, 1e20, 300)
    z = np.r_[-magnitudes, 0, magnitudes, np.linspace(-20, 20, 999)].astype(dtype)
    actual = activate(z, name, SLOPE)
    assert actual.dtype == dtype
    np.testing.assert_allclose(
        actual,
        REFERENCE_ACTIVATIONS[name](z.astype(float)),
        30 * np.finfo(dtype).eps,  # rtol
        1e-7 if name == "piecewise_linear" else 1e-34,  # atol
    )
    assert np.isnan(activate([np.nan], name))


def compute_reference_loss(model, task):
    outputs, y = X, TARGETS_BY_TASK[task]
    for depth, (coef, intercept) in enumerate(zip(model.coefs_, model.intercepts_, strict=True)):
        outputs = (
            REFERENCE_ACTIVATIONS[model.activation](outputs) if depth else outputs
        ) @ coef + intercept
    if task == "regression":
        losses = ((outputs - y) ** 2).sum(1) / 2
    elif task == "poisson":
        losses = np.exp(outputs[:, 0]) - y * outputs[:, 0]
    else:
        # A binary model has one logit, and that of class 0 is 0.
        outputs = np.c_[0 * outputs, outputs] if task == "binary" else outputs
        losses = np.logaddexp.reduce(outputs, 1) - outputs[np.arange(len(y)), y]
    return (
        SAMPLE_WEIGHT @ losses + model.alpha / 2 * sum((coef**2).sum() for coef in model.coefs_)
    ) / SAMPLE_WEIGHT.sum()


@pytest.mark.parametrize("activation", list(REFERENCE_ACTIVATIONS)[:-1])  # not "heaviside"
@pytest.mark.parametrize("task", TARGETS_BY_TASK)
def test_mlp_gradients_match_finite_differences(activation, task):
    params = {"solver": "sgd", "momentum": 0, "alpha": 0.3, "slope": SLOPE, "max_iter": 1}
    model = make_mlp(task, hidden_layer_sizes=(9, 4), activation=activation, **params)
    model.fit(X, TARGETS_BY_TASK[task])
    # One full-batch step changes each parameter by -learning_rate_init * gradient.
    updated = copy.deepcopy(model).partial_fit(X, TARGETS_BY_TASK[task], SAMPLE_WEIGHT)
    perturbed = SimpleNamespace(**copy.deepcopy(get_fitted_attributes(model)), **model.get_params())
    for parameters, updated_parameters in zip(
        perturbed.coefs_ + perturbed.intercepts_, updated.coefs_ + updated.intercepts_, strict=True
    ):
        for index in np.ndindex(parameters.shape):
            original, losses = parameters[index], []
            for delta in (1e-6, -1e-6):
                parameters[index] = original + delta
                losses.append(compute_reference_loss(perturbed, task))
            parameters[index] = original
            actual = (original - updated_parameters[index]) / 1e-3  # learning_rate_init
            assert actual == pytest.approx((losses[0] - losses[1]) / 2e-6, abs=1e-6)


@pytest.mark.parametrize("task", TARGETS_BY_TASK)
@pytest.mark.parametrize(
    "params",
    [
        {"solver": "adam", "batch_size": 1},
        {"solver": "adam", "batch_size": 700, "hidden_layer_sizes": (67, 130, 3)},
        {"solver": "sgd", "batch_size": 97, "learning_rate": "invscaling"},
        {"solver": "sgd", "nesterovs_momentum": False, "hidden_layer_sizes": ()},
    ],
    ids=str,
)
def test_mlp_training_matches_sklearn_from_same_init(task, params):
    samples, y, weights = (
        np.concatenate([array] * 10) for array in (X, TARGETS_BY_TASK[task], SAMPLE_WEIGHT)
    )
    params = {
        "hidden_layer_sizes": 20,
        "shuffle": False,
        "warm_start": True,
        "max_iter": 1,
        "alpha": 0.1,
    } | params
    # scikit-learn resets the optimizer at every warm start. mlx resets it when `solver`
    # changes, so the first fit uses the other solver.
    solver = params.get("solver", "adam")
    params["solver"] = "sgd" if solver == "adam" else "adam"
    model, reference = (
        make_mlp(task, module, **params).fit(samples, y)
        for module in (None, sklearn.neural_network)
    )
    model.coefs_, model.intercepts_ = reference.coefs_, reference.intercepts_
    for estimator in (model, reference):
        estimator.set_params(max_iter=2, solver=solver).fit(samples, y, weights)
    np.testing.assert_allclose(model.loss_curve_[1:], reference.loss_curve_[1:], rtol=1e-8)
    method = "predict_proba" if hasattr(model, "classes_") else "predict"
    np.testing.assert_allclose(getattr(model, method)(X), getattr(reference, method)(X), atol=1e-8)
    for name in ("t_", "n_layers_", "n_outputs_", "out_activation_"):
        assert getattr(model, name) == getattr(reference, name)


@pytest.mark.parametrize("task", TARGETS_BY_TASK)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_mlp_lbfgs_finds_optimum_of_convex_loss(task, dtype):
    params = {"hidden_layer_sizes": (), "solver": "lbfgs", "tol": 1e-8, "alpha": 0}
    model = make_mlp(task, **params).fit(X.astype(dtype), TARGETS_BY_TASK[task], SAMPLE_WEIGHT)
    assert model.loss_ == pytest.approx(
        make_mlp(task, sklearn.neural_network, **params)
        .fit(X, TARGETS_BY_TASK[task], SAMPLE_WEIGHT)
        .loss_,
        rel=1e-5,
    )
    assert (np.diff(model.loss_curve_) <= 0).all()


@pytest.mark.parametrize("solver", ["adam", "sgd"])
def test_mlp_repeated_partial_fit_matches_fit(solver):
    reference, incremental = (
        make_mlp("multiclass", solver=solver, batch_size=16, max_iter=4) for _ in range(2)
    )
    for _ in range(4):
        incremental.partial_fit(X, Y, classes=[0, 1, 2])
    assert incremental.loss_curve_ == reference.fit(X, Y).loss_curve_
    assert not hasattr(make_mlp("multiclass", solver="lbfgs"), "partial_fit")


@pytest.mark.parametrize("task", ["multiclass", "regression"])
def test_mlp_early_stopping_restores_best_epoch(task):
    params = {
        "early_stopping": True,
        "validation_fraction": 0.3,
        "learning_rate_init": 0.05,
        "tol": 0.001,
    }
    model = make_mlp(task, **params).fit(X, TARGETS_BY_TASK[task])
    best_epoch = int(np.argmax(model.validation_scores_)) + 1
    assert best_epoch < model.n_iter_ < 200
    np.testing.assert_array_equal(
        model.coefs_[0],
        make_mlp(task, max_iter=best_epoch, **params).fit(X, TARGETS_BY_TASK[task]).coefs_[0],
    )


@pytest.mark.parametrize("task", ["multiclass", "regression"])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"solver": "sgd"},
        {"solver": "sgd", "learning_rate": "invscaling"},
        # The rate is reduced after epoch 6.
        {"solver": "sgd", "learning_rate": "adaptive", "tol": 10, "n_iter_no_change": 4},
    ],
    ids=str,
)
def test_mlp_warm_start_resumes_optimizer(task, params, tmp_path):
    y, params = TARGETS_BY_TASK[task], params | {"batch_size": 16, "hidden_layer_sizes": 8}
    expected = make_mlp(task, max_iter=10, **params).fit(X, y)
    model = make_mlp(task, max_iter=7, warm_start=True, **params).fit(X, y)
    mlx.classic.save(model, tmp_path / "model")
    for resumed in (model, mlx.classic.load(tmp_path / "model")):
        resumed.set_params(max_iter=3).fit(X, y)
        assert resumed.loss_curve_ == expected.loss_curve_
        np.testing.assert_array_equal(resumed.coefs_[0], expected.coefs_[0])


@pytest.mark.parametrize(("max_iter", "learning_rate_init"), [(200, 1e-3), (20, 3e-3)])
def test_mlp_warm_start_restarts_finished_or_changed_adaptive_schedule(
    max_iter, learning_rate_init
):
    # With tol=10, no epoch after the first counts as an improvement.
    params = {"solver": "sgd", "learning_rate": "adaptive", "tol": 10, "warm_start": True}
    model = make_mlp("multiclass", max_iter=max_iter, **params).fit(X, Y)
    model.set_params(max_iter=2, learning_rate_init=learning_rate_init)
    expected = copy.deepcopy(model).set_params(learning_rate="constant").fit(X, Y)
    assert model.fit(X, Y).loss_curve_ == expected.loss_curve_


def test_mlp_plateau_stops_training_or_reduces_learning_rate():
    constant, adaptive = (
        make_mlp("multiclass", solver="sgd", learning_rate=schedule, tol=10).fit(X, Y)
        for schedule in ("constant", "adaptive")
    )
    # The first epoch sets the best loss, and each plateau takes n_iter_no_change + 1 = 11 epochs.
    # "adaptive" divides the rate by 5 five times, from 1e-3 to below 1e-6, before it stops.
    assert (constant.n_iter_, adaptive.n_iter_) == (12, 12 + 5 * 11)


@pytest.mark.parametrize(
    "params",
    [
        {"solver": "lbfgs"},
        {"learning_rate_init": 0.1},
        {"solver": "sgd", "learning_rate_init": 0.2},
    ],
    ids=str,
)
def test_mlp_learns_xor_with_two_hidden_units(params):
    samples, xor = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [0, 1, 1, 0]
    models = [
        MLPClassifier(2, "tanh", max_iter=2000, random_state=seed, **params) for seed in range(20)
    ]
    # The loss has local minima, so only some seeds succeed.
    assert sum(model.fit(samples, xor).score(samples, xor) == 1 for model in models) >= 5


def test_mlp_generalizes_on_iris():
    samples, species = load_iris(return_X_y=True)
    correct_counts = []
    for seed in range(15):
        X_train, X_test, y_train, y_test = train_test_split(
            scale(samples), species, test_size=75, stratify=species, random_state=seed
        )
        model = MLPClassifier(max_iter=500, random_state=seed).fit(X_train, y_train)
        correct_counts.append((model.predict(X_test) == y_test).sum())
    assert np.median(correct_counts) >= 71


def test_mlp_autoencoder_reconstructs_low_rank_data():
    samples = X[:, :2] @ np.random.default_rng(0).normal(size=(2, 8))
    model = MLPRegressor(
        hidden_layer_sizes=(12, 2, 12), activation="tanh", solver="lbfgs", random_state=0
    ).fit(samples, samples)
    first_activations = np.tanh(samples @ model.coefs_[0] + model.intercepts_[0])
    # Layer -3 is the first of the three hidden layers. The default is the smallest, of size 2.
    np.testing.assert_allclose(model.hidden_activations(samples, -3), first_activations)
    np.testing.assert_allclose(
        model.hidden_activations(samples),
        np.tanh(first_activations @ model.coefs_[1] + model.intercepts_[1]),
    )
    assert model.score(samples, samples) > 0.99
    with pytest.raises(ValueError, match="layer=3"):
        model.hidden_activations(samples, 3)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"solver": "sgd", "learning_rate_init": 1e3}, "diverged"),
        ({"activation": "heaviside"}, "no gradient"),
        ({"loss": "poisson"}, "negative at row"),
        ({"hidden_layer_sizes": (3, 0)}, "hidden_layer_sizes"),
        ({"early_stopping": True, "validation_fraction": 0.001}, "too small"),
    ],
)
def test_mlp_rejects_invalid_params_and_divergence(params, message):
    with pytest.raises(ValueError, match=message):
        MLPRegressor(**params).fit(X, X[:, 0])


def test_mlp_predict_uses_assigned_layer_coefficients():
    model = make_mlp("regression", max_iter=2).fit(X, TARGETS_BY_TASK["regression"])
    model.coefs_[1] = 0 * model.coefs_[1]
    assert (model.predict(X) == model.intercepts_[1]).all()


def test_mlp_lbfgs_continues_after_short_first_step():
    model = MLPRegressor(hidden_layer_sizes=20, solver="lbfgs", random_state=1).fit(
        X, 1e10 * X[:, 0]
    )
    assert model.n_iter_ > 3


@pytest.mark.parametrize("layer_size", [17, 25, 32, 49, 80, 100, 176])
def test_mlp_float32_matches_float64_at_any_layer_size_and_n_jobs(layer_size):
    samples, y = make_blobs(600, 40)

    def fit_first_layer_coefs(dtype, n_jobs):
        model = MLPClassifier((layer_size,), "tanh", solver="sgd", max_iter=3, random_state=0)
        return model.set_params(n_jobs=n_jobs).fit(samples.astype(dtype), y).coefs_[0]

    actual = fit_first_layer_coefs(np.float32, 1)
    np.testing.assert_allclose(actual, fit_first_layer_coefs(np.float64, 1), atol=1e-6)
    np.testing.assert_array_equal(actual, fit_first_layer_coefs(np.float32, 8))
