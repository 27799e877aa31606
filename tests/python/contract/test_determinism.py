"""Results do not depend on threads, the order of the samples, or the names of the classes."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import is_classifier

from datasets import make_blobs
from estimators import (
    adapt_input,
    assert_same_bits,
    assert_same_partition,
    collect_outputs,
    collect_predictions,
    fit_estimator,
    make_estimator,
    parametrize_estimators,
)
from mlx.cluster import DBSCAN, HDBSCAN


@pytest.mark.parametrize(("n_features", "dtype"), [(3, np.float64), (40, np.float32)])
def test_outputs_are_identical_at_any_thread_count(cls, n_features, dtype):
    X = make_blobs(5000, n_features, 6, dtype, center_std=1)[0]

    def compute_outputs(n_jobs):
        return collect_outputs(fit_estimator(make_estimator(cls).set_params(n_jobs=n_jobs), X), X)

    expected = compute_outputs(1)
    for n_jobs in (2, 3, 8):
        assert_same_bits(compute_outputs(n_jobs), expected)


def test_concurrent_predictions_equal_serial_predictions(cls):
    X = make_blobs(3000, 20)[0]
    model = fit_estimator(make_estimator(cls), X)
    # A copy gives the reference, so that the threads race to build any lazy state of `model`.
    expected = collect_predictions(copy.deepcopy(model), X)
    with ThreadPoolExecutor(4) as executor:
        for actual in executor.map(lambda _: collect_predictions(model, X), range(8)):
            assert_same_bits(actual, expected)


@pytest.mark.parametrize("cls", [DBSCAN, HDBSCAN])
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_density_partition_does_not_depend_on_sample_order(cls, metric):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 45, (900, 2))
    model = make_estimator(cls, metric=metric, eps=1.0, min_samples=4)
    expected = model.fit_predict(X)
    assert expected.max() > 3
    for _ in range(3):
        order = rng.permutation(len(X))
        assert_same_partition(model.fit_predict(X[order]), expected[order])


@parametrize_estimators(is_classifier)
def test_predict_does_not_depend_on_class_names(cls):
    X, y = make_blobs(n_clusters=4, center_std=0.3)
    X_test = adapt_input(cls(), make_blobs()[0])
    class_names = np.array(["d", "b", "c", "a"])
    original, renamed = (
        fit_estimator(make_estimator(cls, n_neighbors=4), X, labels)
        for labels in (y, class_names[y])
    )
    actual, expected = renamed.predict(X_test), class_names[original.predict(X_test)]
    if hasattr(cls, "predict_joint_log_proba"):
        # Bayes' rule has only the class order to break a tie between equal posteriors.
        second_best, best = np.sort(original.predict_proba(X_test))[:, -2:].T
        has_unique_best = best > second_best
        assert has_unique_best.mean() > 0.5
        actual, expected = actual[has_unique_best], expected[has_unique_best]
    assert_array_equal(actual, expected)
