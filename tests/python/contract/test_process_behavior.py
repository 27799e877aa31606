"""The estimators are safe in a shared process: with forks, threads and thread limits."""

import ctypes
import os
import signal
import sys
import threading
import time
import traceback

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import mlx.classic._core
from datasets import make_blobs
from estimators import (
    ESTIMATORS,
    assert_same_bits,
    collect_predictions,
    fit_estimator,
    make_estimator,
)
from mlx.cluster import KMeans
from process_status import get_thread_count
from subprocesses import run_in_subprocess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses fork and reads /proc")


def run_in_forked_child(function, *args):
    """Returns the wait status of a child that calls `function`: 0 unless it raises or hangs."""
    if (child_pid := os.fork()) == 0:
        signal.alarm(60)
        try:
            function(*args)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    return os.waitpid(child_pid, 0)[1]


def find_estimators_that_fail_after_fork():
    X = make_blobs(5000, 8)[0]

    def fit_and_predict(cls):
        return collect_predictions(fit_estimator(make_estimator(cls, n_jobs=2), X), X)

    def check_child(cls, expected):
        assert_same_bits(fit_and_predict(cls), expected)
        assert get_thread_count() > 1

    return [
        cls for cls in ESTIMATORS if run_in_forked_child(check_child, cls, fit_and_predict(cls))
    ]


def test_forked_child_computes_the_same_results_in_parallel():
    assert run_in_subprocess(find_estimators_that_fail_after_fork) == []


def get_gomp_parallel():
    """Returns the entry point for parallel regions of the extension's OpenMP runtime, or None."""
    return getattr(ctypes.CDLL(mlx.classic._core.__file__), "GOMP_parallel", None)


def fork_after_foreign_parallel_region():
    def run_foreign_parallel_region():
        # As LightGBM and PyTorch do, this starts threads in the libgomp that the extension uses.
        # The arguments are (function, data, num_threads, flags).
        get_gomp_parallel()(ctypes.CDLL(None).getpid, None, 2, 0)

    def check_child():
        KMeans(random_state=0, n_jobs=2).fit(make_blobs(20_000)[0])
        assert get_thread_count() > 1
        run_foreign_parallel_region()

    run_foreign_parallel_region()
    return run_in_forked_child(check_child)


def test_forked_child_works_after_another_library_used_openmp():
    if get_gomp_parallel() is None:
        pytest.skip("the extension was built without OpenMP")
    assert run_in_subprocess(fork_after_foreign_parallel_region) == 0


def count_new_threads(n_jobs=None):
    """Returns the number of threads that a fit starts. They stay alive for the next call."""
    X = make_blobs(20_000)[0]
    initial_count = get_thread_count()
    KMeans(random_state=0, n_jobs=n_jobs).fit(X)
    return get_thread_count() - initial_count


def count_leaked_threads():
    """Fits on short-lived threads, and returns the worker counts and the number that remain."""
    initial_count, worker_counts = get_thread_count(), []
    for n_jobs in (2, 5, 3):
        thread = threading.Thread(
            target=lambda n=n_jobs: worker_counts.append(count_new_threads(n))
        )
        thread.start()
        thread.join()
        deadline = time.monotonic() + 20
        while get_thread_count() > initial_count and time.monotonic() < deadline:
            time.sleep(0.01)
    return worker_counts, get_thread_count() - initial_count


def test_worker_threads_exit_with_their_calling_thread():
    worker_counts, leaked_count = run_in_subprocess(count_leaked_threads)
    assert len(worker_counts) == 3
    assert min(worker_counts) > 0
    assert leaked_count == 0


def count_new_threads_by_n_jobs():
    return {n_jobs: count_new_threads(n_jobs) for n_jobs in (None, 3)}


def test_omp_num_threads_limits_only_the_default_n_jobs():
    env = {"OMP_NUM_THREADS": "1"}
    assert run_in_subprocess(count_new_threads_by_n_jobs, env=env, preload=False) == {None: 0, 3: 2}


def count_new_threads_with_one_allowed_cpu():
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    return count_new_threads()


def test_cpu_affinity_limits_the_default_n_jobs():
    assert run_in_subprocess(count_new_threads_with_one_allowed_cpu) == 0


def count_new_threads_with_threadpoolctl_limit():
    with threadpool_limits(1, "openmp"):
        return count_new_threads()


def test_threadpoolctl_limits_the_default_n_jobs():
    assert run_in_subprocess(count_new_threads_with_threadpoolctl_limit) == 0


def get_global_settings_before_and_after_fits():
    def get_global_settings():
        _, keys, position, *_ = np.random.get_state()  # noqa: NPY002
        return threadpool_info(), keys.tolist(), position

    before = get_global_settings()
    for cls in ESTIMATORS:
        fit_estimator(make_estimator(cls, n_jobs=os.cpu_count() + 1), make_blobs(3000)[0])
    return before, get_global_settings()


def test_fit_changes_no_global_setting():
    expected, actual = run_in_subprocess(get_global_settings_before_and_after_fits)
    assert actual == expected
