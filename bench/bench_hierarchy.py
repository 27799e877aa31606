"""Benchmarks of hierarchical clustering and of k-medoids."""

import subprocess
import tempfile
from functools import partial

import numpy as np

from benchmark import MLX_ONLY, Benchmark, ExternallyTimedOutput
from benchmark_data import (
    load_city_coordinates,
    load_image_patches,
    load_shuffled_digits,
    make_customer_frame,
    make_mixture,
    make_spatial_clusters,
)


def sum_merge_heights(X, heights):
    return heights.sum()


def make_linkage_benchmark(load_data, method, peers=()):
    def setup_linkage(linkage, X):
        return lambda: linkage(X, method)[:, 2]

    def setup_mst(build_mst, X):
        """The edge weights of the minimum spanning tree are the single-linkage heights."""
        return lambda: build_mst(X)[0]

    available_peers = {
        "scipy": ("scipy.cluster.hierarchy:linkage", setup_linkage),
        "fastcluster": ("fastcluster:linkage", setup_linkage),
        "fastcluster-vector": ("fastcluster:linkage_vector", setup_linkage),
        "quitefastmst": ("quitefastmst:mst_euclid", setup_mst),
    }
    benchmark = Benchmark(load_data, "sum of heights", sum_merge_heights)
    benchmark.add_sklearn_api("cluster:linkage", setup_linkage, MLX_ONLY)
    benchmark.add_peers(available_peers, peers)
    return benchmark


def run_diana_in_r(X):
    """Return the merge heights of R's `cluster::diana`, with the elapsed time that R measures."""
    script = """x <- read.table(commandArgs(TRUE)[1])
        cat(system.time(tree <- cluster::diana(x, keep.diss = FALSE))[[3]], tree$height)"""
    with tempfile.NamedTemporaryFile() as input_file:
        np.savetxt(input_file.name, X)
        stdout = subprocess.check_output(["Rscript", "-e", script, input_file.name], text=True)
    seconds, *heights = map(float, stdout.split())
    return ExternallyTimedOutput(seconds, np.array(heights))


def make_divisive_benchmark(load_data):
    def setup(estimator_class, X):
        return lambda: estimator_class().fit(X).distances_

    benchmark = Benchmark(load_data, "sum of heights", sum_merge_heights)
    benchmark.implementations["R"] = lambda X: partial(run_diana_in_r, X)
    benchmark.add_sklearn_api("cluster:DivisiveClustering", setup, MLX_ONLY)
    return benchmark


def make_kmedoids_benchmark(load_data, n_clusters, peers=(), **params):
    def setup_estimator(estimator_class, X):
        return lambda: estimator_class(n_clusters, random_state=0, **params).fit(X).inertia_

    def setup_fasterpam(fasterpam, X):
        """`fasterpam` takes a distance matrix, so its time includes computing that matrix."""
        from sklearn.metrics import pairwise_distances

        return lambda: fasterpam(pairwise_distances(X), n_clusters, random_state=0).loss

    benchmark = Benchmark(load_data, "inertia", lambda X, inertia: inertia)
    benchmark.add_sklearn_api("cluster:KMedoids", setup_estimator, MLX_ONLY)
    benchmark.add_peers({"kmedoids": ("kmedoids:fasterpam", setup_fasterpam)}, peers)
    return benchmark


DISTANCE_MATRIX_PEERS = ("scipy", "fastcluster")

BENCHMARKS = {
    "linkage/single-towns": make_linkage_benchmark(
        partial(make_spatial_clusters, 300_000), "single", peers=["quitefastmst"]
    ),
    "linkage/ward-places": make_linkage_benchmark(
        partial(load_city_coordinates, 30_000), "ward", peers=["fastcluster-vector"]
    ),
    "linkage/ward-75d": make_linkage_benchmark(
        partial(load_image_patches, 5, 8000), "ward", peers=DISTANCE_MATRIX_PEERS
    ),
    "linkage/average-12d": make_linkage_benchmark(
        partial(make_mixture, 12_000, 12, 30), "average", peers=DISTANCE_MATRIX_PEERS
    ),
    "linkage/complete-places": make_linkage_benchmark(
        partial(load_city_coordinates, 12_000), "complete", peers=DISTANCE_MATRIX_PEERS
    ),
    "linkage/average-small": make_linkage_benchmark(
        partial(make_mixture, 300, 4, 3), "average", peers=DISTANCE_MATRIX_PEERS
    ),
    "diana/mixture-8d": make_divisive_benchmark(partial(make_mixture, 3000, 8, 10)),
    "kmedoids/mixture-12d": make_kmedoids_benchmark(
        partial(make_mixture, 8000, 12, 30), n_clusters=30, peers=["kmedoids"]
    ),
    "kmedoids/digits": make_kmedoids_benchmark(
        load_shuffled_digits, n_clusters=10, peers=["kmedoids"]
    ),
    "large/ward-1M": make_linkage_benchmark(partial(make_spatial_clusters, 1_000_000), "ward"),
    "large/clara-200k": make_kmedoids_benchmark(
        partial(make_customer_frame, 200_000), n_clusters=10, metric="gower", method="clara"
    ),
}
