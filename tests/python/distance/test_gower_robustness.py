"""One incomplete row or one sentinel value must not change results under Gower distance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from estimators import assert_same_partition
from mlx.cluster import DBSCAN, HDBSCAN, OPTICS, AgglomerativeClustering, KMedoids
from mlx.metrics import pairwise_distances
from mlx.neighbors import NearestNeighbors

TRUE_LABELS = np.arange(400) % 2


def make_customers(first_row_value):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.normal(25 + 35 * TRUE_LABELS, 3),
            "spend": rng.normal(200 + 700 * TRUE_LABELS, 50),
            "country": np.where(rng.uniform(size=400) < 0.9, "NO", "SE"),
        }
    )
    frame.loc[0] = [first_row_value, first_row_value, "NO"]
    return frame


@pytest.mark.parametrize("value", [np.nan, 99999, -99999])
@pytest.mark.parametrize(
    "model",
    [
        KMedoids(2, random_state=0),
        DBSCAN(0.1),
        HDBSCAN(50),
        OPTICS(cluster_method="dbscan", eps=0.1),
        AgglomerativeClustering(None, distance_threshold=0.2, linkage="single"),
        AgglomerativeClustering(None, distance_threshold=0.25, linkage="average"),
    ],
    ids=repr,
)
def test_gower_clusters_are_robust_to_one_corrupt_row(model, value):
    X = make_customers(value)
    labels = model.set_params(metric="gower").fit_predict(X)
    is_majority = (X["country"] == "NO").to_numpy() & (X.index > 0)
    assert_same_partition(labels[is_majority], TRUE_LABELS[is_majority])
    assert_array_equal(model.predict(X), labels)


def test_gower_incomplete_row_is_not_neighbor_of_complete_rows():
    X = make_customers(np.nan)
    for missing, expected_count in [("expected", 0), ("skip", (X["country"] == "NO").sum() - 1)]:
        model = NearestNeighbors(metric="gower", metric_params={"missing": missing}).fit(X)
        assert (model.kneighbors()[1] == 0).sum() == expected_count


def test_gower_weights_equal_repeated_rows():
    X = make_customers(99999)[:60]
    X.loc[1::7, "age"] = X.loc[2::7, "country"] = np.nan
    repeats = (np.arange(60) + 1) % 4
    model = KMedoids(3, metric="gower", random_state=0)
    expected = model.fit(X.loc[X.index.repeat(repeats)]).transform(X)
    assert_array_equal(model.fit(X, sample_weight=repeats).transform(X), expected)


@pytest.mark.parametrize("sentinels", [[99999], [-1e30], [-999, 9999, 9999, 99999]])
def test_gower_clips_outliers_in_pairwise_distances_and_search(sentinels):
    X = np.random.default_rng(0).normal(size=(700, 2))
    n_sentinels = len(sentinels)
    X[:n_sentinels, 0] = sentinels
    ranges = np.array([np.ptp(X[n_sentinels:, 0]), np.ptp(X[:, 1])])
    differences = np.minimum(np.abs(X[:, None] - X) / ranges, 1)
    assert_allclose(pairwise_distances(X, metric="gower"), differences.mean(2), atol=1e-15)
    # Without clipping, it is the Manhattan distance with weights 1 / (n_features * range).
    unclipped = pairwise_distances(X, metric="gower", outliers="keep")
    assert_allclose(unclipped, cdist(X, X, "minkowski", p=1, w=0.5 / np.ptp(X, axis=0)), atol=1e-15)

    model = NearestNeighbors(n_neighbors=9, metric="gower").fit(X)
    assert_allclose(model.kneighbors(X)[0], np.sort(differences.mean(2))[:, :9], atol=1e-15)
    distance = model.kneighbors([[np.nan, X[5, 1]]])[0][0, 0]
    assert distance == pytest.approx(differences[..., 0].mean() / 2, 1e-12)


def test_gower_does_not_clip_skewed_or_bimodal_columns():
    rng = np.random.default_rng(0)
    is_minority = np.arange(300) < 9
    X = np.c_[
        rng.lognormal(size=300), rng.normal(1e3 * is_minority), is_minority, rng.poisson(0.1, 300)
    ]
    expected = cdist(X, X, "minkowski", p=1, w=0.25 / np.ptp(X, axis=0))
    assert_allclose(pairwise_distances(X, metric="gower"), expected, atol=1e-15)


@pytest.mark.parametrize("n_levels", [7, 900, 5000])
def test_gower_expected_difference_is_exact_with_many_samples(n_levels):
    rng = np.random.default_rng(0)
    column = rng.choice(np.r_[0.0, -0.0, rng.normal(size=n_levels)], 6000)
    # The sum of |x[i] - x[j]| over i < j equals that of (2 * i - (n - 1)) * x[i], for sorted x.
    rank_coefficients = 2 * np.arange(6000) - 5999
    expected = 2 * (rank_coefficients @ np.sort(column)) / 6000**2 / np.ptp(column)
    X = np.c_[column, np.ones(6000)]
    distances = NearestNeighbors(metric="gower").fit(X).kneighbors([[np.nan, 1]], 1)[0]
    # The constant second feature adds 0 to the mean over the two features.
    assert_allclose(distances, expected / 2, rtol=1e-11)
