"""Benchmarks of Gaussian mixtures, naive Bayes and the silhouette score."""

from functools import partial

import numpy as np

from benchmark import MLX_AND_SKLEARN, Benchmark, make_classifier_benchmark
from benchmark_data import load_image_patches, make_labeled, make_mixture, make_word_counts


def make_standardized_mixture(n_samples, n_features, n_components):
    """Unit-variance features, for which the peers' absolute variance floors are negligible."""
    X = make_mixture(n_samples, n_features, n_components)
    return (X - X.mean(0)) / X.std(0)


def make_em_benchmark(load_data, n_components, covariance_type, n_iter=15):
    """Time `n_iter` EM iterations from the same initial parameters."""

    def make_identity_covariances(X):
        if covariance_type == "full":
            return np.array([np.eye(X.shape[1])] * n_components)
        return np.ones_like(X[:n_components])

    def setup_estimator(estimator_class, X):
        model = estimator_class(
            n_components,
            covariance_type=covariance_type,
            max_iter=n_iter,
            tol=0,
            weights_init=np.full(n_components, 1 / n_components),
            means_init=X[:n_components],
            precisions_init=make_identity_covariances(X),
        )
        return lambda: model.fit(X).lower_bound_

    def setup_onedal(em_gmm, X):
        make_solver = partial(
            em_gmm,
            n_components,
            maxIterations=n_iter,
            accuracyThreshold=0,
            covarianceStorage="full" if covariance_type == "full" else "diagonal",
        )
        weights = np.full((1, n_components), 1 / n_components)
        means = X[:n_components].copy()
        covariances = [np.atleast_2d(covariance) for covariance in make_identity_covariances(X)]
        return lambda: (
            make_solver().compute(X, weights, means, covariances).goalFunction[0, 0] / len(X)
        )

    benchmark = Benchmark(load_data, "log-likelihood", lambda X, log_likelihood: log_likelihood)
    benchmark.add_sklearn_api("mixture:GaussianMixture", setup_estimator, MLX_AND_SKLEARN)
    benchmark.add_implementation("oneDAL", "daal4py:em_gmm", setup_onedal)
    return benchmark


def make_naive_bayes_benchmark(load_data, class_name, operation):
    return make_classifier_benchmark(
        load_data, f"naive_bayes:{class_name}", operation, MLX_AND_SKLEARN
    )


def make_silhouette_benchmark(load_data):
    def setup(silhouette_score, dataset):
        return partial(silhouette_score, *dataset)

    benchmark = Benchmark(load_data, "score", lambda dataset, score: score)
    benchmark.add_sklearn_api("metrics:silhouette_score", setup, MLX_AND_SKLEARN)
    return benchmark


MIXTURE_20D = partial(make_labeled, make_mixture, 400_000, 20, 10)
WORD_COUNTS = partial(make_labeled, make_word_counts, 20_000, 1000)

BENCHMARKS = {
    "gmm/full-3d": make_em_benchmark(
        partial(make_standardized_mixture, 300_000, 3, 6), n_components=6, covariance_type="full"
    ),
    "gmm/full-24d": make_em_benchmark(
        partial(make_standardized_mixture, 40_000, 24, 12), n_components=12, covariance_type="full"
    ),
    "gmm/diag-100d": make_em_benchmark(
        partial(make_standardized_mixture, 40_000, 100, 20), n_components=20, covariance_type="diag"
    ),
    "bayes/fit-gaussian": make_naive_bayes_benchmark(MIXTURE_20D, "GaussianNB", "fit"),
    "bayes/predict-gaussian": make_naive_bayes_benchmark(MIXTURE_20D, "GaussianNB", "predict"),
    "bayes/fit-words": make_naive_bayes_benchmark(WORD_COUNTS, "MultinomialNB", "fit"),
    "bayes/predict-words": make_naive_bayes_benchmark(WORD_COUNTS, "MultinomialNB", "predict"),
    "silhouette/mixture-12d": make_silhouette_benchmark(
        partial(make_labeled, make_mixture, 15_000, 12, 10)
    ),
    "silhouette/patches-768d": make_silhouette_benchmark(
        partial(make_labeled, load_image_patches, 16, 5000)
    ),
}
