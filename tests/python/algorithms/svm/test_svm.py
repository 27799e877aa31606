"""`SVC` against libsvm and against the KKT conditions in float64."""

from itertools import combinations

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_breast_cancer, load_iris
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import cross_val_score

from datasets import EDGE_CASES, make_blobs, make_edge_case_data
from estimators import assert_same_bits, get_fitted_attributes
from mlx.svm import SVC

KERNEL_PARAMS = [
    {"kernel": "linear"},
    {"kernel": "poly", "degree": 3, "coef0": 1},
    {"kernel": "poly", "degree": 2, "gamma": "auto"},
    {"kernel": "rbf", "C": 10},
    {"kernel": "sigmoid", "gamma": 0.01, "coef0": -0.5},
]


def compute_kernel_matrix(model, A, B):
    A, B = A.astype(float), B.astype(float)
    if model.kernel == "rbf":
        return np.exp(-model.gamma_ * cdist(A, B, "sqeuclidean"))
    inner = model.gamma_ * A @ B.T + model.coef0
    return {"linear": A @ B.T, "poly": inner**model.degree, "sigmoid": np.tanh(inner)}[model.kernel]


def generate_binary_problems(model, y):
    """Yields (row indices, signs, dual coefficients) for each one-vs-one class pair."""
    for a, b in combinations(range(len(model.classes_)), 2):
        beta = np.zeros(len(y))
        # In libsvm's layout, row b - 1 has the coefficients of class a, and row a those of class b.
        beta[model.support_] = np.where(y[model.support_] == a, *model.dual_coef_[[b - 1, a]])
        rows = np.flatnonzero((y == a) | (y == b))
        # As in scikit-learn, the positive class is b in a binary model, and a otherwise.
        yield rows, np.where(y[rows] == (b if len(model.classes_) == 2 else a), 1, -1), beta[rows]


def compute_dual_objective(model, K, y):
    return sum(
        signs @ beta - beta @ K[np.ix_(rows, rows)] @ beta / 2
        for rows, signs, beta in generate_binary_problems(model, y)
    )


def assert_kkt_conditions(model, X, y):
    """Asserts dual feasibility and a maximum KKT violation below `model.tol`."""
    K = compute_kernel_matrix(model, X, X)
    for rows, signs, beta in generate_binary_problems(model, y):
        lower, upper = np.minimum(model.C * signs, 0), np.maximum(model.C * signs, 0)
        gradient = signs - K[np.ix_(rows, rows)] @ beta
        assert ((lower <= beta) & (beta <= upper)).all()
        assert abs(beta.sum()) < 1e-9 * model.C
        assert gradient[beta < upper - 1e-9].max() - gradient[beta > lower + 1e-9].min() < model.tol


@pytest.mark.parametrize("params", KERNEL_PARAMS, ids=str)
@pytest.mark.parametrize(("n_samples", "n_classes", "dtype"), [(1300, 2, "f8"), (1000, 4, "f4")])
def test_svc_matches_libsvm_optimum(params, n_samples, n_classes, dtype):
    X, y = make_blobs(n_samples, 5, n_classes, dtype, center_std=0.8)
    model, reference = (
        estimator_class(decision_function_shape="ovo", **params).fit(X, y)
        for estimator_class in (SVC, svm.SVC)
    )
    K = compute_kernel_matrix(model, X, X)
    assert_kkt_conditions(model, X, y)
    assert compute_dual_objective(model, K, y) == pytest.approx(
        compute_dual_objective(reference, K, y), rel=1e-5
    )
    np.testing.assert_allclose(
        model.decision_function(X), reference.decision_function(X), atol=0.05
    )


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_classes", [2, 4])
def test_svc_attributes_match_sklearn(kernel, n_classes):
    X, y = make_blobs(120, 3, n_classes, center_std=1.5)
    weights = np.random.default_rng(0).uniform(0.5, 2, len(X))
    params = {
        "kernel": kernel,
        "gamma": 0.3,
        "tol": 1e-9,
        "class_weight": {1: 3},
        "break_ties": True,
    }
    model, reference = (
        estimator_class(**params).fit(X, y, weights) for estimator_class in (SVC, svm.SVC)
    )
    # All fitted attributes except n_iter_, which depends on the solver.
    for name in get_fitted_attributes(reference).keys() - {"n_iter_"} | (
        {"coef_"} & set(dir(reference))
    ):
        if hasattr(reference, name) and not name.startswith("_"):
            np.testing.assert_allclose(
                getattr(model, name), getattr(reference, name), atol=2e-3, err_msg=name
            )
    assert hasattr(model, "coef_") == (kernel == "linear")
    np.testing.assert_allclose(
        model.decision_function(X), reference.decision_function(X), atol=1e-4
    )
    np.testing.assert_array_equal(model.predict(X), reference.predict(X))


@pytest.mark.parametrize("dataset", EDGE_CASES)
@pytest.mark.parametrize(("dtype", "n_features"), [(np.float32, 210), (np.float64, 3)])
def test_svc_satisfies_kkt_on_edge_case_data(dataset, dtype, n_features):
    # Two classes in the ratio 4 to 3, unrelated to X.
    X, y = make_edge_case_data(dataset, 700, n_features, dtype), np.arange(700) % 7 // 4
    assert_kkt_conditions(SVC().fit(X, y), X, y)


@pytest.mark.parametrize("params", [{"C": 300}, {"C": 300, "shrinking": False}, {"tol": 1e-8}])
def test_svc_satisfies_kkt_with_large_c_or_small_tol(params):
    X, y = make_blobs(2500, 3, 2, center_std=0.7)
    assert_kkt_conditions(SVC(**params).fit(X, y), X, y)


@pytest.mark.parametrize("n_features", [4, 220])
def test_svc_is_independent_of_cache_size(n_features):
    X, y = make_blobs(1500, n_features, 2, center_std=0.1)
    expected = get_fitted_attributes(SVC(C=5).fit(X, y))
    for cache_size in (1e-6, 0.3, 2):
        assert_same_bits(get_fitted_attributes(SVC(C=5, cache_size=cache_size).fit(X, y)), expected)


def test_svc_is_invariant_to_row_order_label_names_and_repeats():
    rng = np.random.default_rng(0)
    X, y = make_blobs(1500, 3, 3, center_std=1)
    repeats = rng.integers(0, 4, len(X))
    weighted = SVC(class_weight="balanced").fit(X, y, repeats)
    order = rng.permutation(np.arange(len(X)).repeat(repeats))
    repeated = SVC(class_weight="balanced").fit(X[order], 2 - y[order])
    np.testing.assert_allclose(
        repeated.decision_function(X)[:, ::-1], weighted.decision_function(X), atol=1e-10
    )
    assert repeats[weighted.support_].all()
    np.testing.assert_array_equal(weighted.support_vectors_, X[weighted.support_])


def test_svc_breaks_tied_votes_by_decision_value():
    X, y = make_blobs(200, 2, 5, center_std=0.5)
    model = SVC(kernel="linear").fit(X, y)
    queries = np.random.default_rng(0).normal(0, 2, (3000, 2))
    # A one-vs-rest decision value is the vote count plus a confidence in (-1/3, 1/3).
    votes = np.sort(model.decision_function(queries).round())
    assert (votes[:, -1] == votes[:, -2]).any()
    np.testing.assert_array_equal(
        model.predict(queries), model.decision_function(queries).argmax(1)
    )


@pytest.mark.parametrize("weight_param", ["sample_weight", "class_weight"])
def test_svc_drops_zero_weight_class(weight_param):
    X, y = make_blobs(center_std=1)
    model = (
        SVC().fit(X, y, y != 1)
        if weight_param == "sample_weight"
        else SVC(class_weight={1: 0}).fit(X, y)
    )
    reference = SVC().fit(X[y != 1], y[y != 1])
    assert model.classes_.tolist() == [0, 2]
    np.testing.assert_array_equal(model.decision_function(X), reference.decision_function(X))
    np.testing.assert_array_equal(model.predict(X), reference.predict(X))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_svc_is_invariant_to_offset(kernel):
    X, y = make_blobs(800, center_std=1)
    shifted = X + 1.7e9
    actual, expected = (
        SVC(kernel=kernel, tol=1e-6).fit(data, y).decision_function(data)
        for data in (shifted, shifted - 1.7e9)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def test_svc_precomputed_kernel_matches_rbf():
    X, y = make_blobs(900, center_std=1)
    reference = SVC(tol=1e-7).fit(X, y)
    K = compute_kernel_matrix(reference, X, X)
    model = SVC(kernel="precomputed", tol=1e-7).fit(K, y)
    np.testing.assert_allclose(
        model.decision_function(K[:50]), reference.decision_function(X[:50]), atol=1e-5
    )
    assert model.support_vectors_.size == 0
    np.testing.assert_allclose(
        cross_val_score(model, K, y), cross_val_score(reference, X, y), atol=0.02
    )
    with pytest.raises(ValueError, match="X must be a square matrix"):
        model.fit(K[:, :5], y)


def test_svc_probabilities_require_calibration():
    X, y = load_iris(return_X_y=True)
    model, reference = (
        CalibratedClassifierCV(estimator_class(), ensemble=False).fit(X, y)
        for estimator_class in (SVC, svm.SVC)
    )
    np.testing.assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-3)
    with pytest.raises(ValueError, match="CalibratedClassifierCV"):
        SVC(probability=True).fit(X, y)


def test_svc_convergence_warning_suggests_scaling():
    X, y = load_breast_cancer(return_X_y=True)
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        model = SVC(kernel="linear").fit(1e4 * X[:150, :5], y[:150])
    assert model.fit_status_ == 1


@pytest.mark.parametrize(
    "params",
    [
        {"C": 0},
        {"gamma": -1},
        {"degree": -1},
        {"tol": 0},
        {"cache_size": 0},
        {"max_iter": -2},
        {"coef0": np.nan},
        {"kernel": np.dot},
        {"class_weight": {0: -1}},
        {"degree": 900, "kernel": "poly"},
    ],
    ids=lambda params: next(iter(params)),
)
def test_svc_rejects_invalid_params(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        SVC(**params).fit(*make_blobs())


@pytest.mark.parametrize("sentinel", [1e20, 9.97e36])  # 9.97e36 is netCDF's fill value
def test_svc_satisfies_kkt_with_one_huge_value(sentinel):
    X, y = make_blobs(n_clusters=2, center_std=1)
    X[0, 2] = sentinel
    assert_kkt_conditions(SVC(gamma=0.2).fit(X, y), X, y)


@pytest.mark.parametrize("scale", [2.0**-40, 2.0**40])
def test_svc_linear_kernel_is_equivariant_to_scale(scale):
    X, y = make_blobs(center_std=1)
    scaled = SVC(kernel="linear", C=scale**-2).fit(X * scale, y)
    np.testing.assert_allclose(scaled.coef_ * scale, SVC(kernel="linear").fit(X, y).coef_)


def test_svc_stopping_criterion_accounts_for_rounding_error():
    X, y = make_blobs(n_clusters=2, center_std=1)
    assert SVC(tol=1e-17).fit(X, y).n_iter_[0] < 10_000
    with pytest.warns(ConvergenceWarning):
        SVC(C=1e15).fit(np.r_[X, X[:1]], np.r_[y, 1 - y[:1]])


@pytest.mark.parametrize("n_samples", [200, 1500])
def test_svc_needs_fewer_iterations_than_libsvm_on_low_rank_kernel(n_samples):
    X, y = make_blobs(n_samples, 4, 2, center_std=0.3)
    model, reference = (
        estimator_class(kernel="linear", C=100).fit(X, y) for estimator_class in (SVC, svm.SVC)
    )
    assert_kkt_conditions(model, X, y)
    assert model.n_iter_[0] < reference.n_iter_[0] / 2


@pytest.mark.parametrize("max_iter", [1, 199, 200, 201, 5000])
@pytest.mark.parametrize("C", [1e4, np.inf])
def test_svc_stops_at_max_iter_with_feasible_solution(max_iter, C):
    X, y = make_blobs(200, 4, 2, center_std=0.3)
    with pytest.warns(ConvergenceWarning):
        model = SVC(kernel="linear", C=C, max_iter=max_iter).fit(X, y)
    assert model.n_iter_[0] == max_iter
    assert abs(model.dual_coef_).max() <= C
    assert abs(model.dual_coef_.sum()) < 1e-9 * abs(model.dual_coef_).max()
