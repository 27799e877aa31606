"""Sparse precomputed distance graphs, against the dense distance matrix."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array

from datasets import make_blobs, make_edge_case_data
from mlx.cluster import DBSCAN, HDBSCAN, OPTICS, suggest_eps
from mlx.metrics import pairwise_distances, silhouette_score
from mlx.neighbors import KNeighborsClassifier, NearestNeighbors

X = make_edge_case_data("duplicates", 600, 2)
DISTANCES = pairwise_distances(X)


def make_graph(mask):
    """Returns a CSR matrix that stores the distances selected by `mask`, including zeros."""
    return csr_array((DISTANCES[mask], np.nonzero(mask)), DISTANCES.shape)


RADIUS_MASK = DISTANCES <= 1.5
MASK_VARIANTS = {
    "symmetric": RADIUS_MASK,
    "no diagonal": RADIUS_MASK & ~np.eye(600, dtype=bool),
    "upper triangle": np.triu(RADIUS_MASK, 1),
}


@pytest.mark.parametrize("variant", MASK_VARIANTS)
@pytest.mark.parametrize("model", [DBSCAN(0.4, min_samples=12), OPTICS(min_samples=9, max_eps=1.5)])
def test_radius_graph_clustering_matches_dense_matrix(model, variant):
    model.set_params(metric="precomputed")
    expected = model.fit(DISTANCES).labels_
    assert len(set(expected)) > 3
    assert_array_equal(model.fit(make_graph(MASK_VARIANTS[variant])).labels_, expected)
    loaded = pickle.loads(pickle.dumps(model))
    assert_array_equal(loaded.predict(make_graph(RADIUS_MASK)), loaded.predict(DISTANCES))


def test_optics_predicts_noise_for_row_without_edges():
    model = OPTICS(metric="precomputed").fit(make_graph(RADIUS_MASK))
    assert model.predict(csr_array((2, 600))).tolist() == [-1, -1]


def test_asymmetric_graph_uses_larger_distance():
    pair = csr_array(np.float32([[0, 1], [3, 0]]))
    for eps, expected in [(2, [-1, -1]), (3, [0, 0])]:
        assert (
            DBSCAN(eps, min_samples=2, metric="precomputed").fit(pair).labels_.tolist() == expected
        )


def test_hdbscan_requires_connected_graph():
    model = HDBSCAN(15, metric="precomputed")
    expected = model.fit(DISTANCES).labels_
    assert_array_equal(model.fit(make_graph(np.triu(DISTANCES < 6))).labels_, expected)
    component_ids = np.arange(600) % 2
    with pytest.raises(ValueError, match="must form a connected graph"):
        model.fit(make_graph(component_ids[:, None] == component_ids))
    for call in (model.fit, lambda G: suggest_eps(G, 15, metric="precomputed")):
        with pytest.raises(ValueError, match="at least min_samples=15 neighbors"):
            call(make_graph(DISTANCES == 0))


def test_kneighbors_classifier_uses_stored_distances():
    samples, y = make_blobs(300, 3, center_std=1)
    searcher = NearestNeighbors(n_neighbors=8).fit(samples[:200])
    train_graph, test_graph = (
        searcher.kneighbors_graph(subset, mode="distance") for subset in np.split(samples, [200])
    )
    reference = KNeighborsClassifier(7, weights="distance").fit(samples[:200], y[:200])
    model = KNeighborsClassifier(7, weights="distance", metric="precomputed").fit(
        train_graph, y[:200]
    )
    assert_array_equal(model.predict_proba(test_graph), reference.predict_proba(samples[200:]))
    assert_array_equal(model.kneighbors(), reference.kneighbors())
    with pytest.raises(ValueError, match="at least n_neighbors=9 neighbors"):
        model.kneighbors(test_graph, 9)


def test_sparse_graph_rejects_invalid_use():
    distance_graph, y = make_graph(RADIUS_MASK), np.arange(600) % 2
    with pytest.raises(ValueError, match="needs every distance"):
        silhouette_score(distance_graph, y, metric="precomputed")
    with pytest.raises(ValueError, match="requires dense precomputed distances"):
        KNeighborsClassifier(metric="precomputed", condense=True).fit(distance_graph, y)
    with pytest.raises(ValueError, match="negative distance at row 1, column 0"):
        DBSCAN(metric="precomputed").fit(csr_array([[0, 0], [-1, 0]]))
    with pytest.raises(ValueError, match="must be square"):
        DBSCAN(metric="precomputed").fit(distance_graph[:5])
