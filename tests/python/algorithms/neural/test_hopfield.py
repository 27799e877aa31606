"""`Hopfield` against the Hebbian rule and asynchronous updates."""

import pickle

import numpy as np
import pytest

import mlx.classic
from mlx.neural_network import Hopfield

RNG = np.random.default_rng(0)
PATTERNS = RNG.choice([-1, 1], (8, 203))
CUES = PATTERNS * RNG.choice([-1, 1], PATTERNS.shape, p=[0.2, 0.8])


@pytest.mark.parametrize(
    "encode",
    [lambda states: states, lambda states: states > 0, lambda states: np.float32(states > 0)],
)
def test_hopfield_recalls_patterns_from_corrupted_cues(encode):
    model = Hopfield().fit(encode(PATTERNS))
    np.testing.assert_array_equal(model.predict(encode(CUES)), encode(PATTERNS))
    np.testing.assert_array_equal(
        model.predict(np.where(np.arange(203) < 120, np.nan, encode(PATTERNS))), encode(PATTERNS)
    )
    assert (model.energy(encode(PATTERNS)) < model.energy(encode(CUES))).all()


def test_hopfield_matches_hebbian_weights_and_asynchronous_updates():
    patterns, cues = PATTERNS[:, :21], np.random.default_rng(1).choice([-1, 1], (60, 21))
    model = Hopfield().partial_fit(patterns[:3]).partial_fit(patterns[3:])
    # Each of the 8 patterns adds 1 to the diagonal, which must be 0.
    hebbian_sums = patterns.T @ patterns - 8 * np.eye(21)
    np.testing.assert_array_equal(model.weights_, hebbian_sums / 21)
    # The energy is -s @ W @ s / 2, where W is hebbian_sums / 21.
    np.testing.assert_allclose(model.energy(cues), -(cues @ hebbian_sums * cues).sum(1) / 42)
    states = cues.copy()
    # 50 sweeps over the units, in index order.
    for unit in 50 * list(range(21)):
        states[:, unit] *= np.where(states[:, unit] * (states @ hebbian_sums[unit]) < 0, -1, 1)
    np.testing.assert_array_equal(model.predict(cues), states)


def test_hopfield_round_trips_through_save_and_pickle(tmp_path):
    model = Hopfield().fit(PATTERNS > 0)
    mlx.classic.save(model, tmp_path / "model")
    for restored in (mlx.classic.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(restored.predict(CUES > 0), PATTERNS > 0)


@pytest.mark.parametrize("value", [0.5, 0, np.nan, np.inf])
def test_hopfield_reports_position_of_non_binary_value(value):
    with pytest.raises(ValueError, match="at row 1, column 0"):
        Hopfield().fit([[1, -1], [value, 1]])


def test_hopfield_infers_zero_one_encoding_from_all_zero_pattern():
    model = Hopfield().fit([[0, 0, 0, 0]]).partial_fit([[1, 1, 1, 1]])
    assert model.predict([[0, 0, 0, 0]]).tolist() == [[0, 0, 0, 0]]
