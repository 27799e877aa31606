"""Weighted sampling without replacement, over chunks (Efraimidis and Spirakis).

Each row gets a random key, exponentially distributed with its weight as the rate. The rows with
the smallest keys are the sample, so the samples of two chunks merge by selecting again.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import get_tags

from mlx.classic._attributes import Attributes
from mlx.classic._matrices import FloatArray
from mlx.dask._chunks import Chunk, ChunkedDataset, check_finite

type KeyedRows = tuple[FloatArray, FloatArray]
"""A vector of keys, and an array with one row per key."""

type _Sample = tuple[KeyedRows, Attributes]


def sample_rows(
    dataset: ChunkedDataset, estimator: Any, sample_size: int, seed: int
) -> tuple[FloatArray, Attributes]:
    """Returns up to `sample_size` rows, and the fitted attributes that describe the columns."""
    (keys, rows), attributes = dataset.map_reduce(
        partial(_merge_samples, sample_size), _sample_chunk, estimator, sample_size, seed
    )
    return rows[np.argsort(keys)], attributes


def draw_exponential_variates(chunk: Chunk, *seed: int) -> FloatArray:
    """Returns one standard exponential variate per row of `chunk`."""
    return np.random.default_rng([*seed, chunk.chunk_index]).standard_exponential(len(chunk.X))


def select_smallest_keys(count: int, *candidates: KeyedRows) -> KeyedRows:
    """Returns up to `count` of the rows with the smallest finite keys, in input order."""
    keys, rows = (
        candidates[0]
        if len(candidates) == 1
        else map(np.concatenate, zip(*candidates, strict=True))
    )
    indices = (
        np.sort(keys.argpartition(count)[:count]) if len(keys) > count else np.arange(len(keys))
    )
    is_finite = np.isfinite(keys[indices])
    indices = indices[is_finite]
    return keys[indices], rows[indices]


def _sample_chunk(chunk: Chunk, estimator: Any, sample_size: int, seed: int) -> _Sample:
    matrix, attributes = estimator._validate_fit_input(chunk.X)
    check_finite(matrix, get_tags(estimator).input_tags.allow_nan)
    variates, weights = draw_exponential_variates(chunk, seed), chunk.get_row_weights()
    keys = np.divide(variates, weights, out=np.full(len(weights), np.inf), where=weights > 0)
    return select_smallest_keys(sample_size, (keys, matrix)), attributes


def _merge_samples(sample_size: int, left: _Sample, right: _Sample) -> _Sample:
    (left_rows, attributes), (right_rows, _) = left, right
    return select_smallest_keys(sample_size, left_rows, right_rows), attributes
