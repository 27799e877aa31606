"""Ctrl-C stops every long call promptly."""

import os
import signal
import sys
import threading
import time
from functools import partial

import numpy as np
import pytest

from estimators import ESTIMATORS, collect_predictions, fit_estimator, make_estimator
from mlx.cluster import FeatureAgglomeration, linkage
from mlx.linear_model import Adaline, Perceptron
from mlx.metrics import dbcv_score, dunn_score, pairwise_distances, silhouette_score
from mlx.naive_bayes import GaussianNB
from mlx.svm import SVC, LinearSVC
from mlx.tree import DecisionTreeClassifier
from subprocesses import run_in_subprocess

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sends POSIX signals")

# Both are CPU seconds summed over two threads, which a busy machine does not inflate.
SIGNAL_DELAY = 0.25
MAX_LATENCY = 1.0

EXPENSIVE_PARAMS = {
    "n_jobs": 2,
    "n_clusters": 20_000,
    "init_size": 100_000,
    "eps": 5.0,
    "n_components": 300,
    "init_params": "random",
    "tol": 0,
    "n_estimators": 100,
    "shape": (150, 150),
    "n_units": 3000,
    "max_units": 3000,
    "n_centers": 3000,
    "hidden_layer_sizes": (1000, 1000),
}
PARAM_OVERRIDES = {
    SVC: {"tol": 1e-3},
    Adaline: {"solver": "online", "tol": None},
    Perceptron: {"tol": None},
}


def make_long_calls():
    """Returns functions by name. Uninterrupted, each takes far longer than `MAX_LATENCY`."""
    X_large = np.random.default_rng(0).normal(size=(300_000, 40))
    X = X_large[:100_000]
    indices = np.arange(len(X))
    # FeatureAgglomeration is slow only with many features, and a tree only with more samples.
    inputs = {FeatureAgglomeration: X.reshape(40, -1), DecisionTreeClassifier: X_large}

    def fit_and_predict(cls):
        model = make_estimator(cls, **EXPENSIVE_PARAMS | PARAM_OVERRIDES.get(cls, {}))
        X_train = inputs.get(cls, X)
        collect_predictions(fit_estimator(model, X_train, np.arange(len(X_train)) % 3), X_train)

    calls = {
        cls.__name__: partial(fit_and_predict, cls)
        for cls in ESTIMATORS
        if not cls.__name__.endswith("NB")
    }
    # These are slow only with many classes.
    calls["LinearSVC"] = lambda: LinearSVC(n_jobs=2).fit(X, indices % 500)
    calls["GaussianNB"] = lambda: (
        GaussianNB(n_jobs=2).fit(X[:40_000], indices[:40_000] // 2).predict(X)
    )
    for score in (silhouette_score, dunn_score, dbcv_score):
        calls[score.__name__] = partial(score, X, indices % 2, n_jobs=2)
    minkowski = {"metric": "minkowski", "p": 1.5, "n_jobs": 2}
    return calls | {
        "single_linkage": partial(linkage, X, "single", n_jobs=2),
        "centroid_linkage": partial(linkage, X, "centroid", n_jobs=2),
        "average_linkage": partial(linkage, X[:12_000], "average", **minkowski),
        "median_pairwise_linkage": partial(linkage, X[:12_000], "median_pairwise", n_jobs=2),
        "pairwise_distances": partial(pairwise_distances, X[:10_000], **minkowski),
    }


def measure_interrupt_latency(function):
    """Returns the CPU time from the scheduled SIGINT until `function` raises KeyboardInterrupt."""
    signal_time = time.process_time() + SIGNAL_DELAY
    has_returned = threading.Event()

    # This thread runs only while `function` has released the GIL.
    def send_signal():
        while not has_returned.wait(0.01):
            if time.process_time() >= signal_time:
                os.kill(os.getpid(), signal.SIGINT)
                break

    threading.Thread(target=send_signal).start()
    try:
        function()
    except KeyboardInterrupt:
        return time.process_time() - signal_time
    finally:
        has_returned.set()
    raise AssertionError(f"{function} returned without raising KeyboardInterrupt")


def measure_interrupt_latencies():
    # A process that a shell started in the background ignores SIGINT.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    return {name: measure_interrupt_latency(call) for name, call in make_long_calls().items()}


def test_sigint_stops_every_long_call():
    latencies = run_in_subprocess(measure_interrupt_latencies)
    assert {name: latency for name, latency in latencies.items() if latency > MAX_LATENCY} == {}
