"""Saving, pickling and copying preserve every parameter, fitted attribute and prediction."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_classifier

from datasets import make_blobs
from estimators import assert_same_bits, collect_outputs, fit_estimator, make_estimator
from mlx.classic import load, save


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_round_trip_preserves_the_model(cls, dtype, tmp_path):
    X, y = make_blobs(dtype=dtype)
    frame = pd.DataFrame(X, columns=list("abcd"))
    if is_classifier(cls()):
        y = np.array(["ant", "bee", "cow"])[y]
    model = fit_estimator(make_estimator(cls), frame, y)
    expected = collect_outputs(model, frame)
    path = tmp_path / "model.mlxc"
    save(model, path)
    for restored in (load(path), pickle.loads(pickle.dumps(model)), copy.deepcopy(model)):
        assert type(restored) is cls
        assert restored.get_params() == model.get_params()
        assert_same_bits(collect_outputs(restored, frame), expected)
