"""The estimators pass scikit-learn's checks, and work in its pipelines and searches."""

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from datasets import make_blobs
from estimators import (
    ESTIMATORS,
    ignore_convergence_warnings,
    make_estimator,
    parametrize_estimators,
)

pytestmark = ignore_convergence_warnings

# The sample weight equivalence checks shuffle the samples. These estimators must fail them, for
# the reason given. test_sample_weight.py checks the equivalence without shuffling.
ORDER_DEPENDENT_ESTIMATORS = {
    "AgglomerativeClustering": "the sample order determines the cluster numbers",
    "MLPClassifier": "the order of the classes' first samples determines the initial weights",
} | dict.fromkeys(
    [
        "GrowingNeuralGas",
        "KMeans",
        "KMedoids",
        "MiniBatchKMeans",
        "NeuralGas",
        "Perceptron",
        "RandomForestClassifier",
        "SelfOrganizingMap",
    ],
    "the sample order determines the initialization or the random draws",
)


def get_expected_failures(estimator):
    if (reason := ORDER_DEPENDENT_ESTIMATORS.get(type(estimator).__name__)) is None:
        return {}
    return {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }


@parametrize_with_checks(
    [cls() for cls in ESTIMATORS], expected_failed_checks=get_expected_failures, xfail_strict=True
)
def test_estimator_passes_sklearn_check(estimator, check):
    check(estimator)


@parametrize_estimators(lambda model: hasattr(model, "predict"))
def test_grid_search_over_a_pipeline_equals_a_direct_fit(cls):
    X, y = make_blobs()
    X = np.round(2 * (X - X.min()))
    pipeline = make_pipeline(
        StandardScaler(with_mean=False), FunctionTransformer(np.floor), clone(make_estimator(cls))
    )
    param_grid = {f"{cls.__name__.lower()}__n_jobs": [1, 2]}
    search = GridSearchCV(
        pipeline, param_grid, scoring="neg_mean_absolute_error", cv=2, error_score="raise"
    )
    np.testing.assert_array_equal(search.fit(X, y).predict(X), pipeline.fit(X, y).predict(X))
