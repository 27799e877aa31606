"""`DecisionTreeClassifier` against brute-force split search and scikit-learn."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import sklearn.tree
from numpy.testing import assert_allclose, assert_array_equal

import mlx.classic
from datasets import EDGE_CASES, make_blobs, make_edge_case_data
from mlx.tree import DecisionTreeClassifier

TREE_ATTRIBUTES = [
    "children_left",
    "children_right",
    "feature",
    "threshold",
    "n_node_samples",
    "weighted_n_node_samples",
    "impurity",
    "value",
]
parametrize_criterion = pytest.mark.parametrize("criterion", ["gini", "entropy"])


def compute_weighted_impurity(y, weights, criterion):
    counts = np.bincount(y, weights)
    proportions = counts[counts > 0] / counts.sum()
    if criterion == "gini":
        return counts.sum() * (1 - proportions @ proportions)
    return counts.sum() * (-proportions @ np.log2(proportions))


def generate_splits(values, is_nominal):
    """Yields the left-child mask of each split, with missing values on either side."""
    is_missing = np.isnan(values)
    levels = np.unique(values[~is_missing])
    if is_nominal:
        subsets = (
            subset for size in range(len(levels)) for subset in combinations(levels, size + 1)
        )
        masks = (np.isin(values, subset) for subset in subsets)
    else:
        masks = values <= levels[:, None]
    for goes_left in masks:
        yield goes_left
        if is_missing.any():
            yield goes_left | is_missing


def assert_splits_are_optimal(model, X, encoded, y, weights):
    """Compares each node with a brute-force search. `encoded` is `X` as a numeric array."""
    tree, paths = model.tree_, model.decision_path(X).toarray().astype(bool)
    for node in range(tree.node_count):
        rows = np.flatnonzero(paths[:, node] & (weights > 0))

        def compute_child_impurity(goes_left, rows=rows):
            return sum(
                compute_weighted_impurity(y[child_rows], weights[child_rows], model.criterion)
                for child_rows in (rows[goes_left], rows[~goes_left])
            )

        assert tree.n_node_samples[node] == len(rows)
        assert_allclose(
            tree.value[node, 0],
            np.bincount(y[rows], weights[rows], y.max() + 1) / weights[rows].sum(),
            atol=1e-12,
        )
        if tree.depth[node] == model.max_depth or len(set(y[rows])) == 1:
            assert tree.feature[node] < 0
            continue
        candidate_impurities = [
            compute_child_impurity(goes_left)
            for j, column_kind in enumerate(model.column_kinds_)
            for goes_left in generate_splits(encoded[rows, j], column_kind == "nominal")
            if min(goes_left.sum(), (~goes_left).sum()) >= model.min_samples_leaf
        ]
        assert (tree.feature[node] >= 0) == bool(candidate_impurities)
        if candidate_impurities:
            actual = compute_child_impurity(paths[rows, tree.children_left[node]])
            assert actual == pytest.approx(min(candidate_impurities), 1e-9, 1e-9)


@parametrize_criterion
@pytest.mark.parametrize("dataset", EDGE_CASES)
@pytest.mark.parametrize("has_weights_and_missing", [False, True])
def test_tree_numeric_splits_are_optimal(criterion, dataset, has_weights_and_missing):
    rng, X = np.random.default_rng(0), make_edge_case_data(dataset, 300, 2)
    y = np.where(rng.random(300) < 0.4, rng.integers(3, size=300), X[:, 0] > np.median(X[:, 0]))
    weights = (
        rng.lognormal(0, 3, 300) * (rng.random(300) < 0.9)
        if has_weights_and_missing
        else np.ones(300)
    )
    X[rng.random(X.shape) < 0.2 * has_weights_and_missing] = np.nan
    model = DecisionTreeClassifier(
        criterion=criterion, max_depth=4, min_samples_leaf=1 + 3 * has_weights_and_missing
    )
    assert_splits_are_optimal(model.fit(X, y, weights), X, X, y, weights)


@parametrize_criterion
@pytest.mark.parametrize(
    ("n_classes", "n_categories", "min_samples_leaf"), [(2, 9, 1), (4, 6, 1), (2, 6, 15)]
)
def test_tree_categorical_splits_are_optimal(criterion, n_classes, n_categories, min_samples_leaf):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_categories, size=(200, 2)).astype(float)
    y = np.where(
        rng.random(200) < 0.5,
        rng.integers(n_classes, size=200),
        codes[:, 0].astype(int) * 7 % n_classes,
    )
    codes[rng.random(200) < 0.1, 0] = np.nan
    frame = pd.DataFrame(codes).astype("category")
    model = DecisionTreeClassifier(
        criterion=criterion, max_depth=3, min_samples_leaf=min_samples_leaf
    ).fit(frame, y)
    assert_splits_are_optimal(model, frame, codes, y, np.ones(200))


@parametrize_criterion
@pytest.mark.parametrize(
    "params",
    [
        {"max_depth": 4},
        {"min_samples_split": 0.1},
        {"min_samples_leaf": 60},
        {"min_weight_fraction_leaf": 0.03},
        {"max_leaf_nodes": 17},
        {"min_impurity_decrease": 0.004},
        {"ccp_alpha": 0.005},
        {"ccp_alpha": 0.005, "max_leaf_nodes": 20},
        {"max_depth": 3, "class_weight": {0: 5, 2: 0.1}},
    ],
    ids=str,
)
@pytest.mark.parametrize("missing_fraction", [0, 0.1])
def test_tree_matches_sklearn_without_ties(criterion, params, missing_fraction):
    rng, (X, y) = np.random.default_rng(0), make_blobs(3000, 5, 4, np.float32, center_std=0.7)
    X[rng.random(X.shape) < missing_fraction] = np.nan
    weights = rng.uniform(0.5, 2, 3000)
    model, reference = (
        module.DecisionTreeClassifier(criterion=criterion, random_state=0, **params).fit(
            X, y, weights
        )
        for module in (mlx.tree, sklearn.tree)
    )
    for name in TREE_ATTRIBUTES:
        assert_allclose(
            getattr(model.tree_, name), getattr(reference.tree_, name), atol=1e-12, err_msg=name
        )
    assert_allclose(model.feature_importances_, reference.feature_importances_, atol=1e-12)
    assert_allclose(model.predict_proba(X), reference.predict_proba(X), atol=1e-12)
    assert_array_equal(model.apply(X), reference.apply(X))
    assert (model.decision_path(X) != reference.decision_path(X)).nnz == 0
    assert model.get_depth() == reference.get_depth()
    assert model.get_n_leaves() == reference.get_n_leaves()


def test_tree_pruning_path_matches_sklearn():
    X, y = make_blobs(2000, dtype=np.float32, center_std=0.7)
    weights = np.random.default_rng(0).uniform(1, 2, 2000)
    actual, expected = (
        module.DecisionTreeClassifier(min_samples_leaf=40).cost_complexity_pruning_path(
            X, y, weights
        )
        for module in (mlx.tree, sklearn.tree)
    )
    assert_allclose(actual.ccp_alphas, expected.ccp_alphas)
    assert_allclose(actual.impurities, expected.impurities)


@pytest.mark.parametrize("n_samples", [700, 80_000])
@pytest.mark.parametrize("splitter", ["best", "random"])
def test_tree_without_limits_fits_training_data_exactly(n_samples, splitter):
    X, y = make_blobs(n_samples, 2, center_std=1)
    X[::7, 0] = np.nan
    frame = pd.DataFrame(X).assign(kind=(np.arange(n_samples) % 11).astype(str)).rename(columns=str)
    assert DecisionTreeClassifier(splitter=splitter).fit(frame, y).score(frame, y) == 1


@pytest.mark.parametrize(
    "values",
    [
        np.arange(20) * 1e-9,
        1.7e9 + np.arange(20),
        1 + np.arange(20) * 2.0**-52,  # consecutive float64 values
        (np.arange(20) - 10) * 1.7e307,
        np.arange(20) * 5e-324,  # subnormal values
    ],
)
def test_tree_splits_float64_features_in_full_precision(values):
    y = np.arange(20) >= 11
    model = DecisionTreeClassifier().fit(values[:, None], y)
    assert (model.tree_.node_count, model.score(values[:, None], y)) == (3, 1)


def test_tree_handles_depth_equal_to_sample_count():
    X, y = np.arange(3000.0)[:, None], np.arange(3000) % 2
    model = DecisionTreeClassifier().fit(X, y)
    assert (model.get_depth(), model.score(X, y)) == (2999, 1)
    assert mlx.tree.export_text(model, max_depth=None).count("class") == 3000


def test_tree_constant_features_do_not_count_toward_max_features():
    X, y = make_blobs(center_std=1)
    X = np.c_[np.zeros((300, 90)), X[:, :2]]
    actual, expected = (
        DecisionTreeClassifier(max_features=max_features, max_depth=2).fit(X, y).apply(X)
        for max_features in (2, None)
    )
    assert_array_equal(actual, expected)


def test_tree_routes_missing_values_as_trained_or_to_heavier_child():
    y = [0, 0, 0, 1, 1]
    incomplete, complete = [[1], [2], [3], [4], [np.nan]], [[1], [2], [3], [4], [5]]
    model = DecisionTreeClassifier()
    assert model.fit(incomplete, y).predict([[np.nan]]) == 1
    assert model.fit(complete, y).predict([[np.nan]]) == 0
    assert model.fit(complete, y, sample_weight=[1, 1, 1, 9, 1]).predict([[np.nan]]) == 1


def test_tree_balanced_class_weight_accounts_for_sample_weight():
    model = DecisionTreeClassifier(class_weight="balanced").fit([[0]] * 3, [0, 0, 1], [1, 2, 7])
    assert_allclose(model.tree_.value, 0.5)
    with pytest.raises(ValueError, match=r"\['b'\], are not in class_weight"):
        DecisionTreeClassifier(class_weight={"a": 1, "B": 2}).fit([[0], [1]], ["a", "b"])


@parametrize_criterion
@pytest.mark.parametrize(
    ("n_classes", "center_std", "weight_sigma", "min_samples_leaf"),
    [(2, 0, 0, 1), (2, 1, 6, 1), (5, 0.2, 1, 900), (3, 3, 0, 1)],
)
def test_tree_binned_search_finds_optimal_threshold(
    criterion, n_classes, center_std, weight_sigma, min_samples_leaf
):
    for seed in range(8):
        X, y = make_blobs(5000, 2, n_classes, center_std=center_std, seed=seed)
        X[:, 1] = X[:, 1].round(3)
        weights = np.random.default_rng(seed).lognormal(0, weight_sigma, 5000)
        model = DecisionTreeClassifier(
            criterion=criterion, max_depth=1, min_samples_leaf=min_samples_leaf
        )
        tree = model.fit(X, y, weights).tree_
        expected = np.inf
        for values in X.T:
            order = values.argsort()
            counts = np.eye(n_classes)[y[order]] * weights[order, None]
            # Shape (2 children, n_thresholds, n_classes).
            child_counts = np.array([counts.cumsum(0)[:-1], counts[::-1].cumsum(0)[-2::-1]])
            proportions = child_counts / child_counts.sum(2, keepdims=True)
            if criterion == "gini":
                losses = 1 - proportions
            else:
                # Adding 1 where a count is 0 avoids log2(0).
                losses = -np.log2(proportions + (child_counts == 0))
            impurities = (child_counts * losses).sum((0, 2))
            impurities[np.diff(values[order]) == 0] = np.inf  # no threshold between equal values
            expected = min(
                expected, impurities[min_samples_leaf - 1 : 5000 - min_samples_leaf].min()
            )
        actual = tree.impurity[1:] @ tree.weighted_n_node_samples[1:]
        assert actual == pytest.approx(expected, 1e-9, 1e-12 * weights.sum())


@parametrize_criterion
def test_tree_is_pruned_at_each_alpha_of_pruning_path(criterion):
    X, y = make_blobs(center_std=0.7)
    model = DecisionTreeClassifier(criterion=criterion, random_state=0)
    path = model.cost_complexity_pruning_path(X, y)
    for alpha, impurity in zip(path.ccp_alphas, path.impurities, strict=True):
        tree = model.set_params(ccp_alpha=alpha).fit(X, y).tree_
        is_leaf = tree.feature < 0
        actual = (tree.impurity * tree.n_node_samples)[is_leaf].sum() / 300
        # Consecutive pruning steps can have the same alpha, and are then applied together.
        max_impurity = path.impurities[path.ccp_alphas <= alpha + 1e-12].max()
        assert impurity - 1e-12 <= actual <= max_impurity + 1e-12


def test_tree_breaks_tie_toward_larger_class_weight():
    model = DecisionTreeClassifier(class_weight={0: 1, 1: 2}).fit(
        [[0]] * 3 + [[1], [2]], [0, 0, 1, 1, 0]
    )
    assert model.predict([[0]]) == 1


@pytest.mark.parametrize("splitter", ["best", "random"])
def test_tree_is_unchanged_by_copying_ranks_for_subtrees(splitter):
    X, y = make_blobs(3000, 300, center_std=0.1)
    X[::7, 0], X[:, 1] = np.nan, y + np.arange(3000) % 4
    copied, in_place = (
        DecisionTreeClassifier(
            splitter=splitter, max_leaf_nodes=max_leaf_nodes, random_state=0
        ).fit(X, y)
        for max_leaf_nodes in (None, 3000)  # best-first growth does not copy the ranks
    )
    assert_array_equal(np.sort(copied.tree_.threshold), np.sort(in_place.tree_.threshold))
    assert_array_equal(copied.predict_proba(X + 0.5), in_place.predict_proba(X + 0.5))


def test_tree_check_input_is_ignored_and_not_routed_as_metadata():
    X, y = [[0], [1], [2]], ["a", "b", "b"]
    tree = DecisionTreeClassifier().fit(X, y, check_input=False)
    assert tree.predict(X, check_input=False).tolist() == y
    with pytest.raises(ValueError, match="2 features"):
        tree.predict_proba([[0, 1]], check_input=False)
    assert "check_input" not in str(tree.get_metadata_routing())
