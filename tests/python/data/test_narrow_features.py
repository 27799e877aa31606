"""Single-row queries of large integers, where the training range is close to float64's spacing."""

import numpy as np
import pytest

import mlx.classic
from mlx.cluster import KMeans
from mlx.naive_bayes import GaussianNB, MixedNB
from mlx.neighbors import KNeighborsClassifier
from mlx.tree import DecisionTreeClassifier

# float64 values are 256 apart at this magnitude.
OFFSET = 1_700_000_000_000_000_000
MODELS = [
    KMeans(2, random_state=0),
    GaussianNB(),
    MixedNB(),
    DecisionTreeClassifier(),
    KNeighborsClassifier(1),
    KNeighborsClassifier(1, metric="gower"),
]


@pytest.mark.parametrize("model", MODELS, ids=str)
@pytest.mark.parametrize("dtype", [float, np.int64])
def test_predict_rejects_rounded_query_in_narrow_feature(model, dtype, tmp_path):
    X = (OFFSET + np.array([[0], [0], [512], [512]])).astype(dtype)
    mlx.classic.save(model.fit(X, [0, 0, 1, 1]), tmp_path / "model")
    loaded = mlx.classic.load(tmp_path / "model")
    assert loaded.predict([[OFFSET + 512]]) == model.predict(X)[2]
    for row in ([[OFFSET + 300]], np.array([[OFFSET + 300]])):
        with pytest.raises(ValueError, match="column 0 of X has integers above"):
            loaded.predict(row)


@pytest.mark.parametrize("model", MODELS, ids=str)
def test_predict_accepts_rounding_if_training_range_is_large(model):
    X = OFFSET + np.array([[1], [3], [10**12 + 1], [10**12 + 3000]]) * [[1], [1000], [1], [1]]
    assert model.fit(X, [0, 0, 1, 1]).predict([[OFFSET + 10**12 - 7]]) == model.predict(X)[2]
