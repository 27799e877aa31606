"""Cluster profiles: sizes, typical values and distinguishing features."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
lazy import pandas as pd

from mlx.classic._column_readers import read_columns
from mlx.classic._formatting import format_single_line
from mlx.classic._labels import encode_labels, find_label_indices, validate_labels
from mlx.classic._scalars import list_labels
from mlx.cluster._feature_summary import FeatureSummary, format_feature_name, format_value

_MIN_TRAIT_STRENGTH = 0.25
_MAX_PRINTED_FEATURES = 8


class Trait(NamedTuple):
    """A feature that distinguishes a cluster. `Description` documents the fields."""

    column: Any
    strength: float
    text: str


class Profile(NamedTuple):
    """The summary of one cluster. `Description` documents the fields."""

    label: Any
    size: int
    share: float
    typical: dict[Any, Any]
    traits: list[Trait]


@dataclass(frozen=True, repr=False)
class Description:
    """The result of `describe`. Printing it shows the profile of every cluster.

    Attributes
    ----------
    clusters : list of named tuples
        One profile per cluster, in the order of the sorted labels, with these fields:

        - `label`: the cluster's label.
        - `size`, `share`: its number of samples, and its fraction of all samples.
        - `typical`: a dict with the median or the most frequent category of each feature.
        - `traits`: the features that distinguish it, strongest first. Each has the feature's name
          (`column`), a `strength` in [0, 1], and a `text`.
    noise_share : float
        The fraction of the samples that are noise.
    """

    clusters: list[Profile]
    noise_share: float

    def to_frame(self) -> Any:
        """Convert the profiles to a data frame. Requires pandas.

        Returns
        -------
        pandas.DataFrame of shape (n_clusters, 3 + n_features)
            The columns "size", "share" and "traits", then the typical value of each feature.
        """
        index = pd.Index([profile.label for profile in self.clusters], name="cluster")
        summary_columns = ["size", "share", "traits"]
        summary_rows = [
            (profile.size, profile.share, "; ".join(trait.text for trait in profile.traits))
            for profile in self.clusters
        ]
        typical = pd.DataFrame([profile.typical for profile in self.clusters], index)
        typical = typical.rename(columns={name: f"{name} (typical)" for name in summary_columns})
        return pd.DataFrame(summary_rows, index, summary_columns).join(typical)

    def __repr__(self) -> str:
        lines = []
        for profile in self.clusters:
            size_text = f"{profile.size:,} row{'s' * (profile.size != 1)}"
            typical_texts = [
                f"{format_feature_name(name)} {format_value(value)}"
                for name, value in profile.typical.items()
            ]
            if len(typical_texts) > _MAX_PRINTED_FEATURES:
                typical_texts[_MAX_PRINTED_FEATURES:] = ["..."]
            lines += [
                f"cluster {format_single_line(profile.label)}: {size_text} ({profile.share:.1%})",
                *(f"  - {trait.text}" for trait in profile.traits),
                f"  typical: {', '.join(typical_texts)}",
            ]
        if self.noise_share > 0:
            lines.append(f"noise: {self.noise_share:.1%}")
        return "\n".join(lines)


def describe(
    X: Any, labels: ArrayLike, *, n_traits: int = 3, noise_label: object = -1
) -> Description:
    """Summarize each cluster in the original units of the features.

    Each cluster is compared with all other clusters on each feature. The strength of an ordered
    feature is the absolute value of Cliff's delta, P(inside > outside) - P(inside < outside). The
    strength of a category, or of missingness, is the difference between its frequencies inside and
    outside the cluster.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
        The samples. A data frame may have categories, dates, missing values, and features that were
        not used for clustering.
    labels : array-like of shape (n_samples,)
        The cluster label of each sample.
    n_traits : int, default=3
        The maximum number of distinguishing features to report per cluster. Features with a
        strength below 0.25 are never reported.
    noise_label : object, default=-1
        Samples with this label are counted as noise, and otherwise excluded.

    Returns
    -------
    Description

    Examples
    --------
    >>> import pandas as pd
    >>> from mlx.cluster import describe
    >>> pets = pd.DataFrame({"kg": [4, 5, 6, 30, 34, 900], "says": [*"mmmww", "moo"]})
    >>> describe(pets, [0, 0, 0, 1, 1, -1], n_traits=1)
    cluster 0: 3 rows (50.0%)
      - kg is low: 5, against 32
      typical: kg 5, says m
    cluster 1: 2 rows (33.3%)
      - kg is high: 32, against 5
      typical: kg 32, says w
    noise: 16.7%
    """
    columns = read_columns(X)
    unique_labels, encoded_labels = encode_labels(validate_labels(labels, "labels"), "labels")
    n_samples = len(columns[0].values)
    if len(encoded_labels) != n_samples:
        raise ValueError(
            f"labels must have length n_samples={n_samples}, got {len(encoded_labels)}"
        )
    if not isinstance(n_traits, Integral) or n_traits < 0:
        raise ValueError(f"n_traits must be a non-negative integer, got {n_traits!r}")
    noise_index = find_label_indices(unique_labels, np.array([noise_label], object))[0]
    is_clustered = encoded_labels != noise_index
    cluster_indices = encoded_labels[is_clustered]
    cluster_sizes = np.bincount(cluster_indices, minlength=len(unique_labels))
    summaries = [
        FeatureSummary(column, is_clustered, cluster_indices, cluster_sizes) for column in columns
    ]
    label_values = list_labels(unique_labels)
    profiles = [
        Profile(
            label=label_values[cluster],
            size=int(cluster_sizes[cluster]),
            share=float(cluster_sizes[cluster] / n_samples),
            typical={summary.name: summary.compute_typical_value(cluster) for summary in summaries},
            traits=_select_traits(summaries, cluster, n_traits),
        )
        for cluster in np.flatnonzero(cluster_sizes).tolist()
    ]
    return Description(profiles, noise_share=float(1 - is_clustered.mean()))


def _select_traits(summaries: list[FeatureSummary], cluster: int, n_traits: int) -> list[Trait]:
    """Return up to `n_traits` traits of `cluster`, strongest first, with ties in feature order."""
    traits = [Trait(summary.name, *summary.compute_contrast(cluster)) for summary in summaries]
    traits.sort(key=lambda trait: -trait.strength)
    return [trait for trait in traits[:n_traits] if trait.strength >= _MIN_TRAIT_STRENGTH]
