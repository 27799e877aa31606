"""Modifying an array that an estimator returns never changes its predictions."""

import copy
import pickle
import warnings
from contextlib import suppress

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from datasets import make_blobs
from estimators import (
    ESTIMATORS,
    assert_same_bits,
    collect_outputs,
    collect_predictions,
    fit_estimator,
    flatten_outputs,
    get_fitted_attributes,
    make_estimator,
    parametrize_estimators,
)
from mlx.classic import load, save
from mlx.cluster import DBSCAN, FeatureAgglomeration, KMeans
from mlx.neural_network import MLPRegressor
from mlx.svm import LinearSVC
from mlx.tree import DecisionTreeClassifier
from subprocesses import run_in_subprocess

X, Y = make_blobs()


def overwrite_returned_arrays(model, X_test):
    """Overwrites every writeable array among the fitted attributes and the predictions."""
    outputs = flatten_outputs(collect_outputs(model, X_test)).values()
    arrays = [output for output in outputs if isinstance(output, np.ndarray)]
    assert len(arrays) > 1
    for array in arrays:
        if array.flags.writeable:
            array[...] = np.array(100).astype(array.dtype)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_overwriting_outputs_does_not_change_predictions(cls, dtype):
    X_train = X.astype(dtype)
    model = fit_estimator(make_estimator(cls), X_train)
    expected = copy.deepcopy(collect_predictions(model, X_train))
    overwrite_returned_arrays(model, X_train)
    assert_same_bits(collect_predictions(model, X_train), expected)
    assert_same_bits(collect_predictions(pickle.loads(pickle.dumps(model)), X_train), expected)


def test_overwriting_sparse_core_samples_does_not_change_predictions():
    X_sparse = sparse.csr_array(X)
    model = DBSCAN(1.5).fit(X_sparse)
    assert model.components_.nnz > 0
    expected = model.predict(X_sparse).copy()
    overwrite_returned_arrays(model, X_sparse)
    assert_array_equal(model.predict(X_sparse), expected)


@parametrize_estimators(lambda model: hasattr(model, "fit_predict"))
def test_labels_are_writeable_copies(cls):
    model = make_estimator(cls)
    labels = model.fit_predict(X)
    expected = labels.copy()
    labels += 1
    assert_array_equal(model.labels_, expected)
    labels = model.labels_
    labels += 1
    model.labels_ += 1
    # `labels_` returns the same copy on each access, so it shows both increments.
    assert_array_equal(model.labels_, expected + 2)
    assert_array_equal(model.predict(X), expected)


@pytest.mark.parametrize("pooling_func", [np.mean, np.max])
def test_modified_labels_are_saved_without_changing_the_model(pooling_func, tmp_path):
    model = FeatureAgglomeration(2, pooling_func=pooling_func).fit(X)
    expected_transform, expected_labels = model.transform(X), model.labels_ + 7
    labels = model.labels_
    labels += 7
    save(model, tmp_path / "model.mlxc")
    for restored in (model, load(tmp_path / "model.mlxc"), copy.deepcopy(model)):
        assert_array_equal(restored.labels_, expected_labels)
        assert_array_equal(restored.transform(X), expected_transform)


def test_assigning_invalid_labels_raises():
    model = FeatureAgglomeration(2).fit(X)
    expected = model.transform(X)
    with pytest.raises(ValueError, match="labels_ must"):
        model.labels_ = model.labels_ + 1
    assert_array_equal(model.transform(X), expected)


def test_fitted_arrays_are_read_only():
    sparsified = LinearSVC().fit(X, Y).sparsify()
    for array in (KMeans(3).fit(X).cluster_centers_, sparsified.classes_, sparsified.coef_.data):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0


def test_fitted_lists_are_read_only():
    tree = DecisionTreeClassifier().fit([["a"], ["b"]], [0, 1])
    for model in (tree, pickle.loads(pickle.dumps(tree))):
        categories = model.categories_
        assert categories == [["a", "b"]]
        for mutate in (categories[0].reverse, categories.pop, model.column_kinds_.sort):
            with pytest.raises(ValueError, match="read-only"):
                mutate()


def test_mlp_layer_assignment_does_not_change_a_shallow_copy():
    model = fit_estimator(make_estimator(MLPRegressor), X)
    shallow_copy, expected = copy.copy(model), model.predict(X)
    coefs, intercepts = model.coefs_, model.intercepts_
    coefs[1] = 0 * coefs[1]
    intercepts[1] = [5]
    assert_array_equal(model.predict(X), 5)
    assert_array_equal(shallow_copy.predict(X), expected)
    assert type(pickle.loads(pickle.dumps(coefs))) is list


def make_invalid_arrays(array):
    """Returns variants of `array` with a wrong shape or with out-of-range values."""
    resized = [array[:1], array[:0], array[..., :1], np.concatenate([array] * 50)]
    return [*resized, array + 1, array + 10**7, array - 10**7, array * np.nan]


def use_models_with_invalid_attributes():
    """Returns the number of attempted assignments, and the number that `setattr` accepted."""
    warnings.simplefilter("ignore")
    X_train, y_train = make_blobs(60)
    attempted_count = accepted_count = 0
    for cls in ESTIMATORS:
        fitted = fit_estimator(make_estimator(cls), X_train)
        for name, value in get_fitted_attributes(fitted).items():
            if not isinstance(value, np.ndarray) or value.dtype.kind not in "if":
                continue
            for invalid_array in make_invalid_arrays(value):
                model = copy.copy(fitted)
                attempted_count += 1
                with suppress(ValueError, TypeError, AttributeError, IndexError):
                    setattr(model, name, invalid_array)
                    accepted_count += 1
                    outputs = collect_predictions(model, X_train)
                    if hasattr(model, "inverse_transform"):
                        model.inverse_transform(outputs["transform"])
                    if hasattr(model, "partial_fit"):
                        model.partial_fit(X_train, y_train)
    return attempted_count, accepted_count


def test_assigning_invalid_attributes_never_crashes():
    attempted_count, accepted_count = run_in_subprocess(use_models_with_invalid_attributes)
    assert attempted_count > 500
    assert accepted_count > 100
