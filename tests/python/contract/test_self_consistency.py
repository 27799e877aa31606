"""The methods and attributes of a fitted model agree with each other."""

import numpy as np
from numpy.testing import assert_array_equal
from sklearn.base import is_classifier

from datasets import make_blobs
from estimators import (
    adapt_input,
    assert_same_bits,
    collect_predictions,
    fit_estimator,
    make_estimator,
    parametrize_estimators,
)


@parametrize_estimators(lambda model: hasattr(model, "fit_predict"))
def test_predict_on_the_training_set_equals_labels(cls):
    X = make_blobs(1000, center_std=2)[0]
    model = make_estimator(cls).fit(X)
    assert_array_equal(model.predict(X), model.labels_)
    assert_array_equal(make_estimator(cls).fit_predict(X), model.labels_)


@parametrize_estimators(lambda model: is_classifier(model) and hasattr(model, "predict_proba"))
def test_predict_returns_the_most_probable_class(cls):
    # Overlapping classes and an even n_neighbors produce tied votes.
    X, y = make_blobs(n_clusters=4, center_std=0.3)
    model = fit_estimator(make_estimator(cls, n_neighbors=4), X, np.array(["d", "b", "c", "a"])[y])
    X_test = adapt_input(model, make_blobs()[0])
    expected = model.classes_[model.predict_proba(X_test).argmax(axis=1)]
    assert_array_equal(model.predict(X_test), expected)


def test_single_sample_prediction_equals_batch_prediction(cls):
    X = make_blobs()[0]
    model = fit_estimator(make_estimator(cls), X)
    batch_outputs = collect_predictions(model, X)
    for index in (0, 77, 299):
        expected = {name: output[[index]] for name, output in batch_outputs.items()}
        assert_same_bits(collect_predictions(model, X[index : index + 1]), expected)
