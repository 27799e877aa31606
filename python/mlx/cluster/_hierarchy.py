"""The base of the hierarchical estimators that cut their dendrogram."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from mlx.classic._clusterer import declare_labels
from mlx.classic._estimator import CoreEstimator
from mlx.classic._parameter_checks import check_flag
from mlx.classic._parameters import Parameter, check_flag_or_auto, check_is_none
from mlx.cluster._dendrogram import Dendrogram

# The parameters that only scikit-learn's agglomerative algorithm needs.
AGGLOMERATIVE_PARAMETERS = (
    Parameter("memory", check=check_is_none),
    Parameter("connectivity", check=check_is_none),
    Parameter("compute_distances", check=check_flag),
    Parameter("compute_full_tree", check=check_flag_or_auto),
)


class BaseHierarchy(CoreEstimator):
    """Exposes a dendrogram and its cut through scikit-learn's attributes."""

    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("n_clusters", infer=lambda fields: int(fields["labels_"].max()) + 1),
    )

    labels_ = declare_labels()

    @property
    def dendrogram_(self) -> Dendrogram:
        """The full tree, which can be cut at any level without refitting."""
        check_is_fitted(self)
        return Dendrogram._from_model(self._model)

    @property
    def n_clusters_(self) -> int:
        """Number of clusters in `labels_`."""
        return int(self._get_field("labels_").max()) + 1

    @property
    def n_leaves_(self) -> int:
        """Number of samples or features that were clustered."""
        return len(self._get_field("labels_"))

    @property
    def n_connected_components_(self) -> int:
        """Always 1, since `connectivity` is not supported."""
        check_is_fitted(self)
        return 1

    @property
    def children_(self) -> NDArray[np.int64]:
        """Row i holds the two children of node `n_leaves_` + i, of shape (n_leaves_ - 1, 2)."""
        return np.array(self._get_field("children")).reshape(-1, 2)

    @property
    def distances_(self) -> NDArray[np.float64]:
        """The height of each merge, of shape (n_leaves_ - 1,)."""
        return np.array(self._get_field("heights"))
