"""Bases of the classifiers and regressors."""

from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import ClassifierMixin, RegressorMixin

from mlx.classic._attributes import Attributes, MetadataAttribute, ModelAttribute
from mlx.classic._estimator import CoreEstimator
from mlx.classic._input import validate_sample_weight
from mlx.classic._labels import validate_labels
from mlx.classic._matrices import FloatArray
from mlx.classic._parameters import Options
from mlx.classic._read_only import make_read_only
from mlx.classic._targets import (
    build_class_weight_options,
    encode_batch_classes,
    encode_classes,
    validate_regression_targets,
)

if TYPE_CHECKING:
    from mlx.classic._core import Model


def reindex_classes[M: Model](model: M) -> M:
    """Make a model that stores its own class labels predict indices into them instead."""
    labels = model.get_fields().get("class_numbers")
    if labels is None or len(labels) == labels[-1] + 1:
        return model
    return model.with_field("class_numbers", np.arange(len(labels)))


class BaseClassifier(ClassifierMixin, CoreEstimator):
    """An estimator whose model predicts indices into `classes_`."""

    _class_weight_presets: ClassVar[tuple[str, ...]] = ("balanced",)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the class of highest probability or decision value, of shape (n_samples,)."""
        matrix = self._validate_predict_input(X)
        labels: NDArray[Any] = self.classes_.take(self._model.predict(matrix, self.n_jobs))
        return labels

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy: the weighted fraction of correctly predicted samples."""
        labels = validate_labels(y, "y")
        weights = validate_sample_weight(sample_weight, len(labels))
        return super().score(X, labels, weights)  # type: ignore[no-any-return]

    def _encode_targets(
        self, y: Any, attributes: Attributes, is_partial: bool, classes: ArrayLike | None
    ) -> Any:
        previous_classes = attributes.get("classes_")
        new_classes, class_indices = (
            encode_batch_classes(y, classes, previous_classes) if is_partial else encode_classes(y)
        )
        if previous_classes is not None and not np.array_equal(new_classes, previous_classes):
            raise ValueError(
                "warm_start can only be used where `y` has the same classes as in the previous "
                f"call to fit. Previously got {previous_classes}, `y` has {new_classes}"
            )
        attributes["classes_"] = new_classes
        return class_indices

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        classes = attributes["classes_"]
        options = super()._build_options(X, attributes) | {"n_classes": len(classes)}
        if "class_weight" in options:
            options |= build_class_weight_options(
                self.class_weight, classes, self._class_weight_presets
            )
        return options


class BaseBayesClassifier(BaseClassifier):
    """A classifier that applies Bayes' rule to a density for each class."""

    def predict_proba(self, X: ArrayLike) -> FloatArray:
        """Return the posterior probabilities of `classes_`, of shape (n_samples, n_classes)."""
        return self._predict_posterior(X, "probability")

    def predict_log_proba(self, X: ArrayLike) -> FloatArray:
        """Return the logarithm of `predict_proba`, computed without underflow."""
        return self._predict_posterior(X, "log_probability")

    def predict_joint_log_proba(self, X: ArrayLike) -> FloatArray:
        """Return ``log P(class) + log p(x | class)``, of shape (n_samples, n_classes)."""
        return self._predict_posterior(X, "log_joint")

    def _predict_posterior(self, X: ArrayLike, form: str) -> FloatArray:
        matrix = self._validate_predict_input(X)
        return self._model.predict_proba(matrix, form, self.n_jobs)  # type: ignore[no-any-return]


def _encode_coef(estimator: CoreEstimator, name: str, coef: Any) -> FloatArray:
    return np.asarray(coef.toarray() if issparse(coef) else coef, float)


def _encode_intercept(estimator: CoreEstimator, name: str, intercept: Any) -> FloatArray:
    return np.broadcast_to(intercept, estimator._get_field(name).shape)


class BaseLinearClassifier(BaseClassifier):
    """A classifier with a linear decision function for each class."""

    coef_ = ModelAttribute(encode=_encode_coef)
    intercept_ = ModelAttribute(encode=_encode_intercept)
    classes_ = MetadataAttribute("class_numbers")
    n_features_in_ = MetadataAttribute(lambda fields: fields["coef_"].shape[1])

    def decision_function(self, X: ArrayLike) -> FloatArray:
        """Return the decision values, of shape (n_samples, n_classes).

        For two classes the shape is (n_samples,), and a positive value means the second class.
        """
        matrix = self._validate_predict_input(X)
        values: FloatArray = self._model.decision_function(matrix, self.n_jobs)
        return values.ravel() if len(self.classes_) == 2 else values

    def sparsify(self) -> Self:
        """Expose `coef_` as a sparse array. The model itself, and a saved file, stay dense."""
        self.__dict__["coef_"] = make_read_only(csr_array(self._get_field("coef_")))
        return self

    def densify(self) -> Self:
        """Expose `coef_` as a dense array again."""
        self._get_field("coef_")  # Raises NotFittedError.
        self.__dict__.pop("coef_", None)
        return self


class BaseRegressor(RegressorMixin, CoreEstimator):
    """An estimator whose model predicts one column for each output."""

    def predict(self, X: ArrayLike) -> FloatArray:
        """Return the predictions, of shape (n_samples,) or (n_samples, n_outputs)."""
        matrix = self._validate_predict_input(X)
        values: FloatArray = self._model.predict(matrix, self.n_jobs)
        if matrix.dtype == np.float32:
            values = values.astype(np.float32, copy=False)
        return values.ravel() if values.shape[1] == 1 else values

    def _encode_targets(
        self, y: Any, attributes: Attributes, is_partial: bool, classes: ArrayLike | None
    ) -> Any:
        return validate_regression_targets(y)[0]
