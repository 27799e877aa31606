"""Benchmarks of decision trees and random forests."""

from functools import partial

from benchmark import MLX_AND_SKLEARN, make_classifier_benchmark
from benchmark_data import load_image_patches, make_labeled, make_mixture

MIXTURE_16D = partial(make_labeled, make_mixture, 60_000, 16, 8)
BINARY_MIXTURE_400K = partial(make_labeled, make_mixture, 400_000, 10, 5, n_classes=2)
PATCHES_192D = partial(make_labeled, load_image_patches, 8, 10_000)


def make_tree_benchmark(load_data, operation):
    return make_classifier_benchmark(
        load_data, "tree:DecisionTreeClassifier", operation, MLX_AND_SKLEARN, random_state=0
    )


def make_forest_benchmark(load_data, operation, n_estimators=50):
    return make_classifier_benchmark(
        load_data,
        "ensemble:RandomForestClassifier",
        operation,
        n_estimators=n_estimators,
        random_state=0,
    )


BENCHMARKS = {
    "tree/fit-16d": make_tree_benchmark(MIXTURE_16D, "fit"),
    "tree/fit-192d": make_tree_benchmark(PATCHES_192D, "fit"),
    "forest/fit-16d": make_forest_benchmark(MIXTURE_16D, "fit"),
    "forest/fit-192d": make_forest_benchmark(PATCHES_192D, "fit"),
    "forest/fit-long": make_forest_benchmark(BINARY_MIXTURE_400K, "fit", n_estimators=10),
    "forest/predict-16d": make_forest_benchmark(MIXTURE_16D, "predict"),
    "forest/row": make_forest_benchmark(PATCHES_192D, "predict_single"),
}
