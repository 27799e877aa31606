"""`mlx.dask` on a local cluster of worker processes."""

import os
import signal

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pytest
from distributed import Client, LocalCluster, get_worker

import mlx.classic
import mlx.dask
from chunked_data import (
    FEATURE_NAMES,
    RECORDS,
    X,
    Y,
    assert_fit_is_aligned,
    assert_matches_in_memory_fit,
    chunk_unevenly,
    merge_by_shuffle,
)
from mlx.cluster import KMeans
from mlx.ensemble import RandomForestClassifier
from mlx.maps import SelfOrganizingMap
from mlx.mixture import GaussianMixture
from mlx.naive_bayes import GaussianNB

WORKER_MEMORY_LIMIT = 600e6


@pytest.fixture(scope="module")
def client():
    options = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "memory_limit": WORKER_MEMORY_LIMIT,
    }
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, scheduler_port=0, **options) as cluster,
        Client(cluster, set_as_default=False) as cluster_client,
    ):
        yield cluster_client


def use_cluster(client):
    return dask.config.set(scheduler=client.get)


def test_distributed_tasks_are_single_threaded(client):
    def count_threads():
        return len(os.listdir("/proc/self/task")) if os.path.exists("/proc") else 0

    estimators = [
        KMeans(5, init=X[:5]),
        GaussianMixture(3, means_init=X[::300]),
        SelfOrganizingMap((3, 4), init=X[:12]),
        GaussianNB(),
    ]
    with use_cluster(client):
        for estimator in estimators:
            assert_matches_in_memory_fit(estimator, X, chunk_unevenly(X), Y)
        initial_counts = client.run(count_threads)
        large_X = da.random.default_rng(0).normal(size=(40_000, 8), chunks=(10_000, 8))
        forest = mlx.dask.fit(RandomForestClassifier(8, n_jobs=16), large_X, large_X[:, 0] > 0)
        assert (mlx.dask.predict(forest, large_X) == (large_X[:, 0] > 0)).mean().compute() > 0.99
        assert all(
            count < initial_counts[worker] + 4
            for worker, count in client.run(count_threads).items()
        )


def test_distributed_fit_aligns_columns_after_p2p_shuffle(client):
    with use_cluster(client), dask.config.set({"dataframe.shuffle.method": "p2p"}):
        frame = merge_by_shuffle(dd.from_pandas(RECORDS, npartitions=3))
        assert_fit_is_aligned(GaussianNB(), frame[FEATURE_NAMES], frame.y, frame.weight)


def test_distributed_fit_handles_data_larger_than_worker_memory(client):
    def make_block(block_id):
        return np.full((100_000, 32), block_id[0] % 2, float)

    samples = da.map_blocks(make_block, chunks=((100_000,) * 60, (32,)), meta=np.empty((0, 0)))
    assert samples.nbytes > 2 * WORKER_MEMORY_LIMIT
    with use_cluster(client):
        model = mlx.dask.fit(KMeans(2, init=np.eye(2, 32) + np.c_[:2], tol=0), samples)
    assert model.cluster_centers_.tolist() == [[0] * 32, [1] * 32]


def test_distributed_fit_recovers_from_killed_worker(client, tmp_path):
    def log_read_and_kill_worker(block, block_id):
        """Kills the worker process that reads one particular block for the fourth time."""
        if block_id == (3, 0):
            with (tmp_path / "reads").open("a") as log:
                print(get_worker().address, file=log)
            if len((tmp_path / "reads").read_text().split()) == 4:
                os.kill(os.getpid(), signal.SIGKILL)
        return block

    with use_cluster(client):
        dask_X = chunk_unevenly(X).map_blocks(log_read_and_kill_worker, meta=X[:0])
        assert_matches_in_memory_fit(KMeans(5, init=X[:5]), X, dask_X)
    worker_addresses = (tmp_path / "reads").read_text().split()
    # The block is read again after the fourth read, but never by the killed worker.
    assert worker_addresses[3] not in worker_addresses[4:] != []
