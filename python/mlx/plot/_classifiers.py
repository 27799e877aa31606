"""Confusion matrices, decision regions and learning curves."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from mlx.classic._containers import normalize_container
from mlx.classic._input import convert_to_matrix
from mlx.classic._labels import encode_labels, validate_labels
from mlx.naive_bayes._base import BaseNaiveBayes
from mlx.plot._inputs import (
    apply_preprocessing,
    check_label_count,
    find_class_indices,
    get_final_estimator,
    predict_encoded_labels,
)
from mlx.plot._projection import EncodedFeatures, Projection
from mlx.plot._style import (
    FOREGROUND,
    MAX_LABELED_GROUPS,
    Axes,
    colors,
    compute_marker_size,
    draw_legend,
    draw_points,
    format_label,
    get_or_create_axes,
    make_legend_handle,
)

_GRID_RESOLUTION = 200
_MAX_MARKED_SUPPORT_VECTORS = 3000


def confusion_matrix(
    model: Any, X: Any, y: Any, *, normalize: bool = False, ax: Axes | None = None
) -> Any:
    """Plot the true classes against the predicted classes, or against the clusters.

    The color of an entry shows its fraction of the true class.

    Parameters
    ----------
    model : estimator, Pipeline or array-like of shape (n_samples,)
        A fitted classifier or clusterer, or the label of each sample.
    X : array-like of shape (n_samples, n_features)
        The samples to predict.
    y : array-like of shape (n_samples,)
        The true classes.
    normalize : bool, default=False
        Annotate each entry with its fraction of the true class instead of its count.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    counts, row_names, column_names = _compute_contingency_table(model, X, y)
    fractions = counts / counts.sum(axis=1, keepdims=True).clip(1)
    ax = get_or_create_axes(ax, (6, 5))
    image = ax.imshow(fractions, cmap="Blues", vmin=0, vmax=1)
    ax.figure.colorbar(image, ax=ax, label="fraction of the true class", shrink=0.8)
    if max(counts.shape) <= 2 * MAX_LABELED_GROUPS:
        has_long_names = max(len(str(name)) for name in column_names) > 3
        ax.set_xticks(
            range(len(column_names)),
            [format_label(name, 20) for name in column_names],
            **({"rotation": 45, "ha": "right"} if has_long_names else {}),
        )
        ax.set_yticks(range(len(row_names)), [format_label(name, 20) for name in row_names])
    if max(counts.shape) <= MAX_LABELED_GROUPS:
        fontsize = min(10, 330 / max(counts.shape) / (len(f"{counts.max():,}") + 2))
        for row, column in np.argwhere(counts):
            fraction = fractions[row, column]
            annotation = f"{fraction:.0%}" if normalize else f"{counts[row, column]:,}"
            color = "white" if fraction > 0.5 else FOREGROUND
            ax.text(
                column, row, annotation, ha="center", va="center", fontsize=fontsize, color=color
            )
    ax.set(xlabel="predicted" if hasattr(model, "classes_") else "cluster", ylabel="true class")
    return ax


def _compute_contingency_table(
    model: Any, X: Any, y: Any
) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Return the counts by true class and predicted label, the row names and the column names."""
    y_pred, label_names = predict_encoded_labels(model, X)
    row_names, y_true = encode_labels(validate_labels(y, "y"), "y")
    if len(y_true) != len(y_pred):
        raise ValueError(f"y must have {len(y_pred)} labels, one per sample, got {len(y_true)}")
    if hasattr(model, "classes_"):
        unseen_classes = row_names[find_class_indices(model.classes_, row_names) < 0]
        row_names = column_names = np.array([*model.classes_, *unseen_classes], object)
        y_true = find_class_indices(row_names, y)
    else:
        clusters, y_pred = np.unique(y_pred, return_inverse=True)
        column_names = np.array(
            [label_names[c] if label_names else "noise" if c < 0 else c for c in clusters], object
        )
    n_rows, n_columns = len(row_names), len(column_names)
    counts = np.bincount(y_true * n_columns + y_pred, minlength=n_rows * n_columns)
    return counts.reshape(n_rows, -1), row_names, column_names


def decision_regions(
    model: Any, X: Any, y: Any = None, columns: Any = (0, 1), *, ax: Axes | None = None
) -> Any:
    """Plot the predictions of a model over two numeric features, with the samples on top.

    The other features are fixed at their median, or at their most frequent category. If `X` is the
    training data of an `SVC`, its support vectors are circled.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model with a `predict` method.
    X : array-like of shape (n_samples, n_features)
        The samples to draw. They also determine the range of the axes.
    y : array-like of shape (n_samples,), optional
        The true classes, which color the samples. By default the predictions do.
    columns : pair of str or int, default=(0, 1)
        The names or indices of the features on the two axes.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    estimator = get_final_estimator(model)
    features = EncodedFeatures(X, model)
    projection = Projection(features, columns, is_scaled=features.is_mixed)
    points, indices = projection.points, projection.feature_indices
    if len(indices) != 2 or any(features.columns[index].kind != "number" for index in indices):
        raise ValueError(f"columns must specify two numeric features, got {columns!r}")
    if y is None or not hasattr(model, "classes_"):
        labels, label_names = predict_encoded_labels(model, X)
    else:
        labels, label_names = find_class_indices(model.classes_, y), list(model.classes_)
    check_label_count(labels, X)

    lower, upper = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    margin = np.where(upper > lower, 0.05 * (upper - lower), 1)
    # Naive Bayes models for counts reject negative values, which a lower margin could contain.
    has_no_lower_margin = isinstance(estimator, BaseNaiveBayes) & (lower >= 0)
    grid_lower = np.where(has_no_lower_margin, lower, lower - margin)
    x_grid, y_grid = np.linspace(grid_lower, upper + margin, _GRID_RESOLUTION).T
    X_grid = _make_grid_samples(X, features, indices, np.meshgrid(x_grid, y_grid))
    grid_labels, _ = predict_encoded_labels(model, X_grid)

    ax = get_or_create_axes(ax)
    extent = (x_grid[0], x_grid[-1], y_grid[0], y_grid[-1])
    # Blend the colors with white, so that the samples are visible on top of them.
    image = 0.72 + 0.28 * colors(grid_labels).reshape(_GRID_RESOLUTION, _GRID_RESOLUTION, 3)
    ax.imshow(image, extent=extent, origin="lower", aspect="auto")
    draw_points(ax, points, labels)
    handles = {}
    if _is_svc_training_data(model, X) and len(estimator.support_) <= _MAX_MARKED_SUPPORT_VECTORS:
        ax.scatter(
            *points[estimator.support_].T,
            s=2.6 * compute_marker_size(len(labels)),
            facecolors="none",
            edgecolors=FOREGROUND,
            linewidths=0.6,
        )
        handles["support vector"] = make_legend_handle(FOREGROUND, markerfacecolor="none")
    ax.set(xlim=extent[:2], ylim=extent[2:])
    if len(features.names) > 2:
        ax.set_title("other columns at typical values", fontsize="medium")
    projection.label_axes(ax)
    draw_legend(ax, labels, label_names, handles)
    return ax


def _is_svc_training_data(model: Any, X: Any) -> bool:
    estimator = get_final_estimator(model)
    if getattr(estimator, "shape_fit_", [None])[0] != len(normalize_container(X)):
        return False
    X_transformed = convert_to_matrix(apply_preprocessing(model, X))
    return np.allclose(X_transformed[estimator.support_], estimator.support_vectors_)


def _make_grid_samples(
    X: Any, features: EncodedFeatures, grid_features: list[int], mesh: tuple[NDArray[Any], ...]
) -> Any:
    """Return one sample per point of `mesh`, in the container type of `X`, as a pipeline needs."""
    X = normalize_container(X)
    frame = X if isinstance(X, nw.DataFrame) else None
    grid_columns: dict[Any, Any] = {}
    for index, (name, column) in enumerate(zip(features.names, features.columns, strict=True)):
        row = _find_median_or_mode_row(features.values[index], column.kind == "nominal")
        row_indices = np.full(_GRID_RESOLUTION**2, row)
        if index in grid_features:
            grid_columns[name] = mesh[grid_features.index(index)].ravel()
        elif frame is not None:
            grid_columns[name] = nw.maybe_reset_index(frame.get_column(name)[row_indices])
        elif features.is_mixed:
            grid_columns[name] = np.fromiter(column.decode_values()[row_indices], object)
        else:
            grid_columns[name] = features.values[index][row_indices]
    if frame is None:
        return np.column_stack(list(grid_columns.values()))
    return nw.from_dict(grid_columns, backend=frame.implementation).to_native()


def _find_median_or_mode_row(values: NDArray[Any], is_nominal: bool) -> int:
    """Return the index of the mode if `is_nominal`, or else of the median. 0 if all are NaN."""
    observed_rows = np.flatnonzero(~np.isnan(values))
    if not len(observed_rows):
        return 0
    if is_nominal:
        mode = np.bincount(values[observed_rows].astype(int)).argmax()
        return int((values == mode).argmax())
    middle = len(observed_rows) // 2
    return int(observed_rows[values[observed_rows].argpartition(middle)[middle]])


def learning_curve(model: Any, *, ax: Axes | None = None) -> Any:
    """Plot the training loss per epoch, and the validation score if the model recorded it.

    Parameters
    ----------
    model : estimator or Pipeline
        A fitted model with a `loss_curve_`, such as a neural network or an ADALINE.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
        The axes of the loss. The validation score is on a second y-axis (`twinx`).
    """
    estimator = get_final_estimator(model)
    check_is_fitted(estimator)
    if not hasattr(estimator, "loss_curve_"):
        raise TypeError(f"model must have a loss_curve_ attribute, got {estimator!r}")
    losses = np.asarray(estimator.loss_curve_)
    ax = get_or_create_axes(ax)
    marker = "o" if len(losses) < 30 else ""
    ax.plot(np.arange(len(losses)) + 1, losses, color=colors(0), marker=marker)
    use_log_scale = 0 < 30 * losses.min(initial=1) < losses.max(initial=0)
    ax.set(
        xlabel="step" if estimator.solver == "lbfgs" else "epoch",
        yscale="log" if use_log_scale else "linear",
    )
    ax.set_ylabel("training loss", color=colors(0))
    ax.xaxis.get_major_locator().set_params(integer=True)
    if scores := getattr(estimator, "validation_scores_", None):
        score_ax = ax.twinx()
        # The scores belong to the last len(scores) epochs.
        epochs = np.arange(-len(scores), 0) + len(losses) + 1
        score_ax.plot(epochs, scores, color=colors(5), linestyle="--")
        score_ax.set_ylabel("validation score", color=colors(5))
    return ax
