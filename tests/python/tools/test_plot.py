"""Tests of the artists that `mlx.plot` creates."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from PIL import Image
from scipy.cluster import hierarchy
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from datasets import make_blobs
from mlx import cluster, plot
from mlx.maps import GrowingNeuralGas, SelfOrganizingMap
from mlx.mixture import GaussianMixture
from mlx.naive_bayes import MultinomialNB
from mlx.neighbors import KNeighborsClassifier
from mlx.neural_network import MLPClassifier
from mlx.svm import SVC
from mlx.tree import DecisionTreeClassifier

X_ARRAY, Y = make_blobs(150, center_std=3)
# The first feature name and the first class name are invalid mathtext, and must be escaped.
X = pd.DataFrame(X_ARRAY, columns=[r"$\oops$", "b", "c", "d"])
CLASS_NAMES = np.array([r"$\no$", "_bee", "cow"])
X_MIXED = X.assign(
    kind=CLASS_NAMES[Y], day=pd.date_range("2026", periods=150), b=X.b.where(X.c > -2)
)


@pytest.fixture(autouse=True)
def render_figures():
    """Render every figure after the test, because matplotlib raises many errors only then."""
    yield
    for figure_number in plt.get_fignums():
        plt.figure(figure_number).canvas.draw()


def get_legend_texts(ax):
    return [entry.get_text() for entry in ax.get_legend().get_texts()]


def test_clusters_plot_draws_samples_and_centers_on_selected_features():
    model = cluster.KMeans(3, random_state=0).fit(X)
    _, axes = plt.subplots(1, 2)
    assert list(plot.clusters(model, X, [(0, "b"), ("d", 2)], ax=axes)) == list(axes)
    sample_markers, center_markers = axes[1].collections
    np.testing.assert_array_equal(sample_markers.get_offsets(), X_ARRAY[:, [3, 2]])
    np.testing.assert_array_equal(
        sample_markers.get_facecolors()[:, :3], plot.colors(model.labels_)
    )
    np.testing.assert_allclose(center_markers.get_offsets(), model.cluster_centers_[:, [3, 2]])
    assert (axes[1].get_xlabel(), get_legend_texts(axes[1])) == ("d", ["0", "1", "2", "center"])


def test_clusters_plot_draws_medoid_at_antimeridian():
    coordinates = [[-17, 179.8], [-17, 179.9], [-17, -179.9]]
    model = cluster.KMedoids(1, metric="great_circle").fit(coordinates)
    centers = plot.clusters(model, coordinates).collections[-1]
    np.testing.assert_allclose(centers.get_offsets(), [[-17, 179.9]])


def test_clusters_plot_draws_no_center_for_noise():
    X_missing = X_ARRAY.copy()
    X_missing[0] = np.nan
    som = SelfOrganizingMap((1, 3), random_state=0).fit(X_missing)
    som.cluster_centers_ = som.prototypes_
    assert som.labels_[0] == -1
    center_markers = plot.clusters(make_pipeline(som), X_missing).collections[-1]
    assert len(center_markers.get_offsets()) == 3


def test_clusters_plot_defaults_to_principal_components():
    ax = plot.clusters(CLASS_NAMES[Y], X_ARRAY + 1e6)
    np.testing.assert_allclose(
        abs(ax.collections[0].get_offsets()), abs(PCA(2).fit_transform(X_ARRAY)), atol=1e-6
    )
    assert get_legend_texts(ax) == [r"\$\no\$", "_bee", "cow"]


@pytest.mark.parametrize("covariance_type", ["full", "tied", "diag", "spherical"])
def test_clusters_plot_draws_ellipses_at_two_standard_deviations(covariance_type):
    model = GaussianMixture(3, covariance_type=covariance_type, random_state=0).fit(X)
    component_covariance = (
        model.covariances_ if covariance_type == "tied" else model.covariances_[2]
    )
    covariance = (
        component_covariance
        if np.ndim(component_covariance) == 2
        else component_covariance * np.eye(4)
    )[1:3, 1:3]
    ellipse = plot.clusters(model, X, (1, 2)).lines[2].get_xydata()
    np.testing.assert_allclose(
        cdist(ellipse, model.means_[2:, 1:3], "mahalanobis", VI=np.linalg.inv(covariance)), 2
    )


def test_clusters_plot_distinguishes_core_border_and_noise_points():
    model = cluster.DBSCAN(1.3).fit(X)
    ax = plot.clusters(model, X, (0, 1))
    np.testing.assert_array_equal(
        ax.collections[1].get_offsets(), X_ARRAY[model.point_types_ == "border", :2]
    )
    assert get_legend_texts(ax)[-3:] == ["core", "border", "noise"]
    assert np.ptp(ax.collections[0].get_facecolors()[0, :3]) == 0  # Noise is gray, and drawn first.


@pytest.mark.parametrize("columns", [None, ("day", "kind"), "b", 3])
def test_clusters_plot_accepts_mixed_frame(columns):
    ax = plot.clusters(cluster.KMedoids(3, metric="gower").fit(X_MIXED), X_MIXED, columns)
    assert len(ax.collections[0].get_offsets()) == (X_MIXED.b.count() if columns == "b" else 150)


def test_clusters_plot_rasterizes_large_input_and_keeps_outlier():
    samples = np.r_[make_blobs(50_000, 2)[0], [[99, 99]]]
    ax = plot.clusters(np.r_[np.zeros(50_000, int), 4], samples)
    assert not ax.collections
    np.testing.assert_allclose(ax.images[0].get_array()[-1, -1, :3], plot.colors(4))


def test_turn_saves_gif(tmp_path):
    plot.turn(plot.clusters(Y, X, 3), tmp_path / "turn.gif", frames=4)
    with Image.open(tmp_path / "turn.gif") as gif:
        assert gif.n_frames == 4


def test_dendrogram_plot_matches_scipy():
    model = cluster.AgglomerativeClustering(3).fit(X[:30])
    ax = plot.dendrogram(model)
    expected = hierarchy.dendrogram(model.dendrogram_.to_linkage(), no_plot=True)
    lines = np.array(ax.collections[0].get_segments())
    assert [label.get_text() for label in ax.get_xticklabels()] == expected["ivl"]
    # SciPy draws leaf i at x = 10 * i + 5.
    np.testing.assert_allclose(np.unique(10 * lines[:, 0, 0] + 5), np.unique(expected["icoord"]))
    assert model.distances_[-3] < ax.lines[0].get_ydata()[0] < model.distances_[-2]
    is_leaf = lines[:, 0, 1] == 0
    leaf_indices = np.array(expected["leaves"])[lines[is_leaf, 0, 0].astype(int)]
    np.testing.assert_array_equal(
        ax.collections[0].get_colors()[is_leaf, :3], plot.colors(model.labels_[leaf_indices])
    )


@pytest.mark.parametrize(
    "model", [cluster.AgglomerativeClustering(3, linkage="single"), cluster.DivisiveClustering(4)]
)
def test_dendrogram_plot_truncates_deep_tree(model):
    ax = plot.dendrogram(model.fit(np.arange(3000)[:, None] ** 2), max_leaves=20)
    tick_labels = [label.get_text() for label in ax.get_xticklabels()]
    assert len(tick_labels) <= 20
    sizes = [int(text.strip("()").replace(",", "")) if "(" in text else 1 for text in tick_labels]
    assert sum(sizes) == 3000


def test_dendrogram_plot_keeps_all_hdbscan_clusters_when_truncated():
    model = cluster.HDBSCAN(30).fit(
        np.r_[make_blobs(900, 2, 4, center_std=9)[0], make_blobs(60, 2, 60, center_std=30)[0]]
    )
    triangle_colors = plot.dendrogram(model, max_leaves=8).collections[1].get_facecolors()[:, :3]
    assert len(np.unique(triangle_colors, axis=0)) == model.labels_.max() + 1


def test_silhouette_and_choose_k_plots_show_scores():
    model = make_pipeline(StandardScaler(), cluster.KMedoids(3, metric="manhattan")).fit(X)
    expected = metrics.silhouette_score(model[0].transform(X), model[1].labels_, metric="manhattan")
    assert plot.silhouette(model, X).get_title() == f"mean {expected:.3f}"
    assert "a sample of 40 rows" in plot.silhouette(model, X, sample_size=40).get_title()
    choice = cluster.choose_k(X, random_state=0)
    assert plot.choose_k(choice).lines[-1].get_xydata().tolist() == [
        [choice.k, choice.scores["silhouette"].max()]
    ]


def test_k_distance_and_reachability_plots_show_distances():
    # min_samples counts the sample itself, so the distance is in column min_samples - 1.
    curve = plot.k_distance(cluster.DBSCAN(min_samples=4), X).lines[0].get_ydata()
    np.testing.assert_allclose(curve, np.sort(np.sort(cdist(X, X))[:, 3]))
    model = cluster.OPTICS(min_samples=10).fit(X)
    bar_heights = np.concatenate(
        [patch.get_data().values for patch in plot.reachability(model).patches]
    )
    np.testing.assert_array_equal(bar_heights[1:], model.reachability_[model.ordering_][1:])


@pytest.mark.parametrize(("lattice", "n_vertices"), [("rectangular", 4), ("hexagonal", 6)])
def test_som_plots_show_unit_values(lattice, n_vertices):
    som = SelfOrganizingMap((3, 4), lattice=lattice)
    model = make_pipeline(StandardScaler(), som).fit(X)
    prototypes = model[0].inverse_transform(som.prototypes_)
    plane = plot.component_planes(model, ["c"])[0]
    for ax, values in [
        (plot.u_matrix(model), som.u_matrix_.ravel()),
        (plot.hits(model, X), som.hits_),
        (plane, prototypes[:, 2]),
    ]:
        np.testing.assert_allclose(ax.collections[0].get_array(), values)
        np.testing.assert_allclose(
            ax.collections[0].get_paths()[5].vertices[:n_vertices].mean(0), som.positions_[5]
        )
    grid = plot.prototypes(model, lambda ax, prototype: ax.plot(prototype))
    np.testing.assert_array_equal(grid[1, 2].lines[0].get_ydata(), prototypes[6])


def test_lattice_plot_draws_gas_edges():
    gas = GrowingNeuralGas(9, random_state=0).fit(X)
    # Each edge is three points of one line: its two units, and a NaN separator.
    edges = plot.lattice(gas, X, (0, 1)).lines[0].get_xydata().reshape(-1, 3, 2)
    np.testing.assert_allclose(edges[:, :2], gas.prototypes_[gas.edges_, :2])
    with pytest.raises(TypeError, match="must be a SelfOrganizingMap"):
        plot.u_matrix(gas)


def test_confusion_matrix_plot_matches_sklearn():
    model = DecisionTreeClassifier(max_depth=1).fit(X, CLASS_NAMES[Y])
    expected = metrics.confusion_matrix(CLASS_NAMES[Y], model.predict(X), normalize="true")
    np.testing.assert_allclose(
        plot.confusion_matrix(model, X, CLASS_NAMES[Y]).images[0].get_array(), expected
    )


@pytest.mark.parametrize("samples", [X_ARRAY[:, :2], X, pl.DataFrame(X.to_dict("list"))])
def test_decision_regions_plot_shows_predictions_and_support_vectors(samples):
    model = SVC().fit(samples, Y)
    ax = plot.decision_regions(model, samples, Y)
    np.testing.assert_array_equal(ax.collections[1].get_offsets(), model.support_vectors_[:, :2])
    left, _, _, top = ax.images[0].get_extent()
    # The features that are not plotted are fixed at their medians: row 75 of 150, when sorted.
    corner = np.r_[left, top, np.sort(X_ARRAY, axis=0)[75, 2:]][None, : samples.shape[1]]
    expected = SVC().fit(np.asarray(samples), Y).predict(corner)[0]
    # A region's color is its class color blended with 72% white.
    np.testing.assert_allclose(ax.images[0].get_array()[-1, 0], 0.72 + 0.28 * plot.colors(expected))


def test_tree_and_decision_regions_plots_accept_categorical_features():
    samples = X_MIXED[["kind"]].assign(b=np.arange(150) // 3, c=np.arange(150) % 2)
    model = DecisionTreeClassifier().fit(samples, Y > 1)
    assert "kind is cow\nTrue: 100% of 50" in [box.get_text() for box in plot.tree(model).texts]
    assert get_legend_texts(plot.decision_regions(model, samples, columns=("b", "c"))) == [
        "False",
        "True",
    ]


def test_learning_curve_plot_shows_losses_and_validation_scores():
    model = MLPClassifier(early_stopping=True, random_state=0).fit(X, Y)
    losses, scores = (
        ax.lines[0].get_ydata().tolist() for ax in plot.learning_curve(model).figure.axes
    )
    assert (losses, scores) == (model.loss_curve_, model.validation_scores_)


def test_decision_regions_plot_marks_support_vectors_only_for_training_data():
    ax = plot.decision_regions(SVC().fit(X_ARRAY[::2], Y[::2]), X_ARRAY[1::2])
    assert "support vector" not in get_legend_texts(ax)


def test_decision_regions_plot_starts_at_zero_for_counts():
    counts = X_ARRAY.clip(0)
    assert plot.decision_regions(MultinomialNB().fit(counts, Y), counts).get_xlim()[0] == 0


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_lattice_plot_draws_units_at_scale_of_samples(metric):
    samples = (X * 1e3).assign(flag=Y > 0)
    ax = plot.lattice(SelfOrganizingMap((3, 3), metric=metric).fit(samples), samples)
    sample_extent, unit_extent = (np.abs(ax.collections[i].get_offsets()).max() for i in (0, -1))
    assert 0.3 < unit_extent / sample_extent < 1.2


def test_plots_accept_sparse_and_precomputed_input():
    counts, distances = csr_array(X_ARRAY.clip(0)), cdist(X_ARRAY, X_ARRAY)
    knn = KNeighborsClassifier(1, metric="precomputed")
    for model, samples in [(MultinomialNB(), counts), (knn, distances)]:
        assert plot.confusion_matrix(model.fit(samples, Y), samples, Y).get_xlabel() == "predicted"
    assert plot.silhouette(cluster.KMeans(3).fit(counts), counts).collections


def test_k_distance_plot_uses_p_with_minkowski_alias():
    ax = plot.k_distance(cluster.DBSCAN(metric="p", p=1), X_ARRAY)
    # Column 4 is for the default min_samples=5.
    expected = np.sort(np.sort(cdist(X_ARRAY, X_ARRAY, "cityblock"))[:, 4])
    np.testing.assert_allclose(ax.lines[0].get_ydata(), expected)
