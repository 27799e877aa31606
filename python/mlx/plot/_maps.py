"""Plots of self-organizing maps and neural gases."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted
lazy from matplotlib.collections import PolyCollection

from mlx.plot._inputs import apply_preprocessing, get_final_estimator, has_preprocessing
from mlx.plot._projection import EncodedFeatures, find_feature_index, format_feature_name
from mlx.plot._style import (
    FOREGROUND,
    Axes,
    colors,
    draw_points,
    get_or_create_axes,
    get_or_create_subplots,
)

_MAX_DEFAULT_PLANES = 36


def u_matrix(model: Any, *, ax: Axes | None = None) -> Any:
    """Plot the U-matrix: the mean distance of each unit's prototype to those of its neighbors.

    Dark ridges separate the clusters.

    Parameters
    ----------
    model : SelfOrganizingMap or Pipeline
        A fitted model.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    som = _get_som(model)
    mean_distances = som.u_matrix_
    ax = get_or_create_axes(ax)
    _draw_heatmap(ax, som, mean_distances, "bone_r", "mean distance to neighbors")
    return ax


def hits(model: Any, X: Any = None, *, ax: Axes | None = None) -> Any:
    """Plot the number of samples for which each unit is the best matching unit.

    Parameters
    ----------
    model : SelfOrganizingMap or Pipeline
        A fitted model.
    X : array-like of shape (n_samples, n_features), optional
        The samples to count. The default is the training samples.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    som = _get_som(model)
    unit_positions = som.positions_
    counts = som.hits_ if X is None else som.hits(apply_preprocessing(model, X))
    ax = get_or_create_axes(ax)
    _draw_heatmap(ax, som, counts, "Blues", "rows")
    if unit_positions.max() < 15 and counts.max() < 1e4:  # Otherwise the text does not fit.
        for (x, y), count in zip(unit_positions[counts > 0], counts[counts > 0], strict=True):
            color = "white" if count > (counts.min() + counts.max()) / 2 else FOREGROUND
            ax.text(x, y, f"{count:.4g}", ha="center", va="center", fontsize=7, color=color)
    return ax


def component_planes(model: Any, columns: Any = None, *, ax: Any = None) -> Any:
    """Plot one heatmap of the prototypes' values per feature.

    Parameters
    ----------
    model : SelfOrganizingMap or Pipeline
        A fitted model. The preprocessing of a pipeline is inverted.
    columns : str or sequence of str or int, optional
        The names or indices of the features. The default is all, if there are at most 36.
    ax : array-like of Axes, optional
        The axes to draw on, one per feature. By default a new figure is created.

    Returns
    -------
    ndarray of Axes, of shape (n_columns,)
    """
    som = _get_som(model)
    prototype_values = _get_input_space_prototypes(model)
    feature_names = list(getattr(model, "feature_names_in_", range(prototype_values.shape[1])))
    if columns is None:
        if len(feature_names) > _MAX_DEFAULT_PLANES:
            raise ValueError(
                f"columns is required for more than {_MAX_DEFAULT_PLANES} features, "
                f"got None for {len(feature_names)} features"
            )
        columns = feature_names
    elif isinstance(columns, str):
        columns = [columns]
    feature_indices = [find_feature_index(column, feature_names) for column in columns]
    axes = get_or_create_subplots(ax, len(feature_indices), subplot_height=2.6)
    for subplot, index in zip(axes, feature_indices, strict=True):
        _draw_heatmap(subplot, som, prototype_values[:, index], "viridis")
        subplot.set_title(format_feature_name(feature_names[index]), fontsize="medium")
    return axes


def lattice(model: Any, X: Any = None, columns: Any = None, *, ax: Axes | None = None) -> Any:
    """Plot the prototypes and edges of a self-organizing map or a neural gas, over the samples.

    Each connected component of a neural gas has its own color.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model with `prototypes_` and `edges_`.
    X : array-like of shape (n_samples, n_features), optional
        Samples to draw in gray. With the cosine metric they are normalized to unit length.
    columns : int or sequence, optional
        What the axes show, as in `clusters`, but for a single subplot.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    estimator = get_final_estimator(model)
    prototype_values = _get_input_space_prototypes(model)
    features = EncodedFeatures(prototype_values if X is None else X, model)
    if getattr(estimator, "metric", "") == "cosine" and model is estimator:
        norms = np.sqrt(np.nansum(np.square(features.values), axis=0))
        features.values = [values / np.where(norms > 0, norms, 1) for values in features.values]
    # The prototypes are in the units of X, so X must not be rescaled.
    projection = features.make_projections(columns, scale_mixed=False)[0]
    unit_points = projection.transform(prototype_values)
    n_units, n_dims = unit_points.shape

    ax = get_or_create_axes(ax, n_dims=n_dims)
    if X is not None:
        draw_points(ax, projection.points, np.full(len(projection.points), -1))
    # A NaN point after each edge breaks the line, so that one call draws all edges.
    edges = np.pad(unit_points[estimator.edges_], ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    ax.plot(*edges.reshape(-1, n_dims).T, color=FOREGROUND, linewidth=0.7)
    unit_colors = colors(getattr(estimator, "unit_components_", np.zeros(n_units, int)))
    ax.scatter(*unit_points.T, c=unit_colors, s=min(25, 5000 / n_units), zorder=3)
    projection.label_axes(ax)
    return ax


def prototypes(model: Any, draw: Callable[[Axes, NDArray[Any]], object], *, ax: Any = None) -> Any:
    """Draw each prototype in its own subplot, arranged like the units of the map.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model with `prototypes_`. The preprocessing of a pipeline is inverted.
    draw : callable
        Called as ``draw(ax, prototype)`` for each unit, with an array of shape (n_features,).
    ax : array-like of Axes, optional
        The axes to draw on, one per unit. By default a new figure is created.

    Returns
    -------
    ndarray of Axes
        Of the map's `shape`, or of shape (n_units,) for a neural gas.
    """
    prototype_values = _get_input_space_prototypes(model)
    n_units = len(prototype_values)
    map_shape = getattr(get_final_estimator(model), "shape", None)
    n_columns = map_shape[1] if map_shape else int(np.ceil(np.sqrt(n_units)))
    axes = get_or_create_subplots(ax, n_units, min(2.0, 9 / n_columns), n_columns)
    for subplot, prototype in zip(axes, prototype_values.copy(), strict=True):
        subplot.set(xticks=[], yticks=[])
        draw(subplot, prototype)
    return axes.reshape(map_shape) if map_shape else axes


def _get_som(model: Any) -> Any:
    estimator = get_final_estimator(model)
    if not hasattr(type(estimator), "positions_"):
        raise TypeError(f"model must be a SelfOrganizingMap, got {estimator!r}")
    return estimator


def _get_input_space_prototypes(model: Any) -> NDArray[Any]:
    """Return `prototypes_`, with the preprocessing of a pipeline inverted."""
    estimator = get_final_estimator(model)
    check_is_fitted(estimator)
    if has_preprocessing(model):
        return np.asarray(model[:-1].inverse_transform(estimator.prototypes_))
    return np.asarray(estimator.prototypes_)


def _draw_heatmap(
    ax: Axes, som: Any, values: NDArray[Any], cmap: str, colorbar_label: str = ""
) -> None:
    """Draw a hexagon or a square for each unit of `som`, colored by `values`."""
    n_sides = 6 if som.lattice == "hexagonal" else 4
    angles = 2 * np.pi * (np.arange(n_sides) + 0.5) / n_sides
    vertices = np.c_[np.cos(angles), np.sin(angles)] / (2 * np.cos(np.pi / n_sides))
    polygons = PolyCollection(
        som.positions_[:, None] + vertices,
        array=np.ravel(values),
        cmap=cmap,
        edgecolors="face",
        linewidths=0.3,
    )
    ax.add_collection(polygons)
    ax.autoscale_view()
    ax.yaxis.set_inverted(True)
    ax.set_aspect("equal")
    ax.set_axis_off()
    ax.figure.colorbar(polygons, ax=ax, label=colorbar_label, shrink=0.8)
