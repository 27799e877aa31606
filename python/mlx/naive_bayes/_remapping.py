"""Rearranges a model's arrays when a batch adds categories or determines a feature's type."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlx.classic._core import NaiveBayesModel
from mlx.classic._parameters import Fields, Options
from mlx.naive_bayes._base import BERNOULLI, CATEGORICAL, GAUSSIAN, MULTINOMIAL, Densities

type _Categories = list[list[Any] | None]

# The prefix of each density's fields. In each such field, the features are the last axis.
_FIELD_PREFIXES = {GAUSSIAN: "gaussian_", BERNOULLI: "bernoulli_", MULTINOMIAL: "multinomial_"}
_COUNT_FIELDS = {
    GAUSSIAN: "gaussian_weights",
    BERNOULLI: "bernoulli_counts",
    MULTINOMIAL: "multinomial_counts",
}


def find_unobserved_features(model: NaiveBayesModel) -> NDArray[np.bool_]:
    """Return, for each feature, whether all of its counts in `model` are zero."""
    fields = model.get_fields()
    densities = np.array(fields["densities"])
    is_unobserved = np.ones(len(densities), bool)
    for density, name in _COUNT_FIELDS.items():
        if len(indices := np.flatnonzero(densities == density)):
            is_unobserved[indices] = ~fields[name].reshape(-1, len(indices)).any(axis=0)
    is_unobserved[densities == CATEGORICAL] = [not counts.any() for counts in _split_counts(fields)]
    return is_unobserved


def remap_model(
    model: NaiveBayesModel,
    old_categories: _Categories,
    new_categories: _Categories,
    options: Options,
) -> NaiveBayesModel:
    """Return `model` with the densities of `options` and the codes of `new_categories`.

    Only unobserved features may change their density. The result is valid only as the starting
    point of a fit, which recomputes the log-probabilities.
    """
    fields, densities = model.get_fields(), options["densities"]
    changes: Fields = {}
    if densities != fields["densities"]:
        changes |= _remap_densities(fields, options)
    if changes or old_categories != new_categories:
        changes |= _remap_categories(fields, densities, old_categories, new_categories)
    for name, value in changes.items():
        model = model.with_field(name, value)
    return model


def _remap_densities(fields: Fields, options: Options) -> Fields:
    old, new = (np.array(source["densities"]) for source in (fields, options))
    # A fit to one all-missing sample has the new shapes, and the initial value of each field.
    empty_model = NaiveBayesModel.fit(
        np.full((1, len(new)), np.nan), np.zeros(1, np.int32), None, options
    )
    changes = {"densities": options["densities"]}
    for density, prefix in _FIELD_PREFIXES.items():
        was_used, is_used = old == density, new == density
        for name, initial_values in empty_model.get_fields().items():
            if not (name.startswith(prefix) and isinstance(initial_values, np.ndarray)):
                continue
            changes[name] = values = initial_values.copy()
            if was_used.any() and not fields[name].size:  # An older file lacks this field.
                changes[name] = fields[name]
            elif (was_used & is_used).any():
                retained = fields[name].reshape(-1, was_used.sum())[:, is_used[was_used]]
                values.reshape(-1, is_used.sum())[:, was_used[is_used]] = retained
    return changes


def _remap_categories(
    fields: Fields, densities: Densities, old_categories: _Categories, new_categories: _Categories
) -> Fields:
    old_counts = dict(
        zip(_find_categorical_features(fields["densities"]), _split_counts(fields), strict=True)
    )
    no_counts = np.zeros((len(fields["class_count_"]), 0))
    counts_by_feature = []
    for index in _find_categorical_features(densities):
        counts = old_counts.get(index, no_counts)
        if (old := old_categories[index]) and (new := new_categories[index]):
            new_codes = dict(zip(new, range(len(new)), strict=True))
            remapped = np.zeros((len(counts), max(len(new), counts.shape[1])))
            remapped[:, list(map(new_codes.__getitem__, old))] = counts[:, : len(old)]
            counts = remapped
        counts_by_feature.append(counts)
    all_counts = np.hstack([no_counts, *counts_by_feature])
    return {
        "n_categories": np.array([counts.shape[1] for counts in counts_by_feature], np.int64),
        "categorical_counts": all_counts.ravel(),
        "categorical_logs": np.zeros(all_counts.size),
        # The saved name of the C++ member `category_seen`.
        "seen": np.zeros(all_counts.shape[1], np.int32),
    }


def _find_categorical_features(densities: Densities) -> list[int]:
    return [index for index, density in enumerate(densities) if density == CATEGORICAL]


def _split_counts(fields: Fields) -> list[NDArray[np.float64]]:
    """Return an array of shape (n_classes, n_categories) for each categorical feature."""
    counts = fields["categorical_counts"].reshape(len(fields["class_count_"]), -1)
    return np.hsplit(counts, np.cumsum(fields["n_categories"]))[:-1]
