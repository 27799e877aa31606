"""Finds the classes and categories of all chunks, so that a classifier encodes each chunk alike."""

from graphlib import CycleError, TopologicalSorter
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlx.classic._attributes import Attributes
from mlx.classic._categories import sort_levels
from mlx.classic._column_encoder import ColumnEncoder
from mlx.classic._frames import get_encoder_attributes, normalize_mixed_input
from mlx.classic._scalars import CATEGORICAL_KINDS
from mlx.classic._targets import encode_batch_classes, encode_classes
from mlx.dask._chunks import Chunk


class ChunkSummary(NamedTuple):
    """The classes and columns of one chunk."""

    row_count: int
    """The number of rows of positive weight."""
    attributes: Attributes
    densities: tuple[str, ...]
    """For naive Bayes, the name of each column's density, or one name for all."""
    classes: NDArray[Any]
    class_totals: NDArray[Any]
    """The sum of the sample weights of each class."""
    is_observed: list[bool]
    """Whether each column has a non-missing value. Empty unless the estimator has categories."""


def summarize_chunk(chunk: Chunk, estimator: Any) -> ChunkSummary:
    """Reads `chunk` as `estimator` would read its training data."""
    classes, encoded_labels = encode_classes(chunk.y)
    if len(encoded_labels) != len(chunk.X):
        raise ValueError(
            f"y must have shape (n_samples,) = ({len(chunk.X)},), got ({len(encoded_labels)},)"
        )
    if hasattr(estimator, "_encode_batch"):
        matrix, densities, attributes = estimator._encode_batch(
            chunk.X, chunk.weights, is_first=True
        )
    else:
        densities, (matrix, attributes) = (), estimator._validate_fit_input(chunk.X)
    weights = chunk.get_row_weights()
    return ChunkSummary(
        row_count=int(np.count_nonzero(weights)),
        attributes=attributes,
        densities=densities,
        classes=classes,
        class_totals=np.bincount(encoded_labels, weights),
        is_observed=(~np.isnan(matrix).all(axis=0)).tolist() if "categories_" in attributes else [],
    )


def merge_attributes(summaries: list[ChunkSummary]) -> Attributes:
    """Returns the fitted attributes, with the union of the chunks' classes and categories."""
    classes = encode_classes(np.concatenate([summary.classes for summary in summaries]))[0]
    attributes = summaries[0].attributes | {"classes_": classes}
    if "categories_" not in attributes:
        return attributes
    kinds, categories = [], []
    for column in range(attributes["n_features_in_"]):
        sources = [summary.attributes for summary in select_observing_chunks(summaries, column)]
        chunk_kinds = {source["column_kinds_"][column] for source in sources}
        if len(chunk_kinds) > 1:
            names = attributes.get("feature_names_in_")
            raise TypeError(
                f"column {column if names is None else names[column]!r} is of the kinds "
                f"{sorted(chunk_kinds)} in different chunks; cast it to one dtype"
            )
        kinds.append(kind := chunk_kinds.pop())
        chunk_categories = [source["categories_"][column] or [] for source in sources]
        levels = _merge_categories(column, chunk_categories)
        categories.append(levels if kind in CATEGORICAL_KINDS else None)
    return attributes | get_encoder_attributes(ColumnEncoder(kinds, categories))


def select_observing_chunks(summaries: list[ChunkSummary], column: int) -> list[ChunkSummary]:
    """Returns the chunks that have a value in `column`, or the first chunk if none has.

    The dtype of an all-missing column does not indicate its kind.
    """
    return [summary for summary in summaries if summary.is_observed[column]] or summaries[:1]


def encode_chunk(chunk: Chunk, estimator: Any, attributes: Attributes) -> tuple[Any, ...]:
    """Returns the matrix, encoded labels and weights, given the result of `merge_attributes`."""
    if "categories_" in attributes:
        encoder = ColumnEncoder(attributes["column_kinds_"], attributes["categories_"])
        matrix = encoder.encode_matrix(normalize_mixed_input(chunk.X), unseen_code=np.nan)
    else:
        matrix = estimator._convert_dense_input(chunk.X)
    return matrix, encode_batch_classes(chunk.y, None, attributes["classes_"])[1], chunk.weights


def _merge_categories(column: int, chunk_categories: list[list[Any]]) -> list[Any]:
    """Returns the union of `chunk_categories`, in an order that is consistent with each list."""
    union = sort_levels(chain.from_iterable(chunk_categories))
    if all(levels == sort_levels(levels) for levels in chunk_categories):
        return union
    sorter: TopologicalSorter[Any] = TopologicalSorter(dict.fromkeys(union, ()))
    for levels in chunk_categories:
        for lower, higher in pairwise(levels):
            sorter.add(higher, lower)
    try:
        return list(sorter.static_order())
    except CycleError as error:
        raise ValueError(
            f"the chunks order the categories {error.args[1][1:]} of column {column} differently"
        ) from error
