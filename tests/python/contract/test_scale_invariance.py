"""Results are correct at any offset and magnitude of the input."""

import numpy as np
import pytest

from datasets import make_blobs
from estimators import (
    assert_outputs_close,
    collect_predictions,
    fit_estimator,
    make_estimator,
    parametrize_estimators,
)

# These treat values as counts, or express penalties or step sizes in the units of the features.
SCALE_DEPENDENT_ESTIMATORS = (
    "MultinomialNB",
    "BernoulliNB",
    "CategoricalNB",
    "LinearSVC",
    "MLPClassifier",
    "MLPRegressor",
    "Perceptron",
)
pytestmark = parametrize_estimators(
    lambda model: type(model).__name__ not in SCALE_DEPENDENT_ESTIMATORS
)


@pytest.mark.parametrize(("dtype", "offset"), [(np.float32, 1e4), (np.float64, 1.7e9)])
def test_predictions_are_translation_invariant(cls, dtype, offset):
    X_shifted = (make_blobs(2000, 4)[0] + offset).astype(dtype)
    X_centered = X_shifted.astype(np.float64) - offset
    actual, expected = (
        collect_predictions(fit_estimator(make_estimator(cls), X), X)
        for X in (X_shifted, X_centered)
    )
    if hasattr(cls, "inverse_transform"):  # `transform` pools features, so it keeps the offset
        expected["transform"] += offset
    # Bounds the change in an output per rounding error in a stored mean.
    sensitivity = 30 if "score_samples" in expected else 4
    assert actual.keys() == expected.keys()
    for name in expected:
        # Decision values are only as accurate as the solver's `tol`.
        atol = 1e-2 if name == "decision_function" else sensitivity * np.spacing(dtype(offset))
        assert_outputs_close({name: actual[name]}, {name: expected[name]}, atol=atol)


def predict_at_scale(cls, dtype, scale):
    """Fits on scaled blobs, and returns an output that does not depend on `scale`."""
    X = make_blobs(dtype=dtype)[0] * dtype(scale)
    model = make_estimator(cls)
    if getattr(model, "eps", None):
        model.eps *= scale
    outputs = collect_predictions(fit_estimator(model, X), X)
    if "predict" in outputs:
        return outputs["predict"]
    return outputs["neighbor_indices"] if "neighbor_indices" in outputs else model.labels_


@pytest.mark.parametrize("exponent", [100, -100])
def test_extreme_float32_magnitudes_give_the_same_result(cls, exponent):
    actual = predict_at_scale(cls, np.float32, 2.0**exponent)
    np.testing.assert_allclose(actual, predict_at_scale(cls, np.float32, 1))


@pytest.mark.parametrize("exponent", [600, -600])
def test_extreme_float64_magnitudes_give_the_same_result_or_ask_to_rescale(cls, exponent):
    expected = predict_at_scale(cls, np.float64, 1)
    try:
        actual = predict_at_scale(cls, np.float64, 2.0**exponent)
    except ValueError as error:
        if "rescale" not in str(error):
            raise
    else:
        np.testing.assert_allclose(actual, expected)
