"""Data sets and assertions that the tests of `mlx.dask` share."""

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn.base import clone

import mlx.dask
from datasets import make_blobs
from estimators import collect_outputs, flatten_outputs, get_fitted_attributes

X, Y = make_blobs(900, 4, center_std=2)
X, Y = X[np.argsort(Y)] + 1e6, np.sort(Y)  # sorted, so that most chunks lack some class
WEIGHTS = np.where(np.arange(900) < 7, 0, np.arange(900) % 4 / 2)
# Includes empty chunks, a single row, and a chunk whose WEIGHTS are all 0.
CHUNK_LENGTHS = (0, 7, 1, 392, 0, 30, 30, 40, 100, 300)

FEATURE_NAMES = ["a", "b"]
RECORDS = pd.DataFrame(
    {"a": X[:, 0], "b": X[:, 1], "y": Y, "weight": 1.0 + 9 * Y, "key": np.arange(900) % 23}
).sample(frac=1, random_state=0, ignore_index=True)

# Attributes that are not numeric, and the step count.
_UNCOMPARED_ATTRIBUTES = ("categories_", "column_kinds_", "feature_names_in_", "kinds_", "n_steps_")


def chunk_unevenly(values):
    """Returns a Dask array with rows split by CHUNK_LENGTHS, and columns split in pairs."""
    return da.from_array(values, (CHUNK_LENGTHS, *[2] * (values.ndim - 1)))


def merge_by_shuffle(frame):
    """Merges a Dask frame of RECORDS with another frame, which reorders its rows."""
    other = dd.from_pandas(pd.DataFrame({"key": range(23), "other": 0}), npartitions=2)
    return frame.merge(other, on="key", broadcast=False)


def assert_matches_in_memory_fit(estimator, X, dask_X, y=None, weights=None):
    """Compares the attributes and predictions after a fit to `dask_X` and after a fit to `X`."""
    model = mlx.dask.fit(clone(estimator), dask_X, y, weights)
    sample_weight = None if weights is None else np.asarray(weights)
    reference = clone(estimator).fit(X, y, sample_weight=sample_weight)
    actual = flatten_outputs(collect_outputs(model, X))
    expected = flatten_outputs(collect_outputs(reference, X))
    for name, value in actual.items():
        if not name.startswith(_UNCOMPARED_ATTRIBUTES) and np.asarray(value, object).size:
            assert_allclose(value, expected[name], 1e-6, 1e-6, err_msg=name)
    assert not hasattr(model, "labels_")


def assert_fit_is_aligned(estimator, dask_X, y, weights):
    """Compares a fit to the columns of RECORDS, in any row order, with an in-memory fit."""
    features = RECORDS[FEATURE_NAMES]
    if not hasattr(dask_X, "columns"):
        features = features.to_numpy()
    actual = mlx.dask.fit(clone(estimator), dask_X, y, weights)
    expected = clone(estimator).fit(features, RECORDS.y, sample_weight=RECORDS.weight)
    center_attributes = {"theta_", "cluster_centers_", "means_", "prototypes_"}
    names = center_attributes.intersection(get_fitted_attributes(expected))
    for name in names:
        assert_allclose(getattr(actual, name), getattr(expected, name), 0, 1e-6)
    if not names:
        assert_allclose(actual.predict_proba(features), expected.predict_proba(features))
