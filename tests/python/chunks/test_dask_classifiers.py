"""Naive Bayes over chunks, and chunks that differ in their categories or column kinds."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone

import mlx.classic
import mlx.dask
from chunked_data import WEIGHTS, X, Y, assert_matches_in_memory_fit, chunk_unevenly
from mlx.ensemble import RandomForestClassifier
from mlx.naive_bayes import BernoulliNB, CategoricalNB, MixedNB, MultinomialNB

# X has an offset of 1e6. "kind" changes every 150 rows, so each chunk lacks some categories.
MIXED_FRAME = pd.DataFrame(
    {"size": X[:, 0], "kind": np.array([*"zyxwvu"])[np.arange(900) // 150], "flag": X[:, 1] > 1e6}
)


@pytest.mark.parametrize("estimator_class", [MultinomialNB, BernoulliNB, CategoricalNB])
def test_discrete_naive_bayes_matches_in_memory_fit(estimator_class):
    # X has an offset of 1e6.
    counts = abs(X - 1e6).round()
    assert_matches_in_memory_fit(
        estimator_class(), counts, chunk_unevenly(counts), Y, da.from_array(WEIGHTS, 250)
    )


def test_mixed_naive_bayes_merges_categories_of_chunks():
    dask_X = dd.from_pandas(MIXED_FRAME.assign(y=Y), npartitions=5)
    model = mlx.dask.fit(MixedNB(), dask_X[list(MIXED_FRAME)], dask_X.y)
    assert_allclose(
        model.predict_proba(MIXED_FRAME),
        MixedNB().fit(MIXED_FRAME, Y).predict_proba(MIXED_FRAME),
        atol=1e-9,
    )
    dask_X = dask_X[dask_X.y != 1][list(MIXED_FRAME)]  # empties one partition
    pd.testing.assert_series_equal(
        mlx.dask.predict(model, dask_X).compute(), pd.Series(model.predict(MIXED_FRAME))[Y != 1]
    )


def test_mixed_naive_bayes_infers_distribution_from_later_chunk():
    frame = pd.DataFrame({"a": [None, None, 1.2, 1.4, 1.7, 1.9]}, dtype=object)
    y = [0, 1, 0, 0, 1, 1]
    with dask.config.set({"dataframe.convert-string": False}):
        model = mlx.dask.fit(MixedNB(), dd.from_pandas(frame, chunksize=2), y)
    assert model.predict(frame[2:] + 0.01).tolist() == y[2:]


@pytest.mark.parametrize(
    "values",
    [["a", "b"], [True, False], pd.to_datetime(["2024-01-01", "2024-02-01"])],
    ids=["text", "booleans", "dates"],
)
def test_column_kind_ignores_all_missing_chunk(values):
    parts = [pd.DataFrame({"value": column}) for column in ([np.nan, np.nan], values, values)]
    dask_X = dd.from_map(parts.__getitem__, range(3), meta=parts[1][:0], enforce_metadata=False)
    for model in (MixedNB(), RandomForestClassifier(1, bootstrap=False)):
        mlx.dask.fit(model, dask_X, [0, 1] * 3)
        assert model.predict(parts[1]).tolist() == [0, 1]
        assert model.column_kinds_ == clone(model).fit(parts[1], [0, 1]).column_kinds_


def test_ordered_categories_merge_in_declared_order():
    def fit_forest(*chunk_levels):
        parts = [
            pd.DataFrame({"grade": pd.Categorical(levels, levels, ordered=True)})
            for levels in chunk_levels
        ]
        dask_X = dd.from_map(parts.__getitem__, range(len(parts)), meta=parts[0][:0])
        return mlx.dask.fit(RandomForestClassifier(1), dask_X, dask_X.grade == "high")

    assert fit_forest(["low", "high"], ["low", "mid", "high"]).categories_ == [
        ["low", "mid", "high"]
    ]
    with pytest.raises(ValueError, match="column 0 differently"):
        fit_forest(["low", "high"], ["high", "low"])
