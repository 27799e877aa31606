"""Rows of X, y and sample_weight stay paired when Dask reorders them, or an error is raised."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import mlx.classic
import mlx.dask
from chunked_data import FEATURE_NAMES, RECORDS, X, Y, assert_fit_is_aligned, merge_by_shuffle
from mlx.cluster import KMeans
from mlx.ensemble import RandomForestClassifier
from mlx.maps import SelfOrganizingMap
from mlx.mixture import GaussianMixture
from mlx.naive_bayes import GaussianNB

TRANSFORMS = {
    "none": lambda frame: frame,
    "shuffle": lambda frame: frame.shuffle("key"),
    "merge": merge_by_shuffle,
    "filter": lambda frame: frame.shuffle("key").query("weight > 0").repartition(npartitions=2),
    "set_index": lambda frame: frame.set_index("key"),
}
REORDERINGS = {
    "group-by": lambda frame: frame.groupby("key").mean(),
    "broadcast merge": lambda frame: frame.merge(
        dd.from_pandas(pd.DataFrame({"key": range(23)}), npartitions=2), on="key", broadcast=True
    ),
}


@pytest.fixture(scope="module")
def parquet_frame(tmp_path_factory):
    directory = tmp_path_factory.mktemp("parquet")
    # Dask fuses more Parquet partitions when it reads a smaller fraction of the columns. The unused
    # columns widen the difference between the fractions for X and y.
    records = RECORDS.assign(**{f"unused_{index}": 0.5 for index in range(2)})
    dd.from_pandas(records, npartitions=6).to_parquet(
        directory, compute_kwargs={"scheduler": "sync"}
    )
    return dd.read_parquet(directory)


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_fit_and_predict_align_columns_of_one_frame(transform, parquet_frame):
    with dask.config.set(scheduler="threads"):
        frame = TRANSFORMS[transform](parquet_frame)
        assert_fit_is_aligned(GaussianNB(), frame[FEATURE_NAMES], frame.y, frame.weight)
        model = GaussianNB().fit(RECORDS[FEATURE_NAMES], RECORDS.y)
        labeled = frame.assign(label=mlx.dask.predict(model, frame[FEATURE_NAMES])).compute()
    assert_array_equal(labeled.label, model.predict(labeled[FEATURE_NAMES]))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "estimator",
    [
        KMeans(3, init=X[::300, :2], max_iter=2, tol=0),
        GaussianMixture(3, means_init=X[::300, :2], max_iter=2),
        SelfOrganizingMap((1, 3), init=X[::300, :2], n_epochs=2),
        RandomForestClassifier(1, bootstrap=False, max_features=None, max_depth=2),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_fit_aligns_every_pass_over_shuffled_frame(estimator):
    frame = dd.from_pandas(RECORDS, npartitions=3).shuffle("key")
    with dask.config.set(scheduler="threads"):
        assert_fit_is_aligned(estimator, frame[FEATURE_NAMES], frame.y, frame.weight)


@pytest.mark.parametrize("transform", ["none", "shuffle"])
def test_fit_aligns_arrays_with_frames(transform, parquet_frame):
    frame = TRANSFORMS[transform](parquet_frame)
    with dask.config.set(scheduler="threads"):
        weights = frame.weight.to_dask_array().compute_chunk_sizes()
        assert_fit_is_aligned(GaussianNB(), frame[FEATURE_NAMES].to_dask_array(), frame.y, weights)
        assert_fit_is_aligned(
            GaussianNB(), frame[FEATURE_NAMES], frame.y.to_dask_array(), frame.weight
        )


def test_fit_aligns_slices_of_one_array():
    generator = np.random.default_rng(0)
    array = da.from_array(RECORDS[[*FEATURE_NAMES, "y", "weight"]].to_numpy(), (300, 4))
    permuted = array.map_blocks(generator.permutation, meta=np.empty((0, 4)))
    assert_fit_is_aligned(GaussianNB(), permuted[:, :2], permuted[:, 2], permuted[:, 3])


def test_fit_aligns_permuted_arrays_with_different_chunks():
    order = np.random.default_rng(0).permutation(900)
    dask_X = da.from_array(RECORDS[FEATURE_NAMES].to_numpy(), (450, 2))[order]
    y = da.from_array(RECORDS.y.to_numpy(), 300)[order]
    assert_fit_is_aligned(GaussianNB(), dask_X, y, RECORDS.weight.to_numpy()[order])


def test_fit_uses_same_rows_as_random_split_of_parquet(parquet_frame):
    training, _ = parquet_frame[[*FEATURE_NAMES, "y"]].random_split([0.5, 0.5], random_state=0)
    model = mlx.dask.fit(GaussianNB(), training[FEATURE_NAMES], training.y)
    assert_allclose(model.theta_, training.compute().groupby("y").mean(), 0, 1e-6)


def test_row_order_check_accepts_order_preserving_operations(parquet_frame):
    features = parquet_frame[FEATURE_NAMES]
    centered = (features - features.mean()).repartition(npartitions=2)
    model = mlx.dask.fit(GaussianNB(), centered.values, RECORDS.y)
    samples = RECORDS[FEATURE_NAMES] - RECORDS[FEATURE_NAMES].mean()
    assert_allclose(model.theta_, samples.groupby(RECORDS.y).mean(), atol=1e-6)
    actual = mlx.dask.predict(model.fit(samples, RECORDS.y), centered).compute()
    assert_array_equal(actual, model.predict(samples))


@pytest.mark.parametrize("transform", REORDERINGS)
def test_row_order_check_rejects_differently_fused_parquet_partitions(transform, parquet_frame):
    frame = REORDERINGS[transform](parquet_frame)
    for y in (frame.y.values, frame.y.compute()):
        with pytest.raises(ValueError, match="rows of X and y may not correspond"):
            mlx.dask.fit(GaussianNB(), frame[[*FEATURE_NAMES, "weight", "unused_0"]].values, y)


def test_row_order_check_rejects_disk_shuffle_unless_persisted():
    frame = dd.from_pandas(RECORDS, npartitions=3).shuffle("key")
    with pytest.raises(ValueError, match="rows of X and y may not correspond"):
        mlx.dask.fit(GaussianNB(), frame[FEATURE_NAMES], frame.y.compute())
    model = GaussianNB().fit(RECORDS[FEATURE_NAMES], RECORDS.y)
    predictions = mlx.dask.predict(model, frame[FEATURE_NAMES])
    with pytest.raises(ValueError, match="row order of X can change"):
        predictions.compute()
    assert (predictions == frame.y).mean().compute() == model.score(
        RECORDS[FEATURE_NAMES], RECORDS.y
    )
    assert predictions.sum().compute() == model.predict(RECORDS[FEATURE_NAMES]).sum()
    with pytest.raises(ValueError, match="X comes from a disk shuffle"):
        mlx.dask.predict(clone(model).fit(X[:, :2], Y), frame[FEATURE_NAMES].values)

    persisted = frame.persist()
    assert_fit_is_aligned(
        GaussianNB(), persisted[FEATURE_NAMES], persisted.y.compute(), persisted.weight
    )
    actual = mlx.dask.predict(model, persisted[FEATURE_NAMES]).compute()
    assert_array_equal(actual, model.predict(persisted[FEATURE_NAMES].compute()))


def test_row_order_check_rejects_separate_shuffles_with_different_chunks():
    frame = dd.from_pandas(RECORDS, npartitions=3)
    with pytest.raises(ValueError, match="X and y come from separate shuffles"):
        mlx.dask.fit(
            GaussianNB(), frame.shuffle("key")[FEATURE_NAMES], frame.shuffle("key", npartitions=2).y
        )
