"""Seeded synthetic data, small reference data sets, and reference distances."""

from pathlib import Path

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import haversine_distances

DATA_DIRECTORY = Path(__file__).parents[1] / "data"
EARTH_RADIUS_METERS = 6_371_008.8

FAITHFUL = np.loadtxt(DATA_DIRECTORY / "faithful.txt")
RUSPINI = np.loadtxt(DATA_DIRECTORY / "ruspini.txt")

# Gross national product and percentage of agricultural workers in 12 European countries
# (Eurostat 1993).
AGRICULTURE = np.c_[
    [16.8, 21.3, 18.7, 5.9, 11.4, 17.8, 10.9, 16.6, 21, 16.4, 7.8, 14],
    [2.7, 5.7, 3.5, 22.2, 10.9, 6, 14, 8.5, 3.5, 4.3, 17.4, 2.3],
]

# The values of `kind` in `make_edge_case_data`.
EDGE_CASES = [
    "blobs",
    "noise",
    "offset",
    "lattice",
    "duplicates",
    "heavy_tails",
    "mixed_scales",
    "low_rank",
    "distant_clusters",
]


def make_blobs(n_samples=300, n_features=4, n_clusters=3, dtype=np.float64, center_std=4.0, seed=0):
    """Returns `(X, y)`: Gaussian clusters of unit variance, with sample i in cluster i % k.

    `center_std` is the standard deviation of the centers, so a smaller value gives more overlap.
    """
    rng = np.random.default_rng(seed)
    y = np.arange(n_samples) % n_clusters
    centers = rng.normal(0, center_std, (n_clusters, n_features))
    X = centers[y] + rng.normal(size=(n_samples, n_features))
    return X.astype(dtype), y


def make_edge_case_data(kind, n_samples, n_features, dtype=np.float64, seed=0):
    """Returns a matrix that stresses precision, tie-breaking or pruning. See `EDGE_CASES`."""
    rng = np.random.default_rng(seed)
    X = make_blobs(n_samples, n_features, 7, center_std=2, seed=seed)[0]
    return {
        "blobs": X,
        "noise": rng.normal(size=X.shape),
        "offset": X + (1e4 if dtype == np.float32 else 1.7e9),
        "lattice": rng.integers(0, 5, X.shape),
        "duplicates": X[rng.integers(0, n_samples // 5, n_samples)],
        "heavy_tails": rng.standard_cauchy(X.shape),
        "mixed_scales": X * 10.0 ** (np.arange(n_features) % 7 - 3),
        "low_rank": X[:, :3] @ rng.normal(size=(min(n_features, 3), n_features)) + 0.01 * X,
        "distant_clusters": (
            X + 1e5 * rng.normal(size=(3, n_features))[rng.integers(0, 3, n_samples)]
        ),
    }[kind].astype(dtype)


def reference_distances(X, Y, metric="euclidean", **params):
    """Returns SciPy's pairwise distances, computed in float64 from the stored values."""
    if metric == "great_circle":
        return EARTH_RADIUS_METERS * haversine_distances(np.radians(X), np.radians(Y))
    return cdist(X, Y, "cityblock" if metric == "manhattan" else metric, **params)
