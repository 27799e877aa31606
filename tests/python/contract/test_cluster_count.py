"""Given at least k distinct samples, k-means and k-medoids return k non-empty clusters."""

import dask
import dask.array as da
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning

import mlx.dask
from mlx.cluster import KMeans, KMedoids, MiniBatchKMeans

SIX_SAMPLES = np.arange(6.0)[:, None]
ignore_max_iter_warning = pytest.mark.filterwarnings("ignore:.*stopped at max_iter")


def make_repeated_samples(seed):
    """Returns shuffled samples with very unequal multiplicities, and a feasible `n_clusters`."""
    rng = np.random.default_rng(seed)
    dtype = np.float64 if seed % 2 else np.float32
    X_distinct = rng.normal(size=(rng.integers(3, 14), 3)).astype(dtype)
    X = X_distinct.repeat(rng.choice([1, 1, 2, 40, 900], len(X_distinct)), axis=0)
    return rng.permutation(X), len(X_distinct) - seed % 3


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_minibatch_kmeans_with_one_cluster_per_sample_returns_the_samples(method, init):
    for seed in range(20):
        model = getattr(MiniBatchKMeans(6, init=init, random_state=seed), method)(SIX_SAMPLES)
        assert_array_equal(np.sort(model.cluster_centers_, axis=0), SIX_SAMPLES)


@ignore_max_iter_warning
@pytest.mark.parametrize(
    "init_params", [{}, {"init": "random", "n_init": 1}], ids=["default_init", "random_init"]
)
@pytest.mark.parametrize(
    ("estimator", "method", "container"),
    [
        (KMeans(), "fit", np.asarray),
        (KMeans(max_iter=1), "fit", np.asarray),
        (KMeans(max_iter=1, metric="manhattan"), "fit", np.asarray),
        (KMeans(max_iter=1, metric="cosine"), "fit", scipy.sparse.csr_array),
        (KMeans(tol=100, metric="correlation"), "fit", np.asarray),
        (MiniBatchKMeans(), "fit", np.asarray),
        (MiniBatchKMeans(), "fit", scipy.sparse.csr_array),
        (MiniBatchKMeans(metric="cosine"), "fit", np.asarray),
        (MiniBatchKMeans(compute_labels=False, batch_size=20), "fit", np.asarray),
        (MiniBatchKMeans(reassignment_ratio=0), "fit", np.asarray),
        (MiniBatchKMeans(), "partial_fit", np.asarray),
        (KMedoids(), "fit", np.asarray),
        (KMedoids(metric="cosine"), "fit", np.asarray),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_fit_leaves_no_cluster_empty(estimator, method, container, init_params):
    for seed in range(12):
        X, n_clusters = make_repeated_samples(seed)
        model = clone(estimator).set_params(n_clusters=n_clusters, random_state=seed, **init_params)
        labels = getattr(model, method)(container(X)).predict(container(X))
        assert len(np.unique(labels)) == n_clusters
        if getattr(model, "compute_labels", True):
            assert_array_equal(model.labels_, labels)
        else:
            assert not hasattr(model, "labels_")


@ignore_max_iter_warning
@pytest.mark.parametrize("use_dask", [False, True])
def test_kmeans_refills_a_cluster_emptied_by_the_last_iteration(use_dask):
    # The middle center moves to 0, and then loses both of its samples.
    X = np.array([[-3.0], [-2], [2], [3]])
    model = KMeans(3, init=[[-5], [0], [5]], max_iter=1)
    with dask.config.set(scheduler="synchronous"):
        model = mlx.dask.fit(model, da.from_array(X, 2)) if use_dask else model.fit(X)
    assert_array_equal(model.predict(X), [0, 1, 2, 2])
    assert model.inertia_ == 1


def test_partial_fit_recovers_from_a_first_batch_of_identical_samples():
    model = MiniBatchKMeans(6, random_state=0).partial_fit(np.zeros((6, 1)))
    model.partial_fit(SIX_SAMPLES)
    assert_array_equal(np.sort(model.cluster_centers_, axis=0), SIX_SAMPLES)


def test_minibatch_kmeans_warns_about_too_few_distinct_samples():
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(6\)"):
        MiniBatchKMeans(8, random_state=0).fit(SIX_SAMPLES.repeat(3, axis=0))
