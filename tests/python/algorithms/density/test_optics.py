"""`OPTICS` against its definition and scikit-learn."""

import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal

from datasets import EDGE_CASES, make_blobs, make_edge_case_data, reference_distances
from estimators import assert_same_partition
from mlx.cluster import DBSCAN, OPTICS


def run_reference_optics(distances, min_samples, max_eps):
    """Returns (ordering, reachability, predecessors, core distances)."""
    distances = np.where(distances <= max_eps, distances, np.inf)
    core_distances = np.sort(distances, axis=1)[:, min_samples - 1]
    reachability, predecessors = (
        np.full(len(core_distances), np.inf),
        np.full(len(core_distances), -1),
    )
    is_unprocessed, ordering = np.ones(len(core_distances), bool), []
    while is_unprocessed.any():
        row = np.flatnonzero(is_unprocessed)[reachability[is_unprocessed].argmin()]
        is_unprocessed[row] = False
        ordering.append(row)
        new_reachability = np.maximum(distances[row], core_distances[row])
        is_improved = is_unprocessed & (new_reachability < reachability)
        reachability[is_improved], predecessors[is_improved] = new_reachability[is_improved], row
    return ordering, reachability, predecessors, core_distances


@pytest.mark.parametrize("has_max_eps", [False, True])
@pytest.mark.parametrize(
    ("n_features", "metric"),
    [(2, "euclidean"), (5, "precomputed"), (6, "chebyshev"), (40, "euclidean")],
)
@pytest.mark.parametrize("dataset", EDGE_CASES)
def test_optics_matches_reference(dataset, n_features, metric, has_max_eps):
    X = make_edge_case_data(dataset, 700, n_features)
    distances = reference_distances(X, X, metric.replace("precomputed", "euclidean"))
    # The factor keeps max_eps from equaling a distance, where rounding would decide the result.
    max_eps = np.quantile(distances, 0.02) * (1 + 1e-9) if has_max_eps else np.inf
    model = OPTICS(min_samples=8, max_eps=max_eps, metric=metric).fit(
        distances if metric == "precomputed" else X
    )
    ordering, reachability, predecessors, core_distances = run_reference_optics(
        distances, 8, max_eps
    )
    assert_array_equal(model.ordering_, ordering)
    assert_array_equal(model.predecessor_, predecessors)
    assert_allclose(model.reachability_, reachability)
    assert_allclose(model.core_distances_, core_distances)


@pytest.mark.filterwarnings("ignore:divide by zero")
@pytest.mark.parametrize("predecessor_correction", [True, False])
@pytest.mark.parametrize(
    ("xi", "min_samples", "min_cluster_size"),
    [(0.05, 5, None), (0.01, 2, 0.02), (0.2, 0.01, 3), (0, 4, 4)],
)
@pytest.mark.parametrize("dataset", ["blobs", "duplicates", "heavy_tails", "lattice"])
def test_optics_xi_extraction_matches_sklearn(
    dataset, xi, min_samples, min_cluster_size, predecessor_correction
):
    params = {
        "xi": xi,
        "min_samples": min_samples,
        "min_cluster_size": min_cluster_size,
        "predecessor_correction": predecessor_correction,
    }
    model = OPTICS(max_eps=3, **params).fit(make_edge_case_data(dataset, 900, 3))
    labels, hierarchy = sklearn.cluster.cluster_optics_xi(
        reachability=model.reachability_,
        predecessor=model.predecessor_,
        ordering=model.ordering_,
        **params,
    )
    assert_array_equal(model.cluster_hierarchy_, hierarchy.reshape(-1, 2))
    assert_array_equal(model.labels_, labels)


@pytest.mark.parametrize("params", [{}, {"cluster_method": "dbscan", "eps": 1.0}])
def test_optics_matches_sklearn(params):
    X = make_blobs(300, 2, 5)[0]
    model, reference = (
        estimator_class(p=1, **params).fit(X)
        for estimator_class in (OPTICS, sklearn.cluster.OPTICS)
    )
    assert_array_equal(model.ordering_, reference.ordering_)
    assert_allclose(model.reachability_, reference.reachability_)
    assert_array_equal(model.labels_, reference.labels_)


@pytest.mark.parametrize("eps", [0.3, np.inf])
def test_optics_dbscan_extraction_matches_dbscan_on_core_points(eps):
    X = make_blobs(5000, 2, 9)[0]
    dbscan = DBSCAN(eps).fit(X)
    core_indices = dbscan.core_sample_indices_
    assert_same_partition(
        OPTICS(cluster_method="dbscan", eps=eps).fit_predict(X)[core_indices],
        dbscan.labels_[core_indices],
    )


@pytest.mark.parametrize(
    "params",
    [
        {"min_samples": 1},
        {"min_samples": 2.5},
        {"min_samples": 301},
        {"xi": 2},
        {"eps": 2, "max_eps": 1, "cluster_method": "dbscan"},
    ],
)
def test_optics_rejects_invalid_params(params):
    with pytest.raises(ValueError, match=next(iter(params))):
        OPTICS(**params).fit(make_blobs()[0])


def test_optics_warns_if_no_sample_is_reachable():
    with pytest.warns(UserWarning, match="max_eps=1e-09 is too low"):
        assert (OPTICS(max_eps=1e-9).fit_predict(make_edge_case_data("noise", 20, 2)) == -1).all()
