"""Prints the fit time with the default n_jobs divided by that with n_jobs=1, under CPU contention.

Usage: `python bench/contention.py [prefix ...]`.

Each column has a different background load: none; one process in a busy loop; one such process per
core; and one process that repeats the same fit with the same n_jobs.
"""

import multiprocessing
import os
import sys
import time
import warnings
from contextlib import contextmanager

from sklearn.datasets import make_classification

from mlx.cluster import HDBSCAN, KMeans
from mlx.ensemble import RandomForestClassifier
from mlx.maps import SelfOrganizingMap
from mlx.mixture import GaussianMixture
from mlx.neural_network import MLPClassifier
from mlx.svm import SVC

ROUND_COUNT, SECONDS_PER_ROUND = 3, 0.25
X, Y = make_classification(4000, 64, n_informative=20, n_classes=4, random_state=0)
MODELS = {
    "mlp": MLPClassifier(max_iter=10, random_state=0),
    "kmeans": KMeans(20, random_state=0),
    "mixture": GaussianMixture(5, covariance_type="diag", max_iter=20, random_state=0),
    "svc": SVC(),
    "som": SelfOrganizingMap(random_state=0),
    "hdbscan": HDBSCAN(),
    "forest": RandomForestClassifier(10, random_state=0),
}


def fit_model(model):
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, Y)


def run_background_load(model, started_event):
    """Fit `model` repeatedly until terminated. If `model` is None, run a busy loop."""
    started_event.set()
    while True:
        if model is not None:
            fit_model(model)


@contextmanager
def start_background_loads(models):
    """Run one background process for each of `models`, until the context exits."""
    context, processes = multiprocessing.get_context("fork"), []
    try:
        for model in models:
            started_event = context.Event()
            processes.append(
                context.Process(target=run_background_load, args=(model, started_event))
            )
            processes[-1].start()
            started_event.wait()
        yield
    finally:
        for process in processes:
            process.terminate()
            process.join()


def measure_mean_seconds(model):
    """Return the mean fit time. The minimum would hide the stalls that contention causes."""
    fit_count, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < SECONDS_PER_ROUND:
        fit_model(model)
        fit_count += 1
    return seconds / fit_count


def measure_time_ratio(model, background_models):
    """Alternate the two n_jobs values, so that drift in machine speed affects both equally."""
    seconds_by_n_jobs = {1: 0.0, None: 0.0}
    for n_jobs in [1, None] * ROUND_COUNT:
        model.set_params(n_jobs=n_jobs)
        with start_background_loads(background_models):
            seconds_by_n_jobs[n_jobs] += measure_mean_seconds(model)
    return seconds_by_n_jobs[None] / seconds_by_n_jobs[1]


def main():
    print(f"{'':10}{'no load':>10}{'one busy':>10}{'all busy':>10}{'same fit':>10}")
    for name, model in MODELS.items():
        if name.startswith(tuple(sys.argv[1:] or [""])):
            loads = [[], [None], [None] * os.process_cpu_count(), [model]]
            ratios = "".join(f"{measure_time_ratio(model, load):10.2f}" for load in loads)
            print(f"{name:10}{ratios}", flush=True)


if __name__ == "__main__":
    main()
