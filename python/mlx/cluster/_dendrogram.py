"""Linkage matrices, and the dendrogram of a hierarchical clustering."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse

from mlx.classic import _core
from mlx.classic._input import check_no_masked_values, convert_to_matrix
from mlx.classic._metric import get_fitted_metric_options, prepare_metric_input
from mlx.classic._parameter_checks import check_flag


def linkage(
    X: ArrayLike,
    method: str = "single",
    metric: str = "euclidean",
    optimal_ordering: bool = False,
    *,
    n_jobs: int | None = None,
    **kwds: Any,
) -> NDArray[np.float64]:
    """Run agglomerative clustering, and return the linkage matrix in SciPy's format.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features) or (n_samples * (n_samples - 1) / 2,)
        The samples, or their condensed distance matrix.
    method : str, default="single"
        Any `linkage` of `AgglomerativeClustering`. "ward", "centroid" and "median" assume that
        condensed distances are Euclidean.
    metric : str, default="euclidean"
        Any metric of `mlx.metrics.pairwise_distances`. Ignored for condensed distances.
    optimal_ordering : bool, default=False
        Only False is supported.
    n_jobs : int, optional
        The number of threads. The default is every core that the process may use.
    **kwds
        Parameters of the metric: see `mlx.metrics.pairwise_distances`.

    Returns
    -------
    ndarray of shape (n_samples - 1, 4)
        Row i merges two nodes into node `n_samples + i`. It holds their indices, the height, and
        the number of leaves. `Dendrogram` and `scipy.cluster.hierarchy` accept it.

    Examples
    --------
    >>> from mlx.cluster import linkage
    >>> linkage([[0], [1], [5]], "average")
    array([[0. , 1. , 1. , 2. ],
           [2. , 3. , 4.5, 3. ]])
    """
    check_flag("optimal_ordering", optimal_ordering)
    if optimal_ordering:
        raise ValueError("optimal_ordering=True is not supported")
    data, params = _convert_samples_or_distances(X, metric, kwds)
    return _core.Dendrogram.compute_linkage(
        data, params | {"method": method, "n_jobs": n_jobs}
    ).to_linkage()


def _convert_samples_or_distances(
    X: Any, metric: str, metric_kwargs: dict[str, Any]
) -> tuple[Any, dict[str, Any]]:
    """Return `X` and the metric's parameters for the core. 1-D `X` is a condensed matrix."""
    n_dims = len(X.shape) if hasattr(X, "shape") else np.ndim(X)
    if n_dims != 1:
        return prepare_metric_input(X, metric, metric_kwargs)[:2]
    check_no_masked_values(X, "X")
    single_row = convert_to_matrix([X] if isinstance(X, list) else np.asarray(X)[None])
    return single_row[0].astype(float, copy=False), {"metric": "euclidean"}


class Dendrogram:
    """A cluster hierarchy: the `dendrogram_` of agglomerative, divisive and HDBSCAN models.

    Parameters
    ----------
    Z : array-like of shape (n_leaves - 1, 4)
        A linkage matrix, from `linkage` or SciPy.

    Examples
    --------
    >>> from mlx.cluster import AgglomerativeClustering
    >>> tree = AgglomerativeClustering(linkage="single").fit([[0], [1], [9], [11]]).dendrogram_
    >>> tree.cut(n_clusters=tree.suggest_k())
    array([0, 0, 1, 1])
    >>> tree.to_newick(["a", "b", "c", "d"])
    '((a:1,b:1):7,(c:2,d:2):6);'
    """

    def __init__(self, Z: ArrayLike) -> None:
        Z = np.empty((0, 4)) if np.shape(Z) == (0, 4) else convert_to_matrix(Z, "Z")
        self._tree = _core.Dendrogram.from_linkage(Z)
        self._fields: dict[str, Any] = {}

    @classmethod
    def _from_model(cls, model: Any) -> Self:
        """Wrap the hierarchy of a fitted core model, keeping its training samples and metric."""
        dendrogram = cls.__new__(cls)
        dendrogram._tree, dendrogram._fields = model.get_dendrogram(), model.get_fields()
        return dendrogram

    @property
    def n_leaves(self) -> int:
        """The number of samples, or of features, that were clustered."""
        return self._tree.n_leaves

    @property
    def heights(self) -> NDArray[np.float64]:
        """The height of each merge, in merge order, of shape (n_leaves - 1,)."""
        return self.to_linkage()[:, 2]

    def cut(
        self, n_clusters: int | None = None, *, height: float | None = None
    ) -> NDArray[np.int64]:
        """Cut the tree into flat clusters. Pass exactly one of `n_clusters` and `height`.

        Parameters
        ----------
        n_clusters : int, optional
            The number of clusters, from 1 to `n_leaves`.
        height : float, optional
            The maximum height of the merges that are applied.

        Returns
        -------
        ndarray of shape (n_leaves,)
            The cluster label of each leaf. Clusters are numbered in order of first occurrence.
        """
        if n_clusters is not None and height is None:
            return self._tree.cut(n_clusters)
        if height is not None and n_clusters is None:
            return self._tree.cut(self._tree.count_clusters_at_height(height))
        raise ValueError(
            f"exactly one of n_clusters and height must be set, got {n_clusters=} and {height=}"
        )

    def suggest_k(self) -> int:
        """Suggest a number of clusters from the merge heights.

        Returns
        -------
        int
            The number of clusters at the largest increase between consecutive heights, or 1 if the
            heights do not increase.
        """
        return self._tree.suggest_k()

    def leaf_order(self) -> NDArray[np.int64]:
        """Order the leaves from left to right, so that no branches cross.

        Returns
        -------
        ndarray of shape (n_leaves,)
            The leaf indices.
        """
        return self._tree.leaf_order()

    def coefficient(self) -> float:
        """Compute the agglomerative or divisive coefficient.

        It is the mean over the leaves of 1 - (height of the leaf's first merge) / (maximum height).

        Returns
        -------
        float
            From 0 for no cluster structure to 1 for a strong structure.
        """
        return self._tree.coefficient()

    def cophenetic_correlation(
        self,
        X: ArrayLike | None = None,
        metric: str = "euclidean",
        *,
        n_jobs: int | None = None,
        **kwds: Any,
    ) -> float:
        """Correlate the distances between leaves with the heights at which they are merged.

        Parameters
        ----------
        X : array-like of shape (n_leaves, n_features) or (n_leaves * (n_leaves - 1) / 2,), optional
            One sample per leaf, or their condensed distance matrix. The default is the model's
            training samples, with its metric. They are unavailable after a fit with precomputed
            distances, sparse input or zero weights, and after clustering features.
        metric : str, default="euclidean"
            The metric for the samples in `X`: see `mlx.metrics.pairwise_distances`.
        n_jobs : int, optional
            The number of threads. The default is every core that the process may use.
        **kwds
            Parameters of the metric: see `mlx.metrics.pairwise_distances`.

        Returns
        -------
        float
            Pearson's correlation coefficient.
        """
        X_train = self._fields.get("rows", ())
        if X is not None:
            data, params = _convert_samples_or_distances(X, metric, kwds)
        elif np.shape(X_train)[0] == self.n_leaves and not issparse(X_train):
            data, params = X_train, get_fitted_metric_options(self._fields)
        else:
            raise ValueError(
                "X is required, because this dendrogram stores no dense training samples, got None"
            )
        return self._tree.cophenetic_correlation(data, params | {"n_jobs": n_jobs})

    def to_linkage(self) -> NDArray[np.float64]:
        """Convert the tree to SciPy's format.

        Returns
        -------
        ndarray of shape (n_leaves - 1, 4)
            The linkage matrix, as `linkage` returns it.
        """
        return self._tree.to_linkage()

    def to_newick(self, names: Iterable[object] | None = None) -> str:
        """Convert the tree to the Newick format.

        The length of a branch is the difference between the heights of its two nodes.

        Parameters
        ----------
        names : iterable of length n_leaves, optional
            The name of each leaf, which is quoted if necessary. The default is its index.

        Returns
        -------
        str
        """
        return self._tree.to_newick(None if names is None else [str(name) for name in names])

    def __repr__(self) -> str:
        return f"<Dendrogram of {self.n_leaves} leaves>"
