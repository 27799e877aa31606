"""`Perceptron` on logic gates and against scikit-learn."""

import numpy as np
import pytest
import sklearn.linear_model
from sklearn.exceptions import ConvergenceWarning

from datasets import make_blobs
from mlx.linear_model import Perceptron

GATE_INPUTS = [[0, 0], [0, 1], [1, 0], [1, 1]]


@pytest.mark.parametrize("seed", range(20))
def test_perceptron_learns_and_gate(seed):
    model = Perceptron(random_state=seed).fit(GATE_INPUTS, [0, 0, 0, 1])
    assert model.converged_
    assert model.predict(GATE_INPUTS).tolist() == [0, 0, 0, 1]


def test_perceptron_warns_on_xor_gate():
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        assert not Perceptron().fit(GATE_INPUTS, [0, 1, 1, 0]).converged_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    ("n_classes", "params"),
    [
        (4, {}),
        (3, {"fit_intercept": False, "eta0": 0.3}),
        (2, {"class_weight": {1: 2.5}}),
        (4, {"penalty": "l2", "alpha": 0.01}),
    ],
)
def test_perceptron_updates_match_sklearn(n_classes, params):
    X, y = make_blobs(300, 9, n_classes, center_std=0.5)
    model, reference = (
        estimator_class(shuffle=False, max_iter=3, **params).fit(X, y)
        for estimator_class in (Perceptron, sklearn.linear_model.Perceptron)
    )
    np.testing.assert_allclose(
        model.decision_function(X), reference.decision_function(X), atol=1e-9
    )
    incremental = Perceptron(shuffle=False, **params)
    # Three epochs, each split into the first sample and the rest.
    for batch in 3 * [slice(1), slice(1, None)]:
        incremental.partial_fit(X[batch], y[batch], classes=range(n_classes))
    np.testing.assert_array_equal(incremental.coef_, model.coef_)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_perceptron_l1_penalty_zeroes_uninformative_coefficients():
    X = make_blobs(400, 11, center_std=0.3)[0] * np.r_[1, np.full(10, 0.01)]
    model = Perceptron(penalty="l1", alpha=0.002).fit(X, X[:, 0] > 0)
    assert model.coef_[0, 0] > 0
    assert (model.coef_[0, 1:] == 0).mean() > 0.5
