"""The `Benchmark` class, its result types, and the benchmark that all classifiers share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import NamedTuple

MLX_ONLY = ("mlx",)
MLX_AND_SKLEARN = ("mlx", "sklearn")
ALL_SKLEARN_API_LIBRARIES = ("mlx", "sklearn", "sklearnex")
MLX_SINGLE_THREAD = "mlx, 1 thread"


class ExternallyTimedOutput(NamedTuple):
    """The output of an external program, with a time that excludes its startup and input."""

    seconds: float
    output: object


class Measurement(NamedTuple):
    seconds: float
    extra_megabytes: float
    """The peak resident memory that the calls added. NaN for an external program."""
    quality: float


@dataclass
class Benchmark:
    """One workload, and the implementations that are timed on it.

    Attributes
    ----------
    load_data
        `load_data()` returns the dataset.
    quality_name
        The name of the metric that `compute_quality` returns.
    compute_quality
        `compute_quality(dataset, output)` scores the output of the timed call.
    implementations
        Maps each name to `setup(dataset)`, which does the untimed work and returns the call to
        time.
    """

    load_data: Callable
    quality_name: str
    compute_quality: Callable
    implementations: dict[str, Callable] = field(default_factory=dict)

    def add_implementation(self, name, import_path, setup):
        """Register `setup(imported_object, dataset)` under `name`.

        `import_path` is resolved lazily, so that a worker imports only the library that it times.
        """
        self.implementations[name] = lambda dataset: setup(resolve_name(import_path), dataset)

    def add_peers(self, available_peers, names):
        """Register the peers in `names`. `available_peers` maps names to (import_path, setup)."""
        for name in names:
            self.add_implementation(name, *available_peers[name])

    def add_sklearn_api(self, relative_path, setup, libraries=ALL_SKLEARN_API_LIBRARIES):
        """Register `<library>.<relative_path>` for each of `libraries`, and mlx with n_jobs=1."""

        def setup_single_thread(imported_object, dataset):
            return setup(partial(imported_object, n_jobs=1), dataset)

        for library in libraries:
            self.add_implementation(library, f"{library}.{relative_path}", setup)
        self.add_implementation(MLX_SINGLE_THREAD, f"mlx.{relative_path}", setup_single_thread)


def enable_all_cores(model):
    """Set `model.n_jobs` to -1 unless it is set already. scikit-learn defaults to one core."""
    model.n_jobs = getattr(model, "n_jobs", None) or -1
    return model


def get_train_size(X):
    """The first 90% of the samples are the training set, and the others the test set."""
    return X.shape[0] * 9 // 10


def compute_test_accuracy(dataset, model):
    X, y = dataset
    n_train = get_train_size(X)
    return model.score(X[n_train:], y[n_train:])


def make_classifier_benchmark(
    load_data, relative_path, operation, libraries=ALL_SKLEARN_API_LIBRARIES, **params
):
    """Time one operation of a classifier, and report its test accuracy.

    `operation` is "fit", "predict" (all samples in one call) or "predict_single" (200 calls of one
    sample each). `params` go to the constructor.
    """

    def setup(estimator_class, dataset):
        X, y = dataset
        model, n_train = enable_all_cores(estimator_class(**params)), get_train_size(X)
        if operation == "fit":
            return partial(model.fit, X[:n_train], y[:n_train])
        model.fit(X[:n_train], y[:n_train])
        batches = [X] if operation == "predict" else [X[i : i + 1] for i in range(200)]

        def predict_batches():
            # The predictions stay alive until the call ends, so they count toward its peak memory.
            _predictions = [model.predict(batch) for batch in batches]
            return model

        return predict_batches

    benchmark = Benchmark(load_data, "accuracy", compute_test_accuracy)
    benchmark.add_sklearn_api(relative_path, setup, libraries)
    return benchmark
