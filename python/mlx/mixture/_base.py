"""The base of the estimators that consist of Gaussian components."""

from typing import Any, ClassVar

import numpy as np
from sklearn.utils.validation import check_is_fitted

from mlx.classic._attributes import MetadataAttribute, ModelAttribute
from mlx.classic._estimator import CoreEstimator
from mlx.classic._matrices import FloatArray
from mlx.classic._parameter_checks import check_choice, validate_float_array
from mlx.classic._parameters import Fields, Parameter


def get_component_shapes(
    covariance_type: str, component_count: int, feature_count: int
) -> dict[str, tuple[int, ...]]:
    """Return the shapes of the components' parameters, by attribute name."""
    k, d = component_count, feature_count
    shapes = {"full": (k, d, d), "tied": (d, d), "diag": (k, d), "spherical": (k,)}
    check_choice("covariance_type", covariance_type, tuple(shapes))
    return {
        "weights_": (k,),
        "means_": (k, d),
        "covariances_": shapes[covariance_type],
        "precisions_cholesky_": shapes[covariance_type],
    }


def encode_with_same_shape(estimator: CoreEstimator, name: str, value: Any) -> Any:
    """Return `value` as a flat vector, after checking it against the attribute's current shape."""
    # `np.asarray` makes None fail the shape check, where it would otherwise empty the field.
    return validate_float_array(name, np.asarray(value), getattr(estimator, name).shape)


def _decode_components(estimator: CoreEstimator, name: str, values: FloatArray) -> FloatArray:
    """Convert a flat float64 field to its shape and to the dtype of the training data."""
    get_field = estimator._get_field
    shapes = get_component_shapes(
        get_field("covariance_type"), len(get_field("weights_")), get_field("n_features")
    )
    values = values.reshape(shapes[name])
    # The saved field "single" is whether the training data was float32.
    with np.errstate(over="ignore"):
        return values.astype(np.float32) if get_field("single") else values


class BaseMixture(CoreEstimator):
    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("covariance_type", infer="covariance_type"),
    )

    weights_ = ModelAttribute(decode=_decode_components, encode=encode_with_same_shape)
    means_ = ModelAttribute(decode=_decode_components, encode=encode_with_same_shape)
    covariances_ = ModelAttribute(decode=_decode_components, encode=encode_with_same_shape)
    precisions_cholesky_ = ModelAttribute(decode=_decode_components, encode=encode_with_same_shape)
    n_iter_ = ModelAttribute()
    converged_ = ModelAttribute()
    n_features_in_ = MetadataAttribute("n_features")

    @property
    def precisions_(self) -> FloatArray:
        """The inverse covariances, in the shape of `covariances_`."""
        check_is_fitted(self)
        covariances = self.covariances_
        precisions: FloatArray = self._model.compute_precisions(self.n_jobs)
        return precisions.reshape(covariances.shape).astype(covariances.dtype, copy=False)

    def _get_stop_reason(self, fields: Fields) -> str | None:
        return super()._get_stop_reason(fields) if self.max_iter > 0 else None
