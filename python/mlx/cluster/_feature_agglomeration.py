from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from mlx.classic._attributes import MetadataAttribute
from mlx.classic._core import FeatureAgglomerationModel
from mlx.classic._estimator import FitInput
from mlx.classic._input import convert_to_matrix
from mlx.classic._matrices import FloatArray
from mlx.classic._metric import add_feature_weights, build_metric_options
from mlx.classic._parameters import Parameter
from mlx.cluster._hierarchy import AGGLOMERATIVE_PARAMETERS, BaseHierarchy


def _check_callable(name: str, value: object) -> None:
    if not callable(value):
        raise TypeError(f"{name} must be callable, got {value!r}")


class FeatureAgglomeration(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseHierarchy):
    """Agglomerative clustering of the features, which pools each cluster into one feature.

    Parameters
    ----------
    n_clusters : int or None, default=2
        Number of output features. None if `distance_threshold` is set.
    pooling_func : callable, default=np.mean
        Called with the columns of one cluster and ``axis=1``. `mlx.classic.save` can store NumPy's
        mean, median, max, min and sum.
    metric, memory, connectivity, compute_full_tree, linkage, distance_threshold, \
compute_distances, metric_params
        As for `AgglomerativeClustering`, but without the metrics "gower" and "nan_euclidean".
    n_jobs : int, optional
        Number of threads. By default, every core that the process may use.

    Attributes
    ----------
    labels_ : ndarray of shape (n_features,)
        Cluster of each feature.
    dendrogram_, children_, distances_, n_clusters_, n_leaves_, n_connected_components_
        As for `AgglomerativeClustering`, with the features as leaves.
    n_features_in_ : int
        Number of features seen during `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Feature names seen during `fit`. Defined only if `X` had column names.

    Examples
    --------
    >>> from mlx.cluster import FeatureAgglomeration
    >>> FeatureAgglomeration(n_clusters=2).fit_transform([[1, 50, 2], [3, 70, 4]])
    array([[ 1.5, 50. ],
           [ 3.5, 70. ]])
    """

    _model_type = FeatureAgglomerationModel
    _model: FeatureAgglomerationModel
    _parameters = (*AGGLOMERATIVE_PARAMETERS, Parameter("pooling_func", check=_check_callable))

    n_features_in_ = MetadataAttribute(lambda fields: len(fields["labels_"]))

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        metric: str = "euclidean",
        memory: None = None,
        connectivity: None = None,
        compute_full_tree: bool | str = "auto",
        linkage: str = "ward",
        pooling_func: Callable[..., ArrayLike] = np.mean,
        distance_threshold: float | None = None,
        compute_distances: bool = False,
        metric_params: dict[str, Any] | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.memory = memory
        self.connectivity = connectivity
        self.compute_full_tree = compute_full_tree
        self.linkage = linkage
        self.pooling_func = pooling_func
        self.distance_threshold = distance_threshold
        self.compute_distances = compute_distances
        self.metric_params = metric_params
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Build the tree of the features and cut it.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : None
            Ignored.

        Returns
        -------
        self
        """
        return self._fit(X)

    def transform(self, X: ArrayLike) -> FloatArray:
        """Pool the features of each cluster, into an array of shape (n_samples, n_clusters_)."""
        matrix = self._validate_predict_input(X)
        means = self._model.transform(matrix, self.n_jobs)  # This also validates the values.
        if self.pooling_func is np.mean:
            return means
        labels = self._get_field("labels_")
        clusters = (matrix[:, labels == label] for label in range(means.shape[1]))
        return np.column_stack([self.pooling_func(columns, axis=1) for columns in clusters])

    def inverse_transform(self, X: ArrayLike) -> FloatArray:
        """Give each feature the value of its cluster.

        `X` has shape (n_samples, n_clusters_) or (n_clusters_,), and the result has shape
        (n_samples, n_features) or (n_features,).
        """
        check_is_fitted(self)
        if np.ndim(X) == 1:
            return self.inverse_transform(np.asarray(X)[None]).ravel()
        return self._model.inverse_transform(convert_to_matrix(X), self.n_jobs)

    def _prepare_fit_input(self, X: Any, is_resumed: bool) -> FitInput:
        matrix, attributes = self._validate_fit_input(X)
        options = build_metric_options(self.metric, self.metric_params)
        # The metric compares columns, so it has one weight for each row.
        return FitInput(matrix, attributes, add_feature_weights(options, len(matrix)))

    @property
    def _n_features_out(self) -> int:
        return self.n_clusters_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
