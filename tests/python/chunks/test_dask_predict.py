"""`mlx.dask.predict` matches each model's `predict`, and is lazy."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import mlx.classic
import mlx.dask
from chunked_data import X, chunk_unevenly
from datasets import make_blobs
from estimators import (
    adapt_input,
    fit_estimator,
    make_estimator,
)
from mlx.cluster import KMeans
from mlx.neural_network import MLPRegressor


def test_predict_matches_in_memory_predict(cls):
    samples = adapt_input(cls(), make_blobs(900)[0])
    model = fit_estimator(make_estimator(cls), samples)
    if not hasattr(model, "predict"):
        with pytest.raises(TypeError, match=cls.__name__):
            mlx.dask.predict(model, chunk_unevenly(samples))
        return
    assert_array_equal(
        mlx.dask.predict(model, chunk_unevenly(samples)).compute(),
        model.predict(samples),
        strict=True,
    )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_predict_is_lazy_and_supports_multiple_outputs():
    model = MLPRegressor(max_iter=1).fit(X, X[:, :3])
    assert_array_equal(mlx.dask.predict(model, chunk_unevenly(X)).compute(), model.predict(X))
    invalid_predictions = mlx.dask.predict(model, chunk_unevenly(X) * np.nan)
    with pytest.raises(ValueError, match="NaN at row"):
        invalid_predictions.compute()


def test_predict_supports_model_that_rejects_synthetic_row():
    frame = pd.DataFrame({"a": [1, 2, 8, 9]}, dtype="Int64")
    model = make_pipeline(OneHotEncoder(sparse_output=False), KMeans(4, n_jobs=2)).fit(frame + 1)
    actual = mlx.dask.predict(model, dd.from_pandas(frame + 1, chunksize=2)).compute()
    assert actual.tolist() == model[-1].labels_.tolist()
    assert model[-1].n_jobs == 2
