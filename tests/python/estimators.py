"""Discovers the public estimators, and constructs, fits and compares them uniformly."""

import importlib
import inspect
import pkgutil
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, is_regressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import get_tags

import mlx.classic
from datasets import make_blobs
from mlx.cluster import Dendrogram
from mlx.neural_network import Hopfield

# Apple's MLX installs these into the same namespace package.
APPLE_PACKAGES = ("core", "nn", "optimizers")
PUBLIC_MODULES = [
    importlib.import_module(f"mlx.{module.name}")
    for module in pkgutil.iter_modules([Path(mlx.classic.__file__).parents[1]])
    if module.ispkg and module.name not in APPLE_PACKAGES
]
PUBLIC_OBJECTS = [getattr(module, name) for module in PUBLIC_MODULES for name in module.__all__]

# Exporting an estimator adds it to the contract tests. Hopfield accepts only binary input, so it
# has its own tests.
ESTIMATORS = [
    cls
    for cls in PUBLIC_OBJECTS
    if inspect.isclass(cls) and issubclass(cls, BaseEstimator) and cls is not Hopfield
]

# Parameters that suit the default output of `make_blobs`.
BLOB_PARAMS = {
    "n_clusters": 3,
    "n_components": 3,
    "random_state": 0,
    "n_estimators": 10,
    "eps": 1.5,
    "shape": (1, 3),
    "n_units": 3,
    "max_units": 3,
}
SMALL_MLP_PARAMS = {"hidden_layer_sizes": 8, "max_iter": 20}
PREDICTION_METHODS = ("predict", "predict_proba", "decision_function", "score_samples", "transform")

ignore_convergence_warnings = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning"
)


def parametrize_estimators(predicate):
    """Parametrizes `cls` over the estimators whose default instance satisfies `predicate`."""
    classes = [cls for cls in ESTIMATORS if predicate(cls())]
    assert classes, "the predicate selects no estimator"
    return pytest.mark.parametrize("cls", classes, ids=lambda cls: cls.__name__)


def make_estimator(cls, **params):
    """Constructs `cls` from `BLOB_PARAMS` and `params`, omitting the names that it lacks."""
    accepted_names = cls().get_params()
    if "hidden_layer_sizes" in accepted_names:
        params = SMALL_MLP_PARAMS | params
    params = BLOB_PARAMS | params
    return cls(**{name: value for name, value in params.items() if name in accepted_names})


def adapt_input(model, X):
    """Rounds fractional `X` to counts if `model` requires non-negative input, else returns `X`."""
    values = X.to_numpy() if isinstance(X, pd.DataFrame) else X
    needs_counts = (
        type(values) is np.ndarray
        and values.dtype.kind == "f"
        and get_tags(model).input_tags.positive_only
        and getattr(model, "metric", None) != "precomputed"
        and (np.nan_to_num(values) % 1).any()
    )
    return abs(X).round() if needs_counts else X


def fit_estimator(model, X, y=None, **fit_params):
    """Fits any estimator. `y` defaults to the labels of `make_blobs`."""
    if y is None:
        y = make_blobs(len(X))[1]
    if is_regressor(model):
        y = y.astype(float)
    with warnings.catch_warnings():
        # These routinely reach max_iter. The test of the warning itself sets max_iter=1.
        if type(model).__name__.startswith(("MLP", "Perceptron")) and model.max_iter != 1:
            warnings.simplefilter("ignore", ConvergenceWarning)
        return model.fit(adapt_input(model, X), y, **fit_params)


def insert_sentinel(X, y, features=slice(None), value=99999):
    """Returns copies of `X` and `y` with sample 0 duplicated, and `value` in `X[0, features]`."""
    X, y = np.r_[X[:1], X], np.r_[y[:1], y]
    X[0, features] = value
    return X, y


def collect_predictions(model, X):
    """Returns the output of each prediction method of `model` on `X`, by name."""
    X = adapt_input(model, X)
    outputs = {name: getattr(model, name)(X) for name in PREDICTION_METHODS if hasattr(model, name)}
    if hasattr(model, "kneighbors"):
        outputs["distances"], outputs["neighbor_indices"] = model.kneighbors(X)
    assert outputs, f"{model!r} has no prediction method"
    return outputs


def get_attributes(instance, predicate):
    """Returns the public attributes, properties included, whose names satisfy `predicate`."""
    attributes = {}
    # Skips the properties that the fit did not compute, and those that scikit-learn deprecates.
    with warnings.catch_warnings(action="error", category=FutureWarning):
        for name in dir(instance):
            if not name.startswith("_") and predicate(name):
                with suppress(AttributeError, FutureWarning):
                    attributes[name] = getattr(instance, name)
    return attributes


def get_fitted_attributes(model):
    """Returns the available public attributes that end in an underscore, by name."""
    return get_attributes(model, lambda name: name.endswith("_"))


def collect_outputs(model, X):
    """Returns the fitted attributes of `model` and its predictions on `X`, by name."""
    return get_fitted_attributes(model) | collect_predictions(model, X)


def get_components(value):
    """Returns the parts of a compound value by name, or None for an array or a scalar."""
    if isinstance(value, dict):
        return value
    if isinstance(value, list | tuple):
        is_flat = all(map(np.isscalar, value)) and len(set(map(type, value))) < 2
        return None if is_flat else dict(enumerate(value))
    if sparse.issparse(value):
        return {name: getattr(value, name) for name in ("shape", "data", "indices", "indptr")}
    if isinstance(value, Dendrogram):
        return {"linkage": value.to_linkage()}
    if isinstance(value, BaseEstimator):
        params = {name: param for name, param in value.get_params().items() if name != "n_jobs"}
        return params | get_fitted_attributes(value)
    if hasattr(value, "node_count"):  # `tree_`
        categorical_nodes = np.flatnonzero(np.isnan(value.threshold))
        categories = {node: value.get_left_categories(node) for node in categorical_nodes}
        arrays = get_attributes(value, lambda name: not callable(getattr(value, name)))
        return arrays | {"left_categories": categories}
    return None


def flatten_outputs(outputs, prefix=""):
    """Expands compound values, such as `tree_` and `coefs_`, to arrays and scalars by path."""
    leaves = {}
    for name, value in outputs.items():
        if (components := get_components(value)) is None:
            leaves[f"{prefix}{name}"] = value
        else:
            leaves |= flatten_outputs(components, f"{prefix}{name}.")
    return leaves


def pair_outputs(actual, expected):
    """Returns `(path, actual value, expected value)` for each leaf of two dicts of outputs."""
    actual, expected = flatten_outputs(actual), flatten_outputs(expected)
    assert expected, "there are no outputs to compare"
    assert actual.keys() == expected.keys(), f"unpaired outputs: {actual.keys() ^ expected.keys()}"
    return [(path, actual[path], expected[path]) for path in expected]


def assert_same_bits(actual, expected):
    """Asserts that two dicts of outputs have equal names, dtypes, shapes and values."""
    for path, actual_value, expected_value in pair_outputs(actual, expected):
        np.testing.assert_array_equal(actual_value, expected_value, err_msg=path, strict=True)


def assert_outputs_close(actual, expected, rtol=1e-9, atol=1e-9):
    """Asserts that two dicts of numeric outputs have equal names and close values."""
    for path, actual_value, expected_value in pair_outputs(actual, expected):
        np.testing.assert_allclose(
            actual_value, expected_value, rtol, atol, equal_nan=False, err_msg=path
        )


def assert_same_partition(actual, expected):
    """Asserts that two label arrays have the same noise and clusters, up to renumbering."""
    np.testing.assert_array_equal(actual == -1, expected == -1)
    label_pairs = set(zip(actual, expected, strict=True))
    assert len(label_pairs) == len(set(actual)) == len(set(expected))
