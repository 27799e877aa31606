"""Pairs each chunk of X with the same rows of y and sample_weight.

Dask optimizes each collection separately: it pushes a column selection below a shuffle, which then
runs once per collection, and it fuses Parquet partitions according to the selected columns. Either
breaks the correspondence of rows, so the collections are converted to tasks together.
"""

from itertools import pairwise
from typing import Any

import dask
import numpy as np
from dask.delayed import Delayed
lazy import dask.dataframe as dd

from mlx.classic._input import check_no_masked_values
from mlx.classic._labels import convert_to_array
from mlx.dask._row_order import RowOrder, inspect_row_order, order_disk_shuffles


def is_frame(X: Any) -> bool:
    """Returns whether `X` is a Dask frame or series, without importing `dask.dataframe`."""
    return hasattr(X, "map_partitions")


def get_blocks(collection: Any, optimize_graph: bool = True) -> list[Delayed]:
    """Returns one delayed object for each chunk of a Dask array or frame."""
    blocks = collection.to_delayed(optimize_graph=optimize_graph)
    return list(blocks if is_frame(collection) else blocks.ravel())


def align_blocks(X: Any, **vectors: Any) -> list[tuple[Any, ...]]:
    """Returns a tuple per chunk: its task, and the task of the same rows of each vector or None."""
    provided_vectors = {name: vector for name, vector in vectors.items() if vector is not None}
    collections = {"X": X} | {
        name: vector for name, vector in provided_vectors.items() if dask.is_dask_collection(vector)
    }
    frames = {
        name: frame
        for name, frame in collections.items()
        if is_frame(X) and is_frame(frame) and frame.npartitions == X.npartitions
    }
    blocks = _get_joint_blocks(frames) if len(frames) > 1 else {}
    unaligned = [name for name in provided_vectors if name not in blocks]
    # Unoptimized arrays keep the tasks that they have in common. A frame is optimized, to match
    # any array derived from it, whose graph contains the optimized frame.
    blocks |= {
        name: get_blocks(collection, optimize_graph=is_frame(collection) or len(collections) == 1)
        for name, collection in collections.items()
        if name not in blocks
    }
    if unaligned:
        # Optimizing an array would merge the layers of its graph.
        orders = {
            name: inspect_row_order(blocks[name] if is_frame(value) else get_blocks(value, False))
            for name, value in collections.items()
        }
        for name in unaligned:
            _check_row_order(name, orders["X"], orders.get(name, RowOrder()))
        names_to_count = ["X", *(name for name in unaligned if name in collections)]
        if len(names_to_count) > 1:
            blocks = {name: order_disk_shuffles(tasks) for name, tasks in blocks.items()}
        (lengths,) = dask.compute(
            {name: _get_block_lengths(collections[name], blocks[name]) for name in names_to_count}
        )
        for name in unaligned:
            if name not in collections:
                check_no_masked_values(provided_vectors[name], name)
                values = convert_to_array(provided_vectors[name])
                _check_row_count(name, len(values), lengths["X"])
                parts = np.split(values, np.cumsum(lengths["X"])[:-1])
                blocks[name] = [dask.delayed(part, traverse=False) for part in parts]
            elif lengths[name] != lengths["X"]:
                _check_row_count(name, sum(lengths[name]), lengths["X"])
                x_shuffles, vector_shuffles = orders["X"].shuffle_names, orders[name].shuffle_names
                if x_shuffles - vector_shuffles and vector_shuffles - x_shuffles:
                    raise ValueError(
                        f"X and {name} come from separate shuffles with different chunks, so "
                        "their rows do not correspond; pass both as columns of one Dask frame"
                    )
                blocks[name] = _rechunk_blocks(blocks[name], lengths[name], lengths["X"])
    none_blocks = [None] * len(blocks["X"])
    return list(zip(*(blocks.get(name, none_blocks) for name in ("X", *vectors)), strict=True))


def _check_row_order(name: str, x_order: RowOrder, order: RowOrder) -> None:
    if x_order.may_differ_from(order):
        raise ValueError(
            f"the rows of X and {name} may not correspond: after a shuffle, merge, sort or "
            "group-by, Dask's row order can change between computations. Pass both as columns "
            f"of one Dask frame, or persist the frame before taking X and {name} from it"
        )


def _get_joint_blocks(frames: dict[str, Any]) -> dict[str, list[Delayed]]:
    """Optimizes the frames as one expression, which reads and shuffles their columns once."""
    combined = dd.map_partitions(
        _make_tuple,
        *frames.values(),
        meta=(None, object),
        align_dataframes=False,
        enforce_metadata=False,
        transform_divisions=False,
    )
    # Fused Parquet partitions change the rows that `random_split` selects, so the plan must be that
    # of any other computation. Frames from separate reads may be fused differently, however.
    optimized = combined.optimize(fuse=False)
    is_aligned = len({frame.npartitions for frame in optimized.expr.dependencies()}) == 1
    tuples = get_blocks(optimized if is_aligned else combined.simplify(), optimize_graph=False)
    return {name: [block[index] for block in tuples] for index, name in enumerate(frames)}


def _make_tuple(*values: Any) -> tuple[Any, ...]:
    return values


def _get_block_lengths(collection: Any, blocks: list[Delayed]) -> list[Any]:
    """Returns the row count of each block, which is delayed if Dask does not know it."""
    if is_frame(collection) or np.isnan(collection.shape[0]):
        return [dask.delayed(len)(block) for block in blocks]
    return list(collection.chunks[0])


def _check_row_count(name: str, row_count: int, chunk_lengths: list[int]) -> None:
    if row_count != sum(chunk_lengths):
        raise ValueError(f"{name} has {row_count} rows, but X has {sum(chunk_lengths)}")


def _rechunk_blocks(
    blocks: list[Delayed], lengths: list[int], new_lengths: list[int]
) -> list[Delayed]:
    """Splits and concatenates `blocks`, which have `lengths` rows, into `new_lengths` rows."""
    starts = np.cumsum([0, *lengths])
    rechunked = []
    for start, stop in pairwise(np.cumsum([0, *new_lengths])):
        overlap_starts, overlap_stops = np.maximum(starts[:-1], start), np.minimum(starts[1:], stop)
        overlapping = np.flatnonzero(overlap_starts < overlap_stops)
        parts = [
            dask.delayed(_slice_rows)(blocks[i], max(start - starts[i], 0), stop - starts[i])
            for i in overlapping
        ]
        rechunked.append(dask.delayed(np.concatenate)(parts or [[]]))
    return rechunked


def _slice_rows(block: Any, start: int, stop: int) -> Any:
    return convert_to_array(block)[start:stop]
