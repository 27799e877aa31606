"""Scatter plots of clusterings."""

from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.pipeline import Pipeline
lazy from matplotlib.animation import FuncAnimation

from mlx.plot._inputs import get_final_estimator, predict_encoded_labels, subsample_indices
from mlx.plot._projection import EncodedFeatures, Projection
from mlx.plot._style import (
    FOREGROUND,
    MAX_SCATTER_POINTS,
    Axes,
    colors,
    compute_marker_size,
    draw_legend,
    draw_points,
    get_or_create_axes,
    get_or_create_subplots,
    make_legend_handle,
)

# With these metrics the fitted centers are in the units of X, and are drawn directly. The fallback,
# the mean of a cluster's plot coordinates, would be wrong for longitudes at the antimeridian.
_UNTRANSFORMED_METRICS = ("euclidean", "manhattan", "great_circle", "haversine")
_MAX_CENTERS = 100
_MAX_3D_POINTS = 4000
_ROTATION_PERIOD_MS = 4000


def clusters(model: Any, X: Any, columns: Any = None, *, ax: Any = None) -> Any:
    """Draw a scatter plot of the samples, colored by cluster, with noise in gray.

    The plot also shows the cluster centers, the ellipses of a mixture at two standard deviations,
    and the border points of DBSCAN as hollow markers.

    Parameters
    ----------
    model : estimator, Pipeline or array-like of shape (n_samples,)
        A fitted model, or the label of each sample.
    X : array-like of shape (n_samples, n_features)
        Training samples or new samples. A data frame may have categories, dates and missing values.
    columns : int, sequence or list of pairs, optional
        What the axes show:

        - two or three features, by name or index;
        - a list of pairs of features, for one subplot each;
        - 2 or 3, for that many principal components.

        The default is two principal components if `X` has more than two features.
    ax : Axes or array-like of Axes, optional
        The axes to draw on, one per subplot. By default a new figure is created.

    Returns
    -------
    Axes or ndarray of Axes
        An array if there are several subplots.
    """
    features = EncodedFeatures(X, model)
    labels, label_names = predict_encoded_labels(model, X)
    is_border = _find_border_points(get_final_estimator(model), labels)
    projections = features.make_projections(columns)
    axes = (
        get_or_create_subplots(ax, len(projections), subplot_height=3.6)
        if len(projections) > 1
        else [get_or_create_axes(np.ravel(ax)[0], n_dims=projections[0].points.shape[1])]
    )
    for subplot, projection in zip(axes, projections, strict=True):
        if projection.points.shape[1] == 3 and subplot.name != "3d":
            raise ValueError(
                f"columns={columns!r} requires a single ax with projection='3d', "
                f"got projection={subplot.name!r}"
            )
    handles = {}
    for subplot, projection in zip(axes, projections, strict=True):
        handles = _draw_samples(subplot, projection.points, labels, is_border)
        handles |= _draw_centers(subplot, model, features, projection, labels)
        projection.label_axes(subplot)
    draw_legend(axes[-1], labels, label_names, handles)
    return axes if len(projections) > 1 else axes[0]


def turn(ax: Axes, path: str | PathLike[str] | None = None, *, frames: int = 36) -> Any:
    """Animate one full rotation of a 3-D plot.

    Parameters
    ----------
    ax : Axes
        3-D axes, such as the result of ``clusters(model, X, 3)``.
    path : str or path-like, optional
        The file in which to save the animation as a GIF.
    frames : int, default=36
        The number of frames.

    Returns
    -------
    matplotlib.animation.FuncAnimation
    """
    if ax.name != "3d":
        raise ValueError(
            f"ax must have projection='3d', as clusters(model, X, 3) returns, got {ax.name!r}"
        )
    ax_3d: Any = ax
    figure, initial_azimuth = ax_3d.get_figure(root=True), ax_3d.azim
    # Freeze the layout, which would otherwise shift in each frame as the labels move.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    animation = FuncAnimation(
        figure,
        lambda frame: ax_3d.view_init(ax_3d.elev, initial_azimuth + 360 * frame / frames),
        frames,
        interval=_ROTATION_PERIOD_MS / frames,
    )
    if path is not None:
        animation.save(path, writer="pillow", dpi=80)  # type: ignore[arg-type]
    return animation


def _find_border_points(estimator: Any, labels: NDArray[Any]) -> NDArray[np.bool_] | None:
    """Return the mask of border points, or None unless `labels` are DBSCAN's training labels."""
    if not hasattr(estimator, "point_types_") or not np.array_equal(estimator.labels_, labels):
        return None
    is_border: NDArray[np.bool_] = labels >= 0
    is_border[estimator.core_sample_indices_] = False
    return is_border


def _draw_samples(
    ax: Any, points: NDArray[Any], labels: NDArray[Any], is_border: NDArray[np.bool_] | None
) -> dict[str, Any]:
    """Draw the samples, and return the legend handles of any special markers."""
    if points.shape[1] == 3:
        indices = subsample_indices(len(points), _MAX_3D_POINTS)
        draw_points(ax, points[indices], labels[indices], depthshade=False)
        if len(indices) < len(points):
            ax.set_title(f"a sample of {len(indices):,} rows", fontsize="medium")
        return {}
    if is_border is None or len(points) > MAX_SCATTER_POINTS:
        draw_points(ax, points, labels)
        return {}
    marker_size = compute_marker_size(len(points))
    draw_points(ax, points[~is_border], labels[~is_border], s=marker_size)
    ax.scatter(
        *points[is_border].T,
        s=marker_size,
        facecolors="white",
        edgecolors=colors(labels[is_border]),
        linewidths=0.8,
    )
    return {
        "core": make_legend_handle(FOREGROUND),
        "border": make_legend_handle(FOREGROUND, markerfacecolor="white"),
    }


def _draw_centers(
    ax: Any, model: Any, features: EncodedFeatures, projection: Projection, labels: NDArray[Any]
) -> dict[str, Any]:
    """Draw the centers and ellipses that `model` has, and return their legend handles."""
    estimator = get_final_estimator(model)
    centers = getattr(estimator, "cluster_centers_", getattr(estimator, "means_", None))
    if centers is None or len(centers) > _MAX_CENTERS or hasattr(estimator, "classes_"):
        return {}
    is_untransformed = getattr(estimator, "metric", "euclidean") in _UNTRANSFORMED_METRICS
    if is_untransformed and not features.is_mixed and not isinstance(model, Pipeline):
        center_points = projection.transform(centers)
        if hasattr(estimator, "covariances_") and center_points.shape[1] == 2:
            _draw_ellipses(ax, estimator, projection.matrix, center_points)
    else:
        cluster_labels = np.unique(labels[labels >= 0])  # Noise has no center.
        if not len(cluster_labels):
            return {}
        points_by_cluster = [projection.points[labels == label] for label in cluster_labels]
        center_points = np.array(
            [
                np.ma.masked_invalid(points).mean(axis=0).filled(np.nan)
                for points in points_by_cluster
            ]
        )
    ax.scatter(
        *center_points.T,
        marker="X",
        s=70,
        c=FOREGROUND,
        edgecolors="white",
        linewidths=1,
        zorder=5,
        **({"depthshade": False} if ax.name == "3d" else {}),
    )
    return {"center": make_legend_handle(FOREGROUND, "X")}


def _draw_ellipses(
    ax: Axes, mixture: Any, projection_matrix: NDArray[Any], center_points: NDArray[Any]
) -> None:
    """Draw the contour of each projected component at two standard deviations."""
    angles = np.linspace(0, 2 * np.pi, 100)
    unit_circle = np.c_[np.cos(angles), np.sin(angles)]
    is_tied = mixture.covariance_type == "tied"
    for component, center in enumerate(center_points):
        covariance = mixture.covariances_ if is_tied else mixture.covariances_[component]
        if np.ndim(covariance) == 2:
            projected_covariance = projection_matrix.T @ covariance @ projection_matrix
        else:  # Diagonal or spherical.
            projected_covariance = projection_matrix.T * covariance @ projection_matrix
        eigenvalues, eigenvectors = np.linalg.eigh(projected_covariance)
        ellipse = center + 2 * unit_circle * np.sqrt(eigenvalues.clip(0)) @ eigenvectors.T
        ax.plot(*ellipse.T, color=0.7 * colors(component), linewidth=1.5)
