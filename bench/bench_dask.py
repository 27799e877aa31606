"""Benchmarks on Dask arrays, with Dask's threaded scheduler."""

from functools import partial

from bench_kmeans import compute_inertia
from benchmark import Benchmark
from benchmark_data import make_mixture


def to_dask_array(X, n_chunks=8):
    import dask.array as da

    return da.from_array(X, (len(X) // n_chunks, -1)).persist()


def make_kmeans_benchmark(load_data, n_clusters):
    """Time a fit with each library's default initialization and stopping rule."""

    def setup_mlx(fit_distributed, X):
        from mlx.cluster import KMeans

        return partial(fit_distributed, KMeans(n_clusters, random_state=0), to_dask_array(X))

    def setup_dask_ml(estimator_class, X):
        return partial(estimator_class(n_clusters, random_state=0).fit, to_dask_array(X))

    benchmark = Benchmark(
        load_data, "inertia", lambda X, model: compute_inertia(X, model.cluster_centers_)
    )
    benchmark.add_implementation("mlx", "mlx.dask:fit", setup_mlx)
    benchmark.add_implementation("dask-ml", "dask_ml.cluster:KMeans", setup_dask_ml)
    return benchmark


BENCHMARKS = {
    "dask/kmeans": make_kmeans_benchmark(partial(make_mixture, 1_000_000, 20, 16), n_clusters=16),
}
