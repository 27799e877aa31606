"""Bases of the estimators that assign each sample to a cluster, a unit or a component."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from mlx.classic._attributes import ModelAttribute
from mlx.classic._estimator import CoreEstimator
from mlx.classic._input import validate_sample_weight
from mlx.classic._matrices import FloatArray
from mlx.classic._parameters import Fields
from mlx.classic._warnings import warn_empty_clusters


def declare_labels() -> ModelAttribute:
    """Declare `labels_`, which is undefined if the fit did not store labels.

    Scripts often relabel in place. It is a copy, so that this cannot change what `predict` reads.
    """
    return ModelAttribute(is_defined=lambda labels: len(labels) > 0, is_editable=True)


class BaseClusterer(CoreEstimator):
    """Provides `labels_`, `predict` and `fit_predict`."""

    labels_ = declare_labels()

    def fit_predict(
        self,
        X: ArrayLike,
        y: object = None,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
    ) -> NDArray[np.integer[Any]]:
        """Fit, and return a new array of the labels, of shape (n_samples,).

        `sample_weight` must be None unless `fit` accepts it. `fit_params` are passed to `fit`.
        """
        if sample_weight is not None:
            fit_params["sample_weight"] = sample_weight
        self.fit(X, **fit_params)
        # Read the attribute, not the model's field: a subclass's `fit` may edit it in place.
        labels: NDArray[np.integer[Any]] | None = getattr(self, "labels_", None)
        return self.predict(X) if labels is None else labels.copy()

    def predict(self, X: ArrayLike) -> NDArray[np.integer[Any]]:
        """Return the label of each sample, of shape (n_samples,).

        It is the nearest center or prototype, or the most probable component, with ties going to
        the lowest index. A method that has neither returns the label of the nearest training
        sample; DBSCAN returns that of the nearest core sample, or -1 if none is within `eps`.
        """
        matrix = self._validate_predict_input(X)
        return self._model.predict(matrix, self.n_jobs)  # type: ignore[no-any-return]


class BasePrototypeClusterer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseClusterer):
    """A clusterer that represents each cluster by one point: a center, a medoid or a prototype."""

    def fit_transform(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> FloatArray:
        """Fit, and return ``transform(X)``."""
        self.fit(X, sample_weight=sample_weight)
        return self.transform(X)

    def transform(self, X: ArrayLike) -> FloatArray:
        """Return the distances to the prototypes, of shape (n_samples, n_prototypes)."""
        matrix = self._validate_predict_input(X)
        return self._model.transform(matrix, self.n_jobs)  # type: ignore[no-any-return]

    def score(
        self, X: ArrayLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return the negative inertia of `X`, so that higher is better."""
        matrix = self._validate_predict_input(X)
        weights = validate_sample_weight(sample_weight, len(matrix))
        return float(self._model.score(matrix, weights, self.n_jobs))

    def _warn_if_not_converged(self, fields: Fields) -> None:
        super()._warn_if_not_converged(fields)
        if fields.get("n_empty"):
            warn_empty_clusters(self.n_clusters, fields["n_empty"])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
