"""`mlx.dask.fit` matches an in-memory fit, and rejects invalid input."""

import pickle

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import mlx.classic
import mlx.dask
from chunked_data import WEIGHTS, X, Y, assert_matches_in_memory_fit, chunk_unevenly
from datasets import make_blobs
from estimators import (
    get_fitted_attributes,
)
from mlx.cluster import DBSCAN, KMeans
from mlx.ensemble import RandomForestClassifier
from mlx.maps import SelfOrganizingMap
from mlx.mixture import GaussianMixture
from mlx.naive_bayes import GaussianNB

DISTANT_CENTERS = np.r_[X[:2], X[:2] + 1e3]
ESTIMATORS = [
    KMeans(5, init=X[:5]),
    KMeans(4, init=DISTANT_CENTERS, tol=0),
    KMeans(3, init=X[:3], metric="cosine"),
    *[
        GaussianMixture(3, covariance_type=covariance_type, means_init=X[::300])
        for covariance_type in ("full", "tied", "diag", "spherical")
    ],
    GaussianMixture(
        3,
        covariance_type="diag",
        means_init=X[:3],
        weights_init=[0.5, 0.3, 0.2],
        precisions_init=np.ones((3, 4)),
    ),
    SelfOrganizingMap((3, 4), init=X[:12]),
    GaussianNB(),
]


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["unweighted", "weighted"])
def test_fit_matches_in_memory_fit(estimator, weights):
    samples = X
    if getattr(estimator, "metric", "") == "cosine":
        # Removes the offset of X, which makes all rows nearly parallel.
        samples, estimator = X - 1e6, clone(estimator).set_params(init=X[:3] - 1e6)
    assert_matches_in_memory_fit(estimator, samples, chunk_unevenly(samples), Y, weights)


def test_fit_matches_in_memory_fit_with_many_features_or_missing_values():
    samples = make_blobs(900, 13)[0]
    assert_matches_in_memory_fit(
        GaussianMixture(3, means_init=samples[:3]), samples, chunk_unevenly(samples)
    )
    with_missing = np.where(np.random.default_rng(0).random(samples.shape) < 0.1, np.nan, samples)
    with_missing[7] = np.nan
    for metric in ("euclidean", "cosine"):
        assert_matches_in_memory_fit(
            SelfOrganizingMap((2, 3), init=samples[:6], metric=metric),
            with_missing,
            chunk_unevenly(with_missing),
        )


@pytest.mark.parametrize(
    "estimator", [KMeans(8), GaussianMixture(8), KMeans(8, init="random", n_init=20)], ids=str
)
def test_initialization_finds_small_distant_clusters(estimator):
    # Random initialization is unlikely to put a center in each of 8 blobs.
    blob_count = 3 if getattr(estimator, "init", "") == "random" else 8
    samples = make_blobs(900, 5, blob_count, np.float32, center_std=30)[0]
    first_model, second_model = (
        mlx.dask.fit(clone(estimator).set_params(random_state=0), chunk_unevenly(samples))
        for _ in range(2)
    )
    assert (
        first_model.score(samples)
        == second_model.score(samples)
        == pytest.approx(estimator.set_params(random_state=0).fit(samples).score(samples), rel=0.03)
    )
    assert pickle.loads(pickle.dumps(first_model)).predict(samples).max() == 7


def test_som_fits_column_that_is_all_missing_in_sample():
    samples = np.c_[np.arange(20_000.0), np.full(20_000, np.nan)]
    samples[7, 1] = 5
    model = SelfOrganizingMap((2, 2), n_epochs=1)
    assert_allclose(mlx.dask.fit(model, da.from_array(samples, 9000)).prototypes_[:, 1], 5)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (DBSCAN(), "DBSCAN"),
        (KMeans(metric="manhattan"), "manhattan"),
        (KMeans(0), "n_clusters"),
        (SelfOrganizingMap(training="online"), "online"),
        (RandomForestClassifier(0), "n_estimators"),
        (RandomForestClassifier(oob_score=True), "oob_score"),
    ],
)
def test_fit_rejects_unsupported_estimator_or_parameter(estimator, message):
    with pytest.raises((TypeError, ValueError), match=message):
        mlx.dask.fit(estimator, chunk_unevenly(X), Y)
    assert get_fitted_attributes(estimator) == {}


@pytest.mark.parametrize(
    ("model", "fit_arguments", "message"),
    [
        (GaussianNB(), {"y": ["a"] * 899 + [np.nan]}, "missing label"),
        (KMeans(), {"sample_weight": -np.ones(900)}, "not negative"),
        (KMeans(n_init=0), {}, "n_init"),
        (GaussianMixture(n_init=0), {}, "n_init"),
        (SelfOrganizingMap(n_epochs=-1), {}, "n_epochs"),
        (GaussianMixture(3, warm_start=True).fit(X).set_params(n_components=2), {}, "warm|compon"),
    ],
)
def test_fit_rejects_same_input_as_in_memory_fit(model, fit_arguments, message):
    with pytest.raises(ValueError, match=message):
        mlx.dask.fit(model, da.from_array(X, 300), **fit_arguments)


def test_fit_reports_chunk_row_and_column_of_infinity():
    invalid_X = X.copy()
    invalid_X[9, 2] = np.inf  # with CHUNK_LENGTHS, row 9 is row 1 of chunk 3
    with pytest.raises(ValueError, match=r"chunk 3: .* row 1, column 2"):
        mlx.dask.fit(KMeans(), chunk_unevenly(invalid_X))


@pytest.mark.parametrize("init", ["k-means++", np.arange(8.0).reshape(4, 2)], ids=["auto", "array"])
def test_kmeans_handles_chunks_in_which_every_cost_is_zero(init):
    samples = np.repeat([[0.0, 1.0], [2.0, 3.0]], 5, axis=0)
    with pytest.warns(match=r"distinct clusters \(2\)"):
        model = mlx.dask.fit(KMeans(4, init=init, random_state=0), da.from_array(samples, (5, 2)))
    assert model.inertia_ == 0
