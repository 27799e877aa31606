"""Maps samples to plot coordinates: selected features, or principal components."""

from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlx.classic._column_data import Column
from mlx.classic._column_readers import read_columns
from mlx.classic._containers import normalize_container, wrap_frame
from mlx.classic._formatting import format_seconds_as_time
from mlx.plot._inputs import subsample_indices
from mlx.plot._style import format_label

_MAX_PCA_SAMPLES = 2000
_MAX_ONE_HOT_CATEGORIES = 12
_MAX_CATEGORY_TICKS = 30
_SECONDS_PER_DAY = 86_400


def find_feature_index(column: Any, feature_names: list[Any]) -> int:
    """Resolve `column`, a feature name or a possibly negative index, to an index."""
    n_features = len(feature_names)
    if column in feature_names:
        return feature_names.index(column)
    if isinstance(column, Integral) and -n_features <= int(column) < n_features:
        return int(column) % n_features
    raise ValueError(
        f"columns must contain indices below {n_features} or feature names such as "
        f"{feature_names[:8]}, got {column!r}"
    )


def format_feature_name(name: Any) -> str:
    return f"column {name}" if isinstance(name, Integral) else format_label(name)


class EncodedFeatures:
    """The features of `X` as numeric arrays. A category is encoded as its index.

    Attributes
    ----------
    columns : list of Column
        The features before encoding.
    names : list
        The column names of a data frame, or else `model.feature_names_in_`, or else the indices.
    categories : list
        The categories of each feature, or None if it is not categorical.
    values : list of ndarray of shape (n_samples,)
        The encoded values of each feature, with NaN for missing values.
    is_mixed : bool
        Whether any feature is not a plain number.
    """

    def __init__(self, X: Any, model: Any = None) -> None:
        X = normalize_container(X)
        self.columns = read_columns(X)
        self.names = [column.name for column in self.columns]
        if wrap_frame(X) is None:
            self.names = list(getattr(model, "feature_names_in_", self.names))
        self.categories = [
            column.list_categories() if _is_categorical(column) else None for column in self.columns
        ]
        self.values = [
            column.to_float_array()
            if categories is None
            else column.encode_categories(categories, np.nan)
            for column, categories in zip(self.columns, self.categories, strict=True)
        ]
        self.is_mixed = any(column.kind != "number" for column in self.columns)

    def make_projections(self, columns: Any, *, scale_mixed: bool = True) -> list[Projection]:
        """Return one projection per subplot. `columns` is the parameter of `clusters`.

        With `scale_mixed`, mixed features are brought to a common scale before PCA.
        """
        make_projection = partial(Projection, self, is_scaled=scale_mixed and self.is_mixed)
        if columns is None:
            return [make_projection(range(len(self.names)) if len(self.names) <= 2 else 2)]
        if isinstance(columns, str):
            return [make_projection([columns])]
        if isinstance(columns, Integral) or np.ndim(columns[0]) == 0:
            return [make_projection(columns)]
        return [make_projection(subplot_columns) for subplot_columns in columns]


class Projection:
    """A linear map from the features to the two or three axes of a plot.

    Parameters
    ----------
    features : EncodedFeatures
    columns : int or sequence
        The number of principal components, or the names or indices of the features to plot.
    is_scaled : bool
        Whether PCA uses the features divided by their range, with categories one-hot encoded.

    Attributes
    ----------
    points : ndarray of shape (n_samples, n_dims)
        The plot coordinates of the samples.
    matrix : ndarray of shape (n_features, n_dims)
        The projection matrix.
    feature_indices : list of int
        The feature on each axis. Empty for principal components.
    """

    points: NDArray[Any]
    matrix: NDArray[Any]

    def __init__(self, features: EncodedFeatures, columns: Any, *, is_scaled: bool) -> None:
        self._features = features
        self.feature_indices = (
            []
            if isinstance(columns, Integral)
            else [find_feature_index(column, features.names) for column in columns]
        )
        if (len(self.feature_indices) or columns) not in (1, 2, 3):
            raise ValueError(f"columns must specify two or three axes, got {columns!r}")
        if self.feature_indices:
            self._select_features()
        else:
            self._fit_principal_components(columns, is_scaled)
        if self.points.shape[1] == 1:  # A strip plot: vertical jitter avoids overplotting.
            self.points = np.c_[self.points, _generate_jitter(len(self.points), seed=1)]
            self.matrix = np.c_[self.matrix, 0 * self.matrix]

    def transform(self, X: Any) -> NDArray[Any]:
        """Return the plot coordinates of other points in feature space, such as centers."""
        return np.asarray((X - self._mean) @ self.matrix)

    def label_axes(self, ax: Any) -> None:
        """Set the axis labels, and the tick labels of categorical and temporal features."""
        axes: list[Any] = [ax.xaxis, ax.yaxis, getattr(ax, "zaxis", None)]
        for axis, label in zip(axes, self._axis_labels, strict=False):
            axis.set_label_text(label)
        for axis, index in zip(axes, self.feature_indices, strict=False):
            kind = self._features.columns[index].kind
            categories = [False, True] if kind == "boolean" else self._features.categories[index]
            if categories is not None and len(categories) <= _MAX_CATEGORY_TICKS:
                tick_labels = [format_label(category, 16) for category in categories]
                axis.set_ticks(range(len(categories)), tick_labels)
            elif kind in ("date", "duration"):
                lower, upper = axis.get_view_interval()
                resolution = _SECONDS_PER_DAY if upper - lower > 20 * _SECONDS_PER_DAY else 1
                axis.set_major_formatter(partial(_format_time_tick, kind, resolution))
                axis.get_major_locator().set_params(nbins=4)
        if len(self._axis_labels) == 1:
            ax.set_yticks([])

    def _select_features(self) -> None:
        features, indices = self._features, self.feature_indices
        self.points = np.column_stack([features.values[index] for index in indices]).astype(float)
        for axis, index in enumerate(indices):
            column = features.columns[index]
            if _is_categorical(column) or column.kind == "boolean":
                self.points[:, axis] += _generate_jitter(len(self.points), seed=axis)
        self._mean = np.zeros(len(features.names))
        self.matrix = (np.arange(len(features.names))[:, None] == indices).astype(float)
        self._axis_labels = [format_feature_name(features.names[index]) for index in indices]

    def _fit_principal_components(self, n_components: int, is_scaled: bool) -> None:
        """Fit PCA on a subsample. Missing values are imputed with the mean."""
        features = self._features
        X = _scale_mixed_features(features) if is_scaled else np.column_stack(features.values)
        subsample = X[subsample_indices(len(X), _MAX_PCA_SAMPLES)].astype(float)
        is_finite = np.isfinite(subsample)
        self._mean = np.where(is_finite, subsample, 0).sum(axis=0) / is_finite.sum(axis=0).clip(1)
        centered = np.where(is_finite, subsample - self._mean, 0)
        # Zero rows let the SVD return n_components even if there are fewer samples.
        padded = np.r_[centered, np.zeros((n_components, len(self._mean)))]
        _, singular_values, components = np.linalg.svd(padded, full_matrices=False)
        components = components[:n_components]
        # The SVD leaves the signs arbitrary. Orient each component so that its sum is nonnegative.
        components = components * np.sign(components.sum(axis=1, keepdims=True) + 1e-9)
        self.matrix = components.T
        self.points = np.nan_to_num(X - self._mean, copy=False, posinf=0, neginf=0) @ self.matrix
        variance_ratios = singular_values**2 / (singular_values @ singular_values or 1)
        self._axis_labels = [
            f"principal axis {i + 1} ({variance_ratios[i]:.0%})" for i in range(len(components))
        ]


def _is_categorical(column: Column) -> bool:
    return column.kind in ("nominal", "ordinal")


def _format_time_tick(kind: str, resolution: int, seconds: float, _tick_index: object) -> str:
    return format_seconds_as_time(kind, seconds // resolution * resolution).replace(" ", "\n")


def _generate_jitter(n_samples: int, seed: int) -> NDArray[Any]:
    return np.random.default_rng(seed).uniform(-0.3, 0.3, n_samples)


def _scale_mixed_features(features: EncodedFeatures) -> NDArray[Any]:
    """Divide ordered features by their range, and one-hot encode the most frequent categories."""
    scaled = []
    for column, values in zip(features.columns, features.values, strict=True):
        finite_values = values[np.isfinite(values)]
        if column.kind == "nominal":
            codes = np.argsort(-np.bincount(finite_values.astype(int)))[:_MAX_ONE_HOT_CATEGORIES]
            # Halved, so that two different categories are at an L1 distance of 1, like the ends of
            # a scaled range.
            scaled += [np.where(np.isnan(values), np.nan, (values == code) / 2) for code in codes]
        elif len(finite_values):
            scaled.append(values / (np.ptp(finite_values) or 1))
    return np.column_stack(scaled)
