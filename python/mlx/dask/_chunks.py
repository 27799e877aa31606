"""Map-reduce passes over the row chunks of a Dask collection. Only small results are collected."""

from collections.abc import Callable
from functools import reduce
from numbers import Integral, Real
from operator import add
from typing import Any, NamedTuple

import dask
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from mlx.classic._input import validate_sample_weight
from mlx.classic._matrices import FloatArray
from mlx.dask._alignment import align_blocks, is_frame

# The number of results that one task of the tree reduction merges.
_FAN_IN = 8


class Chunk(NamedTuple):
    """One block of rows, with its targets and sample weights."""

    chunk_index: int
    X: Any
    y: Any
    weights: NDArray[np.float64] | None

    def get_row_weights(self) -> NDArray[np.float64]:
        """Returns `weights`, or ones if there are none."""
        return np.ones(len(self.X)) if self.weights is None else self.weights


class ChunkedDataset:
    """`X`, `y` and `sample_weight`, split into aligned chunks.

    Each pass calls ``function(chunk, *args)`` for every chunk that has a row of nonzero weight.
    """

    def __init__(self, X: Any, y: Any, sample_weight: Any) -> None:
        self._blocks = align_blocks(validate_collection(X), y=y, sample_weight=sample_weight)

    def create_tasks(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """Returns one delayed call per chunk. A chunk without weight gives None."""
        call = dask.delayed(_BoundFunction(function, args), traverse=False)
        return [
            dask.delayed(_process_chunk)(call, chunk_index, *blocks)
            for chunk_index, blocks in enumerate(self._blocks)
        ]

    def map_chunks(self, function: Callable[..., Any], *args: Any) -> list[Any]:
        """Returns the list of the results, in chunk order."""
        return self.map_reduce(add, _call_as_list, function, *args)  # type: ignore[no-any-return]

    def sum_chunks(self, function: Callable[..., Any], *args: Any) -> Any:
        """Returns the sum of the arrays that `function` returns."""
        # An array that was deserialized from a worker may be unaligned or read-only.
        return self.map_reduce(add, function, *args).copy()

    def map_reduce(
        self, merge: Callable[[Any, Any], Any], function: Callable[..., Any], *args: Any
    ) -> Any:
        """Merges the results on the workers, in an order that depends only on the chunking."""
        tasks = self.create_tasks(function, *args)
        while len(tasks) > 1:
            groups = (tasks[start : start + _FAN_IN] for start in range(0, len(tasks), _FAN_IN))
            tasks = [dask.delayed(_merge_results)(merge, *group) for group in groups]
        if (result := tasks[0].compute()) is None:
            raise ValueError("X has no rows with a positive sample_weight")
        return result


def validate_collection(X: Any) -> Any:
    """Checks that `X` is a dense 2-D Dask collection, and rechunks it to complete rows."""
    if not dask.is_dask_collection(X) or getattr(X, "ndim", 0) != 2:
        raise TypeError(f"X must be a 2-D Dask array or a Dask frame, got {type(X).__name__}")
    if issparse(X._meta):
        raise TypeError("X must have dense chunks, got sparse ones; convert each with .toarray()")
    return X if is_frame(X) else X.rechunk({1: -1})


def check_count_parameter(estimator: Any, name: str, min_value: int) -> None:
    """Checks an integer parameter that controls a loop in Python, and never reaches the core."""
    count = getattr(estimator, name)
    if isinstance(count, Real) and not (isinstance(count, Integral) and int(count) >= min_value):
        raise ValueError(f"{name} must be an integer of at least {min_value}, got {count!r}")


def check_finite(matrix: FloatArray, allow_nan: bool) -> None:
    """Checks a chunk before rows are sampled from it.

    The core sees only the sample, so it would miss the value or report a row of the sample.
    """
    is_invalid = np.isinf(matrix) if allow_nan else ~np.isfinite(matrix)
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0]
        value_name = "NaN" if np.isnan(matrix[row, column]) else "infinity"
        raise ValueError(f"X contains {value_name} at row {row}, column {column}")


class _BoundFunction:
    """A function and its arguments, as one object that Dask does not traverse.

    A model among the arguments is therefore sent to each worker only once.
    """

    def __init__(self, function: Callable[..., Any], args: tuple[Any, ...]) -> None:
        self.function, self.args = function, args


def _process_chunk(
    call: _BoundFunction, chunk_index: int, X: Any, y: Any, sample_weight: Any
) -> Any:
    weights = validate_sample_weight(sample_weight, len(X))
    if not len(X) or (weights is not None and not weights.any()):
        return None
    try:
        if weights is not None:
            _check_weights(weights)
        return call.function(Chunk(chunk_index, X, y, weights), *call.args)
    except ValueError as error:
        raise ValueError(f"in chunk {chunk_index}: {error}") from error


def _check_weights(weights: NDArray[np.float64]) -> None:
    """Sampling and class totals use the weights before the core can check them."""
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        row = is_valid.argmin()
        raise ValueError(
            f"sample_weight must be finite and not negative, got {weights[row]} at row {row}"
        )


def _call_as_list(chunk: Chunk, function: Callable[..., Any], *args: Any) -> list[Any]:
    return [function(chunk, *args)]


def _merge_results(merge: Callable[[Any, Any], Any], *results: Any) -> Any:
    nonempty_results = [result for result in results if result is not None]
    return reduce(merge, nonempty_results) if nonempty_results else None
