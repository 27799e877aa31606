"""Colors, text, axes and scatter plots shared by all plotting functions."""

from collections.abc import Sequence
from math import ceil, sqrt
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mlx.classic._formatting import RGB_PALETTE, format_single_line

try:
    import matplotlib.pyplot as plt
    from matplotlib.axes import Axes as Axes
    from matplotlib.colors import to_rgba_array
    from matplotlib.lines import Line2D
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        "mlx.plot needs matplotlib: run pip install '.[plot]' in the source directory"
    ) from error

FOREGROUND = "#222222"
GRAY = "#b0b0b0"
MAX_SCATTER_POINTS = 20_000
MAX_LABELED_GROUPS = 20

_BASE_COLORS = RGB_PALETTE / 255
# The base colors, their lighter and darker variants, and gray for noise at index -1.
_PALETTE = np.r_[
    _BASE_COLORS, 0.55 * _BASE_COLORS + 0.45, 0.6 * _BASE_COLORS, to_rgba_array(GRAY)[:, :3]
]
_DENSITY_IMAGE_SIZE = 320


def colors(labels: ArrayLike) -> NDArray[np.float64]:
    """Return the color that all plots use for each cluster or class.

    Labels 0 to 9 get the base colors, 10 to 19 lighter variants and 20 to 29 darker variants. The
    colors repeat after that.

    Parameters
    ----------
    labels : int or array-like of int, of shape (n_samples,)
        Cluster labels, or indices into `classes_`. Noise (-1) is gray.

    Returns
    -------
    ndarray of shape (3,) or (n_samples, 3)
        RGB values in [0, 1].
    """
    indices = np.asarray(labels)
    palette_indices = np.where(indices < 0, -1, indices % (len(_PALETTE) - 1))
    return np.array(_PALETTE.take(palette_indices, axis=0), float)


def format_label(value: object, max_length: int = 40) -> str:
    """Truncate a user-supplied name, and escape it so that matplotlib does not parse mathtext."""
    label = format_single_line(value)
    if len(label) > max_length:
        label = label[: max_length - 1] + "…"
    return label.replace("$", r"\$")


def get_or_create_axes(
    ax: Axes | None, figsize: tuple[float, float] = (6.4, 4.4), n_dims: int = 2
) -> Any:
    """Return `ax`, or the axes of a new figure if it is None."""
    if ax is not None:
        return ax
    figure = plt.figure(figsize=figsize, layout="constrained")
    new_ax = figure.add_subplot(projection="3d" if n_dims == 3 else None)
    new_ax.spines[["top", "right"]].set_visible(False)
    return new_ax


def get_or_create_subplots(
    ax: Any, n_subplots: int, subplot_height: float, n_columns: int | None = None
) -> NDArray[Any]:
    """Return a flat array of `n_subplots` axes: from `ax`, or from a new grid if it is None."""
    if ax is not None:
        if np.size(ax) < n_subplots:
            raise ValueError(f"ax must contain at least {n_subplots} axes, got {np.size(ax)}")
        return np.ravel(ax)[:n_subplots]
    n_columns = n_columns or (n_subplots if n_subplots <= 3 else ceil(sqrt(n_subplots)))
    n_rows = ceil(n_subplots / n_columns)
    figsize = (1.15 * subplot_height * n_columns, subplot_height * n_rows)
    figure = plt.figure(figsize=figsize, layout="constrained")
    return np.array([figure.add_subplot(n_rows, n_columns, i + 1) for i in range(n_subplots)])


def make_legend_handle(color: Any, marker: str = "o", **style: Any) -> Line2D:
    return Line2D([], [], color=color, marker=marker, linestyle="", **style)


def draw_legend(
    ax: Axes,
    labels: NDArray[Any],
    label_names: Sequence[Any] | None = None,
    extra_handles: dict[str, Line2D] | None = None,
) -> None:
    """Draw a legend beside `ax` for the values in `labels`, or their count if they are too many."""
    unique_labels = np.flatnonzero(np.bincount(labels + 1)) - 1
    groups = unique_labels[unique_labels >= 0]
    entries: list[tuple[str, Line2D]] = []
    title = None
    if len(groups) > MAX_LABELED_GROUPS:
        title = f"{len(groups):,} groups"
    else:
        for group in groups.tolist():
            name = group if label_names is None else label_names[group]
            entries.append((format_label(name, 24), make_legend_handle(colors(group))))
    entries += (extra_handles or {}).items()
    if -1 in unique_labels:
        entries.append(("noise", make_legend_handle(GRAY)))
    if entries:
        ax.legend(
            [handle for _, handle in entries],
            [name for name, _ in entries],
            title=title,
            loc="upper left",
            bbox_to_anchor=(1.01 + 0.12 * (ax.name == "3d"), 1),
            frameon=False,
            fontsize="small",
            labelspacing=0.3,
        )


def compute_marker_size(n_points: int) -> float:
    """Return the marker area, in points squared, for a scatter plot of `n_points`."""
    return float(np.clip(700 / sqrt(max(n_points, 1)), 3, 30))


def draw_points(ax: Any, points: NDArray[Any], labels: NDArray[Any], **style: Any) -> None:
    """Draw all finite `points`, colored by `labels`. Large 2-D inputs become a density image."""
    is_finite = np.isfinite(points).all(axis=1)
    points, labels = points[is_finite], labels[is_finite]
    if len(points) > MAX_SCATTER_POINTS and points.shape[1] != 3:
        _draw_density_image(ax, points, labels)
        return
    order = np.argsort(labels >= 0, kind="stable")  # Noise is drawn first, beneath the clusters.
    defaults = {"c": colors(labels[order]), "s": compute_marker_size(len(points)), "linewidths": 0}
    ax.scatter(*points[order].T, **defaults | style)


def _draw_density_image(ax: Any, points: NDArray[Any], labels: NDArray[Any]) -> None:
    """Rasterize `points`. A pixel has its points' mean color. Opacity grows with their count."""
    size = _DENSITY_IMAGE_SIZE
    lower, upper = points.min(axis=0), points.max(axis=0)
    upper = np.where(upper > lower, upper, lower + 1)
    x, y = np.minimum((points - lower) * (size / (upper - lower)), size - 1).astype(int).T
    pixel_indices = y * size + x
    counts = np.bincount(pixel_indices, minlength=size**2)
    mean_channels = [
        np.bincount(pixel_indices, channel, size**2) / counts.clip(1)
        for channel in colors(labels).T
    ]
    alpha = (counts > 0) * (0.45 + 0.55 * np.log1p(counts) / np.log1p(counts.max()))
    image = np.c_[*mean_channels, alpha].clip(0, 1).reshape(size, size, 4)
    extent = (lower[0], upper[0], lower[1], upper[1])
    ax.imshow(image, extent=extent, origin="lower", aspect="auto", zorder=1)
    ax.use_sticky_edges = False
    ax.autoscale()
