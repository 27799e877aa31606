"""The contract tests' comparison detects a difference inside any compound fitted attribute."""

import numpy as np
import pytest

from datasets import make_blobs
from estimators import assert_same_bits, fit_estimator, get_fitted_attributes, make_estimator
from mlx.cluster import HDBSCAN
from mlx.ensemble import RandomForestClassifier
from mlx.neural_network import MLPRegressor
from mlx.tree import DecisionTreeClassifier


@pytest.mark.parametrize(
    ("cls", "name"),
    [
        (DecisionTreeClassifier, "tree_"),
        (RandomForestClassifier, "estimators_"),
        (HDBSCAN, "dendrogram_"),
        (MLPRegressor, "coefs_"),
    ],
)
def test_assert_same_bits_compares_compound_attributes(cls, name):
    def compute_attribute(scale):
        model = fit_estimator(make_estimator(cls), scale * make_blobs()[0])
        return {name: get_fitted_attributes(model)[name]}

    expected = compute_attribute(1)
    assert_same_bits(compute_attribute(1), expected)
    with pytest.raises(AssertionError, match=name):
        assert_same_bits(compute_attribute(2), expected)


@pytest.mark.parametrize(
    ("actual", "expected"),
    [({}, {}), ({"a": 1}, {"a": 1, "b": 1}), ({"a": np.float32([1])}, {"a": np.float64([1])})],
    ids=["empty", "missing_output", "different_dtype"],
)
def test_assert_same_bits_rejects_incomparable_outputs(actual, expected):
    with pytest.raises(AssertionError):
        assert_same_bits(actual, expected)
