"""`KMedoids` against swap optimality and R's pam."""

import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.exceptions import ConvergenceWarning

from datasets import EDGE_CASES, make_blobs, make_edge_case_data, reference_distances
from mlx.cluster import KMedoids
from mlx.metrics import pairwise_distances


def assert_swap_optimal(model, D, weights=None):
    """Asserts that no swap of a medoid with another sample lowers the inertia."""
    weights = np.ones(len(D)) if weights is None else weights
    medoid_distances = D[:, model.medoid_indices_]
    assert model.inertia_ == pytest.approx(weights @ medoid_distances.min(1))
    np.testing.assert_allclose(
        medoid_distances[np.arange(len(D)), model.labels_], medoid_distances.min(1), atol=1e-12
    )
    for medoid in range(model.n_clusters):
        fallback_distances = np.delete(medoid_distances, medoid, axis=1).min(1, initial=np.inf)
        swap_costs = weights @ np.minimum(fallback_distances[:, None], D[:, weights > 0])
        assert swap_costs.min() >= model.inertia_ * (1 - 1e-11)


@pytest.mark.parametrize("dataset", EDGE_CASES)
@pytest.mark.parametrize(("n_features", "n_clusters"), [(2, 1), (3, 2), (5, 40), (60, 7)])
def test_kmedoids_result_is_swap_optimal(dataset, n_features, n_clusters):
    X = make_edge_case_data(dataset, 450, n_features)
    assert_swap_optimal(KMedoids(n_clusters, random_state=0).fit(X), reference_distances(X, X))


@pytest.mark.parametrize("metric", ["manhattan", "cosine", "sqeuclidean", "great_circle"])
@pytest.mark.parametrize("init", ["k-medoids++", "random", [5, 1, 7, 5]])
def test_kmedoids_is_swap_optimal_for_metrics_inits_and_weights(metric, init):
    X = make_blobs(301, 2)[0]
    D = reference_distances(X, X, metric)
    weights = np.random.default_rng(0).uniform(-1, 3, len(X)).clip(0)
    for data, metric_name in ((X, metric), (D, "precomputed")):
        model = KMedoids(4, metric=metric_name, init=init, random_state=0).fit(
            data, sample_weight=weights
        )
        assert_swap_optimal(model, D, weights)
        assert weights[model.medoid_indices_].all()
        np.testing.assert_allclose(model.transform(data), D[:, model.medoid_indices_], atol=1e-9)
        assert model.score(data, sample_weight=weights) == -model.inertia_


@pytest.mark.parametrize("n_features", [3, 80])
def test_kmedoids_precomputed_matches_computed_distances(n_features):
    X = make_blobs(900, n_features, center_std=0.5)[0]
    computed = KMedoids(12, random_state=3).fit(X)
    precomputed = KMedoids(12, metric="precomputed", random_state=3).fit(pairwise_distances(X))
    np.testing.assert_array_equal(computed.medoid_indices_, precomputed.medoid_indices_)
    np.testing.assert_array_equal(computed.cluster_centers_, X[computed.medoid_indices_])


@pytest.mark.parametrize(
    ("metric", "pam_inertia"), [("euclidean", 98.131154882271), ("manhattan", 164.7)]
)
def test_kmedoids_iris_inertia_is_at_most_r_pam(metric, pam_inertia):
    X = load_iris().data
    inertias = [KMedoids(3, metric=metric, random_state=seed).fit(X).inertia_ for seed in range(50)]
    assert max(inertias) <= pam_inertia + 1e-9


def test_kmedoids_reads_asymmetric_distances_from_sample_to_medoid():
    D = np.random.default_rng(0).uniform(size=(200, 200)) * (1 - np.eye(200))
    assert_swap_optimal(KMedoids(5, metric="precomputed", random_state=0).fit(D), D)


def test_clara_inertia_covers_all_samples_and_is_near_pam():
    X = make_blobs(4000, 3, 5)[0]
    clara = KMedoids(5, method="clara", sample_size=300, random_state=0).fit(X)
    assert clara.inertia_ == pytest.approx(
        reference_distances(X, X[clara.medoid_indices_]).min(1).sum()
    )
    assert 1 <= clara.inertia_ / KMedoids(5, random_state=0).fit(X).inertia_ < 1.04


@pytest.mark.parametrize("init", ["k-medoids++", "random", range(20)])
def test_clara_handles_min_sample_size_and_dominant_weight(init):
    weights = np.r_[1e9, np.ones(299)]
    model = KMedoids(20, method="clara", init=init, sample_size=20, random_state=0)
    assert model.fit(make_blobs()[0], sample_weight=weights).medoid_indices_[0] == 0
    assert len(set(model.labels_)) == 20


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_kmedoids_warns_on_too_few_distinct_samples(metric):
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(1\)"):
        model = KMedoids(3, metric=metric).fit(np.zeros((5, 5)))
    assert len(set(model.medoid_indices_)) == 3


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_clusters": 301}, "n_samples=300"),
        ({"init": [0, 1]}, "init must have n_clusters=8 sample indices, got 2"),
        ({"n_clusters": 1, "init": [300]}, "init contains 300"),
        ({"method": "alternate"}, "method"),
        ({"sample_size": 7}, "sample_size"),
        ({"n_init": 0}, "n_init"),
    ],
)
def test_kmedoids_rejects_invalid_params(params, message):
    with pytest.raises(ValueError, match=message):
        KMedoids(**params).fit(make_blobs()[0])
