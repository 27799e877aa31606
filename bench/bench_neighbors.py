"""Benchmarks of nearest-neighbor search, and of the density-based clustering that uses it."""

from functools import partial

import numpy as np

from benchmark import Benchmark, enable_all_cores
from benchmark_data import (
    load_city_coordinates,
    load_image_patches,
    make_mixture,
    make_noise,
    make_spatial_clusters,
)


def make_knn_benchmark(load_data, n_queries, k, peers):
    """Time index construction and search. The first `n_queries` samples query the others."""

    def setup_estimator(estimator_class, X):
        model = enable_all_cores(estimator_class(n_neighbors=k))
        return lambda: model.fit(X[n_queries:]).kneighbors(X[:n_queries])[1]

    def setup_faiss(search_knn, X):
        return lambda: search_knn(X[:n_queries], X[n_queries:], k)[1]

    def setup_kd_tree(tree_class, X, **query_params):
        return lambda: tree_class(X[n_queries:]).query(X[:n_queries], k, **query_params)[1]

    def compute_mean_kth_distance(X, neighbor_indices):
        kth_neighbors = X[n_queries:][neighbor_indices[:, -1]].astype(np.float64)
        return np.linalg.norm(kth_neighbors - X[:n_queries], axis=1).mean()

    available_peers = {
        "faiss": ("faiss:knn", setup_faiss),
        "pykdtree": ("pykdtree.kdtree:KDTree", setup_kd_tree),
        "scipy": ("scipy.spatial:KDTree", partial(setup_kd_tree, workers=-1)),
    }
    benchmark = Benchmark(load_data, "k-th distance", compute_mean_kth_distance)
    benchmark.add_sklearn_api("neighbors:NearestNeighbors", setup_estimator)
    benchmark.add_peers(available_peers, peers)
    return benchmark


def compute_clustered_fraction(X, labels):
    """The fraction of samples that are not noise."""
    return np.mean(np.asarray(labels) >= 0)


def make_density_benchmark(load_data, class_name, sklearn_api_peers=(), peers=(), **params):
    """Time `fit_predict`. `params` go to every implementation."""

    def setup_estimator(estimator_class, X):
        return partial(enable_all_cores(estimator_class(**params)).fit_predict, X)

    def setup_dbscan(run_dbscan, X):
        return lambda: run_dbscan(X, **params)[0]

    def setup_hdbscan_rs(estimator_class, X):
        return lambda: estimator_class(**params).fit_predict(X)

    available_peers = {
        "dbscan": ("dbscan:DBSCAN", setup_dbscan),
        "hdbscan-rs": ("hdbscan_rs:HDBSCAN", setup_hdbscan_rs),
    }
    benchmark = Benchmark(load_data, "clustered fraction", compute_clustered_fraction)
    benchmark.add_sklearn_api(f"cluster:{class_name}", setup_estimator, ["mlx", *sklearn_api_peers])
    benchmark.add_peers(available_peers, peers)
    return benchmark


KD_TREE_PEERS = ("scipy", "pykdtree")
SPATIAL_10M = partial(make_spatial_clusters, 10_000_000)

BENCHMARKS = {
    "knn/places-2d": make_knn_benchmark(
        load_city_coordinates, n_queries=80_000, k=8, peers=KD_TREE_PEERS
    ),
    "knn/mixture-6d": make_knn_benchmark(
        partial(make_mixture, 200_000, 6, 30), n_queries=20_000, k=20, peers=KD_TREE_PEERS
    ),
    "knn/patches-75d": make_knn_benchmark(
        partial(load_image_patches, 5, 100_000), n_queries=5000, k=10, peers=["faiss"]
    ),
    "knn/patches-768d": make_knn_benchmark(
        partial(load_image_patches, 16, 40_000), n_queries=2000, k=10, peers=["faiss"]
    ),
    "knn/noise-200d": make_knn_benchmark(
        partial(make_noise, 50_000, 200, np.float32), n_queries=4000, k=10, peers=["faiss"]
    ),
    "dbscan/towns-2d": make_density_benchmark(
        partial(make_spatial_clusters, 400_000),
        "DBSCAN",
        sklearn_api_peers=["sklearn"],
        peers=["dbscan"],
        eps=0.4,
        min_samples=8,
    ),
    "dbscan/patches-75d": make_density_benchmark(
        partial(load_image_patches, 5, 30_000),
        "DBSCAN",
        sklearn_api_peers=["sklearn", "sklearnex"],
        eps=0.15,
        min_samples=8,
    ),
    "hdbscan/towns-2d": make_density_benchmark(
        partial(make_spatial_clusters, 300_000),
        "HDBSCAN",
        peers=["hdbscan-rs"],
        min_cluster_size=10,
    ),
    "hdbscan/mixture-12d": make_density_benchmark(
        partial(make_mixture, 25_000, 12, 30), "HDBSCAN", peers=["hdbscan-rs"], min_cluster_size=10
    ),
    "optics/places-2d": make_density_benchmark(
        partial(load_city_coordinates, 5_000), "OPTICS", sklearn_api_peers=["sklearn"]
    ),
    "large/dbscan-10M": make_density_benchmark(SPATIAL_10M, "DBSCAN", eps=0.1, min_samples=10),
    "large/hdbscan-10M": make_density_benchmark(SPATIAL_10M, "HDBSCAN", min_cluster_size=15),
}
