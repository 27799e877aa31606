"""Benchmarks of k-means and of pairwise distances."""

from functools import partial

import numpy as np

from benchmark import ALL_SKLEARN_API_LIBRARIES, MLX_AND_SKLEARN, Benchmark
from benchmark_data import (
    load_city_coordinates,
    load_image_patches,
    load_shuffled_digits,
    make_mixture,
    make_noise,
)


def compute_inertia(X, centers):
    from sklearn.metrics import pairwise_distances_argmin_min

    X, centers = X.astype(np.float64), np.asarray(centers, np.float64)
    return np.square(pairwise_distances_argmin_min(X, centers)[1]).sum()


def make_lloyd_benchmark(load_data, n_clusters, n_iter, peers):
    """Time `n_iter` Lloyd iterations from the same initial centers."""

    def select_initial_centers(X):
        candidates = np.unique(X[: 10 * n_clusters], axis=0)
        return np.random.default_rng(0).permutation(candidates)[:n_clusters]

    def setup_estimator(estimator_class, X):
        init = select_initial_centers(X)
        model = estimator_class(n_clusters, init=init, n_init=1, max_iter=n_iter, tol=0)
        return lambda: model.fit(X).cluster_centers_

    def setup_faiss(kmeans_class, X):
        model = kmeans_class(X.shape[1], n_clusters, niter=n_iter, max_points_per_centroid=len(X))
        init = select_initial_centers(X)

        def fit_and_assign():
            model.train(X, init_centroids=init)
            model.assign(X)  # The other implementations also compute the labels.
            return model.centroids

        return fit_and_assign

    def setup_mlpack(run_kmeans, X):
        params = {
            "input_": X,
            "initial_centroids": select_initial_centers(X),
            "copy_all_inputs": True,
            "max_iterations": n_iter,
            "algorithm": "pelleg-moore",
            "labels_only": True,
        }
        return lambda: run_kmeans(n_clusters, **params)["centroid"]

    def setup_superkmeans(kmeans_class, X):
        """SuperKMeans selects its own initial centers. Its subsampling is disabled."""
        params = {
            "iters": n_iter,
            "early_termination": False,
            "hierarchical": False,
            "sampling_fraction": 1.0,
            "max_points_per_cluster": len(X),
        }
        return lambda: kmeans_class(n_clusters, X.shape[1], **params).train(X)

    available_peers = {
        "faiss": ("faiss:Kmeans", setup_faiss),
        "mlpack": ("mlpack:kmeans", setup_mlpack),
        "superkmeans": ("superkmeans:SuperKMeans", setup_superkmeans),
    }
    benchmark = Benchmark(load_data, "inertia", compute_inertia)
    benchmark.add_sklearn_api("cluster:KMeans", setup_estimator)
    benchmark.add_peers(available_peers, peers)
    return benchmark


def make_default_fit_benchmark(load_data, n_clusters, class_name="KMeans"):
    """Time fits with the default initialization and stopping rule, for five random seeds."""

    def setup(estimator_class, X):
        return lambda: [
            estimator_class(n_clusters, random_state=seed).fit(X).cluster_centers_
            for seed in range(5)
        ]

    def compute_median_inertia(X, centers_by_seed):
        return np.median([compute_inertia(X, centers) for centers in centers_by_seed])

    libraries = ALL_SKLEARN_API_LIBRARIES if class_name == "KMeans" else MLX_AND_SKLEARN
    benchmark = Benchmark(load_data, "median inertia", compute_median_inertia)
    benchmark.add_sklearn_api(f"cluster:{class_name}", setup, libraries)
    return benchmark


def make_predict_benchmark(load_data, n_clusters, n_single_calls=0):
    """Time `predict` on all samples at once, or `n_single_calls` calls of one sample each."""

    def setup(estimator_class, X):
        model = estimator_class(n_clusters, init=X[:n_clusters], max_iter=1).fit(X)
        batches = np.split(X[:n_single_calls], n_single_calls) if n_single_calls else [X]
        return lambda: [model.predict(batch) for batch in batches]

    benchmark = Benchmark(load_data, "mean label", lambda X, labels: np.mean(labels))
    benchmark.add_sklearn_api("cluster:KMeans", setup)
    return benchmark


def make_pairwise_benchmark(load_data, metric):
    """Time the distance matrix between the two halves of the dataset."""

    def setup(pairwise_distances, X):
        return partial(pairwise_distances, *np.split(X, 2), metric=metric)

    benchmark = Benchmark(
        load_data, "mean distance", lambda X, distances: distances.mean(dtype=np.float64)
    )
    benchmark.add_sklearn_api("metrics:pairwise_distances", setup, MLX_AND_SKLEARN)
    return benchmark


BENCHMARKS = {
    "kmeans/places-2d": make_lloyd_benchmark(
        load_city_coordinates, n_clusters=200, n_iter=40, peers=["mlpack"]
    ),
    "kmeans/noise-24d": make_lloyd_benchmark(
        partial(make_noise, 300_000, 24, np.float32), n_clusters=50, n_iter=25, peers=["faiss"]
    ),
    "kmeans/patches-75d": make_lloyd_benchmark(
        partial(load_image_patches, 5, 150_000), n_clusters=128, n_iter=25, peers=["faiss"]
    ),
    "kmeans/patches-768d": make_lloyd_benchmark(
        partial(load_image_patches, 16, 50_000),
        n_clusters=300,
        n_iter=20,
        peers=["faiss", "superkmeans"],
    ),
    "kmeans/default-pixels": make_default_fit_benchmark(
        partial(load_image_patches, 1, 250_000), n_clusters=16
    ),
    "kmeans/default-mixture": make_default_fit_benchmark(
        partial(make_mixture, 100_000, 20, 30), n_clusters=30
    ),
    "kmeans/default-digits": make_default_fit_benchmark(load_shuffled_digits, n_clusters=10),
    "kmeans/minibatch": make_default_fit_benchmark(
        partial(load_image_patches, 5, 150_000), n_clusters=100, class_name="MiniBatchKMeans"
    ),
    "kmeans/predict": make_predict_benchmark(partial(make_mixture, 500_000, 20, 30), n_clusters=30),
    "kmeans/predict-row": make_predict_benchmark(
        load_shuffled_digits, n_clusters=10, n_single_calls=500
    ),
    "pairwise/euclidean-20d": make_pairwise_benchmark(
        partial(make_mixture, 8000, 20, 30), "euclidean"
    ),
    "pairwise/manhattan-75d": make_pairwise_benchmark(
        partial(load_image_patches, 5, 6000), "manhattan"
    ),
    "pairwise/euclidean-768d": make_pairwise_benchmark(
        partial(load_image_patches, 16, 5000), "euclidean"
    ),
    "pairwise/cosine-768d": make_pairwise_benchmark(
        partial(load_image_patches, 16, 5000), "cosine"
    ),
}
