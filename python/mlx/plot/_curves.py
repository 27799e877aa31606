"""Diagnostic plots for evaluating a clustering and choosing its parameters."""

from itertools import pairwise
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlx.cluster import Choice, suggest_eps
from mlx.metrics import silhouette_samples
from mlx.neighbors import NearestNeighbors
from mlx.plot._inputs import (
    apply_preprocessing,
    get_final_estimator,
    predict_encoded_labels,
    subsample_indices,
    take_rows,
)
from mlx.plot._style import (
    FOREGROUND,
    MAX_LABELED_GROUPS,
    Axes,
    colors,
    draw_legend,
    format_label,
    get_or_create_axes,
)

_MAX_CURVE_POINTS = 1500


def _get_metric_kwargs(estimator: Any) -> dict[str, Any]:
    """Return the metric of `estimator` as keyword arguments of `pairwise_distances`."""
    kwargs = {"metric": getattr(estimator, "metric", "euclidean")}
    if kwargs["metric"] in ("minkowski", "p") and getattr(estimator, "p", None):
        kwargs["p"] = estimator.p
    return kwargs | dict(getattr(estimator, "metric_params", None) or {})


def silhouette(
    model: Any, X: Any, *, sample_size: int | None = 10_000, ax: Axes | None = None
) -> Any:
    """Plot the sorted silhouette coefficients of each cluster, in the metric of the model.

    A well-separated cluster has uniformly high coefficients. Noise is excluded.

    Parameters
    ----------
    model : estimator, Pipeline or array-like of shape (n_samples,)
        A fitted model, or the label of each sample.
    X : array-like of shape (n_samples, n_features)
        The samples, or their distance matrix if the metric is "precomputed".
    sample_size : int or None, default=10_000
        The maximum number of samples to score. The title reports any subsampling. None scores all.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    labels, label_names = predict_encoded_labels(model, X)
    X = apply_preprocessing(model, X)
    metric_kwargs = _get_metric_kwargs(get_final_estimator(model))
    clustered_indices = np.flatnonzero(labels >= 0)
    n_clustered = len(clustered_indices)
    indices = clustered_indices[subsample_indices(n_clustered, sample_size or n_clustered)]
    if metric_kwargs["metric"] == "precomputed":
        X = np.asarray(X)[np.ix_(indices, indices)]
    else:
        X = take_rows(X, indices)
    labels = labels[indices]
    scores = silhouette_samples(X, labels, **metric_kwargs)

    ax = get_or_create_axes(ax)
    unique_labels = np.unique(labels)
    y_offset, tick_positions, tick_labels = 0.0, [], []
    for label in unique_labels:
        cluster_scores = np.sort(scores[labels == label])[::-1]
        ax.fill_betweenx(
            y_offset + np.arange(len(cluster_scores) + 1),
            np.r_[cluster_scores, cluster_scores[-1]],
            step="post",
            color=colors(label),
            linewidth=0,
        )
        tick_positions.append(y_offset + len(cluster_scores) / 2)
        tick_labels.append(format_label(label if label_names is None else label_names[label], 24))
        y_offset += len(cluster_scores) + 0.1 * len(labels) / len(unique_labels)
    ax.axvline(scores.mean(), color=FOREGROUND, linestyle="--", linewidth=1)
    if len(unique_labels) <= MAX_LABELED_GROUPS:
        ax.set_yticks(tick_positions, tick_labels)
    else:
        ax.set_yticks([])
    sampling_note = f", on a sample of {len(indices):,} rows" if len(indices) < n_clustered else ""
    ax.set(
        xlabel="silhouette",
        ylabel="cluster",
        ylim=(y_offset, -0.02 * y_offset),
        title=f"mean {scores.mean():.3f}{sampling_note}",
    )
    return ax


def choose_k(choice: Choice, *, ax: Axes | None = None) -> Any:
    """Plot the score of each number of clusters, and circle the selected one.

    Parameters
    ----------
    choice : Choice
        The result of `mlx.cluster.choose_k`.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    # The first key is "k", and the second is the score of the criterion.
    score_name = list(choice.scores)[1]
    ks, scores = choice.scores["k"], choice.scores[score_name]
    standard_errors = choice.scores["error"] if choice.criterion == "gap" else None
    ax = get_or_create_axes(ax)
    ax.errorbar(ks, scores, standard_errors, marker="o", color=colors(0))
    best_score = scores[ks == choice.k]
    ax.plot(choice.k, best_score, "o", markersize=14, markerfacecolor="none", color=FOREGROUND)
    ax.xaxis.get_major_locator().set_params(integer=True)
    ax.set(
        xlabel="number of clusters",
        ylabel=score_name.replace("_", " "),
        title=repr(choice).partition("\n")[0],
    )
    return ax


def k_distance(model: Any, X: Any, *, ax: Axes | None = None) -> Any:
    """Plot the sorted distances of the samples to their `min_samples`-th nearest neighbor.

    Horizontal lines mark the model's `eps`, and the knee that `suggest_eps` finds.

    Parameters
    ----------
    model : DBSCAN or Pipeline
        Provides `min_samples`, `eps` and the metric. Only a pipeline must be fitted.
    X : array-like of shape (n_samples, n_features)
        The samples. Each counts as its own first neighbor, as in DBSCAN.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    X, dbscan = apply_preprocessing(model, X), get_final_estimator(model)
    metric_kwargs, k = _get_metric_kwargs(dbscan), dbscan.min_samples
    extra_params = {
        key: value for key, value in metric_kwargs.items() if key not in ("metric", "p")
    }
    neighbors = NearestNeighbors(
        n_neighbors=max(k - 1, 1),
        metric=metric_kwargs["metric"],
        p=metric_kwargs.get("p", 2),
        metric_params=extra_params or None,
    )
    # kneighbors() excludes the sample itself, which is the k-th neighbor if k is 1.
    distances = np.sort(neighbors.fit(X).kneighbors()[0][:, -1]) * (k > 1)
    indices = np.unique(np.linspace(0, len(distances) - 1, _MAX_CURVE_POINTS).astype(int))
    knee = suggest_eps(X, max(k, 2), **metric_kwargs)

    ax = get_or_create_axes(ax)
    ax.plot(indices + 1, distances[indices], color=colors(0))
    ax.axhline(knee, color=FOREGROUND, linestyle=":", label=f"knee, {knee:.3g}")
    ax.axhline(dbscan.eps, color=colors(1), linestyle="--", label=f"eps, {dbscan.eps:.3g}")
    # Limit the y-axis to twice the 99th percentile, so that outliers do not flatten the curve.
    y_max = min(distances[-1], 2 * distances[int(0.99 * (len(distances) - 1))])
    ax.set(
        xlabel="rows, by that distance",
        ylabel=f"distance to neighbor {k}",
        ylim=(0, 1.05 * max(y_max, dbscan.eps)),
    )
    ax.legend(frameon=False, loc="upper left")
    return ax


def reachability(model: Any, *, ax: Axes | None = None) -> Any:
    """Draw the reachability plot of OPTICS, in which clusters appear as valleys.

    A bar that covers several samples shows their maximum, so that no peak is lost. The highest
    peaks may be clipped.

    Parameters
    ----------
    model : OPTICS or Pipeline
        A fitted model.
    ax : Axes, optional
        The axes to draw on. By default a new figure is created.

    Returns
    -------
    Axes
    """
    optics = get_final_estimator(model)
    check_is_fitted(optics)
    distances, labels = optics.reachability_[optics.ordering_], optics.labels_[optics.ordering_]
    distances = np.minimum(distances, distances[np.isfinite(distances)].max(initial=0) or 1)
    bar_edges = np.unique(np.linspace(0, len(distances), _MAX_CURVE_POINTS + 1).astype(int))
    bar_heights = np.maximum.reduceat(distances, bar_edges[:-1])
    bar_labels = labels[(bar_edges[:-1] + bar_edges[1:]) // 2]

    ax = get_or_create_axes(ax, (8, 3.4))
    ax.set_ylim(0, 1.05 * min(bar_heights.max(), 4 * np.quantile(bar_heights, 0.98)) or 1)
    run_boundaries = np.flatnonzero(np.r_[True, bar_labels[1:] != bar_labels[:-1], True])
    for start, stop in pairwise(run_boundaries):
        color = colors(bar_labels[start])
        ax.stairs(bar_heights[start:stop], bar_edges[start : stop + 1], fill=True, color=color)
    ax.set(xlabel="rows, in OPTICS' order", ylabel="reachability", xlim=(0, len(labels)))
    draw_legend(ax, labels)
    return ax
