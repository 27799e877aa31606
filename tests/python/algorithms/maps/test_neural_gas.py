"""`NeuralGas` and `GrowingNeuralGas` against NumPy references and on separable data."""

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from datasets import make_blobs
from estimators import assert_same_partition
from mlx.maps import GrowingNeuralGas, NeuralGas
from reference_maps import train_growing_neural_gas, train_neural_gas


@pytest.mark.parametrize("n_units", [1, 5, 37, 900])
def test_neural_gas_matches_reference(n_units):
    X, init = make_blobs(600, 3)[0], 4 * np.random.default_rng(1).normal(size=(n_units, 3))
    model = NeuralGas(n_units, init=init, n_epochs=1, shuffle=False).fit(X)
    np.testing.assert_allclose(model.prototypes_, train_neural_gas(X, init), atol=1e-9)
    nearest_pairs = np.sort(cdist(X, model.prototypes_).argsort(1)[:, :2])
    expected_edges = np.unique(nearest_pairs, axis=0).tolist() if n_units > 1 else []
    assert model.edges_.tolist() == expected_edges


def test_growing_neural_gas_matches_reference():
    X = make_blobs(4000, 2, 4)[0]
    params = {"max_units": 40, "insert_every": 20, "max_age": 4}
    model = GrowingNeuralGas(n_epochs=1, shuffle=False, **params).fit(X)
    W, edges = train_growing_neural_gas(X, **params)
    # The two implementations may order the units differently, so match them by position.
    reference_indices = cdist(model.prototypes_, W).argmin(1)
    np.testing.assert_allclose(model.prototypes_, W[reference_indices], atol=1e-9)
    assert sorted(np.sort(reference_indices[model.edges_]).tolist()) == edges.tolist()
    graph = coo_array((np.ones(len(edges)), edges.T), (len(W), len(W)))
    assert_same_partition(model.unit_components_, connected_components(graph)[1][reference_indices])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n_units", [50, 100])
def test_growing_neural_gas_separates_interlocked_rings(seed, n_units):
    ring, angle = np.arange(1000) // 500, np.random.default_rng(seed).uniform(0, 2 * np.pi, 1000)
    # Two unit circles in perpendicular planes, each through the center of the other.
    X = np.c_[np.cos(angle) + ring, np.sin(angle) * ring, np.sin(angle) * (1 - ring)]
    X += np.random.default_rng(seed).normal(0, 0.05, (1000, 3))
    model = GrowingNeuralGas(n_units, random_state=seed).fit(X)
    assert_same_partition(model.unit_components_[model.labels_], ring)


@pytest.mark.parametrize("estimator_class", [NeuralGas, GrowingNeuralGas])
def test_neural_gas_ambiguous_incomplete_rows_do_not_connect_clusters(estimator_class):
    X = np.random.default_rng(0).normal(size=(2000, 2)) + [[0, 0], [0, 20]] * 1000
    X[:20, 1] = np.nan
    model = estimator_class(20, random_state=0).fit(X)
    assert_same_partition(model.unit_components_[model.labels_[20:]], np.arange(1980) % 2)
