"""Sparse input gives the same results as its dense equivalent."""

import pickle

import numpy as np
import pytest
from scipy import sparse

import mlx.classic
from estimators import assert_same_bits, collect_predictions, get_fitted_attributes
from mlx.cluster import DBSCAN, HDBSCAN, OPTICS, KMeans, MiniBatchKMeans
from mlx.metrics import pairwise_distances, silhouette_samples
from mlx.naive_bayes import BernoulliNB, MultinomialNB
from mlx.neighbors import KNeighborsClassifier, NearestNeighbors
from mlx.svm import LinearSVC


def make_documents(kind, n_samples=600, n_features=301):
    """Returns term counts of short documents on five topics, with empty and duplicate rows."""
    rng, y = np.random.default_rng(0), np.arange(n_samples) % 5
    X = rng.poisson(0.008 + 0.06 * (np.arange(n_features) % 5 == y[:, None])).astype(float)
    X[::50], X[7::50] = 0, X[6::50]  # the empty rows, and the duplicates
    weighted = X * rng.uniform(1, 3, n_features)
    matrices = {
        "counts": X,
        "float32": weighted.astype("f4"),
        "offset": np.c_[weighted, X[:, 0] + 1e5],
    }
    return matrices[kind], y


parametrize_kinds = pytest.mark.parametrize("kind", ["counts", "float32", "offset"])
parametrize_metrics = pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
X, Y = make_documents("counts")


def assert_dicts_close(actual, expected, tolerance=1e-8):
    assert actual.keys() == expected.keys()
    for name, value in actual.items():
        np.testing.assert_allclose(
            value, expected[name], tolerance, tolerance, err_msg=name, strict=True
        )


@parametrize_kinds
@parametrize_metrics
def test_sparse_neighbor_search_is_bitwise_equal_to_dense(kind, metric):
    dense = make_documents(kind)[0]
    csr = sparse.csr_array(dense)
    expected = KNeighborsClassifier(metric=metric).fit(dense, Y)
    for training, queries in ((csr, csr), (csr, dense), (dense, csr)):
        actual = KNeighborsClassifier(metric=metric).fit(training, Y)
        assert_same_bits(
            collect_predictions(actual, queries[:200]), collect_predictions(expected, dense[:200])
        )
    np.testing.assert_array_equal(actual.fit(csr, Y).kneighbors(), expected.kneighbors())
    eps = np.quantile(expected.kneighbors()[0], 0.3) or 1e-12  # eps must be positive
    actual, expected = (
        DBSCAN(eps, min_samples=4, metric=metric).fit(data) for data in (csr, dense)
    )
    np.testing.assert_array_equal(actual.labels_, expected.labels_)
    np.testing.assert_array_equal(actual.predict(csr), expected.labels_)
    np.testing.assert_array_equal(actual.components_.toarray(), expected.components_)


@parametrize_kinds
@parametrize_metrics
@pytest.mark.parametrize("cls", [HDBSCAN, OPTICS])
def test_sparse_density_hierarchy_is_bitwise_equal_to_dense(kind, metric, cls):
    dense = make_documents(kind, 200)[0]
    actual, expected = (cls(metric=metric).fit(data) for data in (sparse.csr_array(dense), dense))
    assert_same_bits(get_fitted_attributes(actual), get_fitted_attributes(expected))
    np.testing.assert_array_equal(actual.predict(sparse.csr_array(dense)), expected.predict(dense))


@parametrize_kinds
@parametrize_metrics
def test_sparse_pairwise_distances_match_dense(kind, metric):
    dense = make_documents(kind, 200)[0]
    csr, expected = sparse.csr_array(dense), pairwise_distances(dense, metric=metric)
    actual = pairwise_distances(csr, metric=metric)
    np.testing.assert_array_equal(actual, actual.T)
    tolerance = 1e-6 if kind == "float32" else 1e-10
    np.testing.assert_allclose(actual, expected, tolerance, strict=True)
    for queries, references in ((csr[:9], dense), (dense[:9], csr)):
        np.testing.assert_allclose(
            pairwise_distances(queries, references, metric), expected[:9], tolerance
        )


@parametrize_kinds
@parametrize_metrics
def test_sparse_silhouette_matches_dense(kind, metric):
    dense, labels = make_documents(kind)[0].astype(float), np.where(np.arange(600) % 11, Y, -1)
    actual, expected = (
        silhouette_samples(data, labels, metric=metric) for data in (sparse.csr_array(dense), dense)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-6)


@parametrize_kinds
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("k", [2, 9])
def test_sparse_kmeans_matches_dense(kind, metric, k):
    dense, weights = make_documents(kind)[0], np.arange(600) % 3
    csr = sparse.csr_array(dense)
    params = {"n_clusters": k, "metric": metric, "random_state": 0, "tol": 0}
    actual, expected = (
        KMeans(init=dense[:k], **params).fit(data, sample_weight=weights) for data in (csr, dense)
    )
    np.testing.assert_array_equal(actual.cluster_centers_, expected.cluster_centers_)
    assert_dicts_close(
        get_fitted_attributes(actual) | collect_predictions(actual, csr),
        get_fitted_attributes(expected) | collect_predictions(expected, dense),
        1e-6,
    )
    if kind == "float32":  # these data have few ties that rounding could break differently
        for cls in (KMeans, MiniBatchKMeans):
            actual, expected = (cls(**params).fit(data) for data in (csr, dense))
            assert actual.inertia_ == pytest.approx(
                expected.inertia_, rel=1e-7 if metric == "euclidean" else 0.02
            )


@pytest.mark.parametrize(
    "model",
    [MultinomialNB(), BernoulliNB(), BernoulliNB(binarize=1), BernoulliNB(binarize=-1)],
    ids=str,
)
def test_sparse_naive_bayes_matches_dense(model):
    dense, weights = X.copy(), np.arange(600) % 7 / 3
    dense[3, 4] = np.nan
    csr = sparse.csr_array(dense)
    expected = collect_predictions(model.fit(dense, Y, weights), dense) | {
        "counts": model.feature_count_
    }
    model.fit(csr[:100], Y[:100], weights[:100]).partial_fit(
        csr[100:], Y[100:], None, weights[100:]
    )
    assert_dicts_close(
        {"predict_proba": model.predict_proba(csr), "counts": model.feature_count_},
        {name: expected[name] for name in ("predict_proba", "counts")},
    )
    np.testing.assert_allclose(model.predict_proba(csr[3:4]), expected["predict_proba"][3:4])


@pytest.mark.parametrize("params", [{}, {"loss": "hinge"}, {"penalty": "l1"}], ids=str)
@pytest.mark.parametrize("n_features", [60, 301])
def test_sparse_linear_svc_matches_dense(params, n_features):
    dense = make_documents("float32")[0][:, :n_features]
    actual, expected = (
        LinearSVC(tol=1e-7, C=0.1, random_state=0, **params).fit(data, Y).decision_function(data)
        for data in (sparse.csr_array(dense), dense)
    )
    np.testing.assert_allclose(actual, expected, atol=1e-4)


def make_noncanonical_csr():
    """Returns X with each entry split into two duplicates, and descending column indices."""
    reversed_csr = sparse.csr_array(X[::-1])
    indptr = 2 * (reversed_csr.nnz - reversed_csr.indptr[::-1])
    return sparse.csr_array(
        (reversed_csr.data[::-1].repeat(2) / 2, reversed_csr.indices[::-1].repeat(2), indptr),
        X.shape,
    )


def make_int64_csr():
    csr = sparse.csr_array(X)
    csr.indices, csr.indptr = csr.indices.astype(np.int64), csr.indptr.astype(np.int64)
    return csr


@pytest.mark.parametrize(
    "matrix",
    [
        make_noncanonical_csr(),
        make_int64_csr(),
        sparse.csr_matrix(X.astype(np.int8)),
        *(sparse.csr_array(X).asformat(name) for name in ("csc", "coo", "lil", "dok", "bsr")),
    ],
    ids=lambda matrix: matrix.format,
)
def test_sparse_formats_match_csr_and_are_not_modified(matrix):
    original_pickle = pickle.dumps(matrix)
    for model in (KMeans(3, random_state=0), NearestNeighbors(), BernoulliNB()):
        expected = collect_predictions(model.fit(sparse.csr_array(X), Y), sparse.csr_array(X))
        assert_same_bits(collect_predictions(model.fit(matrix, Y), matrix), expected)
    assert pickle.dumps(matrix) == original_pickle


@pytest.mark.parametrize(
    ("array_name", "index", "value"),
    [
        ("indices", 5, -1),
        ("indices", 5, 10**6),
        ("indptr", 0, 1),
        ("indptr", 9, 0),
        ("indptr", -1, 10**6),
    ],
)
@pytest.mark.parametrize("sparse_class", [sparse.csr_array, sparse.csc_array])
def test_sparse_fit_rejects_malformed_indices(array_name, index, value, sparse_class):
    csr = sparse_class(X)
    getattr(csr, array_name)[index] = value
    with pytest.raises(ValueError, match=array_name):
        KMeans().fit(csr)


@pytest.mark.parametrize(
    "model",
    [KMeans(), DBSCAN(), NearestNeighbors(metric="cosine"), MultinomialNB(), LinearSVC()],
    ids=str,
)
def test_sparse_input_error_reports_row_and_column(model):
    invalid_X = X.copy()
    invalid_X[8, 9] = np.inf
    with pytest.raises(ValueError, match="infinity at row 8, column 9"):
        model.fit(sparse.csr_array(invalid_X), Y)
    with pytest.raises(ValueError, match="infinity at row 8, column 9"):
        collect_predictions(model.fit(sparse.csr_array(X), Y), sparse.csr_array(invalid_X))


@pytest.mark.parametrize(
    "model",
    [
        KMeans(metric="manhattan"),
        KMeans(metric="correlation"),
        DBSCAN(metric="jaccard"),
        NearestNeighbors(metric_params={"w": np.ones(301)}),
        NearestNeighbors(p=3),
        NearestNeighbors(metric="mahalanobis"),
    ],
    ids=str,
)
def test_unsupported_sparse_metric_error_suggests_toarray(model):
    with pytest.raises(ValueError, match="toarray"):
        model.fit(sparse.csr_array(X[:301]))


@pytest.mark.parametrize(
    "model", [KNeighborsClassifier(), KNeighborsClassifier(condense=True), DBSCAN(2)], ids=str
)
def test_saved_model_stores_training_data_sparse(model, tmp_path):
    csr = sparse.hstack([sparse.csr_array(X), sparse.csr_array((600, 10**6))]).tocsr()
    mlx.classic.save(model.fit(csr, Y), tmp_path / "model")
    assert (tmp_path / "model").stat().st_size < 100_000
    for restored in (mlx.classic.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_same_bits(collect_predictions(restored, csr), collect_predictions(model, csr))


@pytest.mark.parametrize(
    "model",
    [
        KMeans(12, random_state=0),
        MiniBatchKMeans(random_state=0),
        MultinomialNB(),
        LinearSVC(random_state=0),
        NearestNeighbors(),
    ],
    ids=str,
)
def test_sparse_fit_is_bitwise_equal_at_any_thread_count(model):
    dense, y = make_documents("float32", 3000)
    csr = sparse.csr_array(dense)
    assert_same_bits(
        *(
            collect_predictions(model.set_params(n_jobs=n_jobs).fit(csr, y), csr)
            for n_jobs in (1, 3)
        )
    )
