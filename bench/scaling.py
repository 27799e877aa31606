"""Prints each fit's time and memory at a base n_samples and at ten times that. Linux only.

Usage: `python bench/scaling.py [prefix ...]`, with prefixes such as `cluster.` or `svm.SVC`.
"""

import math
import multiprocessing
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pkgutil import resolve_name

from api_sweep_cases import make_dataset, to_counts
from memory_usage import PeakMemoryTracker

TEN_ITERATIONS = {"max_iter": 10, "tol": 0}
# The estimator relative to the `mlx` package, the base n_samples, and the constructor parameters.
CASES = [
    ("cluster.KMeans", 500_000, TEN_ITERATIONS),
    ("cluster.MiniBatchKMeans", 500_000, {}),
    ("cluster.DBSCAN", 100_000, {"eps": 1}),
    ("cluster.HDBSCAN", 50_000, {}),
    ("cluster.OPTICS", 10_000, {}),
    ("cluster.AgglomerativeClustering", 30_000, {"linkage": "ward"}),
    ("cluster.AgglomerativeClustering", 50_000, {"linkage": "single"}),
    ("cluster.AgglomerativeClustering", 3_000, {"linkage": "average"}),
    ("cluster.DivisiveClustering", 3_000, {}),
    ("cluster.KMedoids", 3_000, {}),
    ("cluster.FeatureAgglomeration", 500_000, {}),
    ("maps.SelfOrganizingMap", 100_000, {}),
    ("maps.NeuralGas", 100_000, {}),
    ("maps.GrowingNeuralGas", 100_000, {}),
    ("mixture.GaussianMixture", 200_000, TEN_ITERATIONS | {"n_components": 6}),
    ("mixture.GaussianMixtureClassifier", 200_000, {}),
    ("naive_bayes.GaussianNB", 1_000_000, {}),
    ("naive_bayes.MultinomialNB", 1_000_000, {}),
    ("neighbors.KNeighborsClassifier", 500_000, {}),
    ("tree.DecisionTreeClassifier", 300_000, {}),
    ("ensemble.RandomForestClassifier", 100_000, {"n_estimators": 20}),
    ("svm.SVC", 15_000, {}),
    ("svm.LinearSVC", 200_000, {}),
    ("linear_model.Perceptron", 200_000, TEN_ITERATIONS),
    ("linear_model.Adaline", 200_000, TEN_ITERATIONS),
    ("neural_network.MLPClassifier", 50_000, TEN_ITERATIONS),
    ("neural_network.RBFNetworkClassifier", 50_000, {}),
]


def measure_fit(relative_path, n_samples, params):
    """Return the seconds of one fit, and the peak megabytes that it adds."""
    warnings.simplefilter("ignore")
    X, y = make_dataset(n_samples, n_features=6, dtype="float32")
    if "Multinomial" in relative_path:
        X = to_counts(X)
    model = resolve_name(f"mlx.{relative_path}")(**params)
    memory_tracker = PeakMemoryTracker()
    start = time.perf_counter()
    model.fit(X, y)
    return time.perf_counter() - start, memory_tracker.read_extra_megabytes()


def main():
    prefixes = tuple(sys.argv[1:] or [""])
    for relative_path, n_samples, params in CASES:
        if not relative_path.startswith(prefixes):
            continue
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as executor:
            (small_seconds, small_megabytes), (large_seconds, large_megabytes) = (
                executor.submit(measure_fit, relative_path, size, params).result()
                for size in (n_samples, 10 * n_samples)
            )
        print(
            f"{relative_path} {params.get('linkage', '')}".ljust(42),
            f"{10 * n_samples:>10,} samples {large_seconds:7.2f} s,",
            f"time ~ n^{math.log10(large_seconds / small_seconds):.1f},",
            f"memory {small_megabytes:6.0f} to {large_megabytes:5.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
