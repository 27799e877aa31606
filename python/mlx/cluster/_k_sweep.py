"""Fits one estimator on one data set for several numbers of clusters."""

import copy
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from mlx.classic._input import convert_to_matrix
from mlx.cluster._hierarchy import BaseHierarchy
from mlx.cluster._kmeans import KMeans


class KSweep:
    """Fits a clone of `estimator` for each k on demand, and caches the models.

    Parameters
    ----------
    X : array-like of shape (n_samples, n_features)
    ks : ndarray of shape (n_ks,)
        The candidate numbers of clusters, in ascending order.
    estimator : estimator or None
        None selects `KMeans`.
    seed : int
        Seeds the subsampling, and the estimator if its `random_state` is None.
    override_random_state : bool
        Seed the estimator even if it has a `random_state`.
    """

    def __init__(
        self, X: Any, ks: NDArray[np.int64], estimator: Any, seed: int, override_random_state: bool
    ) -> None:
        self.X, self.ks, self.seed = X, ks, seed
        self.n_samples = X.shape[0] if hasattr(X, "shape") else len(X)
        if ks[-1] > self.n_samples:
            raise ValueError(f"ks must not exceed n_samples={self.n_samples}, got {ks[-1]}")
        if estimator is None:
            estimator = KMeans(n_init=int(np.clip(10**6 // self.n_samples, 3, 10)))
        self.estimator = clone(estimator)
        self.params = self.estimator.get_params(deep=False)
        k_parameters = [name for name in ("n_clusters", "n_components") if name in self.params]
        if not k_parameters or not hasattr(estimator, "fit_predict"):
            raise TypeError(
                "estimator must have fit_predict and a parameter n_clusters or n_components, "
                f"got {estimator!r}"
            )
        self._k_parameter = k_parameters[0]
        if "distance_threshold" in self.params:
            self.estimator.set_params(distance_threshold=None)
        if "random_state" in self.params and (
            override_random_state or self.params["random_state"] is None
        ):
            self.estimator.set_params(random_state=seed % 2**32)
        self._models: dict[int, Any] = {}

    def clone_with_data(self, X: Any) -> KSweep:
        """Return a sweep with the same estimator and candidates on another data set."""
        return KSweep(X, self.ks, self.estimator, self.seed, override_random_state=False)

    def get_model(self, k: int) -> Any:
        """Return the model with `k` clusters. A hierarchy is fitted once, and cut at each k."""
        if k not in self._models:
            if isinstance(self.estimator, BaseHierarchy) and k < self.ks[-1]:
                model = copy.copy(self.get_model(self.ks[-1])).set_params(n_clusters=int(k))
                model.labels_ = model.dendrogram_.cut(k)
            else:
                model = clone(self.estimator).set_params(**{self._k_parameter: int(k)}).fit(self.X)
            self._models[k] = model
        return self._models[k]

    def get_labels(self, k: int) -> Any:
        model = self.get_model(k)
        return model.labels_ if hasattr(model, "labels_") else model.predict(self.X)

    def get_feature_matrix(self, criterion: str) -> NDArray[np.floating[Any]]:
        """Return `X` as a dense numeric matrix, for a `criterion` that needs centroids."""
        if (metric := self.params.get("metric")) in ("precomputed", "gower", "nan_euclidean"):
            raise ValueError(
                f"criterion={criterion!r} requires centroids, which are undefined for "
                f"metric={metric!r}; use 'silhouette'"
            )
        return convert_to_matrix(self.X)

    def subsample_indices(self, sample_size: int | None) -> NDArray[np.int64] | None:
        """Return `sample_size` sorted random indices, or None if all samples are to be used."""
        if sample_size is None or self.n_samples <= sample_size:
            return None
        rng = np.random.default_rng(self.seed)
        return np.sort(rng.choice(self.n_samples, sample_size, replace=False))
