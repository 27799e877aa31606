"""Peak memory is linear in the number of samples, unless the method needs all pairs."""

import sys

import numpy as np
import pytest

from datasets import make_blobs
from mlx.classic import load, save
from mlx.cluster import DBSCAN, DivisiveClustering, KMeans, KMedoids, linkage
from mlx.metrics import silhouette_score
from mlx.mixture import GaussianMixture
from mlx.svm import SVC
from process_status import measure_peak_bytes
from subprocesses import run_in_subprocess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

# Each value is (function of X, n_samples, maximum bytes per sample).
WORKLOADS = {
    "single_linkage": (lambda X: linkage(X, "single", n_jobs=2), 200_000, 300),
    "ward_linkage": (lambda X: linkage(X, "ward", n_jobs=2), 200_000, 400),
    "centroid_linkage": (lambda X: linkage(X, "centroid", n_jobs=2), 50_000, 500),
    # A condensed float64 distance matrix would take 4 * n_samples bytes per sample.
    "average_linkage": (lambda X: linkage(X, "average", n_jobs=2), 6000, 0.55 * 4 * 6000),
    "divisive": (lambda X: DivisiveClustering(n_jobs=2).fit(X), 8000, 1000),
    "clara": (lambda X: KMedoids(method="clara", metric="gower", n_jobs=2).fit(X), 200_000, 300),
    "mixture": (
        lambda X: GaussianMixture(200, tol=1, init_params="random", n_jobs=2).fit(X).score(X),
        100_000,
        150,
    ),
    "svc": (
        # The labels are unrelated to the blobs, so most samples become support vectors.
        lambda X: SVC(C=100, cache_size=10, n_jobs=2).fit(X, np.arange(len(X)) // 3 % 3),
        12_000,
        1500,
    ),
    "silhouette": (lambda X: silhouette_score(X, np.arange(len(X)) // 2, n_jobs=2), 10_000, 500),
}


def measure_bytes_per_sample(workload):
    function, n_samples, _ = WORKLOADS[workload]
    return measure_peak_bytes(function, make_blobs(n_samples, 2)[0]) / n_samples


@pytest.mark.parametrize("workload", WORKLOADS)
def test_peak_memory_per_sample_is_bounded(workload):
    # A forked process measures about 1 MB more than a new interpreter.
    bytes_per_sample = run_in_subprocess(measure_bytes_per_sample, workload, preload=False)
    assert bytes_per_sample < WORKLOADS[workload][2]


def measure_dbscan_bytes_per_sample(n_features):
    X = make_blobs(300_000, n_features)[0]
    model = DBSCAN(eps=1e9, n_jobs=2)
    peak_bytes = measure_peak_bytes(model.fit, X)
    np.testing.assert_array_equal(model.labels_, 0)
    return (peak_bytes - 2 * X.nbytes) / len(X)  # allows two copies of X


@pytest.mark.parametrize("n_features", [2, 30])
def test_dbscan_memory_is_linear_when_all_samples_are_neighbors(n_features):
    assert run_in_subprocess(measure_dbscan_bytes_per_sample, n_features) < 200


def measure_kmeans_memory_ratio():
    X = make_blobs(100_000, 128, 10, np.float32)[0]
    return measure_peak_bytes(KMeans(10, random_state=0, n_jobs=2).fit, X) / X.nbytes


def test_kmeans_allocates_less_than_half_of_the_input_size():
    assert run_in_subprocess(measure_kmeans_memory_ratio) < 0.5


def measure_serialization_memory_ratios(path):
    centers = np.ones((200_000, 40))
    model = KMeans(1).fit(centers[:1])
    model.cluster_centers_ = centers
    return {
        "save": measure_peak_bytes(save, model, path) / centers.nbytes,
        "load": measure_peak_bytes(load, path) / centers.nbytes,
        "pickle": measure_peak_bytes(model._model.__getstate__) / centers.nbytes,
    }


def test_serialization_makes_no_temporary_copy_of_the_model(tmp_path):
    ratios = run_in_subprocess(measure_serialization_memory_ratios, tmp_path / "model.mlxc")
    assert ratios["save"] < 0.1
    # The lower bounds confirm that the measurement detects an allocation.
    assert 0.8 < ratios["load"] < 1.2
    assert 0.8 < ratios["pickle"] < 1.2
