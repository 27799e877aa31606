"""Matching of query values to the fitted categories."""

import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from mlx.ensemble import RandomForestClassifier
from mlx.naive_bayes import CategoricalNB, MixedNB
from mlx.neighbors import KNeighborsClassifier
from mlx.tree import DecisionTreeClassifier

DAYS = [dt.date(2024, 1, 31), dt.date(2024, 2, 1)]
MODEL_FACTORIES = {
    "tree": DecisionTreeClassifier,
    "forest": lambda: RandomForestClassifier(2, bootstrap=False),
    "bayes": MixedNB,
    "gower": lambda: KNeighborsClassifier(1, metric="gower"),
}
parametrize_models = pytest.mark.parametrize("model_name", MODEL_FACTORIES)


def make_frame(values):
    return pd.DataFrame({"key": values})


def fit_model(model_name, categories):
    """Fits the model `model_name` with one class per category."""
    X = make_frame(categories * 9).astype("category")
    return MODEL_FACTORIES[model_name]().fit(X, [*range(len(categories))] * 9)


def find_matches(categories, values):
    """Returns the index of the category that each value matches, or None."""
    probabilities = fit_model("bayes", categories).predict_proba(make_frame(values))
    return [row.argmax() if np.ptp(row) > 1e-9 else None for row in probabilities]


@pytest.mark.parametrize(
    ("categories", "values"),
    [
        (["10115", "20095"], [10115, 20095]),
        (["10115", "20095"], [10115.0, 20095.0]),
        (["10115", "20095"], ["10115 ", "\xa020095.0"]),
        (["10115", "20095"], pd.Categorical([10115, 20095])),
        (["01067", "0.1"], np.float32([1067, 0.1])),
        ([10115, -2.5], [" 10115", "-2.50"]),
        ([str(2**60 + 1), str(2**60 + 2)], [2**60 + 1, 2**60 + 2]),
        (["Pro", "New York"], ["pro", "NEW  YORK\t"]),
        (["Pro", "pro"], ["Pro ", " pro"]),
        # The same letter in composed and in decomposed Unicode form.
        (["Z\u00fcrich", "Bern"], ["zu\u0308rich", "bern"]),
        (["True", "False"], [True, False]),
        (["no", "yes"], [False, True]),
        (["yes", "no"], [1, 0]),
        ([True, False], ["TRUE", "false"]),
        ([False, True], ["0", "1"]),
        (["2024-01-31", "2024/02/01"], DAYS),
        (["2024-01-31", "2024-02-01"], ["2024-01-31 00:00:00", "2024-02-01T00:00"]),
        (DAYS, ["2024-01-31", "2024-02-01T09:00+09:00"]),
    ],
)
def test_category_matches_equivalent_representation(categories, values):
    for model_name in MODEL_FACTORIES:
        assert fit_model(model_name, categories).predict(make_frame(values)).tolist() == [0, 1], (
            model_name
        )


@pytest.mark.parametrize(
    ("categories", "values", "expected"),
    [
        (["Pro", "pro", "x"], ["pro", "Pro", "PRO", "X"], [1, 0, None, 2]),
        (["1.1", "07"], ["1.10", "7"], [None, None]),
        (["1", "2"], ["yes"], [None]),
        (["a", "b"], ["c", ""], [None, None]),
        ([10, 20], [0, 1.5], [None, None]),
        (["10115", "20095"], [20095, 99999, None], [1, None, None]),
        (["a", "b"], [np.nan], [None]),
        (DAYS, [dt.date(2030, 1, 1)], [None]),
    ],
)
def test_category_is_unseen_for_new_or_ambiguous_value(categories, values, expected):
    assert find_matches(categories, values) == expected


@parametrize_models
@pytest.mark.parametrize(
    ("categories", "values"),
    [
        (["10115", "20095"], [0, 1]),
        (["red", "green"], [1.0]),
        (["1", "2", "3"], [0, 1, 2]),
        (["NO", "SE"], [False]),
        (["7", "07", "8"], [7, 8]),
        ([10, 20], ["ten"]),
        ([10115, 20095], DAYS),
        (DAYS, ["01/02/2024"]),
        (DAYS, [0, 1]),
    ],
)
def test_predict_rejects_unmatched_values_of_another_type(model_name, categories, values):
    with pytest.raises(ValueError, match=r"column 'key' held .* but now holds"):
        fit_model(model_name, categories).predict(make_frame(values))


def test_ordinal_category_matches_equivalent_text():
    X = pl.DataFrame({"key": pl.Series(["S", "L"], dtype=pl.Enum(["S", "M", "L"]))})
    model = KNeighborsClassifier(1, metric="gower").fit(X, [0, 1])
    assert model.kneighbors(make_frame(["s", "m "]))[0].tolist() == [[0], [0.5]]


@pytest.mark.parametrize(
    ("values", "text"),
    [([1, 2.5], ["1 ", "2.5"]), ([False, True], ["false", "Yes"]), (DAYS, [*map(str, DAYS)])],
)
def test_predict_parses_text_as_fitted_kind(values, text):
    tree = DecisionTreeClassifier().fit(make_frame(values), [0, 1])
    assert tree.predict(make_frame(text)).tolist() == [0, 1]
    with pytest.raises(ValueError, match=r"'key' should hold .* '1,5'"):
        tree.predict(make_frame(["1,5"]))


@parametrize_models
@pytest.mark.parametrize("unit", ["s", "ns"])
def test_date_matches_category_saved_as_seconds(model_name, unit):
    """A fit to the seconds has the model and attributes that version 0.1.0 saved for dates."""
    # The Unix times of the first two entries of `times`.
    model = pickle.loads(pickle.dumps(fit_model(model_name, [1_706_659_200, 1_706_745_600.123])))
    times = np.array(["2024-01-31", "2024-02-01T00:00:00.123", "2030"], f"M8[{unit}]")
    seconds = [1_706_659_200, 1_706_745_600.123 if unit == "ns" else 5, 6]
    for rows in (slice(3), slice(2, 3)):
        expected = model.predict_proba(make_frame(seconds[rows]))
        assert_array_equal(model.predict_proba(make_frame(times[rows])), expected)


def test_category_index_is_rebuilt_after_refit_or_assignment():
    tree = DecisionTreeClassifier().fit([["a"], ["b"]], [0, 1])
    assert tree.predict([["b"]]) == 1
    assert tree.fit([["b"], ["c"]], [0, 1]).predict([["b"], ["c"]]).tolist() == [0, 1]
    tree.categories_ = [["c", "b"]]
    assert tree.predict([["b"], ["c"]]).tolist() == [1, 0]


def make_batch_columns(row_count=60):
    rng = np.random.default_rng(0)
    return {
        "weight": rng.normal(size=row_count).tolist(),
        "plan": rng.choice(["pro", "Pro", "free", "basic"], row_count).tolist(),
        "member": (rng.random(row_count) < 0.5).tolist(),
        "count": (2 * rng.integers(4, size=row_count)).tolist(),
        "day": (
            np.datetime64("2024-01-01") + rng.integers(5, size=row_count).astype("m8[D]")
        ).tolist(),
        "town": rng.choice(["Rome", "Oslo"], row_count).tolist(),
        "smoker": (rng.random(row_count) < 0.5).tolist(),
    }


@pytest.mark.parametrize("cls", [MixedNB, CategoricalNB])
@pytest.mark.parametrize("missing", [None, np.nan])
@pytest.mark.parametrize(
    "initially_missing", [["weight"], ["plan"], ["member", "count", "day"], "all"]
)
def test_partial_fit_equals_fit_after_batches_of_missing_values(cls, missing, initially_missing):
    columns, y = make_batch_columns(), np.arange(60) % 3
    if cls is CategoricalNB:
        columns["weight"] = [abs(weight) for weight in columns["weight"]]
    for name in columns if initially_missing == "all" else initially_missing:
        columns[name][:10] = [missing] * 10
    model = cls()
    for rows in (slice(4), slice(4, 10), slice(10, 11), slice(11, 13), slice(13, 60)):
        batch = pd.DataFrame({name: values[rows] for name, values in columns.items()})
        model = pickle.loads(pickle.dumps(model.partial_fit(batch, y[rows], [0, 1, 2])))
    X = pd.DataFrame(columns)
    expected = cls().fit(X, y)
    assert model.column_kinds_ == expected.column_kinds_
    assert model.categories_ == expected.categories_
    assert_array_equal(np.hstack(model.category_count_), np.hstack(expected.category_count_))
    assert_allclose(model.predict_joint_log_proba(X), expected.predict_joint_log_proba(X))


def test_partial_fit_matches_another_type_or_leaves_model_unchanged():
    model = MixedNB().partial_fit(make_frame(["10115", "20095"]), [0, 1], [0, 1])
    model.partial_fit(make_frame([20095]), [1])
    with pytest.raises(ValueError, match="column 'key' held text"):
        model.partial_fit(make_frame([0, 1]), [0, 1])
    assert model.categories_ == [["10115", "20095"]]
    assert model.category_count_[0].tolist() == [[1, 0], [0, 2]]
