"""Every container gives the same result, at fit and at predict."""

import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

import mlx.classic
from containers import CONTAINER_CONVERTERS, FRAME_CONVERTERS, DlpackTensor, TorchTensor
from datasets import make_blobs
from estimators import (
    ESTIMATORS,
    assert_same_bits,
    collect_predictions,
    fit_estimator,
    make_estimator,
)
from mlx import plot
from mlx.cluster import KMeans, describe
from mlx.maps import SelfOrganizingMap
from mlx.metrics import accuracy_score, confusion_matrix, pairwise_distances, silhouette_score
from mlx.naive_bayes import CategoricalNB, GaussianNB, MixedNB
from mlx.neighbors import KNeighborsClassifier, KNeighborsRegressor
from mlx.tree import DecisionTreeClassifier, export_graphviz, export_text

pytestmark = pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")

ROW_COUNT = 40
RNG = np.random.default_rng(0)
Y = RNG.integers(2, size=ROW_COUNT)
# DAYS and MILLISECONDS count from the Unix epoch.
DAYS = RNG.integers(19_000, 19_009, ROW_COUNT)
MILLISECONDS = 500 * RNG.integers(3_400_000_000, 3_400_180_000, ROW_COUNT)
TOWN_CODES = RNG.integers(3, size=ROW_COUNT)
# The columns of ARROW_TABLE as numbers, with dates, times and durations in seconds.
VALUES = np.c_[
    RNG.normal(size=ROW_COUNT),
    RNG.integers(9, size=ROW_COUNT),
    RNG.integers(2, size=ROW_COUNT),
    DAYS * 86_400,
    MILLISECONDS / 1000,
    MILLISECONDS[::-1] % 9999 / 1000,
    TOWN_CODES,
]
# Column j is missing in row j + 1.
IS_MISSING = np.eye(ROW_COUNT, 7, -1, bool)
EXPECTED_MATRIX = np.where(IS_MISSING, np.nan, VALUES)
ARROW_TABLE = pa.table(
    {
        name: pa.array(values, mask=IS_MISSING[:, index]).cast(dtype)
        for index, (name, values, dtype) in enumerate(
            [
                ("weight", VALUES[:, 0], pa.float64()),
                ("count", VALUES[:, 1], pa.int64()),
                ("member", VALUES[:, 2] > 0, pa.bool_()),
                ("day", DAYS.astype(np.int32), pa.date32()),
                ("time", MILLISECONDS, pa.timestamp("ms", "Asia/Tokyo")),
                ("wait", MILLISECONDS[::-1] % 9999, pa.duration("ms")),
                ("town", np.array(["Lima", "Oslo", "Rome"])[TOWN_CODES], pa.string()),
            ]
        )
    }
)
GOWER_KINDS = {"kinds": ["interval"] * 2 + ["asymmetric"] + ["interval"] * 3 + ["nominal"]}
# Pairs of a model for ARROW_TABLE and the equivalent model for EXPECTED_MATRIX.
MIXED_MODELS = {
    "tree": (
        DecisionTreeClassifier(max_depth=4, random_state=0),
        DecisionTreeClassifier(max_depth=4, random_state=0, categorical_features=[6]),
    ),
    "bayes": (
        MixedNB(),
        MixedNB(kinds=["gaussian"] * 2 + ["bernoulli"] + ["gaussian"] * 3 + ["categorical"]),
    ),
    "gower": (
        KNeighborsClassifier(metric="gower", weights="distance"),
        KNeighborsClassifier(metric="gower", weights="distance", metric_params=GOWER_KINDS),
    ),
}


@pytest.mark.parametrize("name", MIXED_MODELS)
def test_predict_is_equal_for_every_pair_of_containers(name):
    model, reference = MIXED_MODELS[name]
    expected = reference.fit(EXPECTED_MATRIX[:30], Y[:30]).predict_proba(EXPECTED_MATRIX)
    queries = {
        container: convert(ARROW_TABLE) for container, convert in CONTAINER_CONVERTERS.items()
    }
    for fit_container, convert in CONTAINER_CONVERTERS.items():
        model.fit(convert(ARROW_TABLE[:30]), Y[:30])
        assert " ".join(model.column_kinds_) == "number number boolean date date duration nominal"
        assert model.categories_[6] == ["Lima", "Oslo", "Rome"]
        if fit_container in FRAME_CONVERTERS:
            assert model.feature_names_in_.tolist() == ARROW_TABLE.column_names
        for container, query in queries.items():
            assert_array_equal(
                model.predict_proba(query), expected, f"{fit_container}, then {container}"
            )


@pytest.mark.parametrize("container", CONTAINER_CONVERTERS)
def test_numeric_estimators_read_times_as_seconds_and_nulls_as_nan(container):
    X = CONTAINER_CONVERTERS[container](ARROW_TABLE.drop_columns("town"))
    expected = GaussianNB().fit(EXPECTED_MATRIX[:, :6], Y)
    assert_array_equal(GaussianNB().fit(X, Y).theta_, expected.theta_)
    assert_array_equal(expected.predict_proba(X), expected.predict_proba(EXPECTED_MATRIX[:, :6]))
    with pytest.raises(ValueError, match="NaN at row 5, column 0"):
        KMeans(2).fit(CONTAINER_CONVERTERS[container](ARROW_TABLE.select(["time"])))


@pytest.mark.parametrize("container", FRAME_CONVERTERS)
def test_categorical_columns_preserve_order_and_nulls(container):
    codes = pa.array([2, 0, None, 1, 0, 2], pa.int8())
    sizes = pa.DictionaryArray.from_arrays(codes, ["S", "M", "L", "XL"], ordered=True)
    colors = pa.array(["red", None, "blue", "green", None, "red"]).dictionary_encode()
    X = FRAME_CONVERTERS[container](pa.table({"size": sizes, "color": colors}))
    tree = DecisionTreeClassifier().fit(X, np.arange(6))
    assert tree.column_kinds_ == ["ordinal", "nominal"]
    assert tree.categories_ == [["S", "M", "L", "XL"], ["blue", "green", "red"]]
    counts = CategoricalNB().fit(X, np.zeros(6)).category_count_
    assert [column_counts[0].tolist() for column_counts in counts] == [[2, 1, 2], [1, 1, 2]]


DATES = np.array(["2020-01-01", "2021-06-30", "2020-01-01", "2022-12-24"], "M8[D]")
DATE_VECTORS = {
    "days": DATES,
    "nanoseconds": DATES.astype("M8[ns]"),
    "dates": DATES.tolist(),
    "scalars": list(DATES.astype("M8[ns]")),
    "pandas": pd.Series(DATES),
    "zoned": pd.Series(DATES).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
    "categorical": pd.Series(DATES.astype("M8[ns]"), dtype="category"),
    "polars": pl.Series(DATES),
    "arrow": pa.chunked_array([DATES[:1], DATES[1:]]),
    "dictionary": pa.array(DATES.astype("M8[ms]")).dictionary_encode(),
}


def make_date_column(container):
    values = DATE_VECTORS[container]
    if isinstance(values, pd.Series | pl.Series):
        return values.rename("day").to_frame()
    if isinstance(values, list):
        return [[value] for value in values]
    return values[:, None] if isinstance(values, np.ndarray) else pa.table({"day": values})


@pytest.mark.parametrize("container", DATE_VECTORS)
def test_date_categories_match_in_every_container_and_print_as_dates(container):
    X, y = make_date_column(container), [0, 1, 0, 0]
    seconds = DATES.astype("M8[s]").astype(float)
    assert_array_equal(pairwise_distances(X)[0], seconds - seconds[0])
    tree = DecisionTreeClassifier(categorical_features=[0]).fit(X, y)
    threshold_tree = DecisionTreeClassifier().fit(DATES[:, None], y)
    assert tree.categories_ == [list(np.unique(DATES))]
    for query_container in DATE_VECTORS:
        assert tree.predict(make_date_column(query_container)).tolist() == y
    assert threshold_tree.predict(X).tolist() == y
    for text in (export_text(tree), export_graphviz(tree), repr(tree.explain([DATES[1]]))):
        assert "2021-06-30" in text
        assert "00:00" not in text
    assert "2021-06-30" in repr(describe(X, y))


def test_datetime_rows_are_converted_to_seconds():
    rows = list(np.array([[0], [3_000_000_000]], "M8[ns]"))
    assert pairwise_distances(rows)[0, 1] == 3


def test_date_in_year_9999_mixed_with_nanoseconds_does_not_overflow():
    rows = [[dt.date(9999, 12, 31)], [pd.Timestamp("2020-01-01").as_unit("ns")]]
    assert pairwise_distances(rows)[0, 1] == (rows[0][0] - dt.date(2020, 1, 1)).total_seconds()


@pytest.mark.parametrize("container", DATE_VECTORS)
def test_date_labels_are_supported_in_every_container(container):
    X, y = [[0], [1], [0], [2]], DATE_VECTORS[container]
    tree = DecisionTreeClassifier(class_weight={dt.date(2020, 1, 1): 2}).fit(X, y)
    assert_array_equal(tree.predict(X), DATES)
    # Two samples have the class weight 2, and two have 1.
    assert tree.tree_.weighted_n_node_samples[0] == 6
    assert tree.score(X, y) == accuracy_score(y, DATES.astype("M8[ns]")) == 1
    assert_array_equal(confusion_matrix(y, DATES), np.diag([2, 1, 1]))
    assert "class: 2021-06-30\n" in export_text(tree)
    assert "cluster 2021-06-30:" in repr(describe(X, y))
    bayes = GaussianNB().partial_fit(X, y, classes=np.unique(DATES))
    assert bayes.class_count_.tolist() == [2, 1, 1]


def test_save_preserves_date_categories_and_labels(tmp_path):
    X = pd.DataFrame({"day": DATES, "wait": DATES - DATES[0]}).astype("category")
    model = CategoricalNB(class_prior=dict.fromkeys(DATES.tolist(), 1 / 3)).fit(X, DATES)
    mlx.classic.save(model, tmp_path / "model")
    loaded = mlx.classic.load(tmp_path / "model")
    assert loaded.categories_ == model.categories_
    assert_array_equal(loaded.predict(X), DATES, strict=True)


VECTOR_CONVERTERS = {
    "arrow array": pa.array,
    "arrow chunks": lambda values: pa.chunked_array([values[:7], values[7:]]),
    "arrow dictionary": lambda values: pa.array(values).dictionary_encode(),
    "pandas arrow": lambda values: pd.Series(pd.arrays.ArrowExtensionArray(pa.array(values))),
    "pandas nullable": lambda values: pd.Series(values).convert_dtypes(),
    "pandas objects": lambda values: pd.Series(values, dtype=object),
    "polars": pl.Series,
}


@pytest.mark.parametrize("container", [*VECTOR_CONVERTERS, "tensor"])
def test_targets_and_weights_are_read_from_every_container(container):
    convert = VECTOR_CONVERTERS.get(container, lambda values: DlpackTensor(np.array(values)))
    X, weights = VALUES[:, :2], (TOWN_CODES + 1).tolist()
    expected = GaussianNB().fit(X, Y, weights)
    model = GaussianNB().fit(X, convert(Y.tolist()), convert(weights))
    assert_array_equal(model.theta_, expected.theta_)
    assert model.score(X, convert(Y.tolist()), convert(weights)) == expected.score(X, Y, weights)
    assert_array_equal(KNeighborsRegressor(1).fit(X, convert(weights)).predict(X), weights)


@pytest.mark.parametrize("container", VECTOR_CONVERTERS)
@pytest.mark.parametrize("labels", [[3, 4], ["a", "b"], [True, False], DATES[:2].tolist()])
def test_fit_reports_row_of_null_label(container, labels):
    with pytest.raises(ValueError, match="missing label at row 8"):
        GaussianNB().fit(np.eye(10), VECTOR_CONVERTERS[container]([*labels * 4, None, labels[0]]))


INTEGER_VALUED_X = np.round(2 * abs(make_blobs(60)[0])).astype(np.float32)
COLUMN_NAMES = list("abcd")
FLOAT32_INPUTS = [
    TorchTensor(INTEGER_VALUED_X),
    DlpackTensor(INTEGER_VALUED_X),
    pa.table(list(INTEGER_VALUED_X.T), COLUMN_NAMES),
    pa.record_batch(list(INTEGER_VALUED_X.T), COLUMN_NAMES),
    pd.DataFrame(INTEGER_VALUED_X, columns=COLUMN_NAMES).astype("float32[pyarrow]"),
    pd.DataFrame(INTEGER_VALUED_X, columns=COLUMN_NAMES).astype(pd.SparseDtype(np.float32, 0)),
    pd.DataFrame(INTEGER_VALUED_X, columns=COLUMN_NAMES).astype(
        {"a": pd.SparseDtype(np.float32, 1)}
    ),
]


@pytest.mark.parametrize("cls", ESTIMATORS)
def test_tensors_arrow_and_sparse_frames_stay_float32(cls):
    expected = collect_predictions(
        fit_estimator(make_estimator(cls), INTEGER_VALUED_X), INTEGER_VALUED_X
    )
    for X in FLOAT32_INPUTS:
        assert_same_bits(collect_predictions(fit_estimator(make_estimator(cls), X), X), expected)


def test_large_sparse_frame_stays_sparse():
    matrix = sparse.random_array((2**17, 128), density=1e-3, rng=0, format="csc")
    frame = pd.DataFrame.sparse.from_spmatrix(matrix.astype(bool).astype(int))
    y = np.arange(len(frame)) % 2
    model = KNeighborsClassifier().fit(frame, y)
    # The saved field "rows" is the training matrix.
    assert sparse.issparse(model._get_field("rows"))
    assert_array_equal(model._get_field("rows").toarray()[:999], frame[:999].to_numpy())


@pytest.mark.parametrize("container", ["pandas", "polars", "arrow table"])
def test_frame_with_many_columns_of_mixed_dtypes_matches_array(container):
    values = np.random.default_rng(0).integers(0, 2, (9, 120)).astype(float)
    values[4, 1] = values[5, 2] = values[6, 3] = np.nan
    dtypes = [pa.bool_(), pa.int64(), pa.float32()] * 40
    columns = [
        pa.array(column, from_pandas=True).cast(dtype)
        for column, dtype in zip(values.T, dtypes, strict=True)
    ]
    table = pa.table(columns, [f"c{index}" for index in range(120)])
    for rows in (slice(4), slice(9)):  # without nulls, and with them
        actual = pairwise_distances(
            FRAME_CONVERTERS[container](table[rows]), metric="nan_euclidean"
        )
        assert_array_equal(actual, pairwise_distances(values[rows], metric="nan_euclidean"))


@pytest.mark.parametrize("dtype", [np.float32, np.int64, "M8[s]"])
def test_masked_values_are_read_as_missing(dtype):
    X = np.ma.array(INTEGER_VALUED_X.astype(int).astype(dtype), mask=np.eye(60, 4))
    with_nan = np.where(
        X.mask, np.nan, INTEGER_VALUED_X.astype(dtype if dtype is np.float32 else float)
    )
    for cls in (SelfOrganizingMap, DecisionTreeClassifier):
        expected = collect_predictions(fit_estimator(make_estimator(cls), with_nan), with_nan)
        assert_same_bits(collect_predictions(fit_estimator(make_estimator(cls), X), X), expected)
        assert_array_equal(
            fit_estimator(make_estimator(cls), X).predict(list(X)), expected["predict"]
        )


@pytest.mark.parametrize("container", ["list", "pandas", "polars", "arrow table", "arrow batch"])
def test_scores_describe_and_plots_accept_every_container(container):
    X = CONTAINER_CONVERTERS[container](ARROW_TABLE)
    expected = silhouette_score(EXPECTED_MATRIX, Y, metric="gower", **GOWER_KINDS)
    assert_allclose(silhouette_score(X, Y, metric="gower"), expected)
    typical = list(describe(X, Y).clusters[0].typical.values())
    assert typical == list(describe(ARROW_TABLE.to_pandas(), Y).clusters[0].typical.values())
    model = KNeighborsClassifier(1, metric="gower").fit(X, Y)
    assert plot.silhouette(model, X, ax=Figure().subplots()).collections
    tree = DecisionTreeClassifier(random_state=0).fit(X, Y)
    reference = DecisionTreeClassifier(random_state=0, categorical_features=[6]).fit(
        EXPECTED_MATRIX, Y
    )
    images = [
        plot.decision_regions(*pair, ax=Figure().subplots()).images[0].get_array()
        for pair in ((tree, X), (reference, EXPECTED_MATRIX))
    ]
    assert images[0].shape == images[1].shape
    assert_array_equal(*images)


def test_plot_formats_date_categories_as_tick_labels():
    X = pd.DataFrame({"day": pd.Categorical(DATES), "x": range(4)})
    ax = plot.clusters([0, 1, 0, 1], X, ax=Figure().subplots())
    assert [label.get_text() for label in ax.get_xticklabels()] == [*map(str, np.unique(DATES))]


def test_arrow_column_names_are_checked():
    table = pa.table(list(INTEGER_VALUED_X.T), COLUMN_NAMES)
    for X in (table, table.to_batches()[0]):
        for cls in (KMeans, DecisionTreeClassifier):
            with pytest.raises(ValueError, match="feature names"):
                fit_estimator(make_estimator(cls), X).predict(X.select(COLUMN_NAMES[::-1]))
        with pytest.raises(ValueError, match=r"X has the columns .*, but Y has"):
            pairwise_distances(X, X.select(COLUMN_NAMES[::-1]), metric="gower")


def test_fit_rejects_lazy_frame():
    with pytest.raises(TypeError, match=r"collect\(\)"):
        KMeans(2).fit(pl.LazyFrame({"a": [1, 2]}))
