"""NumPy reference implementations of the self-organizing map and the neural gases.

Each follows its paper step by step. `W` holds the prototypes, with shape (n_units, n_features).
The functions for the self-organizing map skip NaN values in the samples.
"""

import numpy as np


def compute_squared_distances(x, W):
    """Squared Euclidean distances from `x` to each prototype, over the observed features."""
    differences = x - W
    return (np.nansum if np.isnan(x).any() else np.sum)(differences * differences, axis=-1)


def compute_squared_lattice_distances(shape, lattice="rectangular", wrap=False):
    """Squared distances between the lattice positions of all units. Adjacent units are at 1."""
    row, column = np.divmod(np.arange(np.prod(shape)), shape[1])
    is_hexagonal = lattice == "hexagonal"
    dy, dx = (abs(v - v[:, None]) for v in (row, column + is_hexagonal * (row % 2) / 2))
    if wrap:
        dy, dx = np.minimum(dy, shape[0] - dy), np.minimum(dx, shape[1] - dx)
    # The rows of a hexagonal lattice are sqrt(3) / 2 apart.
    return dx**2 + dy**2 * (0.75 if is_hexagonal else 1)


def compute_neighborhood_weights(squared_lattice_distances, radius, neighborhood):
    ratio = squared_lattice_distances / radius**2
    return {
        "gaussian": np.exp(-ratio / 2),
        "cut_gaussian": np.exp(-ratio / 2) * (ratio <= 1),
        "bubble": 1.0 * (ratio <= 1),
        "epanechnikov": np.maximum(1 - ratio, 0),
    }[neighborhood]


def run_batch_som_epoch(X, sample_weight, W, H):
    """Returns the prototypes after a batch epoch. `H` holds the neighborhood weights."""
    best_units = compute_squared_distances(X[:, None], W).argmin(1)
    weights = H[best_units].T * sample_weight
    weight_sums = weights @ ~np.isnan(X)
    return np.divide(weights @ np.nan_to_num(X), weight_sums, out=W.copy(), where=weight_sums > 0)


def train_online_som(X, W, squared_lattice_distances, radii, learning_rates, neighborhood):
    """Returns the prototypes after one pass. Each sample has a radius and a learning rate."""
    W = W.copy()
    for x, radius, learning_rate in zip(X, radii, learning_rates, strict=True):
        best_unit = compute_squared_distances(x, W).argmin()
        h = compute_neighborhood_weights(squared_lattice_distances[best_unit], radius, neighborhood)
        W += learning_rate * h[:, None] * np.nan_to_num(x - W)
    return W


def train_neural_gas(X, W, learning_rates=(0.5, 0.005), neighborhood_ranges=(10, 0.01)):
    """Returns the prototypes after one pass. Each (initial, final) pair decays geometrically."""
    W, ranks, unit_indices = W.copy(), np.empty(len(W)), np.arange(len(W))
    schedules = (
        np.geomspace(initial, final, len(X), endpoint=False)
        for initial, final in (learning_rates, neighborhood_ranges)
    )
    for x, learning_rate, neighborhood_range in zip(X, *schedules, strict=True):
        differences = x - W
        ranks[np.einsum("ij,ij->i", differences, differences).argsort()] = unit_indices
        W += (learning_rate * np.exp(ranks / -neighborhood_range))[:, None] * differences
    return W


def train_growing_neural_gas(X, max_units, insert_every=100, max_age=50):
    """Returns the prototypes and the edges after one pass."""
    # ages[i, j] is the age of the edge between units i and j, or -1 if there is none.
    W, errors, ages = X[:2].astype(float), np.zeros(2), np.full((2, 2), -1)
    for step, x in enumerate(X, 1):
        differences = x - W
        squared_distances = np.einsum("ij,ij->i", differences, differences)
        best, second_best = squared_distances.argpartition([0, 1])[:2]
        neighbors = np.flatnonzero(ages[best] >= 0)
        ages[best, neighbors] += 1
        errors[best] += squared_distances[best]
        W[best] += 0.1 * differences[best]  # the default learning_rate
        W[neighbors] += 0.006 * differences[neighbors]  # the default neighbor_rate
        ages[best, second_best] = 0
        is_expired = ages[best] > max_age
        ages[best, is_expired] = -1
        ages[:, best] = ages[best]
        if is_expired.any():
            has_edge = (ages >= 0).any(1)
            W, errors, ages = W[has_edge], errors[has_edge], ages[np.ix_(has_edge, has_edge)]
        if step % insert_every == 0 and len(W) < max_units:
            # Split the edge from the unit of largest error to its neighbor of largest error.
            worst = errors.argmax()
            endpoints = [worst, np.where(ages[worst] >= 0, errors, -1).argmax()]
            ages = np.pad(ages, (0, 1), constant_values=-1)
            ages[endpoints, endpoints[::-1]] = -1
            ages[endpoints, -1] = ages[-1, endpoints] = 0
            errors[endpoints] *= 0.5  # the default split_decay
            W, errors = np.r_[W, W[endpoints].mean(0)[None]], np.r_[errors, errors[worst]]
        errors *= 0.9995  # the default error_decay
    return W, np.argwhere(np.triu(ages >= 0))
