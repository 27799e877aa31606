"""Random forests whose trees are fitted to samples of bounded size, each drawn from all chunks."""

from itertools import batched
from math import ceil
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.system import CPU_COUNT
from dask.utils import parse_bytes
from numpy.typing import NDArray
from sklearn.base import clone

from mlx.classic import _core
from mlx.classic._attributes import Attributes
from mlx.classic._targets import encode_batch_classes
from mlx.dask._chunks import Chunk, ChunkedDataset, check_count_parameter, check_finite
from mlx.dask._class_summary import ChunkSummary, encode_chunk, merge_attributes, summarize_chunk

# Each task rank-transforms its sample once, which costs about as much as fitting one tree.
_TREES_PER_TASK = 8
_MIN_SAMPLE_SIZE = 1000
# A bootstrap with this many draws per row contains 95% of a sample.
_MAX_DRAWS_PER_ROW = 3
# A class that most samples lack cannot win a vote, so a rare one is oversampled to this many rows.
_MIN_CLASS_ROWS = 32
# The oversampled classes together take at most this fraction of a sample.
_MAX_OVERSAMPLED_FRACTION = 0.05


class _SamplingPlan(NamedTuple):
    """Poisson sampling in proportion to the weight times the class's factor."""

    class_factors: NDArray[np.float64]
    """The class weights."""
    oversampling: NDArray[np.float64]
    """An additional factor for each class, above 1 only for rare classes."""
    total_weight: float
    row_count: int
    sample_size: int
    seed: int


def fit_forest(estimator: Any, dataset: ChunkedDataset) -> tuple[Any, Attributes]:
    """Returns the core's model and the fitted attributes."""
    for name in ("oob_score", "oob_importance", "warm_start"):
        if value := getattr(estimator, name):
            raise ValueError(f"{name} must be False in mlx.dask.fit, got {value!r}")
    check_count_parameter(estimator, "n_estimators", 1)
    if not isinstance(estimator.n_estimators, int | np.integer):
        raise TypeError(f"n_estimators must be an integer, got {estimator.n_estimators!r}")
    summaries = dataset.map_chunks(summarize_chunk, unfitted := clone(estimator))
    attributes = merge_attributes(summaries)
    options, plan = _plan_fit(unfitted, summaries, attributes)

    sample_count = min(int(estimator.n_estimators), ceil(plan.row_count / plan.sample_size))
    trees_by_sample = np.array_split(np.arange(estimator.n_estimators), sample_count)
    forests = []
    # A sample stays in memory until all chunks are read, so a pass draws only one for each thread.
    for sample_indices in batched(range(sample_count), _count_threads(), strict=False):
        parts = dataset.create_tasks(_draw_rows, unfitted, attributes, plan, sample_indices)
        tasks = []
        for index in sample_indices:
            sample = dask.delayed(_concatenate_parts)(
                [dask.delayed(_select_part)(part, index) for part in parts]
            )
            tasks += [
                dask.delayed(_fit_trees)(sample, options, plan.seed, int(trees[0]), len(trees))
                for trees in batched(trees_by_sample[index], _TREES_PER_TASK, strict=False)
            ]
        forests += dask.compute(*tasks)
    return _core.join_forests(forests), attributes


def _plan_fit(
    estimator: Any, summaries: list[ChunkSummary], attributes: Attributes
) -> tuple[dict[str, Any], _SamplingPlan]:
    """Returns the core's options for one sample, and the plan for drawing the samples."""
    classes = attributes["classes_"]
    chunk_classes = np.concatenate([summary.classes for summary in summaries])
    class_indices = encode_batch_classes(chunk_classes, None, classes)[1]
    class_totals = np.bincount(
        class_indices, np.concatenate([summary.class_totals for summary in summaries])
    )
    options = estimator._build_options(None, attributes)
    # Explicit class weights give the core the class count, even if a sample lacks some classes.
    factors = options["class_weights"] if len(options["class_weights"]) else np.ones(len(classes))
    if options["class_balancing"] == "balanced":
        factors = np.divide(class_totals.mean(), class_totals, out=factors, where=class_totals > 0)
        options["class_balancing"] = "none"
    if not (total_weight := float(class_totals @ factors)) > 0:
        raise ValueError(
            f"class_weight must give the samples a positive total weight, got {total_weight}"
        )
    options |= {"class_weights": factors, "n_jobs": 1, "progress": None}

    row_counts = [summary.row_count for summary in summaries]
    row_count = sum(row_counts)
    sample_size = min(
        row_count, max(*row_counts, _get_default_sample_size(attributes["n_features_in_"]))
    )
    if sample_size < row_count and estimator.bootstrap:
        max_samples = estimator.max_samples
        if max_samples is None:
            options["max_samples"] = min(row_count, _MAX_DRAWS_PER_ROW * sample_size)
        elif isinstance(max_samples, float | np.floating) and max_samples > 0:
            # The core interprets the fraction relative to the sample, not to the data set.
            options["max_samples"] = float(
                min(float(max_samples) * row_count / sample_size, _MAX_DRAWS_PER_ROW)
            )
    oversampling = _compute_oversampling(
        class_totals * factors / total_weight, sample_size, row_count
    )
    seed = options["random_state"]
    return options, _SamplingPlan(factors, oversampling, total_weight, row_count, sample_size, seed)


def _compute_oversampling(
    class_fractions: NDArray[np.float64], sample_size: int, row_count: int
) -> NDArray[np.float64]:
    """Returns a factor per class. At its maximum, a sample contains all rows of that class."""
    min_fraction = min(
        _MIN_CLASS_ROWS / sample_size, _MAX_OVERSAMPLED_FRACTION / len(class_fractions)
    )
    with np.errstate(divide="ignore"):
        return np.clip(min_fraction / class_fractions, 1, row_count / sample_size)


def _get_default_sample_size(feature_count: int) -> int:
    """Returns the row count that fills half a Dask chunk, with 64 bytes per row for the tree."""
    chunk_bytes = parse_bytes(dask.config.get("array.chunk-size"))
    return max(_MIN_SAMPLE_SIZE, chunk_bytes // 2 // (8 * feature_count + 64))


def _count_threads() -> int:
    """Returns the number of tasks that the current scheduler runs at once."""
    client: Any = getattr(dask.base.get_scheduler(), "__self__", None)
    cluster_threads = sum(client.nthreads().values()) if hasattr(client, "nthreads") else 0
    return int(cluster_threads or dask.config.get("num_workers", None) or CPU_COUNT)


def _draw_rows(
    chunk: Chunk,
    estimator: Any,
    attributes: Attributes,
    plan: _SamplingPlan,
    sample_indices: tuple[int, ...],
) -> dict[int, tuple[Any, ...]]:
    """Returns the chunk's rows, labels and weights for each sample in `sample_indices`."""
    matrix, labels, _ = encode_chunk(chunk, estimator, attributes)
    check_finite(matrix, allow_nan=True)
    weights = chunk.get_row_weights()
    if plan.sample_size == plan.row_count:
        rows = np.flatnonzero(weights)
        return dict.fromkeys(sample_indices, (matrix[rows], labels[rows], weights[rows]))
    weights = weights * plan.oversampling[labels]
    fractions = weights * plan.class_factors[labels] / plan.total_weight
    probabilities = np.minimum(1, plan.sample_size * fractions)
    parts = {}
    for index in sample_indices:
        generator = np.random.default_rng([plan.seed, index, chunk.chunk_index])
        rows = np.flatnonzero(generator.random(len(matrix)) < probabilities)
        # Inverse probability weights (Horvitz and Thompson), scaled to the size of the sample.
        scales = plan.sample_size / plan.row_count / probabilities[rows]
        parts[index] = matrix[rows], labels[rows], weights[rows] * scales
    return parts


def _select_part(parts: dict[int, tuple[Any, ...]] | None, index: int) -> tuple[Any, ...] | None:
    return None if parts is None else parts[index]


def _concatenate_parts(parts: list[tuple[Any, ...] | None]) -> tuple[Any, ...]:
    return tuple(map(np.concatenate, zip(*filter(None, parts), strict=True)))


def _fit_trees(
    sample: tuple[Any, ...], options: dict[str, Any], seed: int, first_tree: int, tree_count: int
) -> Any:
    task_options = {"n_estimators": tree_count, "random_state": (seed + first_tree * 2**32) % 2**64}
    # An array that was deserialized from another worker may be unaligned.
    matrix, labels, weights = (np.require(array, requirements=["A", "C"]) for array in sample)
    return _core.ForestModel.fit(matrix, labels, weights, options | task_options, None)
