"""Support for estimators that accept categorical, date and missing values without preprocessing."""

from typing import Any

import numpy as np
from sklearn.utils import Tags

from mlx.classic._attributes import Attributes
from mlx.classic._column_encoder import ColumnEncoder
from mlx.classic._containers import normalize_container
from mlx.classic._core import is_float_matrix
from mlx.classic._estimator import CoreEstimator
from mlx.classic._matrices import FloatArray, convert_numeric_input
from mlx.classic._narrow_features import check_narrow_features
from mlx.classic._scalars import ColumnKind, Level


def normalize_mixed_input(X: Any) -> Any:
    """Apply `normalize_container`, and convert an integer or float array to a float matrix."""
    if is_float_matrix(X):
        return X
    X = normalize_container(X)
    is_numeric = isinstance(X, np.ndarray) and X.dtype.kind in "iuf"
    matrix = convert_numeric_input(X) if is_numeric else None
    return X if matrix is None else matrix


def get_encoder_attributes(encoder: ColumnEncoder) -> Attributes:
    """Return the fitted attributes in which an estimator stores `encoder`."""
    return {"column_kinds_": encoder.kinds, "categories_": encoder.categories}


def get_fitted_encoder(estimator: CoreEstimator) -> ColumnEncoder:
    """Return the encoder of `estimator`, which is cached for the lifetime of its model."""
    encoder = estimator._get_cached("column_encoder", lambda: _create_encoder(estimator))
    # The user may have assigned `categories_` since the encoder was cached.
    is_current = encoder.categories is estimator.categories_
    return encoder if is_current else _create_encoder(estimator)


def _create_encoder(estimator: CoreEstimator) -> ColumnEncoder:
    return ColumnEncoder(estimator.column_kinds_, estimator.categories_)


class FrameEstimator(CoreEstimator):
    """An estimator of mixed columns, which treats an unseen category as a missing value."""

    column_kinds_: list[ColumnKind]
    categories_: list[list[Level] | None]

    def _get_encoder(self) -> ColumnEncoder:
        return get_fitted_encoder(self)

    def _validate_predict_input(self, X: Any) -> FloatArray:
        self._check_fitted_feature_names(X := X if is_float_matrix(X) else normalize_container(X))
        check_narrow_features(X, vars(self))
        return self._get_encoder().encode_matrix(X, unseen_code=np.nan, estimator=self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
