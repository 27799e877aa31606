"""Integers above 2**53, which float64 cannot all represent."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from estimators import ESTIMATORS, fit_estimator, make_estimator
from mlx.cluster import KMeans, describe
from mlx.metrics import accuracy_score, adjusted_rand_score, pairwise_distances
from mlx.naive_bayes import CategoricalNB, MixedNB
from mlx.neighbors import KNeighborsClassifier, KNeighborsRegressor
from mlx.tree import DecisionTreeClassifier

# float64 values are 256 apart at this magnitude.
OFFSET = 1_700_000_000_000_000_000
IDS = [OFFSET + step for step in (0, 1, 2, 10, 11, 12)]
ROWS = [[0, value] for value in IDS]
COLUMNS = {"x": [0.0] * 6, "id": IDS}
COLUMNS_WITH_NULL = {"x": [0.0] * 7, "id": [*IDS, None]}
INPUTS = {
    "array": np.array(ROWS),
    "negative": -np.array(ROWS),
    "unsigned": np.array(ROWS, np.uint64) * np.uint64(10),
    "masked": np.ma.masked_equal([*ROWS, [0, 5]], 5),
    "objects": np.array(ROWS, object),
    "list": ROWS,
    "list with floats": [[0.5, value] for value in IDS],
    "list with None": [*ROWS, [0, None]],
    "beyond 64 bits": [[0, 2**70 + value] for value in IDS],
    "pandas": pd.DataFrame(COLUMNS),
    "pandas integers": pd.DataFrame(ROWS, columns=["x", "id"]),
    "pandas nullable": pd.DataFrame({"x": 0, "id": pd.array(COLUMNS_WITH_NULL["id"])}),
    "pandas sparse": pd.DataFrame(COLUMNS).astype({"id": "Sparse[int64]"}),
    "pandas sparse with NaN": pd.DataFrame(COLUMNS_WITH_NULL, dtype=object).astype(
        {"id": pd.SparseDtype(int, np.nan)}
    ),
    "polars": pl.DataFrame(COLUMNS_WITH_NULL),
    "polars 128 bits": pl.DataFrame(COLUMNS_WITH_NULL, schema_overrides={"id": pl.Int128}),
    "polars decimal": pl.DataFrame(COLUMNS).cast({"id": pl.Decimal(30, 0)}),
    "arrow": pa.table(COLUMNS_WITH_NULL),
    "nanoseconds": np.array(ROWS).astype("M8[ns]"),
}


@pytest.mark.parametrize("container", INPUTS)
def test_large_integer_categories_stay_distinct(container):
    X = INPUTS[container]
    y = np.arange(len(X))
    for model in (
        DecisionTreeClassifier(categorical_features=[1]),
        MixedNB(kinds=["gaussian", "categorical"]),
        CategoricalNB(),
    ):
        assert_array_equal(model.fit(X, y).predict(X)[:6], y[:6])


@pytest.mark.parametrize("container", ["array", "list with floats", "polars", "nanoseconds"])
def test_gower_compares_nominal_integers_exactly(container):
    distances = pairwise_distances(INPUTS[container], metric="gower", kinds=["interval", "nominal"])
    # Any two rows differ in one of the two features.
    assert_array_equal(distances[:6, :6], (1 - np.eye(6)) / 2)


@pytest.mark.parametrize("container", INPUTS)
def test_fit_rejects_integers_that_collide_in_float64(container):
    X = INPUTS[container]
    name = "'id'" if hasattr(X, "columns") else "1"
    for model in (
        KNeighborsClassifier(metric="nan_euclidean"),
        KNeighborsClassifier(metric="gower"),
        DecisionTreeClassifier(),
        MixedNB(),
    ):
        with pytest.raises(ValueError, match=f"column {name} of X has .* too close together"):
            model.fit(X, np.arange(len(X)) % 2)


@pytest.mark.parametrize("cls", [cls for cls in ESTIMATORS if cls is not CategoricalNB])
def test_rounding_error_names_column_in_every_estimator(cls):
    with pytest.raises(ValueError, match="column 1 of X has integers above"):
        fit_estimator(make_estimator(cls), np.array(ROWS))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: KMeans(2).fit(sparse.csr_array(ROWS)), "column 1 of X"),
        (lambda: pairwise_distances(sparse.coo_array(ROWS)), "column 1 of X"),
        (lambda: pairwise_distances(ROWS[:1], ROWS[1:2]), "column 1 of X and Y"),
        (lambda: pairwise_distances([[0], [IDS[0]], [IDS[1]]]), "column 0 of X"),
        (lambda: pairwise_distances([[OFFSET], [OFFSET + 200]]), "column 0 of X"),
        (lambda: pairwise_distances([[0], [OFFSET], [OFFSET + 200]]), "column 0 of X"),
        (lambda: pairwise_distances([[0], [10**400]]), "column 0 of X exceeds"),
        (lambda: KMeans(2).fit(np.eye(2)).predict(ROWS), "column 1 of X"),
        (lambda: KNeighborsRegressor().fit(np.eye(6), IDS), "column 0 of y"),
    ],
)
def test_rounding_error_names_column_in_other_entry_points(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("steps", [[0, 256, 1024], [1, 10**12 + 7, 3 * 10**12 + 5]])
def test_conversion_accepts_exact_or_widely_spaced_integers(steps):
    steps = np.array(steps)
    assert_allclose(pairwise_distances(OFFSET + steps[:, None])[0], steps - steps[0], 1e-9)


def test_predict_rejects_float_for_large_integer_category():
    model = CategoricalNB().fit(pd.DataFrame({"id": IDS}), range(6))
    with pytest.raises(ValueError, match="column 'id' holds float64"):
        model.predict(pd.DataFrame({"id": [IDS[1], None]}))


@pytest.mark.parametrize("convert", [list, pa.array, pl.Series, pd.array, np.array])
def test_large_integer_labels_stay_distinct(convert):
    X = np.arange(6)[:, None]
    tree = DecisionTreeClassifier().fit(X, convert(IDS))
    assert tree.predict(X).tolist() == IDS
    assert tree.score(X, convert(IDS[::-1])) == accuracy_score(convert(IDS), IDS[::-1]) == 0


def test_labels_beyond_any_integer_dtype_stay_distinct():
    labels = [2**63 + 1, 2**63 + 2, -1]
    assert adjusted_rand_score(labels * 2, [0, 1, 2] * 2) == 1
    assert DecisionTreeClassifier().fit(np.eye(3), labels).predict(np.eye(3)).tolist() == labels


def test_describe_reports_large_integers_exactly():
    clusters = describe(INPUTS["pandas"], [0, 0, 0, 1, 1, 1]).clusters
    assert [cluster.typical["id"] for cluster in clusters] == [IDS[1], IDS[4]]
    assert clusters[0].traits[0].text == f"id is low: {IDS[1]}, against {IDS[4]}"
