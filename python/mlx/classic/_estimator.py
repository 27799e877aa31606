"""The base of all estimators: scikit-learn's protocol around a model of the C++ core."""

from collections.abc import Callable
from inspect import signature
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from mlx.classic._attributes import Attributes, MetadataAttribute, ModelAttribute
from mlx.classic._containers import normalize_container, wrap_frame
from mlx.classic._core import FORMAT_VERSION, is_float_matrix
from mlx.classic._input import convert_to_matrix, replace_masked_with_nan, validate_sample_weight
from mlx.classic._matrices import FloatArray
from mlx.classic._migrations import migrate_params
from mlx.classic._narrow_features import check_narrow_features, find_narrow_features
from mlx.classic._parameter_checks import resolve_seed
from mlx.classic._parameters import Fields, Options, Parameter, infer_value
from mlx.classic._progress import ProgressBar
from mlx.classic._read_only import make_read_only
from mlx.classic._sparse import convert_sparse_frame, convert_to_csr
from mlx.classic._warnings import warn_not_converged

if TYPE_CHECKING:
    from mlx.classic._core import Model

_CACHES: WeakKeyDictionary[Model, dict[str, Any]] = WeakKeyDictionary()


class FitInput(NamedTuple):
    """Validated training data, with the fitted attributes and the options that it determines."""

    X: FloatArray
    attributes: Attributes
    options: Options


def get_feature_attributes(X: Any, matrix: FloatArray) -> Attributes:
    """Return the number of features and any feature names. `matrix` is `X` after conversion."""
    attributes = {"n_features_in_": matrix.shape[1]} | find_narrow_features(matrix)
    if (frame := wrap_frame(X)) is None:
        return attributes
    # `validate_data` sets attributes, which must not reach the real estimator before the fit ends.
    scratch_estimator = BaseEstimator()
    validate_data(scratch_estimator, frame, skip_check_array=True)
    return {**vars(scratch_estimator)} | attributes


class CoreEstimator(BaseEstimator):
    """An estimator whose fitted state is an immutable core model, `_model`, and some metadata.

    A subclass declares its `_model_type`, its `_parameters`, and its fitted attributes as
    `ModelAttribute` and `MetadataAttribute` descriptors. Its `fit` calls `_fit`.

    Only `_set_fitted_state` changes the estimator, so a fit that fails leaves it as it was.
    """

    _model_type: ClassVar[type[Model]]
    _model: Any
    _accepts_sparse: ClassVar[bool] = False
    _allows_nan: ClassVar[bool] = False
    # A subclass's entries extend or replace those of its bases. An entry is skipped by an estimator
    # that lacks the parameter.
    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("random_state", convert=lambda _, random_state: resolve_seed(random_state)),
    )

    _parameters_by_name: ClassVar[dict[str, Parameter]] = {}
    _model_attributes: ClassVar[dict[str, ModelAttribute]] = {}
    _metadata_attributes: ClassVar[dict[str, MetadataAttribute]] = {}

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        namespaces = [vars(base) for base in reversed(cls.__mro__)]
        cls._parameters_by_name = {
            parameter.name: parameter
            for namespace in namespaces
            for parameter in namespace.get("_parameters", ())
        }
        members = {name: value for namespace in namespaces for name, value in namespace.items()}
        cls._model_attributes = {
            name: value for name, value in members.items() if isinstance(value, ModelAttribute)
        }
        cls._metadata_attributes = {
            name: value for name, value in members.items() if isinstance(value, MetadataAttribute)
        }

    # Fitting

    def _fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: ArrayLike | None = None,
        *,
        is_partial: bool = False,
        classes: ArrayLike | None = None,
    ) -> Self:
        """Implement `fit`, or with `is_partial` implement `partial_fit`."""
        # A `warm_start` that only a user's subclass defines is for that subclass to implement.
        may_resume = is_partial or ("warm_start" in self._parameters_by_name and self.warm_start)
        previous = self.__dict__.get("_model") if may_resume else None
        fit_input = self._prepare_fit_input(X, is_resumed=previous is not None)
        y = self._encode_targets(y, fit_input.attributes, is_partial, classes)
        return self._fit_prepared(fit_input, y, sample_weight, previous, is_partial)

    def _fit_prepared(
        self,
        fit_input: FitInput,
        y: Any,
        sample_weight: ArrayLike | None,
        previous: Model | None,
        is_partial: bool,
    ) -> Self:
        """Fit to validated `X` and `y`, starting from the model `previous` unless it is None."""
        X, attributes, input_options = fit_input
        weights = validate_sample_weight(sample_weight, len(X))
        options = self._build_options(X if previous is None else None, attributes) | input_options
        fit_model = self._model_type.partial_fit if is_partial else self._model_type.fit
        with ProgressBar(getattr(self, "verbose", False)) as progress:
            model = fit_model(X, y, weights, options | {"progress": progress}, previous)
        if not is_partial:
            self._warn_if_not_converged(model.get_fields())
        return self._set_fitted_state(
            self._finalize_model(model, attributes, y, weights), attributes
        )

    def _prepare_fit_input(self, X: Any, is_resumed: bool) -> FitInput:
        """Validate `X`. With `is_resumed`, it must have the features of the previous fit."""
        if is_resumed:
            return FitInput(self._validate_predict_input(X), self._get_metadata(), {})
        return FitInput(*self._validate_fit_input(X), {})

    def _encode_targets(
        self, y: Any, attributes: Attributes, is_partial: bool, classes: ArrayLike | None
    ) -> Any:
        """Return `y` as the core takes it, and add its metadata to `attributes`."""
        return None

    def _build_options(self, X: FloatArray | None, attributes: Attributes) -> Options:
        """Return the core's options. Override it for those that need several parameters or data.

        `X` is None unless the model is to be initialized from it. `attributes` is the metadata of
        the fit in progress.
        """
        declared = self._parameters_by_name
        return {
            name: declared[name].to_option(value) if name in declared else value
            for name, value in vars(self).copy().items()
            if not name.startswith("_") and not name.endswith("_")
        }

    def _warn_if_not_converged(self, fields: Fields) -> None:
        is_converged = fields.get("converged", fields.get("converged_", True))
        if not is_converged and (reason := self._get_stop_reason(fields)) is not None:
            warn_not_converged(self, reason)

    def _get_stop_reason(self, fields: Fields) -> str | None:
        """Return why a fit ended without converging, or None if the parameters asked for that."""
        return f"it stopped at max_iter={self.max_iter}"

    def _finalize_model(self, model: Model, attributes: Attributes, y: Any, weights: Any) -> Model:
        """Return the model to store, given the core's result. May update `attributes`."""
        return model

    # Input validation

    def _validate_fit_input(self, X: Any) -> tuple[FloatArray, Attributes]:
        """Return `X` as the core takes it, and the attributes that describe its features."""
        matrix = self._convert_input(X := normalize_container(X))
        return matrix, get_feature_attributes(X, matrix)

    def _validate_predict_input(self, X: Any) -> FloatArray:
        """Return `X` as the core takes it, after checking it against the training features."""
        state = self.__dict__
        check_narrow_features(X, state)
        # Fast path: scikit-learn's checks take far longer than predicting one sample.
        if (
            type(X) is np.ndarray
            and X.shape[1:] == (state.get("n_features_in_"),)
            and "feature_names_in_" not in state
        ):
            return X if is_float_matrix(X) else self._convert_dense_input(X)
        check_is_fitted(self)
        matrix = self._convert_input(X := normalize_container(X))
        self._check_features_match(X)
        return matrix

    def _convert_input(self, X: Any) -> FloatArray:
        """Convert a result of `normalize_container` to a dense or sparse float matrix."""
        if self._accepts_sparse and issparse(X := convert_sparse_frame(X)):
            return convert_to_csr(X, self.n_jobs)  # type: ignore[no-any-return]
        return self._convert_dense_input(X)

    def _convert_dense_input(self, X: Any) -> FloatArray:
        return convert_to_matrix(replace_masked_with_nan(X) if self._allows_nan else X)

    def _check_fitted_feature_names(self, X: Any) -> None:
        """Check that the estimator is fitted and that any feature names match the training data."""
        if "_model" not in self.__dict__:
            check_is_fitted(self)
        if hasattr(X, "columns") or "feature_names_in_" in self.__dict__:
            self._check_features_match(normalize_container(X))

    def _check_features_match(self, X: Any) -> None:
        """Check the feature names and count of `X`, a result of `normalize_container`."""
        frame = wrap_frame(X)
        # scikit-learn's check provides the messages, but is slow for one sample or many features.
        if frame is None or frame.columns != list(self.__dict__.get("feature_names_in_", [None])):
            validate_data(self, X, skip_check_array=True, reset=False)

    # Fitted state

    def _set_fitted_state(self, model: Model, attributes: Attributes) -> Self:
        """Replace the model and all fitted attributes."""
        state = self.__dict__
        for name in [name for name in state if name.endswith("_")]:
            del state[name]
        state.update(self._protect_attributes(attributes), _model=model)
        return self

    def _protect_attributes(self, state: dict[str, Any]) -> dict[str, Any]:
        """Return `state` with its fitted attributes read-only, except for the editable ones."""
        editable = {name for name, value in self._model_attributes.items() if value.is_editable}
        return {
            name: make_read_only(value) if name.endswith("_") and name not in editable else value
            for name, value in state.items()
        }

    def _get_field(self, name: str) -> Any:
        """Return a read-only view of one field of the model."""
        if "_model" not in self.__dict__:
            check_is_fitted(self)
        return self._model.get_field(name)

    def _get_cached[T](self, key: str, compute: Callable[[], T]) -> T:
        """Return ``compute()``, cached for the model's lifetime. It must not refer to the model."""
        if "_model" not in self.__dict__:
            check_is_fitted(self)
        cache = _CACHES.setdefault(self._model, {})
        return cache[key] if key in cache else cache.setdefault(key, compute())  # type: ignore[no-any-return]

    def _get_metadata(self) -> Attributes:
        """Return the fitted attributes that are not fields of the model."""
        # Iterate over a copy: another thread's first read of `labels_` inserts a key.
        return {
            name: value
            for name, value in vars(self).copy().items()
            if name.endswith("_") and name not in self._model_attributes
        }

    def _get_edited_attributes(self) -> Attributes:
        """Return the editable attributes that differ from the model, with None for deleted ones."""
        return {
            name: vars(self)[name]
            for name, attribute in self._model_attributes.items()
            if attribute.is_editable and name in vars(self) and not attribute.is_unedited_copy(self)
        }

    @classmethod
    def _infer_params_from_model(cls, fields: Fields) -> dict[str, Any]:
        """Return the parameters that a model implies. A file from C++ holds no others."""
        return {
            name: infer_value(parameter.infer, fields)
            for name, parameter in cls._parameters_by_name.items()
            if parameter.infer is not None and name in cls._get_param_names()
        }

    @classmethod
    def _infer_metadata_from_model(cls, fields: Fields) -> Attributes:
        """Return the metadata attributes that a model implies."""
        return {
            name: value
            for name, attribute in cls._metadata_attributes.items()
            if (value := infer_value(attribute.infer, fields)) is not None
        }

    # The protocols of scikit-learn and pickle

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        tags.input_tags.allow_nan = self._allows_nan
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return "_model" in self.__dict__

    def __getstate__(self) -> dict[str, Any]:
        state = self.__dict__ | {"_format_version": FORMAT_VERSION}
        for name, attribute in self._model_attributes.items():
            if name in state and attribute.is_unedited_copy(self):
                del state[name]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle lacks the parameters that were added after it was written.
        params = signature(type(self)).parameters.values()
        defaults = {p.name: p.default for p in params if p.default is not p.empty}
        self.__dict__.update(defaults | self._protect_attributes(state))
        migrate_params(self.__dict__, self.__dict__.pop("_format_version", 1))
