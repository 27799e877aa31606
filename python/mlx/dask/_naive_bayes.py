"""Naive Bayes over chunks: fits a model to each chunk, and merges their counts exactly."""

from functools import partial
from typing import Any

from sklearn.base import clone

from mlx.classic import _core
from mlx.classic._attributes import Attributes
from mlx.dask._chunks import Chunk, ChunkedDataset
from mlx.dask._class_summary import (
    ChunkSummary,
    encode_chunk,
    merge_attributes,
    select_observing_chunks,
    summarize_chunk,
)


def fit_naive_bayes(estimator: Any, dataset: ChunkedDataset) -> tuple[Any, Attributes]:
    """Returns the core's model and the fitted attributes, after two passes over `dataset`."""
    unfitted = clone(estimator)
    summaries = dataset.map_chunks(summarize_chunk, unfitted)
    attributes = merge_attributes(summaries)
    classes = attributes["classes_"]
    options = estimator._build_options(None, attributes)
    densities = _merge_densities(summaries, attributes)
    options |= {"densities": densities, "n_classes": len(classes), "n_jobs": 1}
    merge = partial(_merge_models, options)
    return dataset.map_reduce(merge, _fit_chunk, unfitted, attributes, options), attributes


def _merge_densities(summaries: list[ChunkSummary], attributes: Attributes) -> tuple[str, ...]:
    """Takes each column's density from the first chunk that has a value in that column."""
    if "categories_" not in attributes:
        return summaries[0].densities
    sources = (
        select_observing_chunks(summaries, column)[0].densities
        for column in range(attributes["n_features_in_"])
    )
    # A single name applies to all columns.
    return tuple(densities[column % len(densities)] for column, densities in enumerate(sources))


def _fit_chunk(
    chunk: Chunk, estimator: Any, attributes: Attributes, options: dict[str, Any]
) -> Any:
    matrix, encoded_labels, weights = encode_chunk(chunk, estimator, attributes)
    return _core.NaiveBayesModel.fit(matrix, encoded_labels, weights, options, None)


def _merge_models(options: dict[str, Any], left: Any, right: Any) -> Any:
    return _core.merge_naive_bayes(left, right, options)
