"""Benchmarks of support vector machines."""

from functools import partial

from benchmark import MLX_AND_SKLEARN, make_classifier_benchmark
from benchmark_data import load_image_patches, make_labeled, make_mixture, make_noise

BINARY_MIXTURE = partial(make_labeled, make_mixture, 16_000, 24, 12, n_classes=2)
MULTICLASS_MIXTURE = partial(make_labeled, make_mixture, 12_000, 8, 20, n_classes=12)
PATCHES_432D = partial(make_labeled, load_image_patches, 12, 8000, n_classes=3)
# The training set, which is 90% of the dataset, has 500,000 samples.
BINARY_MIXTURE_500K = partial(make_labeled, make_mixture, 555_556, 50, 10, n_classes=2)
NOISE_5000D = partial(make_labeled, make_noise, 2000, 5000, n_classes=4)


def make_svc_benchmark(load_data, operation, **params):
    return make_classifier_benchmark(load_data, "svm:SVC", operation, **params)


def make_linear_svc_benchmark(load_data, operation):
    return make_classifier_benchmark(load_data, "svm:LinearSVC", operation, MLX_AND_SKLEARN)


BENCHMARKS = {
    "svc/fit-2-classes": make_svc_benchmark(BINARY_MIXTURE, "fit"),
    "svc/fit-12-classes": make_svc_benchmark(MULTICLASS_MIXTURE, "fit", C=10),
    "svc/fit-432d": make_svc_benchmark(PATCHES_432D, "fit"),
    "svc/predict-2-classes": make_svc_benchmark(BINARY_MIXTURE, "predict"),
    "svc/predict-432d": make_svc_benchmark(PATCHES_432D, "predict"),
    "svc/row": make_svc_benchmark(MULTICLASS_MIXTURE, "predict_single"),
    "linear-svc/fit-500k": make_linear_svc_benchmark(BINARY_MIXTURE_500K, "fit"),
    "linear-svc/fit-wide": make_linear_svc_benchmark(NOISE_5000D, "fit"),
}
