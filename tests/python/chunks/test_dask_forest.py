"""Random forests whose trees are fitted to samples drawn from all chunks."""

import dask
import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone

import mlx.classic
import mlx.dask
from datasets import make_blobs
from mlx.ensemble import RandomForestClassifier


def make_sorted_samples(sort_key):
    """Returns 6,000 training samples sorted by class or by a feature, and 2,000 test samples."""
    samples, y = make_blobs(8000, 3, 4, center_std=2)
    order = np.argsort({"class": y, "feature": samples[:, 0]}[sort_key][:6000], kind="stable")
    return samples[order], y[order], samples[6000:], y[6000:]


@pytest.mark.parametrize("sort_key", ["class", "feature"])
# With "1KiB", a sample has the 1500 rows of one chunk, and a bootstrap draws 3 times per row.
@pytest.mark.parametrize(("chunk_size", "draw_count"), [("128MiB", 6000), ("1KiB", 4500)])
def test_forest_matches_in_memory_score_on_sorted_samples(
    sort_key, chunk_size, draw_count, tmp_path
):
    samples, y, test_samples, test_y = make_sorted_samples(sort_key)
    forest = RandomForestClassifier(16, min_samples_leaf=5, random_state=0)
    expected = clone(forest).fit(samples, y).score(test_samples, test_y)
    with dask.config.set({"array.chunk-size": chunk_size}):
        mlx.dask.fit(forest, da.from_array(samples, (1500, 3)), y)
    mlx.classic.save(forest, tmp_path / "forest")
    assert mlx.classic.load(tmp_path / "forest").score(test_samples, test_y) > expected - 0.015
    assert [tree.tree_.weighted_n_node_samples[0] for tree in forest] == [draw_count] * 16
    assert len({tree.tree_.threshold.tobytes() for tree in forest}) == 16


@pytest.mark.parametrize(
    ("params", "class_fractions", "draw_count"),
    [
        # Each tree's sample has 1000 of the 4500 rows of positive weight, whose total weight is
        # 9000. By default, a bootstrap draws 3 times per row of the sample.
        ({}, [0, 1 / 6, 2 / 6, 3 / 6], 3000),
        ({"class_weight": "balanced"}, [0, 1 / 3, 1 / 3, 1 / 3], 3000),
        ({"class_weight": {1: 6, 2: 1.5}, "max_samples": 700}, [0, 0.5, 0.25, 0.25], 700),
        # A tenth of the total weight.
        ({"max_samples": 0.1}, [0, 1 / 6, 2 / 6, 3 / 6], 900),
        # The sample's total weight: 9000 * 1000 / 4500.
        ({"bootstrap": False}, [0, 1 / 6, 2 / 6, 3 / 6], 1500 * 4 / 3),
    ],
    ids=str,
)
def test_forest_samples_in_proportion_to_weights(params, class_fractions, draw_count):
    y = np.arange(6000) // 1500
    dask_X = da.from_array(y[:, None] * 1.0, (1000, 1))
    forest = RandomForestClassifier(10, max_depth=1, random_state=0, **params)
    with dask.config.set({"array.chunk-size": "1KiB"}):
        mlx.dask.fit(forest, dask_X, y, sample_weight=y)
    roots = [(tree.tree_.value[0, 0], tree.tree_.weighted_n_node_samples[0]) for tree in forest]
    fractions, weights = zip(*roots, strict=True)
    assert_allclose(np.mean(fractions, 0), class_fractions, atol=0.03)
    assert np.mean(weights) == pytest.approx(draw_count, rel=0.05)


def test_forest_predicts_class_rarer_than_one_row_per_sample():
    y, test_y = np.repeat([0, 1], [19_985, 15]), np.repeat([0, 1], 200)
    generator = np.random.default_rng(0)
    samples, test_samples = (
        generator.normal(5 * labels[:, None], size=(len(labels), 3)) for labels in (y, test_y)
    )
    forest = RandomForestClassifier(20, random_state=0)
    expected = clone(forest).fit(samples, y).score(test_samples, test_y)
    with dask.config.set({"array.chunk-size": "1KiB", "num_workers": 20}):
        mlx.dask.fit(forest, da.from_array(samples, (2000, 3)), y)
    assert forest.score(test_samples, test_y) > expected - 0.03


def test_forest_does_not_depend_on_thread_count():
    samples, y, test_samples, _ = make_sorted_samples("class")
    probabilities = []
    for thread_count in (1, 3):
        config = {"array.chunk-size": "1KiB", "scheduler": "threads", "num_workers": thread_count}
        with dask.config.set(config):
            forest = RandomForestClassifier(3, random_state=0)
            mlx.dask.fit(forest, da.from_array(samples, (1000, 3)), y)
        probabilities.append(forest.predict_proba(test_samples))
    assert_array_equal(*probabilities)


def test_forest_merges_numeric_categories_of_chunks():
    codes = np.r_[np.arange(100) % 4, np.arange(100) % 6][:, None] * 1.5
    forest = RandomForestClassifier(4, bootstrap=False, max_depth=1, categorical_features=[0])
    mlx.dask.fit(forest, da.from_array(codes, (100, 1)), codes[:, 0] % 3 == 0)
    assert forest.categories_ == [[0, 1.5, 3, 4.5, 6, 7.5]]
    assert forest.predict(codes[:4]).tolist() == [True, False, True, False]
    assert forest.estimator_.categorical_features == [0]
