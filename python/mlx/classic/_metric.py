"""Converts input data and a metric's parameters for the core, and back."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.utils import Tags

from mlx.classic._attributes import MetadataAttribute
from mlx.classic._column_encoder import ColumnEncoder
from mlx.classic._column_readers import read_columns
from mlx.classic._containers import normalize_container
from mlx.classic._estimator import CoreEstimator, FitInput, get_feature_attributes
from mlx.classic._frames import get_encoder_attributes, get_fitted_encoder
from mlx.classic._input import convert_to_matrix, replace_masked_with_nan
from mlx.classic._matrices import FloatArray
from mlx.classic._narrow_features import check_narrow_features
from mlx.classic._parameter_checks import (
    check_choice,
    resolve_column_kinds,
    resolve_column_parameter,
    validate_float_array,
)
from mlx.classic._parameters import Fields, Options, Parameter, check_positive_integer
from mlx.classic._warnings import warn_caller

# The keys that `metric_params` may have, by metric.
_METRIC_PARAMETERS = {
    "minkowski": ("p", "w"),
    "p": ("p", "w"),
    "seuclidean": ("V",),
    "mahalanobis": ("VI",),
    "gower": ("weights", "kinds", "missing", "outliers"),
}
# The model fields that hold a fitted metric's state, by metric.
_METRIC_FIELDS = {
    "minkowski": ("p", "column_weights"),
    "seuclidean": ("column_weights",),
    "mahalanobis": ("VI",),
    "gower": (
        "column_kinds",
        "column_weights",
        "column_ranges",
        "skip_missing",
        "clip_outliers",
        "expected_differences",
        "comparison_probabilities",
    ),
}
# A fit turns "interval" into the core's fourth kind, "clipped", if the feature has outliers.
_GOWER_KINDS = ("interval", "nominal", "asymmetric")
_DEFAULT_GOWER_KINDS = {"boolean": "asymmetric", "nominal": "nominal"}


class MetricInput(NamedTuple):
    """A matrix and the core's options for its metric. Only Gower's distance has an `encoder`."""

    matrix: FloatArray
    options: Options
    encoder: ColumnEncoder | None = None


def build_metric_options(metric: object, metric_params: Mapping[str, Any] | None) -> Options:
    """Return `metric` and its parameters. Raise TypeError for one that it does not accept."""
    if not isinstance(metric_params, Mapping | None):
        raise TypeError(f"metric_params must be a dict or None, got {metric_params!r}")
    valid_names = _METRIC_PARAMETERS.get(metric, ()) if isinstance(metric, str) else ()
    options = {name: value for name, value in (metric_params or {}).items() if value is not None}
    for name in options:
        if name not in valid_names:
            raise TypeError(f"the parameter {name!r} is not supported with metric={metric!r}")
    return {"metric": metric} | options


def _compute_reciprocal(values: Any) -> Any:
    with np.errstate(divide="ignore"):
        return 1 / values


def add_feature_weights(options: Options, feature_count: int) -> Options:
    """Return `options` with "column_weights" from Minkowski's `w` or from the variances `V`."""
    if "V" in options:
        variances = validate_float_array("V", options["V"], (feature_count,))
        return options | {"column_weights": _compute_reciprocal(variances)}
    if "w" in options:
        return options | {
            "column_weights": validate_float_array("w", options["w"], (feature_count,))
        }
    return options


def prepare_metric_input(
    X: Any,
    metric: object,
    metric_params: Mapping[str, Any] | None,
    convert: Callable[[Any], FloatArray] = convert_to_matrix,
) -> MetricInput:
    """Validate `X` and the metric. `convert` converts `X` for every metric except "gower"."""
    options = build_metric_options(metric, metric_params)
    if metric == "gower":
        return _prepare_gower_input(X, options)
    matrix = convert(replace_masked_with_nan(X) if metric == "nan_euclidean" else X)
    return MetricInput(matrix, add_feature_weights(options, matrix.shape[1]))


def _prepare_gower_input(X: Any, options: Options) -> MetricInput:
    missing, outliers = options.pop("missing", "expected"), options.pop("outliers", "clip")
    check_choice("missing", missing, ("expected", "skip"))
    check_choice("outliers", outliers, ("clip", "keep"))
    # The keys are the policies' field names in saved models.
    options |= {"skip_missing": missing, "clip_outliers": outliers}
    columns = read_columns(X)
    default_kinds = [_DEFAULT_GOWER_KINDS.get(column.kind, "interval") for column in columns]
    kinds = resolve_column_kinds(options.pop("kinds", {}), columns, default_kinds, _GOWER_KINDS)
    columns = [
        column.to_identifiers() if kind == "nominal" else column.to_quantitative()
        for column, kind in zip(columns, kinds, strict=True)
    ]
    options["column_kinds"] = kinds
    options["column_weights"] = resolve_column_parameter(
        "weights", options.pop("weights", {}), columns, [1] * len(columns)
    )
    encoder = ColumnEncoder.from_columns(columns)
    return MetricInput(encoder.encode_matrix(X, columns=columns), options, encoder)


def encode_with_new_categories(encoder: ColumnEncoder, Y: Any) -> FloatArray:
    """Encode `Y` with a distinct negative code for each category that `encoder` lacks.

    Gower's expected differences count the categories of `Y`, so those must not share one code.
    """
    matrix = encoder.encode_matrix(Y, "Y")
    is_new = (matrix == -1) & [categories is not None for categories in encoder.categories]
    if is_new.any():
        y_codes = prepare_metric_input(Y, "gower", {"kinds": ["nominal"] * matrix.shape[1]}).matrix
        matrix[is_new] = -1 - np.unique(y_codes[is_new], return_inverse=True)[1]
    return matrix


def get_fitted_metric_options(fields: Fields) -> Options:
    """Return the options that reproduce a model's metric, including its estimated state."""
    return {name: fields[name] for name in ("metric", *_METRIC_FIELDS.get(fields["metric"], ()))}


def infer_metric_params(fields: Fields) -> dict[str, Any]:
    """Return the `metric_params` that specify a model's metric."""
    options = get_fitted_metric_options(fields)
    metric, weights = options.pop("metric"), options.pop("column_weights", ())
    if metric == "gower":
        return {
            "kinds": [
                "interval" if kind == "clipped" else kind for kind in options["column_kinds"]
            ],
            "weights": weights,
            "missing": options["skip_missing"],
            "outliers": options["clip_outliers"],
        }
    if metric == "seuclidean":
        return {"V": _compute_reciprocal(weights)}
    return options | {"w": weights} if len(weights) else options


def _count_features(fields: Fields) -> int:
    """Return the number of columns of the samples that a model retains."""
    name = next(name for name in ("rows", "components_", "cluster_centers_") if name in fields)
    return int(fields[name].shape[1])


def _repeat_for_gower_features(value: object, fields: Fields) -> list[Any] | None:
    if fields["metric"] != "gower":
        return None
    return [value] * min(_count_features(fields), len(fields["column_kinds"]))


class BaseMetricEstimator(CoreEstimator):
    """An estimator that retains training samples and has `metric` and `metric_params`."""

    _parameters: ClassVar[tuple[Parameter, ...]] = (
        Parameter("metric", infer="metric"),
        Parameter("metric_params", infer=lambda fields: infer_metric_params(fields) or None),
        Parameter("algorithm", choices=("auto", "ball_tree", "kd_tree", "brute")),
        Parameter("leaf_size", check=check_positive_integer),
    )

    n_features_in_ = MetadataAttribute(_count_features)
    column_kinds_ = MetadataAttribute(lambda fields: _repeat_for_gower_features("number", fields))
    categories_ = MetadataAttribute(lambda fields: _repeat_for_gower_features(None, fields))

    def _prepare_fit_input(self, X: Any, is_resumed: bool) -> FitInput:
        X = normalize_container(X)
        matrix, options, encoder = prepare_metric_input(
            X, self.metric, self.metric_params, self._convert_input
        )
        if "p" in options and (p := getattr(self, "p", None)) not in (None, 2, options["p"]):
            warn_caller(f"p={p} is overridden by metric_params.", SyntaxWarning)
        attributes = get_feature_attributes(X, matrix)
        if encoder is not None:
            attributes |= get_encoder_attributes(encoder)
        return FitInput(matrix, attributes, options)

    def _has_encoded_features(self) -> bool:
        """Return whether the fit used Gower's distance, which encodes its input."""
        return "categories_" in self.__dict__

    def _validate_predict_input(self, X: Any) -> FloatArray:
        if not self._has_encoded_features():
            return super()._validate_predict_input(
                replace_masked_with_nan(X) if self.metric == "nan_euclidean" else X
            )
        self._check_fitted_feature_names(X)
        check_narrow_features(X, vars(self))
        return get_fitted_encoder(self).encode_matrix(X, estimator=self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        tags.input_tags.allow_nan = self.metric in ("gower", "nan_euclidean")
        tags.input_tags.string = self.metric == "gower"
        return tags
