"""One sentinel sample, such as 99999 for "unknown", does not reduce any estimator's quality."""

import numpy as np
import pytest
import sklearn.svm
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import adjusted_rand_score

from datasets import make_blobs
from estimators import adapt_input, fit_estimator, insert_sentinel, make_estimator
from mlx.cluster import OPTICS, FeatureAgglomeration

# These estimate no scale, and the sentinel is a term of their convex objective. Their expected
# quality is therefore that of scikit-learn on the same corrupted data.
CONVEX_REFERENCES = {"Adaline": LinearRegression(), "LinearSVC": sklearn.svm.LinearSVC()}


def measure_quality(model, X_train, y_train, X_test, y_test):
    """Fits `model` and scores it on the test set. Higher is better, and 1 is perfect."""
    fit_estimator(model, X_train, y_train)
    if is_classifier(model) or is_regressor(model):
        return model.score(adapt_input(model, X_test), y_test)
    if hasattr(model, "quantization_error"):
        return 1 - model.quantization_error(X_test) / np.linalg.norm(X_test.std(axis=0))
    if hasattr(model, "kneighbors"):
        return np.mean(y_train[model.kneighbors(X_test)[1]] == y_test[:, None])
    if hasattr(model, "predict"):
        return adjusted_rand_score(y_test, model.predict(X_test))
    # For FeatureAgglomeration: the fraction of the variance that pooling retains.
    return model.inverse_transform(model.transform(X_test)).var() / X_test.var()


@pytest.mark.filterwarnings("ignore:Liblinear failed to converge")
@pytest.mark.parametrize("features", [slice(1), slice(None)], ids=["one_feature", "all_features"])
def test_sentinel_does_not_reduce_quality(cls, features):
    X, y = make_blobs(center_std=3, seed=3)
    params = {"shape": (6, 6), "n_units": 36, "max_units": 36}
    if "hidden_layer_sizes" in cls().get_params():
        params = {"hidden_layer_sizes": 30, "max_iter": 100, "learning_rate_init": 0.01}
    if cls is OPTICS:  # by default it splits each blob into many small clusters
        params = {"min_cluster_size": 0.2}
    if cls is FeatureAgglomeration:  # it clusters features, so duplicate each one
        X, params = X.repeat(2, axis=1), {"n_clusters": 4}
        features = slice(2) if features == slice(1) else features
    model = make_estimator(cls, **params)

    X_corrupted, y_corrupted = insert_sentinel(X, y, features)
    if cls.__name__ in CONVEX_REFERENCES:
        reference = clone(CONVEX_REFERENCES[cls.__name__])
        expected = measure_quality(reference, X_corrupted, y_corrupted, X, y)
    else:
        expected = measure_quality(clone(model), X, y, X, y)
        assert expected > 0.3, "the model is too poor on clean data to reveal a loss"

    # A clustering or a class density must account for every sample, so the sentinel gets its own
    # cluster or class.
    if hasattr(model, "fit_predict"):
        for name in {"n_clusters", "n_components"} & model.get_params().keys():
            model.set_params(**{name: 4})
    elif cls.__module__.startswith(("mlx.naive_bayes", "mlx.mixture")):
        y_corrupted[0] = 3
    assert measure_quality(model, X_corrupted, y_corrupted, X, y) >= expected - 0.02
