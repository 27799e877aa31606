"""The density-based clusterers treat an infinite precomputed distance as a missing edge."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.sparse import csr_array
from sklearn.base import clone

from datasets import make_blobs, reference_distances
from estimators import assert_same_partition
from mlx.cluster import DBSCAN, HDBSCAN, OPTICS, KMedoids, linkage, suggest_eps
from mlx.neighbors import NearestNeighbors

POINTS = make_blobs(200, 2, 4, center_std=9)[0]
# Two large components, one of three rows, and two isolated rows.
COMPONENT_IDS = np.r_[4, np.arange(195) // 120, 2, 2, 2, 3]
DISTANCES = np.where(
    COMPONENT_IDS[:, None] == COMPONENT_IDS, reference_distances(POINTS, POINTS), np.inf
)
MODELS = [DBSCAN(1.0), HDBSCAN(8), HDBSCAN(8, cluster_selection_method="leaf"), OPTICS()]


def convert_to_fully_stored_csr(dense):
    return csr_array((dense.ravel(), np.indices(dense.shape).reshape(2, -1)), dense.shape)


@pytest.mark.parametrize("convert", [np.asarray, np.float32, convert_to_fully_stored_csr])
@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_density_clusters_do_not_span_components(model, convert):
    model = clone(model).set_params(metric="precomputed")
    X = convert(DISTANCES)
    labels = model.fit_predict(X)
    assert labels.max() >= 3
    assert_array_equal(labels[COMPONENT_IDS > 1], -1)
    assert all(len(set(COMPONENT_IDS[labels == label])) == 1 for label in range(labels.max() + 1))
    loaded = pickle.loads(pickle.dumps(model))
    assert_array_equal(loaded.predict(X), labels)
    assert_array_equal(loaded.predict(convert(np.full((2, 200), np.inf))), -1)
    if not isinstance(model, OPTICS):  # OPTICS orders finite distances before infinite ones
        assert_array_equal(model.fit_predict(convert(np.minimum(DISTANCES, 1e30))), labels)


def test_optics_treats_infinity_as_beyond_max_eps():
    model = OPTICS(metric="precomputed").fit(DISTANCES)
    expected = OPTICS(metric="precomputed", max_eps=1e3).fit(np.minimum(DISTANCES, 1e6))
    for name in ("ordering_", "reachability_", "core_distances_", "labels_"):
        assert_array_equal(getattr(model, name), getattr(expected, name))


@pytest.mark.parametrize(
    "model",
    [
        DBSCAN(np.inf),
        OPTICS(cluster_method="dbscan"),
        HDBSCAN(cluster_selection_epsilon=np.inf, allow_single_cluster=True),
    ],
    ids=repr,
)
def test_infinite_radius_finds_connected_components(model):
    labels = model.set_params(metric="precomputed").fit_predict(DISTANCES)
    assert_same_partition(labels, np.where(COMPONENT_IDS > 1, -1, COMPONENT_IDS))


def test_hdbscan_hierarchy_joins_components_last():
    model = HDBSCAN(min_samples=2, metric="precomputed").fit(DISTANCES)
    assert_same_partition(model.dbscan_clustering(np.inf, 1), COMPONENT_IDS)
    assert_same_partition(model.dendrogram_.cut(5), COMPONENT_IDS)
    assert np.isfinite(model.dendrogram_.to_linkage()).all()
    assert_array_equal(model.fit_predict(np.where(np.eye(9), 0, np.inf)), -1)


def test_suggest_eps_ignores_rows_with_too_few_edges():
    connected = np.ix_(COMPONENT_IDS < 2, COMPONENT_IDS < 2)
    expected = suggest_eps(np.minimum(DISTANCES[connected], 1e6), metric="precomputed")
    assert suggest_eps(DISTANCES, metric="precomputed") == expected


def test_non_density_methods_reject_infinity():
    fitted = NearestNeighbors(metric="precomputed").fit(np.minimum(DISTANCES, 1e6))
    for call in (
        NearestNeighbors(metric="precomputed").fit,
        fitted.kneighbors,
        KMedoids(metric="precomputed").fit,
        lambda X: linkage(X, "single", "precomputed"),
    ):
        with pytest.raises(ValueError, match="infinity at row 0, column 1"):
            call(DISTANCES)


@pytest.mark.parametrize(("value", "message"), [(np.nan, "NaN"), (-np.inf, "negative distance")])
@pytest.mark.parametrize("estimator_class", [DBSCAN, HDBSCAN, OPTICS])
def test_density_clusterers_reject_nan_and_negative_infinity(estimator_class, value, message):
    X = DISTANCES.copy()
    X[3, 199] = value
    model = estimator_class(metric="precomputed").fit(DISTANCES)
    for call in (model.fit, model.predict):
        with pytest.raises(ValueError, match=f"{message} at row 3, column 199"):
            call(X)
