"""Compares each cluster with the other clusters on one feature, for `describe`."""

from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlx.classic._column_data import Column
from mlx.classic._formatting import format_single_line


class Contrast(NamedTuple):
    """How a cluster differs from the rest. Tuple order ranks by strength, with ties by text."""

    strength: float
    text: str


class FeatureSummary:
    """One-vs-rest statistics of one feature. "Rest" means the samples of all other clusters.

    Parameters
    ----------
    column : Column
        The feature, including the noise samples.
    is_clustered : ndarray of shape (n_samples,)
        False for noise.
    labels : ndarray of shape (n_clustered,)
        The cluster index of each sample that is not noise.
    cluster_sizes : ndarray of shape (n_clusters,)
    """

    def __init__(
        self,
        column: Column,
        is_clustered: NDArray[np.bool_],
        labels: NDArray[Any],
        cluster_sizes: NDArray[Any],
    ) -> None:
        if column.kind == "number" and column.has_large_integers():
            column = column._replace(kind="ordinal")  # Ranks are exact where float64 would round.
        self.name = column.name
        self._kind = column.kind
        self._is_nominal = column.kind in ("nominal", "boolean")
        self._categories = (
            column.list_categories() if column.kind in ("nominal", "ordinal", "boolean") else None
        )
        values = (
            column.to_float_array()
            if self._categories is None
            else column.encode_categories(self._categories, np.nan)
        )[is_clustered]

        n_clusters = len(cluster_sizes)
        is_observed = ~np.isnan(values)
        order = np.argsort(values[is_observed])
        self._sorted_values, labels = values[is_observed][order], labels[is_observed][order]
        # The numbers of non-missing values in each cluster and in its rest.
        counts = np.bincount(labels, minlength=n_clusters)
        self._counts, self._rest_counts = counts, (len(labels) - counts).clip(1)
        # For each cluster, the ascending indices of its members in _sorted_values.
        self._member_indices = np.split(
            np.argsort(labels.astype(np.min_scalar_type(n_clusters)), kind="stable"),
            counts.cumsum()[:-1],
        )

        # Cliff's delta, P(cluster > rest) - P(cluster < rest), from the Mann-Whitney U statistic.
        _, first_indices, tie_counts = np.unique(
            self._sorted_values, return_index=True, return_counts=True
        )
        midranks = np.repeat(first_indices + (tie_counts - 1) / 2, tie_counts)
        u_statistics = np.bincount(labels, midranks, n_clusters) - counts * (counts - 1) / 2
        self._cliffs_deltas = 2 * u_statistics / (counts.clip(1) * self._rest_counts) - 1

        rest_sizes = cluster_sizes.sum() - cluster_sizes
        rest_missing_counts = (~is_observed).sum() - (cluster_sizes - counts)
        self._missing_fractions = 1 - counts / cluster_sizes.clip(1)
        self._rest_missing_fractions = rest_missing_counts / rest_sizes.clip(1)
        self._is_only_cluster = rest_sizes == 0

    def compute_typical_value(self, cluster: int) -> Any:
        """Return the mode of a nominal feature or else the median. None if all are missing."""
        values = self._sorted_values[self._member_indices[cluster]]
        if not len(values):
            return None
        if self._is_nominal:
            return self._decode_value(np.bincount(values.astype(int)).argmax())
        return self._decode_value(self._compute_median(values))

    def compute_contrast(self, cluster: int) -> Contrast:
        """Return the stronger of the differences in the values and in the missing fraction."""
        fraction = self._missing_fractions[cluster]
        rest_fraction = self._rest_missing_fractions[cluster]
        contrast = Contrast(
            abs(fraction - rest_fraction),
            f"is missing {_format_fractions(fraction, rest_fraction)}",
        )
        if 0 < self._counts[cluster] < len(self._sorted_values):
            compare_values = self._compare_categories if self._is_nominal else self._compare_ranks
            contrast = max(contrast, compare_values(cluster))
        strength = 0 if self._is_only_cluster[cluster] else float(contrast.strength)
        return Contrast(strength, f"{format_feature_name(self.name)} {contrast.text}")

    def _compare_categories(self, cluster: int) -> Contrast:
        """Find the category that is most overrepresented in `cluster`."""
        values = self._sorted_values
        codes, counts = np.unique(values[self._member_indices[cluster]], return_counts=True)
        total_counts = np.searchsorted(values, codes, "right") - np.searchsorted(values, codes)
        fractions = counts / self._counts[cluster]
        rest_fractions = (total_counts - counts) / self._rest_counts[cluster]
        best = (fractions - rest_fractions).argmax()
        category = format_value(self._decode_value(codes[best]))
        return Contrast(
            fractions[best] - rest_fractions[best],
            f"is {category} {_format_fractions(fractions[best], rest_fractions[best])}",
        )

    def _compare_ranks(self, cluster: int) -> Contrast:
        """Use Cliff's delta as the strength, and the two medians as the text if they agree."""
        member_indices, n_rest = self._member_indices[cluster], self._rest_counts[cluster]
        # Locate the two middle values of the rest without copying it.
        middle_ranks = np.array([(n_rest - 1) // 2, n_rest // 2])
        n_rest_before_member = member_indices - np.arange(len(member_indices))
        middle_indices = middle_ranks + np.searchsorted(n_rest_before_member, middle_ranks, "right")
        rest_median = self._compute_median(self._sorted_values[middle_indices])
        median = self._compute_median(self._sorted_values[member_indices])

        delta = self._cliffs_deltas[cluster]
        if median == rest_median or (median > rest_median) != (delta > 0):
            return Contrast(abs(delta), self._format_tail_fractions(cluster, rest_median))
        value, rest_value = self._decode_value(median), self._decode_value(rest_median)
        text, rest_text = format_value(value), format_value(rest_value)
        if text == rest_text:  # Rounding hides the difference.
            text, rest_text = str(value), str(rest_value)
        lower, higher = ("early", "late") if self._kind == "date" else ("low", "high")
        direction = higher if delta > 0 else lower
        return Contrast(abs(delta), f"is {direction}: {text}, against {rest_text}")

    def _format_tail_fractions(self, cluster: int, threshold: float) -> str:
        """Report the fractions above or below `threshold`, whichever differ more."""
        values, candidates = self._sorted_values, []
        for direction, in_tail in (("above", values > threshold), ("below", values < threshold)):
            count = in_tail[self._member_indices[cluster]].sum()
            fraction = count / self._counts[cluster]
            rest_fraction = (in_tail.sum() - count) / self._rest_counts[cluster]
            fractions_text = _format_fractions(fraction, rest_fraction)
            candidates.append((abs(fraction - rest_fraction), direction, fractions_text))
        _, direction, fractions_text = max(candidates)
        return f"is {direction} {format_value(self._decode_value(threshold))} {fractions_text}"

    def _compute_median(self, sorted_values: NDArray[Any]) -> float:
        """Return the median. For features other than numbers, return the lower median."""
        n = len(sorted_values)
        lower, upper = sorted_values[(n - 1) // 2], sorted_values[n // 2]
        return float(lower / 2 + upper / 2 if self._kind == "number" else lower)

    def _decode_value(self, value: Any) -> Any:
        """Convert a category index or a number of seconds back to the type of the feature."""
        if self._categories is not None:
            category = self._categories[int(value)]
            return bool(category) if self._kind == "boolean" else category
        time_type = {"date": np.datetime64, "duration": np.timedelta64}.get(self._kind)
        return value if time_type is None else time_type(round(value * 1e3), "ms")


def format_feature_name(name: Any) -> str:
    return f"column {name}" if isinstance(name, Integral) else format_single_line(name)


def format_value(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 else f"{value:.6g}"
    return "missing" if value is None else format_single_line(value)


def _format_fractions(fraction: float, rest_fraction: float) -> str:
    return f"in {fraction:.0%}, against {rest_fraction:.0%}"
