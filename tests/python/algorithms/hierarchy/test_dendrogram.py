"""Tests of the `Dendrogram` class."""

import pickle

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.spatial.distance import pdist, squareform

from datasets import AGRICULTURE, make_blobs, reference_distances
from estimators import assert_same_partition
from mlx.cluster import HDBSCAN, AgglomerativeClustering, Dendrogram, DivisiveClustering, linkage

X = make_blobs(400, 3, 4, center_std=12)[0]


@pytest.mark.parametrize("method", ["single", "average", "ward", "centroid"])
def test_dendrogram_matches_scipy(method):
    Z = hierarchy.linkage(X, method)
    tree = pickle.loads(pickle.dumps(Dendrogram(Z)))
    np.testing.assert_array_equal(tree.to_linkage(), Z)
    np.testing.assert_array_equal(tree.leaf_order(), hierarchy.leaves_list(Z))
    for height in [0, *Z[::19, 2], np.inf]:
        assert_same_partition(tree.cut(height=height), hierarchy.fcluster(Z, height, "distance"))
    assert [len(set(tree.cut(n_clusters=k))) for k in (1, 2, 57, 400)] == [1, 2, 57, 400]
    expected = hierarchy.cophenet(Z, pdist(X))[0]
    assert tree.cophenetic_correlation(X) == pytest.approx(expected, rel=1e-12)
    assert tree.cophenetic_correlation(pdist(X)) == pytest.approx(expected, rel=1e-12)


def test_cophenetic_correlation_defaults_to_training_data_and_metric():
    tree = AgglomerativeClustering(linkage="average", metric="cosine").fit(X).dendrogram_
    expected = hierarchy.cophenet(tree.to_linkage(), pdist(X, "cosine"))[0]
    assert tree.cophenetic_correlation() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("method", "expected"),
    [("average", 0.781893200129946), ("single", 0.510398622488014), ("ward", 0.909164126756558)],
)
def test_coefficient_matches_r_agnes(method, expected):
    assert Dendrogram(linkage(AGRICULTURE, method)).coefficient() == pytest.approx(expected, 1e-12)


@pytest.mark.parametrize("model", [AgglomerativeClustering(linkage="single"), HDBSCAN()])
def test_suggest_k_finds_well_separated_clusters(model):
    X_separated = 30 * np.eye(5)[np.arange(200) % 5] + np.random.default_rng(0).normal(
        size=(200, 5)
    )
    assert model.fit(X_separated).dendrogram_.suggest_k() == 5


def test_hdbscan_dendrogram_is_single_linkage_of_mutual_reachability():
    distances = reference_distances(X, X)
    # Column 4 is for the default min_samples=5, which counts the sample itself.
    core_distances = np.sort(distances)[:, 4]
    mutual_reachability = squareform(
        np.maximum(distances, np.maximum.outer(core_distances, core_distances)), checks=False
    )
    Z = HDBSCAN().fit(X).dendrogram_.to_linkage()
    np.testing.assert_allclose(
        hierarchy.cophenet(Z), hierarchy.cophenet(hierarchy.linkage(mutual_reachability))
    )


def test_to_newick_quotes_special_characters():
    tree = Dendrogram(linkage([[0], [0.5], [3], [9]]))
    assert tree.to_newick() == "(3:6,(2:2.5,(0:0.5,1:0.5):2):3.5);"
    assert (
        tree.to_newick(["it's", "a_b", "(x:1);", "é"])
        == "('é':6,('(x:1);':2.5,('it''s':0.5,'a_b':0.5):2):3.5);"
    )


def test_dendrogram_handles_maximum_depth():
    tree = Dendrogram(linkage(np.arange(200_000.0)[:, None] ** 2))
    assert tree.to_newick().count("(") == 199_999
    assert tree.leaf_order()[0] == 199_999
    assert np.bincount(tree.cut(2)).tolist() == [199_999, 1]


@pytest.mark.parametrize("n_samples", [1, 2, 9])
def test_dendrogram_handles_identical_samples(n_samples):
    tree = pickle.loads(pickle.dumps(Dendrogram(linkage(np.ones((n_samples, 2))))))
    assert (tree.suggest_k(), tree.coefficient(), tree.n_leaves) == (1, 0, n_samples)
    assert not tree.cut(height=0).any()
    with pytest.raises(ValueError, match="undefined"):
        tree.cophenetic_correlation(np.ones((n_samples, 2)))


# Each row of a linkage matrix is (left child, right child, height, size).
TREE = Dendrogram([[0, 1, 1, 2], [2, 3, 4, 3]])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (TREE.cut, "exactly one"),
        (lambda: TREE.cut(2, height=1), "exactly one"),
        (lambda: TREE.cut(4), "from 1 to 3"),
        (lambda: TREE.cut(height=np.nan), "NaN"),
        (lambda: TREE.to_newick("ab"), "n_leaves=3 entries, got 2"),
        (lambda: TREE.to_newick([]), "n_leaves=3 entries, got 0"),
        (TREE.cophenetic_correlation, "X is required"),
        (lambda: TREE.cophenetic_correlation(X), "n_leaves=3 samples, got 400"),
        (lambda: Dendrogram([[0, 1, 1, 2], [1, 3, 4, 3]]), "node 1"),
        (lambda: Dendrogram([[0, 2, 1, 2]]), "node 2"),
        (lambda: Dendrogram([[0, 0.5, 1, 2]]), "0.5"),
        (lambda: Dendrogram([[0, 1, np.nan, 2]]), "height"),
    ],
)
def test_dendrogram_rejects_invalid_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_dendrogram_rejects_corrupted_children():
    model = DivisiveClustering().fit(X)
    children = np.r_[10**9, model._get_field("children")[1:]]
    model._model = model._model.with_field("children", children)
    with pytest.raises(ValueError, match=r"must be existing nodes .* got node"):
        model.dendrogram_.cut(2)
