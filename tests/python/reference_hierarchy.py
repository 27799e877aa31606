"""Reference implementations of hierarchical clustering, written directly from the definitions."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np

from datasets import reference_distances

LINKAGES = [
    "single",
    "complete",
    "average",
    "weighted",
    "centroid",
    "median",
    "ward",
    "median_pairwise",
]
EUCLIDEAN_LINKAGES = ["ward", "centroid", "median"]


def compute_linkage_distance(a, b, method, D):
    """Distance between clusters `a` and `b`. `D` is the distance matrix of the samples."""
    if method == "centroid":
        return np.linalg.norm(a.centroid - b.centroid)
    if method == "median":
        return np.linalg.norm(a.weighted_centroid - b.weighted_centroid)
    if method == "ward":
        size_factor = np.sqrt(2 / (1 / len(a.rows) + 1 / len(b.rows)))
        return np.linalg.norm(a.centroid - b.centroid) * size_factor
    block = D[a.rows[:, None], b.rows]
    if method == "weighted":
        return a.weights @ block @ b.weights
    reductions = {
        "single": np.min,
        "complete": np.max,
        "average": np.mean,
        "median_pairwise": np.median,
    }
    return reductions[method](block)


def assert_greedy_merges(Z, X, method, D=None):
    """Asserts that each merge of the linkage matrix `Z` joins a closest pair at its distance.

    Unlike a comparison with another linkage matrix, this is valid when distances tie.
    `D` is the distance matrix of the rows of `X`, Euclidean by default.
    """
    n_samples = len(X)
    X = X.astype(float) - X[0]
    D = reference_distances(X, X) if D is None else D
    atol = 1e-14 * np.abs(X).max()

    def make_cluster(rows, weights):
        # `weights` are those of weighted and median linkage: each merge halves them.
        return SimpleNamespace(
            rows=rows,
            weights=weights,
            centroid=X[rows].mean(0),
            weighted_centroid=weights @ X[rows],
        )

    clusters = {row: make_cluster(np.array([row]), np.ones(1)) for row in range(n_samples)}
    distances = {(a, b): D[a, b] for a, b in combinations(range(n_samples), 2)}
    for node, (a, b, height, size) in enumerate(Z.tolist(), n_samples):
        np.testing.assert_allclose(
            [distances[a, b], min(distances.values())], height, rtol=1e-9, atol=atol
        )
        left, right = clusters.pop(a), clusters.pop(b)
        merged = make_cluster(np.r_[left.rows, right.rows], np.r_[left.weights, right.weights] / 2)
        assert len(merged.rows) == size
        del distances[a, b]
        for other, cluster in clusters.items():
            del distances[min(other, a), max(other, a)], distances[min(other, b), max(other, b)]
            distances[other, node] = compute_linkage_distance(cluster, merged, method, D)
        clusters[node] = merged
    assert len(clusters) == 1


def generate_diana_splits(D):
    """Yields (diameter, pair of row sets) for each DIANA split of the distance matrix `D`.

    Ties go to the lowest row index.
    """
    stack = [np.arange(len(D))]
    while stack:
        rows = stack.pop()
        if len(rows) == 1:
            continue
        block = D[np.ix_(rows, rows)]
        in_splinter = np.arange(len(rows)) == block.sum(1).argmax()
        for n_splinter in range(1, len(rows) - 1):
            # BLAS may round the sums of equal rows differently, which would break the tie rule.
            remainder_sums = np.einsum("ij,j->i", block, 1.0 * ~in_splinter)
            splinter_sums = np.einsum("ij,j->i", block, 1.0 * in_splinter)
            # Mean distance to the remainder minus that to the splinter group, times both counts.
            gains = remainder_sums * n_splinter - splinter_sums * (len(rows) - n_splinter - 1)
            gains[in_splinter] = -np.inf
            if gains.max() <= 0:
                break
            in_splinter[gains.argmax()] = True
        splinter, remainder = rows[in_splinter], rows[~in_splinter]
        yield block.max(), frozenset({frozenset(splinter), frozenset(remainder)})
        stack += [splinter, remainder]


def get_split_heights(Z):
    """Maps the pair of row sets of each merge in the linkage matrix `Z` to its height."""
    members = [frozenset({row}) for row in range(len(Z) + 1)]
    heights = {}
    for a, b, height, _ in Z:
        children = members[int(a)], members[int(b)]
        heights[frozenset(children)] = height
        members.append(children[0] | children[1])
    return heights
