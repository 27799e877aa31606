"""The base of the support vector machines."""

from typing import TYPE_CHECKING, Any, Self

from numpy.typing import ArrayLike

from mlx.classic._attributes import Attributes, ModelAttribute
from mlx.classic._parameters import Fields
from mlx.classic._supervised import BaseClassifier, reindex_classes

if TYPE_CHECKING:
    from mlx.classic._core import Model


class BaseSVM(BaseClassifier):
    n_iter_ = ModelAttribute()

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Find the maximum-margin decision boundaries.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training data.
        y : array-like of shape (n_samples,)
            Class labels.
        sample_weight : array-like of shape (n_samples,), optional
            Sample weights, which act as repetition counts.

        Returns
        -------
        self
        """
        return self._fit(X, y, sample_weight)

    def _finalize_model(self, model: Model, attributes: Attributes, y: Any, weights: Any) -> Model:
        # The model omits the classes that have no weight.
        attributes["classes_"] = attributes["classes_"][model.get_field("class_numbers")]
        return reindex_classes(model)

    def _get_stop_reason(self, fields: Fields) -> str | None:
        limit = "" if self.max_iter < 0 else f" with max_iter={self.max_iter}"
        return (
            f"it did not reach tol={self.tol}{limit}. Scale the features, as StandardScaler does; "
            "or lower C, or raise tol or max_iter"
        )
