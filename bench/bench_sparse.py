"""Benchmarks on a sparse TF-IDF matrix."""

from functools import partial

from benchmark import MLX_AND_SKLEARN, Benchmark, enable_all_cores, make_classifier_benchmark
from benchmark_data import make_tfidf_corpus

CORPUS = partial(make_tfidf_corpus, n_documents=100_000, n_terms=50_000)


def compute_inertia(dataset, model):
    X, _ = dataset
    return -model.score(X)


def make_lloyd_benchmark(n_clusters, n_iter):
    """Time `n_iter` Lloyd iterations from the same initial centers."""

    def setup(estimator_class, dataset):
        X, _ = dataset
        model = estimator_class(n_clusters, init=X[:n_clusters].toarray(), max_iter=n_iter, tol=0)
        return partial(model.fit, X)

    benchmark = Benchmark(CORPUS, "inertia", compute_inertia)
    benchmark.add_sklearn_api("cluster:KMeans", setup, MLX_AND_SKLEARN)
    return benchmark


def make_default_fit_benchmark(class_name, n_clusters):
    """Time a fit with the default initialization and stopping rule."""

    def setup(estimator_class, dataset):
        X, _ = dataset
        return partial(estimator_class(n_clusters=n_clusters, random_state=0).fit, X)

    benchmark = Benchmark(CORPUS, "inertia", compute_inertia)
    benchmark.add_sklearn_api(f"cluster:{class_name}", setup, MLX_AND_SKLEARN)
    return benchmark


def make_cosine_knn_benchmark(n_queries):
    """Time index construction and search. The first `n_queries` documents query the others."""

    def setup(estimator_class, dataset):
        X, _ = dataset
        model = enable_all_cores(estimator_class(n_neighbors=10, metric="cosine"))
        X_train, X_query = X[n_queries:], X[:n_queries]
        return lambda: model.fit(X_train).kneighbors(X_query)[0]

    benchmark = Benchmark(CORPUS, "k-th distance", lambda _, distances: distances[:, -1].mean())
    benchmark.add_sklearn_api("neighbors:NearestNeighbors", setup, MLX_AND_SKLEARN)
    return benchmark


def make_topic_classifier_benchmark(relative_path, operation):
    return make_classifier_benchmark(CORPUS, relative_path, operation, MLX_AND_SKLEARN)


BENCHMARKS = {
    "sparse/kmeans-steps": make_lloyd_benchmark(n_clusters=20, n_iter=10),
    "sparse/kmeans-default": make_default_fit_benchmark("KMeans", n_clusters=20),
    "sparse/minibatch": make_default_fit_benchmark("MiniBatchKMeans", n_clusters=20),
    "sparse/cosine-knn": make_cosine_knn_benchmark(n_queries=1000),
    "sparse/bayes-fit": make_topic_classifier_benchmark("naive_bayes:MultinomialNB", "fit"),
    "sparse/bayes-predict": make_topic_classifier_benchmark("naive_bayes:MultinomialNB", "predict"),
    "sparse/linear-svc": make_topic_classifier_benchmark("svm:LinearSVC", "fit"),
}
