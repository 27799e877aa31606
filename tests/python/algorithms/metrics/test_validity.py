"""Tests of the internal cluster validation scores."""

import numpy as np
import pandas as pd
import pytest
import sklearn.metrics
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array

from datasets import EDGE_CASES, RUSPINI, make_blobs, make_edge_case_data, reference_distances
from mlx import metrics

SCORES = [
    metrics.silhouette_score,
    metrics.calinski_harabasz_score,
    metrics.davies_bouldin_score,
    metrics.dunn_score,
    metrics.dbcv_score,
]
parametrize_scores = pytest.mark.parametrize("score", SCORES)


def reference_silhouettes(distances, labels):
    membership = labels[:, None] == np.unique(labels)
    distance_sums, cluster_sizes = distances @ membership, membership.sum(0)
    n_other_members = membership @ cluster_sizes - 1
    a = distance_sums[membership] / np.maximum(n_other_members, 1)
    b = np.where(membership, np.inf, distance_sums / cluster_sizes).min(1)
    return np.where(n_other_members > 0, (b - a) / np.maximum(np.maximum(a, b), 1e-300), 0)


def reference_spanning_tree(weights):
    """Return the edges that Prim's algorithm finds from node 0. The lowest index wins a tie."""
    in_tree, edges = np.arange(len(weights)) == 0, []
    while not in_tree.all():
        crossing_weights = np.where(np.outer(~in_tree, in_tree), weights, np.inf)
        node, parent = np.unravel_index(crossing_weights.argmin(), weights.shape)
        in_tree[node] = True
        edges.append((node, parent))
    return edges


def reference_dbcv(distances, labels, dimensions):
    """Compute DBCV as Moulavi et al. (2014) define it."""
    members_by_cluster = [np.flatnonzero(labels == c) for c in range(labels.max() + 1)]
    core_distances = np.zeros(len(labels))
    for members in members_by_cluster:
        within = distances[np.ix_(members, members)]
        densities = np.sum(np.where(within > 0, within, np.inf) ** -dimensions, axis=1)
        core_distances[members] = (densities / (len(members) - 1)) ** (-1 / dimensions)
    reachability = np.maximum(distances, np.maximum.outer(core_distances, core_distances))

    internal_nodes, sparseness = [], []
    for members in members_by_cluster:
        members = members[np.argsort(core_distances[members])]  # The densest sample wins a tie.
        weights = reachability[np.ix_(members, members)]
        edges = reference_spanning_tree(weights)
        is_internal = np.bincount(np.ravel(edges)) > 1
        internal_nodes.append(members[is_internal])
        sparseness.append(max(weights[edge] for edge in edges if is_internal[list(edge)].all()))

    score = 0
    for c, nodes in enumerate(internal_nodes):
        other_nodes = np.concatenate(internal_nodes[:c] + internal_nodes[c + 1 :])
        separation = reachability[np.ix_(nodes, other_nodes)].min()
        validity = (separation - sparseness[c]) / max(separation, sparseness[c])
        score += np.mean(labels == c) * validity
    return score


def make_voronoi_labels(X, k):
    """Label each sample with the index of the nearest of the first `k` samples."""
    return reference_distances(X, X[:k]).argmin(1)


@pytest.mark.parametrize("kind", EDGE_CASES)
@pytest.mark.parametrize(("n_features", "k"), [(2, 2), (2, 40), (20, 7), (3, 600), (300, 3)])
def test_silhouette_samples_matches_reference(kind, n_features, k):
    X = make_edge_case_data(kind, 1100 if n_features < 100 else 200, n_features)
    labels = make_voronoi_labels(X, k)
    assert_allclose(
        metrics.silhouette_samples(X, labels),
        reference_silhouettes(reference_distances(X, X), labels),
        atol=1e-10,
    )


@pytest.mark.parametrize("k", [3, 30])
@pytest.mark.parametrize(
    "metric",
    [
        "sqeuclidean",
        "manhattan",
        "chebyshev",
        "cosine",
        "correlation",
        "hamming",
        "great_circle",
        "minkowski",
        "mahalanobis",
    ],
)
def test_silhouette_and_dunn_match_reference_for_each_metric(metric, k):
    X = make_blobs(1000, 2 if metric == "great_circle" else 4, 30)[0]
    X = X.round() if metric == "hamming" else X
    params = {"minkowski": {"p": 0.7}, "mahalanobis": {"VI": np.eye(4) + 1}}.get(metric, {})
    distances, labels = reference_distances(X, X, metric, **params), make_voronoi_labels(X, k)
    np.fill_diagonal(distances, 0)
    is_same_cluster = labels[:, None] == labels
    inputs = [(X, {"metric": metric, **params}), (distances, {"metric": "precomputed"})]
    for data, kwargs in inputs:
        assert_allclose(
            metrics.silhouette_samples(data, labels, **kwargs),
            reference_silhouettes(distances, labels),
            atol=1e-9,
        )
        assert metrics.dunn_score(data, labels, **kwargs) == pytest.approx(
            distances[~is_same_cluster].min() / distances[is_same_cluster].max(), abs=1e-9
        )


def test_silhouette_samples_accepts_mixed_frame():
    X, y = make_blobs(center_std=1)
    frame = pd.DataFrame(X).assign(kind=np.where(X[:, 0] > 0, "a", None), high=X[:, 1] > 0)
    expected = reference_silhouettes(metrics.pairwise_distances(frame, metric="gower"), y)
    assert_allclose(metrics.silhouette_samples(frame, y, metric="gower"), expected, atol=1e-12)


def test_silhouette_score_matches_r_on_ruspini():
    labels = np.repeat(range(4), [20, 23, 17, 15])
    assert metrics.silhouette_score(RUSPINI, labels) == pytest.approx(0.737656990880661, 1e-13)


@pytest.mark.parametrize("kind", EDGE_CASES)
@pytest.mark.parametrize("name", ["calinski_harabasz_score", "davies_bouldin_score"])
def test_centroid_scores_match_sklearn(kind, name):
    X = make_edge_case_data(kind, 1000, 9)
    labels = make_voronoi_labels(X, 6) if kind != "distant_clusters" else np.arange(1000) % 6
    assert getattr(metrics, name)(X, labels) == pytest.approx(
        getattr(sklearn.metrics, name)(X - X[0], labels), 1e-7
    )


def test_cohesion_and_separation_sum_to_total_sum_of_squares():
    X, y = make_blobs()
    cohesion, separation = metrics.cluster_cohesion(X, y), metrics.cluster_separation(X, y)
    # Each cluster has 100 of the 300 samples.
    assert_allclose(cohesion, [100 * X[y == c].var(0).sum() for c in range(3)])
    assert (cohesion + separation).sum() == pytest.approx(300 * X.var(0).sum())


@pytest.mark.parametrize(("n_features", "center_std"), [(2, 5), (3, 1), (13, 2)])
def test_dbcv_matches_reference(n_features, center_std):
    X, labels = make_blobs(500, n_features, 4, center_std=center_std)
    labels[::17] = -1
    distances = reference_distances(X, X)
    expected = reference_dbcv(distances, labels, float(n_features))
    assert metrics.dbcv_score(X, labels) == pytest.approx(expected)
    assert metrics.dbcv_score(
        distances, labels, metric="precomputed", dimensions=n_features
    ) == pytest.approx(expected)


def test_dbcv_handles_high_dimensions_and_tiny_clusters():
    X, labels = make_blobs(90, 2000)
    assert metrics.dbcv_score(X * 1e-3, labels) == pytest.approx(
        metrics.dbcv_score(X * 1e3, labels), 0.01
    )
    assert metrics.dbcv_score(X, labels) > 0.5
    # Cluster 0 has 2 samples of validity (10 - 1) / 10, and cluster 1 has 3 of validity 1. The
    # singleton counts as noise.
    assert metrics.dbcv_score(
        [[0], [1], [11], [11], [11], [5]], [0, 0, 1, 1, 1, 2]
    ) == pytest.approx((2 * 0.9 + 3) / 6)


@parametrize_scores
def test_scores_exclude_noise_unless_noise_label_is_none(score):
    X, y = make_blobs()
    labels = np.where(np.arange(300) % 7 == 0, -1, y)
    is_clustered = labels >= 0
    noise_penalty = is_clustered.mean() if score is metrics.dbcv_score else 1
    assert score(X, labels) == pytest.approx(
        noise_penalty * score(X[is_clustered], y[is_clustered])
    )
    assert score(X, np.array(["a", "c", "d", "b"])[labels], noise_label="b") == pytest.approx(
        score(X, labels)
    )
    assert score(X, labels, noise_label=None) == score(X, labels + 1)
    with pytest.raises(ValueError, match="noise_label=None"):
        score(X, np.minimum(labels, 0))


@parametrize_scores
def test_scores_do_not_depend_on_offset_dtype_or_thread_count(score):
    X, y = make_blobs(3000, 5, 12)
    X_float32 = (X + 1e4).astype(np.float32)
    assert len({score(X_float32, y, n_jobs=n_jobs) for n_jobs in (1, 2, 3, 8)}) == 1
    assert score(X_float32, y) == pytest.approx(score(X_float32.astype(float) - 1e4, y), 1e-12)


@parametrize_scores
def test_scores_reject_invalid_input(score):
    X, y = make_blobs()
    for samples, labels, message in [
        (X, y[1:], "n_samples=300 entries, got 299"),
        (X, np.zeros(300), "Number of labels is 1"),
        (X, np.arange(300), "Number of labels is 300"),
        (X, np.where(y, y, np.nan), "missing label at row 0"),
        (np.where(X[5, 1] == X, np.nan, X), y, "NaN at row 5, column 1"),
        (X * 1e200, y, "rescale"),
        (X * 1e-200, y, "rescale"),
    ]:
        with pytest.raises(ValueError, match=message):
            score(samples, labels)


@pytest.mark.parametrize("value", [1, 0.1, 1e9 / 7])
@pytest.mark.parametrize(
    ("score", "expected_coincident", "expected_separated"),
    list(zip(SCORES, [0, 1, np.inf, 0, 0], [1, np.inf, 0, np.inf, 1], strict=True)),
)
def test_scores_handle_zero_variance_clusters(
    score, expected_coincident, expected_separated, value
):
    X, labels = np.full((10, 2), value), np.arange(10) // 7
    assert score(X, labels) == expected_coincident
    assert score(X + 0.3 * labels[:, None], labels) == expected_separated


@pytest.mark.parametrize("scale", [1, 0.1, 1e-7 / 3])
def test_davies_bouldin_is_infinite_for_coincident_centroids(scale):
    X = scale * np.array([[-1], [1], [-2], [2], [50], [51]])
    assert metrics.davies_bouldin_score(X[:4], [0, 0, 1, 1]) == np.inf
    assert metrics.davies_bouldin_score(X, [0, 0, 1, 1, 2, 2]) == np.inf
    assert metrics.calinski_harabasz_score(X[:4], [0, 0, 1, 1]) == 0


@pytest.mark.parametrize("kind", ["blobs", "lattice", "duplicates", "offset", "grid"])
@pytest.mark.parametrize(
    ("score", "metric"),
    [
        *((score, "euclidean") for score in SCORES),
        *((metrics.silhouette_score, name) for name in ("cosine", "precomputed", "sparse")),
        *((metrics.dbcv_score, name) for name in ("gower", "seuclidean", "precomputed")),
    ],
)
def test_scores_do_not_depend_on_row_order(score, metric, kind):
    X = (
        np.indices((4, 6, 10)).reshape(3, -1).T * 1.0
        if kind == "grid"
        else make_edge_case_data(kind, 240, 3)
    )
    labels = np.digitize(X[:, 2], np.quantile(X[:, 2], [0.3, 0.7]))
    params = {} if metric in ("euclidean", "sparse") else {"metric": metric}
    if score is metrics.dbcv_score:
        params["dimensions"] = 3
    convert = {
        "sparse": csr_array,
        "precomputed": lambda samples: reference_distances(samples, samples),
    }.get(metric, np.asarray)
    orders = (np.random.default_rng(seed).permutation(240) for seed in range(4))
    assert len({score(convert(X[order]), labels[order], **params) for order in orders}) == 1


@pytest.mark.parametrize("scale", [1e-300, 1, 1e50])
def test_precomputed_silhouette_is_accurate_with_large_and_distant_clusters(scale):
    x = np.r_[np.random.default_rng(0).uniform(size=2140), 1e20, 2e20]
    labels = np.r_[[0] * 2100, [1] * 40, 2, 2]
    distances = np.abs(x[:, None] - x) * scale
    sums = np.stack([distances[:2100, labels == c].sum(1) for c in (0, 1)])
    # The mean distances of cluster 0's samples to its 2099 other samples, and to cluster 1.
    within, between = sums[0] / 2099, sums[1] / 40
    actual = metrics.silhouette_samples(distances, labels, metric="precomputed")[:2100]
    assert_allclose(actual, (between - within) / np.maximum(within, between), atol=1e-11)


def test_precomputed_silhouette_reports_overflow():
    with pytest.raises(ValueError, match="overflows float64"):
        metrics.silhouette_score(1e308 * (1 - np.eye(4)), [0, 0, 1, 1], metric="precomputed")


def test_silhouette_is_nan_for_noise_and_subsamples_only_on_request():
    X, y = make_blobs(center_std=1)
    assert_array_equal(np.isnan(metrics.silhouette_samples(X, y - 1)), y == 0)
    full_score, oversized_sample_score, subsample_score = (
        metrics.silhouette_score(X, y, sample_size=size, random_state=0)
        for size in (None, 999, 150)
    )
    assert oversized_sample_score == full_score
    assert subsample_score != full_score
    assert subsample_score == pytest.approx(full_score, abs=0.05)


@pytest.mark.parametrize("metric", ["gower", "mahalanobis"])
def test_scores_estimate_metric_parameters_without_noise(metric):
    X, y = make_blobs()
    for score in (metrics.silhouette_score, metrics.dunn_score):
        assert score(np.r_[X, [[99, -99, 0, 0]]], [*y, -1], metric=metric) == pytest.approx(
            score(X, y, metric=metric)
        )
