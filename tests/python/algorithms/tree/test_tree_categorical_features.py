"""Categorical features in `DecisionTreeClassifier`: selection, encoding and unseen values."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal

import mlx.classic
from mlx.tree import DecisionTreeClassifier


def test_tree_groups_many_categories_by_class():
    codes = np.arange(3000) % 60
    frame = pd.DataFrame({"code": codes.astype(str)})
    model = DecisionTreeClassifier().fit(frame, codes * 7 % 5)
    assert (model.get_n_leaves(), model.score(frame, codes * 7 % 5)) == (5, 1)


@pytest.mark.parametrize(
    "dtype",
    [
        object,
        "category",
        pd.CategoricalDtype(["c", "unused", "a", "b"]),
        pd.CategoricalDtype(["a", "b", "c"], ordered=True),
    ],
)
@pytest.mark.parametrize("missing_class", [0, 1])
def test_tree_treats_unseen_category_as_missing(dtype, missing_class, tmp_path):
    frame = pd.DataFrame({"k": pd.Series(["a", "b", "c", "c", None], dtype=dtype)})
    mlx.classic.save(
        DecisionTreeClassifier().fit(frame, [0, 1, 1, 1, missing_class]), tmp_path / "tree"
    )
    model = mlx.classic.load(tmp_path / "tree")
    assert model.get_n_leaves() == 2
    queries = pl.DataFrame({"k": ["a", "b", None, "new", "unused"]})
    assert model.predict(queries).tolist() == [0, 1, *[missing_class] * 3]


def test_tree_keeps_large_integer_categories_exact_with_missing_values():
    ids = [2**60 + 1, 2**60 + 2]
    model = DecisionTreeClassifier().fit(pd.DataFrame({"a": pd.Categorical(ids)}), [0, 1])
    for frame in (pd.DataFrame({"a": pd.array([*ids, None])}), pl.DataFrame({"a": [*ids, None]})):
        assert model.predict(frame)[:2].tolist() == [0, 1]


def test_tree_matches_float32_values_to_float64_categories():
    frame = pd.DataFrame({"a": [0.1, 0.2, 0.3]})
    model = DecisionTreeClassifier().fit(frame.astype("category"), [0, 1, 2])
    for float32_frame in (frame.astype("f4"), frame.astype("f4").astype("category")):
        assert model.predict(float32_frame).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "categorical_features", [[1], ["code"], [False, True], np.array([1]), pd.Index(["code"])]
)
def test_tree_categorical_features_match_sklearn(categorical_features, tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"size": rng.normal(size=400), "code": rng.integers(9, size=400) * 10})
    y = X["code"].isin([10, 40, 50, 80]) ^ (X["size"] > 1)
    params = {"max_depth": 2, "categorical_features": categorical_features}
    reference = sklearn.tree.DecisionTreeClassifier(**params).fit(X, y)
    mlx.classic.save(DecisionTreeClassifier(**params).fit(X, y), tmp_path / "tree")
    model = mlx.classic.load(tmp_path / "tree")
    assert model.score(X, y) == 1
    assert_allclose(model.predict_proba(X), reference.predict_proba(X))
    assert_array_equal(model.is_categorical_, reference.is_categorical_)


def test_tree_splits_ordered_categories_by_subset_only_if_requested():
    X, y = pd.DataFrame({"grade": pd.Categorical([1, 2, 3], ordered=True)}), [0, 1, 0]
    by_order = DecisionTreeClassifier().fit(X, y)
    by_subset = DecisionTreeClassifier(categorical_features="from_dtype").fit(X, y)
    assert (by_order.get_depth(), by_order.is_categorical_) == (2, None)
    assert (by_subset.get_depth(), by_subset.is_categorical_.tolist()) == (1, [True])


@pytest.mark.parametrize(
    ("categorical_features", "message"),
    [
        ([2], r"names \[2\]"),
        ([-1], r"names \[-1\]"),
        (["a"], r"names \['a'\]"),
        ([True], "1 booleans for 2 columns"),
        *(
            (categorical_features, "must be None, 'from_dtype'")
            for categorical_features in ([0.5], [[0]], "all", 0, [[0], 1])
        ),
    ],
)
def test_tree_rejects_invalid_categorical_features(categorical_features, message):
    with pytest.raises(ValueError, match=f"categorical_features .*{message}"):
        DecisionTreeClassifier(categorical_features=categorical_features).fit(np.eye(2), [0, 1])
