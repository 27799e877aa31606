"""An integer weight is equivalent to repeating a sample, and a weight of zero to deleting it."""

import numpy as np
import pytest
from sklearn.base import is_classifier
from sklearn.utils.validation import has_fit_parameter

from datasets import make_blobs
from estimators import (
    assert_outputs_close,
    collect_predictions,
    fit_estimator,
    make_estimator,
    parametrize_estimators,
)

X, Y = make_blobs()
INVALID_WEIGHTS = {
    "all_zero": np.zeros(300),
    "wrong_length": np.ones(299),
    "two_dimensional": np.ones((300, 2)),
    "nan": np.full(300, np.nan),
    "string": "heavy",
    "masked": np.ma.masked_all(300),
}

pytestmark = parametrize_estimators(lambda model: has_fit_parameter(model, "sample_weight"))


def fit_without_sampling(cls, X_train, y_train, **fit_params):
    """Fits `cls` with parameters under which no random draw depends on the number of samples."""
    defaults = cls()
    if cls.__name__.startswith(("MLP", "Perceptron", "Adaline")):
        model = make_estimator(cls, batch_size=1000, shuffle=False)
    elif "n_centers" in defaults.get_params():
        # The k-means step has no `init`, but is determined if each distinct sample is a center.
        model = make_estimator(cls, n_centers=len(np.unique(X_train, axis=0)), gamma=0.5, alpha=1)
    elif "tol" in defaults.get_params():
        n_components = 1 if is_classifier(defaults) else 3
        model = make_estimator(cls, init=X[:3], means_init=X[:3], n_components=n_components)
    else:
        model = make_estimator(cls, bootstrap=False)
    if hasattr(model, "partial_fit") and hasattr(model, "fit_predict"):
        # `partial_fit` uses every sample once, whereas `fit` may draw mini-batches at random.
        return model.partial_fit(X_train, **fit_params)
    return fit_estimator(model, X_train, y_train, **fit_params)


def test_integer_weights_equal_repeated_samples(cls):
    repeats = np.random.default_rng(0).integers(0, 4, len(X))
    weighted = fit_without_sampling(cls, X, Y, sample_weight=repeats)
    repeated = fit_without_sampling(cls, X.repeat(repeats, axis=0), Y.repeat(repeats))
    assert_outputs_close(collect_predictions(weighted, X), collect_predictions(repeated, X))


@pytest.mark.parametrize("case", INVALID_WEIGHTS)
def test_invalid_weights_error_names_the_parameter(cls, case):
    with pytest.raises((ValueError, TypeError), match="sample_weight"):
        fit_estimator(make_estimator(cls), X, sample_weight=INVALID_WEIGHTS[case])
