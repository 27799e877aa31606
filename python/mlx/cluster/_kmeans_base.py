"""The base of `KMeans` and `MiniBatchKMeans`."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin

from mlx.classic._attributes import Attributes, MetadataAttribute, ModelAttribute
from mlx.classic._clusterer import BasePrototypeClusterer
from mlx.classic._estimator import CoreEstimator
from mlx.classic._input import convert_to_matrix
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import validate_int_or_auto
from mlx.classic._parameters import Options, Parameter
from mlx.classic._warnings import warn_caller

type Init = str | ArrayLike | Callable[..., ArrayLike]


def _provides_centers(init: Any) -> bool:
    """Return whether `init` is an array or a callable, rather than the name of a method."""
    return not isinstance(init, str) and (callable(init) or np.ndim(init) > 0)


class BaseKMeans(BasePrototypeClusterer, ClusterMixin, CoreEstimator):
    _accepts_sparse = True
    _default_callable_n_init: ClassVar[int]
    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("n_clusters", infer=lambda fields: len(fields["cluster_centers_"])),
        Parameter("metric", infer="metric"),
        # The core ignores the method if it is passed initial centers.
        Parameter("init", convert=lambda _, init: "k-means++" if _provides_centers(init) else init),
        Parameter("n_init", convert=validate_int_or_auto),
    )

    cluster_centers_ = ModelAttribute()
    inertia_ = ModelAttribute()
    n_iter_ = ModelAttribute()
    n_features_in_ = MetadataAttribute(lambda fields: fields["cluster_centers_"].shape[1])

    def fit(self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Compute the cluster centers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_samples,), optional
            Sample weights, which act as repetition counts.

        Returns
        -------
        self
        """
        return self._fit(X, sample_weight=sample_weight)

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        options = super()._build_options(X, attributes)
        n_init, seed = options["n_init"], options["random_state"]
        options["initial_centers"] = [] if X is None else self._get_initial_centers(X, n_init, seed)
        return options

    def _get_initial_centers(
        self, X: FloatArray, n_init: int | None, seed: int
    ) -> list[FloatArray]:
        """Return the centers that `init` provides for each run, or [] if it names a method."""
        if not _provides_centers(self.init):
            return []
        if callable(self.init):
            random_state = np.random.RandomState(seed % 2**32)
            samples = X.to_scipy() if hasattr(X, "to_scipy") else X
            return [
                convert_to_matrix(
                    self.init(samples, self.n_clusters, random_state=random_state), "init"
                )
                for _ in range(n_init or self._default_callable_n_init)
            ]
        if n_init is not None and n_init > 1:
            warn_caller(
                "Explicit initial center position passed: performing only one init in "
                f"{type(self).__name__} instead of n_init={n_init}.",
                RuntimeWarning,
            )
        return [convert_to_matrix(self.init, "init")]

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)
