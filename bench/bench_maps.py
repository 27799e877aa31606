"""Benchmarks of self-organizing maps, neural gas and growing neural gas."""

import sys
from functools import partial
from pathlib import Path

import numpy as np

from benchmark import MLX_ONLY, Benchmark
from benchmark_data import load_image_patches, make_mixture

# The peers for neural gas are the NumPy implementations in tests/python/reference_maps.py.
sys.path.append(str(Path(__file__).parents[1] / "tests/python"))


def compute_quantization_error(X, prototypes):
    from sklearn.metrics import pairwise_distances_argmin_min

    return pairwise_distances_argmin_min(X, np.reshape(prototypes, (-1, X.shape[1])))[1].mean()


def make_quantizer_benchmark(load_data, class_name, **params):
    """Time the fit of `mlx.maps.<class_name>`. The caller adds the peers."""

    def setup(estimator_class, X):
        return lambda: estimator_class(random_state=0, **params).fit(X).prototypes_

    benchmark = Benchmark(load_data, "quantization error", compute_quantization_error)
    benchmark.add_sklearn_api(f"maps:{class_name}", setup, MLX_ONLY)
    return benchmark


def make_batch_som_benchmark(load_data, grid_size):
    def setup_fastersom(som_class, X):
        return lambda: som_class(grid_size, grid_size, n_epochs=10, random_state=0).fit(X).weights_

    benchmark = make_quantizer_benchmark(
        load_data, "SelfOrganizingMap", shape=(grid_size, grid_size)
    )
    benchmark.add_implementation("fastersom", "fastersom:BatchSOM", setup_fastersom)
    return benchmark


def make_online_som_benchmark(load_data, grid_size):
    def setup_minisom(som_class, X):
        def train_som():
            som = som_class(
                grid_size,
                grid_size,
                X.shape[1],
                sigma=grid_size / 3,
                random_seed=0,
                sigma_decay_function="linear_decay_to_one",
            )
            som.random_weights_init(X)
            som.train(X, len(X), random_order=True)
            return som.get_weights()

        return train_som

    benchmark = make_quantizer_benchmark(
        load_data, "SelfOrganizingMap", shape=(grid_size, grid_size), training="online", n_epochs=1
    )
    benchmark.add_implementation("MiniSom", "minisom:MiniSom", setup_minisom)
    return benchmark


def make_neural_gas_benchmark(load_data, n_units):
    def setup_reference(train_gas, X):
        return partial(train_gas, X, X[:n_units])

    benchmark = make_quantizer_benchmark(load_data, "NeuralGas", n_units=n_units, n_epochs=1)
    benchmark.add_implementation("NumPy", "reference_maps:train_neural_gas", setup_reference)
    return benchmark


def make_growing_gas_benchmark(load_data, max_units):
    def setup_reference(train_gas, X):
        return lambda: train_gas(X, max_units)[0]

    benchmark = make_quantizer_benchmark(
        load_data, "GrowingNeuralGas", max_units=max_units, n_epochs=1, shuffle=False
    )
    benchmark.add_implementation(
        "NumPy", "reference_maps:train_growing_neural_gas", setup_reference
    )
    return benchmark


MIXTURE_3D = partial(make_mixture, 40_000, 3, 30)
MIXTURE_24D = partial(make_mixture, 30_000, 24, 30)

BENCHMARKS = {
    "som/batch-8d": make_batch_som_benchmark(
        partial(make_mixture, 100_000, 8, 40, np.float32), grid_size=30
    ),
    "som/batch-300d": make_batch_som_benchmark(
        partial(load_image_patches, 10, 20_000), grid_size=12
    ),
    "som/online-3d": make_online_som_benchmark(MIXTURE_3D, grid_size=10),
    "som/online-24d": make_online_som_benchmark(MIXTURE_24D, grid_size=20),
    "gas/fixed-3d": make_neural_gas_benchmark(MIXTURE_3D, n_units=100),
    "gas/fixed-24d": make_neural_gas_benchmark(MIXTURE_24D, n_units=300),
    "gas/growing-3d": make_growing_gas_benchmark(MIXTURE_3D, max_units=100),
    "gas/growing-24d": make_growing_gas_benchmark(MIXTURE_24D, max_units=200),
}
