"""`RandomForestClassifier`: bootstrap sampling, out-of-bag estimates and warm starts."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import hstack
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.metrics import balanced_accuracy_score

from datasets import make_blobs
from mlx.ensemble import RandomForestClassifier
from mlx.tree import DecisionTreeClassifier

X, Y = make_blobs(600, 5, center_std=0.7)
MIXED_FRAME = (
    pd.DataFrame(np.where(X > 1.5, np.nan, X))
    .rename(columns=str)
    .assign(kind=X[:, 0].round().astype(str))
)


def make_forest(n_estimators=30, **params):
    return RandomForestClassifier(n_estimators, **{"random_state": 0} | params)


@pytest.mark.parametrize("data", [X, MIXED_FRAME])
@pytest.mark.parametrize("params", [{}, {"min_samples_leaf": 5}, {"max_leaf_nodes": 9}])
def test_forest_outputs_aggregate_its_trees(data, params):
    model = make_forest(**params).fit(data[:300], Y[:300])
    trees = model.estimators_
    assert_allclose(
        model.predict_proba(data),
        np.mean([tree.predict_proba(data) for tree in trees], 0),
        atol=1e-14,
    )
    assert_array_equal(model.predict(data), model.predict_proba(data).argmax(1))
    assert_array_equal(model.apply(data).T, [tree.apply(data) for tree in trees])
    assert_allclose(
        model.feature_importances_, np.mean([tree.feature_importances_ for tree in trees], 0)
    )
    paths, node_offsets = model.decision_path(data)
    assert (paths != hstack([tree.decision_path(data) for tree in trees])).nnz == 0
    assert np.diff(node_offsets).tolist() == [tree.tree_.node_count for tree in trees]


def test_forest_trees_match_trees_fitted_on_bootstrap_samples():
    model = make_forest(5, max_features=None, max_depth=2).fit(X, Y)
    for tree, sample_indices in zip(model.estimators_, model.estimators_samples_, strict=True):
        # A bootstrap sample has about (1 - 1/e) * 600 = 379 distinct samples.
        assert len(sample_indices) == 600 > len(set(sample_indices)) > 330
        assert_array_equal(
            tree.tree_.apply(X),
            DecisionTreeClassifier(max_depth=2).fit(X[sample_indices], Y[sample_indices]).apply(X),
        )


@pytest.mark.parametrize(
    ("max_samples", "expected_size"), [(None, 400), (50, 50), (0.25, 150), (1.5, 900)]
)
def test_forest_bootstrap_draws_in_proportion_to_weight(max_samples, expected_size):
    sample_indices = np.array(
        make_forest(200, max_samples=max_samples, max_depth=1)
        .fit(X, Y, sample_weight=Y)
        .estimators_samples_
    )
    assert sample_indices.shape == (200, expected_size)
    assert_allclose(
        np.bincount(Y[sample_indices].ravel()) / sample_indices.size, [0, 1 / 3, 2 / 3], atol=0.02
    )


@pytest.mark.parametrize(
    ("class_weight", "atol"), [("balanced", 0.1), ("balanced_subsample", 1e-12)]
)
def test_forest_balanced_class_weight_equalizes_classes(class_weight, atol):
    model = make_forest(class_weight=class_weight, max_depth=1).fit(X, np.arange(600) % 10 == 0)
    assert_allclose([tree.tree_.value[0] for tree in model.estimators_], 0.5, atol=atol)


@pytest.mark.parametrize("data", [X, MIXED_FRAME])
def test_forest_oob_estimates_use_only_out_of_bag_trees(data):
    model = make_forest(oob_score=True).fit(data, Y)
    is_out_of_bag = np.array(
        [
            np.bincount(sample_indices, minlength=600) == 0
            for sample_indices in model.estimators_samples_
        ]
    )
    # t is the tree, r the row and c the class.
    votes = np.einsum(
        "tr,trc->rc", is_out_of_bag, [tree.predict_proba(data) for tree in model.estimators_]
    )
    assert_allclose(model.oob_decision_function_, votes / is_out_of_bag.sum(0)[:, None], atol=1e-14)
    predicted = model.oob_decision_function_.argmax(1)
    assert model.oob_score_ == np.mean(predicted == Y)
    model = make_forest(oob_score=balanced_accuracy_score).fit(data, Y)
    assert model.oob_score_ == balanced_accuracy_score(Y, predicted)


def test_forest_oob_score_warns_and_skips_samples_without_estimate():
    with pytest.warns(UserWarning, match="more trees"):
        assert make_forest(2, oob_score=True).fit(*make_blobs(center_std=20)).oob_score_ == 1
    assert not hasattr(make_forest(2).fit(X, Y), "oob_score_")


def test_forest_oob_importance_matches_permutation_and_ignores_noise():
    rng = np.random.default_rng(0)
    data = np.c_[rng.integers(2, size=(1500, 2)), rng.random(1500)]
    y = (data[:, 0] + (rng.random(1500) < 0.15)) % 2
    model = make_forest(60, oob_importance=True).fit(data, y)
    accuracy_drops = []
    for tree, sample_indices in zip(model.estimators_, model.estimators_samples_, strict=True):
        X_oob, y_oob = np.delete(data, sample_indices, 0), np.delete(y, sample_indices)
        permuted_copies = (
            np.where(np.arange(3) == j, rng.permutation(X_oob), X_oob) for j in range(3)
        )
        accuracy_drops.append(
            [
                np.mean(tree.predict(X_oob) == y_oob) - np.mean(tree.predict(X_permuted) == y_oob)
                for X_permuted in permuted_copies
            ]
        )
    assert_allclose(model.oob_importances_, np.mean(accuracy_drops, 0), atol=0.01)
    assert abs(model.oob_importances_[2]) < 0.02 < 0.4 < model.feature_importances_[2]


def test_forest_warm_start_matches_single_fit_at_any_n_jobs():
    params = {"oob_score": True, "oob_importance": True}
    warm_started = (
        make_forest(25, warm_start=True, n_jobs=3, **params)
        .fit(MIXED_FRAME, Y)
        .set_params(n_estimators=40)
        .fit(MIXED_FRAME, Y)
    )
    reference = make_forest(40, n_jobs=1, **params).fit(MIXED_FRAME, Y)
    for name in ("oob_decision_function_", "oob_importances_", "feature_importances_"):
        assert_array_equal(getattr(warm_started, name), getattr(reference, name))
    with pytest.raises(ValueError, match="n_estimators must be at least 40"):
        warm_started.set_params(n_estimators=3).fit(MIXED_FRAME, Y)


def test_forest_accuracy_is_comparable_to_sklearn():
    digits, labels = load_digits(return_X_y=True)
    accuracy, reference_accuracy = (
        estimator_class(random_state=0)
        .fit(digits[::2], labels[::2])
        .score(digits[1::2], labels[1::2])
        for estimator_class in (RandomForestClassifier, sklearn.ensemble.RandomForestClassifier)
    )
    assert accuracy > reference_accuracy - 0.01


@pytest.mark.parametrize("n_classes", [2, 10])
def test_forest_pickle_is_under_quarter_of_sklearn_size(n_classes):
    samples, y = make_blobs(4000, 5, n_classes, center_std=0.7)
    size, reference_size = (
        len(pickle.dumps(estimator_class(10).fit(samples, y)))
        for estimator_class in (RandomForestClassifier, sklearn.ensemble.RandomForestClassifier)
    )
    assert size < reference_size / 4


@pytest.mark.parametrize(
    "params", [{"max_samples": 5}, {"oob_score": True}, {"oob_importance": True}]
)
def test_forest_bootstrap_params_require_bootstrap(params):
    with pytest.raises(ValueError, match="bootstrap=True"):
        make_forest(bootstrap=False, **params).fit(X, Y)


def test_forest_bootstrap_size_ignores_weight_scale():
    model = make_forest(2, max_samples=0.5).fit(X, Y, np.full(600, 1 / 600))
    assert len(model.estimators_samples_[0]) == 300


def test_forest_oob_scorer_excludes_zero_weight_samples():
    assert (
        make_forest(oob_score=lambda y_true, _: len(y_true)).fit(X, Y, sample_weight=Y).oob_score_
        == 400  # the samples of classes 1 and 2, whose weights are positive
    )


def test_forest_warm_start_accepts_different_data():
    model = make_forest(1, warm_start=True, bootstrap=False).fit([["a"], ["b"], ["b"]], [0, 1, 2])
    model.set_params(n_estimators=9).fit([["c"], ["d"]], [0, 1])
    assert (len(model), model.predict([["c"], ["d"]]).tolist()) == (9, [0, 1])
    with pytest.raises(ValueError, match="earlier fit"):
        model.estimators_samples_  # noqa: B018
    with pytest.warns(UserWarning, match="does not fit new trees"):
        model.fit([["c"]], [0])
    model = make_forest(warm_start=True, oob_score=True).fit(X, Y).set_params(n_estimators=31)
    with pytest.raises(ValueError, match="require the same X, y"):
        model.fit(X[::-1], Y[::-1])


def test_forest_tree_is_reproduced_by_refitting_its_clone():
    model = make_forest(3).fit(X, Y)
    tree, sample_indices = model.estimators_[2], model.estimators_samples_[2]
    assert_array_equal(
        clone(tree).fit(X[sample_indices], Y[sample_indices]).tree_.threshold, tree.tree_.threshold
    )
