"""Applies the core's outlier rule to all chunks together."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mlx.classic import _core
from mlx.classic._matrices import FloatArray
from mlx.dask._chunks import Chunk, ChunkedDataset
from mlx.dask._sampling import KeyedRows, select_smallest_keys

type DistanceFunction = Callable[[Chunk], FloatArray]
"""Returns each row's squared distance from a point near the median of the data."""

# The rule reads the sqrt(n) / 3 farthest rows, so this is exact up to 150 million rows.
_TAIL_SIZE = 4096


class OutlierFilter(NamedTuple):
    """Treats a row as an outlier if its squared distance exceeds `threshold`."""

    compute_squared_distances: DistanceFunction
    threshold: float

    def exclude_outliers(self, chunk: Chunk) -> Chunk:
        """Returns `chunk` with a weight of 0 for each outlier."""
        if self.threshold == np.inf:
            return chunk
        is_inlier = self.compute_squared_distances(chunk) <= self.threshold
        return chunk._replace(weights=chunk.get_row_weights() * is_inlier)


class _DistanceTail(NamedTuple):
    farthest: KeyedRows
    """The negated squared distances of the farthest rows, and their weights."""
    total_weight: float
    row_count: int


def fit_outlier_filter(
    dataset: ChunkedDataset, compute_squared_distances: DistanceFunction
) -> OutlierFilter:
    """Computes the outlier threshold in one pass over `dataset`."""
    tail = dataset.map_reduce(_merge_tails, _find_tail, compute_squared_distances)
    keys, weights = tail.farthest
    # One entry at distance 0 represents all rows outside the tail.
    remaining_weight = max(tail.total_weight - weights.sum(), 0)
    threshold = _core.compute_outlier_threshold(
        np.r_[-keys, 0], np.r_[weights, remaining_weight], tail.row_count
    )
    return OutlierFilter(compute_squared_distances, threshold)


def _find_tail(chunk: Chunk, compute_squared_distances: DistanceFunction) -> _DistanceTail:
    weights = chunk.get_row_weights()
    keys = np.where(weights > 0, -compute_squared_distances(chunk), np.inf)
    farthest = select_smallest_keys(_TAIL_SIZE, (keys, weights))
    return _DistanceTail(farthest, weights.sum(), int(np.count_nonzero(weights)))


def _merge_tails(left: _DistanceTail, right: _DistanceTail) -> _DistanceTail:
    return _DistanceTail(
        select_smallest_keys(_TAIL_SIZE, left.farthest, right.farthest),
        left.total_weight + right.total_weight,
        left.row_count + right.row_count,
    )
