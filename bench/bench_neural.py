"""Benchmarks of multilayer perceptrons, Adaline and the perceptron."""

from functools import partial
from itertools import pairwise

import numpy as np

from benchmark import (
    MLX_AND_SKLEARN,
    MLX_ONLY,
    Benchmark,
    get_train_size,
    make_classifier_benchmark,
)
from benchmark_data import load_image_patches, make_labeled, make_mixture

FLOAT32_MIXTURE_12D = partial(make_labeled, make_mixture, 30_000, 12, 20, np.float32)
FLOAT64_MIXTURE_60D = partial(make_labeled, make_mixture, 20_000, 60, 20, n_classes=2)
PATCHES_588D = partial(make_labeled, load_image_patches, 14, 20_000)
BINARY_MIXTURE_300K = partial(make_labeled, make_mixture, 300_000, 30, 10, n_classes=2)


def setup_torch_mlp(hidden_layer_sizes, n_epochs, torch, dataset):
    """Train in PyTorch with MLPClassifier's defaults: ReLU, Adam and batches of 200 samples."""
    X_train, y_train = (torch.from_numpy(array[: get_train_size(array)]) for array in dataset)
    layer_sizes = [X_train.shape[1], *hidden_layer_sizes, int(y_train.max()) + 1]

    class TorchClassifier(torch.nn.Sequential):
        def score(self, X, y):
            return np.mean(self(torch.from_numpy(X)).argmax(1).numpy() == y)

    def train_model():
        torch.manual_seed(0)
        modules = []
        for n_inputs, n_outputs in pairwise(layer_sizes):
            modules += [torch.nn.Linear(n_inputs, n_outputs, dtype=X_train.dtype), torch.nn.ReLU()]
        model = TorchClassifier(*modules[:-1])  # The output layer has no activation.
        optimizer = torch.optim.Adam(model.parameters(), fused=True)
        for _ in range(n_epochs):
            for batch in torch.randperm(len(X_train)).split(200):
                optimizer.zero_grad()
                torch.nn.functional.cross_entropy(model(X_train[batch]), y_train[batch]).backward()
                optimizer.step()
        return model

    return train_model


def make_mlp_benchmark(load_data, hidden_layer_sizes, n_epochs, operation="fit"):
    benchmark = make_classifier_benchmark(
        load_data,
        "neural_network:MLPClassifier",
        operation,
        MLX_AND_SKLEARN,
        hidden_layer_sizes=hidden_layer_sizes,
        max_iter=n_epochs,
        n_iter_no_change=n_epochs,
        random_state=0,
    )
    if operation == "fit":
        setup = partial(setup_torch_mlp, hidden_layer_sizes, n_epochs)
        benchmark.add_implementation("torch", "torch", setup)
    return benchmark


def make_adaline_benchmark(load_data):
    """Time five epochs of the least-mean-squares rule, which SGDRegressor also implements."""

    def setup(estimator_class, dataset, **params):
        X, y = dataset
        model = estimator_class(max_iter=5, tol=None, random_state=0, **params)
        return partial(model.fit, X, y.astype(np.float64))

    setup_adaline = partial(setup, solver="online", learning_rate=1e-4)
    setup_sgd = partial(setup, penalty=None, learning_rate="constant", eta0=1e-4)
    benchmark = Benchmark(load_data, "R^2", lambda dataset, model: model.score(*dataset))
    benchmark.add_sklearn_api("linear_model:Adaline", setup_adaline, MLX_ONLY)
    benchmark.add_implementation("sklearn", "sklearn.linear_model:SGDRegressor", setup_sgd)
    return benchmark


def make_perceptron_benchmark(load_data):
    return make_classifier_benchmark(
        load_data, "linear_model:Perceptron", "fit", MLX_AND_SKLEARN, max_iter=5, tol=None
    )


BENCHMARKS = {
    "mlp/fit-small": make_mlp_benchmark(FLOAT32_MIXTURE_12D, (50, 50), n_epochs=10),
    "mlp/fit-float64": make_mlp_benchmark(FLOAT64_MIXTURE_60D, (200,), n_epochs=10),
    "mlp/fit-wide": make_mlp_benchmark(PATCHES_588D, (400, 200), n_epochs=3),
    "mlp/predict": make_mlp_benchmark(
        FLOAT32_MIXTURE_12D, (50, 50), n_epochs=2, operation="predict"
    ),
    # "unit" is a single linear unit: a network without hidden layers.
    "unit/adaline": make_adaline_benchmark(BINARY_MIXTURE_300K),
    "unit/perceptron": make_perceptron_benchmark(BINARY_MIXTURE_300K),
    "unit/perceptron-588d": make_perceptron_benchmark(PATCHES_588D),
}
