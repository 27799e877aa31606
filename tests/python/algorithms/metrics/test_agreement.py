"""Tests of the metrics that compare two label vectors."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from scipy.stats import entropy
from sklearn.metrics.cluster import contingency_matrix

from mlx import metrics

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")
# Each entry is (n_samples, n_classes, n_clusters).
SIZES = [
    (1, 1, 1),
    (6, 1, 4),
    (6, 4, 1),
    (469, 1, 3),
    (469, 3, 1),
    (500, 3, 7),
    (500, 9, 4),
    (300, 200, 200),
    (2000, 30, 30),
]
parametrize_sizes = pytest.mark.parametrize(("n_samples", "n_classes", "n_clusters"), SIZES)


def make_label_pair(n_samples, n_classes, n_clusters, seed=0):
    rng = np.random.default_rng(seed)
    y_true = rng.integers(n_classes, size=n_samples)
    is_correlated = rng.random(n_samples) < 0.3
    y_pred = np.where(
        is_correlated, y_true * 7 % n_clusters, rng.integers(n_clusters, size=n_samples)
    )
    return y_true, y_pred


@parametrize_sizes
@pytest.mark.parametrize(
    ("name", "params"),
    [
        *(
            (name, {})
            for name in (
                "accuracy_score",
                "adjusted_rand_score",
                "homogeneity_score",
                "completeness_score",
                "confusion_matrix",
            )
        ),
        ("accuracy_score", {"normalize": False}),
        ("v_measure_score", {"beta": 2}),
        ("homogeneity_completeness_v_measure", {}),
        *(
            ("normalized_mutual_info_score", {"average_method": method})
            for method in ("min", "geometric", "arithmetic", "max")
        ),
        *(("confusion_matrix", {"normalize": mode}) for mode in ("true", "pred", "all")),
    ],
)
def test_label_metrics_match_sklearn(name, params, n_samples, n_classes, n_clusters):
    label_pair = make_label_pair(n_samples, n_classes, n_clusters)
    assert_allclose(
        getattr(metrics, name)(*label_pair, **params),
        getattr(sklearn.metrics, name)(*label_pair, **params),
        atol=1e-12,
    )


@parametrize_sizes
def test_purity_and_entropy_match_contingency_table(n_samples, n_classes, n_clusters):
    label_pair = make_label_pair(n_samples, n_classes, n_clusters)
    contingency = contingency_matrix(*label_pair)
    assert metrics.purity_score(*label_pair) == pytest.approx(contingency.max(0).sum() / n_samples)
    assert_allclose(metrics.cluster_entropy(*label_pair), entropy(contingency, base=2), atol=1e-12)


@parametrize_sizes
@pytest.mark.parametrize("seed", range(5))
def test_confusion_matrix_matching_maximizes_trace(n_samples, n_classes, n_clusters, seed):
    label_pair = make_label_pair(n_samples, n_classes, n_clusters, seed)
    contingency, actual = (
        contingency_matrix(*label_pair),
        metrics.confusion_matrix(*label_pair, match_clusters=True),
    )
    assert actual.trace() == contingency[linear_sum_assignment(contingency, maximize=True)].sum()
    nonzero_columns = [column for column in actual.T.tolist() if any(column)]
    assert sorted(nonzero_columns) == sorted(contingency.T.tolist())


def test_confusion_matrix_never_matches_noise():
    actual = metrics.confusion_matrix(list("aaabb"), [-1, -1, 4, 4, 4], match_clusters=True)
    assert actual.tolist() == [[0, 1, 2], [0, 2, 0]]


def test_confusion_matrix_and_accuracy_support_weights_and_labels():
    y_true, y_pred = make_label_pair(300, 4, 6)
    for weights in (np.arange(300) % 3, np.linspace(0, 1, 300)):
        params = {"labels": [3, 9, 0], "sample_weight": weights}
        actual = metrics.confusion_matrix(y_true, y_pred, **params)
        expected = sklearn.metrics.confusion_matrix(y_true, y_pred, **params)
        assert_allclose(actual, expected, strict=True)
        assert metrics.accuracy_score(y_true, y_pred, sample_weight=weights) == pytest.approx(
            np.average(y_true == y_pred, weights=weights)
        )


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda y: y - 2,
        lambda y: y * 10**17,
        lambda y: y.astype(float),
        lambda y: (y * 60 - 120).astype(np.int8),
        lambda y: y.astype(np.uint64),
        lambda y: y.astype(str),
        lambda y: y.astype(str).tolist(),
        lambda y: y[:, None],
        lambda y: pd.Series(y.astype(str), dtype="category"),
        lambda y: pd.Series(y, dtype="Int64"),
        lambda y: pl.Series(y.astype(str)),
    ],
)
def test_confusion_matrix_is_independent_of_label_container(convert):
    label_pair = make_label_pair(100, 5, 4)
    assert_array_equal(
        metrics.confusion_matrix(*map(convert, label_pair)),
        sklearn.metrics.confusion_matrix(*label_pair),
    )


@pytest.mark.parametrize(
    ("y_true", "y_pred", "message"),
    [
        ([0, 1], [0], "2 and 1"),
        ([], [], "no labels"),
        ([0, 1], [0.2, 0.9], "continuous"),
        (["a", None], ["a", "b"], "missing label at row 1"),
        (["a", np.nan], ["a", "b"], "missing label at row 1"),
        ([0, 1], ["0", "1"], "mix strings and numbers"),
        ([[0, 1], [1, 0]], [0, 1], "1D"),
    ],
)
def test_accuracy_score_rejects_invalid_labels(y_true, y_pred, message):
    with pytest.raises((ValueError, TypeError), match=message):
        metrics.accuracy_score(y_true, y_pred)


def test_normalized_mutual_info_is_zero_for_constant_labels():
    y_true, y_pred = [0] * 469, [1] + [0] * 468
    assert metrics.normalized_mutual_info_score(y_true, y_pred, average_method="min") == 0


def test_confusion_matrix_allocates_only_selected_labels():
    labels = np.arange(200_000)
    assert metrics.confusion_matrix(labels, labels, labels=[1, 0]).tolist() == [[1, 0], [0, 1]]
    with pytest.raises(ValueError, match="must be in y_true"):
        metrics.confusion_matrix([0, 1], [2, 2], labels=[2])


def test_confusion_matrix_puts_noise_after_negative_clusters():
    actual = metrics.confusion_matrix([0, 0, 1, 1, 1], [-2, -2, -1, -1, 0], match_clusters=True)
    assert actual.tolist() == [[2, 0, 0], [0, 1, 2]]
