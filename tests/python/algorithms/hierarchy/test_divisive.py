"""`DivisiveClustering` against a reference DIANA and R's diana."""

import numpy as np
import pytest

from datasets import AGRICULTURE, EDGE_CASES, make_blobs, make_edge_case_data, reference_distances
from mlx.cluster import DivisiveClustering
from reference_hierarchy import generate_diana_splits, get_split_heights


def assert_matches_diana(model, D):
    heights = get_split_heights(model.dendrogram_.to_linkage())
    for diameter, split in generate_diana_splits(D):
        if diameter > 0:
            assert heights[split] == pytest.approx(diameter, rel=1e-9)
    assert (np.diff(model.distances_) >= 0).all()


@pytest.mark.parametrize("dataset", EDGE_CASES)
@pytest.mark.parametrize("n_features", [2, 60])
def test_divisive_splits_match_reference(dataset, n_features):
    X = make_edge_case_data(dataset, 150, n_features)
    # Manhattan distances on a lattice are integers, so ties are exact.
    metric = "manhattan" if dataset == "lattice" else "euclidean"
    assert_matches_diana(
        DivisiveClustering(metric=metric).fit(X), reference_distances(X, X, metric)
    )


def test_divisive_outliers_cause_no_rounding_error():
    X = np.r_[make_blobs(100, 2)[0], [[1e17, 0], [0, 1e30]]]
    assert_matches_diana(DivisiveClustering().fit(X), reference_distances(X, X))


def test_divisive_accepts_precomputed_distances():
    D = reference_distances(*[make_blobs(1100)[0]] * 2, "cosine")
    np.fill_diagonal(D, 0)
    model = DivisiveClustering(4, metric="precomputed").fit(D)
    assert next(generate_diana_splits(D))[1] in get_split_heights(model.dendrogram_.to_linkage())
    np.testing.assert_array_equal(model.predict(D), model.labels_)


def test_divisive_matches_r_diana():
    dendrogram = DivisiveClustering().fit(AGRICULTURE).dendrogram_
    expected_top_heights = [
        5.16236379965612,
        6.72309452558865,
        8.0529497701153,
        12.5674181914982,
        24.0353905730695,
    ]
    np.testing.assert_allclose(dendrogram.heights[-5:], expected_top_heights, 1e-13)
    assert dendrogram.coefficient() == pytest.approx(0.871106171014635, 1e-13)
    # R numbers the clusters from 1.
    assert (dendrogram.cut(6) + 1).tolist() == [1, 2, 1, 3, 4, 5, 4, 5, 2, 1, 6, 1]


@pytest.mark.parametrize("dataset", ["blobs", "lattice"])
@pytest.mark.parametrize(
    "cut_params",
    [{"n_clusters": k} for k in (1, 9, 30, 200)]
    + [{"n_clusters": None, "distance_threshold": threshold} for threshold in (0, 2)],
)
def test_divisive_partial_tree_matches_top_of_full_tree(dataset, cut_params):
    X = make_edge_case_data(dataset, 200, 2)
    full_model, partial_model = (
        DivisiveClustering(compute_full_tree=is_full, **cut_params).fit(X)
        for is_full in (True, False)
    )
    np.testing.assert_array_equal(partial_model.labels_, full_model.labels_)
    n_clusters = (partial_model.n_clusters_ + 1) // 2
    np.testing.assert_array_equal(
        partial_model.dendrogram_.cut(n_clusters), full_model.dendrogram_.cut(n_clusters)
    )


def test_divisive_partial_tree_rejects_queries_that_need_full_tree():
    dendrogram = DivisiveClustering(3, compute_full_tree=False).fit(make_blobs()[0]).dendrogram_
    assert dendrogram.suggest_k() <= 3
    for call in (
        lambda: dendrogram.cut(4),
        lambda: dendrogram.cut(height=1),
        dendrogram.coefficient,
        dendrogram.cophenetic_correlation,
    ):
        with pytest.raises(ValueError, match="compute_full_tree=True"):
            call()
