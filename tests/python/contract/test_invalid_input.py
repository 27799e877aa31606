"""Invalid input raises an error that names the cause. Degenerate input is valid."""

import copy
import functools

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags

from datasets import make_blobs
from estimators import (
    assert_same_bits,
    collect_outputs,
    collect_predictions,
    fit_estimator,
    flatten_outputs,
    get_fitted_attributes,
    ignore_convergence_warnings,
    make_estimator,
    parametrize_estimators,
)

X, Y = make_blobs()
X_STRINGS = np.full((300, 4), "text")

# Each value is the input and a pattern for its error message.
INVALID_INPUTS = {
    "no_samples": (X[:0], "0 sample"),
    "no_features": (X[:, :0], "0 feature"),
    "one_dimensional": (X[:, 0], "2D array"),
    "complex": (X.astype(complex), "Complex"),
}
INPUTS_WITH_MISSING_VALUES = {
    "pandas_nat": (
        pd.DataFrame({"a": 1, "b": pd.to_datetime(["2020", None] * 150), "c": 2}),
        "row 1, column 1",
    ),
    "polars_null": (
        pl.DataFrame([[1, None] * 150] * 3, dict.fromkeys("abc", pl.Date), orient="col"),
        "row 1, column 0",
    ),
    "masked": (np.ma.masked_equal(X, X[5, 1]), "row 5, column 1"),
    "numpy_nat": (np.array([["2020", "NaT"]] * 300, "datetime64[s]"), "row 0, column 1"),
}
DEGENERATE_INPUTS = {
    "one_sample": X[:1],
    "all_ones": np.ones((50, 3)),
    "all_zeros": np.zeros((50, 3)),
    "constant_feature": np.c_[X, np.full(300, 7.0)],
}

parametrize_shapes = pytest.mark.parametrize("shape", [(9, 4), (300, 4), (3000, 70)], ids=str)
parametrize_estimators_accepting_nan = parametrize_estimators(
    lambda model: get_tags(model).input_tags.allow_nan
)
parametrize_estimators_rejecting_nan = parametrize_estimators(
    lambda model: not get_tags(model).input_tags.allow_nan
)


def make_corrupted_blobs(shape, value):
    """Returns blobs whose first occurrence of `value` in row-major order is at (7, 2)."""
    X_corrupted = make_blobs(*shape)[0]
    X_corrupted[7, 2] = X_corrupted[8, 0] = value
    return X_corrupted


@functools.cache
def fit_on_valid_blobs(cls, shape):
    return fit_estimator(make_estimator(cls), make_blobs(*shape)[0])


def assert_error_locates_value(cls, shape, value, value_name):
    X_corrupted = make_corrupted_blobs(shape, value)
    with pytest.raises(ValueError, match=f"{value_name} at row 7, column 2"):
        fit_estimator(make_estimator(cls), X_corrupted)
    model = fit_on_valid_blobs(cls, shape)
    with pytest.raises(ValueError, match=f"{value_name} at row 7, column 2"):
        collect_predictions(model, X_corrupted)


def assert_predictions_are_finite(model, X_train):
    for name, output in collect_predictions(fit_estimator(model, X_train), X_train).items():
        assert np.isfinite(output).all(), name


@parametrize_shapes
def test_infinity_error_names_the_row_and_column(cls, shape):
    assert_error_locates_value(cls, shape, -np.inf, "infinity")


@parametrize_estimators_rejecting_nan
@parametrize_shapes
def test_nan_error_names_the_row_and_column(cls, shape):
    assert_error_locates_value(cls, shape, np.nan, "NaN")


@parametrize_estimators_accepting_nan
@parametrize_shapes
def test_accepted_nan_gives_finite_predictions(cls, shape):
    assert_predictions_are_finite(make_estimator(cls), make_corrupted_blobs(shape, np.nan))


@parametrize_estimators_rejecting_nan
@pytest.mark.parametrize("case", INPUTS_WITH_MISSING_VALUES)
def test_missing_value_error_names_the_row_and_column(cls, case):
    X_missing, message = INPUTS_WITH_MISSING_VALUES[case]
    with pytest.raises((ValueError, TypeError), match=message):
        fit_estimator(make_estimator(cls), X_missing)


@pytest.mark.parametrize("case", INVALID_INPUTS)
def test_invalid_matrix_error_names_the_cause(cls, case):
    X_invalid, message = INVALID_INPUTS[case]
    with pytest.raises((ValueError, TypeError), match=message):
        fit_estimator(make_estimator(cls), X_invalid)


@parametrize_estimators(lambda model: not get_tags(model).input_tags.string)
def test_string_input_error_names_the_cause(cls):
    with pytest.raises((ValueError, TypeError), match="string"):
        fit_estimator(make_estimator(cls), X_STRINGS)


@parametrize_estimators(lambda model: get_tags(model).input_tags.string)
def test_accepted_strings_give_finite_predictions(cls):
    assert_predictions_are_finite(make_estimator(cls), X_STRINGS)


@parametrize_estimators(lambda model: not get_tags(model).input_tags.sparse)
def test_sparse_input_error_suggests_toarray(cls):
    with pytest.raises(TypeError, match="toarray"):
        make_estimator(cls).fit(scipy.sparse.csr_array(X), Y)


def test_invalid_parameter_error_names_the_parameter(cls):
    for name in cls().get_params():
        # Without word boundaries, a name such as "p" would match almost any message.
        with pytest.raises((ValueError, TypeError), match=rf"\b{name}\b"):
            fit_estimator(cls(**{name: object()}), X)


def test_predict_rejects_a_different_feature_count(cls):
    model = fit_estimator(make_estimator(cls), X)
    with pytest.raises(ValueError, match="3 features"):
        collect_predictions(model, X[:, :3])


def test_predict_rejects_reordered_or_renamed_features(cls):
    frame = pd.DataFrame(X, columns=list("abcd"))
    model = fit_estimator(make_estimator(cls), frame)
    for mismatched_frame in (frame[list("dcba")], frame.rename(columns={"a": "z"})):
        with pytest.raises(ValueError, match="feature names"):
            collect_predictions(model, mismatched_frame)


def test_failed_fit_leaves_the_estimator_unchanged(cls):
    invalid_frame = pd.DataFrame(np.full((300, 3), np.inf), columns=list("xyz"))
    unfitted, fitted = make_estimator(cls), fit_estimator(make_estimator(cls), X)
    # The attributes are views of the model, so only a copy would reveal a change in place.
    expected = copy.deepcopy(flatten_outputs(collect_outputs(fitted, X)))
    for model in (unfitted, fitted):
        with pytest.raises(ValueError, match="infinity"):
            fit_estimator(model, invalid_frame)
    assert_same_bits(collect_outputs(fitted, X), expected)
    assert get_fitted_attributes(unfitted) == {}
    with pytest.raises(NotFittedError):
        collect_predictions(unfitted, X)


@ignore_convergence_warnings
@pytest.mark.parametrize("case", DEGENERATE_INPUTS)
def test_degenerate_input_gives_finite_predictions(cls, case):
    params = {"n_clusters": 1, "n_components": 1, "n_neighbors": 1} if case == "one_sample" else {}
    assert_predictions_are_finite(make_estimator(cls, **params), DEGENERATE_INPUTS[case])
