"""High-cardinality categorical features in trees and forests."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
import sklearn.ensemble
from numpy.testing import assert_allclose, assert_array_equal

from mlx.ensemble import RandomForestClassifier
from mlx.tree import DecisionTreeClassifier

MODEL_FACTORIES = {
    "shallow": partial(DecisionTreeClassifier, max_depth=3, random_state=0),
    "full": partial(DecisionTreeClassifier, random_state=0),
    "entropy": partial(DecisionTreeClassifier, criterion="entropy", random_state=0),
    "random": partial(DecisionTreeClassifier, splitter="random", random_state=0),
    "forest": partial(RandomForestClassifier, 15, random_state=0),
}
N_TEST_SAMPLES = 2000
parametrize_model = pytest.mark.parametrize(
    "make_model", MODEL_FACTORIES.values(), ids=list(MODEL_FACTORIES)
)


def make_categorical_data(n_samples, n_classes, is_discrete=False, effect=0.0, n_categories=200):
    """Returns (frame of 4 numeric features, category codes, labels).

    Each category shifts the logits by about `effect`. The last N_TEST_SAMPLES rows, which
    are not counted in `n_samples`, are the test set.
    """
    rng, n_samples = np.random.default_rng(0), n_samples + N_TEST_SAMPLES
    features = rng.normal(size=(n_samples, 4))
    features = np.sign(features) if is_discrete else features
    codes = rng.integers(n_categories, size=n_samples)
    logits = features[:, :2].sum(1, keepdims=True) * np.linspace(-1, 1, n_classes)
    logits += effect * rng.normal(size=(n_categories, n_classes))[codes]
    # The Gumbel-max trick draws each label from the softmax of its logits.
    y = (logits + rng.gumbel(size=logits.shape)).argmax(1)
    return pd.DataFrame(features, columns=[*"abcd"]), codes.astype(str), y


def compute_accuracy(model, frame, y, weights=None):
    model.fit(frame[:-N_TEST_SAMPLES], y[:-N_TEST_SAMPLES], weights)
    return model.score(frame[-N_TEST_SAMPLES:], y[-N_TEST_SAMPLES:])


@parametrize_model
@pytest.mark.parametrize(("n_samples", "n_classes"), [(300, 2), (300, 5), (2000, 3)])
@pytest.mark.parametrize("is_discrete", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_tree_accuracy_is_unaffected_by_uninformative_categories(
    make_model, n_samples, n_classes, is_discrete, is_weighted
):
    frame, codes, y = make_categorical_data(n_samples, n_classes, is_discrete)
    weights = np.random.default_rng(1).integers(1, 6, n_samples) if is_weighted else None
    expected = compute_accuracy(make_model(), frame, y, weights)
    for column, tolerance in ((np.arange(len(y)).astype(str), 0.01), (codes, 0.02)):
        actual = compute_accuracy(make_model(), frame.assign(code=column), y, weights)
        assert actual >= expected - tolerance


@parametrize_model
@pytest.mark.parametrize("n_repeats", [20, 60])
def test_tree_accuracy_is_unaffected_by_id_with_repeated_entities(make_model, n_repeats):
    # The rows of one entity share its ID and class, but not their features.
    frame, _, y = make_categorical_data(400, 2)
    ids = np.arange(len(y))
    for values in (ids, y):
        values[:n_repeats] = values[n_repeats : 2 * n_repeats]
    expected = compute_accuracy(make_model(), frame, y)
    assert compute_accuracy(make_model(), frame.assign(id=ids.astype(str)), y) >= expected - 0.01


def test_tree_integer_weights_do_not_make_noise_categories_significant():
    frame, _, y = make_categorical_data(500, 2, is_discrete=True)
    model = MODEL_FACTORIES["full"]()
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X = frame[:500].assign(code=pd.Categorical(rng.integers(25, size=500)))
        assert model.fit(X, y[:500], rng.integers(1, 6, 500)).feature_importances_[-1] < 0.1


@pytest.mark.parametrize("n_classes", [2, 4])
def test_forest_with_informative_categories_matches_one_hot_encoding(n_classes):
    frame, codes, y = make_categorical_data(600, n_classes, effect=2.0, n_categories=40)
    frame = frame.assign(code=codes)
    reference = sklearn.ensemble.RandomForestClassifier(30, random_state=0)
    expected = compute_accuracy(reference, pd.get_dummies(frame), y)
    assert compute_accuracy(RandomForestClassifier(30, random_state=0), frame, y) > expected - 0.01


@pytest.mark.parametrize("name", ["full", "forest"])
def test_tree_predictions_are_unaffected_by_id_column(name):
    frame, _, y = make_categorical_data(300, 3)
    with_id = frame.copy()
    with_id.insert(0, "id", np.arange(len(y)).astype(str))
    expected, actual = (
        MODEL_FACTORIES[name]().fit(X[:300], y[:300]).predict_proba(X) for X in (frame, with_id)
    )
    assert_array_equal(actual, expected)


@pytest.mark.parametrize("name", ["shallow", "full", "entropy", "forest"])
@pytest.mark.parametrize("is_discrete", [False, True])
@pytest.mark.parametrize(("n_samples", "n_classes", "n_categories"), [(400, 2, 40), (3000, 4, 200)])
def test_tree_uses_informative_categories(name, is_discrete, n_samples, n_classes, n_categories):
    frame, codes, y = make_categorical_data(n_samples, n_classes, is_discrete, 3.0, n_categories)
    baseline = compute_accuracy(MODEL_FACTORIES[name](), frame, y)
    assert compute_accuracy(MODEL_FACTORIES[name](), frame.assign(code=codes), y) > baseline + 0.1


def test_tree_uses_categories_that_matter_only_in_interaction():
    frame, codes, _ = make_categorical_data(2000, 2, is_discrete=True)
    y = (codes.astype(int) % 2 == 0) ^ (frame.a > 0)
    assert compute_accuracy(DecisionTreeClassifier(), frame[["a"]].assign(code=codes), y) > 0.99


@pytest.mark.parametrize(("n_samples", "columns"), [(30, ["name", "flag"]), (300, ["name"])])
def test_tree_splits_unique_categories_as_last_resort(n_samples, columns):
    index = np.arange(n_samples)
    frame, y = pd.DataFrame({"name": index.astype(str), "flag": index % 2})[columns], index % 3
    assert DecisionTreeClassifier().fit(frame, y).score(frame, y) == 1


@pytest.mark.parametrize("is_discrete", [False, True])
@pytest.mark.parametrize("class_weight", [None, {0: 4}])
def test_tree_category_weights_equal_repeated_rows(is_discrete, class_weight):
    frame, codes, y = make_categorical_data(600, 3, is_discrete, 2.0, 30)
    frame = frame.assign(code=codes, id=np.arange(len(y)).astype(str))
    rng = np.random.default_rng(1)
    weights = rng.integers(4, size=600)
    rows = rng.permutation(np.repeat(np.arange(600), weights))
    for X in (frame, frame[["a", "code"]]):
        model = DecisionTreeClassifier(class_weight=class_weight, random_state=0)
        expected = model.fit(X.iloc[rows], y[rows]).predict_proba(X)
        assert_allclose(model.fit(X[:600], y[:600], weights).predict_proba(X), expected)
        assert model.feature_importances_[X.columns.get_loc("code")] > 0.2


@pytest.mark.parametrize("name", ["full", "forest"])
def test_tree_category_splits_are_independent_of_n_jobs(name):
    frame, codes, y = make_categorical_data(6000, 3, effect=1.0)
    frame = frame.round().assign(code=codes, noise=codes[::-1])
    serial, parallel = (
        MODEL_FACTORIES[name](n_jobs=n_jobs).fit(frame, y).predict_proba(frame) for n_jobs in (1, 3)
    )
    assert_array_equal(serial, parallel)
