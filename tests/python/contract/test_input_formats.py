"""Every container, dtype and memory layout of the same values gives the same result."""

import functools

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.utils import get_tags

from datasets import make_blobs
from estimators import (
    assert_same_bits,
    collect_predictions,
    fit_estimator,
    make_estimator,
    parametrize_estimators,
)
from mlx.naive_bayes import CategoricalNB

X_BLOBS = make_blobs()[0]
# Small non-negative integers, which every dtype represents exactly and every estimator accepts.
X = np.round(2 * (X_BLOBS - X_BLOBS.min()))
FEATURE_NAMES = list("abcd")
DATES = pd.DataFrame(X.astype("M8[s]"), columns=FEATURE_NAMES)

FORMATS = {
    "fortran_order": np.asfortranarray(X),
    "int16": X.astype(np.int16),
    "float16": X.astype(np.float16),
    "list": X.tolist(),
    "object": X.astype(object),
    "big_endian": X.astype(">f8"),
    "strided_rows": np.c_[X, X][:, :4],
    "strided_columns": X.repeat(2, axis=1)[:, ::2],
    "negative_stride": X[::-1].copy()[::-1],
    "unaligned": np.frombuffer(b"." + X.tobytes(), offset=1).reshape(X.shape),
    "empty_mask": np.ma.array(X),
    "pandas": pd.DataFrame(X, columns=FEATURE_NAMES, index=np.arange(300)[::-1]),
    "pandas_nullable": pd.DataFrame(X, columns=FEATURE_NAMES).astype(
        {"a": "Int64", "b": "Float64"}
    ),
    "polars": pl.DataFrame(X, schema=FEATURE_NAMES),
}


def fit_and_predict(cls, X_train, X_test=None):
    model = fit_estimator(make_estimator(cls), X_train)
    return collect_predictions(model, X_train if X_test is None else X_test)


@functools.cache
def compute_reference_predictions(cls):
    return fit_and_predict(cls, X)


@pytest.mark.parametrize("format_name", FORMATS)
def test_input_format_does_not_change_predictions(cls, format_name):
    assert_same_bits(fit_and_predict(cls, FORMATS[format_name]), compute_reference_predictions(cls))


@parametrize_estimators(lambda model: not isinstance(model, CategoricalNB))
def test_dates_are_read_as_seconds_in_any_unit(cls):
    actual = fit_and_predict(cls, DATES, DATES.astype("M8[ns]"))
    assert_same_bits(actual, compute_reference_predictions(cls))


def test_categorical_nb_reads_dates_as_categories_in_any_unit():
    # Unlike integer codes, strings and dates define only the categories that occur.
    strings = pd.DataFrame(X, columns=FEATURE_NAMES).map("category {:02.0f}".format)
    actual = fit_and_predict(CategoricalNB, DATES, DATES.astype("M8[ns]"))
    assert_same_bits(actual, fit_and_predict(CategoricalNB, strings))


@parametrize_estimators(lambda model: get_tags(model).input_tags.allow_nan)
@pytest.mark.parametrize("format_name", ["masked", "numpy_nat", "pandas_nat", "polars_null"])
def test_missing_value_markers_equal_nan(cls, format_name):
    is_missing = np.random.default_rng(0).random(X.shape) < 0.05
    X_nan = np.where(is_missing, np.nan, X)
    dates = np.where(is_missing, np.datetime64("NaT", "s"), X.astype("M8[s]"))
    X_missing = {
        "masked": np.ma.array(X, mask=is_missing),
        "numpy_nat": dates,
        "pandas_nat": pd.DataFrame(dates),
        "polars_null": pl.DataFrame(dates.astype("M8[ms]")),
    }[format_name]
    if cls is CategoricalNB and format_name != "masked":  # it reads dates as categories
        X_nan = pd.DataFrame(X_nan).map("category {:02.0f}".format, na_action="ignore")
    assert_same_bits(fit_and_predict(cls, X_missing), fit_and_predict(cls, X_nan))


def test_read_only_memory_map_equals_array_and_input_is_not_modified(cls, tmp_path):
    X_float32 = X.astype(np.float32)
    np.save(tmp_path / "X.npy", X_float32)
    X_mapped = np.load(tmp_path / "X.npy", mmap_mode="r")
    assert_same_bits(fit_and_predict(cls, X_mapped), fit_and_predict(cls, X_float32))
    np.testing.assert_array_equal(X_float32, X)


@parametrize_estimators(lambda model: hasattr(model, "transform") or hasattr(model, "kneighbors"))
def test_float32_input_gives_float32_output(cls):
    X_float32 = X_BLOBS.astype(np.float32)
    output_name = "transform" if hasattr(cls, "transform") else "distances"
    for X_train in (X_float32, pl.DataFrame(X_float32), pd.DataFrame(X_float32).astype("Float32")):
        assert fit_and_predict(cls, X_train)[output_name].dtype == np.float32
