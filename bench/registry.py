"""All benchmarks by name, in the order of the report."""

import bench_dask
import bench_hierarchy
import bench_kmeans
import bench_maps
import bench_neighbors
import bench_neural
import bench_probabilistic
import bench_sparse
import bench_svm
import bench_tree

BENCHMARKS = (
    bench_kmeans.BENCHMARKS
    | bench_neighbors.BENCHMARKS
    | bench_hierarchy.BENCHMARKS
    | bench_probabilistic.BENCHMARKS
    | bench_tree.BENCHMARKS
    | bench_svm.BENCHMARKS
    | bench_maps.BENCHMARKS
    | bench_neural.BENCHMARKS
    | bench_sparse.BENCHMARKS
    | bench_dask.BENCHMARKS
)
