"""Property-based tests: the optimized algorithms equal brute force on matrices of any shape."""

import numpy as np
import pytest
import sklearn.cluster
import sklearn.metrics
import sklearn.naive_bayes
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from datasets import EDGE_CASES, make_edge_case_data, reference_distances
from estimators import ignore_convergence_warnings
from mlx.cluster import DBSCAN, HDBSCAN, KMeans, KMedoids, linkage
from mlx.maps import SelfOrganizingMap
from mlx.metrics import pairwise_distances, silhouette_samples
from mlx.mixture import GaussianMixture
from mlx.naive_bayes import MultinomialNB
from mlx.neighbors import NearestNeighbors
from mlx.neural_network import MLPRegressor
from mlx.svm import SVC
from mlx.tree import DecisionTreeClassifier
from reference_hierarchy import assert_greedy_merges

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None)
settings.load_profile("quick")

METRICS = st.sampled_from(["euclidean", "manhattan", "chebyshev"])


def generate_matrices(max_samples=400):
    """Returns a Hypothesis strategy over the kind, shape, dtype and seed of edge case data."""
    return st.builds(
        make_edge_case_data,
        st.sampled_from(EDGE_CASES),
        st.integers(10, max_samples),
        st.integers(1, 20) | st.integers(21, 140),
        st.sampled_from([np.float32, np.float64]),
        st.integers(0, 2**16),
    )


def standardize_features(X):
    X = X.astype(float)
    return (X - X.mean(axis=0)) / (X.std(axis=0) + 1e-9)


@given(generate_matrices(), METRICS)
def test_pairwise_distances_equal_scipy(X, metric):
    expected = reference_distances(X[:7], X, metric)
    rtol = 1e3 * np.finfo(X.dtype).eps
    assert_allclose(pairwise_distances(X[:7], X, metric), expected, rtol=rtol)


@given(generate_matrices(), METRICS, st.integers(1, 9), st.booleans())
def test_kneighbors_returns_the_nearest_samples(X, metric, n_neighbors, use_sparse):
    # The Chebyshev metric does not support sparse input.
    X_input = sparse.csr_array(X) if use_sparse and metric != "chebyshev" else X
    model = NearestNeighbors(n_neighbors=n_neighbors, metric=metric).fit(X_input)
    distances = reference_distances(X, X, metric)
    actual = np.take_along_axis(distances, model.kneighbors(X_input)[1], axis=1)
    assert_allclose(actual, np.sort(distances)[:, :n_neighbors], rtol=1e-12)


@given(
    generate_matrices(900), st.sampled_from(["canberra", "braycurtis", "jaccard", "sokalsneath"])
)
def test_kd_tree_pruning_loses_no_neighbor_under_ratio_metrics(X, metric):
    # Few features select the kd-tree, and rounding produces zeros and ties.
    n_features, decimals = 1 + X.shape[1] % 9, X.shape[1] % 3
    X = X[:, :n_features].astype(float).round(decimals)
    # 5 is the default n_neighbors.
    expected = np.argsort(pairwise_distances(X, metric=metric), kind="stable")[:, :5]
    actual = NearestNeighbors(metric=metric).fit(X).kneighbors(X, return_distance=False)
    assert_array_equal(actual, expected)


@given(generate_matrices(), METRICS, st.floats(0.01, 0.3), st.integers(1, 9))
def test_dbscan_core_samples_and_noise_equal_sklearn(X, metric, eps_quantile, min_samples):
    distances = reference_distances(X, X, metric)
    # eps must be positive, and must not equal a distance, where rounding would decide the result.
    eps = np.quantile(distances, eps_quantile) * (1 + 1e-9) + 1e-30
    actual = DBSCAN(eps, min_samples=min_samples, metric=metric).fit(X)
    expected = sklearn.cluster.DBSCAN(eps, min_samples=min_samples, metric="precomputed")
    expected.fit(distances)
    assert_array_equal(actual.core_sample_indices_, expected.core_sample_indices_)
    assert_array_equal(actual.labels_ < 0, expected.labels_ < 0)
    assert actual.labels_.max() == expected.labels_.max()


@given(generate_matrices(200), METRICS, st.integers(2, 9))
def test_hdbscan_dendrogram_is_single_linkage_of_mutual_reachability(X, metric, min_samples):
    distances = reference_distances(X, X, metric)
    core_distances = np.sort(distances)[:, min_samples - 1]
    reachability = np.maximum(distances, np.maximum.outer(core_distances, core_distances))
    actual = HDBSCAN(min_samples, metric=metric).fit(X).dendrogram_.to_linkage()
    expected = hierarchy.single(squareform(reachability, checks=False))
    assert_allclose(actual[:, 2], expected[:, 2])


@ignore_convergence_warnings
@given(generate_matrices(), st.integers(1, 10), st.integers(1, 20))
def test_kmeans_assigns_each_sample_to_the_nearest_center(X, n_clusters, max_iter):
    model = KMeans(n_clusters, max_iter=max_iter, random_state=0).fit(X)
    distances = reference_distances(X, model.cluster_centers_)
    min_distances = distances.min(axis=1)
    assert_allclose(distances[np.arange(len(X)), model.labels_], min_distances, rtol=1e-12)
    assert model.inertia_ == pytest.approx(np.sum(min_distances**2), rel=1e-9)


@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
@given(generate_matrices(60), METRICS, st.integers(1, 4))
def test_kmedoids_is_not_improved_by_any_swap(X, metric, n_clusters):
    medoids = KMedoids(n_clusters, metric=metric, random_state=0).fit(X).medoid_indices_
    distances = reference_distances(X, X, metric)
    cost = distances[medoids].min(axis=0).sum()
    for removed_index in range(n_clusters):
        remaining_medoids = np.delete(medoids, removed_index)
        remaining_distances = distances[remaining_medoids].min(axis=0, initial=np.inf)
        best_swap_cost = np.minimum(distances, remaining_distances).sum(axis=1).min()
        assert best_swap_cost >= cost * (1 - 1e-9)


@given(generate_matrices(), st.integers(1, 7))
def test_som_assigns_each_sample_to_the_nearest_unit(X, n_lattice_rows):
    model = SelfOrganizingMap((n_lattice_rows, 3), random_state=0).fit(X)
    distances = reference_distances(X, model.prototypes_)
    assert_allclose(distances[np.arange(len(X)), model.labels_], distances.min(axis=1))


@given(generate_matrices(), METRICS)
def test_single_linkage_heights_equal_scipy(X, metric):
    expected = hierarchy.single(reference_distances(X, X, metric)[np.triu_indices(len(X), 1)])
    assert_allclose(linkage(X, "single", metric)[:, 2], expected[:, 2], rtol=1e-12)


@given(generate_matrices(30), st.sampled_from(["complete", "average"]))
def test_linkage_always_merges_a_closest_pair(X, method):
    X = X.astype(float)
    assert_greedy_merges(linkage(X, method), X, method)


@given(generate_matrices(), METRICS, st.integers(2, 5))
def test_silhouette_samples_equal_sklearn(X, metric, n_clusters):
    labels, distances = np.arange(len(X)) % n_clusters, reference_distances(X, X, metric)
    expected = sklearn.metrics.silhouette_samples(distances, labels, metric="precomputed")
    assert_allclose(silhouette_samples(X, labels, metric=metric), expected, atol=1e-6)


@given(generate_matrices(), st.integers(2, 5), st.sampled_from([np.asarray, sparse.csr_array]))
def test_multinomial_nb_equals_sklearn(X, n_classes, container):
    counts, y = np.floor(abs(X).astype(float) % 4), np.arange(len(X)) % n_classes
    actual = MultinomialNB().fit(container(counts), y).predict_log_proba(container(counts))
    expected = sklearn.naive_bayes.MultinomialNB().fit(counts, y).predict_log_proba(counts)
    assert_allclose(actual, expected, atol=1e-9)


@given(generate_matrices(), st.integers(2, 5))
def test_decision_stump_finds_the_best_split(X, n_classes):
    y = np.arange(len(X)) * 7 // 3 % n_classes  # arbitrary labels, unrelated to X
    one_hot = np.eye(n_classes)[y]
    class_counts = one_hot.sum(axis=0)
    # The class counts left of each threshold, of shape (n_samples - 1, n_features, n_classes).
    left_counts = one_hot[X.argsort(axis=0)].cumsum(axis=0)[:-1]

    def compute_purity(counts):
        """Returns the number of samples times (1 - Gini impurity)."""
        return (counts**2).sum(axis=-1) / counts.sum(axis=-1)

    purities = compute_purity(left_counts) + compute_purity(class_counts - left_counts)
    is_valid_split = np.diff(np.sort(X, axis=0), axis=0) > 0
    expected = purities[is_valid_split].max(initial=compute_purity(class_counts))
    stump = DecisionTreeClassifier(max_depth=1).fit(X, y)
    # Summed over the samples, the probability of the true class equals the total purity.
    assert (stump.predict_proba(X) * one_hot).sum() == pytest.approx(expected, rel=1e-9)


@ignore_convergence_warnings
@given(generate_matrices(150), st.integers(1, 4))
def test_gaussian_mixture_density_equals_scipy(X, n_components):
    X = standardize_features(X)
    model = GaussianMixture(n_components, reg_covar=0.1, max_iter=2, random_state=0).fit(X)
    components = zip(model.weights_, model.means_, model.covariances_, strict=True)
    log_densities = [
        np.log(weight) + multivariate_normal.logpdf(X, mean, covariance)
        for weight, mean, covariance in components
    ]
    assert_allclose(model.score_samples(X), logsumexp(log_densities, axis=0), rtol=1e-7, atol=1e-7)


@given(generate_matrices(900), st.sampled_from([0.1, 1, 10]))
def test_svc_satisfies_the_kkt_conditions(X, C):
    X, y = standardize_features(X), np.arange(len(X)) % 7 < 3
    model = SVC(C=C, gamma=1 / X.shape[1]).fit(X, y)
    signs, dual_coef = 2 * y - 1, np.zeros(len(X))
    dual_coef[model.support_] = model.dual_coef_[0]
    decision_values = sklearn.metrics.pairwise.rbf_kernel(X) @ dual_coef + model.intercept_
    assert_allclose(model.decision_function(X), decision_values, atol=1e-3)
    margins, alphas = signs * decision_values, signs * dual_coef
    # The tolerance is twice the default tol.
    assert margins[alphas < C * (1 - 1e-9)].min(initial=1) > 1 - 2e-3
    assert margins[alphas != 0].max() < 1 + 2e-3


@given(generate_matrices(), st.lists(st.integers(1, 70), max_size=3))
def test_mlp_predict_equals_a_numpy_forward_pass(X, layer_sizes):
    X = standardize_features(X)
    model = MLPRegressor(hidden_layer_sizes=layer_sizes, activation="tanh", random_state=0)
    model.partial_fit(X, X[:, 0])
    activations = X
    for coefs, intercepts in zip(model.coefs_, model.intercepts_, strict=True):
        pre_activations = activations @ coefs + intercepts
        activations = np.tanh(pre_activations)
    assert_allclose(model.predict(X), pre_activations[:, 0], atol=1e-12)
