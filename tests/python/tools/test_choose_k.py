"""Tests of `choose_k` and its criteria."""

import numpy as np
import pandas as pd
import pytest
import sklearn.cluster
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal

from datasets import RUSPINI, make_blobs
from mlx.cluster import DBSCAN, AgglomerativeClustering, DivisiveClustering, KMedoids, choose_k
from mlx.metrics import pairwise_distances
from mlx.mixture import GaussianMixture

CRITERIA = ["silhouette", "calinski_harabasz", "davies_bouldin", "gap", "bic", "elbow"]


@pytest.mark.parametrize("criterion", CRITERIA)
@pytest.mark.parametrize(
    "estimator",
    [
        None,
        KMedoids(),
        GaussianMixture(n_init=3),
        AgglomerativeClustering(),
        DivisiveClustering(),
        sklearn.cluster.AgglomerativeClustering(),
    ],
)
def test_choose_k_finds_well_separated_clusters(criterion, estimator):
    X = make_blobs(200, 6, 5, center_std=10)[0]
    choice = choose_k(X, range(1, 9), estimator, criterion, random_state=0)
    assert (choice.k, choice.sample_size) == (5, None)
    assert len(set(choice.model.labels_)) == 5
    assert pd.DataFrame(choice.scores)["k"].tolist() == list(range(1, 9))


@pytest.mark.parametrize(
    "criterion", ["silhouette", "calinski_harabasz", "davies_bouldin", "gap", "elbow"]
)
def test_choose_k_finds_four_clusters_in_ruspini(criterion):
    assert choose_k(RUSPINI, range(1, 9), criterion=criterion, random_state=0).k == 4


@pytest.mark.parametrize("covariance_type", ["full", "diag"])
@pytest.mark.parametrize("seed", range(3))
def test_mixture_bic_is_robust_to_rounding_and_sentinels(covariance_type, seed):
    X = np.random.default_rng(seed).normal(size=(600, 2)) + 8 * np.eye(3, 2)[np.arange(600) % 3]
    estimator = GaussianMixture(covariance_type=covariance_type)
    for samples, expected_k in [(X.round(), 3), (np.r_[X, [[99999, 99999]]], 4)]:
        assert choose_k(samples, range(1, 9), estimator, "bic", random_state=0).k == expected_k


def test_gap_statistic_matches_r_and_selects_one_cluster_for_uniform_data():
    actual = choose_k(RUSPINI, range(1, 6), criterion="gap", random_state=0).scores["gap"]
    # The gap statistics from R for k = 1 to 5. The reference data sets are random.
    assert_allclose(actual, [-0.154, 0.162, 0.301, 1.306, 1.261], atol=0.06)
    X_uniform = np.random.default_rng(0).random((300, 3))
    assert choose_k(X_uniform, range(1, 6), criterion="gap", random_state=0).k == 1


def test_choose_k_fits_hierarchy_once():
    class RecordingClustering(AgglomerativeClustering):
        def fit(self, X):
            fitted_ks.append(self.n_clusters)
            return super().fit(X)

    fitted_ks = []
    estimator = RecordingClustering(None, distance_threshold=5)
    model = choose_k(RUSPINI, estimator=estimator).model
    assert fitted_ks == [10]  # the largest of the default ks
    assert (model.n_clusters, model.n_clusters_, estimator.n_clusters) == (4, 4, None)
    assert_array_equal(model.predict(RUSPINI), AgglomerativeClustering(4).fit_predict(RUSPINI))


def test_silhouette_criterion_uses_estimator_metric():
    frame = pd.DataFrame({"x": RUSPINI[:, 0], "side": np.where(RUSPINI[:, 1] > 90, "up", "down")})
    distances = pairwise_distances(frame, metric="gower")
    for X, metric in ((frame, "gower"), (distances, "precomputed")):
        choice = choose_k(X, estimator=KMedoids(metric=metric), random_state=0)
        expected = sklearn.metrics.silhouette_score(
            distances, choice.model.labels_, metric="precomputed"
        )
        assert choice.scores["silhouette"].max() == pytest.approx(expected)
        with pytest.raises(ValueError, match="use 'silhouette'"):
            choose_k(X, estimator=KMedoids(metric=metric), criterion="gap")


@pytest.mark.parametrize("criterion", ["silhouette", "gap"])
def test_choose_k_reports_subsampling_and_fits_all_samples(criterion):
    X = make_blobs(3000, center_std=10)[0]
    first, second = (choose_k(X, [2, 3, 4], None, criterion, 0, sample_size=200) for _ in range(2))
    assert (first.k, first.sample_size, len(first.model.labels_)) == (3, 200, 3000)
    assert "on a sample of 200 rows" in str(first)
    assert str(first) == str(second)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"ks": 5}, "ks must be a non-empty iterable"),
        ({"ks": [2, 2.5]}, "ks must be a non-empty iterable"),
        ({"ks": [1]}, "no k in ks"),
        ({"ks": [2, 76]}, "n_samples=75, got 76"),
        ({"ks": [2, 3], "criterion": "elbow"}, "at least 3"),
        ({"criterion": "best"}, "criterion"),
        ({"estimator": DBSCAN()}, "n_clusters or n_components"),
        ({"sample_size": 3}, "sample_size"),
    ],
)
def test_choose_k_rejects_invalid_arguments(params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        choose_k(RUSPINI, **params)


@pytest.mark.parametrize("criterion", CRITERIA)
def test_choose_k_handles_constant_features_duplicates_and_few_samples(criterion):
    X = make_blobs(150, 6, center_std=10)[0]
    inputs = [np.c_[X, np.zeros((150, 12))], X[:3].repeat(20, axis=0)]
    for samples in inputs + [X[:10]] * (criterion in ("silhouette", "elbow")):
        ks = np.arange(2, 11, dtype=np.uint8)
        assert choose_k(samples, ks, AgglomerativeClustering(), criterion, random_state=0).k == 3
