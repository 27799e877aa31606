"""Gower distance on mixed-type data, against R's daisy and a NumPy reference."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mlx.classic
from estimators import (
    ESTIMATORS,
    assert_same_bits,
    assert_same_partition,
    collect_predictions,
    fit_estimator,
    make_estimator,
)
from mlx.cluster import DBSCAN, HDBSCAN, AgglomerativeClustering, KMedoids, linkage
from mlx.metrics import pairwise_distances
from mlx.neighbors import NearestNeighbors
from reference_hierarchy import assert_greedy_merges

SIZE_LEVELS = ["S", "M", "L", "XL", "XXL"]
COLUMNS = {
    "age": [25, 40, None, 58, 33, 47, None, 61],
    "income": [30.5, None, 52, 80.25, 41, None, 28, 95],
    "color": ["red", "green", "blue", None, "red", "green", "blue", "red"],
    "size": ["S", "M", "L", "L", None, "S", "M", "XL"],
    "member": ["no", "yes", "yes", "no", None, "yes", "no", "no"],
    "rare": [False, False, True, None, False, True, False, True],
}
PANDAS_FRAME = pd.DataFrame(COLUMNS).astype(
    {"size": pd.CategoricalDtype(SIZE_LEVELS, ordered=True)}
)
POLARS_FRAME = pl.DataFrame(COLUMNS, schema_overrides={"size": pl.Enum(SIZE_LEVELS)}, strict=False)
DATES = [None if age is None else dt.date(1960, 1, 1) + dt.timedelta(age) for age in COLUMNS["age"]]
FRAME_VARIANTS = {
    "pandas": PANDAS_FRAME,
    "nullable": PANDAS_FRAME.convert_dtypes(),
    "categories": PANDAS_FRAME.astype({"color": "category", "member": "category"}),
    "objects": PANDAS_FRAME.astype({"age": object, "color": object}),
    "integer categories": PANDAS_FRAME.assign(color=pd.Categorical([7, 1, 99, None, 7, 1, 99, 7])),
    "dates": PANDAS_FRAME.assign(age=DATES),
    "datetimes": PANDAS_FRAME.assign(age=pd.to_datetime(DATES)),
    "timezone-aware": PANDAS_FRAME.assign(age=pd.to_datetime(DATES, utc=True).tz_convert("+09:00")),
    "durations": PANDAS_FRAME.assign(age=pd.to_timedelta(PANDAS_FRAME.age, "h")),
    "intervals": PANDAS_FRAME.assign(size=pd.cut(PANDAS_FRAME["size"].cat.codes, range(-1, 5))),
    "polars": POLARS_FRAME,
    "polars dates": POLARS_FRAME.with_columns(
        pl.col("color").cast(pl.Categorical), age=pl.Series(DATES)
    ),
    "polars decimals": POLARS_FRAME.with_columns(pl.col("income").cast(pl.Decimal(9, 2))),
}


def compute_gower(*inputs, **params):
    return pairwise_distances(*inputs, metric="gower", **params)


def make_mixed_frame(n_samples, missing_fraction=0.1, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "timestamp": 1.7e9 + rng.normal(size=n_samples),
            "count": rng.poisson(3, n_samples).astype(float),
            "town": rng.choice(list("abcdefghijkl"), n_samples),
            "sex": rng.choice(["f", "m"], n_samples),
            "flag": pd.array(rng.uniform(size=n_samples) < 0.3, "boolean"),
        }
    )
    # Row i always keeps column i % 5, so that no row is all missing.
    return frame.mask(
        (rng.uniform(size=frame.shape) < missing_fraction) & (np.arange(5) != np.c_[:n_samples] % 5)
    )


def compute_column_terms(name, A, B, reference):
    """Returns (both observed, difference, weight) in column `name` for each pair of rows."""
    observed = np.outer(A[name].notna(), B[name].notna())
    if name in ("town", "sex"):
        differences = A[name].to_numpy(str)[:, None] != B[name].to_numpy(str)
        return observed, differences, np.ones(observed.shape)
    a, b, values = (frame[name].to_numpy(float, na_value=np.nan) for frame in (A, B, reference))
    differences = np.abs(a[:, None] - b) / (np.nanmax(values) - np.nanmin(values))
    # "flag" is asymmetric: two False values have a negligible weight. It is nonzero, so that they
    # still count as compared.
    return observed, differences, np.where((a[:, None] + b > 0) | (name != "flag"), 1, 1e-99)


def compute_reference_gower(A, B, missing="expected"):
    """Gower distances between frames from `make_mixed_frame`, with column statistics from B."""
    total, total_weight = np.zeros((2, len(A), len(B)))
    equal = np.ones(total.shape, bool)
    for name in B:
        expected_difference = expected_weight = 0
        if missing == "expected":
            complete = B[[name]].dropna()
            terms = compute_column_terms(name, complete, complete, B)
            expected_difference, expected_weight = terms[1].mean(), terms[2].mean()
        observed, differences, weights = compute_column_terms(name, A, B, B)
        total += np.where(observed, differences, expected_difference)
        total_weight += np.where(observed, weights, expected_weight)
        equal &= np.where(observed, differences == 0, np.outer(A[name].isna(), B[name].isna()))
    # Equal rows have distance 0, even with missing values. With no comparable column it is 1.
    return np.divide(total * ~equal, total_weight, out=np.ones_like(total), where=total_weight > 0)


@pytest.mark.parametrize("variant", FRAME_VARIANTS)
def test_gower_matches_r_daisy(variant):
    expected_unweighted = [
        0,
        0.6875,
        0.797512437811,
        0.581467661692,
        0.126312880044,
        0.722222222222,
        0.342661691542,
        0.660447761194,
    ]
    expected_weighted = [
        0.646489773355,
        0.619047619048,
        0.568656716418,
        0,
        0.658236594804,
        0.555555555556,
        0.378606965174,
        0.122996130459,
    ]
    np.testing.assert_allclose(
        compute_gower(FRAME_VARIANTS[variant], missing="skip")[0], expected_unweighted, atol=1e-12
    )
    for weights in ([2, 1, 1, 0.5, 1, 3], {"rare": 3, "age": 2, "size": 0.5}):
        actual = compute_gower(FRAME_VARIANTS[variant], weights=weights, missing="skip")[3]
        np.testing.assert_allclose(actual, expected_weighted, atol=1e-12)


@pytest.mark.parametrize("missing", ["expected", "skip"])
def test_gower_matches_reference_and_is_symmetric(missing):
    X = make_mixed_frame(300, missing_fraction=0.4)
    D = compute_gower(X, missing=missing)
    np.testing.assert_allclose(D, compute_reference_gower(X, X, missing), atol=1e-15)
    np.testing.assert_array_equal(D, D.T)
    assert not D.diagonal().any()
    np.testing.assert_array_equal(compute_gower(X[:7], X[7:], missing=missing), D[:7, 7:])
    np.testing.assert_array_equal(compute_gower(X[:7], X, missing=missing), D[:7])
    np.testing.assert_array_equal(compute_gower(X, X[:1], missing=missing), D[:, :1])
    order = np.random.default_rng(0).permutation(300)
    np.testing.assert_array_equal(
        compute_gower(X.iloc[order], missing=missing), D[np.ix_(order, order)]
    )


def test_gower_accepts_arrays_and_lists():
    expected = [[0, 0.375, 1], [0.375, 0, 0.625], [1, 0.625, 0]]
    array = np.array([[0, 5], [1, np.nan], [4, 9]])
    rows = [[0, "a"], [1, None], [4, "b"]]
    for X in (array, array.astype("f4"), np.ma.masked_invalid(array), rows):
        np.testing.assert_allclose(compute_gower(X), expected)


def test_gower_kinds_override_inferred_column_types():
    X = pd.DataFrame({"zip": [1, 2, 9], "ok": [False, False, True], "n": pd.Categorical([4, 0, 1])})
    # Between rows 0 and 1, "zip" contributes 1/8 and "n" 1. "ok" is False in both, and is skipped.
    np.testing.assert_allclose(compute_gower(X)[0], [0, (1 / 8 + 1) / 2, 1])
    kinds = {"zip": "nominal", "ok": "nominal", "n": "interval"}
    # Between rows 0 and 2, "zip" and "ok" contribute 1 each, and "n" 3/4.
    np.testing.assert_allclose(compute_gower(X, kinds=kinds)[0], [0, 2 / 3, 2.75 / 3])


def test_gower_handles_pairs_without_comparable_features():
    assert compute_gower([[1, None], [None, 2]], missing="skip")[0, 1] == 1
    assert compute_gower([[1, None, 5], [None, 2, 5]], weights=[1, 1, 0], missing="skip")[0, 1] == 1
    assert compute_gower([[False], [False], [True]])[0].tolist() == [0, 0, 1]


@pytest.mark.parametrize("missing", ["expected", "skip"])
@pytest.mark.parametrize("missing_fraction", [0, 0.05, 0.5])
def test_gower_neighbors_use_training_ranges(missing_fraction, missing):
    X, queries = (
        make_mixed_frame(1500, missing_fraction),
        make_mixed_frame(200, 0.2, seed=1).replace("a", "unseen"),
    )
    queries["count"] *= 3
    expected = compute_reference_gower(queries, X, missing)
    model = NearestNeighbors(n_neighbors=7, metric="gower", metric_params={"missing": missing}).fit(
        X
    )
    distances, indices = model.kneighbors(queries)
    np.testing.assert_allclose(distances, np.sort(expected)[:, :7], atol=1e-15)
    np.testing.assert_allclose(distances, np.take_along_axis(expected, indices, 1), atol=1e-15)
    # The radius is not a round number, so that no distance is likely to equal it.
    counts = [len(neighbors) for neighbors in model.radius_neighbors(queries, 0.0771)[1]]
    np.testing.assert_array_equal(counts, (expected <= 0.0771).sum(1))


def test_gower_queries_may_use_other_dtypes():
    model = NearestNeighbors(n_neighbors=8, metric="gower").fit(FRAME_VARIANTS["datetimes"])
    expected = model.kneighbors(FRAME_VARIANTS["datetimes"])[0]
    for variant in ("dates", "timezone-aware", "polars dates"):
        np.testing.assert_array_equal(model.kneighbors(FRAME_VARIANTS[variant])[0], expected)
    for row in range(8):  # pandas infers different dtypes from a single row
        single_row = pd.DataFrame(
            [{name: values[row] for name, values in (COLUMNS | {"age": DATES}).items()}]
        )
        np.testing.assert_array_equal(model.kneighbors(single_row)[0][0], expected[row])


def test_gower_new_value_in_constant_column_has_max_difference():
    model = NearestNeighbors(n_neighbors=1, metric="gower").fit([[0, 7], [1, 7]])
    assert model.kneighbors([[0, 7.001]])[0].item() == 0.5


ESTIMATORS_WITH_METRIC = [
    estimator_class
    for estimator_class in ESTIMATORS
    if "metric_params" in estimator_class().get_params()
    and "Feature" not in estimator_class.__name__
]


@pytest.mark.parametrize("estimator_class", ESTIMATORS_WITH_METRIC)
def test_gower_estimator_matches_precomputed(estimator_class, tmp_path):
    X = make_mixed_frame(300, missing_fraction=0).assign(
        size=pd.cut(np.arange(300) % 7, 3), timestamp=np.arange(300.0) ** 0.5
    )
    params = {"linkage": "average", "eps": 0.1}
    metric_params = {"weights": pd.Series({"timestamp": 3})}
    model = fit_estimator(
        make_estimator(estimator_class, metric="gower", metric_params=metric_params, **params), X
    )
    D = compute_gower(X, **metric_params)
    expected = collect_predictions(
        fit_estimator(make_estimator(estimator_class, metric="precomputed", **params), D), D
    )
    actual = collect_predictions(model, X)
    assert actual
    assert actual.keys() == expected.keys()
    for name, value in actual.items():
        np.testing.assert_allclose(value, expected[name], err_msg=name)
    mlx.classic.save(model, tmp_path / "model")
    for restored in (mlx.classic.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        assert_same_bits(
            collect_predictions(restored, X[::-3]), collect_predictions(model, X[::-3])
        )
    assert hasattr(model, "categories_")
    fit_estimator(model.set_params(metric="manhattan", metric_params=None), X[["timestamp"]])
    assert not hasattr(model, "categories_")


def test_gower_linkage_and_density_clustering_accept_missing_values():
    X = make_mixed_frame(400)
    # Average linkage uses only the distance matrix, so the zeros are a placeholder for the samples.
    assert_greedy_merges(
        linkage(X[:40], "average", "gower"), np.zeros((40, 1)), "average", compute_gower(X[:40])
    )
    assert_same_partition(
        HDBSCAN(metric="gower").fit_predict(X),
        HDBSCAN(metric="precomputed").fit_predict(compute_gower(X)),
    )
    assert (DBSCAN(1e-9, min_samples=99, metric="gower").fit(X).predict(X) == -1).all()


@pytest.mark.parametrize("metric", ["gower", "mahalanobis"])
def test_fitted_metric_params_treat_weights_as_repeats(metric):
    X = np.r_[np.random.default_rng(0).normal(size=(60, 2)), [[1e3, 0]]]
    repeats = np.r_[np.arange(60) % 3 + 1, 0]
    model = KMedoids(3, metric=metric, random_state=0).fit(X, sample_weight=repeats)
    reference = KMedoids(3, metric=metric, random_state=0).fit(X.repeat(repeats, axis=0))
    assert model.inertia_ == pytest.approx(reference.inertia_)


FITTED_MODEL = NearestNeighbors(metric="gower").fit(PANDAS_FRAME)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compute_gower([[1, "a"], [None, None]]), "row 1 of X is all missing"),
        (lambda: compute_gower([[1, "a"], [np.inf, "b"]]), "infinity at row 1, column 0"),
        (lambda: compute_gower([[1], [2]], kinds=["asymmetric"]), "must be 0 or 1"),
        (
            lambda: compute_gower(pd.DataFrame({"tags": [[1], [2]]})),
            "'tags' must hold single values",
        ),
        (lambda: compute_gower(PANDAS_FRAME, missing="drop"), "missing must be one of"),
        (lambda: compute_gower(PANDAS_FRAME, outliers=True), "outliers must be one of"),
        (lambda: compute_gower(PANDAS_FRAME[:0]), "no rows"),
        (lambda: compute_gower(PANDAS_FRAME, weights=[1]), "6 entries"),
        (lambda: compute_gower(PANDAS_FRAME, weights={"agee": 1}), "agee"),
        (lambda: compute_gower(PANDAS_FRAME, weights={"age": -1}), "weight must be at least 0"),
        (lambda: compute_gower(PANDAS_FRAME, weights=[0] * 6), "not all be zero"),
        (lambda: compute_gower(PANDAS_FRAME, kinds={"age": "ratio"}), "kind of column 'age'"),
        (
            lambda: compute_gower(PANDAS_FRAME, kinds={"color": "interval"}),
            "'color' should hold numbers",
        ),
        (lambda: compute_gower(PANDAS_FRAME, PANDAS_FRAME.iloc[:, ::-1]), "Y has"),
        (lambda: FITTED_MODEL.kneighbors(PANDAS_FRAME.iloc[:, ::-1]), "feature names"),
        (
            lambda: FITTED_MODEL.kneighbors(PANDAS_FRAME.assign(age="old")),
            "'age' should hold numbers",
        ),
        (
            lambda: FITTED_MODEL.kneighbors(FRAME_VARIANTS["datetimes"]),
            "'age' should be of the kind 'number'",
        ),
        (
            lambda: FITTED_MODEL.kneighbors(PANDAS_FRAME.assign(size="tiny")),
            "ordered column 'size'",
        ),
        (lambda: HDBSCAN(metric="gower", store_centers="centroid").fit(PANDAS_FRAME), "medoid"),
    ],
)
def test_gower_rejects_invalid_input(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def make_survey_frame(n_samples=300, missing_fraction=0.15):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.choice(list("wxyz"), n_samples) for name in "abcde"})
    return frame.mask((rng.random(frame.shape) < missing_fraction) & (frame.columns != "a"))


@pytest.mark.parametrize("missing", ["expected", "skip"])
def test_gower_predict_matches_labels_with_missing_values(missing):
    frame, params = make_survey_frame(), {"missing": missing}
    model = AgglomerativeClustering(8, metric="gower", metric_params=params, linkage="average")
    model.fit(frame)
    np.testing.assert_array_equal(model.predict(frame), model.labels_)


def test_gower_ties_are_independent_of_row_order_and_dtype():
    frame, order = make_survey_frame(missing_fraction=0), np.random.default_rng(1).permutation(300)
    # With 5 nominal columns, eps=0.21 admits rows that differ in at most one.
    model = DBSCAN(0.21, min_samples=7, metric="gower")
    labels = model.fit_predict(frame)
    assert labels.max() > 0
    assert_same_partition(model.fit_predict(frame.iloc[order]), labels[order])
    assert_same_partition(model.fit_predict(frame.astype("category")), labels)
