"""Plots every clustering algorithm on the same synthetic data sets, for the manual."""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs, make_circles, make_moons
from sklearn.preprocessing import scale

from mlx import cluster, plot
from mlx.maps import GrowingNeuralGas
from mlx.mixture import GaussianMixture

rng = np.random.default_rng(0)
centers = [(0, 0), (7, 1), (3, 7)]
blobs = make_blobs(600, centers=centers, random_state=0)[0]
# Each entry is (samples, number of clusters).
datasets = {
    "round": (blobs, 3),
    "stretched": (blobs @ [[0.6, -0.6], [-0.5, 0.8]], 3),
    "uneven": (make_blobs(600, centers=centers, cluster_std=[1.6, 0.7, 0.3], random_state=0)[0], 3),
    "moons": (make_moons(600, noise=0.05, random_state=0)[0], 2),
    "rings": (make_circles(600, factor=0.45, noise=0.04, random_state=0)[0], 2),
    "in noise": (
        np.r_[
            make_blobs(480, centers=centers, cluster_std=0.5, random_state=0)[0],
            rng.uniform(-3, 10, (120, 2)),
        ],
        3,
    ),
}


def make_clusterers(n_clusters):
    return {
        "KMeans": cluster.KMeans(n_clusters, n_init=5, random_state=0),
        "MiniBatch\nKMeans": cluster.MiniBatchKMeans(n_clusters, n_init=5, random_state=0),
        "KMedoids": cluster.KMedoids(n_clusters, random_state=0),
        "Gaussian\nMixture": GaussianMixture(
            n_clusters, n_init=10, init_params="k-means++", random_state=0
        ),
        "Agglomerative\n(Ward)": cluster.AgglomerativeClustering(n_clusters),
        "Agglomerative\n(single)": cluster.AgglomerativeClustering(n_clusters, linkage="single"),
        "Divisive": cluster.DivisiveClustering(n_clusters),
        "DBSCAN": cluster.DBSCAN(0.2, min_samples=6),
        "HDBSCAN": cluster.HDBSCAN(min_cluster_size=40, min_samples=10),
        "OPTICS": cluster.OPTICS(min_samples=15, xi=0.05, min_cluster_size=0.2),
        "Growing\nNeuralGas": GrowingNeuralGas(60, random_state=0),
    }


figure, axes_grid = plt.subplots(len(datasets), 11, figsize=(13, 7.4), layout="constrained")
for row_axes, (dataset_name, (X_unscaled, n_clusters)) in zip(
    axes_grid, datasets.items(), strict=True
):
    X = scale(X_unscaled)
    row_axes[0].set_ylabel(dataset_name)
    for ax, (model_name, model) in zip(row_axes, make_clusterers(n_clusters).items(), strict=True):
        labels = model.fit_predict(X)
        if isinstance(model, GrowingNeuralGas):  # Its clusters are the connected components.
            labels = np.unique(model.unit_components_[labels], return_inverse=True)[1]
        ax.scatter(*X.T, c=plot.colors(labels), s=3, linewidths=0)
        ax.set(xticks=[], yticks=[])
        ax.set_title(model_name if row_axes[0] is axes_grid[0, 0] else "", fontsize="medium")
figure.savefig("clusterers.png", dpi=90)
