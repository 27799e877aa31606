"""The cases of api_sweep.py: every public call that has a counterpart in scikit-learn or SciPy."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import pdist

from mlx.metrics import pairwise_distances

METRICS = [
    "euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski", "cosine", "correlation",
    "mahalanobis", "seuclidean", "hamming", "haversine", "canberra", "braycurtis", "jaccard",
    "nan_euclidean", "precomputed",
]  # fmt: skip

# The largest practical n_samples, by the cost of the method.
MAX_SAMPLES_QUADRATIC = 20_000
MAX_SAMPLES_MODERATE = 100_000
MAX_SAMPLES_LINEAR = 1_000_000

MAX_TRAIN_SAMPLES = 2000
"""The size limit of the untimed fit that precedes a timed method such as `predict`."""


class Case(NamedTuple):
    """One call to time in mlx and in a peer library.

    Attributes
    ----------
    relative_path
        The class or function, relative to the `mlx` package.
    setup
        `setup(imported_object, X, y)` does the untimed work and returns the call to time.
    max_samples
        The n_samples for `--rows largest`. 0 skips the case at that size.
    peer_path
        The peer's class or function. By default it is `sklearn.<relative_path>`.
    """

    relative_path: str
    setup: Callable
    max_samples: int
    peer_path: str | None = None


def make_dataset(n_samples, n_features, dtype):
    """Six classes of three clusters each, with heavy tails and correlated, unscaled features."""
    rng = np.random.default_rng(n_samples + n_features)
    n_classes, n_clusters, rank = 6, 18, (n_features + 1) // 2
    clusters = np.arange(n_samples) % n_clusters
    latent = 1.5 * rng.normal(size=(n_clusters, rank))[clusters]
    latent += rng.standard_t(6, (n_samples, rank))
    X = latent @ rng.normal(size=(rank, n_features)) / rank**0.5
    X += 0.3 * rng.normal(size=(n_samples, n_features))
    order = rng.permutation(n_samples)
    X *= rng.uniform(0.5, 2, n_features)
    return X[order].astype(dtype), clusters[order] % n_classes


def to_counts(X):
    return np.abs(X).round()


def to_categories(X):
    return to_counts(X).clip(0, 3)


def make_estimator_cases(
    name, relative_path, max_samples, methods=("predict",), preprocess=np.asarray, **params
):
    """Return a case for `fit`, and one for each of `methods` on all samples."""

    def setup_fit(estimator_class, X, y):
        return partial(estimator_class(**params).fit, preprocess(X), y)

    def setup_method(method, estimator_class, X, y):
        model = estimator_class(**params)
        model.fit(preprocess(X)[:MAX_TRAIN_SAMPLES], y[:MAX_TRAIN_SAMPLES])
        return partial(getattr(model, method), preprocess(X))

    cases = {f"{name}.fit": Case(relative_path, setup_fit, max_samples)}
    for method in methods:
        cases[f"{name}.{method}"] = Case(relative_path, partial(setup_method, method), max_samples)
    return cases


def make_function_case(relative_path, make_arguments, max_samples, peer_path=None, **params):
    """Return a case that times `function(*make_arguments(X, y), **params)`."""

    def setup(function, X, y):
        return partial(function, *make_arguments(X, y), **params)

    return Case(relative_path, setup, max_samples, peer_path)


def make_metric_cases(metric):
    """Return the cases of the functions and estimators that take `metric`."""

    def preprocess(X):
        """Map X into the metric's domain."""
        if metric == "haversine":
            return np.ascontiguousarray(np.tanh(X[:, :2] / 4))
        if metric == "precomputed":
            return pairwise_distances(X)
        if metric in ("jaccard", "braycurtis"):
            return X.clip(0)
        return X.round() if metric == "hamming" else X

    def compute_metric_params(X):
        if metric == "mahalanobis":
            return {"VI": np.linalg.pinv(np.cov(X.T), hermitian=True) + 1e-3 * np.eye(X.shape[1])}
        if metric == "seuclidean":
            return {"V": X.var(axis=0, dtype=float)}
        return {"p": 3} if metric == "minkowski" else {}

    def make_estimator(estimator_class, X, **params):
        metric_params = compute_metric_params(X) or None
        return estimator_class(metric=metric, metric_params=metric_params, **params)

    def setup_pairwise(function, X, y):
        return partial(function, preprocess(X), metric=metric, **compute_metric_params(X))

    def setup_silhouette(function, X, y):
        return partial(function, preprocess(X), y, metric=metric, **compute_metric_params(X))

    def setup_kneighbors(estimator_class, X, y):
        model, X_input = make_estimator(estimator_class, X), preprocess(X)
        return lambda: model.fit(X_input).kneighbors(X_input)

    def setup_dbscan(estimator_class, X, y):
        """Set eps to the median distance from the first 50 samples to their 8th neighbors."""
        X_input = preprocess(X)
        if metric == "precomputed":
            distances = X_input[:50]
        else:
            distances = pairwise_distances(
                X_input[:50], X_input, metric, **compute_metric_params(X)
            )
        eps = float(np.median(np.sort(distances)[:, 8])) + 1e-9
        return partial(make_estimator(estimator_class, X, eps=eps).fit, X_input)

    def setup_hdbscan(estimator_class, X, y):
        return partial(make_estimator(estimator_class, X, copy=True).fit, preprocess(X))

    max_search_samples = MAX_SAMPLES_QUADRATIC if metric == "precomputed" else MAX_SAMPLES_MODERATE
    cases = {
        f"pairwise_distances/{metric}": Case(
            "metrics.pairwise_distances", setup_pairwise, MAX_SAMPLES_QUADRATIC
        ),
        f"silhouette_score/{metric}": Case(
            "metrics.silhouette_score", setup_silhouette, MAX_SAMPLES_QUADRATIC
        ),
        f"kneighbors/{metric}": Case(
            "neighbors.NearestNeighbors", setup_kneighbors, max_search_samples
        ),
        f"DBSCAN/{metric}": Case("cluster.DBSCAN", setup_dbscan, max_search_samples),
        f"HDBSCAN/{metric}": Case("cluster.HDBSCAN", setup_hdbscan, MAX_SAMPLES_QUADRATIC),
    }
    # scikit-learn's AgglomerativeClustering does not support these two metrics.
    if metric not in ("haversine", "nan_euclidean"):
        cases |= make_estimator_cases(
            f"Agglomerative/{metric}", "cluster.AgglomerativeClustering", MAX_SAMPLES_QUADRATIC,
            methods=(), preprocess=preprocess, metric=metric, linkage="average",
        )  # fmt: skip
    return cases


def setup_radius_neighbors(estimator_class, X, y):
    """Set radius to the median distance from the first 50 samples to their 20th neighbors."""
    radius = float(np.median(np.sort(pairwise_distances(X[:50], X))[:, 20]))
    model = estimator_class(radius=radius)
    return lambda: model.fit(X).radius_neighbors(X)


def setup_single_prediction(estimator_class, X, y):
    """Predict one sample. The features are counts, which every estimator accepts."""
    model = estimator_class().fit(to_counts(X[:MAX_TRAIN_SAMPLES]), y[:MAX_TRAIN_SAMPLES])
    return partial(model.predict, to_counts(X[:1]))


PROBA_METHODS = ("predict", "predict_proba")
TEN_ITERATIONS = {"random_state": 0, "max_iter": 10, "tol": 0}


def make_clustering_cases():
    cases = make_estimator_cases(
        "KMeans", "cluster.KMeans", MAX_SAMPLES_LINEAR, ("predict", "transform", "score"),
        random_state=0,
    )  # fmt: skip
    cases |= make_estimator_cases(
        "MiniBatchKMeans", "cluster.MiniBatchKMeans", MAX_SAMPLES_LINEAR, methods=(), random_state=0
    )
    cases |= make_estimator_cases("OPTICS", "cluster.OPTICS", MAX_SAMPLES_QUADRATIC, methods=())
    cases |= make_estimator_cases(
        "FeatureAgglomeration", "cluster.FeatureAgglomeration", MAX_SAMPLES_LINEAR, ("transform",)
    )
    for covariance_type in ("full", "tied", "diag", "spherical"):
        cases |= make_estimator_cases(
            f"GaussianMixture/{covariance_type}", "mixture.GaussianMixture", MAX_SAMPLES_MODERATE,
            (*PROBA_METHODS, "score_samples"), n_components=6, covariance_type=covariance_type,
            **TEN_ITERATIONS,
        )  # fmt: skip
    return cases


def make_naive_bayes_cases():
    cases = make_estimator_cases(
        "GaussianNB", "naive_bayes.GaussianNB", MAX_SAMPLES_LINEAR, PROBA_METHODS
    )
    for name in ("MultinomialNB", "BernoulliNB"):
        cases |= make_estimator_cases(
            name, f"naive_bayes.{name}", MAX_SAMPLES_LINEAR, PROBA_METHODS, to_counts
        )
    return cases | make_estimator_cases(
        "CategoricalNB", "naive_bayes.CategoricalNB", MAX_SAMPLES_LINEAR, PROBA_METHODS,
        to_categories, min_categories=4,
    )  # fmt: skip


def make_neighbors_cases():
    cases = make_estimator_cases(
        "KNeighborsClassifier",
        "neighbors.KNeighborsClassifier",
        MAX_SAMPLES_MODERATE,
        PROBA_METHODS,
    )
    cases |= make_estimator_cases(
        "KNeighborsRegressor", "neighbors.KNeighborsRegressor", MAX_SAMPLES_MODERATE
    )
    cases["radius_neighbors"] = Case(
        "neighbors.NearestNeighbors", setup_radius_neighbors, MAX_SAMPLES_MODERATE
    )
    return cases


def make_tree_cases():
    cases = {}
    for criterion in ("gini", "entropy"):
        cases |= make_estimator_cases(
            f"DecisionTree/{criterion}", "tree.DecisionTreeClassifier", MAX_SAMPLES_MODERATE,
            (*PROBA_METHODS, "apply"), criterion=criterion, random_state=0,
        )  # fmt: skip
    return cases | make_estimator_cases(
        "RandomForest", "ensemble.RandomForestClassifier", MAX_SAMPLES_MODERATE, PROBA_METHODS,
        random_state=0,
    )  # fmt: skip


def make_svm_cases():
    cases = {}
    for kernel in ("rbf", "linear", "poly", "sigmoid"):
        cases |= make_estimator_cases(
            f"SVC/{kernel}", "svm.SVC", MAX_SAMPLES_QUADRATIC, kernel=kernel
        )
    make_linear_cases = partial(
        make_estimator_cases, relative_path="svm.LinearSVC", max_samples=MAX_SAMPLES_MODERATE
    )
    cases |= make_linear_cases("LinearSVC", methods=("predict", "decision_function"))
    cases |= make_linear_cases("LinearSVC/l1", methods=(), penalty="l1")
    cases |= make_linear_cases("LinearSVC/hinge", methods=(), loss="hinge")
    return cases


def make_neural_cases():
    cases = make_estimator_cases(
        "Perceptron", "linear_model.Perceptron", MAX_SAMPLES_LINEAR, max_iter=10, tol=None
    )
    for solver in ("adam", "sgd", "lbfgs"):
        methods = ("predict",) if solver == "adam" else ()
        for name in ("MLPClassifier", "MLPRegressor"):
            cases |= make_estimator_cases(
                f"{name}/{solver}", f"neural_network.{name}", MAX_SAMPLES_MODERATE, methods,
                solver=solver, **TEN_ITERATIONS,
            )  # fmt: skip
    return cases


def make_single_prediction_cases(estimator_cases):
    """Return one case for each class that has a `predict` case in `estimator_cases`."""
    paths = [
        case.relative_path for name, case in estimator_cases.items() if name.endswith("predict")
    ]
    return {
        f"{path.split('.')[1]}.predict/row": Case(path, setup_single_prediction, max_samples=0)
        for path in paths
    }


def make_linkage_cases():
    input_formats = {"rows": lambda X, y: [X], "condensed": lambda X, y: [pdist(X)]}
    return {
        f"linkage/{method}-{input_format}": make_function_case(
            "cluster.linkage",
            make_arguments,
            MAX_SAMPLES_QUADRATIC,
            "scipy.cluster.hierarchy.linkage",
            method=method,
        )
        for method in ("single", "complete", "average", "weighted", "ward", "centroid", "median")
        for input_format, make_arguments in input_formats.items()
    }


def make_score_cases():
    cases = {}
    for name in ("calinski_harabasz_score", "davies_bouldin_score"):
        cases[name] = make_function_case(f"metrics.{name}", lambda X, y: (X, y), MAX_SAMPLES_LINEAR)
    for name in (
        "accuracy_score", "confusion_matrix", "adjusted_rand_score", "v_measure_score",
        "normalized_mutual_info_score",
    ):  # fmt: skip
        cases[name] = make_function_case(
            f"metrics.{name}", lambda X, y: (y, np.roll(y, 1)), MAX_SAMPLES_LINEAR
        )
    return cases


def make_all_cases():
    """Return all cases by name."""
    cases = make_clustering_cases() | make_naive_bayes_cases() | make_neighbors_cases()
    cases |= make_tree_cases() | make_svm_cases() | make_neural_cases()
    cases |= make_single_prediction_cases(cases)
    cases |= make_linkage_cases() | make_score_cases()
    for metric in METRICS:
        cases |= make_metric_cases(metric)
    return cases
