"""`MiniBatchKMeans`: `fit`, `partial_fit` and the stopping criteria."""

import pickle

import numpy as np
import pytest
import sklearn.cluster
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score

from datasets import make_blobs, make_edge_case_data
from mlx.cluster import KMeans, MiniBatchKMeans


def test_minibatch_partial_fit_matches_sklearn():
    X = make_blobs(1200, 5, 4, center_std=1)[0]
    weights = np.random.default_rng(0).uniform(size=len(X))
    model, reference = (
        estimator_class(6, init=X[:6], reassignment_ratio=0)
        for estimator_class in (MiniBatchKMeans, sklearn.cluster.MiniBatchKMeans)
    )
    for batch in np.split(np.arange(len(X)), [100, 101, 700]):
        for estimator in (model, reference):
            estimator.partial_fit(X[batch], sample_weight=weights[batch])
        assert_allclose(model.cluster_centers_, reference.cluster_centers_)
        assert_array_equal(model.labels_, reference.labels_)
        assert model.inertia_ == pytest.approx(reference.inertia_)
    assert model.n_steps_ == 4


@pytest.mark.parametrize("dataset", ["blobs", "noise", "mixed_scales"])
@pytest.mark.parametrize("init", ["k-means++", "random"])
def test_minibatch_inertia_is_comparable_to_sklearn(dataset, init):
    X = make_edge_case_data(dataset, 8000, 7)
    inertia, reference_inertia = (
        np.mean(
            [
                estimator_class(15, init=init, random_state=seed).fit(X).inertia_
                for seed in range(10)
            ]
        )
        for estimator_class in (MiniBatchKMeans, sklearn.cluster.MiniBatchKMeans)
    )
    assert inertia < 1.1 * reference_inertia


@pytest.mark.parametrize("metric", ["cosine", "correlation"])
def test_minibatch_angular_metrics_give_unit_norm_centers(metric):
    X, y = make_blobs(3000, 20)
    X *= np.random.default_rng(0).uniform(0.01, 100, (len(X), 1))
    model = MiniBatchKMeans(3, metric=metric, random_state=0).fit(X)
    assert adjusted_rand_score(model.labels_, y) == 1
    assert_allclose(np.linalg.norm(model.cluster_centers_, axis=1), 1)


def test_minibatch_accumulates_small_updates_in_float32():
    model = MiniBatchKMeans(1).partial_fit(np.full((10_000, 1), 1e4, np.float32))
    for _ in range(200):
        model = pickle.loads(pickle.dumps(model)).partial_fit(np.float32([[1e4 + 1]]))
    # The mean of 10,000 samples at 1e4 and 200 samples at 1e4 + 1.
    assert model.cluster_centers_[0, 0] == np.float32(1e4 + 200 / 10_200)


def test_minibatch_float32_batch_does_not_round_float64_centers():
    model = MiniBatchKMeans(2, init=[[0], [1.7e9]]).partial_fit([[0], [1.7e9 + 1]])
    assert model.partial_fit(np.float32([[0]])).cluster_centers_[1, 0] == 1.7e9 + 1


def test_minibatch_draws_samples_in_proportion_to_weight():
    X = np.array([[0.0], [1.0], [50.0]]).repeat(500, axis=0)
    model = MiniBatchKMeans(1, random_state=0).fit(X, sample_weight=np.repeat([1, 3, 0], 500))
    assert model.cluster_centers_[0, 0] == pytest.approx(0.75, abs=0.02)


@pytest.mark.parametrize(("reassignment_ratio", "is_reassigned"), [(0.01, True), (0, False)])
def test_minibatch_reassigns_unused_center(reassignment_ratio, is_reassigned):
    X = make_blobs()[0]
    model = MiniBatchKMeans(
        3, init=np.r_[X[:2], X[:1] + 1e3], reassignment_ratio=reassignment_ratio
    )
    assert (model.partial_fit(X).cluster_centers_.max() < 100) == is_reassigned


def test_minibatch_honors_stopping_criteria():
    X = make_blobs(2000)[0]
    model = MiniBatchKMeans(3, batch_size=100, max_iter=7, max_no_improvement=None, random_state=0)
    with pytest.warns(match="max_iter=7"):
        model.fit(X)
    assert (model.n_iter_, model.n_steps_) == (7, 140)  # 2000 / 100 steps per iteration
    assert model.set_params(tol=1e-3).fit(X).n_steps_ < 140
    assert model.set_params(tol=0, max_no_improvement=2).fit(X).n_steps_ < 140


def test_minibatch_estimates_inertia_without_compute_labels():
    X = make_blobs(5000)[0]
    model = MiniBatchKMeans(3, random_state=0).fit(X).set_params(compute_labels=False).fit(X)
    assert not hasattr(model, "labels_")
    assert model.inertia_ == pytest.approx(KMeans(3, random_state=0).fit(X).inertia_, rel=0.1)


def test_minibatch_failed_partial_fit_leaves_model_unchanged():
    X = make_blobs()[0]
    model = MiniBatchKMeans(3).partial_fit(X)
    centers = model.cluster_centers_.copy()
    with pytest.raises(ValueError, match="NaN at row 0, column 0"):
        model.partial_fit(X * np.nan)
    with pytest.raises(ValueError, match="n_clusters"):
        model.set_params(n_clusters=4).partial_fit(X)
    assert_array_equal(model.cluster_centers_, centers)


def test_minibatch_rejects_manhattan_metric():
    with pytest.raises(ValueError, match="use KMeans"):
        MiniBatchKMeans(metric="manhattan").fit(make_blobs()[0])


def test_minibatch_increases_too_small_init_size_with_warning():
    X, _ = make_blobs(300)
    with pytest.warns(RuntimeWarning, match="init_size=2 .* so 12 is used"):
        model = MiniBatchKMeans(4, init_size=2, random_state=0).fit(X)
    reference = MiniBatchKMeans(4, init_size=12, random_state=0).fit(X)
    np.testing.assert_array_equal(model.cluster_centers_, reference.cluster_centers_)
