"""Runs a function in its own process, for tests of crashes, signals, threads and memory."""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

TIMEOUT_SECONDS = 120

# The fork server imports these once, which saves each subprocess several seconds. `mlx` must not
# be listed: each subprocess loads it after its environment is set, as a new interpreter would.
PRELOADED_MODULES = [
    "dask.array",
    "matplotlib.pyplot",
    "pandas",
    "pytest",
    "sklearn.cluster",
    "sklearn.pipeline",
    "sklearn.svm",
]


def update_environment(variables):
    os.environ.update(variables)


def run_in_subprocess(function, *args, env=None, preload=True):
    """Returns `function(*args)` from a new process. Raises if that raises, crashes or times out.

    `function` must be defined at module level. `env` holds additional environment variables.
    `preload=False` starts a new interpreter, for variables that a preloaded library could read.
    """
    if preload and sys.platform == "linux":
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED_MODULES)
    else:
        context = multiprocessing.get_context("spawn")
    # One worker, whose initializer sets the environment variables.
    with ProcessPoolExecutor(1, context, update_environment, (env or {},)) as executor:
        try:
            return executor.submit(function, *args).result(TIMEOUT_SECONDS)
        finally:
            executor.kill_workers()
